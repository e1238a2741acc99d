use std::sync::Arc;

use indexmap::IndexMap;
use turnwise_flow::{Budget, Code, Fault, Flow, Json, StepId, Value, words};

use super::{Caching, FlowLabel, Isolated, OpenJobs, Place, Plan, Saved, Tracking, Usage, VisitRecord, VisitRef};
use crate::{Millis, RunId, SessionId, VisitId, wire};

wire! {
    #[derive(Copy, Default, Eq)]
    pub enum RunState {
        #[default]
        Queued,
        Running,
        /// Nothing works: it waits for a person or for another session.
        Waiting,
        Paused,
        Done,
        Error,
        Stopped,
    }

    /// Who started a run.
    #[derive(Copy, Default, Eq)]
    pub enum Origin {
        /// A session's own flow.
        Session,
        #[default]
        Page,
        Cli,
        Agent,
        Plugin,
        /// The `/flow` command.
        Command,
        /// A `call` step, or a block.
        Call,
        /// The flow's `on`, or **Fire now**.
        Trigger,
    }

    pub struct Run {
        pub id: RunId,
        pub flow: FlowLabel,
        pub state: RunState,
        /// Why it is paused, or how it failed.
        pub reason: Option<Fault>,
        /// The visit that `reason` is about.
        pub culprit: Option<VisitId>,
        /// How it will end, once its `on_failure` and `finally` and those of its sub-runs have run.
        pub closing: Option<Closing>,
        pub origin: Origin,
        pub place: Place,
        /// If its flow says `isolate`, and no call has the copy for it.
        #[ts(skip)]
        pub isolated: Option<Box<Isolated>>,
        /// The `call` or the block that started it.
        pub parent: Option<VisitRef>,
        /// If it runs the steps of a block: the id of that block, or of the `each` that has it for its `do`.
        pub block: Option<StepId>,
        /// Runs of one batch share a budget.
        pub batch: Option<String>,
        /// The session that gets a letter when it has ended.
        pub tells: Option<SessionId>,
        pub forked_from: Option<RunId>,
        /// Its key in the plan.
        pub unit: String,
        /// How often an edit has changed its flow. Absent if never.
        pub revision: Option<u32>,
        /// Where it started, if not at the flow's start.
        pub start: Vec<StepId>,
        /// Only this step runs, and nothing after it.
        pub only: Option<StepId>,
        /// A dry run: no model, command or server is called.
        pub dry: bool,
        /// Its model steps with tools are tracked unless they say otherwise, since it works in a Git repository.
        #[ts(as = "Option<bool>", optional)]
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub tracks: bool,
        /// A step has started over with new lanes, since its changes were undone.
        #[ts(skip)]
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub has_replaced_lanes: bool,
        /// An edit has taken the last `isolate` out of its plan, so it may have copies all the same.
        #[ts(skip)]
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        pub had_isolation: bool,
        /// For a run in a copy of its own: what it did to the files there.
        pub tracking: Option<Box<Tracking>>,
        pub budget: Budget,
        /// Subagents and sub-runs included.
        pub usage: Usage,
        pub caching: Option<Caching>,
        /// By hits in the cache, those of its sub-runs included.
        pub saved: Option<Saved>,
        /// Time spent `running`, or finishing work in a pause, up to `workingSince`.
        pub worked_ms: Millis,
        pub working_since: Option<Millis>,
        /// How many of the flow's `steps` have finished at least once.
        pub finished: usize,
        pub steps: usize,
        /// Once it is over: how many items and lanes failed, those of its sub-runs included. Absent if none did.
        pub failed_items: Option<usize>,
        /// The first hundred checkpoints that wait for an answer, those of its sub-runs included.
        pub checkpoints: Vec<VisitRef>,
        /// Sessions in which a step's agent is stuck on a question or an approval.
        pub questions: Vec<SessionId>,
        /// Those of its sub-runs included. They outlast a restart, and a Stop that could not reach Temporal.
        pub jobs: Option<OpenJobs>,
        /// While steps are held for their `window`: when that opens.
        pub window_opens: Option<Millis>,
        /// A person has said that it need not wait for any `window`.
        pub ignores_window: Option<bool>,
        pub created_at: Millis,
        pub started_at: Option<Millis>,
        /// When it was last resumed.
        pub resumed_at: Option<Millis>,
        pub ended_at: Option<Millis>,
    }

    pub struct Closing {
        /// `done`, `error` or `stopped`.
        pub state: RunState,
        pub reason: Option<Fault>,
        pub culprit: Option<VisitId>,
        /// The output of an isolated run has been given its `changes`, or that has failed.
        #[ts(skip)]
        pub has_changes: Option<bool>,
    }

    /// What stands in for a step in a dry run.
    pub struct Pin {
        pub output: Option<Json>,
        /// Fail with this message.
        pub error: Option<String>,
        /// Whether a condition holds, or a checkpoint is approved. By default, yes.
        pub answer: Option<bool>,
        /// For one of several steps of an `each`: the index of the item whose visits it serves.
        pub item: Option<usize>,
    }
}

/// By step: one pin for each visit or item in turn. The last one serves all later ones.
pub type Pins = IndexMap<StepId, Vec<Pin>>;

/// Why a run is paused after a crash.
pub fn interrupted() -> Fault {
    Fault::new(Code::Interrupted, words!(runs.interrupted))
}

impl Run {
    /// It waits at a checkpoint or has an agent's question open, itself or in a sub-run.
    pub fn needs_person(&self) -> bool {
        !self.checkpoints.is_empty() || !self.questions.is_empty()
    }
}

impl RunState {
    pub const ALL: [Self; 7] =
        [Self::Queued, Self::Running, Self::Waiting, Self::Paused, Self::Done, Self::Error, Self::Stopped];

    pub fn is_over(self) -> bool {
        matches!(self, Self::Done | Self::Error | Self::Stopped)
    }

    pub fn is_active(self) -> bool {
        matches!(self, Self::Queued | Self::Running | Self::Waiting)
    }
}

/// A run with its bulky parts, which lists leave out.
#[derive(Debug, Clone)]
pub struct RunRecord {
    pub run: Run,
    pub plan: Arc<Plan>,
    pub input: Value,
    pub output: Option<Value>,
    pub pins: Arc<Pins>,
    /// What its steps read as `trigger`. Absent if it was started by hand and its flow has no `on`.
    pub trigger: Option<Value>,
}

impl RunRecord {
    /// Whether it rehearses a webhook's or a file's run, and was given no body or path.
    pub(crate) fn lacks_event(&self, flow: &Flow) -> bool {
        let has_event = |trigger: &Value| trigger.may_have("body") || trigger.may_have("path");
        self.run.dry
            && flow.on.as_ref().is_some_and(|on| on.webhook.is_some() || on.files.is_some())
            && !self.trigger.as_ref().is_some_and(has_event)
    }
}

/// All that is stored of one run.
#[derive(Debug, Clone)]
pub struct StoredRun {
    pub record: RunRecord,
    /// In the order of their ids.
    pub visits: Vec<VisitRecord>,
}

impl StoredRun {
    /// Its input and output, and those of its visits.
    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut Value> {
        let of_visits = self.visits.iter_mut().flat_map(|visit| visit.input.iter_mut().chain(&mut visit.output));
        [&mut self.record.input]
            .into_iter()
            .chain(&mut self.record.output)
            .chain(&mut self.record.trigger)
            .chain(of_visits)
    }
}

impl From<RunRecord> for StoredRun {
    fn from(record: RunRecord) -> Self {
        Self { record, visits: Vec::new() }
    }
}
