//! The library's flows and the content of their versions.

use rusqlite::{OptionalExtension, params};
use turnwise_flow::{Json, Problem};
use turnwise_machine::{Millis, wire};

use crate::{Store, StoreError};

wire! {
    pub struct FlowRecord {
        pub id: String,
        pub name: String,
        pub description: String,
        pub combined: bool,
        pub tags: Vec<String>,
        pub builtin: bool,
        /// Highest first.
        pub versions: Vec<VersionRecord>,
        pub revision: u64,
        pub created_at: Millis,
        pub updated_at: Millis,
    }

    pub struct VersionRecord {
        pub number: String,
        pub changelog: String,
        pub steps: usize,
        /// The references of its `call` steps.
        pub calls: Vec<String>,
        /// An agent had a hand in it, and no person has allowed it secrets since.
        pub untrusted: bool,
        /// It came from a file and has not been edited here.
        pub imported: bool,
        pub created_at: Millis,
        pub published_at: Option<Millis>,
    }

    pub struct Content {
        pub text: String,
        /// What the text was translated from, and what that translation found wrong.
        pub original: Option<Json>,
        pub problems: Vec<Problem>,
    }
}

impl Store {
    /// In the order of their making.
    pub fn flows(&self) -> Result<Vec<FlowRecord>, StoreError> {
        let mut query = self.db.prepare_cached("SELECT record FROM flows ORDER BY rowid")?;
        let rows = query.query_map([], |row| row.get::<_, String>(0))?;
        rows.map(|record| Ok(serde_json::from_str(&record?)?)).collect()
    }

    pub fn flow(&self, id: &str) -> Result<Option<FlowRecord>, StoreError> {
        let mut query = self.db.prepare_cached("SELECT record FROM flows WHERE id = ?")?;
        let record: Option<String> = query.query_row([id], |row| row.get(0)).optional()?;
        Ok(record.map(|record| serde_json::from_str(&record)).transpose()?)
    }

    pub fn put_flow(&self, flow: &FlowRecord) -> Result<(), StoreError> {
        let sql = "INSERT INTO flows VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record";
        self.db.prepare_cached(sql)?.execute([&flow.id, &serde_json::to_string(flow)?])?;
        Ok(())
    }

    pub fn delete_flow(&self, id: &str) -> Result<(), StoreError> {
        self.db.execute("DELETE FROM flow_versions WHERE flow = ?", [id])?;
        self.db.execute("DELETE FROM flows WHERE id = ?", [id])?;
        Ok(())
    }

    pub fn content(&self, flow: &str, version: &str) -> Result<Content, StoreError> {
        let mut query = self.db.prepare_cached("SELECT content FROM flow_versions WHERE flow = ? AND version = ?")?;
        Ok(serde_json::from_str(&query.query_row([flow, version], |row| row.get::<_, String>(0))?)?)
    }

    pub fn put_content(&self, flow: &str, version: &str, content: &Content) -> Result<(), StoreError> {
        let mut insert = self.db.prepare_cached("INSERT OR REPLACE INTO flow_versions VALUES (?, ?, ?)")?;
        insert.execute(params![flow, version, serde_json::to_string(content)?])?;
        Ok(())
    }

    pub fn delete_content(&self, flow: &str, version: &str) -> Result<(), StoreError> {
        self.db.execute("DELETE FROM flow_versions WHERE flow = ? AND version = ?", [flow, version])?;
        Ok(())
    }
}
