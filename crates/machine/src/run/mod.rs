//! One run that the machine has loaded.

mod ending;
mod flight;
mod fork;
mod ledger;
mod rewind;
mod sleep;
mod steering;
mod steps;
mod values;

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque},
    sync::Arc,
};

pub use fork::{Fork, fork};
use indexmap::IndexMap;
pub use steering::interrupted;
pub use steps::pins_from;
use turnwise_flow::{Action, Calculated, Control, Fault, StepId, Value, limits};

use self::{flight::Flight, steps::Group, values::Last};
use crate::{
    SessionId, VisitId,
    context::Context,
    host::Outcome,
    mail::Mail,
    record::{Hold, Run, RunRecord, RunState, StoredRun, Unit, Visit, VisitRecord, VisitRef, VisitState, failed_items},
    recovery::Recovery,
};

pub(crate) struct Active {
    pub record: RunRecord,
    unit: Arc<Unit>,
    visits: Vec<VisitRecord>,

    // Derived from the visits by `rebuild`.
    /// A token is the visit that the arrival comes from; at the start there is none.
    control: Control<Option<VisitId>>,
    up: Arc<IndexMap<StepId, Value>>,
    /// What each visit sees as `last`.
    seen: Vec<Arc<Last>>,
    tallies: Vec<Tally>,
    groups: HashMap<VisitId, Group>,
    open: BTreeSet<VisitId>,
    /// How many visits on the path hold a place, and how many there have been.
    places: usize,
    visited: u32,
    /// The latest finished `send` to each session.
    sent: HashMap<SessionId, VisitId>,

    flights: HashMap<VisitId, Flight>,
    /// An answer that a visit asked for on its way, or what was worked out for it, until it goes on.
    fetched: HashMap<VisitId, Outcome>,
    results: HashMap<VisitId, Result<Calculated, Fault>>,
    /// The session, or the right to open one, that each visit has or waits for.
    gates: HashMap<VisitId, String>,
    pending: VecDeque<VisitId>,
    is_pending: HashSet<VisitId>,
    /// The checkpoints and questions at or below each visit.
    asks: BTreeMap<VisitId, (Vec<VisitRef>, Vec<SessionId>)>,
    changed: BTreeMap<VisitId, bool>,
    data_changed: bool,
    committed: Run,
    /// It is, or was called from, an item of an `each`.
    pub in_group: bool,
    has_folder: bool,
    /// A dry run has made up an output, so a missing value may be no fault of the flow's.
    stubbed: bool,
}

#[derive(Clone, Default)]
struct Tally {
    visits: u32,
    /// Its latest finished visit.
    latest: Option<VisitId>,
}

/// What a step may consult beyond its own run.
pub(crate) struct Around<'a> {
    pub mail: &'a mut Mail,
    pub recovery: &'a Recovery,
    /// This run or one above it has a budget.
    pub metered: bool,
    /// Why it may make no further model request.
    pub spent_out: Option<Fault>,
}

impl Active {
    pub fn new(stored: StoredRun) -> Self {
        let unit = stored.record.plan.unit(&stored.record.run.unit);
        let mut active = Self {
            control: Control::new(unit.graph(&[])),
            unit,
            committed: stored.record.run.clone(),
            record: stored.record,
            visits: stored.visits,
            up: Arc::default(),
            seen: Vec::new(),
            tallies: Vec::new(),
            groups: HashMap::new(),
            open: BTreeSet::new(),
            places: 0,
            visited: 0,
            sent: HashMap::new(),
            flights: HashMap::new(),
            fetched: HashMap::new(),
            results: HashMap::new(),
            gates: HashMap::new(),
            pending: VecDeque::new(),
            is_pending: HashSet::new(),
            asks: BTreeMap::new(),
            changed: BTreeMap::new(),
            data_changed: false,
            in_group: false,
            has_folder: false,
            stubbed: false,
        };
        active.rebuild();
        active
    }

    pub fn unit(&self) -> &Unit {
        &self.unit
    }

    pub fn state(&self) -> RunState {
        self.record.run.state
    }

    /// Whether new work may start. A run that has failed stays `running` until its other work has finished.
    fn is_going(&self) -> bool {
        matches!(self.state(), RunState::Running | RunState::Waiting) && self.record.run.reason.is_none()
    }

    /// Whether nothing will happen to it unless someone asks.
    pub fn is_at_rest(&self) -> bool {
        !self.state().is_active() && self.flights.is_empty() && self.pending.is_empty()
    }

    /// Does one small piece of work. Says whether there was any.
    pub fn work(&mut self, around: &mut Around, cx: &mut Context) -> bool {
        if let Some(id) = self.pending.pop_front() {
            self.is_pending.remove(&id);
            self.perform(id, around, cx);
            return true;
        }
        let width = self.unit.flow.concurrency.unwrap_or(limits::DEFAULT_CONCURRENCY).max(1);
        if self.is_going()
            && self.places < width
            && let Some((step, arrivals)) = self.control.next_ready()
        {
            let id = self.begin(step, arrivals.into_iter().flatten().collect(), cx);
            self.set_run_state(RunState::Running, cx);
            match self.check_step_budget(step) {
                Ok(()) => self.perform(id, around, cx),
                Err(fault) => self.fail_run(id, fault, cx),
            }
            return true;
        }
        self.conclude(cx);
        false
    }

    fn begin(&mut self, index: usize, after: Vec<VisitId>, cx: &Context) -> VisitId {
        let (name, step) = self.unit.flow.steps.get_index(index).expect("control only names steps of its flow");
        let visit = Visit { step: name.clone(), kind: step.action.kind().into(), after, ..Visit::default() };
        self.add(visit, cx)
    }

    fn check_step_budget(&self, index: usize) -> Result<(), Fault> {
        let flow = &self.unit.flow;
        let max_steps = flow.max_steps.unwrap_or(limits::DEFAULT_MAX_STEPS);
        if self.visited > max_steps {
            let message =
                format!("The run has made {max_steps} visits. If that is no endless cycle, raise `max_steps`.");
            return Err(Fault::new("step-budget", message));
        }
        let visits = self.tallies[index].visits;
        if visits <= flow.max_turns.unwrap_or(limits::DEFAULT_MAX_TURNS)
            || !self.may_call_model(&flow.steps[index].action)
        {
            return Ok(());
        }
        // A loop that asks for more rounds than the default means it.
        let rounds = flow.steps.values().filter_map(|step| match &step.action {
            Action::Loop(repeat) => repeat.max,
            _ => None,
        });
        let max_turns = flow
            .max_turns
            .unwrap_or_else(|| rounds.max().unwrap_or(0).saturating_add(1).max(limits::DEFAULT_MAX_TURNS));
        if visits <= max_turns {
            return Ok(());
        }
        let message = format!(
            "This step has called on a model {max_turns} times. If that is no endless cycle, raise `max_turns`."
        );
        Err(Fault::new("turn-budget", message))
    }

    fn may_call_model(&self, action: &Action) -> bool {
        self.record.plan.reaches(action, Action::needs_host)
    }

    /// With nothing left to start: says whether the run works, waits or is over.
    fn conclude(&mut self, cx: &mut Context) {
        if !matches!(self.state(), RunState::Running | RunState::Waiting) {
            return;
        }
        let state = match &self.record.run.reason {
            Some(_) if self.open.is_empty() => RunState::Error,
            None if self.open.is_empty() => self.give_output(),
            None if self.places == 0 => RunState::Waiting,
            _ => RunState::Running,
        };
        self.set_run_state(state, cx);
    }

    /// Answers with the state that the run ends in.
    fn give_output(&mut self) -> RunState {
        match values::admit("the run's output", self.run_output()) {
            Ok(output) => {
                self.record.output = Some(output);
                self.data_changed = true;
                RunState::Done
            }
            Err(fault) => {
                self.record.run.reason = Some(fault);
                RunState::Error
            }
        }
    }

    pub fn set_run_state(&mut self, state: RunState, cx: &Context) {
        let run = &mut self.record.run;
        if run.state == state {
            return;
        }
        run.worked_ms += run.working_since.take().map_or(0, |since| cx.now.saturating_sub(since));
        if state == RunState::Running {
            run.working_since = Some(cx.now);
            run.started_at.get_or_insert(cx.now);
        }
        run.ended_at = state.is_over().then_some(cx.now);
        run.failed_items = state.is_over().then(|| failed_items(&self.visits)).filter(|count| *count > 0);
        run.state = state;
    }

    /// What the visit waits for may have come, so what it has been told so far is out of date.
    pub fn wake(&mut self, id: VisitId) {
        if self.visit(id).hold == Some(Hold::Reply) {
            self.fetched.remove(&id);
        }
        self.schedule(id);
    }

    fn schedule(&mut self, id: VisitId) {
        if self.is_pending.insert(id) {
            self.pending.push_back(id);
        }
    }

    fn reference(&self, visit: VisitId) -> VisitRef {
        VisitRef { run: self.record.run.id.clone(), visit }
    }

    pub fn visit(&self, id: VisitId) -> &Visit {
        &self.visits[id as usize].visit
    }

    pub fn sub_runs(&self) -> impl Iterator<Item = &String> {
        self.visits.iter().filter_map(|record| record.visit.sub_run.as_ref())
    }

    fn open_visits(&self) -> Vec<VisitId> {
        self.open.iter().copied().collect()
    }

    fn is_interrupted(&self, id: VisitId) -> bool {
        self.visit(id).state == VisitState::Interrupted
    }
}
