use serde_json::json;

use super::definition::Definition;
use crate::{Condition, Json, Port, model::fields, validate::Check};

fields! {
    pub struct Branch {
        #[serde(rename = "if")]
        pub condition: Option<Condition>,
    }
}

impl Definition for Branch {
    fn blank_output(&self) -> Json {
        if self.has_output() { json!({ "text": "" }) } else { Json::Null }
    }

    fn has_output(&self) -> bool {
        self.condition().is_some_and(|condition| condition.as_output)
    }

    fn check(&self, check: &mut Check) {
        if self.condition.is_none() {
            check.required("if", "");
        }
    }

    fn ports(&self) -> &'static [Port] {
        &[Port::Then, Port::Else, Port::Error]
    }

    fn condition(&self) -> Option<&Condition> {
        self.condition.as_ref()
    }
}
