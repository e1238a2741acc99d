//! Rows that are to be written, as cells under columns.

use std::fmt::Display;

use indexmap::IndexSet;
use turnwise_flow::{Fault, Json, Value, Words, limits, value::Kind, words};

use crate::Stop;

pub(crate) struct Sheet<'a> {
    pub columns: Vec<String>,
    pub rows: &'a [Value],
    stop: &'a Stop,
}

impl<'a> Sheet<'a> {
    /// With no `chosen` columns it has all that the rows have.
    pub fn new(rows: &'a [Value], chosen: &[String], stop: &'a Stop) -> Result<Self, Fault> {
        if let Some(index) = rows.iter().position(|row| row.kind() != Kind::Object) {
            let message = words!(tables.row_not_object, row = index + 1, value = rows[index].beginning(40)?);
            return Err(Fault::new("invalid-value", message));
        }
        let columns = if chosen.is_empty() { columns_of(rows)? } else { chosen.to_vec() };
        if columns.iter().any(|name| name.trim().is_empty()) || (columns.is_empty() && !rows.is_empty()) {
            return Err(Fault::new("invalid-value", words!(tables.blank_key)));
        }
        // Rows that each have keys of their own make a table that grows with the square of their number.
        if columns.len().saturating_mul(rows.len()) > limits::WRITTEN_CELLS {
            let (rows, columns, most) = (rows.len(), columns.len(), limits::WRITTEN_CELLS);
            return Err(Fault::new("too-large", words!(tables.too_many_cells, rows, columns, most)));
        }
        Ok(Self { columns, rows, stop })
    }

    /// Calls `write` with the index and the cells of each row. A cell that the row lacks is `null`.
    pub fn write_rows(&self, mut write: impl FnMut(usize, &[&Json]) -> Result<(), Fault>) -> Result<(), Fault> {
        for (index, row) in self.rows.iter().enumerate() {
            self.stop.check()?;
            let row = row.json()?;
            write(index, &self.columns.iter().map(|name| &row[name]).collect::<Vec<_>>())?;
        }
        Ok(())
    }
}

/// The keys of the rows, in the order in which they first appear. The `error` of rows that failed comes last.
pub fn columns_of(rows: &[Value]) -> Result<Vec<String>, Fault> {
    let mut columns = IndexSet::new();
    let mut with_error = 0;
    let mut add = |key: &String| {
        with_error += usize::from(key == "error");
        if !columns.contains(key) {
            columns.insert(key.clone());
        }
    };
    for row in rows {
        if row.is_small() {
            for key in row.json()?.as_object().into_iter().flat_map(|fields| fields.keys()) {
                add(key);
            }
        } else {
            for key in row.fields()?.unwrap_or_default().keys() {
                add(key);
            }
        }
    }
    let mut columns: Vec<String> = columns.into_iter().collect();
    columns.sort_by_key(|name| name == "error" && with_error < rows.len());
    Ok(columns)
}

pub(crate) fn unwritable(error: impl Display) -> Fault {
    Fault::new("save-failed", Words::verbatim(error.to_string()))
}
