//! The one state machine, and those who wait for its changes to reach the disk.

use std::{
    collections::HashMap,
    mem::take,
    sync::Mutex,
    time::{Duration, Instant},
};

use tokio::sync::{Notify, oneshot, watch};
use turnwise_flow::Fault;
use turnwise_machine::{Commit, Event, Machine, RunId};

use crate::{clock::now, lock::lock};

/// A sleep does not count time in which the computer is suspended, so a longer one is cut into parts.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

/// Any part may give the machine events. Only the commit loop lets it work and takes its changes.
#[derive(Default)]
pub(crate) struct MachineHandle {
    state: Mutex<State>,
    wake: Notify,
    /// Once a commit has failed the machine is ahead of the disk, and nothing more may be done.
    failure: watch::Sender<Option<Fault>>,
}

#[derive(Default)]
struct State {
    machine: Machine,
    awaiting_commit: Vec<oneshot::Sender<()>>,
    awaiting_release: HashMap<RunId, Vec<oneshot::Sender<()>>>,
}

impl MachineHandle {
    pub fn read<T>(&self, read: impl FnOnce(&Machine) -> T) -> T {
        read(&lock(&self.state).machine)
    }

    /// The event takes effect at once, but is on disk only after [`Self::committed`].
    pub fn apply(&self, event: Event) -> Result<(), Fault> {
        self.wake.notify_one();
        lock(&self.state).machine.apply(now(), event)
    }

    /// For events that the machine cannot refuse.
    pub fn tell(&self, event: Event) {
        let _ = self.apply(event);
    }

    /// Resolves when all events so far are on disk.
    pub async fn committed(&self) -> Result<(), Fault> {
        let (sender, receiver) = oneshot::channel();
        lock(&self.state).awaiting_commit.push(sender);
        self.wake.notify_one();
        tokio::select! {
            Ok(()) = receiver => Ok(()),
            fault = self.failed() => Err(fault),
        }
    }

    /// Resolves when the machine lets go of the run. `None` if it does not have it.
    pub fn released(&self, id: &str) -> Option<oneshot::Receiver<()>> {
        let mut state = lock(&self.state);
        state.machine.run(id).filter(|run| run.parent.is_none())?;
        let (sender, receiver) = oneshot::channel();
        state.awaiting_release.entry(id.to_owned()).or_default().push(sender);
        Some(receiver)
    }

    /// Fails if a commit has failed.
    pub fn check(&self) -> Result<(), Fault> {
        self.failure.borrow().clone().map_or(Ok(()), Err)
    }

    /// Resolves when a commit has failed.
    pub async fn failed(&self) -> Fault {
        let mut failure = self.failure.subscribe();
        failure.wait_for(Option::is_some).await.ok().and_then(|fault| fault.clone()).unwrap_or_default()
    }

    /// Lets the machine work for about this long at most, and says whether it has more to do.
    pub fn work_for(&self, slice: Duration) -> bool {
        let begun = Instant::now();
        let machine = &mut lock(&self.state).machine;
        let _ = machine.apply(now(), Event::Tick);
        while machine.work(now()) {
            if begun.elapsed() > slice {
                return true;
            }
        }
        false
    }

    /// Resolves when an event has come or a timer is due.
    pub async fn woken(&self) {
        match self.read(Machine::next_timer) {
            Some(due) => {
                let wait = Duration::from_millis(due.saturating_sub(now())).min(LONGEST_SLEEP);
                let _ = tokio::time::timeout(wait, self.wake.notified()).await;
            }
            None => self.wake.notified().await,
        }
    }

    /// Has `write` store what the machine has changed, and then tells those who waited for that.
    pub fn commit(&self, write: impl FnOnce(&Commit) -> Result<(), Fault>) -> Result<Commit, Fault> {
        self.check()?;
        let mut state = lock(&self.state);
        let commit = state.machine.commit();
        if let Err(fault) = write(&commit) {
            self.failure.send_replace(Some(fault.clone()));
            return Err(fault);
        }
        let mut waiters = take(&mut state.awaiting_commit);
        for id in &commit.released {
            waiters.extend(state.awaiting_release.remove(id).unwrap_or_default());
        }
        for waiter in waiters {
            // One that has stopped waiting needs no answer.
            let _ = waiter.send(());
        }
        Ok(commit)
    }
}
