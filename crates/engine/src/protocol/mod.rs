//! JSON-RPC as the engine speaks it. Nothing here knows what any request does.

mod link;
mod method;
mod registry;
pub(crate) mod rivals;
mod typescript;

pub(crate) use link::{CLOSED, Link, Server, closed};
pub(crate) use method::{Answer, Answers, Raw, decode, decode_request, encode};
pub use method::{Method, Serve};
pub use registry::Registry;
pub(crate) use registry::Route;
