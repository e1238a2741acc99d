//! What the engines on one store must agree on.

mod ownership;

pub use ownership::Coordination;
pub(crate) use ownership::takes_dsh;
