use crate::{Fault, Json, Scope, Transform, expr, limits, template};

impl Transform {
    /// The step's output, and the placeholders that had no value.
    pub fn apply(&self, scope: &Scope) -> Result<(Json, Vec<String>), Fault> {
        if let Some(source) = &self.expr {
            return Ok((expr::eval(source, scope)?, Vec::new()));
        }
        let mut output: crate::Map = self.constants.clone().into_iter().collect();
        let (mapped, mut missing) = template::mappings_noting(&self.mappings, scope);
        output.extend(mapped);
        if let Some(text) = &self.template {
            let filled = template::prose(text, scope);
            output.insert("output".into(), filled.text.into());
            missing.extend(filled.missing);
        }
        let output = Json::Object(output);
        limits::check_value("the step's output", &output)?;
        Ok((output, missing))
    }
}
