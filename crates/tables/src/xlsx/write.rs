use std::io::Write;

use rust_xlsxwriter::{Format, Workbook, XlsxError};
use turnwise_flow::{Fault, Json, template::print, words};

use super::ROUNDED_FROM;
use crate::sheet::{Sheet, unwritable};

/// What a sheet holds below its header.
const ROWS: usize = 1_048_575;
const COLUMNS: usize = 16_384;
const CELL_CHARACTERS: usize = 32_767;
/// In characters. Excel's own is too narrow for a date or an id.
const COLUMN_WIDTH: f64 = 20.0;

pub(crate) fn write(sheet: &Sheet, out: impl Write + Send) -> Result<(), Fault> {
    let (rows, columns) = (sheet.rows.len(), sheet.columns.len());
    if rows > ROWS || columns > COLUMNS {
        let message = words!(tables.sheet_too_large, rows, columns, most_rows = ROWS, most_columns = COLUMNS);
        return Err(Fault::new("too-large", message));
    }
    let bold = Format::new().set_bold();
    let scientific = Format::new().set_num_format("0.00E+00");
    let mut workbook = Workbook::new();
    let worksheet = workbook.add_worksheet_with_constant_memory().map_err(unwritable)?;
    worksheet.set_freeze_panes(1, 0).map_err(unwritable)?;
    for (column, name) in (0..).zip(&sheet.columns) {
        worksheet.set_column_width(column, COLUMN_WIDTH).map_err(unwritable)?;
        worksheet.write_string_with_format(0, column, name, &bold).map_err(unwritable)?;
    }
    sheet.write_rows(|index, cells| {
        let row = index as u32 + 1;
        for (column, cell) in (0..).zip(cells) {
            let written = match (cell, cell.as_f64()) {
                (Json::Null, _) => continue,
                (Json::Bool(truth), _) => worksheet.write_boolean(row, column, *truth),
                (_, Some(number)) if number.abs() < ROUNDED_FROM => worksheet.write_number(row, column, number),
                (_, Some(number)) if cell.is_f64() => {
                    worksheet.write_number_with_format(row, column, number, &scientific)
                }
                // A whole number that Excel would round is text too.
                _ => worksheet.write_string(row, column, print(cell)),
            };
            written.map_err(|error| match error {
                XlsxError::MaxStringLengthExceeded => {
                    let name = &sheet.columns[usize::from(column)];
                    Fault::new("too-large", words!(tables.cell_too_long, row = index + 1, name, most = CELL_CHARACTERS))
                }
                other => unwritable(other),
            })?;
        }
        Ok(())
    })?;
    workbook.save_to_writer(out).map_err(unwritable)
}
