use std::fmt;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Fault, StepId, Words, words};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The flow cannot run.
    Error,
    Warning,
}

/// Something wrong with a flow, and where.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, TS)]
#[ts(optional_fields)]
pub struct Problem {
    pub severity: Severity,
    pub code: String,
    #[serde(flatten)]
    pub message: Words,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<StepId>,
    /// The ids of the steps around `step`, from the outside in. Absent for one of the flow's own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub within: Option<Box<[StepId]>>,
    /// A field of the step, or else of the flow. Nested ones are dotted, as in `if.regex`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub column: Option<u32>,
}

impl Problem {
    pub fn error(code: impl Into<String>, message: Words) -> Self {
        let code = code.into();
        Self {
            severity: Severity::Error,
            code,
            message,
            step: None,
            within: None,
            field: None,
            line: None,
            column: None,
        }
    }

    pub fn warning(code: impl Into<String>, message: Words) -> Self {
        Self { severity: Severity::Warning, ..Self::error(code, message) }
    }

    pub fn in_step(self, step: impl Into<StepId>) -> Self {
        Self { step: Some(step.into()), ..self }
    }

    pub fn inside(self, within: &[StepId]) -> Self {
        Self { within: (!within.is_empty()).then(|| within.into()), ..self }
    }

    /// Its step's id after those of the steps around it, as in `label/verify`.
    pub fn step_path(&self) -> Option<String> {
        let around = self.within.iter().flatten().map(String::as_str);
        Some(around.chain([self.step.as_deref()?]).collect::<Vec<_>>().join("/"))
    }

    pub fn in_field(self, field: impl Into<String>) -> Self {
        Self { field: Some(field.into()), ..self }
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// The message, after the step and the field that it is about.
    pub fn described(&self) -> Words {
        let message = &self.message;
        match (&self.step_path(), &self.field) {
            (Some(step), Some(field)) => words!(checks.in_step_and_field, step, field, message),
            (Some(step), None) => words!(checks.in_step, step, message),
            (None, Some(field)) => words!(checks.in_field, field, message),
            (None, None) => message.clone(),
        }
    }
}

impl From<Fault> for Problem {
    fn from(fault: Fault) -> Self {
        Self::error(fault.code, fault.message)
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.described().fmt(out)
    }
}

/// ` (did you mean `x`?)`, or nothing if no known word is close.
pub(crate) fn suggestion<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Words {
    // Bounded, so that many typos in a huge flow stay cheap.
    const CANDIDATES: usize = 200;
    const LONGEST: usize = 64;
    if written.len() > LONGEST {
        return Words::default();
    }
    let written = written.to_lowercase();
    known
        .into_iter()
        .take(CANDIDATES)
        .filter(|word| word.len().abs_diff(written.len()) <= 3)
        .map(|word| (strsim::osa_distance(&written, &word.to_lowercase()), word))
        .filter(|(distance, _)| *distance <= written.chars().count().div_ceil(3))
        .min_by_key(|(distance, _)| *distance)
        .map_or_else(Words::default, |(_, word)| words!(checks.did_you_mean, word))
}
