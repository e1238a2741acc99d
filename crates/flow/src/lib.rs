//! What a flow is: steps, conditions, values, file format and validation. No I/O.

mod cache;
mod calculation;
pub mod condition;
pub mod control;
pub mod effect;
pub mod expr;
mod fault;
pub mod file;
pub mod guard;
pub mod imported;
pub mod judge;
mod kinds;
pub mod limits;
pub mod marker;
mod model;
pub mod number;
pub mod pattern;
mod problem;
pub mod reference;
pub mod reply;
pub mod review;
pub mod route;
pub mod schema;
mod scope;
pub mod sealed;
pub mod template;
mod validate;
pub mod value;

pub use calculation::{Calculated, Operands};
pub use control::{Control, Graph};
pub use effect::{Process, Request, Shell};
pub use fault::{Code, Fault};
pub use file::Parsed;
pub use kinds::*;
pub use limits::Effort;
pub use model::*;
pub use problem::{Problem, Severity};
pub use reference::Reference;
pub use review::Verdict;
pub use route::Route;
pub use scope::Scope;
pub use sealed::Sealed;
pub use validate::validate;
pub use value::Value;

pub type Json = serde_json::Value;
pub type Map = serde_json::Map<String, Json>;
/// JSON that is handed on without copying it.
pub type Shared = std::sync::Arc<Json>;
