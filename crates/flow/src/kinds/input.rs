use serde_json::json;

use super::definition::Definition;
use crate::{Json, model::fields};

fields! {
    /// The run's inputs, or some of them.
    pub struct Input {
        pub keys: Option<Vec<String>>,
    }
}

impl Definition for Input {
    fn blank_output(&self) -> Json {
        json!({})
    }
}
