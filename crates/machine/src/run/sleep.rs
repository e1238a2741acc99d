//! Taking sleep out of a run's clocks.

use super::Active;
use crate::{
    Millis, VisitId,
    record::{Hold, VisitState},
};

impl Active {
    pub fn slept(&mut self, millis: Millis) {
        if let Some(since) = &mut self.record.run.working_since {
            *since += millis;
        }
    }

    pub fn move_deadline(&mut self, id: VisitId, to: Millis) {
        self.edit(id).deadline = Some(to);
    }

    /// It is a checkpoint, or a call or a group in which only checkpoints are open.
    pub fn waits_at_checkpoint(&self, id: VisitId) -> bool {
        let visit = self.visit(id);
        visit.state == VisitState::Waiting && matches!(visit.hold, None | Some(Hold::Checkpoint))
    }
}
