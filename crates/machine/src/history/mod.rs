//! What a run has done, and what follows from that.
//!
//! The [`Ledger`] holds the run's records and notes each change for the next commit. The [`Path`] is derived from them:
//! which steps may start, and which values each visit sees.

mod ledger;
mod path;
pub(crate) mod rewind;

pub(crate) use ledger::{Ledger, admit};
pub(crate) use path::Path;
