//! The loop that commits and then acts, and the requests it serves. It runs on a current-thread runtime.

mod acting;
pub mod api;
mod effects;
mod engine;
pub mod files;
mod host;
pub mod library;
mod link;
mod ownership;
mod peers;
pub mod protocol;
mod scratch;
mod serve;
mod settings;
mod watch;

use std::time::{SystemTime, UNIX_EPOCH};

pub use engine::Engine;
pub use peers::Invitation;
pub use protocol::Handler;
use turnwise_machine::Millis;
pub use watch::{Topic, Watch};

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}

/// Twelve random letters and digits.
fn random_id() -> String {
    let bits = uuid::Uuid::new_v4().as_u128();
    (0..12).filter_map(|place| char::from_digit((bits / 36u128.pow(place) % 36) as u32, 36)).collect()
}
