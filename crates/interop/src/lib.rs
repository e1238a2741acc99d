//! Translations for the five plugins that Turnwise replaces: their files, routes, tools and service.
//!
//! Each is turned into requests to the engine. This crate keeps no state of its own, and cannot reach the store.
//!
//! - [`OldPlugins`] is the engine's translator. It adds dsh-pipeline's tools, and imports both plugins' files.
//! - [`register`] adds the requests in [`api`]: the old HTTP routes, the `pipeline` service and the switch-over.
//! - [`read_file`] translates a file without an engine.
//!
//! ```
//! let graph = r#"{"nodes": [{"id": "ask", "kind": "prompt", "text": "Hello"}], "edges": []}"#;
//! let found = turnwise_interop::read_file("greeting.json", graph).unwrap();
//! assert!(found[0].source.parse().flow.unwrap().steps.contains_key("ask"));
//! ```

pub mod api;
mod files;
mod flow_queue;
mod ids;
mod pipeline;
mod report;
mod routes;

mod sweep;
mod switch;
mod translator;

pub use files::read_file;
pub use sweep::FILE_BYTES;
pub use translator::{OldPlugins, register};
