//! Random flows on an unreliable world: crashes around every commit, pauses, stops, and late, repeated and lost replies.
//! `SEEDS=100000` makes the long run.

use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
};

use fastrand::Rng;
use serde_json::{Value, json};
use turnwise_flow::{Calculated, Effort, Fault, Flow};
use turnwise_machine::{
    Effect, Event, Finished,
    host::{End, Operation, Outcome, Report},
    record::*,
};

use crate::world::*;

fn random_step(rng: &mut Rng, name: &str, can_call: bool) -> Value {
    let text = format!("{name} {{last}}");
    match rng.usize(..12) {
        0 | 1 => json!({ "kind": "exec", "argv": [text], "retry": { "attempts": rng.u32(1..3) } }),
        2 => json!({ "kind": "prompt", "text": text }),
        3 => json!({ "kind": "agent", "text": text }),
        4 => json!({ "kind": "transform", "template": name }),
        // The count makes it too long a calculation for the machine itself.
        5 => json!({ "kind": "branch", "if": { "regex": rng.choice(["[0-7]$", "[0-7]$|x{999}"]) } }),
        6 => json!({ "kind": "checkpoint" }),
        7 => json!({ "kind": "send", "to": "peer", "text": text }),
        8 => json!({ "kind": "fanout", "text": text, "lanes": 2, "concurrency": rng.usize(1..3) }),
        9 if can_call => json!({ "kind": "call", "flow": "sub" }),
        9 | 10 => json!({ "kind": "loop", "max": rng.u32(1..3) }),
        _ => {
            let body = match rng.usize(..3) {
                0 if can_call => json!({ "kind": "call", "flow": "sub" }),
                1 => json!({ "kind": "prompt", "text": format!("{name} {{item}}") }),
                _ => json!({ "kind": "exec", "argv": [format!("{name} {{item}}")] }),
            };
            json!({ "kind": "each", "items": "[1, 2, 3]", "concurrency": rng.usize(1..4), "collect": "settled", "do": body })
        }
    }
}

/// Only a loop's `again` leads back. Loops that restart one another end at `max_steps`.
fn random_flow(rng: &mut Rng, name: &str, most: usize) -> Flow {
    let count = rng.usize(1..=most);
    let mut steps = serde_json::Map::new();
    for index in 0..count {
        let id = format!("{name}{index}");
        let mut step = random_step(rng, &id, name != "sub");
        let onward = |rng: &mut Rng| {
            let targets: HashSet<_> = (0..rng.usize(1..3)).map(|_| index + rng.usize(1..4)).collect();
            json!(
                (0..count)
                    .filter(|later| targets.contains(later))
                    .map(|later| format!("{name}{later}"))
                    .collect::<Vec<_>>()
            )
        };
        match step["kind"].as_str().unwrap() {
            "branch" => (step["then"], step["else"]) = (onward(rng), onward(rng)),
            "loop" => {
                (step["again"], step["exit"]) =
                    (json!(format!("{name}{}", rng.usize(index.saturating_sub(2)..=index))), onward(rng))
            }
            _ => step["next"] = onward(rng),
        }
        // A sub-run that fails would leave it to chance how far its other arms had come.
        match rng.usize(..10) {
            0 if name != "sub" => {}
            1 | 2 if index + 1 < count => step["error"] = json!(format!("{name}{}", index + 1)),
            _ => step["on_error"] = json!("continue"),
        }
        steps.insert(id, step);
    }
    serde_json::from_value(json!({ "name": name, "concurrency": rng.usize(1..5), "max_steps": 40, "steps": steps }))
        .unwrap()
}

/// What the world makes of a task depends on the task alone.
fn result_of(task: &str) -> Result<String, ()> {
    let mut hasher = DefaultHasher::new();
    task.hash(&mut hasher);
    Some(hasher.finish()).filter(|hash| hash % 7 != 0).map(|hash| format!("{hash:x}")).ok_or(())
}

/// `run-visit`, from an operation's id.
fn visit_of(op: &str) -> &str {
    op.trim_start_matches("turnwise-").rsplit_once('-').unwrap().0
}

#[derive(Clone)]
enum Answer {
    Host(Box<Outcome>),
    Command(Finished),
    Calculation(Result<Calculated, Fault>),
}

#[derive(Default)]
struct Simulation {
    world: World,
    /// The prompt that each visit has in a session's log, and how each operation there ended.
    prompts: HashMap<String, String>,
    log: HashMap<String, Report>,
    received: Vec<String>,
    answered: Vec<(String, Answer)>,
}

impl Simulation {
    fn converse(&mut self, op: &str, text: &str, cut_off: Option<End>) -> Report {
        let visit = visit_of(op).to_owned();
        if text != "继续" {
            assert!(self.prompts.insert(visit.clone(), text.into()).is_none(), "{visit} sent its prompt twice");
        }
        let whole = || result_of(&self.prompts[&visit]).map_or_else(|()| failed("INVALID_REQUEST"), |text| said(&text));
        self.log.entry(op.into()).insert_entry(cut_off.map_or_else(whole, ended)).get().clone()
    }

    /// Carries out an effect; in part only, if it is cut off.
    fn carry_out(&mut self, effect: Effect, cut_off: Option<End>) -> (String, Answer) {
        let in_session = |session: &str| Outcome::Opened { session: session.into() };
        match effect {
            Effect::Exec { id, process, .. } => {
                let result = result_of(&process.shown).ok().filter(|_| cut_off.is_none());
                let fault = result.is_none().then(|| Fault::new("exit-status", "failed"));
                (
                    id,
                    Answer::Command(Finished {
                        output: Some(json!({ "output": result })),
                        fault,
                        ..Finished::default()
                    }),
                )
            }
            Effect::Calculate { id, action, operands } => {
                (id, Answer::Calculation(action.calculate(&operands, Effort::Full)))
            }
            Effect::Address { id, .. } => (id, Answer::Host(in_session("peer").into())),
            Effect::Operate { id, operation } => {
                let outcome = match operation {
                    Operation::Open(_) => in_session(&id),
                    Operation::Turn(turn) => self.converse(&id, &turn.text, cut_off).into(),
                    Operation::Agent(agent) => self.converse(&id, &agent.text, cut_off).into(),
                    Operation::Recall { op, .. } => self.log.get(&op).cloned().unwrap_or_default().into(),
                    Operation::Deliver(deliver) => {
                        let ids: Vec<_> = deliver.letters.into_iter().map(|letter| letter.id).collect();
                        let new: Vec<_> =
                            ids.iter().filter(|id| !(deliver.recheck && self.received.contains(id))).cloned().collect();
                        self.received.extend(new);
                        Outcome::Delivered { letters: ids, failure: None }
                    }
                    other => panic!("{other:?}"),
                };
                (id, Answer::Host(outcome.into()))
            }
            other => panic!("{other:?}"),
        }
    }

    fn bring_back(&mut self, (id, answer): (String, Answer)) {
        let event = match answer {
            Answer::Host(outcome) => Event::Answered { id, outcome },
            Answer::Command(finished) => Event::Finished { id, finished },
            Answer::Calculation(result) => Event::Calculated { id, result },
        };
        self.world.machine.apply(self.world.now, event).unwrap();
    }

    /// What was under way has finished unheard, was cut off, or had not begun.
    fn crash(&mut self, rng: &mut Rng) {
        for effect in std::mem::take(&mut self.world.effects) {
            if rng.bool() {
                let _lost = self.carry_out(effect, rng.bool().then_some(End::Interrupted));
            }
        }
        self.world.restart();
        assert_ne!(self.world.machine.run(RUN).unwrap().state, RunState::Running);
        if rng.bool() {
            self.world.machine.apply(self.world.now, Event::Reconcile { run: RUN.into() }).unwrap();
        }
    }

    /// Lets the machine work a little and commits. Says whether it had nothing more to do.
    fn commit(&mut self, rng: &mut Rng, crashes: &mut u32) -> bool {
        let quiet = (0..rng.usize(1..30)).any(|_| !self.world.machine.work(self.world.now));
        let commit = self.world.machine.commit();
        let crash = *crashes > 0 && rng.usize(..6) == 0;
        if !(crash && rng.bool()) {
            self.world.write(&commit);
            for effect in commit.effects {
                match effect {
                    Effect::Cancel { id } => self.world.cancelled.push(id),
                    Effect::MakeFolder { .. } | Effect::WindDown { .. } => {}
                    Effect::Exec { ref id, .. }
                    | Effect::Operate { ref id, operation: Operation::Turn(_) | Operation::Agent(_) } => {
                        let (run, visit) = visit_of(id).rsplit_once('-').unwrap();
                        let visit = &self.world.runs[run].visits[visit.parse::<usize>().unwrap()].visit;
                        assert!(
                            visit.port.is_none() && visit.state != VisitState::Done,
                            "{id} runs a finished step again"
                        );
                        self.world.effects.push(effect);
                    }
                    other => self.world.effects.push(other),
                }
            }
        }
        if crash {
            *crashes -= 1;
            self.crash(rng);
        }
        quiet && !crash
    }

    fn steer(&mut self, event: Event) {
        self.world.load();
        let _ = self.world.machine.apply(self.world.now, event);
    }

    fn run(plan: Arc<Plan>, rng: &mut Rng, mut crashes: u32, mut meddling: u32) -> Self {
        let mut this = Self::default();
        this.world.launch(record(RUN, plan), true);
        let resume = || Event::Resume { run: RUN.into(), plan: None, budget: None, immediate: true };
        for _ in 0..30_000 {
            let quiet = this.commit(rng, &mut crashes);
            let (state, checkpoint) = (this.world.state(), this.world.run().checkpoints.first().cloned());
            let failing = state == RunState::Error || (state == RunState::Running && this.world.run().reason.is_some());
            let meddle = meddling > 0 && state.is_active() && !failing && rng.usize(..8) == 0;
            if meddle {
                meddling -= 1;
                let pause = Event::Pause { run: RUN.into(), reason: Fault::new("paused", "") };
                this.steer(if rng.bool() { pause } else { Event::Stop { run: RUN.into() } });
            } else if matches!(state, RunState::Paused | RunState::Stopped) && quiet && rng.bool() {
                this.steer(resume());
            } else if !this.answered.is_empty() && rng.usize(..10) == 0 {
                this.bring_back(this.answered[rng.usize(..this.answered.len())].clone());
            } else if let Some(checkpoint) = checkpoint.filter(|_| rng.bool()) {
                this.steer(Event::Answer { checkpoint, approve: true, values: Default::default() });
            } else if !this.world.effects.is_empty() {
                let effect = this.world.effects.remove(rng.usize(..this.world.effects.len()));
                let (Effect::Exec { id, .. }
                | Effect::Operate { id, .. }
                | Effect::Address { id, .. }
                | Effect::Calculate { id, .. }) = &effect
                else {
                    unreachable!()
                };
                let cut_off = (this.world.cancelled.contains(id) && rng.bool()).then_some(End::Cancelled);
                let answer = this.carry_out(effect, cut_off);
                this.answered.push(answer.clone());
                this.bring_back(answer);
            } else if let Some(at) = this.world.machine.next_timer() {
                this.world.now = this.world.now.max(at);
                this.world.machine.apply(this.world.now, Event::Tick).unwrap();
            } else if quiet && matches!(state, RunState::Done | RunState::Error) {
                return this;
            }
            this.world.now += 1;
        }
        let open = |run: &StoredRun| {
            let visits = run.visits.iter().map(|record| &record.visit).filter(|visit| visit.state.is_open());
            let visits: String = visits.map(|visit| format!("\n  {}", json!(visit))).collect();
            format!("\n{} is {:?}{visits}", run.record.run.id, run.record.run.state)
        };
        panic!("it never ends:{}", this.world.runs.values().map(open).collect::<String>());
    }

    /// What must not depend on crashes or on the order of replies. How far a failed run's other arms came does.
    fn ending(&self) -> (RunState, Vec<String>) {
        let world = &self.world;
        let mut visits: Vec<_> = world
            .visits()
            .map(|record| json!([record.visit.step, record.visit.port, record.output]).to_string())
            .collect();
        visits.sort();
        visits.push(world.output().to_string());
        (world.state(), if world.state() == RunState::Done { visits } else { Vec::new() })
    }

    fn check_rest(&self) {
        assert_eq!(self.world.machine.roots().count(), 0);
        for run in self.world.runs.values() {
            assert!(run.record.run.state.is_over(), "{:?}", run.record.run);
            assert!(run.visits.iter().all(|record| !record.visit.state.is_open()), "{:#?}", run.visits);
        }
        assert_eq!(self.received, self.world.letters.keys().cloned().collect::<Vec<_>>());
    }
}

#[test]
fn a_run_that_is_broken_anywhere_ends_as_the_unbroken_one_does() {
    let seeds = std::env::var("SEEDS").map_or(400, |count| count.parse().unwrap());
    let first = std::env::var("FIRST_SEED").map_or(0, |seed| seed.parse().unwrap());
    for seed in first..first + seeds {
        let outcome = std::panic::catch_unwind(|| {
            let rng = &mut Rng::with_seed(seed);
            let plan = plan(vec![random_flow(rng, "s", 8), random_flow(rng, "sub", 3)]);
            let (unbroken, broken) = (Simulation::run(plan.clone(), rng, 0, 0), Simulation::run(plan, rng, 12, 3));
            assert_eq!(broken.ending(), unbroken.ending());
            unbroken.check_rest();
            broken.check_rest();
        });
        assert!(outcome.is_ok(), "seed {seed}");
    }
}
