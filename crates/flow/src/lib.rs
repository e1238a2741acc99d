//! What a flow is: steps, conditions, values, file format and validation. No I/O.

mod fault;
mod model;
mod scope;

pub use fault::Fault;
pub use model::*;
pub use scope::Scope;

pub type Json = serde_json::Value;
/// A value that many steps read without copying it.
pub type Shared = std::sync::Arc<Json>;
