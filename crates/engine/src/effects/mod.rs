//! Commands, HTTP requests and long calculations: the effects that the engine carries out itself. They keep no time: a
//! time-out arrives as `cancel`.

mod calculate;
mod capture;
mod exec;
mod fetch;
mod launch;
mod secrets;
#[cfg(all(test, unix))]
mod tests;
mod tree;

pub use calculate::calculate;
pub use exec::exec;
pub use fetch::fetch;
use turnwise_flow::{Fault, limits};
use turnwise_machine::Finished;

/// The most that a command may print or a server may send. A step's output holds it twice.
const MAX_BYTES: usize = limits::OUTPUT_BYTES / 2 - (2 << 20);

fn cancelled(what: &str) -> Fault {
    Fault::new("cancelled", format!("{what} was cancelled"))
}

fn too_large(what: &str, remedy: &str) -> Fault {
    Fault::new("output-too-large", format!("{what} more than {} MiB; {remedy}", MAX_BYTES >> 20))
}
