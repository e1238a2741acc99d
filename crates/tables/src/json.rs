//! JSON and JSON Lines.

use std::io::Write;

use indexmap::IndexSet;
use turnwise_flow::{Fault, Json, Value, number, words};

use crate::{Record, Stop, Table, grid::Room, sheet::unwritable};

/// A whole number past 64 bits keeps its digits, as text.
pub fn read_json(text: &str) -> Result<Json, Fault> {
    Room::default().take(count_values(text), 0)?;
    number::read_json(text)
        .map_err(|error| Fault::new("invalid-syntax", words!(tables.not_json, why = error.to_string())))
}

pub(crate) fn read_lines(text: &str, stop: &Stop) -> Result<Table, Fault> {
    Room::default().take(count_values(text), 0)?;
    let mut columns = IndexSet::new();
    let mut rows = Vec::new();
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        stop.check()?;
        let fields = number::read_json(line).map_err(|error| {
            Fault::new("invalid-syntax", words!(tables.line_not_json, line = number, column = error.column()))
        })?;
        for key in fields.as_object().into_iter().flat_map(|fields| fields.keys()) {
            if !columns.contains(key) {
                columns.insert(key.clone());
            }
        }
        rows.push(Record { number, fields: Value::from(fields).into_item(rows.len()) });
    }
    Ok(Table { title: String::new(), columns: columns.into_iter().collect(), rows })
}

/// About how many values a text holds. Each takes far more memory than the two bytes that it may take there.
fn count_values(json: &str) -> usize {
    let mut count = 0;
    let (mut in_string, mut is_escaped) = (false, false);
    let mut previous = b'\n';
    for byte in json.bytes() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = true,
            b'"' => in_string = !in_string,
            _ if in_string => {}
            b',' | b'[' | b'{' => count += 1,
            b'\n' if !b",[{}\n".contains(&previous) => count += 1,
            _ => {}
        }
        if byte != b'\r' {
            previous = byte;
        }
    }
    count
}

pub(crate) fn write_lines(rows: &[Value], mut out: impl Write, stop: &Stop) -> Result<(), Fault> {
    for row in rows {
        stop.check()?;
        serde_json::to_writer(&mut out, row).map_err(unwritable)?;
        out.write_all(b"\n").map_err(unwritable)?;
    }
    Ok(())
}
