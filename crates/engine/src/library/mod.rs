//! The library: named flows with drafts and published versions, and the flows in a workspace's `.turnwise/` folder.

mod edit;
mod export;
mod files;
mod import;
mod namesakes;
mod published_calls;
mod queues;
mod read;
mod records;
mod resolve;
mod shipped;
#[cfg(test)]
mod tests;
mod uploads;
mod versions;
mod workspace;

pub use import::{FoundFlow, FoundVersion, ImportedFlow};
pub(crate) use namesakes::ids_for;
pub use records::Library;
pub(crate) use resolve::Keep;
