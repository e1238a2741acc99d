//! The SQLite store: journal, library, letters and blobs.

mod asking;
mod batches;
mod bookings;
mod cache;
mod countdowns;
mod documents;
mod error;
mod evals;
mod format_2;
mod health;
mod history;
mod journal;
mod left_sessions;
mod letters;
mod library;
mod migration;
mod network;
mod notices;
mod old_batches;
mod open;
mod owners;
mod plans;
mod set_aside;
mod space;
mod tracking;
mod triggers;
mod unreadable;
mod values;
mod wal;
mod written;

use std::{cell::RefCell, sync::Arc, time::Duration};

pub use batches::{KeyedStart, StartKey};
pub use cache::CacheRow;
pub use error::StoreError;
pub use evals::RunStamp;
pub use health::Health;
pub use history::{RunFilter, StoredVisit};
pub use library::*;
pub use notices::StoredNotice;
pub use open::private_folder;
use rusqlite::{Connection, OptionalExtension, Params, Row};
use serde::de::DeserializeOwned;
pub use set_aside::{KILLED_ENGINE, is_set_aside};
use sha2::{Digest, Sha256};
pub use space::Size;
pub use triggers::{Armed, Firing, TriggerState, Work};
use turnwise_flow::{Value, value::Source};
use turnwise_machine::Witness;
pub use unreadable::is_unreadable;

/// How long to wait for another process that holds the store.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Store {
    db: Connection,
    /// Hears which run is being read or written.
    pub witness: Witness,
    plans: RefCell<plans::Plans>,
    /// Where the large values that it has handed out are read from.
    source: Arc<dyn Source>,
    /// The large values that the open transaction has written.
    uncommitted: RefCell<Vec<Value>>,
}

impl Store {
    /// All of the work is on disk when this returns, or none of it. It may be nested.
    pub fn atomically<T, E: From<StoreError>>(&self, work: impl FnOnce(&Self) -> Result<T, E>) -> Result<T, E> {
        let (begin, commit, undo) = if self.db.is_autocommit() {
            ("BEGIN IMMEDIATE", "COMMIT", "ROLLBACK")
        } else {
            ("SAVEPOINT work", "RELEASE work", "ROLLBACK TO work; RELEASE work")
        };
        self.execute(begin, [])?;
        let result = work(self).and_then(|value| Ok(self.execute(commit, []).map(|_| value)?));
        // After some errors SQLite has rolled back by itself.
        if result.is_err() && !self.db.is_autocommit() {
            self.db.execute_batch(undo).map_err(StoreError::from)?;
        }
        if result.is_err() {
            self.uncommitted.take();
        } else if self.db.is_autocommit() {
            for value in self.uncommitted.take() {
                value.unload(&self.source);
            }
        }
        result
    }

    /// The work waits only this long for another process that holds the store.
    pub fn with_patience<T, E: From<StoreError>>(
        &self,
        patience: Duration,
        work: impl FnOnce(&Self) -> Result<T, E>,
    ) -> Result<T, E> {
        self.db.busy_timeout(patience).map_err(StoreError::from)?;
        let result = work(self);
        self.db.busy_timeout(PATIENCE).map_err(StoreError::from)?;
        result
    }

    /// The work's reads see one state of the store, whatever other processes commit meanwhile.
    fn consistently<T>(&self, work: impl FnOnce() -> Result<T, StoreError>) -> Result<T, StoreError> {
        let _reading = self.db.is_autocommit().then(|| self.db.unchecked_transaction()).transpose()?;
        work()
    }

    fn execute(&self, sql: &str, params: impl Params) -> Result<usize, StoreError> {
        Ok(self.db.prepare_cached(sql)?.execute(params)?)
    }

    fn one<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row) -> Result<T, StoreError>,
    ) -> Result<Option<T>, StoreError> {
        self.db.prepare_cached(sql)?.query_row(params, |row| Ok(read(row))).optional()?.transpose()
    }

    fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row) -> Result<T, StoreError>,
    ) -> Result<Vec<T>, StoreError> {
        self.db.prepare_cached(sql)?.query_and_then(params, read)?.collect()
    }
}

/// Reads a column of JSON text. NULL reads as `null`.
fn json<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T, StoreError> {
    let text = row.get_ref(column)?.as_str_or_null().map_err(rusqlite::Error::from)?;
    Ok(serde_json::from_str(text.unwrap_or("null"))?)
}

fn first_json<T: DeserializeOwned>(row: &Row) -> Result<T, StoreError> {
    json(row, 0)
}

fn first_text(row: &Row) -> Result<String, StoreError> {
    Ok(row.get(0)?)
}

/// A count or a time as SQLite takes it. One that is too large stands for no limit.
fn integer(number: impl TryInto<i64>) -> i64 {
    number.try_into().unwrap_or(i64::MAX)
}

pub fn sha256(data: &[u8]) -> String {
    Sha256::digest(data).iter().map(|byte| format!("{byte:02x}")).collect()
}
