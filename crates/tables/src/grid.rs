//! The cells of a file, before it is known which row names the columns.

use turnwise_flow::{Fault, Json, limits, template::print, words};

use crate::cell::looks_like_value;

pub(crate) struct Grid {
    /// Without the blank ones.
    pub rows: Vec<Row>,
    /// It is from a CSV or TSV file, where each row has its own number of cells. A sheet's rows have no end.
    pub is_delimited: bool,
    pub room: Room,
}

pub(crate) struct Row {
    /// Its row in a sheet, or the line on which it begins. The first is 1.
    pub number: usize,
    /// An empty cell is empty text.
    pub cells: Vec<Json>,
    pub follows_blank: bool,
    /// It is in quotes or in bold, as `write` leaves a header that could be mistaken.
    pub stands_out: bool,
}

pub(crate) fn is_filled(cell: &Json) -> bool {
    cell.as_str().is_none_or(|text| !text.is_empty())
}

impl Row {
    /// How many of its cells hold something.
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| is_filled(cell)).count()
    }

    /// The index of the first cell that holds something.
    pub fn start(&self) -> usize {
        self.cells.iter().position(is_filled).unwrap_or(0)
    }

    /// The index after the last one.
    pub fn end(&self) -> usize {
        self.cells.iter().rposition(is_filled).map_or(0, |last| last + 1)
    }

    pub fn first_value(&self) -> Option<&Json> {
        self.cells.iter().find(|cell| cell.is_boolean() || looks_like_value(&print(cell)))
    }

    pub fn text(&self) -> String {
        self.cells.iter().filter(|cell| is_filled(cell)).map(print).collect::<Vec<_>>().join(" ")
    }
}

/// What a table has taken so far. A small file can stand for a huge table, so each part is counted before it is made.
#[derive(Default)]
pub(crate) struct Room {
    cells: usize,
    bytes: usize,
}

impl Room {
    pub fn take(&mut self, cells: usize, bytes: usize) -> Result<(), Fault> {
        self.cells += cells;
        self.bytes += bytes;
        if self.cells <= limits::TABLE_CELLS && self.bytes <= limits::TABLE_BYTES {
            return Ok(());
        }
        let message = words!(tables.too_large, cells = limits::TABLE_CELLS, mebibytes = limits::TABLE_BYTES >> 20);
        Err(Fault::new("too-large", message))
    }

    /// The cells of a grid become those of its table, and are counted anew.
    pub fn forget_cells(&mut self) {
        self.cells = 0;
    }
}
