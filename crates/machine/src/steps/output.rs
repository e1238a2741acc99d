//! `output`: what the run is to give.

use turnwise_flow::{Fault, Output, Scope, Value, template, words};

use super::{
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::{Conclusion, Task},
};

impl Kind for Output {
    /// The step's output.
    type Request = Value;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<Value, Fault> {
        let scope = site.scope();
        let value = match (self.from.as_slice(), &self.pick) {
            ([], None) => site.path.last(site.id).whole(site.ledger),
            ([], Some(keys)) => {
                keys.iter().try_for_each(|key| scope.check_last(Some(key.trim_end_matches('?'))))?;
                scope.last.clone()
            }
            (from, _) => merged(from, &scope)?,
        };
        let Some(keys) = &self.pick else { return Ok(value) };
        Ok(Value::object(site.mapped(template::pick(&value, keys, &scope, None)?)))
    }

    fn carry_out(&self, output: Value, _: &mut Stateless, _: &mut Site, _: &Outside) -> Result<Task, Fault> {
        Ok(Conclusion::success(output).into())
    }

    fn has_effect(&self) -> bool {
        false
    }
}

/// Steps that have not run are passed over, as the other arms of a branch are, but one must have.
fn merged(from: &[String], scope: &Scope) -> Result<Value, Fault> {
    let outputs: Vec<&Value> = from.iter().filter_map(|step| scope.up.get(step)).collect();
    if outputs.is_empty() {
        let message = words!(steps.nothing_from, steps = from.join(", "));
        return Err(Fault::new("missing-value", message));
    }
    Value::merge(&outputs)
}
