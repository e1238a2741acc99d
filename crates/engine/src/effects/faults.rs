//! The ways in which any effect may be cut short.

use turnwise_flow::{Fault, Words, limits};

/// The most that a command may print or a server may send. A step's output holds it twice.
pub const MAX_BYTES: usize = limits::OUTPUT_BYTES / 2 - (2 << 20);

pub fn cancelled(message: Words) -> Fault {
    Fault::new("cancelled", message)
}

/// The message is given the limit in MiB.
pub fn too_large(message: fn(usize) -> Words) -> Fault {
    Fault::new("output-too-large", message(MAX_BYTES >> 20))
}
