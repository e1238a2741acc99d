//! Patterns, expressions and mappings: worked out at once if that is quick, and otherwise by an effect, so that a
//! long one stalls no other run.

use turnwise_flow::{Action, Calculated, Effort, Fault, Operands, Step, Value};

use crate::{
    Effect, VisitId,
    context::Context,
    run::{Active, flight::Purpose},
};

impl Active {
    /// `None` while it is being worked out.
    pub(super) fn calculate(&mut self, id: VisitId, action: &Action, cx: &mut Context) -> Result<Option<Value>, Fault> {
        let Calculated { value, missing } = match self.results.remove(&id) {
            Some(result) => result?,
            None => {
                let (subject, failed) =
                    action.condition().map(|condition| self.subject_of(id, condition)).unwrap_or_default();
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

    /// A step has failed with this fault before it started anything. If an expression in its text may only have
    /// lacked effort, they are all worked out, and the step is performed again with their values.
    pub(super) fn work_out_text(
        &mut self,
        id: VisitId,
        step: &Step,
        fault: Fault,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        if !fault.is_for_lack_of_effort() {
            return Err(fault);
        }
        if let Some(result) = self.results.remove(&id) {
            return Err(result.err().unwrap_or(fault));
        }
        let operands = Operands { scope: self.scope(id), ..Operands::default() };
        let action = Box::new(step.expressions_in_text(&operands.scope).ok_or(fault)?);
        self.launch(id, Purpose::Calculation, |id| Effect::Calculate { id, action, operands }, cx);
        Ok(())
    }

    pub(in crate::run) fn worked_out(&self, id: VisitId) -> Option<Value> {
        Some(self.results.get(&id)?.as_ref().ok()?.value.clone())
    }

    pub fn calculated(&mut self, id: VisitId, op: &str, result: Result<Calculated, Fault>, cx: &mut Context) {
        if self.land(id, op, cx).is_some() {
            self.results.insert(id, result);
            self.schedule(id);
        }
    }
}
