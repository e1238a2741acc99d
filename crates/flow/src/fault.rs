use serde::{Deserialize, Serialize};
use ts_rs::TS;
use turnwise_words::{Argument, Language, Value, Words};

/// Anything that went wrong, as users see it: a stable code (listed in docs/errors.md) and a sentence.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, TS, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    pub code: String,
    #[serde(flatten)]
    pub message: Words,
}

impl Fault {
    pub fn new(code: impl Into<String>, message: Words) -> Self {
        Self { code: code.into(), message }
    }

    /// The same fault, with the place that it is about before its message.
    pub fn within(self, place: impl Argument) -> Self {
        Self { message: self.message.within(place), ..self }
    }

    /// For a value that a flow or a program reads, which has only `code` and `message`.
    pub fn in_english(&self) -> Self {
        Self::new(&self.code, Words::verbatim(self.message.as_str()))
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code.as_ref()
    }
}

impl Argument for Fault {
    fn value(&self, language: Language) -> Value<'_> {
        self.message.value(language)
    }
}

/// The codes that the program itself acts on. A fault's code stays a text, since DSH and older stores have others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::AsRefStr)]
pub enum Code {
    #[strum(serialize = "alias-taken")]
    AliasTaken,
    #[strum(serialize = "budget")]
    Budget,
    #[strum(serialize = "cancelled")]
    Cancelled,
    #[strum(serialize = "command-failed")]
    CommandFailed,
    #[strum(serialize = "conflict")]
    Conflict,
    #[strum(serialize = "exit-status")]
    ExitStatus,
    #[strum(serialize = "expression-failed")]
    ExpressionFailed,
    #[strum(serialize = "expression-too-slow")]
    ExpressionTooSlow,
    #[strum(serialize = "failed")]
    Failed,
    #[strum(serialize = "fetch-failed")]
    FetchFailed,
    #[strum(serialize = "http-status")]
    HttpStatus,
    #[strum(serialize = "interrupted")]
    Interrupted,
    #[strum(serialize = "job-lost")]
    JobLost,
    #[strum(serialize = "job-unreached")]
    JobUnreached,
    #[strum(serialize = "missing-file")]
    MissingFile,
    #[strum(serialize = "missing-value")]
    MissingValue,
    #[strum(serialize = "no-session")]
    NoSession,
    #[strum(serialize = "not-found")]
    NotFound,
    #[strum(serialize = "not-running")]
    NotRunning,
    #[strum(serialize = "nothing-to-resume")]
    NothingToResume,
    #[strum(serialize = "pattern-too-slow")]
    PatternTooSlow,
    #[strum(serialize = "store-damaged")]
    StoreDamaged,
    #[strum(serialize = "too-large")]
    TooLarge,
    #[strum(serialize = "turn-blocked")]
    TurnBlocked,
    #[strum(serialize = "unknown-flow")]
    UnknownFlow,
    /// DSH's own.
    #[strum(serialize = "ACTIVATION_LIMIT_REACHED")]
    NoRoomForSubagent,
}

impl From<Code> for String {
    fn from(code: Code) -> Self {
        code.as_ref().to_owned()
    }
}
