//! Freeing what nothing needs any more, and giving the room back to the disk.

use std::collections::HashSet;

use rusqlite::params;
use turnwise_machine::Millis;

use crate::{Store, StoreError, first_text};

const DAY: Millis = 24 * 60 * 60 * 1000;
/// How long an attachment stays that nothing names. It is uploaded before its flow is saved, and an edit that drops it
/// can be undone.
const ATTACHMENT_GRACE: Millis = 7 * DAY;
/// Every stored text that can name an attachment.
const NAMING_TEXTS: &str = "SELECT content FROM flow_versions UNION ALL SELECT body FROM documents
    UNION ALL SELECT body FROM plans UNION ALL SELECT body FROM letters";
/// Few enough that other processes wait only a moment for the store.
const PAGES_AT_ONCE: u64 = 2_000;

impl Store {
    /// Deletes the attachments that nothing has named for a week, and the values of forks that never started.
    /// Answers how many attachments went.
    pub fn sweep(&self, now: Millis) -> Result<usize, StoreError> {
        let before = |age: Millis| now.saturating_sub(age) as i64;
        self.atomically(|_| {
            self.execute("DELETE FROM expected_runs WHERE since < ?", [before(DAY)])?;
            let unnamed = self.unnamed_blobs()?;
            for hash in self.all("SELECT hash FROM unused_blobs", [], first_text)? {
                if !unnamed.contains(&hash) {
                    self.execute("DELETE FROM unused_blobs WHERE hash = ?", [hash])?;
                }
            }
            for hash in unnamed {
                self.execute("INSERT OR IGNORE INTO unused_blobs VALUES (?, ?)", params![hash, now as i64])?;
            }
            let sql = "DELETE FROM blobs WHERE hash IN (SELECT hash FROM unused_blobs WHERE since < ?)";
            let deleted = self.execute(sql, [before(ATTACHMENT_GRACE)])?;
            self.execute("DELETE FROM unused_blobs WHERE since < ?", [before(ATTACHMENT_GRACE)])?;
            self.put_document("space", "swept", &now)?;
            Ok(deleted)
        })
    }

    /// A sweep reads every stored flow, so it is done by itself only once a day.
    pub fn sweep_if_due(&self, now: Millis) -> Result<usize, StoreError> {
        let sql = "SELECT 1 FROM blobs UNION ALL SELECT 1 FROM expected_runs LIMIT 1";
        let may_find_any = self.one(sql, [], |_| Ok(()))?.is_some();
        if may_find_any && self.document::<Millis>("space", "swept")?.is_none_or(|at| now.abs_diff(at) > DAY) {
            return self.sweep(now);
        }
        Ok(0)
    }

    fn unnamed_blobs(&self) -> Result<HashSet<String>, StoreError> {
        let mut unnamed: HashSet<String> = self.all("SELECT hash FROM blobs", [], first_text)?.into_iter().collect();
        let mut texts = self.db.prepare_cached(NAMING_TEXTS)?;
        let mut rows = texts.query([])?;
        while !unnamed.is_empty()
            && let Some(row) = rows.next()?
        {
            let text = row.get_ref(0)?.as_str().map_err(rusqlite::Error::from)?;
            for word in text.split(|c: char| !c.is_ascii_hexdigit()).filter(|word| word.len() == 64) {
                unnamed.remove(word);
            }
        }
        Ok(unnamed)
    }

    /// The bytes of the store's file, and how many of them are free.
    pub fn size(&self) -> Result<Size, StoreError> {
        let pragma = |name| self.db.pragma_query_value(None, name, |row| row.get::<_, u32>(0)).map(u64::from);
        let page = pragma("page_size")?;
        Ok(Size { bytes: pragma("page_count")? * page, free_bytes: pragma("freelist_count")? * page })
    }

    /// Cuts some of the free room off the file, and says whether there is more.
    pub fn shrink(&self) -> Result<bool, StoreError> {
        let before = self.size()?;
        if before.free_bytes == 0 {
            return Ok(false);
        }
        // It frees one page for each row that is asked of it.
        self.atomically(|_| self.all(&format!("PRAGMA incremental_vacuum({PAGES_AT_ONCE})"), [], |_| Ok(())))?;
        let after = self.size()?;
        let is_more = after.free_bytes > 0 && after.bytes < before.bytes;
        if !is_more {
            // The file itself is cut when the log is written back to it.
            self.db.execute_batch("PRAGMA wal_checkpoint(PASSIVE)")?;
        }
        Ok(is_more)
    }
}

pub struct Size {
    pub bytes: u64,
    pub free_bytes: u64,
}
