use super::definition::Definition;
use crate::{
    Json,
    model::fields,
    template::{Fields, Use},
    validate::Check,
};

fields! {
    /// Posts a letter to another session.
    pub struct SendLetter {
        /// A fleet alias or a session id.
        pub to: String,
        pub text: String,
        /// List the files that this run changed.
        pub changes: bool,
        /// Make a worker session under this alias if the fleet has none.
        pub create: bool,
    }
}

impl Definition for SendLetter {
    fn blank_output(&self) -> Json {
        Json::Null
    }

    fn has_output(&self) -> bool {
        false
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        fields.add("to", [&self.to], Use::Strict);
        fields.add("text", [&self.text], Use::Prose);
    }

    fn check(&self, check: &mut Check) {
        check.expected("to", &self.to);
        check.expected("text", &self.text);
    }

    fn needs_host(&self) -> bool {
        true
    }
}
