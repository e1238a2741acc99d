//! dsh-pipeline: its node form, files, records, service and routes, translated onto the library and runs.

mod caller;
mod compile;
mod fields;
pub mod file;
mod history;
pub mod nodes;
mod records;
pub mod routes;
mod runs;
mod service;
pub mod tools;
