//! The library: named flows with drafts and published versions, and the flows in a workspace's `.turnwise/` folder.

mod edit;
mod import;
mod read;
mod resolve;
mod shipped;
#[cfg(test)]
mod tests;
mod versions;
mod workspace;

pub use import::{Arrival, FoundFlow, FoundVersion, import};
pub use read::{entries, history, load, original, view};
pub use resolve::{plan, resolve};
pub use shipped::seed;
use turnwise_flow::Fault;
use turnwise_store::{FlowRecord, Store};

use crate::{Engine, Topic};

/// Makes a change whole or not at all, and tells those who watch.
fn change<T>(engine: &Engine, work: impl FnOnce(&Store) -> Result<T, Fault>) -> Result<T, Fault> {
    let result = engine.store(|store| store.atomically(work))?;
    engine.announce(Topic::Library);
    Ok(result)
}

fn existing(store: &Store, id: &str) -> Result<FlowRecord, Fault> {
    store.flow(id)?.ok_or_else(|| unknown_flow(id))
}

fn unknown_flow(id: &str) -> Fault {
    Fault::new("unknown-flow", format!("there is no flow `{id}` in the library"))
}

/// Refuses a change that was made to an older revision.
fn check_revision(name: &str, seen: Option<u64>, latest: u64) -> Result<(), Fault> {
    if seen.is_some_and(|seen| seen != latest) {
        return Err(Fault::new("conflict", format!("`{name}` was changed elsewhere in the meantime")));
    }
    Ok(())
}
