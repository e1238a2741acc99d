//! Commands, HTTP requests and long calculations: the effects that the engine carries out itself. They keep no time: a
//! time-out arrives as `cancel`.

mod calculate;
mod capture;
mod client;
mod download;
mod environment;
mod exec;
mod fetch;
mod launch;
mod reply;
mod secrets;
#[cfg(all(test, unix))]
mod tests;
mod tree;

use std::ffi::OsStr;

pub use calculate::calculate;
pub use exec::exec;
pub use fetch::fetch;
use turnwise_flow::{Fault, limits};
use turnwise_machine::Finished;

/// The most that a command may print or a server may send. A step's output holds it twice.
const MAX_BYTES: usize = limits::OUTPUT_BYTES / 2 - (2 << 20);

/// Windows ignores case in the names of environment variables.
fn is_same_variable(one: impl AsRef<OsStr>, other: &str) -> bool {
    if cfg!(windows) { one.as_ref().eq_ignore_ascii_case(other) } else { one.as_ref() == other }
}

fn cancelled(what: &str) -> Fault {
    Fault::new("cancelled", format!("{what} was cancelled"))
}

fn too_large(what: &str, remedy: &str) -> Fault {
    Fault::new("output-too-large", format!("{what} more than {} MiB; {remedy}", MAX_BYTES >> 20))
}
