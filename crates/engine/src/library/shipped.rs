//! The flows that come with the program.

use turnwise_flow::{Fault, Reference, file};

use super::{FoundFlow, change, existing, import::bring, unknown_flow};
use crate::{
    Engine, Handler, Topic,
    api::{AddExamples, Example, ListExamples},
};

const BUILTIN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtin.rs"));
const EXAMPLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));
/// The kind of stored document that marks a built-in flow as seeded.
const SEEDED: &str = "seeded";

/// Puts each built-in flow into the library once. One that was changed or deleted stays so.
pub fn seed(engine: &Engine) -> Result<(), Fault> {
    for (id, text) in BUILTIN {
        if engine.store(|store| store.document::<bool>(SEEDED, id))?.is_some() {
            continue;
        }
        change(engine, |store| {
            if store.flow(id)?.is_none() {
                bring(store, FoundFlow { publish: true, ..FoundFlow::written(id, text) })?;
                store.put_flow(&turnwise_store::FlowRecord { builtin: true, ..existing(store, id)? })?;
            }
            Ok(store.put_document(SEEDED, id, &true)?)
        })?;
    }
    Ok(())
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
