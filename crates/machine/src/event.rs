use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Map;
use turnwise_flow::{Budget, Calculated, Code, Fault, Json, Value, words};

use crate::{
    OpId, RunId, SessionId, Settings, VisitId,
    host::{Notice, Outcome},
    record::{Batch, Countdown, JobStatus, Letter, Plan, StoredRun, Tracking, VisitRef},
};

/// Everything that can happen to the machine.
#[derive(Debug)]
pub enum Event {
    Configure {
        settings: Settings,
        english: bool,
        /// Another plugin continues failed turns.
        rival_continues: bool,
    },
    /// A new run, or a fork with the visits that it keeps.
    Start {
        run: Box<StoredRun>,
        /// It does not wait for one of the `maxRuns` places. The `queue` limit of its flow holds all the same.
        immediate: bool,
    },
    /// A new run that passes every limit of the queue.
    StartUnqueued(Box<StoredRun>),
    /// A run's booking has reached the front of its line.
    AtFront {
        run: RunId,
    },
    /// A batch as the store now has it. The machine must have this before it is given one of the batch's runs.
    Batch(Batch),
    /// Takes over a stored run, followed by its unfinished sub-runs. What its last owner left open is interrupted.
    Load {
        family: Vec<StoredRun>,
    },
    /// Asks the host what became of a loaded run's open operations.
    Reconcile {
        run: RunId,
    },
    Pause {
        run: RunId,
        reason: Fault,
    },
    /// Pauses a run, and ends what it and its sub-runs have under way.
    Interrupt {
        run: RunId,
        reason: Fault,
    },
    /// For a sub-run, the outermost run is resumed, and `plan` and `budget` are that one's. A run that is at work takes
    /// them with no pause.
    Resume {
        run: RunId,
        plan: Option<Arc<Plan>>,
        budget: Option<Budget>,
        immediate: bool,
    },
    /// A run that is at work takes an edited plan, with its sub-runs. One that is done goes on if the edit leads on.
    Edit {
        run: RunId,
        plan: Arc<Plan>,
    },
    /// The inputs that an edit has made a run need. It follows the edit, before the machine works.
    AddInputs {
        run: RunId,
        inputs: Value,
    },
    /// An outermost run tracks its model steps from now on, since an edit has given it its first. It follows the edit.
    Track {
        run: RunId,
    },
    Stop {
        run: RunId,
    },
    /// An outermost run waits for no `window` from now on.
    GoNow {
        run: RunId,
    },
    /// Lets go of a run. Unless it is queued or waits at checkpoints only, it is interrupted and paused first.
    Abandon {
        run: RunId,
    },
    Answer {
        checkpoint: VisitRef,
        approve: bool,
        values: Map<String, Json>,
    },
    /// A person has undone, redone or applied the changes of a visit, or with none those of the whole run.
    Retrack {
        run: RunId,
        visit: Option<VisitId>,
        tracking: Box<Tracking>,
    },
    /// An operation is about to make a request. If a budget forbids it, the event is refused and the run pauses.
    Spend {
        op: OpId,
        model: String,
    },
    Answered {
        id: OpId,
        outcome: Box<Outcome>,
    },
    Finished {
        id: OpId,
        finished: Finished,
    },
    JobMoved {
        id: OpId,
        status: JobStatus,
    },
    Calculated {
        id: OpId,
        result: Result<Calculated, Fault>,
    },
    Notice(Notice),
    /// A DSH has gone without answering these operations, and another has taken its place.
    HostReplaced {
        unanswered: Vec<OpId>,
    },
    /// A new letter. Refused if its queue is full or its chain too long.
    Post(Letter),
    /// An undelivered letter from the store.
    Inherit(Letter),
    RetryLetter {
        id: String,
    },
    DropLetter {
        id: String,
        /// As part of a Stop.
        stopped: bool,
    },
    /// A countdown from the store, whose engine is gone.
    InheritCountdown(Countdown),
    /// Refused if that failure is no longer current.
    ConfirmContinue {
        session: SessionId,
        seq: u64,
    },
    DismissFailure {
        session: SessionId,
        seq: u64,
    },
    /// The engine could not run for this long, up to now: the computer slept, or the process was suspended.
    Slept {
        millis: crate::Millis,
    },
    /// Time has passed.
    Tick,
}

/// How a command or a request ended. A failed one may have output too.
#[derive(Debug, Clone, Default)]
pub struct Finished {
    pub output: Option<Value>,
    pub fault: Option<Fault>,
    pub repeat: Repeat,
}

/// When a step with `retry` may try a failed command or request again.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Repeat {
    #[default]
    AfterBackoff,
    /// The server said how long to wait.
    After(crate::Millis),
    /// The same again cannot succeed.
    Never,
}

impl Finished {
    /// The output of a success, for an effect whose answers have this type.
    pub(crate) fn read<T: DeserializeOwned>(self) -> Result<T, Fault> {
        if let Some(fault) = self.fault {
            return Err(fault);
        }
        serde_json::from_value(self.output.unwrap_or_default().into_json()?)
            .map_err(|error| Fault::new(Code::StoreDamaged, words!(steps.state_damaged, error = error.to_string())))
    }
}

impl From<Fault> for Finished {
    fn from(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}
