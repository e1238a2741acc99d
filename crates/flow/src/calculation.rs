//! What a step works out from values alone: a transform's output, a condition's truth, the items of an `each`.

use crate::{
    Action, Fault, Json, Map, Scope, Shared, Transform, expr,
    limits::{Allowance, Effort},
    template::Mapper,
};

#[derive(Debug, Clone, Default)]
pub struct Operands {
    pub scope: Scope,
    /// The output that a condition reads, and whether its step failed.
    pub subject: Shared,
    pub failed: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Calculated {
    pub value: Json,
    /// The placeholders that had no value.
    pub missing: Vec<String>,
}

impl Action {
    /// `null` for a step with nothing to work out.
    pub fn calculate(&self, operands: &Operands, effort: Effort) -> Result<Calculated, Fault> {
        let Operands { scope, subject, failed } = operands;
        let value = match (self, self.condition()) {
            (Self::Transform(Transform { expr: Some(source), .. }), _) => expr::eval(source, scope, effort)?,
            (Self::Transform(transform), _) => return transform.fill(scope, effort),
            (Self::Each(each), _) => expr::eval(&each.items, scope, effort)?,
            (_, Some(condition)) => condition.holds(subject, *failed, scope, effort)?.into(),
            (_, None) => Json::Null,
        };
        Ok(Calculated { value, missing: Vec::new() })
    }
}

impl Transform {
    fn fill(&self, scope: &Scope, effort: Effort) -> Result<Calculated, Fault> {
        let mut room = Allowance::new("the step's output", effort);
        self.constants.values().try_for_each(|constant| room.take(constant, 1))?;
        let mut output: Map = self.constants.clone().into_iter().collect();
        let mut mapper = Mapper::new(scope, room);
        output.extend(mapper.map(&self.mappings)?);
        if let Some(text) = &self.template {
            output.insert("output".into(), mapper.text(text)?);
        }
        Ok(Calculated { value: output.into(), missing: mapper.missing })
    }
}
