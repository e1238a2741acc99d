//! What a kind of step and its run say to each other.

use turnwise_flow::{Fault, Map, Port, Process, Request, Value, effect::FileJob, words};

use crate::{
    Millis, SessionId,
    effect::Address,
    event::{Finished, Repeat},
    host::{End, Operation, Outcome, Report},
    record::{Halt, Letter, interrupted},
    retry::Class,
    work_tree::WorkTreeJob,
};

/// What the run is to do for a step that has resolved its request.
pub(crate) enum Task {
    /// The step needs nothing from outside.
    Conclude(Conclusion),
    /// Give the visit its turn in the run's session, and then resolve again.
    TakeSession,
    /// Work that may be paid for. It is recalled after a restart, and answered with [`Event::Reported`].
    Work(Operation),
    /// Compact this session, and then resolve again.
    Compact(Operation),
    /// Something that the step needs on its way, and that can be asked for again. Answered with [`Event::Found`].
    LookUp(Operation),
    /// Answered with [`Event::Found`].
    Address(Address),
    /// Answered with [`Event::Finished`].
    Exec(Process),
    /// Answered with [`Event::Finished`].
    Job { queue: String, process: Process },
    /// Answered with [`Event::Finished`].
    Fetch(Request),
    /// Answered with [`Event::Finished`].
    File(Box<FileJob>),
    /// Answered with [`Event::Finished`].
    WorkTree(Box<WorkTreeJob>),
    /// Answered with [`Event::Decided`].
    AskPerson,
    /// Put the letter in the mail and finish, in one commit, so that it is sent exactly once.
    Send(Letter),
    /// Wait, and resolve again whenever the session's work may have moved on.
    Listen {
        session: SessionId,
        /// To be posted first.
        letter: Option<Box<Letter>>,
        /// Answered with [`Event::Found`].
        lookup: Option<Operation>,
    },
    /// Wait, and resolve again at this time by the wall clock.
    Sleep { until: Millis },
    /// Run this many lanes. Answered with [`Event::LanesEnded`].
    Lanes(usize),
    /// Run the flow that the plan has under this key, and give its output.
    SubRun { unit: String, input: Value },
}

/// What has become of a task.
#[allow(clippy::large_enum_variant, reason = "an event is handed over at once, and never kept")]
pub(crate) enum Event<'a> {
    Reported(&'a Report),
    /// The work has set a goal going.
    GoalSet(String),
    Found(Outcome),
    Finished(Finished),
    Decided {
        approve: bool,
        values: Map,
    },
    /// `timeout` is the step's own, if that ended them.
    LanesEnded {
        timeout: Option<Fault>,
    },
    /// In a dry run, this stands in for the task.
    Pinned {
        output: Option<Value>,
        yes: bool,
    },
}

/// What follows for the visit.
pub(crate) enum Conclusion {
    /// It goes on waiting.
    Unchanged,
    /// It resolves again and takes up its next task.
    Again,
    Finish {
        output: Option<Value>,
        port: Port,
    },
    /// The attempt failed, and the step's `retry` applies.
    Setback(Setback),
    /// No further attempt can help.
    Fail {
        fault: Fault,
        output: Option<Value>,
    },
    /// It was cut off, which is no failure: the run pauses.
    Interrupt(Fault),
    /// DSH has no room for another subagent now.
    Crowded,
}

pub(crate) struct Setback {
    pub fault: Fault,
    pub output: Option<Value>,
    pub class: Class,
    pub remedies: Remedies,
}

/// What may be tried after a provider's error.
#[derive(Default)]
pub(crate) struct Remedies {
    /// How many further tries a step with no `retry` gets.
    pub tries: u32,
    pub fallbacks: Vec<String>,
    pub can_compact: bool,
}

impl Conclusion {
    pub fn success(output: impl Into<Value>) -> Self {
        Self::Finish { output: Some(output.into()), port: Port::Next }
    }

    /// A success that passes `last` on.
    pub fn passed() -> Self {
        Self::Finish { output: None, port: Port::Next }
    }

    pub fn setback(fault: Fault, output: Option<Value>) -> Self {
        Self::Setback(Setback { fault, output, class: Class::Passing, remedies: Remedies::default() })
    }

    /// How a command or a request ended, unless `is_excused` holds for its fault.
    pub fn of(Finished { output, fault, repeat }: Finished, is_excused: impl Fn(&Fault) -> bool) -> Self {
        let Some(fault) = fault.filter(|fault| !is_excused(fault)) else {
            return Self::Finish { output, port: Port::Next };
        };
        let class = match repeat {
            Repeat::AfterBackoff => Class::Passing,
            Repeat::After(delay) => Class::RateLimit(delay),
            Repeat::Never => Class::Lasting(Halt::InvalidRequest),
        };
        Self::Setback(Setback { fault, output, class, remedies: Remedies::default() })
    }

    /// Work that was stopped or interrupted.
    pub fn cut_off(end: End) -> Self {
        Self::Interrupt(match end {
            End::Stopped => Fault::new("turn-stopped", words!(steps.turn_stopped)),
            _ => interrupted(),
        })
    }

    pub fn into_output(self) -> Option<Value> {
        match self {
            Self::Finish { output, .. } | Self::Fail { output, .. } | Self::Setback(Setback { output, .. }) => output,
            _ => None,
        }
    }
}

impl From<Conclusion> for Task {
    fn from(conclusion: Conclusion) -> Self {
        Self::Conclude(conclusion)
    }
}

impl From<Fault> for Conclusion {
    fn from(fault: Fault) -> Self {
        Self::Fail { fault, output: None }
    }
}
