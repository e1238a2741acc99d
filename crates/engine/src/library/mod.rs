//! The library: named flows with drafts and published versions, and the flows in a workspace's `.turnwise/` folder.

mod edit;
mod files;
mod import;
mod read;
mod records;
mod resolve;
mod shipped;
#[cfg(test)]
mod tests;
mod versions;
mod workspace;

pub use import::{Arrival, FoundFlow, FoundVersion};
pub use records::Library;
pub(crate) use resolve::Keep;
