//! Patterns, expressions and mappings: worked out at once if that is quick, and otherwise by an effect, so that a
//! long one stalls no other run.

use turnwise_flow::{Action, Calculated, Effort, Fault, Json, Operands};

use crate::{
    Effect, VisitId,
    context::Context,
    run::{Active, flight::Purpose},
};

impl Active {
    /// `None` while it is being worked out.
    pub(super) fn calculate(&mut self, id: VisitId, action: &Action, cx: &mut Context) -> Result<Option<Json>, Fault> {
        let Calculated { value, missing } = match self.results.remove(&id) {
            Some(result) => result?,
            None => {
                let (subject, failed) =
                    action.condition().map(|condition| self.subject(id, condition.of.as_ref())).unwrap_or_default();
                let operands = Operands { scope: self.scope(id), subject, failed };
                match action.calculate(&operands, Effort::Quick) {
                    Err(fault) if fault.is_for_lack_of_effort() => {
                        let action = Box::new(action.clone());
                        self.launch(id, Purpose::Calculation, |id| Effect::Calculate { id, action, operands }, cx);
                        return Ok(None);
                    }
                    result => result?,
                }
            }
        };
        self.flag_missing(id, missing);
        Ok(Some(value))
    }

    pub fn calculated(&mut self, id: VisitId, op: &str, result: Result<Calculated, Fault>, cx: &mut Context) {
        if self.land(id, op, cx).is_some() {
            self.results.insert(id, result);
            self.schedule(id);
        }
    }
}
