//! Stands in for DSH, the commands and the people, and notes all that they are sent.

use std::collections::{HashMap, HashSet};

use turnwise_flow::Fault;
use turnwise_machine::{
    Effect, Event, Finished,
    host::{End, Failure, History, Operation, Outcome, PastTurn, Report, Utterance},
    record::{Tokens, VisitRef},
};

use crate::world::*;

pub const TOKENS_A_REPLY: u64 = 10;

#[derive(Default)]
pub struct Host {
    pub world: World,
    /// Prompts, commands, letters, the markers that are listened for and the notes of checkpoints, in order. A request
    /// to go on is noted as `continue` and the task that its session had last.
    pub sent: Vec<String>,
    last_tasks: HashMap<String, String>,
    /// The checkpoints and waits that have been noted.
    known: HashSet<VisitRef>,
    /// The ids that Temporal has had.
    jobs: HashSet<String>,
    sessions_opened: usize,
}

/// Something that has been sent and is not answered yet.
pub enum Request {
    Model { op: String, task: String },
    Command { op: String },
    Wait { op: String, marker: String },
    Checkpoint(VisitRef),
}

impl Host {
    /// Answers requests until this many have been sent in all, and gives the last.
    pub fn serve_until(&mut self, count: usize) -> Request {
        loop {
            let request = self.next().unwrap_or_else(|| panic!("it ends early, after {:?}", self.sent));
            if self.sent.len() >= count {
                return request;
            }
            self.succeed(request);
        }
    }

    pub fn serve_all(&mut self) {
        while let Some(request) = self.next() {
            assert!(self.sent.len() < 100, "it does not end: {:?}", self.sent);
            self.succeed(request);
        }
    }

    fn next(&mut self) -> Option<Request> {
        while !self.world.effects.is_empty() {
            let effect = self.world.effects.remove(0);
            if let Some(request) = self.take(effect) {
                return Some(request);
            }
        }
        let mut roots = self.world.runs.values().map(|run| &run.record.run).filter(|run| run.parent.is_none());
        let checkpoint = roots.find_map(|run| run.checkpoints.first())?.clone();
        self.note_once(&checkpoint, "note");
        Some(Request::Checkpoint(checkpoint))
    }

    /// `None` for what only prepares a request, which is answered at once.
    fn take(&mut self, effect: Effect) -> Option<Request> {
        let (op, operation) = match effect {
            Effect::Operate { id, operation } => (id, operation),
            Effect::Exec { id, process, visit, .. } => {
                assert_eq!(self.shown(&visit, "command"), process.shown);
                self.sent.push(process.shown);
                return Some(Request::Command { op: id });
            }
            Effect::Job { id, job } => {
                assert_eq!(self.shown(&job.visit, "command"), job.process.shown);
                if self.jobs.insert(id.clone()) {
                    self.sent.push(job.process.shown);
                }
                return Some(Request::Command { op: id });
            }
            Effect::CancelJob { id } => {
                self.world.tell(Event::Finished { id, finished: Finished::default() });
                return None;
            }
            Effect::Address { id, address } => {
                self.world.answer(&id, Outcome::Opened { session: address.name });
                return None;
            }
            other => panic!("{other:?}"),
        };
        let outcome = match operation {
            Operation::Turn(turn) => return Some(self.told(op, turn.session, turn.text)),
            Operation::Agent(agent) => return Some(self.told(op, agent.child, agent.text)),
            Operation::History { .. } => {
                let marker = self.note_once(&visit_of(&op), "marker");
                return Some(Request::Wait { op, marker });
            }
            Operation::Open(_) => {
                self.sessions_opened += 1;
                Outcome::Opened { session: format!("session{}", self.sessions_opened) }
            }
            Operation::Deliver(deliver) => {
                self.sent.extend(deliver.letters.iter().map(|_| "letter".to_owned()));
                let letters = deliver.letters.into_iter().map(|letter| letter.id).collect();
                Outcome::Delivered { letters, failure: None }
            }
            Operation::Recall { .. } => ended(End::Interrupted).into(),
            other => panic!("{other:?}"),
        };
        self.world.answer(&op, outcome);
        None
    }

    fn told(&mut self, op: String, session: String, text: String) -> Request {
        let task = if text == self.world.machine.continue_text() {
            let task = self.last_tasks.get(&session).expect("only a session that has a task is told to go on").clone();
            self.sent.push(format!("continue {task}"));
            task
        } else {
            self.sent.push(text.clone());
            self.last_tasks.insert(session, text.clone());
            text
        };
        assert_eq!(self.shown(&visit_of(&op), "text"), task, "the input that is shown is not what was sent");
        Request::Model { op, task }
    }

    fn shown(&self, at: &VisitRef, key: &str) -> String {
        let input = self.world.runs[&at.run].visits[at.visit as usize].input.as_ref().unwrap();
        input.to_json().unwrap()[key].as_str().unwrap().to_owned()
    }

    fn note_once(&mut self, at: &VisitRef, key: &str) -> String {
        let shown = self.shown(at, key);
        if self.known.insert(at.clone()) {
            self.sent.push(shown.clone());
        }
        shown
    }

    pub fn succeed(&mut self, request: Request) {
        match request {
            Request::Model { op, task } => {
                let usage = [("p/m".to_owned(), Tokens { output: TOKENS_A_REPLY, ..Tokens::default() })].into();
                self.world.answer(&op, Report { usage, ..said(&task) });
            }
            Request::Command { op } => {
                let output = Some(serde_json::json!({ "exitCode": 0 }).into());
                self.world.tell(Event::Finished { id: op, finished: Finished { output, ..Finished::default() } });
            }
            Request::Wait { op, marker } => self.world.answer(&op, one_turn(End::Completed, marker)),
            Request::Checkpoint(at) => self.world.approve(at, true).unwrap(),
        }
    }

    /// For good, so that nothing is tried again by itself.
    pub fn fail(&mut self, request: Request) {
        match request {
            Request::Model { op, .. } => {
                let failure = Some(Failure { status: Some(400), ..failure("INVALID_REQUEST") });
                self.world.answer(&op, Report { failure, ..ended(End::Error) });
            }
            Request::Command { op } => self.end_command(op, "exit-status"),
            Request::Wait { op, .. } => self.world.answer(&op, one_turn(End::Error, String::new())),
            Request::Checkpoint(at) => {
                self.known.remove(&at);
                self.world.approve(at, false).unwrap();
            }
        }
    }

    /// The run has been stopped, and has withdrawn the request.
    pub fn give_up(&mut self, request: Request) {
        match request {
            Request::Model { op, .. } => {
                assert!(self.world.cancelled.contains(&op));
                self.world.answer(&op, ended(End::Cancelled));
            }
            Request::Command { op } => {
                assert!(self.world.cancelled.contains(&op));
                self.end_command(op, "cancelled");
            }
            Request::Wait { op, .. } => self.world.answer(&op, ended(End::Cancelled)),
            Request::Checkpoint(at) => assert!(self.known.remove(&at)),
        }
    }

    fn end_command(&mut self, op: String, code: &str) {
        self.world.tell(Event::Finished { id: op, finished: Fault { code: code.into(), ..Fault::default() }.into() });
    }
}

/// An operation's id is made from its run, its visit and a count.
fn visit_of(op: &str) -> VisitRef {
    let [_, visit, run] = op.trim_start_matches("turnwise-").rsplitn(3, '-').collect::<Vec<_>>()[..] else {
        panic!("{op}")
    };
    VisitRef { run: run.into(), visit: visit.parse().unwrap() }
}

fn one_turn(end: End, text: String) -> Outcome {
    let entries = vec![Utterance::Reply { text, calls_tools: false, cut: false }];
    let turns = vec![PastTurn { end, entries, ..PastTurn::default() }];
    Outcome::History(History { turns, idle: true, ..History::default() })
}
