//! The parts of a loaded run.

use std::{
    collections::{BTreeMap, HashMap, HashSet, VecDeque},
    sync::Arc,
};

use turnwise_flow::{Fault, Step};

use super::job_tally::JobTally;
use crate::{
    OpId, RunId, VisitId,
    context::Context,
    history::{Ledger, Path, Surroundings},
    record::{Hold, Run, RunState, Stage, StoredRun, Unit, Visit, VisitState},
    steps::{Behaviour, Calculations, Conclusion, Event, Site, behaviour, step_of},
};

pub(crate) struct Active {
    pub ledger: Ledger,
    pub(super) path: Path,
    pub(super) agenda: Agenda,
    pub(super) under_way: HashMap<VisitId, UnderWay>,
    /// The jobs that are being cancelled without being followed. Their visits may have a stage under way meanwhile.
    pub(super) cancelling: HashMap<VisitId, OpId>,
    pub(super) jobs: JobTally,
    /// The sub-runs that work in a copy and were not over when last heard of, by their visits.
    pub(super) sub_runs_in_copies: BTreeMap<VisitId, RunId>,
    /// What is under way for the run as a whole.
    pub(super) run_stage: Option<(OpId, Stage)>,
    pub(super) calculations: Calculations,
    /// The session, or the right to open one, that each visit has or waits for.
    pub(super) gates: HashMap<VisitId, String>,
    /// It is, or was called from, an item of an `each`.
    pub in_group: bool,
    /// The flow whose `window` it keeps to. The machine sets this before it lets the run work.
    pub window: Option<Arc<Unit>>,
    /// The visits whose present try began while that window was open.
    pub(super) let_through: HashSet<VisitId>,
    pub(super) has_folder: bool,
    /// Its copies have been removed since it began to close.
    pub(super) has_removed_copies: bool,
    /// The latest `flow.dir` whose files were put in place.
    pub(super) placed_folder: Option<String>,
    /// The flow's `concurrency` as it is written with placeholders, and what that came to.
    pub(super) width: Option<(String, Result<usize, Fault>)>,
}

/// The visits that are to be looked at, each once and in order.
#[derive(Default)]
pub(super) struct Agenda {
    order: VecDeque<VisitId>,
    listed: HashSet<VisitId>,
}

/// The one thing that a visit has under way.
pub(super) struct UnderWay {
    pub op: OpId,
    pub purpose: Purpose,
    pub course: Course,
    /// Its message is in the inbox and its turn has not begun.
    pub is_queued: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The step's own turn, subagent, model call or slash command.
    Work,
    /// What became of earlier `Work`.
    Recall,
    Compact,
    /// Something that the step needs on its way. Nothing is lost if its answer is.
    LookUp,
    OpenSession,
    Calculation,
    /// A shell command or a request.
    Effect,
    /// A command on a worker.
    Job,
    /// `op` is the sub-run's id.
    SubRun,
    /// Work before or after the step's own.
    Stage(Stage),
}

/// Whether we have ended an operation early. If it succeeds all the same, its result counts.
pub(super) enum Course {
    Free,
    /// Its end is no fault of its own.
    Cancelled,
    /// The attempt is to fail with this.
    Aborted(Fault),
}

impl Agenda {
    pub fn add(&mut self, id: VisitId) {
        if self.listed.insert(id) {
            self.order.push_back(id);
        }
    }

    pub fn take(&mut self) -> Option<VisitId> {
        let id = self.order.pop_front()?;
        self.listed.remove(&id);
        Some(id)
    }

    pub fn has(&self, id: VisitId) -> bool {
        self.listed.contains(&id)
    }
}

impl Active {
    /// `surroundings` is for the run of a block.
    pub fn new(stored: StoredRun, surroundings: Option<Surroundings>) -> Self {
        let mut ledger = Ledger::new(stored);
        ledger.surroundings = surroundings.map(Box::new);
        Self {
            path: Path::derive(&mut ledger),
            jobs: JobTally::derive(&mut ledger),
            ledger,
            agenda: Agenda::default(),
            under_way: HashMap::new(),
            cancelling: HashMap::new(),
            sub_runs_in_copies: BTreeMap::new(),
            run_stage: None,
            calculations: Calculations::new(),
            gates: HashMap::new(),
            in_group: false,
            window: None,
            let_through: HashSet::new(),
            has_folder: false,
            has_removed_copies: false,
            placed_folder: None,
            width: None,
        }
    }

    pub fn run(&self) -> &Run {
        self.ledger.run()
    }

    pub fn unit(&self) -> &Unit {
        &self.ledger.unit
    }

    pub fn state(&self) -> RunState {
        self.run().state
    }

    pub fn visit(&self, id: VisitId) -> &Visit {
        self.ledger.visit(id)
    }

    pub fn visit_count(&self) -> usize {
        self.ledger.records().len()
    }

    pub fn sub_runs(&self) -> impl Iterator<Item = &RunId> {
        self.ledger.records().iter().filter_map(|record| record.visit.sub_run.as_ref())
    }

    /// Whether nothing will happen to it unless someone asks.
    pub fn is_at_rest(&self) -> bool {
        !self.state().is_active()
            && self.under_way.is_empty()
            && self.cancelling.is_empty()
            && self.run_stage.is_none()
            && self.agenda.order.is_empty()
    }

    pub(super) fn add_visit(&mut self, visit: Visit, cx: &Context) -> VisitId {
        let id = self.ledger.add(visit, cx.now);
        self.path.enter(&self.ledger, id);
        id
    }

    /// If the visit is a lane, its group is looked at again.
    pub(super) fn set_state(&mut self, id: VisitId, state: VisitState, hold: Option<Hold>) {
        if self.ledger.set_state(id, state, hold)
            && let Some(parent) = self.visit(id).parent
        {
            self.agenda.add(parent);
        }
    }

    pub(super) fn set_running(&mut self, id: VisitId) {
        self.set_state(id, VisitState::Running, None);
    }

    pub(super) fn hold(&mut self, id: VisitId, hold: Hold) {
        self.set_state(id, VisitState::Waiting, Some(hold));
    }

    /// The visit and the steps around it, from the inside out.
    pub(super) fn enclosing(&self, id: VisitId) -> impl Iterator<Item = &Visit> {
        self.ledger.enclosing(id)
    }

    /// Whether an edit or a retry has replaced the visit, or a step around it.
    pub fn is_replaced(&self, id: VisitId) -> bool {
        self.enclosing(id).any(|visit| visit.superseded.is_some())
    }

    /// Work that succeeded although it was cancelled is kept, unless what it is a lane of has moved on.
    pub(super) fn takes_result(&self, id: VisitId) -> bool {
        let has_moved_on = |parent| {
            let parent = self.visit(parent);
            matches!(parent.state, VisitState::Done | VisitState::Failed)
                || parent.stages.as_ref().is_some_and(|stages| stages.is_decided())
        };
        !self.is_replaced(id) && !self.visit(id).parent.is_some_and(has_moved_on)
    }

    /// Lets the step's kind look at the visit.
    pub(super) fn consult<T>(
        &mut self,
        id: VisitId,
        step: &Step,
        cx: &Context,
        ask: impl FnOnce(&dyn Behaviour, &mut Site) -> T,
    ) -> T {
        let Self { ledger, path, calculations, .. } = self;
        ask(behaviour(&step.action), &mut Site { id, step, ledger, path, calculations, cx, has_session: false })
    }

    /// As [`Self::hear`], where a fault fails the visit.
    pub(super) fn conclusion_after(&mut self, id: VisitId, event: Event, cx: &Context) -> Conclusion {
        self.hear(id, event, cx).unwrap_or_else(Conclusion::from)
    }

    /// What the step's kind makes of an event. Nothing follows for a visit that has been replaced.
    pub(super) fn hear(&mut self, id: VisitId, event: Event, cx: &Context) -> Result<Conclusion, Fault> {
        let unit = self.ledger.unit.clone();
        match step_of(&unit, &self.ledger, id).filter(|_| !self.is_replaced(id)) {
            Some(step) => self.consult(id, &step, cx, |kind, site| kind.hear(event, site)),
            None => Ok(Conclusion::Unchanged),
        }
    }
}
