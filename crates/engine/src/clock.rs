//! The time of day.

use std::time::{SystemTime, UNIX_EPOCH};

use turnwise_machine::Millis;

pub fn now() -> Millis {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as Millis)
}
