use serde_json::json;

use super::definition::Definition;
use crate::{
    Json,
    model::fields,
    template::{Fields, Use},
    validate::Check,
};

fields! {
    /// Runs a DSH slash command.
    pub struct Command {
        pub command: String,
    }
}

impl Definition for Command {
    fn blank_output(&self) -> Json {
        json!({ "text": "", "toolErrors": [], "jobs": null })
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("command", [&self.command], Use::Strict);
    }

    fn check(&self, check: &mut Check) {
        check.expected("command", &self.command);
    }

    fn needs_host(&self) -> bool {
        true
    }

    fn takes_session(&self) -> bool {
        true
    }
}
