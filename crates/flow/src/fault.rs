use serde::{Deserialize, Serialize};
use ts_rs::TS;

/// Anything that went wrong, as users see it: a stable code (listed in docs/errors.md) and a sentence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub code: String,
    pub message: String,
}

impl Fault {
    pub fn new(code: impl Into<String>, message: impl Into<String>) -> Self {
        Self { code: code.into(), message: message.into() }
    }
}
