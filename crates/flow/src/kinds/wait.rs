use serde_json::json;

use super::definition::Definition;
use crate::{
    Json,
    model::fields,
    template::{Fields, Use},
    validate::Check,
};

fields! {
    /// Waits for another session's reply.
    pub struct Wait {
        #[serde(rename = "for")]
        pub target: String,
        /// Wait for this text instead of for the end of the turn.
        pub marker: Option<String>,
        /// The marker counts in the middle of a line too.
        pub anywhere: bool,
    }
}

impl Definition for Wait {
    fn blank_output(&self) -> Json {
        json!({ "text": "", "state": null })
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("for", [&self.target], Use::Strict);
        fields.add("marker", &self.marker, Use::Prose);
    }

    fn check(&self, check: &mut Check) {
        check.expected("for", &self.target);
    }

    fn needs_host(&self) -> bool {
        true
    }
}
