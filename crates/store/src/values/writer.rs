//! Writing a value: only those of its pieces that the store does not have yet.

use std::{collections::HashMap, ops::Range};

use fastcdc::v2020::FastCDC;
use rusqlite::{Connection, OptionalExtension, params};
use turnwise_flow::{
    Value,
    value::{Content, Hash},
};

use super::{Form, reference};
use crate::StoreError;

/// The usual length of a piece. A list that grows stores its last piece anew each time, so those are short. Most texts
/// are written once, and short pieces would waste more of SQLite's pages.
const LINES_PIECE_BYTES: usize = 1 << 10;
const TEXT_PIECE_BYTES: usize = 16 << 10;

/// Lives within one transaction.
pub(crate) struct Writer<'a> {
    db: &'a Connection,
    /// The pieces that are known to be in the store.
    rows: HashMap<Hash, i64>,
    /// It has written a reference to a value that is no longer there.
    pub wrote_dangling_reference: bool,
}

/// The outermost level of a value, or an index, before it is cut.
#[derive(Default)]
struct Lines {
    text: String,
    /// The pieces that it names, each with the place where it does.
    links: Vec<(usize, Hash)>,
}

impl<'a> Writer<'a> {
    pub fn new(db: &'a Connection) -> Self {
        Self { db, rows: HashMap::new(), wrote_dangling_reference: false }
    }

    /// Answers with what to write in the value's column. The value stays in the store as long as this run does.
    pub fn write(&mut self, run: &str, value: &Value) -> Result<String, StoreError> {
        let mut written = Lines::default();
        self.mention(value, &mut written)?;
        for (_, hash) in &written.links {
            if let Some(row) = self.row(hash)? {
                self.db.prepare_cached("INSERT OR IGNORE INTO run_pieces VALUES (?, ?)")?.execute(params![run, row])?;
            }
        }
        Ok(written.text)
    }

    /// Deletes the pieces that were put for a value that is not going to be written.
    pub fn discard(self) -> Result<(), StoreError> {
        let mut delete = self.db.prepare_cached(
            "DELETE FROM pieces WHERE id = ?1 AND NOT EXISTS (SELECT 1 FROM run_pieces WHERE piece = ?1)
                 AND NOT EXISTS (SELECT 1 FROM piece_links WHERE piece = ?1)",
        )?;
        for row in self.rows.into_values() {
            delete.execute([row])?;
        }
        Ok(())
    }

    fn mention(&mut self, value: &Value, lines: &mut Lines) -> Result<(), StoreError> {
        if let Some(text) = value.as_written() {
            lines.text += text;
            return Ok(());
        }
        if let Some(json) = value.as_small() {
            lines.text += &serde_json::to_string(json)?;
            return Ok(());
        }
        let hash = self.put(value)?;
        lines.links.push((lines.text.len(), hash));
        reference::write(value.outline(), &hash, &mut lines.text);
        Ok(())
    }

    /// Makes sure that a large value is in the store.
    pub fn put(&mut self, value: &Value) -> Result<Hash, StoreError> {
        if let Some(hash) = value.hash()
            && self.row(&hash)?.is_some()
        {
            return Ok(hash);
        }
        let mut lines = Lines::default();
        let hash = match value.content() {
            Ok(Some(Content::Text(text))) => self.put_text(&text)?,
            Ok(Some(Content::List(items))) => {
                for item in items.iter() {
                    self.mention(item, &mut lines)?;
                    lines.text.push('\n');
                }
                self.put_lines(Form::Lines, &lines)?
            }
            Ok(Some(Content::Object(fields))) => {
                for (key, field) in fields.iter() {
                    lines.text += &serde_json::to_string(key)?;
                    lines.text.push('\t');
                    self.mention(field, &mut lines)?;
                    lines.text.push('\n');
                }
                self.put_lines(Form::Lines, &lines)?
            }
            // Another process has deleted the run that it came from. The reference is written all the same: a step
            // that reads it fails and says so, whereas a failed commit would stop every run.
            _ => {
                self.wrote_dangling_reference = true;
                value.hash().ok_or(StoreError::ValueGone)?
            }
        };
        value.set_hash(hash);
        Ok(hash)
    }

    fn put_text(&mut self, text: &str) -> Result<Hash, StoreError> {
        // A command's output is kept both with its last line break and without, and the two share all the rest.
        let trimmed = text.trim_end().len();
        let mut ends = cuts(&text[..trimmed], TEXT_PIECE_BYTES, |at| text.ceil_char_boundary(at));
        if trimmed < text.len() {
            ends.push(text.len());
        }
        let hashes = ranges(ends).map(|range| self.put_piece(Form::Text, &text[range], &[]));
        let hashes = hashes.collect::<Result<_, _>>()?;
        self.join(hashes)
    }

    fn put_lines(&mut self, form: Form, Lines { text, links }: &Lines) -> Result<Hash, StoreError> {
        let end_of_line = |at: usize| {
            let rest = &text.as_bytes()[at - 1..];
            rest.iter().position(|byte| *byte == b'\n').map_or(text.len(), |distance| at + distance)
        };
        let links_before = |at: usize| links.partition_point(|(place, _)| *place < at);
        let hashes = ranges(cuts(text, LINES_PIECE_BYTES, end_of_line)).map(|range| {
            self.put_piece(form, &text[range.clone()], &links[links_before(range.start)..links_before(range.end)])
        });
        let hashes = hashes.collect::<Result<_, _>>()?;
        self.join(hashes)
    }

    /// The one piece that stands for these. A long index is cut up and indexed in its turn.
    fn join(&mut self, hashes: Vec<Hash>) -> Result<Hash, StoreError> {
        if let [only] = hashes[..] {
            return Ok(only);
        }
        let mut index = Lines::default();
        for hash in hashes {
            index.links.push((index.text.len(), hash));
            index.text += reference::hex(&hash).as_ref();
            index.text.push('\n');
        }
        self.put_lines(Form::Index, &index)
    }

    fn put_piece(&mut self, form: Form, body: &str, links: &[(usize, Hash)]) -> Result<Hash, StoreError> {
        let hash: Hash = blake3::Hasher::new().update(&[form as u8]).update(body.as_bytes()).finalize().into();
        if self.row(&hash)?.is_some() {
            return Ok(hash);
        }
        let mut insert = self.db.prepare_cached("INSERT INTO pieces (hash, form, body) VALUES (?, ?, ?)")?;
        let row = insert.insert(params![hash, form as u8, body])?;
        self.rows.insert(hash, row);
        for (_, named) in links {
            if let Some(named) = self.row(named)? {
                self.db.prepare_cached("INSERT OR IGNORE INTO piece_links VALUES (?, ?)")?.execute([row, named])?;
            }
        }
        Ok(hash)
    }

    fn row(&mut self, hash: &Hash) -> Result<Option<i64>, StoreError> {
        if let Some(row) = self.rows.get(hash) {
            return Ok(Some(*row));
        }
        let mut select = self.db.prepare_cached("SELECT id FROM pieces WHERE hash = ?")?;
        let row = select.query_row([hash], |row| row.get(0)).optional()?;
        if let Some(row) = row {
            self.rows.insert(*hash, row);
        }
        Ok(row)
    }
}

/// Where the pieces of a text end. `next_fit` moves an end forward to a place where the text may be cut.
fn cuts(text: &str, usual: usize, next_fit: impl Fn(usize) -> usize) -> Vec<usize> {
    let chunks = FastCDC::new(text.as_bytes(), usual / 2, usual, usual * 4);
    let mut ends: Vec<usize> = chunks.map(|chunk| next_fit(chunk.offset + chunk.length)).collect();
    ends.dedup();
    ends
}

fn ranges(ends: Vec<usize>) -> impl Iterator<Item = Range<usize>> {
    ends.into_iter().scan(0, |start, end| Some(std::mem::replace(start, end)..end))
}
