use indexmap::IndexMap;
use std::collections::BTreeMap;

use turnwise_flow::{Amount, Ending, Fault, Json, Map, Port, Step, StepId, StepKind, Templated, Value, schema, words};

use super::{CacheUse, Isolated, Job, Saved, Stages, Tracking, Usage, Workplace};
use crate::{Millis, OpId, RunId, SessionId, VisitId, wire};

wire! {
    #[derive(Copy, Default, Eq)]
    pub enum VisitState {
        #[default]
        Running,
        Waiting,
        /// Cut off by a person's Stop, a crash or a budget. Resuming the run takes it up again.
        Interrupted,
        Done,
        Failed,
        Cancelled,
    }

    /// What a `waiting` visit waits for. Absent when that is its lanes or its sub-run.
    #[serde(tag = "for")]
    pub enum Hold {
        /// An answer to this checkpoint.
        Checkpoint,
        /// A person's answer to a question or an approval in this session. `asked` is its text.
        Person { session: SessionId, asked: Option<String> },
        /// Its session, which another step has.
        Session,
        /// Another session's reply.
        Reply,
        /// Its next attempt.
        Retry { at: Millis },
        /// The end of a `sleep`.
        Sleep { until: Millis },
        /// Its flow's `window`. A group or a call has this hold while nothing else in it works.
        Window { since: Millis, until: Millis },
        /// A free place among DSH's subagents.
        Capacity,
    }

    /// One passage through a step, or one lane of a `fanout` or item of an `each`.
    pub struct Visit {
        pub id: VisitId,
        pub step: StepId,
        pub kind: StepKind,
        pub state: VisitState,
        pub hold: Option<Hold>,
        /// The visits whose arrivals started it. Empty at the start of the run.
        pub after: Vec<VisitId>,
        /// The port that it fired, and the steps that this reached.
        pub port: Option<Port>,
        pub to: Vec<StepId>,
        /// For a lane or an item: the visit that it belongs to, and its place there.
        pub parent: Option<VisitId>,
        pub index: Option<usize>,
        /// It runs the flow's `on_failure` or `finally`.
        pub ending: Option<Ending>,
        /// For a step with a `when`, once that is decided. A step that was skipped is `done`, with no output.
        pub skipped: Option<bool>,
        /// For a `fanout` or an `each`.
        pub lanes: Option<LaneCount>,
        /// For a `loop`: how often it has taken `again`, this visit included.
        pub round: Option<u32>,
        /// For a `loop`: it left because it reached `max`.
        pub gave_up: Option<bool>,
        /// What a condition or a person decided, and the judge's reason.
        pub decision: Option<bool>,
        pub reason: Option<String>,
        pub error: Option<Fault>,
        /// Placeholders that had no value and stayed as written.
        pub missing: Option<Vec<String>>,
        /// Why a dry run could not work out the step's request from made-up values. It went on all the same.
        pub excused: Option<Fault>,
        /// What its lengths of time and its counts came to, by the placeholders that they are written with.
        #[ts(skip)]
        pub amounts: Option<BTreeMap<String, Option<String>>>,
        /// Its earlier, failed attempts.
        pub attempts: Option<Vec<Attempt>>,
        /// The `provider/model` that really served it.
        pub model: Option<String>,
        pub usage: Option<Usage>,
        pub cache: Option<Box<CacheUse>>,
        /// By hits in the cache: its own, or those of its lanes or its sub-run.
        pub saved: Option<Saved>,
        /// The session of its turn, its subagent, or the target of a `send` or `wait`.
        pub session: Option<SessionId>,
        pub sub_run: Option<RunId>,
        /// For an `exec` with `runs_on`.
        pub job: Option<Box<Job>>,
        /// For a `call`: how many items and lanes failed in its sub-run.
        pub failed_items: Option<usize>,
        /// Its output was pinned, stubbed or edited rather than made.
        pub pinned: Option<bool>,
        /// It was made anew: after an edit, or because failed items before it were retried.
        pub superseded: Option<bool>,
        /// The revision of the run's flow that it last worked under. Absent for the first.
        pub revision: Option<u32>,
        /// In a fork: the visit of a past run that did its work.
        pub kept_from: Option<VisitRef>,
        /// For a step that works in a folder.
        pub place: Option<Workplace>,
        /// If it has a copy of the workspace to itself.
        #[ts(skip)]
        pub isolated: Option<Box<Isolated>>,
        /// While its lanes are isolated and at work: the snapshot that their copies are made from.
        #[ts(skip)]
        pub lane_base: Option<String>,
        /// What it did to the files.
        pub tracking: Option<Box<Tracking>>,
        /// Why that could not be recorded. It went on all the same.
        pub untracked: Option<Fault>,
        #[ts(skip)]
        pub stages: Option<Box<Stages>>,
        pub started_at: Millis,
        pub ended_at: Option<Millis>,
        /// How much of that time it lay failed, paused or stopped, up to `idleSince`.
        pub idle_ms: Option<Millis>,
        pub idle_since: Option<Millis>,
        /// When its `timeout` strikes.
        pub deadline: Option<Millis>,
        #[ts(skip)]
        pub work: Option<Box<Work>>,
    }

    #[derive(Eq, Hash, PartialOrd, Ord)]
    pub struct VisitRef {
        pub run: RunId,
        pub visit: VisitId,
    }

    #[derive(Copy)]
    pub struct LaneCount {
        pub total: usize,
        pub done: usize,
        pub failed: usize,
    }

    /// Which of the two values of a visit or a run.
    #[derive(Copy, Default)]
    pub enum Side {
        Input,
        #[default]
        Output,
    }

    pub struct Attempt {
        pub error: Fault,
        pub model: Option<String>,
        pub ended_at: Millis,
    }

    /// How far an unfinished visit has come, so that it goes on from there.
    pub struct Work {
        /// How many operations it has started; their ids are made from this count.
        pub ops: u32,
        /// The model operation whose end is not known yet, and what of its usage is counted.
        pub open: Option<OpId>,
        pub counted: Usage,
        /// Failed tries since it was last started or resumed.
        pub tries: u32,
        /// When its next try is due. It outlasts a pause and a restart.
        pub not_before: Millis,
        /// How many fallback models it has taken.
        pub fallbacks: usize,
        /// The session's context must be compacted before the next try.
        pub compact: bool,
        pub compacted: bool,
        /// What its kind of step keeps. Only that kind reads it.
        pub state: Option<Json>,
        /// What its step was before edits, oldest first. Its lanes have theirs from it.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub earlier: Vec<EarlierStep>,
    }

    pub struct EarlierStep {
        /// The last revision in which the step was so.
        pub until: Option<u32>,
        pub step: Option<Step>,
    }
}

impl VisitState {
    pub fn is_open(self) -> bool {
        matches!(self, Self::Running | Self::Waiting | Self::Interrupted)
    }
}

impl Visit {
    /// The value of one of its step's lengths of time or counts. `None` if that is left out, or gave no value.
    pub fn amount<T: Amount>(&self, written: &Option<Templated<T>>) -> Option<T> {
        match written.as_ref()? {
            Templated::Plain(amount) => Some(*amount),
            Templated::Template(text) => self.amounts.as_ref()?.get(text)?.as_ref()?.parse().ok(),
        }
    }

    /// Whether it counts against a `concurrency`. One that waits to try again does, or a failing provider would
    /// have every item of a list started.
    pub(crate) fn holds_slot(&self) -> bool {
        self.state == VisitState::Running
            || matches!(self.hold, Some(Hold::Retry { .. } | Hold::Window { .. } | Hold::Capacity))
    }

    /// Its job, until the end of that has been heard.
    pub fn open_job(&self) -> Option<&Job> {
        self.job.as_deref().filter(|job| job.is_open())
    }

    /// Whether a resume may take it up again: it has not succeeded, or not with all that is inside it.
    pub fn may_go_on(&self) -> bool {
        self.state != VisitState::Done || self.lanes.is_some() || self.failed_items.is_some()
    }

    /// Its step as it was in that revision, if an edit has changed it since.
    pub(crate) fn earlier_step(&self, revision: Option<u32>) -> Option<&Step> {
        self.work.as_ref()?.earlier.iter().find(|earlier| earlier.until >= revision)?.step.as_ref()
    }

    /// How long it took, once it has ended.
    pub fn duration(&self) -> Option<Millis> {
        Some(self.ended_at?.saturating_sub(self.started_at + self.idle_ms.unwrap_or(0)))
    }

    /// Whether it is part of the run's path: not a lane or an ending, and not replaced.
    pub fn is_on_path(&self) -> bool {
        self.parent.is_none() && self.ending.is_none() && self.superseded.is_none()
    }

    pub fn was_skipped(&self) -> bool {
        self.skipped == Some(true)
    }
}

/// A visit with its bulky parts, which lists leave out.
#[derive(Debug, Clone, Default)]
pub struct VisitRecord {
    pub visit: Visit,
    /// What the step was really given: the filled prompt, command or request.
    pub input: Option<Value>,
    pub output: Option<Value>,
}

impl VisitRecord {
    /// For a checkpoint that has had its answer: the same one again is no error, and any other is refused.
    pub fn compare_answer(&self, approve: bool, values: &Map) -> Option<Result<(), Fault>> {
        let approved = self.visit.decision.filter(|_| self.visit.kind == StepKind::Checkpoint)?;
        Some(match self.has_values(approve, values) {
            Ok(true) if approved == approve => Ok(()),
            _ => Err(Fault::new("already-answered", words!(edits.other_answer))),
        })
    }

    /// Whether these values, in the form that the checkpoint showed, come to its output.
    fn has_values(&self, approve: bool, values: &Map) -> Result<bool, Fault> {
        let form = self.input.as_ref().map_or(Ok(None), |input| input.field("form"))?.unwrap_or_default();
        let form: IndexMap<String, Json> = form.into_json()?.as_object().cloned().into_iter().flatten().collect();
        if form.is_empty() {
            return Ok(true);
        }
        let values = if approve { schema::check_inputs(&form, values.clone())? } else { values.clone() };
        Ok(self.output.clone().unwrap_or_default().into_json()? == Json::Object(values))
    }
}

impl VisitRef {
    /// How the ids of the visit's operations begin, and those of its sub-run's.
    pub fn id_prefix(&self) -> String {
        format!("turnwise-{}-{}-", self.run, self.visit)
    }
}
