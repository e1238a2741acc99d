//! What each request in [`crate::api`] does. The library's are in [`crate::library`].

mod documents;
mod fleet;
mod history;
mod letters;
mod preflight;
mod recovery;
mod sessions;
mod starting;
mod steering;

use turnwise_flow::Fault;
use turnwise_machine::{SessionId, record::Run};

use crate::{
    Engine,
    api::{DescribeSessions, SessionInfo},
};

impl Engine {
    /// The run with this id, or the only one whose id begins so.
    pub(crate) fn find_run(&self, id: &str) -> Result<Run, Fault> {
        self.store(|store| {
            if let Some(run) = store.run(id)? {
                return Ok(run);
            }
            match store.ids_beginning(id)?.as_slice() {
                [only] if !id.is_empty() => store.run(only)?.ok_or_else(|| no_run(id)),
                [_, _] => Err(Fault::new("ambiguous-run", format!("More than one run's id begins with `{id}`."))),
                _ => Err(no_run(id)),
            }
        })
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

fn no_run(id: &str) -> Fault {
    Fault::new("not-found", format!("There is no run `{id}`."))
}
