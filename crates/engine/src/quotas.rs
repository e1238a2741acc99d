//! The limits that all engines on a store share: the lines of flows with a `queue`, and the budgets of batches.
//!
//! The machine writes its side of them in its commits. This brings back what the store then says.

use std::sync::Arc;

use turnwise_flow::Fault;
use turnwise_machine::{Event, RunId};

use crate::{machine_handle::MachineHandle, store_handle::StoreHandle};

pub struct Quotas {
    store: Arc<StoreHandle>,
    machine: Arc<MachineHandle>,
}

impl Quotas {
    pub(crate) fn new(store: &Arc<StoreHandle>, machine: &Arc<MachineHandle>) -> Arc<Self> {
        Arc::new(Self { store: store.clone(), machine: machine.clone() })
    }

    /// Tells the machine whose turn has come, and what its batches have spent. Without such runs it reads nothing.
    pub(crate) fn catch_up(&self) {
        if let Err(fault) = self.read_lines().and_then(|()| self.read_budgets()) {
            tracing::warn!(%fault, "the queues and budgets could not be read; the next change tries again");
        }
    }

    fn read_lines(&self) -> Result<(), Fault> {
        for line in self.machine.read(|machine| machine.awaited_lines()) {
            let mut front = self.store.with(|store| store.front_of_line(&line))?;
            self.machine.read(|machine| front.retain(|run| machine.waits_in_line(run, &line)));
            for run in front {
                self.machine.tell(Event::AtFront { run });
            }
        }
        Ok(())
    }

    pub(crate) fn read_budgets(&self) -> Result<(), Fault> {
        for known in self.machine.read(|machine| machine.batches()) {
            if let Some(stored) = self.store.with(|store| store.batch(&known.id))?.filter(|stored| *stored != known) {
                self.machine.tell(Event::Batch(stored));
            }
        }
        Ok(())
    }

    /// A run that is not this engine's, and that one of this engine's waits behind.
    pub fn waiting_behind(&self) -> Result<Option<RunId>, Fault> {
        for line in self.machine.read(|machine| machine.awaited_lines()) {
            let front = self.store.with(|store| store.front_of_line(&line))?;
            let other = self.machine.read(|machine| front.into_iter().find(|run| machine.run(run).is_none()));
            if other.is_some() {
                return Ok(other);
            }
        }
        Ok(None)
    }
}
