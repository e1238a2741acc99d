//! Reading a stored value when something looks into it.

use std::{
    path::PathBuf,
    sync::{Arc, Mutex, PoisonError},
};

use rusqlite::{Connection, OpenFlags, OptionalExtension};
use turnwise_flow::{
    Fault, Value,
    value::{Cache, Content, Hash, Kind, Source},
};

use super::{Form, reference};
use crate::{PATIENCE, StoreError};

/// It has a connection of its own, since values are read on any thread, and while the store is being written.
pub(crate) struct Reader {
    path: PathBuf,
    /// Opened when it is first needed. Most processes read no large value.
    db: Mutex<Option<Connection>>,
    cache: Cache,
}

impl Reader {
    pub fn of(path: PathBuf) -> Arc<dyn Source> {
        Arc::new(Self { path, db: Mutex::default(), cache: Cache::default() })
    }

    fn text(&self, hash: &Hash) -> Result<String, StoreError> {
        let mut slot = self.db.lock().unwrap_or_else(PoisonError::into_inner);
        let db = match &mut *slot {
            Some(db) => db,
            None => slot.insert(self.connect()?),
        };
        let mut text = String::new();
        append(&*db.transaction()?, hash, &mut text)?;
        Ok(text)
    }

    fn connect(&self) -> Result<Connection, StoreError> {
        let db = Connection::open_with_flags(&self.path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_CREATE)?;
        db.busy_timeout(PATIENCE)?;
        db.execute_batch("PRAGMA query_only = ON; PRAGMA cache_size = -1024")?;
        Ok(db)
    }
}

fn append(db: &Connection, hash: &Hash, text: &mut String) -> Result<(), StoreError> {
    let piece = db
        .prepare_cached("SELECT form, body FROM pieces WHERE hash = ?")?
        .query_row([hash], |row| Ok((row.get::<_, u8>(0)?, row.get::<_, String>(1)?)));
    let (form, body) = piece.optional()?.ok_or(StoreError::ValueGone)?;
    if form != Form::Index as u8 {
        text.push_str(&body);
        return Ok(());
    }
    body.lines().try_for_each(|line| append(db, &reference::unhex(line)?, text))
}

fn parse(text: String, kind: Kind, source: &Arc<dyn Source>) -> Result<Content, StoreError> {
    let field = |line: &str| {
        let (key, written) = line.split_once('\t').ok_or_else(|| reference::damaged(line))?;
        Ok::<_, StoreError>((serde_json::from_str::<String>(key)?, reference::read(written, source)?))
    };
    let item = |(index, line)| {
        let item = reference::read(line, source)?;
        Ok::<_, StoreError>(if item.is_written_at(index) { Value::from_written(item.outline(), line) } else { item })
    };
    Ok(match kind {
        Kind::List => Content::List(text.lines().enumerate().map(item).collect::<Result<_, _>>()?),
        Kind::Object => Content::Object(Arc::new(text.lines().map(field).collect::<Result<_, _>>()?)),
        Kind::Text | Kind::Plain => Content::Text(text.into()),
    })
}

impl Source for Reader {
    fn read(self: Arc<Self>, hash: &Hash, kind: Kind) -> Result<Content, Fault> {
        let text = self.text(hash)?;
        Ok(parse(text, kind, &(self as Arc<dyn Source>))?)
    }

    fn cache(&self) -> &Cache {
        &self.cache
    }
}
