//! Numbers in JSON text. A value holds whole numbers of 64 bits, and reading a longer one as a number would round it.

use std::{borrow::Cow, ops::Range};

use serde_json::Number;

use crate::Json;

/// Reads JSON that a server, a command or a model gave. A whole number past 64 bits keeps its digits, as text.
pub fn read_json(text: &str) -> serde_json::Result<Json> {
    serde_json::from_str(&quote_long(text))
}

fn quote_long(json: &str) -> Cow<'_, str> {
    let (mut quoted, mut copied) = (String::new(), 0);
    for at in numbers_in(json).filter(|at| is_too_long(&json[at.clone()])) {
        // A number in the place of a key is invalid JSON, and quotes would make it valid.
        if json[at.end..].trim_start().starts_with(':') {
            continue;
        }
        quoted.extend([&json[copied..at.start], "\"", &json[at.clone()], "\""]);
        copied = at.end;
    }
    if copied == 0 { json.into() } else { (quoted + &json[copied..]).into() }
}

pub(crate) fn is_too_long(written: &str) -> bool {
    let digits = written.strip_prefix('-').unwrap_or(written);
    digits.len() > 18
        && !digits.starts_with('0')
        && digits.bytes().all(|byte| byte.is_ascii_digit())
        && written.parse::<i64>().is_err()
        && written.parse::<u64>().is_err()
}

/// Whether a JSON text has a number that would not print as it is written.
pub(crate) fn has_respelt(json: &str) -> bool {
    numbers_in(json).map(|at| &json[at]).any(|written| !prints_as_written(written))
}

pub(crate) fn prints_as_written(written: &str) -> bool {
    written.parse::<Number>().is_ok_and(|number| number.to_string() == written)
}

/// Where the numbers stand in a JSON text or an expression, outside its strings and names.
pub(crate) fn numbers_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let in_word = |byte: u8| byte.is_ascii_alphanumeric() || b"_.".contains(&byte) || !byte.is_ascii();
    std::iter::from_fn(move || {
        while let Some(&first) = bytes.get(at) {
            let start = at;
            at += 1;
            if first == b'"' || first == b'\'' {
                while let Some(&byte) = bytes.get(at).filter(|byte| **byte != first) {
                    at += if byte == b'\\' { 2 } else { 1 };
                }
                at += 1;
            } else if in_word(first) || first == b'-' {
                let is_number = bytes.get(start + usize::from(first == b'-')).is_some_and(u8::is_ascii_digit);
                let signs_exponent =
                    |at: usize| is_number && b"+-".contains(&bytes[at]) && b"eE".contains(&bytes[at - 1]);
                while at < bytes.len() && (in_word(bytes[at]) || signs_exponent(at)) {
                    at += 1;
                }
                if is_number {
                    return Some(start..at);
                }
            }
        }
        None
    })
}
