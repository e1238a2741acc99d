//! The library's hold on its records in the store.

use std::sync::Arc;

use turnwise_flow::{Fault, words};
use turnwise_store::{FlowRecord, Store};

use crate::{
    store_handle::StoreHandle,
    topics::{Topic, Topics},
};

pub struct Library {
    store: Arc<StoreHandle>,
    topics: Arc<Topics>,
}

impl Library {
    pub(crate) fn new(store: &Arc<StoreHandle>, topics: &Arc<Topics>) -> Arc<Self> {
        Arc::new(Self { store: store.clone(), topics: topics.clone() })
    }

    pub(super) fn read<T>(&self, work: impl FnOnce(&Store) -> T) -> T {
        self.store.with(work)
    }

    /// Makes a change whole or not at all, and tells those who watch.
    pub(super) fn change<T>(&self, work: impl FnOnce(&Store) -> Result<T, Fault>) -> Result<T, Fault> {
        let result = self.store.with(|store| store.atomically(work))?;
        self.topics.announce(Topic::Library);
        Ok(result)
    }
}

pub(super) fn existing(store: &Store, id: &str) -> Result<FlowRecord, Fault> {
    store.flow(id)?.ok_or_else(|| unknown_flow(id))
}

pub(super) fn unknown_flow(id: &str) -> Fault {
    Fault::new("unknown-flow", words!(library.unknown_flow, id))
}

/// Refuses a change that was made to an older revision.
pub(super) fn check_revision(name: &str, seen: Option<u64>, latest: u64) -> Result<(), Fault> {
    if seen.is_some_and(|seen| seen != latest) {
        return Err(Fault::new("conflict", words!(library.conflict, name)));
    }
    Ok(())
}
