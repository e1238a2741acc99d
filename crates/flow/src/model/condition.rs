use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{StepId, is_default};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(deny_unknown_fields)]
#[schemars(transform = super::json_schema::condition)]
pub struct Condition {
    #[serde(flatten)]
    pub test: Test,
    #[serde(default, skip_serializing_if = "is_default")]
    pub negate: bool,
    /// Take the test's text as written, and fill no placeholders in it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub literal: bool,
    /// The step whose output is read. By default, `last`.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(optional)]
    pub of: Option<StepId>,
    /// For `judge`: ask in a bare model call on that output, and leave the conversation alone.
    #[serde(default, skip_serializing_if = "is_default")]
    pub aside: bool,
    /// For `judge`: give the statement and the reply as the step's `text`, for the conditions that follow to read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub as_output: bool,
    /// For `judge`: the model to ask.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(optional)]
    pub model: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "snake_case")]
pub enum Test {
    Always(bool),
    /// A JavaScript pattern, with the multiline flag.
    Regex(String),
    Contains(String),
    /// Text that begins or ends a line; blank means `[[FLOW:DONE]]`.
    Marker(String),
    ToolFailed(bool),
    LastFailed(bool),
    /// A statement that a model answers with YES or NO.
    Judge(String),
    Expr(String),
}

impl From<Test> for Condition {
    fn from(test: Test) -> Self {
        Self { test, negate: false, literal: false, of: None, aside: false, as_output: false, model: None }
    }
}
