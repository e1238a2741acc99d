//! How this crate joins an engine.

use futures_util::future::BoxFuture;
use turnwise_engine::{
    Engine, Translator,
    api::{CallTool, ImportedItem, Tool},
    protocol::Registry,
};
use turnwise_flow::{Fault, Json, Map};

use crate::{
    api, files,
    pipeline::{file::Taken, nodes::Definition, tools},
    switch::sweep_packages,
};

/// Adds the requests that this crate serves.
pub fn register(registry: &mut Registry<Engine>) {
    api::register(registry);
}

pub struct OldPlugins;

impl Translator for OldPlugins {
    fn tools(&self, engine: &Engine) -> Vec<Tool> {
        tools::offered(engine)
    }

    fn call_tool<'a>(&self, engine: &'a Engine, call: CallTool) -> BoxFuture<'a, Result<Json, Fault>> {
        Box::pin(tools::call(engine, call))
    }

    fn import(&self, engine: &Engine, name: &str, text: &str) -> Option<Result<Vec<ImportedItem>, Fault>> {
        files::import(engine, name, text, &mut Taken::default())
    }

    fn described_inputs(&self, original: &Json) -> Map {
        Definition::from_original(Some(original)).map(|definition| definition.inputs()).unwrap_or_default()
    }

    fn bring_in_dropped_files(&self, engine: &Engine) -> Result<(), Fault> {
        sweep_packages(engine)
    }
}
