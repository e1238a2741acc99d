//! The library's flows and the content of their versions.

use turnwise_flow::{Json, Problem, words};
use turnwise_machine::{Millis, wire};

use crate::{Store, StoreError, first_json, unreadable::flow_or_stand_in};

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
        self.all("SELECT record, id FROM flows ORDER BY rowid", [], flow_or_stand_in)
    }

    pub fn flow(&self, id: &str) -> Result<Option<FlowRecord>, StoreError> {
        self.one("SELECT record FROM flows WHERE id = ?", [id], first_json)
            .map_err(|error| error.naming(words!(store.flow, id)))
    }

    pub fn put_flow(&self, flow: &FlowRecord) -> Result<(), StoreError> {
        let sql = "INSERT INTO flows VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record";
        self.execute(sql, [&flow.id, &serde_json::to_string(flow)?]).map(drop)
    }

    pub fn delete_flow(&self, id: &str) -> Result<(), StoreError> {
        self.execute("DELETE FROM flow_versions WHERE flow = ?", [id])?;
        self.execute("DELETE FROM flows WHERE id = ?", [id]).map(drop)
    }

    pub fn content(&self, flow: &str, version: &str) -> Result<Content, StoreError> {
        let sql = "SELECT content FROM flow_versions WHERE flow = ? AND version = ?";
        let found = self.one(sql, [flow, version], first_json);
        found
            .and_then(|content| content.ok_or_else(StoreError::missing_part))
            .map_err(|error| error.naming(words!(store.version, version, flow)))
    }

    pub fn put_content(&self, flow: &str, version: &str, content: &Content) -> Result<(), StoreError> {
        let sql = "INSERT OR REPLACE INTO flow_versions VALUES (?, ?, ?)";
        self.execute(sql, [flow, version, &serde_json::to_string(content)?]).map(drop)
    }

    pub fn delete_content(&self, flow: &str, version: &str) -> Result<(), StoreError> {
        self.execute("DELETE FROM flow_versions WHERE flow = ? AND version = ?", [flow, version]).map(drop)
    }
}
