//! The flows that runs started with, each stored once by its hash.

use std::{
    collections::HashMap,
    sync::{Arc, Weak},
};

use turnwise_machine::record::{Plan, Run, Unit};

use crate::{Store, StoreError, first_json, first_text, sha256};

#[derive(Default)]
pub(crate) struct Plans {
    /// Those in memory, so that the runs of a batch or a family share one.
    by_hash: HashMap<String, Weak<Plan>>,
    /// Kept, since whoever looks at a run asks for its plan again and again.
    latest_read: Option<Arc<Plan>>,
}

impl Plans {
    fn remember(&mut self, hash: String, plan: &Arc<Plan>) {
        self.by_hash.retain(|_, plan| plan.strong_count() > 0);
        self.by_hash.insert(hash, Arc::downgrade(plan));
    }
}

impl Store {
    pub(crate) fn put_plan(&self, plan: &Arc<Plan>) -> Result<String, StoreError> {
        let mut plans = self.plans.borrow_mut();
        if let Some((hash, _)) = plans.by_hash.iter().find(|(_, known)| known.as_ptr() == Arc::as_ptr(plan))
            && let Some(hash) = self.one("SELECT hash FROM plans WHERE hash = ?", [hash], first_text)?
        {
            return Ok(hash);
        }
        let body = serde_json::to_string(plan)?;
        let hash = sha256(body.as_bytes());
        self.execute("INSERT OR IGNORE INTO plans VALUES (?, ?)", [&hash, &body])?;
        plans.remember(hash.clone(), plan);
        Ok(hash)
    }

    pub(crate) fn plan(&self, hash: String) -> Result<Arc<Plan>, StoreError> {
        let mut plans = self.plans.borrow_mut();
        if let Some(plan) = plans.by_hash.get(&hash).and_then(Weak::upgrade) {
            return Ok(plan);
        }
        let plan = self.one("SELECT body FROM plans WHERE hash = ?", [&hash], first_json)?;
        let plan = Arc::new(plan.ok_or_else(StoreError::missing_part)?);
        plans.remember(hash, &plan);
        Ok(plans.latest_read.insert(plan).clone())
    }

    /// A revision of a run's flow that an edit has replaced.
    pub fn earlier_unit(&self, id: &str, revision: u32) -> Result<Option<Arc<Unit>>, StoreError> {
        let sql =
            "SELECT body, plan FROM runs JOIN earlier_plans ON run = seq WHERE id = ? AND earlier_plans.revision = ?";
        self.one(sql, rusqlite::params![id, revision], |row| self.unit_in(row))
    }

    /// The flow that a run has.
    pub fn unit(&self, id: &str) -> Result<Option<Arc<Unit>>, StoreError> {
        self.one("SELECT body, plan FROM runs JOIN run_data ON run = seq WHERE id = ?", [id], |row| self.unit_in(row))
    }

    /// From a row that has a run and the hash of a plan.
    fn unit_in(&self, row: &rusqlite::Row) -> Result<Arc<Unit>, StoreError> {
        Ok(self.plan(row.get(1)?)?.unit(&first_json::<Run>(row)?.unit))
    }
}
