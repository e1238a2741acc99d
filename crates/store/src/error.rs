use std::io;

use rusqlite::ErrorCode;
use turnwise_flow::Fault;

#[derive(Debug, thiserror::Error)]
pub enum StoreError {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Record(#[from] serde_json::Error),
    #[error(transparent)]
    Folder(#[from] io::Error),
    #[error(transparent)]
    Migration(#[from] rusqlite_migration::Error),
    #[error("its format is {found}, and this program knows up to {known}")]
    Newer { found: usize, known: usize },
    /// One record cannot be read, and the fault names it.
    #[error(transparent)]
    Unreadable(Fault),
    #[error("it is another program's database")]
    Foreign,
    #[error("nothing was changed")]
    OpenInOlder,
    #[error("the run that it came from may have been deleted")]
    ValueGone,
    #[error("that process is still opening or upgrading it")]
    BeingOpened,
    #[error("its folder is on {kind}")]
    OnNetwork { kind: String },
}

impl StoreError {
    /// Another process holds the store, so a later try may succeed.
    pub fn is_busy(&self) -> bool {
        matches!(self, Self::Sqlite(cause) if cause.sqlite_error_code() == Some(ErrorCode::DatabaseBusy))
    }
}

impl From<StoreError> for Fault {
    fn from(error: StoreError) -> Self {
        const DAMAGED: (&str, &str) = ("store-damaged", "is damaged and was left as it is");
        const FULL: (&str, &str) = ("disk-full", "cannot be written, because the disk is full");
        if let StoreError::Unreadable(fault) = error {
            return fault;
        }
        if let Some(fault) = error.of_record("A stored record") {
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
            (StoreError::Newer { .. }, _) => ("store-newer", "was written by a newer Turnwise and was left as it is"),
            (StoreError::Foreign, _) => DAMAGED,
            (_, Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)) => DAMAGED,
            (StoreError::Folder(cause), _) if cause.kind() == io::ErrorKind::StorageFull => FULL,
            (_, Some(ErrorCode::DiskFull)) => FULL,
            (StoreError::BeingOpened, _) | (_, Some(ErrorCode::DatabaseBusy)) => {
                ("store-busy", "is held by another process")
            }
            (StoreError::OpenInOlder, _) => (
                "store-in-use",
                "must be upgraded, but an older Turnwise has it open; end that command or DSH, and try again",
            ),
            (StoreError::ValueGone, _) => ("value-gone", "no longer has a value"),
            (StoreError::OnNetwork { .. }, _) => (
                "store-on-network",
                "is not safe on a network drive; move its folder to a local disk, and name that in TURNWISE_HOME",
            ),
            _ => ("store-unwritable", "cannot be written; check the folder's permissions and the free space"),
        };
        Self::new(code, format!("Turnwise's store {what} ({error})"))
    }
}
