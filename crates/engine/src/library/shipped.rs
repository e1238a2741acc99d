//! The flows that come with the program.

use turnwise_flow::{Fault, Reference, file};
use turnwise_store::{FlowRecord, VersionRecord, sha256};

use super::{
    import::{FoundFlow, bring},
    records::{Library, existing, unknown_flow},
    versions,
};
use crate::api::{AddExamples, Example};

const BUILTIN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtin.rs"));
const EXAMPLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));
/// The kind of stored document that marks a built-in flow, and each text of it, as seeded.
const SEEDED: &str = "seeded";
const UPDATED: &str = "Updated with Turnwise";

impl Library {
    /// Puts each built-in flow into the library once, and a newer text of it as a new version. One that was changed or
    /// deleted stays so.
    pub fn seed(&self) -> Result<(), Fault> {
        for (id, text) in BUILTIN {
            let edition = format!("{id} {}", sha256(text.as_bytes()));
            if self.read(|store| store.document::<bool>(SEEDED, &edition))?.is_some() {
                continue;
            }
            self.change(|store| {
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

    pub(crate) fn examples(&self) -> Result<Vec<Example>, Fault> {
        let example = |(id, text): &(&str, &str)| {
            let flow = file::parse(text).flow.unwrap_or_default();
            let called = flow.calls().into_iter().filter_map(|call| call.parse::<Reference>().ok());
            let needs = called.map(|reference| reference.id).collect();
            let id = (*id).to_owned();
            let text = (*text).to_owned();
            Example { id, name: flow.name, description: flow.description, text, needs }
        };
        Ok(EXAMPLES.iter().map(example).collect())
    }

    pub(crate) fn add_examples(&self, request: AddExamples) -> Result<(), Fault> {
        self.change(|store| {
            for id in &request.ids {
                let (_, text) = EXAMPLES.iter().find(|(known, _)| known == id).ok_or_else(|| unknown_flow(id))?;
                if store.flow(id)?.is_none() {
                    bring(store, FoundFlow::written(id, text))?;
                }
            }
            Ok(())
        })
    }
}

/// Whether it has only the version that it began with, and our own updates.
fn is_as_shipped(flow: &FlowRecord) -> bool {
    let is_ours = |version: &VersionRecord| version.number == versions::FIRST || version.changelog == UPDATED;
    flow.builtin && flow.versions.iter().all(is_ours)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        Engine,
        api::{Source, UpdateEntry},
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
            engine.library.change(seed_older).unwrap();
        }
        let source = Some(Source::Text("steps: [{ kind: output }] # mine".into()));
        engine.call(UpdateEntry { id: "report-protocol".into(), source, ..Default::default() }).await.unwrap();

        engine.library.seed().unwrap();
        engine.library.seed().unwrap();
        let text = |id| engine.library.load(id, None, None).unwrap().document.text;
        assert!(text("superagent-review").contains("exhausted: sa_stuck") && text("report-protocol").contains("mine"));
        assert_eq!(engine.library.versions("superagent-review").unwrap().len(), 2);
    }
}
