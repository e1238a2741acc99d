//! Lengths of time and counts that are written with placeholders. A visit fills each once, before it does anything.

use turnwise_flow::{
    Action, AmountField, Calculated, Effort, Fault, Json, Scope, Step, Templated, Transform, limits, template,
};

use super::active::{Active, Purpose};
use crate::{VisitId, context::Context, effect::Effect};

impl Active {
    /// How many of the run's steps may work at once.
    pub(super) fn width(&mut self) -> Result<usize, Fault> {
        let flow = &self.ledger.unit.flow;
        let Some(field) = AmountField::positive("concurrency", &flow.concurrency) else {
            let written = flow.concurrency.as_ref().and_then(Templated::plain);
            return Ok(written.map_or(limits::DEFAULT_CONCURRENCY, |width| (*width).max(1)));
        };
        self.width.take_if(|(written, _)| written != field.text);
        let fill = || {
            let input = self.ledger.record.input.clone();
            let scope = Scope { unset: template::unset_inputs(&flow.inputs, &input), input, ..Scope::default() };
            let given = template::mappings(&[(String::new(), field.text.as_str().into())].into(), &scope)?.values;
            let filled = given.get("").map(|value| field.accept(&value.to_json()?)).transpose()?;
            Ok(filled.and_then(|width| width.parse().ok()).unwrap_or(limits::DEFAULT_CONCURRENCY))
        };
        self.width.get_or_insert_with(|| (field.text.clone(), fill())).1.clone()
    }

    /// Says whether the visit has them all. If not, they are being worked out, and it is looked at again afterwards.
    pub(super) fn fill_amounts(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> Result<bool, Fault> {
        let known = self.visit(id).amounts.as_ref();
        let is_filled = |field: &AmountField| known.is_some_and(|known| known.contains_key(field.text));
        if step.amounts().all(|field| is_filled(&field)) {
            return Ok(true);
        }
        let operands = self.consult(id, step, cx, |_, site| site.operands());
        let mappings = step.amounts().map(|field| (field.name.to_owned(), Json::from(field.text.as_str()))).collect();
        let action = Action::Transform(Transform { mappings, ..Transform::default() });
        let Calculated { value, mut missing } = match self.calculations.remove(&id) {
            Some(worked_out) => worked_out?,
            None => match action.calculate(&operands, Effort::Quick) {
                Err(fault) if fault.is_for_lack_of_effort() => {
                    let action = Box::new(action);
                    self.launch(id, Purpose::Calculation, |id| Effect::Calculate { id, action, operands }, cx);
                    return Ok(false);
                }
                at_once => at_once?,
            },
        };
        let given = value.into_json()?;
        let mut amounts = std::collections::BTreeMap::new();
        for field in step.amounts() {
            let filled = match given.get(field.name).map(|value| field.accept(value)).transpose() {
                // What a rehearsal makes up is seldom a time or a count.
                Err(_) if operands.scope.made_up => {
                    missing.push(field.text.clone());
                    None
                }
                filled => filled?,
            };
            amounts.insert(field.text.clone(), filled);
        }
        self.ledger.flag_missing(id, missing);
        self.ledger.edit(id).amounts = Some(amounts);
        Ok(true)
    }
}
