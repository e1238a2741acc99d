//! Evals: batches whose runs are compared.

use serde::{Serialize, de::DeserializeOwned};
use turnwise_machine::{RunId, record::RunState};

use crate::{Store, StoreError, first_json, journal::state_named, json};

/// Enough of a run to tell whether it has changed.
#[derive(Clone, PartialEq)]
pub struct RunStamp {
    pub id: RunId,
    pub state: RunState,
    /// 0 until it has a visit.
    pub revision: u64,
}

impl Store {
    /// Call it once the batch of this id is open. The record goes when the batch does.
    pub fn put_eval(&self, id: &str, eval: &impl Serialize, case_rows: &[usize]) -> Result<(), StoreError> {
        let row = [id, &serde_json::to_string(eval)?, &serde_json::to_string(case_rows)?];
        self.execute("INSERT INTO evals (id, body, case_rows) VALUES (?, ?, ?)", row).map(drop)
    }

    /// An eval and the rows of its cases.
    pub fn eval<T: DeserializeOwned>(&self, id: &str) -> Result<Option<(T, Vec<usize>)>, StoreError> {
        self.one("SELECT body, case_rows FROM evals WHERE id = ?", [id], |row| Ok((json(row, 0)?, json(row, 1)?)))
    }

    /// Newest first. A batch with a key outlives its runs, and is then left out.
    pub fn evals<T: DeserializeOwned>(&self, limit: u32) -> Result<Vec<T>, StoreError> {
        let sql = "SELECT body FROM evals WHERE EXISTS (SELECT 1 FROM runs WHERE batch = evals.id)
                   ORDER BY seq DESC LIMIT ?";
        self.all(sql, [limit], first_json)
    }

    pub fn stamps_of_batch(&self, id: &str) -> Result<Vec<RunStamp>, StoreError> {
        self.all("SELECT id, state, revision FROM runs WHERE batch = ? ORDER BY seq", [id], |row| {
            let state = state_named(&row.get::<_, String>(1)?).unwrap_or_default();
            Ok(RunStamp { id: row.get(0)?, state, revision: row.get::<_, i64>(2)? as u64 })
        })
    }
}
