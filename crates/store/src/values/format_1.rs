//! Moving the large values of a format 1 store, which are written out wherever they occur, into pieces.

use std::sync::Arc;

use indexmap::IndexMap;
use rusqlite::{Connection, Row, params};
use serde_json::value::RawValue;
use turnwise_flow::{
    Json, Value,
    value::{SMALL_BYTES, Source},
};

use super::{Reader, Writer};
use crate::StoreError;

/// A list or an object that is longer is parsed part by part, since parsing takes many times the room of the text.
const PARSED_WHOLE_BYTES: usize = 256 << 10;
/// Deeper than this, JSON was never readable.
const DEEPEST: usize = 128;

/// The tables that hold values: each with its key, and the run's `seq` as that follows from the key.
const TABLES: [(&str, &str, &str); 2] = [("run_data", "run", "run"), ("visit_data", "key", "key >> 32")];

/// Only one row is in memory at a time. A value that cannot be read stays as it is.
pub(crate) fn move_into_pieces(db: &Connection) -> Result<(), StoreError> {
    let source = Reader::of(db.path().unwrap_or_default().into());
    for (table, key, seq) in TABLES {
        let next = format!(
            "SELECT {key}, id, input, output FROM {table} CROSS JOIN runs ON seq = {seq}
             WHERE {key} > ? AND (octet_length(input) > {SMALL_BYTES} OR octet_length(output) > {SMALL_BYTES})
             ORDER BY {key} LIMIT 1"
        );
        let update = format!("UPDATE {table} SET input = ?, output = ? WHERE {key} = ?");
        let mut done: i64 = -1;
        loop {
            let convert = |row: &Row| {
                Ok::<_, StoreError>((row.get(0)?, moved(db, row, 2, &source)?, moved(db, row, 3, &source)?))
            };
            let found = db.prepare_cached(&next)?.query_and_then([done], convert)?.next().transpose()?;
            let Some((key, input, output)) = found else { break };
            db.prepare_cached(&update)?.execute(params![input, output, key])?;
            done = key;
        }
    }
    Ok(())
}

/// What the column is to hold.
fn moved(db: &Connection, row: &Row, column: usize, source: &Arc<dyn Source>) -> Result<Option<String>, StoreError> {
    let Some(text) = row.get_ref(column)?.as_str_or_null().map_err(rusqlite::Error::from)? else { return Ok(None) };
    let mut writer = Writer::new(db);
    match parse(text, 0, &mut writer, source) {
        Ok(value) => writer.write(&row.get::<_, String>(1)?, &value).map(Some),
        Err(StoreError::Record(_)) => writer.discard().map(|()| Some(text.to_owned())),
        Err(other) => Err(other),
    }
}

/// Each large part is stored as soon as it is parsed, and only its handle is kept.
fn parse(text: &str, depth: usize, writer: &mut Writer, source: &Arc<dyn Source>) -> Result<Value, StoreError> {
    let is_parsed_in_parts = text.len() > PARSED_WHOLE_BYTES && depth < DEEPEST;
    let mut part = |part: &RawValue| parse(part.get(), depth + 1, writer, source);
    let value = if is_parsed_in_parts && text.starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(text)?;
        Value::list(items.into_iter().map(part).collect::<Result<Vec<_>, _>>()?)
    } else if is_parsed_in_parts && text.starts_with('{') {
        let fields: IndexMap<String, &RawValue> = serde_json::from_str(text)?;
        let fields = fields.into_iter().map(|(key, field)| Ok((key, part(field)?)));
        Value::object(fields.collect::<Result<Vec<_>, StoreError>>()?)
    } else {
        serde_json::from_str::<Json>(text)?.into()
    };
    if value.as_small().is_none() {
        writer.put(&value)?;
        value.unload(source);
    }
    Ok(value)
}
