//! The files, routes and tools of the five plugins that Turnwise replaces.

pub mod api;
mod command;
mod files;
mod flow_queue;
mod pipeline;
mod routes;
mod switch;
mod tools;

pub use files::{FILE_BYTES, read_file};
use serde::de::DeserializeOwned;
pub use turnwise_engine::library::FoundFlow;
use turnwise_engine::{Engine, api::DescribeSessions, protocol::Registry};
use turnwise_flow::{Fault, Json};

/// Reads a value as a type, naming the place of what does not fit.
fn shaped<T: DeserializeOwned>(code: &str, value: &Json) -> Result<T, Fault> {
    serde_path_to_error::deserialize(value).map_err(|error| Fault::new(code, error.to_string()))
}

/// A session's workspace.
async fn workspace(engine: &Engine, session: Option<&String>) -> Result<Option<String>, Fault> {
    let Some(session) = session else { return Ok(None) };
    Ok(engine.dsh.ask(DescribeSessions { ids: vec![session.clone()] }).await?.pop().map(|session| session.cwd))
}

/// Adds the requests that this crate serves.
pub fn register(registry: &mut Registry<Engine>) {
    api::register(registry);
}
