//! `input`: the run's inputs, or some of them.

use turnwise_flow::{Fault, Input, Value, template};

use super::{
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::{Conclusion, Task},
};

impl Kind for Input {
    /// The step's output.
    type Request = Value;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<Value, Fault> {
        let scope = site.scope();
        let Some(keys) = &self.keys else { return Ok(scope.input) };
        Ok(Value::object(site.mapped(template::pick(&scope.input, keys, &scope, scope.unset.as_deref())?)))
    }

    fn carry_out(&self, output: Value, _: &mut Stateless, _: &mut Site, _: &Outside) -> Result<Task, Fault> {
        Ok(Conclusion::success(output).into())
    }

    fn has_effect(&self) -> bool {
        false
    }
}
