//! The one way to tell whether an edit has changed what a visit asks for.
//!
//! A visit runs its step as that was in the visit's revision. It comes up to a later one only between two operations,
//! so an answer is always judged by the step that asked for it.

use turnwise_flow::{Effort, expr};

use super::active::Active;
use crate::{
    VisitId,
    context::Context,
    steps::{behaviour, step_as_of, step_of},
};

/// What the edits since a visit's revision mean for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    None,
    /// What it has done still serves the edited step.
    Compatible,
    /// The edited step asks for something else, or is gone.
    Request,
}

impl Active {
    /// A lane goes by the revision of its group.
    pub(super) fn revision_due(&self, id: VisitId) -> Option<u32> {
        self.visit(id).parent.map_or(self.run().revision, |parent| self.visit(parent).revision)
    }

    pub(super) fn change_for(&mut self, id: VisitId, cx: &Context) -> Change {
        let unit = self.ledger.unit.clone();
        let edited = step_as_of(self.revision_due(id), &unit, &self.ledger, id);
        let Some((before, after)) = step_of(&unit, &self.ledger, id).zip(edited) else { return Change::Request };
        let has_moved = before.action.isolation().is_some() != after.action.isolation().is_some();
        if after.action.kind() != self.visit(id).kind || has_moved {
            return Change::Request;
        }
        if before.when != after.when && !after.when.is_empty() {
            let scope = self.consult(id, &after, cx, |_, site| site.scope());
            if expr::holds(&after.when, &scope, Effort::Quick) != Ok(true) {
                return Change::Request;
            }
        }
        if before.action == after.action {
            return if before.when == after.when { Change::None } else { Change::Compatible };
        }
        // Its result would be that of the command as it was.
        if self.visit(id).open_job().is_some() && !self.follows_job(id) {
            return Change::Request;
        }
        let goes_on = self.consult(id, &before, cx, |kind, site| match kind.group() {
            Some(group) => group.keeps_lanes(&after),
            None => kind.goes_on_as(behaviour(&after.action), site),
        });
        if goes_on { Change::Compatible } else { Change::Request }
    }

    /// Brings the visit up to the latest revision, unless it awaits an answer or its request has changed.
    pub(super) fn catch_up(&mut self, id: VisitId, cx: &Context) {
        let due = self.revision_due(id);
        if self.visit(id).revision == due {
            return;
        }
        let awaits_answer =
            self.under_way.contains_key(&id) || self.open_work(id).is_some() || self.calculations.contains_key(&id);
        if !awaits_answer && self.change_for(id, cx) != Change::Request {
            self.ledger.edit(id).revision = due;
        }
    }
}
