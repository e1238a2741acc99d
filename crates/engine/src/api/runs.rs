//! Starting, steering and reading runs.

use serde::{Serialize, Serializer, ser::Error};
use turnwise_flow::{Budget, Flow, Json, StepId, Value, words};
use turnwise_machine::{
    RunId, SessionId, VisitId,
    record::{Batch, Origin, Run, RunState, Side, Visit, VisitState},
    wire,
};

use super::{
    changes::ForkFiles,
    flows::{Rehearsal, Target, Values},
};
use crate::methods;

methods! {
    "run.start": StartRuns => Vec<Run>,
    "run.again": RunAgain => Run,
    "run.fork": ForkRun => Run,
    "run.pause": PauseRun => Run,
    "run.resume": ResumeRun => Run,
    "run.edit": EditRun => Run,
    "run.inputs": ListNewInputs => Values,
    "run.stop": StopRun => Run,
    "run.answer": AnswerCheckpoint => Run,
    "run.hide": HideRuns => (),
    "run.delete": DeleteRuns => usize,
    "store.prune": PruneStore => Pruned,
    "run.list": ListRuns => Vec<Run>,
    "run.get": GetRun => RunChanges,
    "run.data": GetRunData => RunData,
    "run.flow": GetRunFlow => Flow,
    "run.wait": WaitForRun => RunData,
    "batch.get": GetBatch => Batch,
    "visit.get": GetVisit => VisitData,
    "visit.lanes": ListLanes => Vec<VisitView>,
    "visit.tail": GetTail => String,
    "value.show": ShowValue => Vec<Excerpt>,
    "value.text": GetValueText => String,
}

wire! {
    /// Starts one run for each set of inputs, or none: the flow, the inputs, the references, the targets and the budget
    /// are checked first.
    pub struct StartRuns {
        pub target: Target,
        pub inputs: Vec<Values>,
        pub origin: Origin,
        /// The session on whose behalf, in whose folder and under whose policy it runs.
        pub caller: Option<SessionId>,
        /// Run `prompt`, `model` and `command` steps in the caller's session and not in a fresh one.
        pub in_session: Option<bool>,
        /// With no caller: the folder to work in.
        pub cwd: Option<String>,
        /// Start at once, whatever the queue's limits.
        pub immediate: Option<bool>,
        pub from: Option<StepId>,
        /// For one run, its fields replace the flow's own. Several runs share it, and each keeps the flow's as well.
        pub budget: Option<Budget>,
        /// Limits of the flow's own budget that do not hold for these runs.
        pub lift: Option<Vec<Limit>>,
        pub rehearsal: Option<Rehearsal>,
        /// They wait for no `window`.
        pub now: Option<bool>,
        /// Every command runs on this machine, whatever queue it names.
        pub local: Option<bool>,
        /// Fields of the value `trigger`, such as `body` or `path`, to try a flow as if that had set it off.
        pub trigger: Option<Values>,
        /// Makes the start happen once: a later one with this key starts nothing, and answers with the first one's runs.
        /// Refused with `key-used` if the flow or the inputs differ. A rehearsal ignores it.
        pub key: Option<String>,
        /// The caller gets a letter when the run has ended.
        #[ts(skip)]
        pub tell_caller: bool,
        pub caching: Option<turnwise_machine::record::Caching>,
    }

    #[derive(Copy)]
    pub enum Limit {
        Tokens,
        Cost,
        Time,
    }

    /// A new run of the same flow on the same inputs.
    pub struct RunAgain {
        pub id: RunId,
        /// Rehearse it, with each step pinned to what it gave.
        pub dry: Option<bool>,
        /// As for `run.start`. What is made from a run that had it has it too.
        pub local: Option<bool>,
    }

    /// A new run that keeps a past run's results up to a step. Only that step and what lies downstream run.
    pub struct ForkRun {
        pub id: RunId,
        pub step: StepId,
        /// Which visit of that step. By default, the last.
        pub visit: Option<VisitId>,
        /// The edited flow. By default, the one that the run had.
        pub target: Option<Target>,
        /// Those that the edited flow newly takes.
        pub inputs: Option<Values>,
        /// Take this as the step's output, and run only what follows it.
        pub output: Option<Json>,
        /// By default, as the past run.
        pub caching: Option<turnwise_machine::record::Caching>,
        /// Run this one step alone.
        pub only: Option<bool>,
        /// Needed if the steps that are done again have changed files.
        pub files: Option<ForkFiles>,
        /// As for `run.again`.
        pub local: Option<bool>,
    }

    /// Work under way finishes; nothing new starts.
    pub struct PauseRun {
        pub id: RunId,
    }

    /// Takes up a paused, failed or stopped run where it left off. A session's flow adopts its edits. On a `done` run,
    /// the failed lanes and items run again, and then what lies downstream of them. A sub-run goes on together with
    /// its callers, and the answer is the outermost of those.
    pub struct ResumeRun {
        pub id: RunId,
        /// Each of its limits replaces the one that is used up: a called flow's, the run's or its batch's.
        pub budget: Option<Budget>,
        /// Limits that no longer hold.
        pub lift: Option<Vec<Limit>>,
        /// An edited flow to adopt for the unfinished steps. For a sub-run, it serves every call of that flow.
        pub target: Option<Target>,
        /// Those that the edited flow newly takes.
        pub inputs: Option<Values>,
        /// From now on its commands run on this machine, whatever queues they name.
        pub local: Option<bool>,
        /// Wait for one of the `maxRuns` places. The `queue` limit of its flow holds either way.
        #[ts(skip)]
        pub queued: bool,
    }

    /// Has a run or a sub-run take an edited flow with no pause. Steps under way finish as they began, and leave by the
    /// new links. If the run is `done` by then, it goes on with the steps that were added at its end. The answer is the
    /// outermost run.
    pub struct EditRun {
        pub id: RunId,
        /// By default, the flow of the run's session as it is now.
        pub target: Option<Target>,
        /// Those that the edited flow newly takes.
        pub inputs: Option<Values>,
        /// As for `run.resume`.
        pub local: Option<bool>,
    }

    /// A JSON Schema for each input that an edited flow takes and the run has not been asked for.
    pub struct ListNewInputs {
        pub id: RunId,
        /// By default, the flow of the run's session as it is now.
        pub target: Option<Target>,
    }

    pub struct StopRun {
        pub id: RunId,
    }

    /// The same answer a second time changes nothing; a different one is refused with `already-answered`.
    pub struct AnswerCheckpoint {
        pub id: RunId,
        pub visit: VisitId,
        pub approve: bool,
        pub values: Option<Values>,
    }

    /// Takes finished runs out of the dock. They stay in the history.
    pub struct HideRuns {
        pub ids: Vec<RunId>,
    }

    /// Deletes these runs, stopping them first, and all finished runs in these states. Answers how many.
    pub struct DeleteRuns {
        pub ids: Option<Vec<RunId>>,
        pub states: Option<Vec<RunState>>,
    }

    /// Deletes old finished runs and unused attachments, and shrinks the store's file.
    pub struct PruneStore {
        /// How many of the newest runs stay. By default, the `history` setting.
        pub keep: Option<usize>,
    }

    /// What was deleted, and the size of the store.
    pub struct Pruned {
        pub runs: usize,
        pub attachments: usize,
        pub bytes_before: u64,
        pub bytes: u64,
    }

    /// Newest first.
    pub struct ListRuns {
        /// A library id.
        pub flow: Option<String>,
        pub states: Option<Vec<RunState>>,
        /// That session's dock: the runs that it started and has not hidden, unfinished ones first.
        pub dock: Option<SessionId>,
        /// List sub-runs too.
        pub sub_runs: Option<bool>,
        /// Only runs of library and workspace flows.
        #[ts(skip)]
        pub library: bool,
        /// Only runs older than this one.
        pub before: Option<RunId>,
        /// 50 by default.
        pub limit: Option<usize>,
    }

    /// When watched, each later answer holds only the visits that changed.
    pub struct GetRun {
        /// Here and wherever a run is named, a unique beginning of its id will do.
        pub id: RunId,
        /// The `revision` of an earlier answer.
        pub since: Option<u64>,
    }

    pub struct RunChanges {
        pub run: Run,
        /// Without lanes and items. Merge them by id.
        pub visits: Vec<VisitView>,
        pub revision: u64,
        /// There are further visits: ask again from `revision`. A watch does so by itself.
        pub more: bool,
    }

    pub struct VisitView {
        #[serde(flatten)]
        pub visit: Visit,
        /// The beginning of its output as text, ending in `…` if there is more.
        pub preview: Option<String>,
    }

    pub struct GetRunData {
        pub id: RunId,
    }

    /// The flow as the run has it.
    pub struct GetRunFlow {
        pub id: RunId,
        /// As it was before an edit, counting from 0. By default, the latest.
        pub revision: Option<u32>,
    }

    /// Answers once the run is over, or is paused with no work under way.
    pub struct WaitForRun {
        pub id: RunId,
    }

    pub struct RunData {
        pub run: Run,
        #[serde(serialize_with = "in_message")]
        #[ts(as = "Json")]
        pub input: Value,
        #[serde(serialize_with = "in_message_if_any")]
        #[ts(as = "Option<Json>")]
        pub output: Option<Value>,
    }

    pub struct GetBatch {
        pub id: String,
    }

    pub struct GetVisit {
        pub id: RunId,
        pub visit: VisitId,
    }

    pub struct VisitData {
        pub visit: Visit,
        /// What the step was really given: `{text}` for a prompt, agent, judge, fan-out or letter; `{command, cwd}`;
        /// `{method, url, headers, body}`; `{note, show, form}` for a checkpoint; `{flow, inputs}` for a call.
        #[serde(serialize_with = "in_message_if_any")]
        #[ts(as = "Option<Json>")]
        pub input: Option<Value>,
        #[serde(serialize_with = "in_message_if_any")]
        #[ts(as = "Option<Json>")]
        pub output: Option<Value>,
    }

    /// The lanes or items of a visit that have started, in order.
    pub struct ListLanes {
        pub id: RunId,
        pub visit: VisitId,
        pub state: Option<VisitState>,
        pub offset: Option<usize>,
        /// 200 by default.
        pub limit: Option<usize>,
    }

    /// The latest output of a command that is still running.
    pub struct GetTail {
        pub id: RunId,
        pub visit: VisitId,
    }

    /// A value as text to read: one excerpt for each field of a small object, and one for anything else.
    pub struct ShowValue {
        pub id: RunId,
        /// If absent, the run's own value.
        pub visit: Option<VisitId>,
        pub of: Side,
    }

    pub struct Excerpt {
        pub field: Option<String>,
        /// The first of its `parts`.
        pub text: String,
        pub parts: usize,
        /// It is a string, shown as it is, and not as JSON.
        pub is_text: bool,
        /// It is a list of records, which `rows.page` gives as a table.
        pub is_table: Option<bool>,
    }

    /// More of an excerpt.
    #[serde(deny_unknown_fields)]
    pub struct GetValueText {
        #[serde(flatten)]
        pub value: ShowValue,
        pub field: Option<String>,
        /// From 0. If absent, the whole text.
        pub part: Option<usize>,
    }
}

/// A message is built in memory, so a value that no message can hold is refused before it is read.
fn in_message<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    check_sendable(value).map_err(S::Error::custom)?;
    value.serialize(serializer)
}

fn in_message_if_any<S: Serializer>(value: &Option<Value>, serializer: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => in_message(value, serializer),
        None => serializer.serialize_none(),
    }
}

pub(crate) fn check_sendable(value: &Value) -> Result<(), turnwise_flow::Fault> {
    const MOST_BYTES: u64 = 256 << 20;
    if value.outline().size <= MOST_BYTES {
        return Ok(());
    }
    let message = words!(requests.value_too_large, limit = MOST_BYTES >> 20);
    Err(turnwise_flow::Fault::new("too-large", message))
}
