use indexmap::IndexMap;
use serde_json::json;

use super::definition::Definition;
use crate::{
    Json, Port,
    model::fields,
    template::{Fields, Use},
    validate::Check,
};

fields! {
    /// Waits for a person.
    pub struct Checkpoint {
        pub note: String,
        /// Upstream output to show, such as `{last.text}`.
        pub show: String,
        /// A JSON Schema for each field to ask for.
        pub form: IndexMap<String, Json>,
    }
}

impl Definition for Checkpoint {
    fn blank_output(&self) -> Json {
        json!({})
    }

    fn has_output(&self) -> bool {
        !self.form.is_empty()
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("note", [&self.note], Use::Prose);
        fields.add("show", [&self.show], Use::Prose);
    }

    fn check(&self, check: &mut Check) {
        check.schemas("form", &self.form);
    }

    fn ports(&self) -> &'static [Port] {
        &[Port::Next, Port::Reject, Port::Error]
    }
}
