//! The variables that a worker and a link read.

use std::path::Path;

use turnwise_engine::jobs::settings::{files_url, unavailable, variable};
use turnwise_flow::{Fault, Span, words};

use crate::files::Files;

const DEFAULT_HEARTBEAT: Span = Span { millis: 30_000 };
const LEAST_HEARTBEAT: Span = Span { millis: 2_000 };
const MOST_HEARTBEAT: Span = Span { millis: 24 * 3_600_000 };

/// `home` is where this process keeps its snapshots.
pub fn files(home: &Path) -> Result<Files, Fault> {
    Files::open(&files_url()?, home)
}

/// How long a worker may be silent.
pub fn heartbeat() -> Result<Span, Fault> {
    let Some(written) = variable("TURNWISE_HEARTBEAT") else { return Ok(DEFAULT_HEARTBEAT) };
    let span = written.parse().ok().filter(|span| (LEAST_HEARTBEAT..=MOST_HEARTBEAT).contains(span));
    span.ok_or_else(|| unavailable(words!(workers.wrong_heartbeat, written)))
}
