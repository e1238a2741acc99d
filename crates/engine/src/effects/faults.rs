//! The ways in which any effect may be cut short.

use turnwise_flow::{Fault, limits};

/// The most that a command may print or a server may send. A step's output holds it twice.
pub const MAX_BYTES: usize = limits::OUTPUT_BYTES / 2 - (2 << 20);

pub fn cancelled(what: &str) -> Fault {
    Fault::new("cancelled", format!("{what} was cancelled"))
}

pub fn too_large(what: &str, remedy: &str) -> Fault {
    Fault::new("output-too-large", format!("{what} more than {} MiB; {remedy}", MAX_BYTES >> 20))
}
