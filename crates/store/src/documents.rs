//! Small records that are read whole, and files by their hash.

use rusqlite::params;
use serde::{Serialize, de::DeserializeOwned};

use turnwise_flow::words;

use crate::{Store, StoreError, first_json, first_text, sha256};

impl Store {
    pub fn document<T: DeserializeOwned>(&self, kind: &str, key: &str) -> Result<Option<T>, StoreError> {
        self.one("SELECT body FROM documents WHERE kind = ? AND key = ?", [kind, key], first_json)
            .map_err(|error| error.naming(words!(store.document, kind, key)))
    }

    pub fn document_keys(&self, kind: &str) -> Result<Vec<String>, StoreError> {
        self.all("SELECT key FROM documents WHERE kind = ?", [kind], first_text)
    }

    pub fn put_document<T: Serialize + ?Sized>(&self, kind: &str, key: &str, body: &T) -> Result<(), StoreError> {
        self.execute("INSERT OR REPLACE INTO documents VALUES (?, ?, ?)", [kind, key, &serde_json::to_string(body)?])
            .map(drop)
    }

    /// Says whether there was one.
    pub(crate) fn delete_document(&self, kind: &str, key: &str) -> Result<bool, StoreError> {
        Ok(self.execute("DELETE FROM documents WHERE kind = ? AND key = ?", [kind, key])? > 0)
    }

    pub fn blob(&self, hash: &str) -> Result<Option<Vec<u8>>, StoreError> {
        self.one("SELECT data FROM blobs WHERE hash = ?", [hash], |row| Ok(row.get(0)?))
    }

    /// Answers with its SHA-256.
    pub fn put_blob(&self, data: &[u8]) -> Result<String, StoreError> {
        let hash = sha256(data);
        self.atomically(|_| {
            // One that is uploaded again has its whole grace time anew.
            self.execute("DELETE FROM unused_blobs WHERE hash = ?", [&hash])?;
            self.execute("INSERT OR IGNORE INTO blobs VALUES (?, ?)", params![hash, data])
        })?;
        Ok(hash)
    }
}
