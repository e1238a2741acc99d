//! Text for the terminal that may hold large values. Those are read as they are printed, one part at a time.

use std::{
    io::{self, IsTerminal, Write},
    mem::take,
};

use serde::Serialize;
use turnwise_flow::Value;

use crate::say;

type Print = Box<dyn FnOnce(&mut dyn Write) -> io::Result<()> + Send>;

#[derive(Default)]
pub struct Printout {
    pieces: Vec<Print>,
    /// About how long it is.
    bytes: u64,
}

impl Printout {
    pub fn bytes(&self) -> u64 {
        self.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.pieces.is_empty()
    }

    fn add(&mut self, bytes: u64, print: impl FnOnce(&mut dyn Write) -> io::Result<()> + Send + 'static) {
        self.bytes = self.bytes.saturating_add(bytes);
        self.pieces.push(Box::new(print));
    }

    pub fn append(&mut self, other: Self) {
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.pieces.extend(other.pieces);
    }

    pub fn text(&mut self, text: String) {
        if !text.is_empty() {
            self.add(text.len() as u64, move |out| out.write_all(text.as_bytes()));
        }
    }

    /// One line of JSON, of about this many bytes.
    pub fn json_line(&mut self, bytes: u64, record: impl Serialize + Send + 'static) {
        self.add(bytes, move |out| {
            serde_json::to_writer(&mut *out, &record)?;
            out.write_all(b"\n")
        });
    }

    /// A value as JSON to read, made safe for a terminal.
    pub fn indented_json(&mut self, value: Value, indent: String) {
        self.add(value.outline().size, move |out| {
            let mut lines = SafeLines { out, indent, line: Vec::new() };
            serde_json::to_writer_pretty(&mut lines, &value)?;
            lines.write_all(b"\n")
        });
    }

    /// A run's result as JSON: as it is for a program, and made safe for a terminal.
    pub fn result_json(&mut self, value: Value) {
        if io::stdout().is_terminal() {
            return self.indented_json(value, String::new());
        }
        self.add(value.outline().size, move |out| {
            serde_json::to_writer_pretty(&mut *out, &value)?;
            out.write_all(b"\n")
        });
    }

    /// The text that `describe` makes of a value, made safe for a terminal.
    pub fn described(&mut self, value: Value, describe: fn(&Value) -> String, indent: String) {
        self.add(value.outline().size, move |out| out.write_all(say::indented(&describe(&value), &indent).as_bytes()));
    }

    pub fn write_to(self, out: impl Write) -> io::Result<()> {
        let mut out = io::BufWriter::with_capacity(64 << 10, out);
        for print in self.pieces {
            print(&mut out)?;
        }
        out.flush()
    }
}

/// Indents each line that is written to it, and takes out what would steer the terminal.
struct SafeLines<'a> {
    out: &'a mut dyn Write,
    indent: String,
    line: Vec<u8>,
}

impl Write for SafeLines<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") {
                let line = take(&mut self.line);
                self.out.write_all(say::indented(&String::from_utf8_lossy(&line), &self.indent).as_bytes())?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}
