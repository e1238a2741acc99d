//! The flows that come with the program.

use turnwise_flow::{Fault, Flow, Reference, file};

use super::{FoundFlow, change, existing, import::bring};
use crate::{
    Engine, Handler, Topic,
    api::{Example, ListExamples, Source},
};

const BUILTIN: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/builtin.rs"));
const EXAMPLES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/examples.rs"));
/// The kind of stored document that marks a built-in flow as seeded.
const SEEDED: &str = "seeded";

fn id(file: &str) -> &str {
    file.trim_end_matches(".yaml")
}

/// Puts each built-in flow into the library once. One that was changed or deleted stays so.
pub fn seed(engine: &Engine) -> Result<(), Fault> {
    for (file, text) in BUILTIN {
        let id = id(file);
        if engine.store(|store| store.document::<bool>(SEEDED, id))?.is_some() {
            continue;
        }
        change(engine, |store| {
            if store.flow(id)?.is_none() {
                let Flow { name, description, .. } = file::parse(text).flow.unwrap_or_default();
                let (name, description, source) = (Some(name), Some(description), Source::Text((*text).to_owned()));
                bring(
                    store,
                    FoundFlow { id: id.into(), name, description, source, publish: true, ..Default::default() },
                )?;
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
        let example = |(file, text): &(&str, &str)| {
            let flow = file::parse(text).flow.unwrap_or_default();
            let called = flow.calls().into_iter().filter_map(|call| call.parse::<Reference>().ok());
            let needs = called.map(|reference| format!("{}.yaml", reference.id)).collect();
            let (file, text) = ((*file).to_owned(), (*text).to_owned());
            Example { file, name: flow.name, description: flow.description, text, needs }
        };
        Ok(EXAMPLES.iter().map(example).collect())
    }
}
