//! Batches, their shared budgets, and the keys that make a start happen once.

use rusqlite::params;
use turnwise_machine::record::{Batch, BatchUse, Run};

use crate::{
    Store, StoreError, first_json, json,
    unreadable::{RUN, run_or_stand_in},
};

/// What makes a start happen once.
pub struct StartKey {
    pub key: String,
    /// The hash of what the start asked for.
    pub request: String,
}

/// The start that first carried a key.
pub struct KeyedStart {
    pub batch: Batch,
    pub request: String,
    /// Those that have not been deleted, in order.
    pub runs: Vec<Run>,
    /// Its engine has not written its runs yet.
    pub is_pending: bool,
}

impl Store {
    /// Notes a batch whose runs `starter` is about to write.
    pub fn open_batch(&self, batch: &Batch, key: Option<&StartKey>, starter: &str) -> Result<(), StoreError> {
        let body = serde_json::to_string(batch)?;
        let row = params![batch.id, key.map(|key| &key.key), key.map(|key| &key.request), starter, body];
        self.execute("INSERT INTO batches VALUES (?, ?, ?, ?, ?)", row)?;
        Ok(())
    }

    pub fn keyed_start(&self, key: &str) -> Result<Option<KeyedStart>, StoreError> {
        self.consistently(|| {
            self.one("SELECT body, request, starter IS NOT NULL FROM batches WHERE key = ?", [key], |row| {
                let batch: Batch = json(row, 0)?;
                let runs = self.runs_of_batch(&batch.id)?;
                let is_pending = runs.is_empty() && row.get(2)?;
                Ok(KeyedStart { batch, request: row.get(1)?, runs, is_pending })
            })
        })
    }

    pub fn batch(&self, id: &str) -> Result<Option<Batch>, StoreError> {
        self.one("SELECT body FROM batches WHERE id = ?", [id], first_json)
    }

    pub fn runs_of_batch(&self, id: &str) -> Result<Vec<Run>, StoreError> {
        self.all(&format!("SELECT {RUN} FROM runs WHERE batch = ? ORDER BY seq"), [id], run_or_stand_in)
    }

    pub fn change_batch(&self, id: &str, change: impl FnOnce(&mut Batch)) -> Result<(), StoreError> {
        self.atomically(|_| {
            let Some(mut batch) = self.batch(id)? else { return Ok(()) };
            change(&mut batch);
            self.execute("UPDATE batches SET body = ? WHERE id = ?", [&serde_json::to_string(&batch)?, id])?;
            Ok(())
        })
    }

    pub(crate) fn add_batch_use(&self, used: &BatchUse) -> Result<(), StoreError> {
        self.change_batch(&used.batch, |batch| batch.add(used))
    }

    /// For an engine that writes no more. A batch whose runs it never wrote did not happen, and its key is free again.
    pub(crate) fn settle_batches(&self, starter: &str) -> Result<(), StoreError> {
        self.execute(
            "DELETE FROM batches WHERE starter = ? AND NOT EXISTS (SELECT 1 FROM runs WHERE batch = batches.id)",
            [starter],
        )?;
        self.execute("UPDATE batches SET starter = NULL WHERE starter = ?", [starter])?;
        Ok(())
    }
}
