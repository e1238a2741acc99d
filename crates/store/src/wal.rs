//! Keeping SQLite's write-ahead log quick to sync and quick to open. Nothing here bears on durability.

use std::{fs, time::Duration};

use crate::{Store, StoreError};

/// After this many pages the log starts over. A shorter log would cost more in checkpoints, and a longer one in opening.
pub(crate) const WAL_PAGES: u64 = 240;
const PAGE_BYTES: u64 = 4096;
const LONG_WAL_BYTES: u64 = 1 << 20;

impl Store {
    fn wal_bytes(&self) -> u64 {
        fs::metadata(format!("{}-wal", self.db.path().unwrap_or_default())).map_or(0, |wal| wal.len())
    }

    /// Writing over a file syncs twice as fast as adding to it. So this gives the log its full length at once, by
    /// having SQLite write out a change that is then rolled back.
    pub fn prepare_for_many_commits(&self) -> Result<(), StoreError> {
        let lacking = (WAL_PAGES * PAGE_BYTES).saturating_sub(self.wal_bytes());
        if lacking == 0 {
            return Ok(());
        }
        self.unless_held(|store| {
            let filler = store.db.unchecked_transaction()?;
            filler.execute("INSERT INTO blobs VALUES ('', zeroblob(?))", [lacking as i64])?;
            filler.cache_flush()?;
            Ok(filler.rollback()?)
        })
    }

    /// Empties a long log, which the next process to open the store would otherwise have to read through.
    pub fn tidy_up(&self) -> Result<(), StoreError> {
        if self.wal_bytes() <= LONG_WAL_BYTES {
            return Ok(());
        }
        self.unless_held(|store| Ok(store.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?))
    }

    /// For work that is not worth waiting for while another process uses the store.
    fn unless_held(&self, work: impl FnOnce(&Self) -> Result<(), StoreError>) -> Result<(), StoreError> {
        match self.with_patience(Duration::ZERO, work) {
            Err(error) if error.is_busy() => Ok(()),
            done => done,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lengthening_the_log_stores_nothing_and_loses_nothing() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open(home.path()).unwrap();
        store.put_document("note", "before", &1).unwrap();
        store.prepare_for_many_commits().unwrap();
        store.put_document("note", "after", &2).unwrap();
        assert!((WAL_PAGES * PAGE_BYTES..=LONG_WAL_BYTES).contains(&store.wal_bytes()));

        // As after a crash: the files alone, with no checkpoint.
        let copy = tempfile::tempdir().unwrap();
        for name in [Store::FILE.to_owned(), format!("{}-wal", Store::FILE)] {
            fs::copy(home.path().join(&name), copy.path().join(&name)).unwrap();
        }
        let store = Store::open(copy.path()).unwrap();
        assert_eq!(["before", "after"].map(|key| store.document("note", key).unwrap()), [Some(1), Some(2)]);
        assert_eq!(store.db.query_row("SELECT count(*) FROM blobs", [], |row| row.get(0)), Ok(0));
    }
}
