//! Which visits have their changes recorded, and which have them undone if they fail.

use std::borrow::Cow;

use turnwise_flow::{Action, Step, limits};

use super::active::Active;
use crate::{
    VisitId,
    record::Visit,
    steps::{behaviour, step_of},
};

/// Whether a visit's changes are to be recorded.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Wish {
    No,
    /// By default, so the step goes on if they cannot be.
    IfPossible,
    Required,
    /// A fork of an isolated run must know what the steps that it does again have changed.
    ForForks,
}

impl Active {
    pub(super) fn tracking_wish(&self, id: VisitId, step: &Step) -> Wish {
        let visit = self.visit(id);
        // An `apply` knows what it has changed, and isolated lanes change nothing in the workspace.
        let is_known = matches!(step.action, Action::Apply(_)) || step.action.isolates_lanes();
        if is_known && !self.needs_own_copy(id, step) {
            return Wish::No;
        }
        let was_required =
            visit.tracking.as_ref().is_some_and(|tracking| tracking.optional.is_none() && tracking.for_forks.is_none());
        if self.needs_own_copy(id, step) || was_required || step.track == Some(true) || self.undoes_on_error(id, step) {
            return Wish::Required;
        }
        if visit.untracked.is_none() && visit.cache.as_ref().is_some_and(|used| used.tracks.is_some()) {
            return Wish::IfPossible;
        }
        let is_wanted = self.run().tracks
            && visit.untracked.is_none()
            && (self.has_tools(visit, step) || self.may_clean_up(visit, step))
            && self.tracks_by_default(id);
        if is_wanted {
            return Wish::IfPossible;
        }
        if self.may_change_copy_of_run(visit, step) { Wish::ForForks } else { Wish::No }
    }

    /// A fork does a step again with all that is inside it, so lanes and sub-runs need no record of their own.
    fn may_change_copy_of_run(&self, visit: &Visit, step: &Step) -> bool {
        self.run().isolated.is_some()
            && !self.run().dry
            && visit.parent.is_none()
            && self.ledger.record.plan.reaches(&step.action, Action::may_change_files)
    }

    /// Items that work side by side cannot be told apart, so their `each` is tracked in their place.
    fn has_tools(&self, visit: &Visit, step: &Step) -> bool {
        match step.body() {
            None => step.action.has_tools(),
            Some(_) if visit.lanes.is_some() => {
                visit.tracking.as_ref().is_some_and(|tracking| tracking.for_forks.is_none())
            }
            Some(body) => {
                let shares_folder = body.action.isolation().is_none() && works_side_by_side(visit, step);
                shares_folder
                    && body.track != Some(false)
                    && self.ledger.record.plan.reaches(&body.action, Action::has_tools)
            }
        }
    }

    /// Whether a model step with tools is tracked without asking, as this visit or in its sub-run.
    pub fn tracks_by_default(&self, id: VisitId) -> bool {
        if !self.run().tracks {
            return false;
        }
        let mut has_own_copy = false;
        self.enclosing(id).all(|visit| {
            let Some(step) = step_of(&self.ledger.unit, &self.ledger, visit.id) else { return false };
            has_own_copy |= step.action.isolation().is_some();
            step.track != Some(false) && (visit.id == id || has_own_copy || !works_side_by_side(visit, &step))
        })
    }

    pub(super) fn undoes_on_error(&self, id: VisitId, step: &Step) -> bool {
        (step.undo_on_error && !step.undoes_lanes()) || self.group_of(id).is_some_and(|group| group.undoes_lanes())
    }

    /// The step that the visit is a lane or an item of.
    pub(super) fn group_of(&self, id: VisitId) -> Option<Cow<'_, Step>> {
        step_of(&self.ledger.unit, &self.ledger, self.visit(id).parent?)
    }
}

fn works_side_by_side(visit: &Visit, step: &Step) -> bool {
    let group = behaviour(&step.action).group();
    group.is_some_and(|group| visit.amount(group.concurrency()).unwrap_or(limits::DEFAULT_CONCURRENCY) > 1)
}
