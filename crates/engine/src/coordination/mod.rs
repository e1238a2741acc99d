//! What the engines on one store must agree on.

mod blame;
mod ownership;
pub(crate) mod trail;

pub use ownership::Coordination;
pub(crate) use ownership::takes_dsh;
