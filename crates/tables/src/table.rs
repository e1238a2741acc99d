//! Giving a grid's cells the names of their columns.

use std::collections::HashMap;

use turnwise_flow::{Fault, Json, Layout, Map, Value, Words, template::print, words};

use crate::{
    Stop,
    cell::column_letters,
    grid::{Grid, Row, is_filled},
    header,
};

#[derive(Debug, Default, PartialEq)]
pub struct Table {
    /// The text of the rows above the header, one a line.
    pub title: String,
    pub columns: Vec<String>,
    pub rows: Vec<Record>,
}

#[derive(Debug, PartialEq)]
pub struct Record {
    /// Its row in a sheet, or the line on which it begins. The first is 1.
    pub number: usize,
    /// An object with a key for each column. A line of JSON Lines may be any value.
    pub fields: Value,
}

/// The columns' names by their index in a row. A column that has none holds nothing, and is left out.
type ColumnNames = Vec<(usize, String)>;

impl Table {
    pub(crate) fn of(mut grid: Grid, layout: &Layout, stop: &Stop) -> Result<Self, Fault> {
        if grid.rows.is_empty() {
            return Ok(Self { columns: layout.columns.clone(), ..Self::default() });
        }
        let header_index = header::find(&grid, layout)?;
        let body = grid.rows.split_off(header_index.map_or(0, |index| index + 1));
        let header = grid.rows.pop();
        let title = grid.rows.iter().map(Row::text).collect::<Vec<_>>().join("\n");
        if grid.is_delimited && !layout.ragged {
            check_lengths(header.as_ref(), &body, layout)?;
        }
        let names = match &layout.columns[..] {
            [] => own_names(header.as_ref(), &body, grid.is_delimited, layout)?,
            given => given_names(given, header.as_ref(), &body, grid.is_delimited, layout)?,
        };
        check_distinct(&names, layout)?;

        let name_bytes = names.iter().map(|(_, name)| name.len()).sum::<usize>();
        grid.room.forget_cells();
        grid.room.take(names.len().saturating_mul(body.len()), name_bytes.saturating_mul(body.len()))?;
        let mut rows = Vec::with_capacity(body.len());
        for Row { number, mut cells, .. } in body {
            stop.check()?;
            let mut fields = Map::with_capacity(names.len());
            for (index, name) in &names {
                fields.insert(name.clone(), cells.get_mut(*index).map_or_else(|| "".into(), Json::take));
            }
            rows.push(Record { number, fields: Value::from(fields).into_item(rows.len()) });
        }
        Ok(Self { title, columns: names.into_iter().map(|(_, name)| name).collect(), rows })
    }
}

fn unclear(message: Words) -> Fault {
    Fault::new("unclear-table", message)
}

/// A row of another length has likely lost a cell or has a stray delimiter, and then its cells are in wrong columns.
fn check_lengths(header: Option<&Row>, body: &[Row], layout: &Layout) -> Result<(), Fault> {
    let Some(first) = header.or(body.first()) else { return Ok(()) };
    let most = first.cells.len().max(layout.columns.len());
    let least = if header.is_some() { first.end() } else { first.cells.len() };
    match body.iter().find(|row| row.cells.len() < least || row.end() > most) {
        None => Ok(()),
        Some(row) => Err(unclear(words!(
            tables.ragged,
            row = row.number,
            count = row.cells.len(),
            first = first.number,
            expected = first.cells.len(),
            dashes = layout.dashes
        ))),
    }
}

/// For each column, the number of the first row that has something in it.
fn first_uses<'a>(rows: impl IntoIterator<Item = &'a Row>) -> Vec<Option<usize>> {
    let mut uses = Vec::new();
    for row in rows {
        uses.resize(uses.len().max(row.end()), None);
        for (first, _) in uses.iter_mut().zip(&row.cells).filter(|(_, cell)| is_filled(cell)) {
            first.get_or_insert(row.number);
        }
    }
    uses
}

/// The names in the header, or else the columns' letters.
fn own_names(header: Option<&Row>, body: &[Row], is_delimited: bool, layout: &Layout) -> Result<ColumnNames, Fault> {
    let uses = first_uses(body);
    let Some(header) = header else { return Ok((0..uses.len()).map(|index| (index, column_letters(index))).collect()) };
    let mut names = ColumnNames::new();
    for index in 0..uses.len().max(header.end()) {
        let written = header.cells.get(index).map(print).unwrap_or_default();
        // Spaces around a name cannot be seen, so they are meant only inside quotes.
        let name = if is_delimited && header.stands_out { &written } else { written.trim() };
        match uses.get(index).copied().flatten() {
            _ if !name.is_empty() => names.push((index, name.to_owned())),
            None => {}
            Some(_) if layout.ragged => names.push((index, column_letters(index))),
            Some(row) => {
                let column = column_letters(index);
                let message = words!(tables.no_name, column, header = header.number, row, dashes = layout.dashes);
                return Err(unclear(message));
            }
        }
    }
    Ok(names)
}

fn given_names(
    given: &[String],
    header: Option<&Row>,
    body: &[Row],
    is_delimited: bool,
    layout: &Layout,
) -> Result<ColumnNames, Fault> {
    let uses = first_uses(header.into_iter().chain(body));
    // A table may stand anywhere in its sheet.
    let start = if is_delimited { 0 } else { uses.iter().position(Option::is_some).unwrap_or(0) };
    let count = uses.len() - start;
    if count > given.len() && !layout.ragged {
        return Err(unclear(words!(tables.too_few_names, count, given = given.len(), dashes = layout.dashes)));
    }
    let further = (start + given.len()..uses.len()).map(column_letters);
    Ok((start..).zip(given.iter().cloned().chain(further)).collect())
}

fn check_distinct(names: &ColumnNames, layout: &Layout) -> Result<(), Fault> {
    let mut seen = HashMap::new();
    for (index, name) in names {
        if let Some(earlier) = seen.insert(name, *index) {
            let (first, second) = (column_letters(earlier), column_letters(*index));
            return Err(unclear(words!(tables.same_name, first, second, name, dashes = layout.dashes)));
        }
    }
    Ok(())
}
