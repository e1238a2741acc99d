//! DSH, the model and the commands. What they remember outlasts an engine.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{DefaultHasher, Hash, Hasher},
};

use serde_json::json;
use turnwise_flow::{Effort, Fault, Process, Words};
use turnwise_machine::{
    Effect, Event, Finished, OpId, SessionId, WorkTreeJob,
    host::{Deliver, End, Failure, History, Operation, Outcome, PastTurn, Report, Utterance},
    record::{Tokens, VisitRef},
};

use crate::{cache::Cache, copies::Copies, flows::HANG};

pub const MODEL: &str = "p/m";
pub const REQUEST: Tokens = Tokens { input: 7, output: 3, cached: 0 };
pub const SNAPSHOT: &str = "snapshot";
const CONTINUE: &str = "继续";

/// An effect that has had no answer yet.
pub struct Job {
    pub id: OpId,
    pub effect: Effect,
    /// Its message is in the session's log.
    pub has_begun: bool,
    pub is_cancelled: bool,
    pub is_wound_down: bool,
}

/// What a job has to say to a model.
pub struct Message<'a> {
    pub session: &'a SessionId,
    pub text: &'a str,
    pub is_metered: bool,
}

impl Job {
    pub fn new(id: OpId, effect: Effect) -> Self {
        Self { id, effect, has_begun: false, is_cancelled: false, is_wound_down: false }
    }

    pub fn message(&self) -> Option<Message<'_>> {
        match &self.effect {
            Effect::Operate { operation: Operation::Turn(turn), .. } => {
                let is_metered = turn.terms.as_ref().is_some_and(|terms| terms.metered);
                Some(Message { session: &turn.session, text: &turn.text, is_metered })
            }
            Effect::Operate { operation: Operation::Agent(agent), .. } => {
                Some(Message { session: &agent.child, text: &agent.text, is_metered: agent.terms.metered })
            }
            _ => None,
        }
    }

    /// Whether it is a command or a model's work, and not a lookup.
    pub fn does_work(&self) -> bool {
        self.message().is_some() || matches!(self.effect, Effect::Exec { .. } | Effect::Job { .. })
    }

    /// Whether it follows or cancels a command on a worker.
    pub fn is_remote(&self) -> bool {
        matches!(self.effect, Effect::Job { .. } | Effect::CancelJob { .. })
    }

    pub fn hangs(&self) -> bool {
        !self.is_cancelled && matches!(&self.effect, Effect::Exec { process, .. } if process.shown.starts_with(HANG))
    }

    /// The id of a step's operation is made of its run, its visit and a count. A remote one then has the time.
    pub fn visit(&self) -> VisitRef {
        let id = if self.is_remote() { self.id.rsplit_once('-').unwrap().0 } else { &self.id };
        let (visit, _count) = id.trim_start_matches("turnwise-").rsplit_once('-').unwrap();
        let (run, visit) = visit.rsplit_once('-').unwrap();
        VisitRef { run: run.into(), visit: visit.parse().unwrap() }
    }
}

pub fn fault(code: &str) -> Fault {
    Fault::new(code, Words::verbatim(code))
}

/// The outermost run of a run, an operation or a letter.
pub fn root_of(id: &str) -> &str {
    id.trim_start_matches("turnwise-").split('-').next().unwrap()
}

#[derive(Default)]
pub struct Host {
    /// What the ids of this world begin with. No result depends on it.
    pub prefix: String,
    /// If it changes, a task that failed may succeed.
    pub luck: u32,
    /// The prompt that each visit last sent, and to which session.
    prompts: HashMap<VisitRef, (SessionId, String)>,
    reports: HashMap<OpId, Report>,
    /// For a session that goes on from another in a new folder, the first of their line.
    first_sessions: HashMap<SessionId, SessionId>,
    pub copies: Copies,
    pub cache: Cache,
    /// The tokens of each operation that made a request.
    pub billed: BTreeMap<OpId, u64>,
    /// The ids of the letters that have arrived, in order.
    pub received: Vec<String>,
    /// The letters whose turns have not ended, each with its recipient.
    pub unanswered: Vec<(String, SessionId)>,
}

impl Host {
    pub fn new(prefix: String) -> Self {
        Self { prefix, ..Self::default() }
    }

    /// `None` if the task fails.
    fn result_of(&self, task: &str) -> Option<String> {
        let mut hasher = DefaultHasher::new();
        (task.replace(&self.prefix, ""), self.luck).hash(&mut hasher);
        Some(hasher.finish()).filter(|hash| hash % 7 != 0).map(|hash| format!("{hash:x}"))
    }

    /// Puts the job's message in its session's log. Only a further attempt may give the prompt to a new subagent.
    pub fn log_message(&mut self, job: &mut Job, is_further_attempt: bool) {
        job.has_begun = true;
        let Message { session, text, .. } = job.message().unwrap();
        if text == CONTINUE {
            let begun_in = self.prompts.get(&job.visit()).map(|(session, _)| self.first_session(session));
            assert_eq!(begun_in, Some(self.first_session(session)), "{} continues what was never sent", job.id);
        } else if let Some((earlier, _)) = self.prompts.insert(job.visit(), (session.clone(), text.into())) {
            assert!(is_further_attempt && earlier != *session, "{} sends its prompt twice", job.id);
        }
    }

    fn first_session(&self, session: &SessionId) -> SessionId {
        self.first_sessions.get(session).unwrap_or(session).clone()
    }

    /// Carries a job out to its end, or until it is cut off, and gives its answer.
    pub fn finish(&mut self, job: &Job, cut_off: Option<End>) -> Answer {
        let host = |outcome| Answer::Host(Box::new(outcome));
        match &job.effect {
            Effect::Exec { process, .. } => Answer::Command(self.run_command(process, cut_off.is_some())),
            // No step changes a file, so every snapshot is the same.
            Effect::WorkTree { job, .. } => {
                let answer = match &**job {
                    WorkTreeJob::Copy(job) => self.copies.carry_out(job),
                    WorkTreeJob::Snapshot { .. } => json!(SNAPSHOT),
                    _ => json!({ "after": SNAPSHOT, "files": [] }),
                };
                Answer::Command(Finished { output: Some(answer.into()), ..Finished::default() })
            }
            Effect::Cache { .. } if cut_off.is_some() => Answer::Command(fault("cancelled").into()),
            Effect::Cache { job, .. } => Answer::Command(match self.cache.carry_out(job, &self.prefix) {
                Ok(answer) => Finished { output: Some(answer.into()), ..Finished::default() },
                Err(fault) => fault.into(),
            }),
            Effect::Calculate { action, operands, .. } => Answer::Calculation(action.calculate(operands, Effort::Full)),
            Effect::Address { address, .. } => host(Outcome::Opened { session: address.name.clone() }),
            Effect::Operate { operation, .. } => host(match operation {
                Operation::Open(_) => Outcome::Opened { session: job.id.clone() },
                Operation::Move(moved) => {
                    self.first_sessions.insert(job.id.clone(), self.first_session(&moved.of));
                    Outcome::Opened { session: job.id.clone() }
                }
                Operation::Turn(_) | Operation::Agent(_) => self.end_turn(job, cut_off).into(),
                Operation::Recall { op, .. } => self.reports.get(op).cloned().unwrap_or_default().into(),
                Operation::Deliver(deliver) => self.deliver(deliver),
                Operation::History { session, letter, .. } => Outcome::History(self.history(session, letter.as_ref())),
                other => panic!("{other:?}"),
            }),
            other => panic!("{other:?}"),
        }
    }

    pub fn run_command(&self, process: &Process, is_cut_off: bool) -> Finished {
        let result = self.result_of(&process.shown).filter(|_| !is_cut_off && !process.shown.starts_with(HANG));
        let fault = result.is_none().then(|| fault("exit-status"));
        let output = json!({ "output": result, "exitCode": i32::from(fault.is_some()) });
        Finished { output: Some(output.into()), fault, ..Finished::default() }
    }

    fn end_turn(&mut self, job: &Job, cut_off: Option<End>) -> Report {
        let mut report = Report { logged: job.has_begun, ..Report::default() };
        if self.billed.contains_key(&job.id) {
            report.usage.insert(MODEL.into(), REQUEST);
            report.model = Some(MODEL.into());
        }
        if let Some(end) = cut_off {
            report.end = end;
        } else if let Some(text) = self.result_of(&self.prompts[&job.visit()].1) {
            report.end = End::Completed;
            report.text = Some(text);
        } else {
            report.end = End::Error;
            report.failure = Some(Failure { code: "INVALID_REQUEST".into(), ..Failure::default() });
        }
        self.reports.insert(job.id.clone(), report.clone());
        report
    }

    fn deliver(&mut self, deliver: &Deliver) -> Outcome {
        let letters: Vec<String> = deliver.letters.iter().map(|letter| letter.id.clone()).collect();
        for id in &letters {
            if !(deliver.recheck && self.received.contains(id)) {
                self.received.push(id.clone());
                self.unanswered.push((id.clone(), deliver.to.clone()));
            }
        }
        Outcome::Delivered { letters, failure: None }
    }

    /// A recipient's turn always completes.
    fn history(&self, session: &str, letter: Option<&String>) -> History {
        let is_at_work = self.unanswered.iter().any(|(id, _)| Some(id) == letter);
        let has_replied = !is_at_work && letter.is_none_or(|letter| self.received.contains(letter));
        let reply = Utterance::Reply { text: format!("reply of {session}"), calls_tools: false, cut: false };
        let turn = PastTurn { end: End::Completed, entries: vec![reply], ..PastTurn::default() };
        History { turns: if has_replied { vec![turn] } else { Vec::new() }, idle: !is_at_work, ..History::default() }
    }
}

/// Unlike an event, it can be given twice.
#[derive(Clone)]
pub enum Answer {
    Host(Box<Outcome>),
    Command(Finished),
    Calculation(Result<turnwise_flow::Calculated, Fault>),
}

impl Answer {
    pub fn into_event(self, id: OpId) -> Event {
        match self {
            Self::Host(outcome) => Event::Answered { id, outcome },
            Self::Command(finished) => Event::Finished { id, finished },
            Self::Calculation(result) => Event::Calculated { id, result },
        }
    }
}
