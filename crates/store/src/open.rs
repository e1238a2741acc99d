use std::{
    fs::{self, DirBuilder, File, OpenOptions, TryLockError},
    io,
    path::Path,
    thread::sleep,
    time::{Duration, Instant},
};

use rusqlite::{Connection, config::DbConfig};

use crate::{PATIENCE, Store, StoreError, migration, network, values::Reader, wal::WAL_PAGES};

/// The shortest wait before looking again whether another process has finished opening the store.
const TURN_POLL: Duration = Duration::from_millis(2);

impl Store {
    pub const FILE: &str = "turnwise.db";

    pub fn open(home: &Path) -> Result<Self, StoreError> {
        private_folder(home)?;
        if let Some(kind) = network::file_system(home)? {
            return Err(StoreError::OnNetwork { kind });
        }
        let _turn = turn_to_open(home)?;
        let path = home.join(Self::FILE);
        if !path.exists() {
            create(&path)?;
        }
        let mut db = Connection::open(&path)?;
        db.busy_timeout(PATIENCE)?;
        db.set_prepared_statement_cache_capacity(64);
        // Otherwise SQLite plans some statements anew for each value that they are given.
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;

        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let found = db.pragma_query_value(None, "user_version", |row| row.get::<_, u32>(0))? as usize;
        let has_tables: bool = db.query_row("SELECT EXISTS (SELECT 1 FROM sqlite_schema)", [], |row| row.get(0))?;
        let known = migration::migrations().len();
        if found > known {
            return Err(StoreError::Newer { found, known });
        } else if found == 0 && has_tables {
            return Err(StoreError::Foreign);
        }
        db.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;

        // `fullfsync` makes a sync on macOS reach the disk, as it does elsewhere.
        db.execute_batch(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA recursive_triggers = ON;
             PRAGMA wal_autocheckpoint = {WAL_PAGES}; PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY;
             PRAGMA cache_size = -16384",
        ))?;
        if found < known {
            migration::migrate(&mut db, found)?;
        }
        migration::let_file_shrink(&db)?;
        Ok(Self {
            db,
            witness: Default::default(),
            plans: Default::default(),
            uncommitted: Default::default(),
            source: Reader::of(std::path::absolute(path)?),
        })
    }
}

/// Makes an empty store under another name, and gives it its own once it is whole on disk. That takes one sync, where
/// making it in place would take ten.
fn create(path: &Path) -> Result<(), StoreError> {
    let draft = path.with_extension("new");
    let file = private_file(&draft)?;
    // A process that was killed may have left half of one.
    file.set_len(0)?;
    let mut db = Connection::open(&draft)?;
    db.execute_batch("PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL")?;
    migration::migrate(&mut db, 0)?;
    db.execute_batch("PRAGMA journal_mode = WAL")?;
    db.close().map_err(|(_, error)| error)?;
    file.sync_data()?;
    drop(file);
    // The log of a store that was moved away would be read into this one. SQLite syncs the folder with its new log.
    match fs::remove_file(path.with_extension("db-wal")) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error.into()),
        _ => Ok(fs::rename(draft, path)?),
    }
}

/// SQLite does not wait for a lock while it changes the journal mode, so those who open a store take turns.
fn turn_to_open(home: &Path) -> Result<File, StoreError> {
    let turn = private_file(&home.join("opening.lock"))?;
    let begun = Instant::now();
    // The process whose turn it is may be suspended, and a wait for a file's lock has no limit.
    loop {
        match turn.try_lock() {
            Ok(()) => return Ok(turn),
            Err(TryLockError::WouldBlock) if begun.elapsed() < PATIENCE => sleep(TURN_POLL.max(begun.elapsed() / 10)),
            Err(TryLockError::WouldBlock) => return Err(StoreError::BeingOpened),
            Err(TryLockError::Error(error)) => return Err(error.into()),
        }
    }
}

/// Makes a folder, and any above it, that only its owner can enter.
pub fn private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}
