//! The old plugins' settings, under our names.

use serde_json::json;
use turnwise_engine::{
    api::{Hello, ImportedItem, ItemKind, Rival},
    shaped,
};
use turnwise_flow::{Fault, Json, Map, Words, words};
use turnwise_machine::Settings;

use crate::sweep::Sweep;

/// The kind of stored document that marks, by profile and row, settings that were looked at.
const CARRIED: &str = "switch-settings";

/// Each plugin, its setting, and ours. dsh-pipeline and the attachments plugin have no settings.
const NAMES: [(Rival, &str, &str); 7] = [
    (Rival::FlowQueue, "maxCommHops", "maxHops"),
    (Rival::ThreeLevelAgent, "maxDepth", "maxDepth"),
    (Rival::ThreeLevelAgent, "maxActiveSubagents", "maxActiveSubagents"),
    (Rival::ThreeLevelAgent, "readyTimeoutMs", "readyTimeoutMs"),
    (Rival::ThreeLevelAgent, "maxWaitMs", "maxWaitMs"),
    (Rival::ThreeLevelAgent, "delivery", "delivery"),
    (Rival::InterruptionNotifier, "autoContinue", "autoContinue"),
];

/// The settings to save. Each row is carried over once, and never over a setting that the user has changed here.
pub fn carry(sweep: &mut Sweep, hello: &Hello, rows: &Json) -> Result<Map, Fault> {
    let (current, stock) = (json!(hello.configuration.settings), json!(Settings::default()));
    let mut carried = Map::new();
    for (row, config) in rows.as_object().into_iter().flatten() {
        let key = format!("{}: {row}", hello.profile_dir);
        let Some(config) = config.as_object().filter(|config| !config.is_empty()) else { continue };
        if sweep.engine.notes.get::<bool>(CARRIED, &key)?.is_some() {
            continue;
        }
        let notes = config.iter().map(|(name, value)| {
            let ours = NAMES.iter().find(|(of, old, _)| of.row() == Some(row) && old == name).map(|(_, _, ours)| *ours);
            match ours {
                None if name == "stateDir" => words!(imports.state_dir),
                None => words!(imports.no_counterpart, name),
                Some(ours) if current[ours] != stock[ours] => {
                    words!(imports.setting_kept, ours, value = current[ours].to_string())
                }
                Some(ours) if !fits(ours, value) => {
                    words!(imports.setting_refused, name, value = value.to_string())
                }
                Some(ours) => {
                    carried.insert(ours.to_owned(), value.clone());
                    words!(imports.setting_carried, ours, value = value.to_string())
                }
            }
        });
        let note = Some(Words::clauses(notes));
        let item =
            ImportedItem { what: ItemKind::Settings, id: row.clone(), name: row.clone(), note, ..Default::default() };
        sweep.engine.notes.put(CARRIED, &key, &true)?;
        sweep.note(key, Ok(vec![item]));
    }
    Ok(carried)
}

fn fits(name: &str, value: &Json) -> bool {
    let mut ranges = Settings::RANGES.iter().filter(|(setting, _)| *setting == name);
    shaped::<Settings>("", &json!({ name: value })).is_ok()
        && ranges.all(|(_, [least, most])| value.as_u64().is_some_and(|number| (*least..=*most).contains(&number)))
}
