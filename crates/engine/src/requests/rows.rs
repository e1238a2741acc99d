//! Lists of records as tables: sorted, a page at a time or as a file.

use std::{cmp::Ordering, sync::Arc};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use turnwise_flow::{Fault, Format, Json, Style, Value, template, value::beginning, words};
use turnwise_tables::{Stop, columns_of};

use super::values::is_table;
use crate::{
    Engine, Handler,
    api::{ExportRows, GetRows, RowPage, ShownRow, Sort, TableFile, check_sendable},
    threads::on_other_thread,
};

const ROWS_A_PAGE: usize = 200;
const COLUMNS_SHOWN: usize = 100;
/// Of a cell, this much is shown and sorted by.
const CELL_CHARS: usize = 500;

fn records(table: &Value) -> Result<Arc<[Value]>, Fault> {
    match table.items()? {
        Some(records) if is_table(table)? => Ok(records),
        _ => Err(Fault::new("not-a-list", words!(results.no_table))),
    }
}

fn cell(record: &Value, column: &str) -> Result<String, Fault> {
    let plain =
        |json: &Json| if json.is_null() { String::new() } else { beginning(&template::print(json), CELL_CHARS) };
    if let Some(json) = record.as_small() {
        return Ok(plain(&json[column]));
    }
    let field = record.field(column)?.unwrap_or_default();
    match (field.as_small(), field.text()?) {
        (Some(json), _) => Ok(plain(json)),
        (None, Some(text)) => Ok(beginning(&text, CELL_CHARS)),
        (None, None) => field.beginning(CELL_CHARS),
    }
}

/// What a cell is sorted by. The cells of a CSV file are all text, so text that is a number counts as one.
struct Key {
    number: Option<f64>,
    /// In lower case. It also orders ids that have more digits than `number` can tell apart.
    text: String,
}

impl Key {
    fn of(cell: &str) -> Self {
        let text = cell.trim().to_lowercase();
        Self { number: text.parse().ok().filter(|number: &f64| number.is_finite()), text }
    }

    fn compare(&self, other: &Self) -> Ordering {
        let by_number = match (self.number, other.number) {
            (Some(one), Some(other)) => one.total_cmp(&other),
            (one, other) => other.is_some().cmp(&one.is_some()),
        };
        by_number.then_with(|| self.text.cmp(&other.text))
    }
}

/// The indexes of the records in the wanted order. Equal ones keep their own.
fn order(records: &[Value], sort: Option<&Sort>) -> Result<Vec<usize>, Fault> {
    let mut order: Vec<usize> = (0..records.len()).collect();
    let Some(Sort { column, descending }) = sort else { return Ok(order) };
    let keys: Vec<Key> =
        records.iter().map(|record| Ok(Key::of(&cell(record, column)?))).collect::<Result<_, Fault>>()?;
    order.sort_by(|one, other| {
        let (one, other) = (&keys[*one], &keys[*other]);
        let blanks_last = one.text.is_empty().cmp(&other.text.is_empty());
        blanks_last.then_with(|| if *descending { other.compare(one) } else { one.compare(other) })
    });
    Ok(order)
}

fn page(table: &Value, request: &GetRows) -> Result<RowPage, Fault> {
    let records = records(table)?;
    let mut columns = columns_of(&records)?;
    let more_columns = columns.len().saturating_sub(COLUMNS_SHOWN);
    columns.truncate(COLUMNS_SHOWN);
    let row = |index: usize| {
        let cells = columns.iter().map(|column| cell(&records[index], column)).collect::<Result<_, _>>()?;
        Ok(ShownRow { index, cells })
    };
    let wanted = order(&records, request.rows.sort.as_ref())?.into_iter().skip(request.offset);
    let rows = wanted.take(request.limit.min(ROWS_A_PAGE)).map(row).collect::<Result<_, Fault>>()?;
    Ok(RowPage { total: records.len(), columns, more_columns, rows })
}

fn export(table: &Value, request: &ExportRows) -> Result<String, Fault> {
    check_sendable(table)?;
    let records = records(table)?;
    let sorted =
        Value::list(order(&records, request.rows.sort.as_ref())?.into_iter().map(|index| records[index].clone()));
    let format = match request.format {
        TableFile::Csv => Format::Csv,
        TableFile::Xlsx => Format::Xlsx,
    };
    // The columns are those on the page, whichever row comes first. Excel needs the mark to read a CSV file as UTF-8.
    let style = Style { columns: columns_of(&records)?, bom: true, ..Style::default() };
    let mut file = Vec::new();
    turnwise_tables::write(&sorted, format, &style, &mut file, &Stop::default())?;
    Ok(BASE64_STANDARD.encode(file))
}

impl Handler for GetRows {
    async fn handle(self, engine: &Engine) -> Result<RowPage, Fault> {
        let table = self.rows.value.part(engine, self.rows.field.as_deref())?;
        on_other_thread(move || page(&table, &self)).await
    }
}

impl Handler for ExportRows {
    async fn handle(self, engine: &Engine) -> Result<String, Fault> {
        let table = self.rows.value.part(engine, self.rows.field.as_deref())?;
        on_other_thread(move || export(&table, &self)).await
    }
}
