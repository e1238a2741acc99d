//! What each request in [`crate::api`] does.

mod blobs;
mod documents;
mod fleet;
mod forms;
mod history;
mod host;
mod inputs;
mod letters;
mod library;
mod preflight;
mod recovery;
mod routes;
mod sessions;
mod starting;
mod steering;
mod values;

pub use routes::register;
