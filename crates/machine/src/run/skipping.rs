//! A step's `when`. It is decided once a visit, before anything else of the step is worked out.

use turnwise_flow::{Effort, Fault, Json, Operands, Scope, Step, expr};

use super::active::{Active, Purpose};
use crate::{VisitId, context::Context, effect::Effect, steps::Conclusion};

impl Active {
    /// Says whether the step runs now. If not, it has been skipped or has failed, or its `when` is being worked out.
    pub(super) fn passes_when(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> bool {
        if step.when.is_empty() || self.visit(id).skipped.is_some() {
            return true;
        }
        let scope = self.consult(id, step, cx, |_, site| site.scope());
        let holds = match self.calculations.remove(&id) {
            Some(result) => result.map(|calculated| calculated.value == Json::Bool(true)),
            None => match expr::holds(&step.when, &scope, Effort::Quick) {
                Err(fault) if fault.is_for_lack_of_effort() => {
                    self.work_out_when(id, step, scope, cx);
                    return false;
                }
                result => result,
            },
        };
        match holds.or_else(|fault| self.excuse_when(id, step, &scope, fault)) {
            Ok(true) => {
                self.ledger.edit(id).skipped = Some(false);
                return true;
            }
            Ok(false) => {
                self.ledger.edit(id).skipped = Some(true);
                self.conclude(id, Conclusion::Finish { output: None, port: step.port_when_skipped() }, cx);
            }
            Err(fault) => self.fail(id, fault.within("when"), None, cx),
        }
        false
    }

    /// Away from the machine, so that it stalls no other run.
    fn work_out_when(&mut self, id: VisitId, step: &Step, scope: Scope, cx: &mut Context) {
        let action = Box::new(step.when_as_branch());
        let operands = Operands { scope, ..Operands::default() };
        self.launch(id, Purpose::Calculation, |id| Effect::Calculate { id, action, operands }, cx);
    }

    /// A dry run that has made up what the `when` reads shows the step, and flags it.
    fn excuse_when(&mut self, id: VisitId, step: &Step, scope: &Scope, fault: Fault) -> Result<bool, Fault> {
        if !scope.excuses(&fault) {
            return Err(fault);
        }
        self.ledger.flag_missing(id, vec![step.when.clone()]);
        Ok(true)
    }
}
