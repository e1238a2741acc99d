use serde_json::json;
use turnwise_flow::{Action, Checkpoint, Fault, Map, Port, Step, Value, schema};

use crate::{VisitId, context::Context, record::Hold, run::Active};

impl Active {
    pub(super) fn checkpoint(&mut self, id: VisitId, checkpoint: &Checkpoint) -> Result<(), Fault> {
        let scope = self.scope(id);
        let note = self.prose(id, &checkpoint.note, &scope)?;
        let show = self.prose(id, &checkpoint.show, &scope)?;
        self.set_input(id, json!({ "note": note, "show": show, "form": checkpoint.form }));
        self.hold(id, Hold::Checkpoint);
        Ok(())
    }

    pub fn answer(&mut self, id: VisitId, approve: bool, values: Map, cx: &mut Context) -> Result<(), Fault> {
        let visit = self.visits.get(id as usize).map(|record| &record.visit).filter(|visit| visit.kind == "checkpoint");
        let visit = visit.ok_or_else(|| Fault::new("not-found", format!("Visit {id} is no checkpoint.")))?;
        match (&visit.hold, visit.decision) {
            (Some(Hold::Checkpoint), _) => {}
            (_, Some(earlier)) if earlier == approve => return Ok(()),
            (_, Some(_)) => return Err(Fault::new("already-answered", "This checkpoint has had the other answer.")),
            _ => return Err(Fault::new("not-waiting", "This checkpoint no longer waits for an answer.")),
        }
        let unit = self.unit.clone();
        self.take_answer(id, &self.step(&unit, id), approve, values, cx)
    }

    pub(super) fn take_answer(
        &mut self,
        id: VisitId,
        step: &Step,
        approve: bool,
        values: Map,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        let output = match &step.action {
            Action::Checkpoint(Checkpoint { form, .. }) if !form.is_empty() => {
                Some(Value::from(if approve { schema::check_inputs(form, values)? } else { values }))
            }
            _ => None,
        };
        self.edit(id).decision = Some(approve);
        if approve {
            self.succeed(id, output, cx);
        } else if step.ports.reject.is_empty() {
            self.fail(id, Fault::new("rejected", "A person rejected it."), output, cx);
        } else {
            self.finish(id, output, Port::Reject, cx);
        }
        Ok(())
    }
}
