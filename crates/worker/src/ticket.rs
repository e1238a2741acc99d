//! What a link and a worker send each other through Temporal.
//!
//! A [`Ticket`] and a [`Receipt`] keep their shapes in every version, so that two versions can tell that they differ.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use turnwise_engine::jobs::{Ended, Task};
use turnwise_flow::{Fault, Span, words};

use crate::files::{Returned, Sent};

/// A longer order or report is left in the files' store. Temporal warns of payloads from 256 KiB, and escaping can
/// double a text.
pub const INLINE_BYTES: usize = 96 * 1024;

#[derive(Serialize, Deserialize)]
pub struct Ticket {
    pub protocol: u32,
    pub id: String,
    pub queue: String,
    /// How long the worker may be silent.
    pub heartbeat: Span,
    /// The JSON of an [`Order`], if it is short.
    pub order: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    pub protocol: u32,
    pub version: String,
    pub worker: String,
    /// The JSON of a [`Report`], if it is short and this worker made it.
    pub report: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub task: Task,
    pub files: Sent,
}

/// How a job ended.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    /// The worker that began it.
    pub worker: Option<String>,
    pub ended: Ended,
    pub files: Option<Returned>,
}

impl From<Fault> for Report {
    fn from(fault: Fault) -> Self {
        Self { ended: fault.into(), ..Self::default() }
    }
}

impl Report {
    pub fn has_fault(&self, code: &str) -> bool {
        self.ended.fault.as_ref().is_some_and(|fault| fault.code == code)
    }
}

pub fn cancelled() -> Fault {
    Fault::new("cancelled", words!(commands.cancelled))
}

pub fn to_json(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("every key of these messages is a text")
}

pub fn from_json<T: DeserializeOwned>(json: &[u8]) -> Result<T, Fault> {
    serde_json::from_slice(json)
        .map_err(|error| Fault::new("worker-version", words!(workers.unreadable, error = error.to_string())))
}
