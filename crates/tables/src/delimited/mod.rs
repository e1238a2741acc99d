//! CSV and TSV.

mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

/// The delimiters that are tried when none is stated.
const DELIMITERS: [u8; 4] = *b",;\t|";
