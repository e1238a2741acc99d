use serde_json::json;

use super::definition::Definition;
use crate::{Json, StepId, model::fields, validate::Check};

fields! {
    /// Sets the run's output.
    pub struct Output {
        /// The steps whose outputs are merged; later ones win. By default, `last`.
        pub from: Vec<StepId>,
        pub pick: Option<Vec<String>>,
    }
}

impl Definition for Output {
    fn blank_output(&self) -> Json {
        json!({})
    }

    fn check(&self, check: &mut Check) {
        check.readable("from", &self.from);
    }
}
