//! Keeping SQLite's write-ahead log quick to sync and quick to open. Nothing here bears on durability.

use std::{
    fs::{self, File},
    io::{self, Write},
    time::Duration,
};

use crate::{Store, StoreError, open::PATIENCE};

/// After this many pages the log starts over.
pub(crate) const LOG_PAGES: u64 = 240;
const FRAME_BYTES: u64 = 4096 + 24;
const LONG_LOG_BYTES: u64 = 1 << 20;
/// A process that has made this many commits is likely to make many more.
const BUSY: u64 = 8;

impl Store {
    fn log_path(&self) -> String {
        format!("{}-wal", self.db.path().unwrap_or_default())
    }

    /// Writing over a file syncs twice as fast as appending to it, so a busy log is given its full length at once.
    /// SQLite reads a log only up to its first invalid frame. Call this in a transaction that writes.
    pub(crate) fn lengthen_log_if_busy(&self) -> io::Result<()> {
        if self.commits.replace(self.commits.get() + 1) != BUSY {
            return Ok(());
        }
        let mut log = File::options().append(true).open(self.log_path())?;
        let lacking = (LOG_PAGES * FRAME_BYTES).saturating_sub(log.metadata()?.len());
        // In small writes, or the system caches it in large pieces, each written out whole when a byte of it changes.
        (0..lacking / FRAME_BYTES).try_for_each(|_| log.write_all(&[0; FRAME_BYTES as usize]))
    }

    /// Empties a long log, which the next process to open the store would otherwise have to read through.
    pub fn tidy_up(&self) -> Result<(), StoreError> {
        if fs::metadata(self.log_path()).is_ok_and(|log| log.len() > LONG_LOG_BYTES) {
            // Not worth waiting for: a process that is using the store will do it in its turn.
            self.db.busy_timeout(Duration::ZERO)?;
            let emptied = self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            self.db.busy_timeout(PATIENCE).and(emptied)?;
        }
        Ok(())
    }
}
