//! What each request in [`crate::api`] does. The library's are in [`crate::library`].

mod blobs;
mod documents;
mod fleet;
mod history;
mod inputs;
mod letters;
mod preflight;
mod recovery;
mod sessions;
mod starting;
mod steering;
mod values;

use std::sync::Arc;

use turnwise_flow::Fault;
use turnwise_machine::{
    SessionId,
    record::{Run, RunRecord, Unit},
};
use turnwise_store::{Store, StoreError};

use crate::{
    Engine,
    api::{DescribeSessions, SessionInfo},
};

impl Engine {
    /// Reads something of the run with this id, or of the only one whose id begins so.
    fn stored<T>(&self, id: &str, read: impl Fn(&Store, &str) -> Result<Option<T>, StoreError>) -> Result<T, Fault> {
        let no_run = || Fault::new("not-found", format!("There is no run `{id}`."));
        self.store(|store| {
            if let Some(found) = read(store, id)? {
                return Ok(found);
            }
            match store.ids_beginning(id)?.as_slice() {
                [only] if !id.is_empty() => read(store, only)?.ok_or_else(no_run),
                [_, _] => Err(Fault::new("ambiguous-run", format!("More than one run's id begins with `{id}`."))),
                _ => Err(no_run()),
            }
        })
    }

    pub(crate) fn find_run(&self, id: &str) -> Result<Run, Fault> {
        self.stored(id, Store::run)
    }

    fn record(&self, id: &str) -> Result<RunRecord, Fault> {
        self.stored(id, Store::record)
    }

    /// The flow that a run has.
    pub fn unit_of(&self, id: &str) -> Result<Arc<Unit>, Fault> {
        self.stored(id, Store::unit)
    }

    /// The run that called this one, at whatever remove; or itself.
    pub fn root_of(&self, mut run: Run) -> Result<Run, Fault> {
        while let Some(parent) = &run.parent {
            run = self.find_run(&parent.run)?;
        }
        Ok(run)
    }

    async fn describe(&self, session: &SessionId) -> Result<SessionInfo, Fault> {
        let found = self.ask(DescribeSessions { ids: vec![session.clone()] }).await?.pop();
        found.ok_or_else(|| Fault::new("no-session", format!("DSH has no session `{session}`.")))
    }
}
