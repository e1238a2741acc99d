//! Snapshots of a folder: what changed in it, taking that back, merging changes, isolated copies, and travel to workers.
//!
//! Files are kept in a private Git repository. This crate reads and writes the folder itself and gives Git only bytes,
//! so no line end is converted and nothing that a repository configures is run. Every call blocks, and is safe beside
//! other threads and processes.

mod branch;
mod checkout;
mod combine;
mod copies;
mod diff;
mod disk;
mod error;
mod git;
mod ignore;
mod import;
mod keeping;
mod merge;
mod moved_in;
mod paths;
mod record;
mod repository;
mod sharing;
mod snapshot;
mod spelling;
mod travel;
mod vault;
mod walk;
mod written;

pub use branch::Committed;
pub use copies::{CopyRequest, IsolatedCopy};
pub use diff::{ChangeKind, ChangedFile, Patch, PatchOptions};
pub use error::{Error, Result};
pub use merge::Merged;
pub use repository::{git_state, in_repository};
pub use snapshot::{Change, Snapshot};
pub use travel::{Bucket, FILES_MISSING, JobChanges, JobFolder, JobRequest, Object, Parcel, Piece};
pub use vault::Snapshots;
