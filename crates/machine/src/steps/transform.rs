//! `transform`: a value made from others.

use turnwise_flow::{Fault, Transform, Value};

use super::{
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::{Conclusion, Task},
};

impl Kind for Transform {
    /// The step's output.
    type Request = Value;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<Value, Fault> {
        site.calculate()
    }

    fn carry_out(&self, output: Value, _: &mut Stateless, _: &mut Site, _: &Outside) -> Result<Task, Fault> {
        Ok(Conclusion::success(output).into())
    }

    fn has_effect(&self) -> bool {
        false
    }
}
