//! What a run has done, and what follows from that.
//!
//! The [`Ledger`] holds the run's records and notes each change for the next commit. The [`Path`] is derived from them:
//! which steps may start, and which values each visit sees.

mod admission;
mod asks;
mod counts;
mod crowds;
mod errors;
mod ledger;
mod meter;
mod path;
mod places;
pub(crate) mod rewind;
mod surroundings;

pub(crate) use admission::admit;
pub(crate) use ledger::Ledger;
pub(crate) use path::{LETTERS, Path};
pub(crate) use surroundings::Surroundings;
