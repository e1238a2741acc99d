//! The steps that deal with a failure may take back what the run has done, as `git restore .` does. A resume must not
//! go on from work that is no longer in the files.

use std::collections::HashSet;

use turnwise_flow::{Action, Json, Step, Value};

use super::active::Active;
use crate::{
    VisitId,
    history::rewind::{downstream, on_path},
    record::{RunState, Visit},
    steps::step_of,
};

impl Active {
    /// Whether the visit can change files on its run's way to a failure. It is then tracked as a model step is. An item
    /// that gave up starts over anyway.
    pub(super) fn may_clean_up(&self, visit: &Visit, step: &Step) -> bool {
        if self.run().dry || self.in_group || visit.parent.is_some() {
            return false;
        }
        if visit.ending.is_none() {
            return step.action.may_change_files() && self.unit().flow.leads_to_fail(&visit.step);
        }
        self.run().closing.as_ref().is_some_and(|closing| closing.state != RunState::Done)
            && self.ledger.record.plan.reaches(&step.action, Action::may_change_files)
    }

    /// The visits on the path that changed a file which a clean-up has changed again.
    pub(super) fn cleaned_up_after(&self) -> HashSet<VisitId> {
        if !matches!(self.state(), RunState::Error | RunState::Stopped) {
            return HashSet::new();
        }
        let failures = HashSet::from_iter(self.failures_behind_fail_steps());
        let after_failures = downstream(self.ledger.records(), &failures);
        let gives_up =
            |visit: &&Visit| after_failures.contains(&visit.id) && self.unit().flow.leads_to_fail(&visit.step);
        let last_steps = on_path(self.ledger.records()).filter(gives_up).chain(self.ending_visits());
        let clean_ups = last_steps.filter(|visit| self.may_have_undone(visit));
        let overwritten: HashSet<String> = clean_ups.flat_map(|visit| self.files_changed_by(visit.id)).collect();
        if overwritten.is_empty() {
            return HashSet::new();
        }
        let is_overwritten =
            |visit: &&Visit| self.files_changed_by(visit.id).iter().any(|file| overwritten.contains(file));
        let visits = self.ledger.records().iter().map(|record| &record.visit);
        let steps = visits.filter(|visit| self.has_changes_in_place(visit)).filter(is_overwritten);
        let steps = steps.map(|visit| self.ledger.outermost(visit.id));
        steps.filter(|visit| visit.is_on_path() && !after_failures.contains(&visit.id)).map(|visit| visit.id).collect()
    }

    /// A model is taken to be mending the files, and changes that are mixed with those of other work tell nothing.
    fn may_have_undone(&self, visit: &Visit) -> bool {
        let step = step_of(&self.ledger.unit, &self.ledger, visit.id);
        self.has_changes_in_place(visit)
            && visit.tracking.as_ref().is_none_or(|tracking| tracking.together.is_none())
            && step.is_some_and(|step| !self.ledger.record.plan.reaches(&step.action, Action::has_tools))
    }

    /// Whether its output may list changes that are in the run's own folder. A sub-run's output may pass some on.
    fn has_changes_in_place(&self, visit: &Visit) -> bool {
        let stands = visit.tracking.as_ref().map_or(visit.sub_run.is_some(), |tracking| tracking.undone.is_none());
        let is_in_place = visit.place.as_ref().is_none_or(|place| place.copy == self.run().place.copy);
        stands && is_in_place && self.enclosing(visit.id).all(|it| it.isolated.is_none() && it.superseded.is_none())
    }

    fn files_changed_by(&self, id: VisitId) -> Vec<String> {
        let field = |value: &Value, key| value.field(key).ok().flatten();
        let files = self.ledger.output(id).and_then(|output| field(&field(output, "changes")?, "files"));
        let files: Option<Json> = files.and_then(|files| files.into_json().ok());
        files.and_then(|files| serde_json::from_value(files).ok()).unwrap_or_default()
    }
}
