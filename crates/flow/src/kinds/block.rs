use indexmap::IndexMap;
use serde_json::json;

use super::definition::Definition;
use crate::{Json, Step, StepId, Targets, model::fields, validate::Check};

fields! {
    /// Steps that run as one step. They see the values of the steps around them.
    pub struct Block {
        /// Where it starts. By default, the first step.
        pub start: Targets,
        pub steps: IndexMap<StepId, Step>,
    }
}

impl Definition for Block {
    fn blank_output(&self) -> Json {
        json!({})
    }

    fn check(&self, check: &mut Check) {
        check.block_fields(self);
    }

    fn needs_host(&self) -> bool {
        self.steps.values().any(|step| step.action.needs_host())
    }
}
