//! The loop that commits and then acts, and the requests it serves.

pub mod api;
pub mod effects;
pub mod protocol;
