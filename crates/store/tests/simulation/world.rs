//! The clock, and what happens next: a commit, a crash, an answer, or a sleep.

use std::collections::HashSet;

use fastrand::Rng;
use turnwise_machine::{
    Commit, Event, Millis, RunId,
    host::{End, Notice},
    record::RunState,
};
use turnwise_store::Store;

use crate::{
    checks::Committed,
    engine::{Engine, TRACE},
    flows::Flows,
    host::{Host, Job, MODEL, REQUEST, root_of},
    workers::Temporal,
};

const MOST_TURNS: usize = 30_000;
/// Longer than any step's time-out.
const SLEEP: Millis = 2 * 3_600_000;

/// How many of each are still to come.
#[derive(Default)]
pub struct Troubles {
    pub crashes: u32,
    pub meddling: u32,
    pub sleeps: u32,
}

/// A run that a person started.
pub struct Started {
    pub id: RunId,
    pub flows: Flows,
    /// Its place among the first runs, or that of the run that it was forked from.
    pub original: usize,
    /// Nobody resumes it if it is stopped.
    pub is_given_up: bool,
}

pub struct World<'a> {
    pub rng: Rng,
    pub now: Millis,
    /// Nothing happens that would change how a run ends.
    pub is_determined: bool,
    pub troubles: Troubles,
    pub engines: [Engine<'a>; 2],
    pub host: Host,
    pub temporal: Temporal,
    pub runs: Vec<Started>,
    pub committed: Committed,
    /// The runs that were refused a request, and have not been resumed since.
    pub refused: HashSet<RunId>,
}

impl<'a> World<'a> {
    /// All its ids begin with `prefix`, so that worlds can use one store in turn.
    pub fn new(prefix: String, stores: &'a [Store; 2], rng: Rng, is_determined: bool) -> Self {
        Self {
            rng,
            now: 1,
            is_determined,
            troubles: Troubles::default(),
            engines: [0, 1].map(|index| Engine::new(format!("{prefix}e{index}"), &stores[index])),
            host: Host::new(prefix),
            temporal: Temporal::new(),
            runs: Vec::new(),
            committed: Committed::default(),
            refused: HashSet::new(),
        }
    }

    pub fn run_to_rest(&mut self, troubles: Troubles) {
        self.troubles = troubles;
        for _ in 0..MOST_TURNS {
            let engine = self.rng.usize(..2);
            self.work(engine);
            if self.is_at_rest() {
                return self.check_rest();
            }
            match self.rng.usize(..20) {
                0..=3 => self.let_a_person_act(),
                4 => self.repeat_an_answer(engine),
                5 | 6 => self.end_a_recipients_turn(),
                7 if self.troubles.sleeps > 0 && self.rng.bool() => self.sleep(),
                8 if !self.is_determined => self.now += self.rng.u64(..40),
                _ => self.advance_a_job(engine),
            }
            self.now += 1;
        }
        panic!("it never comes to rest:{}", self.committed.describe_open());
    }

    fn is_at_rest(&self) -> bool {
        let is_idle =
            |engine: &Engine| engine.is_quiet && engine.jobs.is_empty() && engine.machine.letters().next().is_none();
        let has_ended = |run: &Started| match self.committed.run(&run.id).state {
            RunState::Stopped => run.is_given_up,
            state => state.is_over(),
        };
        self.engines.iter().all(is_idle) && self.runs.iter().all(has_ended)
    }

    /// Lets an engine work a little and commit. It may crash before or after the commit.
    fn work(&mut self, index: usize) {
        let engine = &mut self.engines[index];
        if engine.machine.next_timer().is_some_and(|at| at <= self.now) {
            engine.tell(self.now, Event::Tick);
        }
        engine.read_queues(self.now);
        if engine.is_quiet {
            return;
        }
        let commit = engine.work(self.now, self.rng.usize(1..30));
        let crashes = self.troubles.crashes > 0 && self.rng.usize(..8) == 0;
        if !crashes || self.rng.bool() {
            self.commit(index, commit);
        }
        if crashes {
            self.troubles.crashes -= 1;
            self.crash(index);
        }
    }

    /// Commits what an engine has changed so far, with no crash.
    pub fn flush(&mut self, index: usize) {
        let commit = self.engines[index].work(self.now, 0);
        self.commit(index, commit);
    }

    fn commit(&mut self, index: usize, mut commit: Commit) {
        let engine = &mut self.engines[index];
        engine.write(&commit);
        self.committed.add(&commit);
        let earlier_jobs = engine.jobs.len();
        engine.begin(std::mem::take(&mut commit.effects));
        self.check_commit(index, &commit, earlier_jobs);
    }

    /// What the engine had under way has finished unheard, was cut off, or had not begun.
    fn crash(&mut self, index: usize) {
        let name = format!("{}e{index}after{}", self.host.prefix, self.now);
        let store = self.engines[index].store;
        let mut gone = std::mem::replace(&mut self.engines[index], Engine::new(name, store));
        if *TRACE {
            println!("{} {} crashes", self.now, gone.name);
        }
        for mut job in std::mem::take(&mut gone.jobs) {
            if job.is_remote() {
                self.leave_remote_job(&job);
                continue;
            }
            let is_waiting_message = job.message().is_some() && !job.has_begun;
            if is_waiting_message && self.rng.bool() {
                self.log_message(&mut job);
            }
            if job.has_begun || self.rng.bool() {
                let has_ended = !is_waiting_message && self.rng.bool();
                self.host.finish(&job, (!has_ended).then_some(End::Interrupted));
            }
        }
        let heir = self.rng.usize(..2);
        self.engines[heir].inherit(self.now, &gone.name);
        self.flush(heir);
        let heir = &self.engines[heir];
        heir.store.return_idle_bookings(&heir.name).unwrap();
        self.take_up_stopped_runs(&gone);
    }

    fn sleep(&mut self) {
        self.troubles.sleeps -= 1;
        self.now += SLEEP;
        for engine in &mut self.engines {
            engine.tell(self.now, Event::Slept { millis: SLEEP });
        }
    }

    fn repeat_an_answer(&mut self, index: usize) {
        let engine = &mut self.engines[index];
        if let Some((id, answer)) = self.rng.choice(&engine.answers).cloned() {
            engine.tell(self.now, answer.into_event(id));
        }
    }

    fn end_a_recipients_turn(&mut self) {
        if !self.host.unanswered.is_empty() {
            let (_, session) = self.host.unanswered.remove(0);
            for engine in &mut self.engines {
                engine.tell(self.now, Event::Notice(Notice::Idle { session: session.clone() }));
            }
        }
    }

    /// Any job may be next, so answers come in any order.
    fn advance_a_job(&mut self, index: usize) {
        let jobs = &mut self.engines[index].jobs;
        let ready: Vec<usize> = (0..jobs.len()).filter(|at| !jobs[*at].hangs()).collect();
        let Some(at) = self.rng.choice(ready) else { return self.wait_for_a_timer() };
        let mut job = jobs.remove(at);
        if job.is_remote() {
            return self.advance_remote_job(index, job);
        }
        let mut cut_off = (job.is_cancelled && self.rng.bool()).then_some(End::Cancelled);
        if job.message().is_some() && !job.has_begun {
            if !job.is_cancelled && self.make_request(index, &mut job) {
                return self.engines[index].jobs.push(job);
            }
            cut_off = Some(End::Cancelled);
        }
        let answer = self.host.finish(&job, cut_off);
        self.check_copies();
        self.engines[index].answer(self.now, job.id, answer);
    }

    fn log_message(&mut self, job: &mut Job) {
        // A conversation cannot follow its step into another copy, so it begins again there.
        let is_further_attempt =
            self.committed.visit(&job.visit()).attempts.is_some() || self.copy_used_by(job).is_some();
        self.host.log_message(job, is_further_attempt);
    }

    /// Says whether the budget let the request through.
    fn make_request(&mut self, index: usize, job: &mut Job) -> bool {
        self.log_message(job);
        let spend = Event::Spend { op: job.id.clone(), model: MODEL.into() };
        if job.message().unwrap().is_metered && self.engines[index].attempt(self.now, spend).is_err() {
            self.refused.insert(root_of(&job.id).into());
            return false;
        }
        self.check_request(index, job);
        self.host.billed.insert(job.id.clone(), REQUEST.total());
        // Without the notice, the report tells of the tokens.
        if self.rng.usize(..4) > 0 {
            let used = Notice::Used { op: job.id.clone(), model: MODEL.into(), tokens: REQUEST, at: None };
            self.engines[index].tell(self.now, Event::Notice(used));
        }
        true
    }

    /// Time leaps only when nothing else can happen without a person.
    fn wait_for_a_timer(&mut self) {
        let is_stuck = |engine: &Engine| engine.is_quiet && engine.jobs.iter().all(Job::hangs);
        if self.host.unanswered.is_empty()
            && self.engines.iter().all(is_stuck)
            && let Some(at) = self.engines.iter().filter_map(|engine| engine.machine.next_timer()).min()
        {
            self.now = self.now.max(at);
        }
    }

    pub fn delete_runs(self) {
        for run in &self.runs {
            assert!(self.engines[0].store.delete_run(&run.id).unwrap());
        }
    }
}
