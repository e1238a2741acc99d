//! Tables as people save them: CSV, TSV, JSON Lines and xlsx.
//!
//! [`read`] makes a [`Table`] of a file's bytes. It finds the delimiter, the sheet and the header where they are
//! plain, and otherwise names the part of the [`Layout`] that settles the matter. [`write`] writes rows so that `read`
//! gives them back, and so that no cell is a formula. Neither opens a file, and both end early on a [`Stop`].
//!
//! ```
//! use turnwise_flow::{Format, Layout};
//! use turnwise_tables::{Stop, read};
//!
//! let file = "Open tickets\r\n\r\nid;team\r\n007;legal\r\n";
//! let table = read(file.as_bytes(), Format::Csv, &Layout::default(), &Stop::default())?;
//! assert_eq!(table.rows[0].fields, serde_json::json!({ "id": "007", "team": "legal" }));
//! # Ok::<(), turnwise_flow::Fault>(())
//! ```

mod cell;
mod delimited;
mod grid;
mod header;
mod json;
mod sheet;
mod stop;
mod table;
mod text;
mod xlsx;

use std::io::Write;

pub use json::read_json;
use sheet::Sheet;
pub use sheet::columns_of;
pub use stop::Stop;
pub use table::{Record, Table};
pub use text::decode;
use turnwise_flow::{Fault, Format, Layout, Style, Value, words};

/// The messages do not name the file, which the caller knows.
pub fn read(bytes: &[u8], format: Format, layout: &Layout, stop: &Stop) -> Result<Table, Fault> {
    let grid = match format {
        Format::Xlsx => xlsx::read(bytes, layout, stop)?,
        Format::Csv => delimited::read(&decode(bytes, layout)?, layout.delimiter, layout, stop)?,
        Format::Tsv => delimited::read(&decode(bytes, layout)?, layout.delimiter.or(Some(b'\t')), layout, stop)?,
        Format::Jsonl => return json::read_lines(&decode(bytes, layout)?, stop),
        Format::Text | Format::Json | Format::Yaml => return Err(no_table(format)),
    };
    Table::of(grid, layout, stop)
}

/// Writes a list of rows, and gives their number.
pub fn write(rows: &Value, format: Format, style: &Style, out: impl Write + Send, stop: &Stop) -> Result<usize, Fault> {
    let rows = rows.items()?.ok_or_else(|| Fault::new("not-a-list", words!(tables.not_a_list)))?;
    let sheet = || Sheet::new(&rows, &style.columns, stop);
    match format {
        Format::Xlsx => xlsx::write(&sheet()?, out)?,
        Format::Csv => delimited::write(&sheet()?, style.delimiter.unwrap_or(b','), style.bom, out)?,
        Format::Tsv => delimited::write(&sheet()?, style.delimiter.unwrap_or(b'\t'), style.bom, out)?,
        Format::Jsonl => json::write_lines(&rows, out, stop)?,
        Format::Text | Format::Json | Format::Yaml => return Err(no_table(format)),
    }
    Ok(rows.len())
}

fn no_table(format: Format) -> Fault {
    Fault::new("invalid-value", words!(tables.no_table, format = format.name()))
}
