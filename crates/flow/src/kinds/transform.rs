use indexmap::IndexMap;
use serde_json::json;

use super::definition::Definition;
use crate::{
    Json,
    model::fields,
    template::{Fields, Use},
    validate::Check,
    words,
};

fields! {
    /// Makes a value from other values.
    pub struct Transform {
        pub expr: Option<String>,
        /// Keys whose values are taken as written, with no placeholders.
        pub constants: IndexMap<String, Json>,
        /// Keys and their values: a path such as `up.get.json`, or any value with placeholders.
        pub mappings: IndexMap<String, Json>,
        /// Text for the key `output`.
        pub template: Option<String>,
    }
}

impl Definition for Transform {
    fn blank_output(&self) -> Json {
        json!({})
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("expr", &self.expr, Use::Expression);
        fields.add("template", &self.template, Use::Prose);
        fields.map("mappings", &self.mappings, Use::Mapping);
    }

    fn check(&self, check: &mut Check) {
        let maps = !self.mappings.is_empty() || !self.constants.is_empty() || self.template.is_some();
        if self.expr.is_some() && maps {
            check.invalid("expr", words!(checks.expr_alone));
        }
    }
}
