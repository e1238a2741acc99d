//! The transactions of an engine that fires triggers, and what it does once one is on disk.

use std::{
    cell::{LazyCell, RefCell},
    collections::{BTreeSet, HashSet},
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use tokio::sync::watch;
use turnwise_flow::Fault;
use turnwise_machine::{
    Event, RunId,
    record::{Plan, RunRecord},
};
use turnwise_store::{Armed, Store};

use super::{
    dispatcher::{Dispatcher, Orders},
    ledger::Ledger,
};
use crate::{
    Engine, OrLog, Peers, Topic, api::StopRun, clock::now, coordination::takes_dsh, effects::secret,
    jobs::queues::require_workers, lock::lock, peers::PROFILE,
};

/// The endings of the files by which an engine tells the others that it is a daemon, and where it takes webhooks.
pub(super) const DAEMON: &str = "daemon";
pub(super) const LISTENING: &str = "hooks";

/// How long to wait at a time for another process that holds the store, and how long to do other work then.
const SHORT_WAIT: Duration = Duration::from_millis(100);
const PAUSE: Duration = Duration::from_millis(50);
/// A daemon trims the history once it has started this many runs.
const TRIM_EVERY: usize = 100;

pub(crate) fn has_engine(peers: &Peers) -> bool {
    [PROFILE, DAEMON].iter().any(|ending| !peers.posted(ending).is_empty())
}

pub(crate) fn listening(peers: &Peers) -> Vec<String> {
    peers.posted(LISTENING)
}

pub(super) struct Writer {
    pub engine: Engine,
    /// The triggers with a run that could start if this engine had a DSH.
    pub lacking_dsh: watch::Sender<BTreeSet<String>>,
    /// The replaced runs that have been told to stop. A second Stop would cut their `finally` short.
    stopping: Mutex<HashSet<RunId>>,
    taken_since_trim: AtomicUsize,
}

impl Writer {
    pub fn new(engine: &Engine) -> Self {
        Self {
            engine: engine.clone(),
            lacking_dsh: watch::Sender::default(),
            stopping: Mutex::default(),
            taken_since_trim: AtomicUsize::new(0),
        }
    }

    /// Fires what is due and starts what may start. With nothing to do, it writes nothing.
    pub async fn dispatch(&self) -> Result<(), Fault> {
        let mut orders = Orders::default();
        if self.with_dispatcher(|dispatcher, ledger| dispatcher.has_work(ledger, &mut orders))? {
            return self.write(|_| Ok(())).await;
        }
        self.carry_out(orders)
    }

    /// Does the work, and dispatches in the same transaction. It waits for as long as another process holds the store.
    pub async fn write<T>(&self, mut work: impl FnMut(&Ledger) -> Result<T, Fault>) -> Result<T, Fault> {
        loop {
            self.engine.machine.check()?;
            match self.try_to_write(&mut work) {
                Err(fault) if fault.code == "store-busy" => tokio::time::sleep(PAUSE).await,
                written => {
                    let (result, orders) = written?;
                    self.engine.topics.announce(Topic::Triggers);
                    self.engine.topics.announce(Topic::Runs);
                    // The events are on disk, whatever becomes of their runs.
                    self.carry_out(orders).or_log("start a trigger's runs");
                    return Ok(result);
                }
            }
        }
    }

    fn try_to_write<T>(&self, work: impl FnOnce(&Ledger) -> Result<T, Fault>) -> Result<(T, Orders), Fault> {
        self.with_dispatcher(|dispatcher, ledger| {
            let write = |_: &Store| {
                let result = work(ledger)?;
                let orders = dispatcher.dispatch(ledger)?;
                for armed in ledger.paused.take() {
                    self.tell_of_pause(ledger.store, &armed)?;
                }
                Ok((result, orders))
            };
            ledger.store.with_patience(SHORT_WAIT, |store| store.atomically(write))
        })
    }

    fn tell_of_pause(&self, store: &Store, armed: &Armed) -> Result<(), Fault> {
        tracing::warn!("the trigger {} is paused", armed.id);
        // Without its flow, the channels of the settings are still told.
        let unit = store.armed_plan(armed).map(|plan| plan.unit(Plan::ROOT)).unwrap_or_default();
        Ok(self.engine.notices.trigger_paused(store, &armed.id, &unit, &armed.reason.clone().unwrap_or_default())?)
    }

    fn with_dispatcher<T>(&self, work: impl FnOnce(&Dispatcher, &Ledger) -> T) -> T {
        let Engine { dsh, peers, home, .. } = &self.engine;
        let lacking_dsh = RefCell::new(BTreeSet::new());
        let has_daemon_beside = LazyCell::new(|| dsh.is_serving() && !peers.posted(DAEMON).is_empty());
        let can_run = |armed: &str, record: &RunRecord| {
            if !dsh.is_attached() && takes_dsh(&record.run, &record.plan) {
                lacking_dsh.borrow_mut().insert(armed.to_owned());
                return false;
            }
            // A daemon is likely to have been given the secrets or the Temporal that this DSH was not.
            !(*has_daemon_beside && (lacks_secret(record) || require_workers(&record.plan).is_err()))
        };
        let profile = dsh.profile();
        let dispatcher = Dispatcher {
            engine: &peers.id,
            profile: profile.as_deref(),
            width: self.engine.machine.read(|machine| machine.settings().max_runs),
            can_run: &can_run,
        };
        let result = self.engine.store.with(|store| work(&dispatcher, &Ledger::new(store, home, now())));
        self.lacking_dsh.send_replace(lacking_dsh.take());
        result
    }

    fn carry_out(&self, Orders { taken, to_stop }: Orders) -> Result<(), Fault> {
        let engine = &self.engine;
        let asked_before = std::mem::replace(&mut *lock(&self.stopping), to_stop.iter().cloned().collect());
        for id in to_stop.into_iter().filter(|id| !asked_before.contains(id)) {
            let engine = engine.clone();
            tokio::spawn(async move { engine.call(StopRun { id }).await.or_log("stop a run that is replaced") });
        }
        for run in &taken {
            engine.coordination.take_up(run)?;
            // It was armed in another process, which could send jobs. The machine has yet to start a step.
            if let Some(Err(reason)) = engine.machine.read(|machine| machine.plan(run).map(require_workers)) {
                engine.machine.tell(Event::Pause { run: run.clone(), reason });
            }
        }
        // An engine that DSH has started trims by itself.
        let taken = self.taken_since_trim.fetch_add(taken.len(), Ordering::Relaxed) + taken.len();
        if taken >= TRIM_EVERY && !engine.dsh.is_serving() {
            self.taken_since_trim.store(0, Ordering::Relaxed);
            engine.trim_history();
        }
        Ok(())
    }
}

fn lacks_secret(record: &RunRecord) -> bool {
    let mut names = record.plan.units.values().flat_map(|unit| unit.flow.secrets());
    names.any(|name| secret(&name).is_none() && std::env::var_os(&name).is_none())
}
