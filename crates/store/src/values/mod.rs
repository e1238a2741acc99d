//! Large values, each stored once by its hash.
//!
//! A small value is written where it occurs, as JSON. In place of a large one stands a reference, and its outermost
//! level is stored as text: a text as it is, a list or an object with one item or field a line, each again JSON or a
//! reference. That text is cut into **pieces** at places that its content decides, so a list or a text that has grown
//! shares all but its newest pieces with the one that it grew from.

mod format_1;
mod reader;
mod reference;
mod writer;

pub(crate) use format_1::move_into_pieces;
pub(crate) use reader::Reader;
use rusqlite::{Row, params};
use turnwise_flow::Value;
use turnwise_machine::Millis;
pub(crate) use writer::Writer;

use crate::{Store, StoreError};

/// What the body of a piece holds. The numbers are stored.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    Text = 0,
    Lines = 1,
    /// The hashes of the pieces that it is made of, in order.
    Index = 2,
}

impl Store {
    /// Reads a column that holds a value, and none of the pieces that it refers to. NULL is no value.
    pub(crate) fn value_in(&self, row: &Row, column: usize) -> Result<Option<Value>, StoreError> {
        let written = row.get_ref(column)?.as_str_or_null().map_err(rusqlite::Error::from)?;
        written.map(|written| reference::read(written, &self.source)).transpose()
    }

    /// Stores values for a run that is about to start. They then take no memory, and outlast the runs that they came
    /// from.
    pub fn keep_for(&self, run: &str, values: &[Value], now: Millis) -> Result<(), StoreError> {
        self.atomically(|_| {
            self.execute("INSERT OR IGNORE INTO expected_runs VALUES (?, ?)", params![run, now as i64])?;
            let mut writer = Writer::new(&self.db);
            for value in values.iter().filter(|value| value.as_small().is_none()) {
                writer.write(run, value)?;
            }
            if writer.wrote_dangling_reference {
                return Err(StoreError::ValueGone);
            }
            self.unload_after_commit(values);
            Ok(())
        })
    }

    /// Frees the memory of values that have just been written, once their reader can see them.
    pub(crate) fn unload_after_commit<'a>(&self, values: impl IntoIterator<Item = &'a Value>) {
        self.uncommitted.borrow_mut().extend(values.into_iter().filter(|value| value.as_small().is_none()).cloned());
    }
}
