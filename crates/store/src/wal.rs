//! Keeping SQLite's write-ahead log short. Nothing here bears on durability.

use std::{fs, time::Duration};

use crate::{Store, StoreError};

/// After this many pages the log starts over. Writing over a file syncs faster than adding to it, so a short log is
/// soon at full speed; a still shorter one would cost more in checkpoints than it saves.
pub(crate) const WAL_PAGES: u64 = 240;
const LONG_WAL_BYTES: u64 = 1 << 20;

impl Store {
    /// Empties a long log, which the next process to open the store would otherwise have to read through.
    pub fn tidy_up(&self) -> Result<(), StoreError> {
        let wal = format!("{}-wal", self.db.path().unwrap_or_default());
        if !fs::metadata(wal).is_ok_and(|wal| wal.len() > LONG_WAL_BYTES) {
            return Ok(());
        }
        // Not worth waiting for: a process that is using the store will do it in its turn.
        self.with_patience(Duration::ZERO, |store| Ok(store.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?))
    }
}
