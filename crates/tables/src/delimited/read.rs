use std::collections::HashMap;

use csv::{Reader, ReaderBuilder, StringRecord};
use turnwise_flow::{Fault, Json, Layout, Words, words};

use super::DELIMITERS;
use crate::{
    Stop,
    cell::without_guard,
    grid::{Grid, Room, Row},
};

/// How many rows are looked at to find the delimiter.
const SAMPLE: usize = 200;

pub(crate) fn read(text: &str, delimiter: Option<u8>, layout: &Layout, stop: &Stop) -> Result<Grid, Fault> {
    // UTF-16 with no byte order mark passes for UTF-8 in which every other character is NUL.
    if text.bytes().take(2).any(|byte| byte == 0) {
        let message = words!(tables.not_text, line = 1_usize, encoding = "UTF-8", dashes = layout.dashes);
        return Err(Fault::new("not-text", message));
    }
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    let (stated, text) = stated_delimiter(text);
    let delimiter = delimiter.or(stated).map_or_else(|| find_delimiter(text, layout), Ok)?;
    let broken = broken_quote(text, delimiter);
    // Many programs write TSV with no quoting at all, where a quote is a character like any other.
    if let Some(offset) = broken.filter(|_| delimiter != b'\t') {
        let line = 1 + text[..offset].matches(line_end).count();
        return Err(Fault::new("invalid-syntax", words!(tables.broken_quote, line, dashes = layout.dashes)));
    }

    let mut grid = Grid { rows: Vec::new(), is_delimited: true, room: Room::default() };
    let mut reader = reader(text, delimiter, broken.is_none());
    let mut record = StringRecord::new();
    let (mut line, mut counted) = (1, 0);
    let mut last_line_kept = None;
    let mut end = 0;
    let invalid = |error: csv::Error| Fault::new("invalid-syntax", Words::verbatim(error.to_string()));
    while reader.read_record(&mut record).map_err(invalid)? {
        stop.check()?;
        grid.room.take(record.len(), record.as_slice().len())?;
        // The reader does not say which blank lines it has passed.
        let start = text.len() - text[end..].trim_start_matches(['\r', '\n']).len();
        end = reader.position().byte() as usize;
        let written = text[start..end].trim_end_matches(['\r', '\n']);
        line += text[counted..start].matches(line_end).count();
        counted = start;
        let is_quoted = written.starts_with('"') && written.ends_with('"');
        if !is_quoted && record.as_slice().trim().is_empty() {
            continue;
        }
        grid.rows.push(Row {
            number: line,
            cells: record.iter().map(|cell| Json::from(without_guard(cell))).collect(),
            follows_blank: last_line_kept.is_some_and(|last| line > last + 1),
            stands_out: is_quoted,
        });
        last_line_kept = Some(line + written.matches(line_end).count());
    }
    Ok(grid)
}

fn reader(text: &str, delimiter: u8, has_quoting: bool) -> Reader<&[u8]> {
    let mut builder = ReaderBuilder::new();
    builder.delimiter(delimiter).quoting(has_quoting).has_headers(false).flexible(true);
    builder.from_reader(text.as_bytes())
}

/// Excel's first line `sep=;`. The text that is left keeps that line's end, so that lines keep their numbers.
fn stated_delimiter(text: &str) -> (Option<u8>, &str) {
    match text.strip_prefix("sep=").map(str::as_bytes) {
        Some([delimiter, b'\r' | b'\n', ..]) => (Some(*delimiter), &text["sep=;".len()..]),
        _ => (None, text),
    }
}

/// The delimiter that cuts the most rows into the same number of cells, with quotes that make sense.
fn find_delimiter(text: &str, layout: &Layout) -> Result<u8, Fault> {
    let mut ranked: Vec<((bool, usize), u8)> = DELIMITERS
        .into_iter()
        .filter_map(|delimiter| {
            let agreeing = agreeing_rows(text, delimiter)?;
            Some(((broken_quote(text, delimiter).is_none(), agreeing), delimiter))
        })
        .collect();
    ranked.sort_by_key(|(rank, _)| std::cmp::Reverse(*rank));
    let shown = |delimiter: u8| delimiter.escape_ascii().to_string();
    match ranked[..] {
        [(best, one), (next, other), ..] if best == next => {
            let message =
                words!(tables.delimiter_either, one = shown(one), other = shown(other), dashes = layout.dashes);
            Err(Fault::new("unclear-table", message))
        }
        [(_, delimiter), ..] => Ok(delimiter),
        [] => Ok(b','),
    }
}

/// How many of the first rows it cuts into the same number of cells. `None` if it only occurs in the text of some.
fn agreeing_rows(text: &str, delimiter: u8) -> Option<usize> {
    let records = reader(text, delimiter, true).into_byte_records().map_while(Result::ok);
    let lengths: Vec<usize> = records.take(SAMPLE).map(|record| record.len()).collect();
    let mut counts = HashMap::new();
    for length in lengths.iter().filter(|length| **length > 1) {
        *counts.entry(length).or_insert(0) += 1;
    }
    let agreeing = counts.into_values().max()?;
    let is_likely = delimiter == b',' || lengths[0] > 1 || (delimiter != b'|' && agreeing * 2 >= lengths.len());
    is_likely.then_some(agreeing)
}

/// Where a cell begins with a quote and does not end with one. The reader would drop the quote, or take the rest of
/// the file for that cell.
fn broken_quote(text: &str, delimiter: u8) -> Option<usize> {
    let bytes = text.as_bytes();
    let ends_cell = |index: usize| bytes.get(index).is_none_or(|byte| [delimiter, b'\r', b'\n'].contains(byte));
    let mut quotes = text.match_indices('"').map(|(index, _)| index);
    while let Some(open) = quotes.find(|index| *index == 0 || ends_cell(index - 1)) {
        loop {
            match quotes.next() {
                Some(close) if ends_cell(close + 1) => break,
                // Two quotes stand for one.
                Some(first) if quotes.next() == Some(first + 1) => {}
                _ => return Some(open),
            }
        }
    }
    None
}
