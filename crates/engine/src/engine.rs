//! The loop: take events, commit once, then act.

use std::{
    collections::HashMap,
    mem::take,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use tokio::sync::{Notify, oneshot, watch};
use turnwise_flow::Fault;
use turnwise_machine::{Commit, Event, Machine, RunId};
use turnwise_store::Store;

use crate::{Handler, Topic, acting::Acting, host::Host, now, peers::Peers, protocol::Registry, watch::Versions};

/// How long steps without effects may share a commit, and so how long other requests may have to wait.
const SLICE: Duration = Duration::from_millis(20);
/// The history is trimmed once this many runs have ended.
const TRIM_EVERY: usize = 100;

#[derive(Clone)]
pub struct Engine(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub home: PathBuf,
    pub registry: Registry,
    pub peers: Peers,
    pub host: Host,
    pub acting: Acting,
    pub versions: watch::Sender<Versions>,
    /// Once a commit has failed the machine is ahead of the disk, and nothing more may be done.
    pub failure: watch::Sender<Option<Fault>>,
    core: Mutex<Core>,
    store: Mutex<Store>,
    wake: Notify,
}

#[derive(Default)]
struct Core {
    machine: Machine,
    awaiting_commit: Vec<oneshot::Sender<()>>,
    awaiting_release: HashMap<RunId, Vec<oneshot::Sender<()>>>,
    ended_since_trim: usize,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Engine {
    /// Opens the store in `home`, and pauses the runs whose engine is gone.
    pub fn open(home: &Path, registry: Registry) -> Result<Self, Fault> {
        let in_home =
            |fault: Fault| Fault::new(fault.code, format!("{}: {}", home.join(Store::FILE).display(), fault.message));
        let store = Store::open(home).map_err(|error| in_home(error.into()))?;
        let home = dunce::canonicalize(home).unwrap_or_else(|_| home.to_owned());
        let engine = Self(Arc::new(Shared {
            peers: Peers::join(&home).map_err(|error| in_home(turnwise_store::StoreError::from(error).into()))?,
            home,
            registry,
            host: Host::default(),
            acting: Acting::default(),
            versions: watch::Sender::default(),
            failure: watch::Sender::default(),
            core: Mutex::default(),
            store: Mutex::new(store),
            wake: Notify::new(),
        }));
        engine.restore_settings().map_err(in_home)?;
        // In this order, each other engine is either gone by now or watched until it goes.
        engine.meet_peers();
        engine.reap().map_err(in_home)?;
        tokio::spawn(engine.clone().run());
        Ok(engine)
    }

    pub async fn call<M: Handler>(&self, request: M) -> Result<M::Reply, Fault> {
        self.check()?;
        tokio::select! {
            biased;
            reply = request.handle(self) => reply,
            fault = self.failed() => Err(fault),
        }
    }

    /// What is written is on disk when this returns.
    pub fn store<T>(&self, work: impl FnOnce(&Store) -> T) -> T {
        work(&lock(&self.0.store))
    }

    pub fn home(&self) -> &Path {
        &self.0.home
    }

    pub(crate) fn machine<T>(&self, read: impl FnOnce(&Machine) -> T) -> T {
        read(&lock(&self.0.core).machine)
    }

    /// The event takes effect at once, but is on disk only after [`Self::committed`].
    pub(crate) fn apply(&self, event: Event) -> Result<(), Fault> {
        self.0.wake.notify_one();
        lock(&self.0.core).machine.apply(now(), event)
    }

    /// For events that the machine cannot refuse.
    pub(crate) fn tell(&self, event: Event) {
        let _ = self.apply(event);
    }

    pub(crate) async fn committed(&self) -> Result<(), Fault> {
        let (sender, receiver) = oneshot::channel();
        lock(&self.0.core).awaiting_commit.push(sender);
        self.0.wake.notify_one();
        tokio::select! {
            Ok(()) = receiver => Ok(()),
            fault = self.failed() => Err(fault),
        }
    }

    /// Resolves when the machine lets go of the run. `None` if it does not have it.
    pub(crate) fn released(&self, id: &str) -> Option<oneshot::Receiver<()>> {
        let mut core = lock(&self.0.core);
        core.machine.run(id).filter(|run| run.parent.is_none())?;
        let (sender, receiver) = oneshot::channel();
        core.awaiting_release.entry(id.to_owned()).or_default().push(sender);
        Some(receiver)
    }

    fn check(&self) -> Result<(), Fault> {
        self.0.failure.borrow().clone().map_or(Ok(()), Err)
    }

    pub(crate) async fn failed(&self) -> Fault {
        let mut failure = self.0.failure.subscribe();
        failure.wait_for(Option::is_some).await.ok().and_then(|fault| fault.clone()).unwrap_or_default()
    }

    async fn run(self) {
        loop {
            let more = self.work();
            if self.flush().is_err() {
                return;
            }
            if more {
                tokio::task::yield_now().await;
                continue;
            }
            match self.machine(Machine::next_timer) {
                // A sleep does not count time in which the computer is suspended, so a long one is cut into parts.
                Some(at) => {
                    let wait = Duration::from_millis(at.saturating_sub(now()).min(60_000));
                    let _ = tokio::time::timeout(wait, self.0.wake.notified()).await;
                }
                None => self.0.wake.notified().await,
            }
        }
    }

    /// Says whether the machine has more to do.
    fn work(&self) -> bool {
        let (machine, begun) = (&mut lock(&self.0.core).machine, Instant::now());
        let _ = machine.apply(now(), Event::Tick);
        while machine.work(now()) {
            if begun.elapsed() > SLICE {
                return true;
            }
        }
        false
    }

    /// Commits what the machine has changed, and then carries out its effects.
    pub(crate) fn flush(&self) -> Result<(), Fault> {
        self.check()?;
        let profile = self.profile();
        let mut core = lock(&self.0.core);
        let mut commit = core.machine.commit();
        if let Err(error) = self.store(|store| store.commit(&commit, &self.0.peers.id, profile.as_deref())) {
            let fault = Fault::from(error);
            self.0.failure.send_replace(Some(fault.clone()));
            self.0.acting.cancel_all();
            return Err(fault);
        }
        let released: Vec<_> =
            commit.released.iter().filter_map(|id| core.awaiting_release.remove(id)).flatten().collect();
        core.awaiting_commit.drain(..).chain(released).for_each(|waiter| _ = waiter.send(()));
        core.ended_since_trim += commit.released.len();
        let trim = core.ended_since_trim >= TRIM_EVERY.min(core.machine.settings().history.max(1));
        if trim {
            core.ended_since_trim = 0;
        }
        drop(core);

        // Effects first, so that none waits for a watcher's query.
        take(&mut commit.effects).into_iter().for_each(|effect| self.act(effect));
        self.announce_commit(&commit);
        if trim {
            self.trim_history();
        }
        Ok(())
    }

    fn announce_commit(&self, commit: &Commit) {
        let changes = [
            (Topic::Runs, !commit.runs.is_empty() || !commit.released.is_empty()),
            (Topic::Mail, !commit.letters.is_empty()),
            (Topic::Recovery, commit.failed_turns_changed),
        ];
        changes.into_iter().filter(|(_, changed)| *changed).for_each(|(topic, _)| self.announce(topic));
    }

    /// Interrupts what this engine still runs, ends its commands, and leaves the runs for another.
    pub async fn close(&self) {
        self.abandon_all();
        let _ = self.flush();
        self.0.acting.cancel_all();
        self.0.acting.ended().await;
        self.0.peers.leave().await;
        // The log is as durable as the store's own file, so nothing depends on this.
        let _ = self.check().map(|()| self.store(Store::tidy_up));
    }
}
