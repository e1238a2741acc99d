//! What a program and its calculator say to each other: one line of JSON at a time, and at last an exit status.

use std::io::{self, BufRead, Write};

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use turnwise_flow::{
    Fault,
    guard::{Limits, Stopped},
    value::Hash,
};

use crate::loans::Packed;

pub const ARGUMENT: &str = "--calculator";

pub const OUT_OF_TIME: i32 = 71;
pub const OUT_OF_MEMORY: i32 = 72;

#[derive(Serialize, Deserialize)]
pub enum ToChild<Job> {
    Do {
        job: Job,
        operand: Packed,
        limits: Limits,
        /// The values that were lent for earlier jobs can no longer be read.
        forget: bool,
    },
    Content(Result<Packed, Fault>),
}

#[derive(Serialize, Deserialize)]
pub enum ToParent {
    /// Asks for the content of a value that was lent.
    Read(Hash),
    Done(Result<Result<Packed, Fault>, Stopped>),
}

pub fn send(mut to: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)?;
    to.flush()
}

pub fn receive<T: DeserializeOwned>(mut from: impl BufRead) -> io::Result<T> {
    let mut line = Vec::new();
    from.read_until(b'\n', &mut line)?;
    Ok(serde_json::from_slice(&line)?)
}
