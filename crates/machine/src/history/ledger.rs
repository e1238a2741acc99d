//! Every change to a run's records goes through here, which keeps the counts true and notes what to commit.

use std::{collections::BTreeMap, sync::Arc};

use turnwise_flow::{
    Fault, Map, Value, limits,
    template::{self, NewNames},
    words,
};

use super::{
    admission::admit,
    asks::Asks,
    counts::{Counts, StartedLanes},
    meter::Meter,
    rewind::rename_steps,
    surroundings::{Surroundings, visible},
};
use crate::{
    Millis, SessionId, VisitId,
    effect::{RunChange, VisitChange},
    host::Crowd,
    news::News,
    record::{
        Attempt, Hold, LaneCount, Plan, Run, RunRecord, RunState, StoredRun, Tokens, Unit, Usage, Visit, VisitRecord,
        VisitRef, VisitState, Work, failed_items,
    },
};

pub(crate) struct Ledger {
    pub record: RunRecord,
    /// The run's own flow in its plan.
    pub unit: Arc<Unit>,
    /// A dry run has made up an output, so a missing value may be no fault of the flow's.
    pub has_made_up_values: bool,
    /// For the run of a block.
    pub surroundings: Option<Box<Surroundings>>,
    pub meter: Meter,
    /// For a sub-run that is one of many.
    pub crowd: Option<Crowd>,
    /// A commit shares them instead of copying them.
    visits: Vec<Arc<VisitRecord>>,
    counts: Counts,
    asks: Asks,
    uncommitted: Uncommitted,
}

struct Uncommitted {
    /// For each changed visit, whether its input or output changed too.
    visits: BTreeMap<VisitId, bool>,
    /// The run's plan, input or output changed.
    data: bool,
    /// The run as it was last committed.
    before: Run,
}

impl Ledger {
    pub fn new(StoredRun { record, visits }: StoredRun) -> Self {
        let mut ledger = Self {
            unit: record.plan.unit(&record.run.unit),
            has_made_up_values: false,
            surroundings: None,
            meter: Meter::default(),
            crowd: None,
            uncommitted: Uncommitted { visits: BTreeMap::new(), data: false, before: record.run.clone() },
            record,
            visits: visits.into_iter().map(Arc::new).collect(),
            counts: Counts::default(),
            asks: Asks::default(),
        };
        for id in ledger.ids() {
            ledger.enrol(id);
        }
        ledger
    }

    pub fn run(&self) -> &Run {
        &self.record.run
    }

    /// Whether new work may start. A run that has failed stays `running` until its other work has finished.
    pub fn is_going(&self) -> bool {
        matches!(self.run().state, RunState::Running | RunState::Waiting) && self.run().reason.is_none()
    }

    pub fn set_run_state(&mut self, state: RunState, now: Millis) {
        if self.run().state == state {
            return;
        }
        // In a pause the clock runs on, for as long as the work under way does.
        if state != RunState::Paused {
            self.stop_clock(now);
        }
        let run = &mut self.record.run;
        if state == RunState::Running {
            run.working_since = Some(now);
            run.started_at.get_or_insert(now);
        }
        run.ended_at = state.is_over().then_some(now);
        run.failed_items = state.is_over().then(|| failed_items(&self.visits)).filter(|count| *count > 0);
        run.state = state;
    }

    pub fn stop_clock(&mut self, now: Millis) {
        let run = &mut self.record.run;
        run.worked_ms += run.working_since.take().map_or(0, |since| now.saturating_sub(since));
    }

    pub fn clear_reason(&mut self) {
        self.record.run.reason = None;
        self.record.run.culprit = None;
    }

    pub fn set_run_output(&mut self, output: Option<Value>) {
        self.uncommitted.data |= output.is_some() || self.record.output.is_some();
        self.record.output = output;
    }

    /// From now on the run goes by this plan. If its own flow differs from the last, that is the next revision.
    pub fn revise(&mut self, plan: Arc<Plan>) {
        let edited = plan.unit(&self.run().unit);
        if !edited.has_same_flow(&self.unit) {
            *self.record.run.revision.get_or_insert(0) += 1;
        }
        self.record.run.had_isolation |= self.record.plan.isolates() && !plan.isolates();
        self.unit = edited;
        self.record.plan = plan;
        self.record.input = template::with_new_defaults(&self.unit.flow.inputs, &self.record.input);
        self.record.run.flow = self.unit.label.clone();
        self.uncommitted.data = true;
    }

    pub fn add_inputs(&mut self, inputs: &Value) -> Result<(), Fault> {
        self.record.input = admit(|| words!(values.input), Value::merge(&[&self.record.input, inputs])?)?;
        self.uncommitted.data = true;
        Ok(())
    }

    pub fn rename_steps(&mut self, names: &NewNames) {
        if names.is_empty() {
            return;
        }
        rename_steps(&mut self.record, self.visits.iter_mut().map(Arc::make_mut), names);
        self.uncommitted.data = true;
        for id in self.ids() {
            self.edit(id);
        }
    }

    /// The time from now until the visit goes on, or ends, is not part of its duration.
    pub fn begin_idle(&mut self, id: VisitId, now: Millis) {
        self.edit(id).idle_since.get_or_insert(now);
    }

    pub fn end_idle(&mut self, id: VisitId, now: Millis) {
        if let Some(since) = self.visit(id).idle_since {
            let visit = self.edit(id);
            visit.idle_since = None;
            *visit.idle_ms.get_or_insert(0) += now.saturating_sub(since);
        }
    }

    pub fn ids(&self) -> std::ops::Range<VisitId> {
        0..self.visits.len() as VisitId
    }

    pub fn records(&self) -> &[Arc<VisitRecord>] {
        &self.visits
    }

    pub fn visit(&self, id: VisitId) -> &Visit {
        &self.visits[id as usize].visit
    }

    /// The visit and the steps around it, from the inside out.
    pub fn enclosing(&self, id: VisitId) -> impl Iterator<Item = &Visit> {
        std::iter::successors(Some(self.visit(id)), |visit| Some(self.visit(visit.parent?)))
    }

    /// The visit that this one is a lane of, at any depth, or else itself.
    pub fn outermost(&self, id: VisitId) -> &Visit {
        let mut visit = self.visit(id);
        while let Some(parent) = visit.parent {
            visit = self.visit(parent);
        }
        visit
    }

    pub fn output(&self, id: VisitId) -> Option<&Value> {
        self.visits[id as usize].output.as_ref()
    }

    /// A field of the request that a visit resolved to.
    pub fn given(&self, id: VisitId, key: &str) -> Result<Option<Value>, Fault> {
        self.visits[id as usize].input.as_ref().map_or(Ok(None), |input| input.field(key))
    }

    pub fn reference(&self, visit: VisitId) -> VisitRef {
        VisitRef { run: self.run().id.clone(), visit }
    }

    pub fn open_visits(&self) -> Vec<VisitId> {
        self.counts.open.iter().copied().collect()
    }

    pub fn has_open_visits(&self) -> bool {
        !self.counts.open.is_empty()
    }

    pub fn slots_taken(&self) -> usize {
        self.counts.slots
    }

    /// Whether any visit on the path has a slot and is not held for its window.
    pub fn has_work_under_way(&self) -> bool {
        self.counts.slots > self.counts.held
    }

    /// Gives a step its lanes. The limit ends an `each` in a cycle, or inside another, that would run almost for ever.
    pub fn plan_lanes(&mut self, id: VisitId, total: usize) -> Result<(), Fault> {
        if self.counts.lanes + total > limits::RUN_ITEMS {
            let message = words!(runs.too_many_items, total, limit = limits::RUN_ITEMS);
            return Err(Fault::new("step-budget", message));
        }
        self.counts.lanes += total;
        self.edit(id).lanes = Some(LaneCount { total, done: 0, failed: 0 });
        Ok(())
    }

    /// Brings the visit's count of its lanes up to date.
    pub fn count_lanes(&mut self, id: VisitId) -> LaneCount {
        let total = self.visit(id).lanes.map_or(0, |lanes| lanes.total);
        let count = LaneCount { total, done: self.group(id).done, failed: self.group(id).failed };
        if self.visit(id).lanes != Some(count) {
            self.edit(id).lanes = Some(count);
        }
        count
    }

    pub fn group(&self, id: VisitId) -> &StartedLanes {
        self.counts.group(id)
    }

    pub fn add(&mut self, visit: Visit, now: Millis) -> VisitId {
        let id = self.visits.len() as VisitId;
        let revision = visit.parent.map_or(self.run().revision, |parent| self.visit(parent).revision);
        let visit = Visit { id, started_at: now, revision, ..visit };
        self.visits.push(Arc::new(VisitRecord { visit, input: None, output: None }));
        self.uncommitted.visits.insert(id, false);
        self.enrol(id);
        id
    }

    /// For changes that leave its state alone.
    pub fn edit(&mut self, id: VisitId) -> &mut Visit {
        self.uncommitted.visits.entry(id).or_default();
        &mut Arc::make_mut(&mut self.visits[id as usize]).visit
    }

    /// For changes of its input or output.
    fn edit_data(&mut self, id: VisitId) -> &mut VisitRecord {
        self.uncommitted.visits.insert(id, true);
        Arc::make_mut(&mut self.visits[id as usize])
    }

    pub fn work(&mut self, id: VisitId) -> &mut Work {
        self.edit(id).work.get_or_insert_default()
    }

    /// An id that no other operation, subagent or sub-run has. It is made from the run, the visit and a count.
    pub fn next_id(&mut self, id: VisitId) -> String {
        self.work(id).ops += 1;
        let count = self.work(id).ops;
        format!("{}-{id}-{count}", self.run().id)
    }

    /// Notes what the step was given. That is made of values that have been admitted, and of text within its limit.
    pub fn set_input(&mut self, id: VisitId, input: Value) {
        self.edit_data(id).input = Some(input);
    }

    /// An output that is beyond the limits is refused, and the visit keeps the one that it had.
    pub fn set_output(&mut self, id: VisitId, output: Option<Value>) -> Result<(), Fault> {
        let admitted = output.map(|output| admit(|| words!(values.step_output), output)).transpose()?;
        self.edit_data(id).output = admitted;
        Ok(())
    }

    pub fn clear_output(&mut self, id: VisitId) {
        self.edit_data(id).output = None;
    }

    /// What a failed attempt gave. If there is nothing that can be kept, it is an empty object, so that the visit
    /// passes on no earlier output, which a condition could take for its own.
    pub fn set_failed_output(&mut self, id: VisitId, output: Option<Value>) {
        if output.is_none() || self.set_output(id, output).is_err() {
            self.edit_data(id).output = Some(Map::new().into());
        }
    }

    /// Adds to the placeholders that a dry run had no value for.
    pub fn flag_missing(&mut self, id: VisitId, missing: Vec<String>) {
        if !missing.is_empty() {
            let flagged = self.edit(id).missing.get_or_insert_default();
            flagged.extend(missing);
            flagged.sort();
            flagged.dedup();
        }
    }

    pub fn note_attempt(&mut self, id: VisitId, error: Fault, ended_at: Millis) {
        let visit = self.edit(id);
        let attempt = Attempt { error, model: visit.model.take(), ended_at };
        visit.attempts.get_or_insert_default().push(attempt);
    }

    /// Sets the meter from the visits.
    pub(super) fn read_meter(&mut self) {
        let outer = self.surroundings.as_ref().map(|surroundings| visible(&surroundings.scope.usage, &self.unit.flow));
        self.meter = outer.map(Meter::showing).unwrap_or_default();
        for visit in self.visits.iter().map(|record| &record.visit) {
            if let Some(usage) = visit.usage.as_ref().filter(|_| visit.parent.is_none()) {
                self.meter.add(&visit.step, usage);
            }
        }
    }

    /// Counts tokens for a visit, for what it is a lane of, and for the run.
    pub fn spend(&mut self, id: VisitId, model: &str, tokens: Tokens, cost: Option<f64>) {
        let mut next = Some(id);
        while let Some(id) = next {
            let visit = self.edit(id);
            visit.usage.get_or_insert_default().add(model, tokens, cost);
            next = visit.parent;
        }
        self.record.run.usage.add(model, tokens, cost);
        let mut more = Usage::default();
        more.add(model, tokens, cost);
        self.meter.add(&self.visits[id as usize].visit.step, &more);
    }

    /// Says whether that is a change.
    pub fn set_state(&mut self, id: VisitId, state: VisitState, hold: Option<Hold>) -> bool {
        if self.visit(id).state == state && self.visit(id).hold == hold {
            return false;
        }
        self.count(id, -1);
        let visit = self.edit(id);
        visit.state = state;
        visit.hold = hold;
        self.count(id, 1);
        true
    }

    /// The visit stays on record, but no longer counts.
    pub fn supersede(&mut self, id: VisitId) {
        self.count(id, -1);
        self.edit(id).superseded = Some(true);
    }

    fn enrol(&mut self, id: VisitId) {
        self.counts.enrol(id, &self.visits[id as usize].visit);
        self.count(id, 1);
    }

    /// Adds the visit to the counts of its state, or with a `sign` of -1 takes it out of them.
    fn count(&mut self, id: VisitId, sign: isize) {
        let visit = &self.visits[id as usize].visit;
        if visit.superseded.is_some() {
            return;
        }
        self.counts.count(id, visit, sign);
        if matches!(visit.hold, Some(Hold::Window { .. })) {
            self.record.run.window_opens = self.counts.windows.values().next().copied();
        }
        match &visit.hold {
            Some(Hold::Checkpoint | Hold::Person { .. }) if sign < 0 => self.set_asks(id, Vec::new(), Vec::new()),
            Some(Hold::Checkpoint) => self.set_asks(id, vec![self.reference(id)], Vec::new()),
            Some(Hold::Person { session, .. }) => self.set_asks(id, Vec::new(), vec![session.clone()]),
            _ => {}
        }
    }

    pub fn set_asks(&mut self, id: VisitId, checkpoints: Vec<VisitRef>, questions: Vec<SessionId>) {
        if self.asks.set(id, checkpoints, questions) {
            self.asks.show_on(&mut self.record.run);
        }
    }

    /// For a run that is not in the store yet.
    pub fn mark_all_changed(&mut self) {
        self.uncommitted.data = true;
        self.uncommitted.visits = self.ids().map(|id| (id, true)).collect();
    }

    pub fn take_changes(&mut self, now: Millis) -> Option<RunChange> {
        let run = &mut self.record.run;
        let uncommitted = &mut self.uncommitted;
        if uncommitted.visits.is_empty() && !uncommitted.data && *run == uncommitted.before {
            return None;
        }
        // A crash then loses only the working time since this commit.
        if let Some(since) = &mut run.working_since {
            run.worked_ms += now.saturating_sub(std::mem::replace(since, now));
        }
        let news = News::between(&uncommitted.before, run);
        uncommitted.before.clone_from(run);
        let change = |(id, with_data)| VisitChange { record: self.visits[id as usize].clone(), with_data };
        let visits = std::mem::take(&mut uncommitted.visits).into_iter().map(change).collect();
        Some(RunChange { news, record: self.record.clone(), with_data: std::mem::take(&mut uncommitted.data), visits })
    }
}
