//! What an edit of the flow, or a retry of failed items, changes in a run's visits.

use std::{collections::HashSet, sync::Arc};

use turnwise_flow::Step;

use super::active::Active;
use crate::{
    VisitId,
    context::Context,
    history::{
        Path,
        rewind::{downstream, kept_start, on_path, retarget},
    },
    record::{Plan, Unit, Visit, VisitState},
    steps::{behaviour, step_of},
};

impl Active {
    /// Goes on under an edited flow. Finished visits stand, and so do unfinished ones whose request is the same.
    pub(super) fn adopt(&mut self, plan: Arc<Plan>, cx: &mut Context) {
        let Some(edited) = plan.units.get(&self.run().unit).cloned() else { return };
        let old = self.ledger.unit.clone();
        let unfinished = on_path(self.ledger.records()).filter(|visit| visit.port.is_none());
        let mut outdated = Vec::new();
        for id in unfinished.map(|visit| visit.id).collect::<Vec<_>>() {
            self.compare(id, &old, &edited, &mut outdated, cx);
        }
        self.ledger.revise(plan);
        for id in outdated {
            self.replace(id, cx);
        }
        self.ledger.record.run.start = kept_start(self.run(), self.ledger.records(), &old, &edited);
        if old.flow.budget != edited.flow.budget {
            self.ledger.record.run.budget = edited.flow.budget.clone();
        }
        for (id, to) in retarget(self.ledger.records(), &edited) {
            self.ledger.edit(id).to = to;
        }
        self.path = Path::derive(&mut self.ledger);
    }

    /// Adds the visit to `outdated` if it cannot go on under the edited flow, or else those of its lanes that cannot.
    fn compare(&mut self, id: VisitId, old: &Unit, edited: &Unit, outdated: &mut Vec<VisitId>, cx: &Context) {
        let Some((before, after)) = step_of(old, &self.ledger, id).zip(step_of(edited, &self.ledger, id)) else {
            return outdated.push(id);
        };
        if before.action != after.action {
            if !self.goes_on_as(id, &before, &after, cx) {
                return outdated.push(id);
            }
            // The edit may have mended what it was waiting to try again.
            self.ledger.work(id).not_before = 0;
            for lane in self.ledger.group(id).lanes.clone() {
                if self.visit(lane).state != VisitState::Done {
                    self.compare(lane, old, edited, outdated, cx);
                }
            }
        }
    }

    fn goes_on_as(&mut self, id: VisitId, before: &Step, after: &Step, cx: &Context) -> bool {
        self.consult(id, before, cx, |kind, site| match kind.group() {
            Some(group) => group.keeps_lanes(after),
            None => kind.goes_on_as(behaviour(&after.action), site),
        })
    }

    /// A visit on the path is made anew by the arrivals that it gives back. A lane gets its successor here.
    fn replace(&mut self, id: VisitId, cx: &mut Context) {
        if self.visit(id).state.is_open() {
            self.cancel(id, cx);
        }
        self.ledger.supersede(id);
        let Visit { step, kind, parent, index, .. } = self.visit(id).clone();
        if parent.is_some() {
            self.add_visit(Visit { step, kind, parent, index, state: VisitState::Interrupted, ..Visit::default() }, cx);
        }
    }

    /// Undoes what followed the steps whose lanes failed, and says whether there were any.
    pub(super) fn rewind_to_failed_lanes(&mut self) -> bool {
        let groups = on_path(self.ledger.records()).filter(|visit| self.has_lanes_to_retry(visit));
        let groups: HashSet<VisitId> = groups.map(|visit| visit.id).collect();
        let later = downstream(self.ledger.records(), &groups);
        for id in &later {
            self.ledger.supersede(*id);
        }
        for id in groups.difference(&later) {
            // An edit since it finished may have made it another kind of step, which has no use for its lanes.
            let kind = step_of(&self.ledger.unit, &self.ledger, *id).map(|step| step.action.kind());
            if kind != Some(self.visit(*id).kind) {
                self.ledger.supersede(*id);
                continue;
            }
            let visit = self.ledger.edit(*id);
            visit.port = None;
            visit.to.clear();
            self.reopen(*id, true);
        }
        self.path = Path::derive(&mut self.ledger);
        !groups.is_empty()
    }

    /// Whether lanes failed or timed out where the step did not end early on the others.
    fn has_lanes_to_retry(&self, visit: &Visit) -> bool {
        let step = step_of(&self.ledger.unit, &self.ledger, visit.id);
        let ended_early =
            step.is_some_and(|step| behaviour(&step.action).group().is_some_and(|group| group.rule().ends_early()));
        visit.lanes.is_some_and(|lanes| lanes.done < lanes.total) && (!ended_early || visit.state == VisitState::Failed)
    }
}
