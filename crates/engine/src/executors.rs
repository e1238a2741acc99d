//! Carrying out the machine's effects, and bringing back their answers.

use std::{
    collections::{BTreeSet, HashMap},
    path::Path,
    sync::{Arc, Mutex},
};

use futures_util::FutureExt;
use tokio::sync::{oneshot, watch};
use turnwise_flow::{Fault, Process};
use turnwise_machine::{
    Effect, Event, Finished, OpId,
    host::Outcome,
    record::{Place, Policy, VisitRef},
};
use turnwise_store::private_folder;

use crate::{
    api::{Cancel, Confine, Operate, WindDown},
    cache::Cache,
    dsh::Dsh,
    effects,
    fleets::Fleets,
    jobs::{Jobs, Wish},
    lock::lock,
    log::OrLog,
    machine_handle::MachineHandle,
    protocol::CLOSED,
    topics::{Topic, Topics},
    work_tree::WorkTree,
};

pub(crate) struct Executors {
    machine: Arc<MachineHandle>,
    topics: Arc<Topics>,
    dsh: Arc<Dsh>,
    fleets: Arc<Fleets>,
    cache: Arc<Cache>,
    /// What is for a DSH that has been summoned and has yet to come, in order.
    held_back: Mutex<Vec<Effect>>,
    work_tree: Arc<WorkTree>,
    jobs: Arc<Jobs>,
    /// The commands, requests and calculations under way. Dropping a sender cancels its own.
    running: watch::Sender<HashMap<OpId, Option<oneshot::Sender<()>>>>,
    /// The latest output of the running commands.
    tails: Mutex<HashMap<VisitRef, String>>,
    /// What a borrowed DSH has been asked and has not answered. If it goes, the next DSH is asked about these.
    unanswered: Mutex<BTreeSet<OpId>>,
}

impl Executors {
    pub fn new(
        machine: &Arc<MachineHandle>,
        topics: &Arc<Topics>,
        dsh: &Arc<Dsh>,
        fleets: &Arc<Fleets>,
        cache: &Arc<Cache>,
        work_tree: &Arc<WorkTree>,
        jobs: &Arc<Jobs>,
    ) -> Arc<Self> {
        Arc::new(Self {
            machine: machine.clone(),
            topics: topics.clone(),
            dsh: dsh.clone(),
            fleets: fleets.clone(),
            cache: cache.clone(),
            held_back: Default::default(),
            work_tree: work_tree.clone(),
            jobs: jobs.clone(),
            running: Default::default(),
            tails: Default::default(),
            unanswered: Default::default(),
        })
    }

    /// Starts the effect. Its answer reaches the machine as an event.
    pub fn carry_out(self: &Arc<Self>, effect: Effect) {
        let Some(effect) = self.unless_held_back(effect) else { return };
        let executors = self.clone();
        match effect {
            Effect::Operate { id, operation } => {
                self.expect_answer(&id);
                // Sent at once, so that a cancel cannot overtake it.
                let answer = self.dsh.ask(Operate { id: id.clone(), operation, borrower: None });
                tokio::spawn(async move { executors.answer(id, answer.await) });
            }
            Effect::Address { id, address } => {
                self.expect_answer(&id);
                tokio::spawn(async move {
                    let found = executors.fleets.address(address).await;
                    executors.answer(id, found.map(|session| Outcome::Opened { session }));
                });
            }
            Effect::Exec { id, visit, process, place } => self.spawn(id, async move |id, cancel| Event::Finished {
                id,
                finished: executors.exec(visit, &process, &place, cancel).await,
            }),
            Effect::Job { id, job } => self.jobs.follow(id, *job),
            Effect::CancelJob { id } => self.jobs.cancel_unfollowed(id),
            Effect::LeaveJob { id } => self.jobs.wish(&id, Wish::Leave),
            Effect::Fetch { id, request } => self.spawn(id, async move |id, cancel| Event::Finished {
                id,
                finished: effects::fetch(&request, cancel.map(drop)).await,
            }),
            Effect::File { id, visit, job } => self.spawn(id, async move |id, cancel| Event::Finished {
                id,
                finished: effects::file(job, visit, cancel.map(drop)).await,
            }),
            Effect::WorkTree { id, job } => self.spawn(id, async move |id, cancel| Event::Finished {
                id,
                finished: executors.work_tree.carry_out(*job, cancel.map(drop)).await,
            }),
            Effect::Cache { id, job } => self.spawn(id, async move |id, cancel| Event::Finished {
                id,
                finished: executors.cache.carry_out(*job, cancel.map(drop)).await,
            }),
            Effect::Calculate { id, action, operands } => self.spawn(id, async move |id, cancel| Event::Calculated {
                id,
                result: effects::calculate(action, operands, cancel.map(drop)).await,
            }),
            Effect::Cancel { id } if self.jobs.follows(&id) => self.jobs.wish(&id, Wish::Cancel),
            Effect::Cancel { id } => self.cancel(id),
            Effect::WindDown { id } if self.jobs.follows(&id) => self.jobs.wish(&id, Wish::WindDown),
            Effect::WindDown { id } => self.dsh.notify(&WindDown { id }),
            Effect::MakeFolder { path, files } => {
                // A step that needs the folder says so when it cannot use it.
                private_folder(Path::new(&path)).or_log("make a run's folder");
                if let Some((folder, files)) = files {
                    crate::carried::place(Path::new(&path), &folder, &files).or_log("put a flow's files in place");
                }
            }
        }
    }

    fn expect_answer(&self, id: &OpId) {
        if self.dsh.is_borrowed() {
            lock(&self.unanswered).insert(id.clone());
        }
    }

    pub fn take_unanswered(&self) -> Vec<OpId> {
        std::mem::take(&mut *lock(&self.unanswered)).into_iter().collect()
    }

    /// The first effect for a DSH that is on call summons it.
    fn unless_held_back(self: &Arc<Self>, effect: Effect) -> Option<Effect> {
        let held_back = || lock(&self.held_back);
        let is_held_back = match &effect {
            Effect::Operate { .. } | Effect::Address { .. } => self.dsh.is_yet_to_come() || !held_back().is_empty(),
            Effect::Cancel { id } | Effect::WindDown { id } => {
                !held_back().is_empty() && !self.running.borrow().contains_key(id) && !self.jobs.follows(id)
            }
            _ => false,
        };
        if !is_held_back {
            return Some(effect);
        }
        if held_back().is_empty() {
            let executors = self.clone();
            tokio::spawn(async move {
                executors.dsh.summon().await;
                let effects = std::mem::take(&mut *lock(&executors.held_back));
                for effect in effects {
                    executors.carry_out(effect);
                }
            });
        }
        held_back().push(effect);
        None
    }

    fn answer(&self, id: OpId, answer: Result<Outcome, Fault>) {
        // With the link gone nobody knows what became of it, and it stays open on disk to be recalled.
        if !answer.as_ref().is_err_and(|fault| fault.code == CLOSED) {
            lock(&self.unanswered).remove(&id);
            self.machine.tell(Event::Answered { id, outcome: Box::new(answer.unwrap_or_else(Outcome::from)) });
        }
    }

    fn spawn<F: Future<Output = Event> + Send + 'static>(
        self: &Arc<Self>,
        id: OpId,
        start: impl FnOnce(OpId, oneshot::Receiver<()>) -> F,
    ) {
        let (cancel, cancelled) = oneshot::channel();
        self.running.send_modify(|running| {
            running.insert(id.clone(), Some(cancel));
        });
        let work = start(id.clone(), cancelled);
        let executors = self.clone();
        tokio::spawn(async move {
            let answer = work.await;
            executors.running.send_modify(|running| {
                running.remove(&id);
            });
            executors.machine.tell(answer);
        });
    }

    async fn exec(&self, visit: VisitRef, process: &Process, place: &Place, cancel: oneshot::Receiver<()>) -> Finished {
        let script = process.script.as_ref().map(|script| effects::with_script_file(process, script, &place.dir));
        let with_script = match script.transpose() {
            Ok(with_script) => with_script,
            Err(fault) => return fault.into(),
        };
        let process = with_script.as_ref().map_or(process, |(process, _file)| process);
        let confine = |argv| async {
            match place.policy.clone().filter(Policy::confines) {
                Some(policy) => {
                    // A borrowed DSH that has gone is being replaced.
                    if self.dsh.is_borrowed() {
                        self.dsh.attached().await;
                    }
                    let readable = place.copy.as_ref().map(|copy| copy.borrowed.clone()).unwrap_or_default();
                    self.dsh.ask(Confine { argv, policy, scratch: place.dir.clone(), readable }).await
                }
                None => Ok(argv),
            }
        };
        let tail = |text: &str| {
            lock(&self.tails).insert(visit.clone(), text.to_owned());
            self.topics.announce(Topic::Tails);
        };
        let finished = effects::exec(process, Path::new(&place.cwd), confine, tail, cancel.map(drop)).await;
        lock(&self.tails).remove(&visit);
        finished
    }

    /// What does not run here is an operation of DSH's.
    fn cancel(&self, id: OpId) {
        let runs_here = self.running.send_if_modified(|running| running.get_mut(&id).map(Option::take).is_some());
        if !runs_here {
            self.dsh.notify(&Cancel { id });
        }
    }

    /// Jobs on workers go on.
    pub fn cancel_all(&self) {
        self.jobs.leave_all();
        self.running.send_modify(|running| {
            for cancel in running.values_mut() {
                *cancel = None;
            }
        });
    }

    /// Resolves when no command, request or calculation is under way.
    pub async fn ended(&self) {
        let _ = self.running.subscribe().wait_for(HashMap::is_empty).await;
        self.jobs.left().await;
    }

    /// The latest output of a command that is running.
    pub fn tail(&self, visit: &VisitRef) -> String {
        lock(&self.tails).get(visit).cloned().or_else(|| self.jobs.tail(visit)).unwrap_or_default()
    }
}
