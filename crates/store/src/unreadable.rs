//! Records that cannot be read. Each is named and left as it is, and no other suffers for it.

use rusqlite::Row;
use turnwise_flow::{Fault, Words, words};
use turnwise_machine::record::{FlowLabel, Letter, LetterState, Run, RunState, VisitRef};

use crate::{FlowRecord, StoreError, VersionRecord, first_json, journal::state_named};

pub(crate) const UNREADABLE: &str = "unreadable";
pub(crate) const NEEDS_NEWER: &str = "needs-newer";

/// Whether the fault is about one record, and not about the store.
pub fn is_unreadable(fault: &Fault) -> bool {
    fault.code == UNREADABLE || fault.code == NEEDS_NEWER
}

impl StoreError {
    /// A row that a record needs is not there.
    pub fn missing_part() -> Self {
        rusqlite::Error::QueryReturnedNoRows.into()
    }

    /// Names the record that was being read, if the error lies in that record. `what` begins the message.
    pub fn naming(self, what: Words) -> Self {
        match self.of_record(what) {
            Some(fault) => Self::Unreadable(fault),
            None => self,
        }
    }

    pub(crate) fn of_record(&self, what: Words) -> Option<Fault> {
        use rusqlite::Error::{FromSqlConversionFailure, InvalidColumnType, QueryReturnedNoRows, Utf8Error};
        let why = match self {
            Self::Record(error) => Words::verbatim(error.to_string()),
            Self::Sqlite(QueryReturnedNoRows) => words!(store.part_missing),
            Self::Sqlite(error @ (FromSqlConversionFailure(..) | InvalidColumnType(..) | Utf8Error(..))) => {
                Words::verbatim(error.to_string())
            }
            _ => return None,
        };
        // Serde has no kind of error for these, and follows them with a long list of what it knows.
        Some(if why.starts_with("unknown field") || why.starts_with("unknown variant") {
            let unknown = why.split(", expected").next().unwrap_or_default();
            Fault::new(NEEDS_NEWER, words!(store.needs_newer, what, unknown = format!("{unknown:.200}")))
        } else {
            Fault::new(UNREADABLE, words!(store.unreadable, what, why = why.map(|why| format!("{why:.200}"))))
        })
    }
}

/// The columns that [`run_or_stand_in`] reads.
pub(crate) const RUN: &str = "runs.body, runs.id, runs.state, runs.parent, runs.flow";

/// A run whose own record cannot be read is listed by its columns, and its reason says so.
pub(crate) fn run_or_stand_in(row: &Row) -> Result<Run, StoreError> {
    first_json(row).or_else(|error| {
        let id: String = row.get(1)?;
        let reason = error.of_record(words!(store.run, id)).ok_or(error)?;
        Ok(Run {
            state: state_named(&row.get::<_, String>(2)?).unwrap_or(RunState::Paused),
            parent: row.get::<_, Option<String>>(3)?.map(|run| VisitRef { run, visit: 0 }),
            flow: FlowLabel { id: row.get(4)?, name: id.clone(), version: None },
            reason: Some(reason),
            id,
            ..Run::default()
        })
    })
}

/// The columns that [`letter_or_stand_in`] reads.
pub(crate) const LETTER: &str = "body, id, open, scope";

/// A waiting letter that cannot be read is shown as dead. Nobody delivers it, and a person can drop it.
pub(crate) fn letter_or_stand_in(row: &Row) -> Result<Letter, StoreError> {
    first_json(row).or_else(|error| {
        let id: String = row.get(1)?;
        let fault = error.of_record(words!(store.letter, id)).ok_or(error)?;
        let state = if row.get(2)? { LetterState::Dead } else { LetterState::Failed };
        Ok(Letter { id, state, scope: row.get(3)?, error: Some(fault), ..Letter::default() })
    })
}

/// For the library's list, from the columns `record` and `id`. Opening such a flow says what is wrong with it.
pub(crate) fn flow_or_stand_in(row: &Row) -> Result<FlowRecord, StoreError> {
    first_json(row).or_else(|error| {
        let id: String = row.get(1)?;
        let fault = error.of_record(words!(store.flow, id)).ok_or(error)?;
        let versions = vec![VersionRecord::default()];
        Ok(FlowRecord {
            name: id.clone(),
            id,
            description: fault.message.to_string(),
            versions,
            ..FlowRecord::default()
        })
    })
}
