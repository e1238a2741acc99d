//! What `turnwise` and `turnwise-worker` share in a terminal.

pub mod help;
mod signals;

pub use signals::Signals;
