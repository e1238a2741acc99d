//! Finding the row that names the columns.

use turnwise_flow::{Fault, HeaderRow, Layout, template::print, value::beginning, words};

use crate::grid::{Grid, Row};

/// How many rows are looked at.
const SAMPLE: usize = 200;
/// How many rows may stand above a header whose row is not stated, with and without a blank row below them.
const NOTES: usize = 20;
const TITLES: usize = 3;

/// Its index among the grid's rows, of which there must be one. `None` if the layout says that there is no header.
pub(crate) fn find(grid: &Grid, layout: &Layout) -> Result<Option<usize>, Fault> {
    match layout.header {
        Some(HeaderRow::Present(is_present)) => Ok(is_present.then_some(0)),
        Some(HeaderRow::Number(row)) => {
            let index = grid.rows.iter().position(|other| other.number == row as usize);
            let blank = || Fault::new("unclear-table", words!(tables.header_is_blank, row, dashes = layout.dashes));
            index.map(Some).ok_or_else(blank)
        }
        None => detect(&grid.rows[..grid.rows.len().min(SAMPLE)], grid.is_delimited, layout.dashes).map(Some),
    }
}

fn detect(rows: &[Row], is_delimited: bool, dashes: &str) -> Result<usize, Fault> {
    let either = |other: &Row| {
        let message = words!(tables.header_either, first = rows[0].number, other = other.number, dashes);
        Err(Fault::new("unclear-table", message))
    };
    let index = first_wide_row(rows);
    let header = &rows[index];
    if index > 0 && !is_title(&rows[..index], header, &rows[index + 1..], is_delimited) {
        return either(header);
    }
    if let Some(value) = header.first_value().filter(|_| !header.stands_out) {
        let value = beginning(&print(value), 40);
        return Err(Fault::new("unclear-table", words!(tables.header_has_value, row = header.number, value, dashes)));
    }
    // Above a single column, a title looks just like a header.
    if let [first, second, rest @ ..] = rows
        && index == 0
        && first.filled() == 1
        && second.follows_blank
        && second.first_value().is_none()
        && !rest.is_empty()
        && !rest.iter().any(|row| row.follows_blank)
    {
        return either(second);
    }
    Ok(index)
}

/// The first row that fills more than half as many cells as the rows usually do.
fn first_wide_row(rows: &[Row]) -> usize {
    let mut counts: Vec<usize> = rows.iter().map(Row::filled).collect();
    counts.sort_unstable();
    let usual = counts[counts.len() / 2];
    let rows = &rows[..rows.len().min(NOTES + 1)];
    let with_several = rows.iter().position(|row| row.filled() > 1);
    let wide = rows.iter().position(|row| row.filled() > 1 && row.filled() * 2 > usual);
    // A note of several cells, such as a label and a date, has a blank row between it and the table.
    wide.filter(|index| rows[*index].follows_blank).or(with_several).unwrap_or(0)
}

/// Whether the rows above can only be a title. They may also be a header that lacks names, or a single column.
fn is_title(above: &[Row], header: &Row, below: &[Row], is_delimited: bool) -> bool {
    if header.follows_blank {
        return true;
    }
    if above.len() > TITLES || below.is_empty() || above[0].start() > header.start() {
        return false;
    }
    let has_values_below = below.iter().any(|row| row.first_value().is_some());
    if has_values_below || header.stands_out {
        return true;
    }
    if !is_delimited || above[0].cells.len() > 1 {
        return header.filled() > 2;
    }
    // Sentences in a single column are split at their commas, and a space follows each of those.
    let is_sentence = header.cells.iter().any(|cell| print(cell).starts_with(' '));
    let is_heading = above[0].text().contains(|c: char| c == ' ' || !c.is_ascii());
    !is_sentence && (is_heading || header.filled() > 2)
}
