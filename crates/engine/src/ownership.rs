//! A run has one owner: the engine that has it loaded. Runs at rest have none.

use std::{collections::HashMap, time::Duration};

use turnwise_flow::Fault;
use turnwise_machine::{
    Event, Millis, RunId, Spent,
    record::{Run, RunState},
};

use crate::{Engine, link::Link, now, protocol::Method};

impl Engine {
    /// Pauses the runs whose engine is gone.
    pub(crate) fn reap(&self) -> Result<(), Fault> {
        let peers = &self.0.peers;
        let gone = self
            .store(|store| store.owners())?
            .into_iter()
            .filter(|owner| *owner != peers.id && !peers.is_alive(owner));
        for owner in gone.collect::<Vec<_>>() {
            let (ids, mut batches) = (self.store(|store| store.inherit(&owner, &peers.id))?, HashMap::new());
            for id in ids {
                self.load(&id, &mut batches)?;
                self.abandon(id);
            }
            self.flush()?;
        }
        Ok(())
    }

    /// Takes up this profile's runs and letters that go on by themselves, and finds out what became of interrupted turns.
    pub(crate) fn adopt(&self) -> Result<(), Fault> {
        let Some(profile) = self.profile() else { return Ok(()) };
        let interrupted = |run: &Run| run.reason.as_ref().is_some_and(|reason| reason.code == "interrupted");
        let wanted = |run: &&Run| {
            run.place.profile.as_ref() == Some(&profile) && (run.state != RunState::Paused || interrupted(run))
        };
        let (letters, claimed) = self.store(|store| {
            store.atomically(|store| {
                let mut claimed = Vec::new();
                for run in store.unowned()?.iter().filter(wanted) {
                    claimed.extend(store.claim(&run.id, &self.0.peers.id)?.then(|| run.id.clone()));
                }
                Ok::<_, Fault>((store.claim_letters(&self.0.peers.id, &profile)?, claimed))
            })
        })?;
        letters.into_iter().for_each(|letter| self.tell(Event::Inherit(letter)));
        let mut batches = HashMap::new();
        for run in claimed {
            self.load(&run, &mut batches)?;
            self.tell(Event::Reconcile { run });
        }
        self.0.host.adopted.notify_one();
        Ok(())
    }

    /// Times out the steps whose deadline has passed while no engine had their run, and gives the next such deadline.
    /// It starts nothing: a run that could go on is paused.
    pub async fn time_out_unowned(&self) -> Result<Option<Millis>, Fault> {
        let deadlines = self.store(|store| store.unowned_deadlines())?;
        let (passed, to_come): (Vec<_>, Vec<_>) = deadlines.into_iter().partition(|(_, deadline)| *deadline <= now());
        for (run, _) in passed {
            if !self
                .store(|store| Ok::<_, Fault>(store.owner(&run)?.is_none() && store.claim(&run, &self.0.peers.id)?))?
            {
                continue;
            }
            self.load(&run, &mut HashMap::new())?;
            let released = self.released(&run);
            let message = "A step timed out while nothing was running the flow. Resume the run to go on.";
            self.tell(Event::Tick);
            self.tell(Event::Pause { run, reason: Fault::new("timeout", message) });
            if let Some(released) = released {
                tokio::select! {
                    _ = released => {}
                    fault = self.failed() => return Err(fault),
                }
            }
        }
        Ok(to_come.into_iter().map(|(_, deadline)| deadline).min())
    }

    /// Keeps the deadlines of the runs that this engine's DSH did not take up, such as those left by a terminal.
    pub(crate) async fn keep_unowned_deadlines(self) {
        let adopted = &self.0.host.adopted;
        adopted.notified().await;
        loop {
            // A store that cannot be read says so at the next request.
            match self.time_out_unowned().await {
                Ok(Some(next)) => {
                    let wait = Duration::from_millis(next.saturating_sub(now()));
                    let _ = tokio::time::timeout(wait, adopted.notified()).await;
                }
                _ => adopted.notified().await,
            }
        }
    }

    fn load(&self, id: &str, batches: &mut HashMap<String, Spent>) -> Result<(), Fault> {
        let family = self.store(|store| store.load_family(id))?;
        let batch = match family.first().and_then(|root| root.record.run.batch.clone()) {
            Some(batch) if !batches.contains_key(&batch) => {
                let spent = self.store(|store| store.spent_by_batch(&batch))?;
                *batches.entry(batch).or_insert(spent)
            }
            Some(batch) => batches[&batch],
            None => Spent::default(),
        };
        self.apply(Event::Load { family, batch })
    }

    fn abandon(&self, run: RunId) {
        // Only a DSH takes up queued runs, and only those of its own profile.
        if self.machine(|machine| {
            machine.run(&run).is_some_and(|run| run.state == RunState::Queued && run.place.profile.is_none())
        }) {
            self.tell(Event::Pause { run: run.clone(), reason: turnwise_machine::interrupted() });
        }
        self.tell(Event::Abandon { run });
    }

    pub(crate) fn abandon_all(&self) {
        let roots: Vec<RunId> = self.machine(|machine| machine.roots().map(|run| run.id.clone()).collect());
        roots.into_iter().for_each(|run| self.abandon(run));
    }

    /// The living engine, other than this one, that has the run. A run at rest goes to a DSH of its own profile,
    /// which may have its sessions open.
    fn other_owner(&self, root: &str) -> Result<Option<String>, Fault> {
        if self.store(|store| store.owner(root))?.is_some_and(|owner| owner != self.0.peers.id) {
            self.reap()?;
        }
        if let Some(owner) = self.store(|store| store.owner(root))? {
            return Ok(Some(owner).filter(|owner| *owner != self.0.peers.id));
        }
        Ok(self.store(|store| store.run(root))?.and_then(|run| self.dsh_of(&run)))
    }

    /// Another engine, whose DSH has the profile that the run was started in.
    pub(crate) fn dsh_of(&self, run: &Run) -> Option<String> {
        self.0.peers.serving(run.place.profile.as_ref().filter(|profile| self.profile().as_ref() != Some(profile))?)
    }

    /// Whether another living engine has the run, or the run that called it.
    pub fn is_elsewhere(&self, run: &Run) -> Result<bool, Fault> {
        Ok(self.other_owner(&self.root_of(run.clone())?.id)?.is_some())
    }

    pub(crate) async fn link_to_owner(&self, root: &str) -> Result<Option<Link>, Fault> {
        match self.other_owner(root)? {
            Some(owner) => self.peer(&owner).await.map(Some),
            None => Ok(None),
        }
    }

    /// Has the run's owner serve the request, if that is another engine.
    pub(crate) async fn forward<M: Method>(&self, root: &str, request: &M) -> Result<Option<M::Reply>, Fault> {
        match self.link_to_owner(root).await? {
            Some(owner) => owner.ask(request).await.map(Some),
            None => Ok(None),
        }
    }

    /// Loads the runs that are not loaded, and applies an event to each. Nothing may be awaited in between, or the
    /// machine would let go of them again.
    pub(crate) fn steer(&self, events: Vec<(RunId, Event)>) -> Result<(), Fault> {
        let absent: Vec<&RunId> = self.machine(|machine| {
            events.iter().map(|(root, _)| root).filter(|root| machine.run(root).is_none()).collect()
        });
        let claim = |store: &turnwise_store::Store, root: &RunId| match store.claim(root, &self.0.peers.id)? {
            true => Ok(()),
            false => Err(Fault::new("run-active", format!("Another Turnwise process has just taken up run {root}."))),
        };
        if !absent.is_empty() {
            self.store(|store| store.atomically(|store| absent.iter().try_for_each(|root| claim(store, root))))?;
        }
        let mut batches = HashMap::new();
        absent.iter().try_for_each(|root| self.load(root, &mut batches))?;
        events.into_iter().try_for_each(|(_, event)| self.apply(event))
    }
}
