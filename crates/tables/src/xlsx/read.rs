use std::{
    fmt::Display,
    io::{self, Cursor, Read},
};

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};
use turnwise_flow::{Fault, Layout, Words, limits, words};
use zip::ZipArchive;

use super::cells::{Cell, cell};
use crate::{
    Stop,
    cell::column_letters,
    grid::{Grid, Room, Row, is_filled},
};

type Workbook<'a> = Xlsx<Cursor<&'a [u8]>>;

pub(crate) fn read(bytes: &[u8], layout: &Layout, stop: &Stop) -> Result<Grid, Fault> {
    check_unpacked_size(bytes, stop)?;
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(no_workbook)?;
    let sheet = choose_sheet(&mut workbook, layout)?;
    let is_1904 = workbook.has_1904_epoch();
    let mut cells = workbook.worksheet_cells_reader(&sheet).map_err(no_workbook)?;
    let mut grid = Grid { rows: Vec::new(), is_delimited: false, room: Room::default() };
    let mut has_empty_cells = false;
    while let Some((found, style)) = cells.next_cell_with_style_id().map_err(no_workbook)? {
        stop.check()?;
        has_empty_cells |= *found.get_value() == DataRef::Empty;
        let style = cells.styles().get(style);
        let format = style.and_then(|style| style.number_format.as_ref()).map_or("", |format| &format.format_code);
        let value = match cell(found.get_value(), format, is_1904) {
            Cell::Exact(value) => value,
            Cell::Rounded(digits) if layout.rounded => digits.into(),
            Cell::Rounded(digits) => {
                let message =
                    words!(tables.rounded, cell = address(found.get_position()), digits, dashes = layout.dashes);
                return Err(Fault::new("unclear-table", message));
            }
        };
        if !is_filled(&value) {
            continue;
        }
        let (number, column) = (found.get_position().0 as usize + 1, found.get_position().1 as usize);
        let previous = grid.rows.last().map(|row| row.number);
        if previous.is_some_and(|previous| previous > number) {
            return Err(Fault::new("invalid-syntax", words!(tables.rows_out_of_order, row = number)));
        }
        if previous != Some(number) {
            let follows_blank = previous.is_some_and(|previous| number > previous + 1);
            grid.rows.push(Row { number, cells: Vec::new(), follows_blank, stands_out: true });
        }
        let row = grid.rows.last_mut().expect("the cell's row has been added");
        let length = row.cells.len().max(column + 1);
        grid.room.take(length - row.cells.len(), value.as_str().map_or(0, str::len))?;
        row.cells.resize(length, "".into());
        row.cells[column] = value;
        row.stands_out &= style.and_then(|style| style.font.as_ref()).is_some_and(|font| font.is_bold());
    }
    drop(cells);
    if has_empty_cells {
        check_formulas(&mut workbook, &sheet, stop)?;
    }
    Ok(grid)
}

fn no_workbook(error: impl Display) -> Fault {
    Fault::new("invalid-syntax", words!(tables.no_workbook, why = error.to_string()))
}

/// As `B7`.
fn address((row, column): (u32, u32)) -> String {
    format!("{}{}", column_letters(column as usize), u64::from(row) + 1)
}

/// Unpacks each part and keeps nothing, since the sizes that a zip file states need not be true.
fn check_unpacked_size(bytes: &[u8], stop: &Stop) -> Result<(), Fault> {
    let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(no_workbook)?;
    let mut left = limits::WORKBOOK_BYTES;
    for index in 0..archive.len() {
        stop.check()?;
        let part = archive.by_index(index).map_err(no_workbook)?;
        let name = String::from_utf8_lossy(part.name_raw()).into_owned();
        // These parts are held in memory whole, where they take many times their size.
        let most = match name.to_lowercase() {
            name if name.ends_with("sharedstrings.xml") => limits::WORKBOOK_BYTES / 4,
            name if ["styles.xml", "workbook.xml", ".rels"].iter().any(|end| name.ends_with(end)) => {
                limits::WORKBOOK_BYTES / 32
            }
            _ => limits::WORKBOOK_BYTES,
        };
        let room = most.min(left);
        let size = match part.size() {
            stated if stated > room => stated,
            _ => io::copy(&mut part.take(room + 1), &mut io::sink()).map_err(no_workbook)?,
        };
        if size > room {
            return Err(Fault::new("too-large", words!(tables.unpacks_too_large, part = name, mebibytes = most >> 20)));
        }
        left -= size;
    }
    Ok(())
}

/// The one that the layout names, or else the only one that is visible and holds anything.
fn choose_sheet(workbook: &mut Workbook, layout: &Layout) -> Result<String, Fault> {
    let sheets: Vec<_> =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
    let listed = |names: Vec<&str>| Words::list(names.into_iter().take(20).map(|name| format!("`{name}`")));
    let all = || listed(sheets.iter().map(|sheet| sheet.name.as_str()).collect());
    if let Some(wanted) = &layout.sheet {
        let found = sheets.iter().find(|sheet| sheet.name.trim().to_lowercase() == wanted.trim().to_lowercase());
        let exact = sheets.iter().find(|sheet| sheet.name == *wanted);
        let missing = || Fault::new("not-found", words!(tables.no_sheet, name = wanted, sheets = all()));
        return exact.or(found).map(|sheet| sheet.name.clone()).ok_or_else(missing);
    }
    let mut filled = Vec::new();
    for sheet in &sheets {
        if has_values(workbook, &sheet.name)? {
            filled.push(sheet);
        }
    }
    if filled.iter().any(|sheet| sheet.visible == SheetVisible::Visible) {
        filled.retain(|sheet| sheet.visible == SheetVisible::Visible);
    }
    if filled.len() > 1 {
        let sheets = listed(filled.iter().map(|sheet| sheet.name.as_str()).collect());
        return Err(Fault::new("unclear-table", words!(tables.several_sheets, sheets, dashes = layout.dashes)));
    }
    let sheet = filled.first().copied().or(sheets.first());
    sheet.map(|sheet| sheet.name.clone()).ok_or_else(|| Fault::new("not-found", words!(tables.no_sheets)))
}

fn has_values(workbook: &mut Workbook, sheet: &str) -> Result<bool, Fault> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(no_workbook)?;
    while let Some(found) = cells.next_cell().map_err(no_workbook)? {
        if *found.get_value() != DataRef::Empty {
            return Ok(true);
        }
    }
    Ok(false)
}

/// A program that writes formulas may leave it to Excel to work them out. Their cells then only look empty.
fn check_formulas(workbook: &mut Workbook, sheet: &str, stop: &Stop) -> Result<(), Fault> {
    let mut cells = workbook.worksheet_cells_reader(sheet).map_err(no_workbook)?;
    while let Some(found) = cells.next_cell_with_formula_metadata().map_err(no_workbook)? {
        stop.check()?;
        if found.formula.is_some() && found.value == DataRef::Empty {
            return Err(Fault::new("unclear-table", words!(tables.formula_without_value, cell = address(found.pos))));
        }
    }
    Ok(())
}
