//! Inputs and outputs in parts, so that showing a large one does not take sending all of it.

use std::io::{self, Write};

use serde_json::json;

use turnwise_flow::{Fault, Value, Words, value::Kind, words};

use crate::{
    Engine, Handler,
    api::{Excerpt, GetValueText, ShowValue, check_sendable},
    threads::on_other_thread,
};

const PART_BYTES: usize = 20_000;
/// An object with more fields is shown as one piece of JSON.
const FIELDS_APART: usize = 12;

impl ShowValue {
    fn read(&self, engine: &Engine) -> Result<Option<Value>, Fault> {
        let id = engine.history.find_run(&self.id)?.id;
        Ok(engine.store.with(|store| store.value(&id, self.visit, self.of))?)
    }

    /// The whole value, or one field of it.
    pub(super) fn part(&self, engine: &Engine, field: Option<&str>) -> Result<Value, Fault> {
        let value = match (self.read(engine)?, field) {
            (Some(whole), Some(field)) => whole.field(field)?,
            (whole, _) => whole,
        };
        value.ok_or_else(|| Fault::new("not-found", words!(requests.no_value)))
    }
}

/// A text as it is, and anything else as JSON.
fn write_text(value: &Value, out: &mut impl Write) -> Result<(), Fault> {
    let written = match value.text()? {
        Some(text) => out.write_all(text.as_bytes()),
        None => serde_json::to_writer_pretty(out, value).map_err(io::Error::from),
    };
    written.map_err(|error| Fault::new("value-gone", Words::verbatim(error.to_string())))
}

/// Keeps one part of the text that is written to it, and counts the rest.
struct Part {
    start: usize,
    /// From `start`, with enough after the part's end to finish a character.
    kept: Vec<u8>,
    written: usize,
    /// Whether it wants to know the text's whole length. If not, it ends the writing once it has its part.
    counts: bool,
}

impl Part {
    const KEPT_BYTES: usize = PART_BYTES + 3;

    fn of(value: &Value, index: usize, counts: bool) -> Result<Self, Fault> {
        let mut part = Self { start: index.saturating_mul(PART_BYTES), kept: Vec::new(), written: 0, counts };
        match write_text(value, &mut part) {
            Err(fault) if !part.has_enough() => Err(fault),
            _ => Ok(part),
        }
    }

    fn has_enough(&self) -> bool {
        !self.counts && self.kept.len() == Self::KEPT_BYTES
    }

    /// The characters that begin in it.
    fn text(&self) -> String {
        let begins_character = |at: &usize| self.kept[*at] & 0b1100_0000 != 0b1000_0000;
        let edge = |from: usize| (from..self.kept.len()).find(begins_character).unwrap_or(self.kept.len());
        String::from_utf8_lossy(&self.kept[edge(0)..edge(PART_BYTES)]).into_owned()
    }
}

impl Write for Part {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.has_enough() {
            return Ok(0);
        }
        let wanted = bytes.iter().skip(self.start.saturating_sub(self.written));
        self.kept.extend(wanted.take(Self::KEPT_BYTES - self.kept.len()));
        self.written += bytes.len();
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Whether it is a list of records, not all of them empty.
pub(super) fn is_table(value: &Value) -> Result<bool, Fault> {
    let items = value.items()?.unwrap_or_default();
    let is_filled = |item: &Value| item.as_small().is_none_or(|json| *json != json!({}));
    Ok(items.iter().all(|item| item.kind() == Kind::Object) && items.iter().any(is_filled))
}

fn excerpt(field: Option<&String>, value: &Value) -> Result<Excerpt, Fault> {
    let first = Part::of(value, 0, true)?;
    let parts = first.written.div_ceil(PART_BYTES).max(1);
    let is_table = is_table(value)?.then_some(true);
    Ok(Excerpt { is_table, field: field.cloned(), text: first.text(), parts, is_text: value.kind() == Kind::Text })
}

fn excerpts(value: &Value) -> Result<Vec<Excerpt>, Fault> {
    match value.fields()? {
        Some(fields) if (1..=FIELDS_APART).contains(&fields.len()) => {
            fields.iter().map(|(name, field)| excerpt(Some(name), field)).collect()
        }
        _ => Ok(vec![excerpt(None, value)?]),
    }
}

fn whole_text(value: &Value) -> Result<String, Fault> {
    check_sendable(value)?;
    let mut text = Vec::new();
    write_text(value, &mut text)?;
    Ok(String::from_utf8(text).expect("texts and JSON are UTF-8"))
}

impl Handler for ShowValue {
    async fn handle(self, engine: &Engine) -> Result<Vec<Excerpt>, Fault> {
        let Some(value) = self.read(engine)? else { return Ok(Vec::new()) };
        on_other_thread(move || excerpts(&value)).await
    }
}

impl Handler for GetValueText {
    async fn handle(self, engine: &Engine) -> Result<String, Fault> {
        let value = self.value.part(engine, self.field.as_deref())?;
        match self.part {
            Some(index) => on_other_thread(move || Ok(Part::of(&value, index, false)?.text())).await,
            None => on_other_thread(move || whole_text(&value)).await,
        }
    }
}
