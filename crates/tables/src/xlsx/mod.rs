//! Excel's workbooks.

mod cells;
mod read;
mod write;

pub(crate) use read::read;
pub(crate) use write::write;

/// Excel keeps 15 digits of a number, so from here on it rounds whole numbers.
const ROUNDED_FROM: f64 = 1e15;
