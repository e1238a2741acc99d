//! Which engine has which run, and what is left to do for the runs that none has.

use rusqlite::params;
use turnwise_machine::{Millis, RunId, record::Run};

use crate::{
    Store, StoreError, first_text, integer,
    unreadable::{RUN, run_or_stand_in},
};

impl Store {
    pub fn owner(&self, id: &str) -> Result<Option<String>, StoreError> {
        self.one("SELECT owner FROM runs WHERE id = ? AND owner IS NOT NULL", [id], first_text)
    }

    /// Every engine that has a run, a letter, a booking or a batch, or that awaits a run.
    pub fn owners(&self) -> Result<Vec<String>, StoreError> {
        let sql = "SELECT owner FROM runs WHERE owner IS NOT NULL
                   UNION SELECT owner FROM letters WHERE open AND owner IS NOT NULL
                   UNION SELECT owner FROM bookings WHERE owner IS NOT NULL
                   UNION SELECT starter FROM batches WHERE starter IS NOT NULL
                   UNION SELECT reader FROM awaited";
        self.all(sql, [], first_text)
    }

    /// Takes a run that has no owner, and says whether it was free.
    pub fn claim(&self, id: &str, owner: &str) -> Result<bool, StoreError> {
        self.atomically(|_| {
            self.execute("DELETE FROM deadlines WHERE run = ?", [id])?;
            Ok(self.execute("UPDATE runs SET owner = ?2 WHERE id = ?1 AND coalesce(owner = ?2, 1)", [id, owner])? == 1)
        })
    }

    /// Takes the runs of an engine that is gone, oldest first, and frees all else that it had.
    pub fn inherit(&self, gone: &str, heir: &str) -> Result<Vec<RunId>, StoreError> {
        self.atomically(|_| {
            self.execute("UPDATE letters SET owner = NULL WHERE open AND owner = ?", [gone])?;
            let ids = self.all("SELECT id FROM runs WHERE owner = ? ORDER BY seq", [gone], first_text)?;
            self.execute("UPDATE runs SET owner = ? WHERE owner = ?", [heir, gone])?;
            self.vacate(gone)?;
            Ok(ids)
        })
    }

    /// Frees the bookings, batches and awaited runs of an engine that does no more work.
    pub fn vacate(&self, engine: &str) -> Result<(), StoreError> {
        self.atomically(|_| {
            self.execute("DELETE FROM awaited WHERE reader = ?", [engine])?;
            self.return_idle_bookings(engine)?;
            self.settle_batches(engine)
        })
    }

    /// Keeps a run, or the runs of a batch, from being trimmed for as long as this engine lives.
    pub fn keep_from_trimming(&self, reader: &str, id: &str) -> Result<(), StoreError> {
        self.execute("INSERT OR IGNORE INTO awaited VALUES (?, ?)", [id, reader])?;
        Ok(())
    }

    pub(crate) fn put_deadline(&self, run: &str, at: Millis) -> Result<(), StoreError> {
        self.execute("INSERT OR REPLACE INTO deadlines VALUES (?, ?)", params![run, integer(at)])?;
        Ok(())
    }

    /// The runs that no engine has and that wait at a checkpoint, each with the first deadline in it or its sub-runs.
    pub fn unowned_deadlines(&self) -> Result<Vec<(RunId, Millis)>, StoreError> {
        self.all("SELECT run, at FROM deadlines", [], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as Millis)))
    }

    /// The runs that are not over and that no engine has, oldest first. Those that a trigger holds are left out.
    pub fn unowned(&self) -> Result<Vec<Run>, StoreError> {
        let sql = format!(
            "SELECT {RUN} FROM runs INDEXED BY runs_by_state
             WHERE parent IS NULL AND state IN ('queued', 'waiting', 'paused') AND owner IS NULL
                 AND (fired_by IS NULL OR state != 'queued') ORDER BY seq"
        );
        self.all(&sql, [], run_or_stand_in)
    }
}
