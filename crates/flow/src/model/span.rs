use std::{fmt, str::FromStr, time::Duration};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{Fault, Words, words};

/// A length of time, written like `500ms`, `90s` or `1h 30m`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, TS)]
#[serde(try_from = "String", into = "String")]
#[ts(type = "string")]
pub struct Span {
    pub millis: u64,
}

impl FromStr for Span {
    type Err = Fault;

    fn from_str(text: &str) -> Result<Self, Fault> {
        let refuse = |why| Fault::new("invalid-field", why);
        let duration = humantime::parse_duration(text.trim()).map_err(|_| refuse(not_a_time(text.trim())))?;
        let millis = u64::try_from(duration.as_millis()).map_err(|_| refuse(words!(values.too_long_a_time, text)))?;
        Ok(Self { millis })
    }
}

fn not_a_time(text: &str) -> Words {
    let remedy = if text.starts_with('-') {
        words!(values.time_negative)
    } else if text.parse().is_ok_and(f64::is_finite) {
        words!(values.time_without_unit, text)
    } else {
        words!(values.time_units)
    };
    words!(values.not_a_time, text, remedy)
}

impl fmt::Display for Span {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(Duration::from_millis(self.millis)).fmt(out)
    }
}

impl TryFrom<String> for Span {
    type Error = Fault;

    fn try_from(text: String) -> Result<Self, Fault> {
        text.parse()
    }
}

impl From<Span> for String {
    fn from(span: Span) -> Self {
        span.to_string()
    }
}
