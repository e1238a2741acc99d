use std::io;

use rusqlite::ErrorCode;
use turnwise_flow::{Fault, Words, words};

#[derive(Debug, thiserror::Error)]
#[error("{}", self.cause())]
pub enum StoreError {
    Sqlite(#[from] rusqlite::Error),
    Record(#[from] serde_json::Error),
    Folder(#[from] io::Error),
    Migration(#[from] rusqlite_migration::Error),
    Newer {
        found: usize,
        known: usize,
    },
    /// One record cannot be read, and the fault names it.
    Unreadable(Fault),
    Foreign,
    OpenInOlder,
    ValueGone,
    BeingOpened,
    OnNetwork {
        kind: String,
    },
}

impl StoreError {
    fn cause(&self) -> Words {
        match self {
            Self::Sqlite(error) => Words::verbatim(error.to_string()),
            Self::Record(error) => Words::verbatim(error.to_string()),
            Self::Folder(error) => Words::verbatim(error.to_string()),
            Self::Migration(error) => Words::verbatim(error.to_string()),
            Self::Newer { found, known } => words!(store.formats, found, known),
            Self::Unreadable(fault) => fault.message.clone(),
            Self::Foreign => words!(store.foreign),
            Self::OpenInOlder => words!(store.nothing_changed),
            Self::ValueGone => words!(store.run_deleted),
            Self::BeingOpened => words!(store.being_opened),
            Self::OnNetwork { kind } => words!(store.folder_on, kind),
        }
    }

    /// Another process holds the store, so a later try may succeed.
    pub fn is_busy(&self) -> bool {
        matches!(self, Self::Sqlite(cause) if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }
}

impl From<StoreError> for Fault {
    fn from(error: StoreError) -> Self {
        let damaged = || ("store-damaged", words!(store.damaged));
        let full = || ("disk-full", words!(store.full));
        if let StoreError::Unreadable(fault) = error {
            return fault;
        }
        if let Some(fault) = error.of_record(words!(store.a_record)) {
            return fault;
        }
        let sqlite = match &error {
            StoreError::Sqlite(cause)
            | StoreError::Migration(rusqlite_migration::Error::RusqliteError { err: cause, .. }) => {
                cause.sqlite_error_code()
            }
            _ => None,
        };
        let (code, what) = match (&error, sqlite) {
            (StoreError::Newer { .. }, _) => ("store-newer", words!(store.newer)),
            (StoreError::Foreign, _) => damaged(),
            (_, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) => damaged(),
            (StoreError::Folder(cause), _) if cause.kind() == io::ErrorKind::StorageFull => full(),
            (_, Some(ErrorCode::DiskFull)) => full(),
            (StoreError::BeingOpened, _) | (_, Some(ErrorCode::DatabaseBusy)) => ("store-busy", words!(store.busy)),
            (StoreError::OpenInOlder, _) => ("store-in-use", words!(store.in_use)),
            (StoreError::ValueGone, _) => ("value-gone", words!(store.value_gone)),
            (StoreError::OnNetwork { .. }, _) => ("store-on-network", words!(store.on_network)),
            _ => ("store-unwritable", words!(store.unwritable)),
        };
        Self::new(code, words!(store.with_cause, what, cause = error.cause()))
    }
}
