use std::{borrow::Cow, io::Write};

use csv::{QuoteStyle, WriterBuilder};
use turnwise_flow::{Fault, template::print};

use super::DELIMITERS;
use crate::{
    cell::{looks_like_value, needs_guard},
    sheet::{Sheet, unwritable},
};

pub(crate) fn write(sheet: &Sheet, delimiter: u8, bom: bool, mut out: impl Write) -> Result<(), Fault> {
    if bom {
        out.write_all("\u{FEFF}".as_bytes()).map_err(unwritable)?;
    }
    if sheet.columns.is_empty() {
        return Ok(());
    }
    // Which cells need quotes depends on more than the library looks at.
    let mut writer = WriterBuilder::new().delimiter(delimiter).quote_style(QuoteStyle::Never).from_writer(out);
    let mut write_row = |cells: &[Cow<str>], quotes_all: bool| {
        for cell in cells {
            writer.write_field(written(cell, delimiter, quotes_all).as_bytes())?;
        }
        writer.write_record(None::<&[u8]>)
    };
    let names: Vec<Cow<str>> = sheet.columns.iter().map(Cow::from).collect();
    let could_be_mistaken = |name: &Cow<str>| {
        needs_quotes(name, delimiter)
            || looks_like_value(name)
            || name.trim() != name
            || name.starts_with("sep=")
            || name.starts_with('\u{FEFF}')
            || name.contains('\0')
    };
    write_row(&names, names.iter().any(could_be_mistaken)).map_err(unwritable)?;
    sheet.write_rows(|_, cells| {
        let cells: Vec<Cow<str>> =
            cells.iter().map(|cell| if cell.is_null() { "".into() } else { print(cell) }).collect();
        // Without quotes it would be taken for a blank row.
        let is_empty = cells.iter().all(|cell| cell.trim().is_empty());
        write_row(&cells, is_empty).map_err(unwritable)
    })?;
    writer.flush().map_err(unwritable)
}

/// A spreadsheet that expects another delimiter would begin a cell there, and that could be a formula.
fn needs_quotes(text: &str, delimiter: u8) -> bool {
    text.bytes().any(|byte| byte == delimiter || DELIMITERS.contains(&byte) || b"\"\r\n".contains(&byte))
}

fn written(text: &str, delimiter: u8, always_quoted: bool) -> Cow<'_, str> {
    let guard = if needs_guard(text) { "'" } else { "" };
    if always_quoted || needs_quotes(text, delimiter) {
        format!("\"{guard}{}\"", text.replace('"', "\"\"")).into()
    } else if guard.is_empty() {
        text.into()
    } else {
        format!("{guard}{text}").into()
    }
}
