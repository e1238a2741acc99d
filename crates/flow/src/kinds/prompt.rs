use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use ts_rs::TS;

use super::definition::Definition;
use crate::{
    Json,
    model::fields,
    template::{Fields, Use},
    validate::Check,
};

fields! {
    /// One turn in the run's session.
    pub struct Prompt {
        pub text: String,
        /// A file beside the flow that holds the text.
        pub text_file: Option<String>,
        pub attachments: Vec<Attachment>,
        /// `provider/model`, for this turn only.
        pub model: Option<String>,
        pub effort: Option<String>,
        /// The folder that this turn works in, relative to the run's. It may write only where its session may.
        pub cwd: Option<String>,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(untagged)]
pub enum Attachment {
    /// A file, read when the step runs. Takes placeholders.
    Path(String),
    /// A file in Turnwise's store, by its SHA-256.
    Blob { name: String, blob: String },
    /// A file that DSH already holds, by DSH's own content part.
    Held { name: String, held: Json },
}

impl Definition for Prompt {
    fn blank_output(&self) -> Json {
        json!({ "text": "", "toolErrors": [], "jobs": null })
    }

    fn list_fields<'a>(&'a self, fields: &mut Fields<'a>) {
        let paths = self.attachments.iter().filter_map(|file| match file {
            Attachment::Path(path) => Some(path),
            _ => None,
        });
        fields.add("text", [&self.text], Use::Prose);
        fields.add("cwd", &self.cwd, Use::Strict);
        fields.add("attachments", paths, Use::Strict);
        fields.route("", self.model.as_ref(), &self.effort);
    }

    fn check(&self, check: &mut Check) {
        if self.attachments.is_empty() && self.text_file.is_none() {
            check.expected("text", &self.text);
        }
    }

    fn needs_host(&self) -> bool {
        true
    }

    fn takes_session(&self) -> bool {
        true
    }
}
