//! The flows that come with the program.

use turnwise_flow::{Fault, Reference, file};
use turnwise_store::{FlowRecord, VersionRecord, sha256};

use super::{FoundFlow, change, existing, import::bring, unknown_flow, versions};
use crate::{
    Engine, Handler, Topic,
    api::{AddExamples, Example, ListExamples},
};

const BUILTIN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtin.rs"));
const EXAMPLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));
/// The kind of stored document that marks a built-in flow, and each text of it, as seeded.
const SEEDED: &str = "seeded";
const UPDATED: &str = "Updated with Turnwise";

/// Puts each built-in flow into the library once, and a newer text of it as a new version. One that was changed or
/// deleted stays so.
pub fn seed(engine: &Engine) -> Result<(), Fault> {
    for (id, text) in BUILTIN {
        let edition = format!("{id} {}", sha256(text.as_bytes()));
        if engine.store(|store| store.document::<bool>(SEEDED, &edition))?.is_some() {
            continue;
        }
        change(engine, |store| {
            let found = FoundFlow { publish: true, ..FoundFlow::written(id, text) };
            match store.flow(id)? {
                None if store.document::<bool>(SEEDED, id)?.is_none() => {
                    bring(store, found)?;
                    store.put_flow(&FlowRecord { builtin: true, ..existing(store, id)? })?;
                }
                Some(flow) if is_as_shipped(&flow) => {
                    bring(store, FoundFlow { name: None, description: None, changelog: UPDATED.into(), ..found })?;
                }
                _ => {}
            }
            store.put_document(SEEDED, id, &true)?;
            Ok(store.put_document(SEEDED, &edition, &true)?)
        })?;
    }
    Ok(())
}

/// Whether it has only the version that it began with, and our own updates.
fn is_as_shipped(flow: &FlowRecord) -> bool {
    let is_ours = |version: &VersionRecord| version.number == versions::FIRST || version.changelog == UPDATED;
    flow.builtin && flow.versions.iter().all(is_ours)
}

impl Handler for ListExamples {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, _: &Engine) -> Result<Vec<Example>, Fault> {
        let example = |(id, text): &(&str, &str)| {
            let flow = file::parse(text).flow.unwrap_or_default();
            let called = flow.calls().into_iter().filter_map(|call| call.parse::<Reference>().ok());
            let needs = called.map(|reference| reference.id).collect();
            let (id, text) = ((*id).to_owned(), (*text).to_owned());
            Example { id, name: flow.name, description: flow.description, text, needs }
        };
        Ok(EXAMPLES.iter().map(example).collect())
    }
}

impl Handler for AddExamples {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        change(engine, |store| {
            for id in &self.ids {
                let (_, text) = EXAMPLES.iter().find(|(known, _)| known == id).ok_or_else(|| unknown_flow(id))?;
                if store.flow(id)?.is_none() {
                    bring(store, FoundFlow::written(id, text))?;
                }
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        api::{Source, UpdateEntry},
        library::{history, load},
        protocol::Registry,
    };

    #[tokio::test]
    async fn a_built_in_flow_gets_its_newer_text_unless_it_was_changed() {
        let home = tempfile::TempDir::new().unwrap();
        let engine = Engine::open(home.path(), Registry::default()).unwrap();
        for (id, _) in BUILTIN {
            let seed_older = |store: &turnwise_store::Store| {
                bring(store, FoundFlow { publish: true, ..FoundFlow::written(id, "steps: [{ kind: input }]") })?;
                store.put_flow(&FlowRecord { builtin: true, ..existing(store, id)? })?;
                Ok(store.put_document(SEEDED, id, &true)?)
            };
            change(&engine, seed_older).unwrap();
        }
        let source = Some(Source::Text("steps: [{ kind: output }] # mine".into()));
        engine.call(UpdateEntry { id: "report-protocol".into(), source, ..Default::default() }).await.unwrap();

        seed(&engine).unwrap();
        seed(&engine).unwrap();
        let text = |id| load(&engine, id, None, None).unwrap().document.text;
        assert!(text("superagent-review").contains("exhausted: sa_stuck") && text("report-protocol").contains("mine"));
        assert_eq!(history(&engine, "superagent-review").unwrap().len(), 2);
    }
}
