//! What people do with runs, on either engine: start, answer, pause, stop, resume, edit, retry and fork.

use serde_json::json;
use turnwise_flow::{Budget, Fault, Span};
use turnwise_machine::{
    Event, Fork,
    record::{Place, Run, RunRecord, RunState, StoredRun},
};

use crate::{
    engine::{Engine, TRACE},
    flows::Flows,
    host::fault,
    world::{Started, World},
};

impl World<'_> {
    pub fn start_all(&mut self, all: &[Flows]) {
        for (original, flows) in all.iter().enumerate() {
            let record = self.new_record(flows);
            self.start(record.into(), flows.clone(), original);
        }
    }

    /// Each run has a session of its own, a fork too, because a fork does not yet cut the past run's session.
    fn new_record(&self, flows: &Flows) -> RunRecord {
        let id = format!("{}r{}", self.host.prefix, self.runs.len());
        let plan = flows.plan();
        let cwd = if flows.is_in_repository() { "repository" } else { "folder" }.into();
        let place = Place { session: Some(format!("{id}session")), cwd, dir: id.clone(), ..Place::default() };
        let run = Run {
            id,
            place,
            budget: plan.unit("").flow.budget.clone(),
            tracks: flows.is_in_repository(),
            ..Run::default()
        };
        RunRecord { run, plan, input: json!({}).into(), output: None, pins: Default::default(), trigger: None }
    }

    fn start(&mut self, run: StoredRun, flows: Flows, original: usize) {
        if *TRACE {
            println!("{} is {}", run.record.run.id, json!(*run.record.plan));
        }
        self.runs.push(Started { id: run.record.run.id.clone(), flows, original, is_given_up: false });
        let engine = self.rng.usize(..2);
        self.engines[engine].tell(self.now, Event::Start { run: Box::new(run), immediate: self.rng.bool() });
        self.flush(engine);
    }

    /// Gives the engine that has the run. If none has, either takes it up.
    fn take_up(&mut self, id: &str) -> usize {
        // As in the real engine, a run stays with its letters.
        let courier = self.engines.iter().position(|engine| engine.has_letter_of(id));
        let index = courier.unwrap_or_else(|| self.rng.usize(..2));
        let engine = &mut self.engines[index];
        if !engine.store.claim(id, &engine.name).unwrap() {
            assert!(self.engines[1 - index].machine.run(id).is_some(), "{id} has an owner that has not loaded it");
            return 1 - index;
        }
        if engine.machine.run(id).is_none() {
            engine.load(self.now, id);
            if self.rng.bool() {
                engine.tell(self.now, Event::Reconcile { run: id.into() });
            }
        }
        index
    }

    /// A run that was stopped at once, just before a crash, gives its copies back only when it is next taken up.
    pub fn take_up_stopped_runs(&mut self, gone: &Engine) {
        let is_left = |run: &&Started| {
            run.flows.has_copies_and_caches
                && gone.machine.run(&run.id).is_some()
                && self.committed.run(&run.id).state == RunState::Stopped
        };
        for id in Vec::from_iter(self.runs.iter().filter(is_left).map(|run| run.id.clone())) {
            self.take_up(&id);
        }
    }

    pub fn let_a_person_act(&mut self) {
        let index = self.rng.usize(..self.runs.len());
        let id = self.runs[index].id.clone();
        let loaded = self.engines.iter().find_map(|engine| engine.machine.run(&id));
        let is_loaded = loaded.is_some();
        let run = loaded.unwrap_or_else(|| self.committed.run(&id)).clone();
        // To stop a run that is failing, and then resume it, gives the failed step another try.
        let is_failing = run.reason.is_some() || run.closing.as_ref().is_some_and(|closing| closing.reason.is_some());
        let may_meddle = run.state.is_active() && (!is_failing || !self.is_determined);
        if may_meddle && self.troubles.meddling > 0 && self.rng.usize(..3) == 0 {
            self.troubles.meddling -= 1;
            self.meddle(index);
        } else if let Some(checkpoint) = self.rng.choice(run.checkpoints).filter(|_| self.rng.bool()) {
            let approve = self.is_determined || self.rng.usize(..4) > 0;
            let engine = self.take_up(&id);
            let answer = Event::Answer { checkpoint, approve, values: Default::default() };
            // It may have timed out, or have been answered or cancelled a moment ago.
            if let Err(fault) = self.engines[engine].attempt(self.now, answer) {
                assert!(matches!(fault.code.as_str(), "not-waiting" | "already-answered" | "not-found"), "{fault}");
            }
        } else if run.state == RunState::Paused || (run.state == RunState::Stopped && !self.runs[index].is_given_up) {
            self.resume(index).unwrap();
        } else if run.state.is_active() && !is_loaded {
            self.take_up(&id);
        }
    }

    fn meddle(&mut self, index: usize) {
        let run = self.runs[index].id.clone();
        if !self.is_determined && self.rng.usize(..5) == 0 {
            return self.fork(index);
        }
        let engine = self.take_up(&run);
        if !self.is_determined && self.rng.bool() {
            return self.edit_at_work(index, engine);
        }
        let event = if self.rng.bool() {
            Event::Pause { run, reason: fault("paused") }
        } else {
            self.runs[index].is_given_up = !self.is_determined && self.rng.usize(..4) == 0;
            Event::Stop { run }
        };
        self.engines[engine].tell(self.now, event);
    }

    fn edit_at_work(&mut self, index: usize, engine: usize) {
        let Started { id, flows, .. } = &mut self.runs[index];
        flows.edit(&mut self.rng);
        let plan = flows.plan();
        if *TRACE {
            println!("{id} is edited at work to {}", json!(*plan));
        }
        // The edit may be of a step at work, or taking the run up may have paused or ended it.
        if let Err(fault) = self.engines[engine].attempt(self.now, Event::Edit { run: id.clone(), plan }) {
            assert!(matches!(fault.code.as_str(), "run-active" | "not-running" | "nothing-to-resume"), "{fault}");
        }
    }

    /// Raises the run's limits a little above what it has used, and may edit its flow.
    fn resume(&mut self, index: usize) -> Result<(), Fault> {
        let id = self.runs[index].id.clone();
        let engine = self.take_up(&id);
        let run = self.engines[engine].machine.run(&id).unwrap();
        // Taking it up may have ended it.
        if self.is_determined && run.state == RunState::Error && self.committed.run(&id).state != RunState::Error {
            return Ok(());
        }
        let budget = Budget {
            tokens: run.budget.tokens.map(|_| run.usage.tokens + self.rng.u64(1..100)),
            time: run.budget.time.map(|_| Span { millis: run.worked_ms + self.rng.u64(50..6000) }),
            cost: None,
        };
        let plan = (!self.is_determined && self.rng.bool()).then(|| {
            self.runs[index].flows.edit(&mut self.rng);
            self.runs[index].flows.plan()
        });
        if *TRACE && let Some(plan) = &plan {
            println!("{id} is edited to {}", json!(**plan));
        }
        self.refused.remove(&id);
        let immediate = self.rng.bool();
        self.engines[engine].attempt(self.now, Event::Resume { run: id, plan, budget: Some(budget), immediate })
    }

    fn fork(&mut self, index: usize) {
        let Started { id, flows, original, .. } = &self.runs[index];
        if self.engines.iter().any(|engine| engine.has_letter_of(id)) {
            return;
        }
        let past = self.engines[0].store.load(id).unwrap().unwrap();
        let on_path: Vec<_> =
            past.visits.iter().map(|record| &record.visit).filter(|visit| visit.is_on_path()).collect();
        let Some(at) = self.rng.choice(on_path) else { return };
        let (mut flows, original) = (flows.clone(), *original);
        let mut output = None;
        if !self.is_determined {
            flows.edit(&mut self.rng);
            output = self.rng.bool().then(|| json!({ "text": "edited" }));
        }
        let fork = Fork { step: at.step.clone(), visit: Some(at.id), output };
        if *TRACE {
            println!("{} is forked at visit {}", past.record.run.id, at.id);
        }
        let mut record = self.new_record(&flows);
        record.run.forked_from = Some(past.record.run.id.clone());
        match turnwise_machine::fork(&past, record, fork) {
            Ok(run) => self.start(run, flows, original),
            Err(fault) => assert!(fault.message.contains("no output to replace"), "{fault}"),
        }
    }

    /// Forks some of the runs that have ended, and tries the failed steps and items of the others again.
    pub fn retry_and_fork(&mut self) {
        self.host.luck += u32::from(!self.is_determined);
        for index in 0..self.runs.len() {
            if self.rng.usize(..3) == 0 {
                self.fork(index);
            } else if let Err(fault) = self.resume(index) {
                assert_eq!(fault.code, "nothing-to-resume");
            }
        }
    }
}
