//! Every request that the engine serves, and the questions that it asks the host half. Each is declared once.

mod agents;
mod flows;
mod host;
mod library;
mod runs;

pub use agents::*;
pub use flows::*;
pub use host::*;
pub use library::*;
pub use runs::*;

use crate::protocol::Registry;

pub fn register(registry: &mut Registry) {
    for part in [agents::register, flows::register, host::register, library::register, runs::register] {
        part(registry);
    }
    host::register_questions(registry);
}
