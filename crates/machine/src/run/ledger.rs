//! Every change to a visit goes through here, which keeps the counts true and notes what to commit.

use turnwise_flow::{Fault, Value};

use super::{Active, values::admit};
use crate::{
    Millis, RunChange, SessionId, VisitChange, VisitId,
    context::{Context, Signal},
    record::{Hold, Tokens, Visit, VisitRecord, VisitRef, VisitState, Work},
};

const ASKS_SHOWN: usize = 100;

impl Active {
    pub(super) fn add(&mut self, visit: Visit, cx: &Context) -> VisitId {
        let id = self.visits.len() as VisitId;
        self.visits.push(VisitRecord { visit: Visit { id, started_at: cx.now, ..visit }, input: None, output: None });
        self.changed.insert(id, false);
        self.enter(id);
        id
    }

    /// Takes the next visit into the derived state.
    pub(super) fn enter(&mut self, id: VisitId) {
        let visit = self.visit(id);
        let last = visit.parent.map_or_else(|| self.join(&visit.after), |parent| self.seen[parent as usize].clone());
        let (on_path, index) = (visit.is_on_path(), self.unit.flow.steps.get_index_of(&visit.step));
        self.seen.push(last);
        if let Some(index) = index.filter(|_| on_path) {
            self.tallies[index].visits += 1;
            self.visited += 1;
        }
        self.count(id, 1);
    }

    /// For changes that leave its state alone.
    pub(super) fn edit(&mut self, id: VisitId) -> &mut Visit {
        self.changed.entry(id).or_default();
        &mut self.visits[id as usize].visit
    }

    pub(super) fn progress(&mut self, id: VisitId) -> &mut Work {
        self.edit(id).work.get_or_insert_default()
    }

    /// Notes what the step was given. That is made of values that have been admitted, and of text within its limit.
    pub(super) fn set_input(&mut self, id: VisitId, input: impl Into<Value>) {
        self.changed.insert(id, true);
        self.visits[id as usize].input = Some(input.into());
    }

    /// An output that is beyond the limits is refused, and the visit keeps the one that it had.
    pub(super) fn set_output(&mut self, id: VisitId, output: Value) -> Result<(), Fault> {
        self.visits[id as usize].output = Some(admit("the step's output", output)?);
        self.changed.insert(id, true);
        Ok(())
    }

    /// What a failed attempt gave. If there is nothing that can be kept, it is an empty object, so that the visit
    /// passes on no earlier output, which a condition could take for its own.
    pub(super) fn set_failed_output(&mut self, id: VisitId, output: Option<Value>) {
        if output.is_none_or(|output| self.set_output(id, output).is_err()) {
            self.visits[id as usize].output = Some(turnwise_flow::Map::new().into());
            self.changed.insert(id, true);
        }
    }

    pub(super) fn clear_output(&mut self, id: VisitId) {
        self.changed.insert(id, true);
        self.visits[id as usize].output = None;
    }

    pub(super) fn flag_missing(&mut self, id: VisitId, missing: Vec<String>) {
        self.edit(id).missing = (!missing.is_empty()).then_some(missing);
    }

    pub(super) fn set_state(&mut self, id: VisitId, state: VisitState, hold: Option<Hold>) {
        let visit = self.visit(id);
        if visit.state == state && visit.hold == hold {
            return;
        }
        self.count(id, -1);
        let visit = self.edit(id);
        (visit.state, visit.hold) = (state, hold);
        let parent = visit.parent;
        self.count(id, 1);
        if let Some(parent) = parent {
            self.schedule(parent);
        }
    }

    pub(super) fn hold(&mut self, id: VisitId, hold: Hold) {
        self.set_state(id, VisitState::Waiting, Some(hold));
    }

    fn count(&mut self, id: VisitId, sign: isize) {
        let visit = &self.visits[id as usize].visit;
        if visit.superseded.is_some() {
            return;
        }
        match visit.parent {
            Some(parent) => self.groups.entry(parent).or_default().count(visit, sign),
            None if visit.holds_place() => self.places = self.places.saturating_add_signed(sign),
            None => {}
        }
        if visit.state.is_open() && sign > 0 {
            self.open.insert(id);
        } else {
            self.open.remove(&id);
        }
        match &visit.hold {
            Some(Hold::Checkpoint | Hold::Person { .. }) if sign < 0 => self.set_asks(id, Vec::new(), Vec::new()),
            Some(Hold::Checkpoint) => self.set_asks(id, vec![self.reference(id)], Vec::new()),
            Some(Hold::Person { session }) => self.set_asks(id, Vec::new(), vec![session.clone()]),
            _ => {}
        }
    }

    pub(super) fn set_asks(&mut self, id: VisitId, checkpoints: Vec<VisitRef>, questions: Vec<SessionId>) {
        if checkpoints.is_empty() && questions.is_empty() {
            if self.asks.remove(&id).is_none() {
                return;
            }
        } else {
            self.asks.insert(id, (checkpoints, questions));
        }
        let (run, first) = (&mut self.record.run, || self.asks.values().take(ASKS_SHOWN));
        run.checkpoints = first().flat_map(|(checkpoints, _)| checkpoints).take(ASKS_SHOWN).cloned().collect();
        run.questions = first().flat_map(|(_, questions)| questions).take(ASKS_SHOWN).cloned().collect();
    }

    /// Counts tokens for a visit, for what it is a lane of, and for the run.
    pub fn spend(&mut self, id: VisitId, model: &str, tokens: Tokens, cx: &mut Context) {
        let mut next = Some(id);
        while let Some(id) = next {
            let visit = self.edit(id);
            visit.usage.get_or_insert_default().add(model, tokens, &cx.settings);
            next = visit.parent;
        }
        self.record.run.usage.add(model, tokens, &cx.settings);
        cx.signals.push_back(Signal::Used { run: self.record.run.id.clone(), model: model.to_owned(), tokens });
    }

    pub fn mark_all_changed(&mut self) {
        self.data_changed = true;
        self.changed = (0..self.visits.len() as VisitId).map(|id| (id, true)).collect();
    }

    pub fn take_changes(&mut self, now: Millis) -> Option<RunChange> {
        let run = &mut self.record.run;
        if self.changed.is_empty() && !self.data_changed && *run == self.committed {
            return None;
        }
        // A crash then loses only the working time since this commit.
        if let Some(since) = &mut run.working_since {
            run.worked_ms += now.saturating_sub(std::mem::replace(since, now));
        }
        self.committed.clone_from(run);
        let change = |(id, with_data)| VisitChange { record: self.visits[id as usize].clone(), with_data };
        let visits = std::mem::take(&mut self.changed).into_iter().map(change).collect();
        Some(RunChange { record: self.record.clone(), with_data: std::mem::take(&mut self.data_changed), visits })
    }
}
