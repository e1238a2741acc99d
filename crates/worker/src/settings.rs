//! The variables that a worker and a link read.

use std::{env, path::Path};

use turnwise_flow::{Fault, Span, Words, words};

use crate::files::Files;

const DEFAULT_HEARTBEAT: Span = Span { millis: 30_000 };
const LEAST_HEARTBEAT: Span = Span { millis: 2_000 };
const MOST_HEARTBEAT: Span = Span { millis: 24 * 3_600_000 };

/// A blank variable counts as unset.
fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn wrong(message: Words) -> Fault {
    Fault::new("workers-unavailable", message)
}

pub fn temporal_address() -> Result<String, Fault> {
    variable("TURNWISE_TEMPORAL").ok_or_else(|| wrong(words!(workers.no_temporal)))
}

/// `home` is where this process keeps its snapshots.
pub fn files(home: &Path) -> Result<Files, Fault> {
    Files::open(&variable("TURNWISE_FILES").ok_or_else(|| wrong(words!(workers.no_files)))?, home)
}

/// How long a worker may be silent.
pub fn heartbeat() -> Result<Span, Fault> {
    let Some(written) = variable("TURNWISE_HEARTBEAT") else { return Ok(DEFAULT_HEARTBEAT) };
    let span = written.parse().ok().filter(|span| (LEAST_HEARTBEAT..=MOST_HEARTBEAT).contains(span));
    span.ok_or_else(|| wrong(words!(workers.wrong_heartbeat, written)))
}
