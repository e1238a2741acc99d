//! Which failure a visit reads as `error`.

use std::collections::HashMap;

use serde_json::json;
use turnwise_flow::{Fault, Port, StepId, Value};

use super::ledger::Ledger;
use crate::{VisitId, record::Visit};

/// For each visit that a failure has led to, the visit that failed.
#[derive(Default)]
pub(super) struct Errors(HashMap<VisitId, VisitId>);

impl Errors {
    /// A failure is handed on from its `error` port until its step has run again. Of several, the latest counts.
    pub fn trace(&mut self, ledger: &Ledger, visit: &Visit) {
        let handed_on_by = |id: &VisitId| {
            let earlier = ledger.visit(*id);
            if earlier.port == Some(Port::Error) {
                return Some(*id);
            }
            self.0.get(id).copied().filter(|failed| ledger.visit(*failed).step != earlier.step)
        };
        if let Some(failed) = visit.after.iter().filter_map(handed_on_by).max() {
            self.0.insert(visit.id, failed);
        }
    }

    pub fn of(&self, ledger: &Ledger, id: VisitId) -> Option<Value> {
        of_visit(ledger.visit(*self.0.get(&id)?))
    }
}

/// The failure that the run is ending with.
pub(super) fn of_run(ledger: &Ledger) -> Option<Value> {
    let closing = ledger.run().closing.as_ref()?;
    let of_culprit = closing.culprit.and_then(|id| of_visit(ledger.visit(id)));
    of_culprit.or_else(|| Some(describe(None, closing.reason.as_ref()?)))
}

fn of_visit(visit: &Visit) -> Option<Value> {
    Some(describe(Some(&visit.step), visit.error.as_ref()?))
}

fn describe(step: Option<&StepId>, fault: &Fault) -> Value {
    json!({ "step": step, "code": fault.code, "message": fault.message.as_str() }).into()
}
