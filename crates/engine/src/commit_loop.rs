//! The loop: let the machine work, commit once, then act.

use std::{
    mem::take,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use turnwise_flow::Fault;
use turnwise_machine::Commit;

use crate::{
    dsh::Dsh,
    executors::Executors,
    history::History,
    machine_handle::MachineHandle,
    store_handle::StoreHandle,
    topics::{Topic, Topics},
};

/// How long steps without effects may share a commit, and so how long other requests may have to wait.
const SLICE: Duration = Duration::from_millis(20);
/// The history is trimmed once this many runs have ended.
const TRIM_EVERY: usize = 100;

pub(crate) struct CommitLoop {
    /// This engine's id, under which the store notes the runs that it has.
    owner: String,
    machine: Arc<MachineHandle>,
    store: Arc<StoreHandle>,
    topics: Arc<Topics>,
    history: Arc<History>,
    dsh: Arc<Dsh>,
    executors: Arc<Executors>,
    ended_since_trim: AtomicUsize,
}

impl CommitLoop {
    pub fn new(
        owner: &str,
        machine: &Arc<MachineHandle>,
        store: &Arc<StoreHandle>,
        topics: &Arc<Topics>,
        history: &Arc<History>,
        dsh: &Arc<Dsh>,
        executors: &Arc<Executors>,
    ) -> Arc<Self> {
        Arc::new(Self {
            owner: owner.to_owned(),
            machine: machine.clone(),
            store: store.clone(),
            topics: topics.clone(),
            history: history.clone(),
            dsh: dsh.clone(),
            executors: executors.clone(),
            ended_since_trim: AtomicUsize::new(0),
        })
    }

    /// Goes on until a commit fails.
    pub async fn run(self: Arc<Self>) {
        loop {
            let has_more = self.machine.work_for(SLICE);
            if self.flush().is_err() {
                return;
            }
            if has_more {
                tokio::task::yield_now().await;
            } else {
                self.machine.woken().await;
            }
        }
    }

    /// Commits what the machine has changed, and then carries out its effects.
    pub fn flush(&self) -> Result<(), Fault> {
        let profile = self.dsh.profile();
        let write =
            |commit: &Commit| Ok(self.store.with(|store| store.commit(commit, &self.owner, profile.as_deref()))?);
        let mut commit = self.machine.commit(write).inspect_err(|_| self.executors.cancel_all())?;
        // Effects first, so that none waits for a watcher's query.
        for effect in take(&mut commit.effects) {
            self.executors.carry_out(effect);
        }
        self.announce(&commit);
        self.count_ended(commit.released.len());
        Ok(())
    }

    fn announce(&self, commit: &Commit) {
        if !commit.runs.is_empty() || !commit.released.is_empty() {
            self.topics.announce(Topic::Runs);
        }
        if !commit.letters.is_empty() {
            self.topics.announce(Topic::Mail);
        }
        if commit.failed_turns_changed {
            self.topics.announce(Topic::Recovery);
        }
    }

    fn count_ended(&self, runs: usize) {
        if runs == 0 {
            return;
        }
        let ended = self.ended_since_trim.fetch_add(runs, Ordering::Relaxed) + runs;
        let keep = self.machine.read(|machine| machine.settings().history);
        if ended >= TRIM_EVERY.min(keep) {
            self.ended_since_trim.store(0, Ordering::Relaxed);
            self.history.trim(keep);
        }
    }
}
