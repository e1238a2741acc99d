//! Which engine has which run.

use turnwise_machine::{Millis, RunId, record::Run};

use crate::{
    Store, StoreError, first_text, json,
    set_aside::SET_ASIDE,
    unreadable::{RUN, run_or_stand_in},
};

impl Store {
    pub fn owner(&self, id: &str) -> Result<Option<String>, StoreError> {
        self.one("SELECT owner FROM runs WHERE id = ? AND owner IS NOT NULL", [id], first_text)
    }

    /// Every engine that has a run or a letter.
    pub fn owners(&self) -> Result<Vec<String>, StoreError> {
        let sql = "SELECT owner FROM runs WHERE owner IS NOT NULL UNION SELECT owner FROM letters WHERE open AND owner IS NOT NULL";
        self.all(sql, [], first_text)
    }

    /// Takes a run that has no owner, and says whether it was free.
    pub fn claim(&self, id: &str, owner: &str) -> Result<bool, StoreError> {
        Ok(self.execute("UPDATE runs SET owner = ?2 WHERE id = ?1 AND coalesce(owner = ?2, 1)", [id, owner])? == 1)
    }

    /// Takes the runs of an engine that is gone, oldest first, and frees its letters.
    pub fn inherit(&self, gone: &str, heir: &str) -> Result<Vec<RunId>, StoreError> {
        self.atomically(|_| {
            self.execute("UPDATE letters SET owner = NULL WHERE open AND owner = ?", [gone])?;
            let ids = self.all("SELECT id FROM runs WHERE owner = ? ORDER BY seq", [gone], first_text)?;
            self.execute("UPDATE runs SET owner = ? WHERE owner = ?", [heir, gone])?;
            Ok(ids)
        })
    }

    /// The runs that no engine has and that wait at a checkpoint, each with the first deadline in it or its sub-runs.
    /// Those that are set aside are left out.
    pub fn unowned_deadlines(&self) -> Result<Vec<(RunId, Millis)>, StoreError> {
        let sql = "WITH RECURSIVE family(root, id, seq) AS (
                       SELECT id, id, seq FROM runs INDEXED BY runs_by_state
                       WHERE parent IS NULL AND state IN ('waiting', 'paused') AND owner IS NULL
                           AND iif(json_valid(body), json_array_length(body, '$.checkpoints') > 0
                               AND coalesce(body ->> '$.reason.code', '') NOT IN (?, ?, ?), 0)
                       UNION ALL
                       SELECT root, runs.id, runs.seq FROM family JOIN runs ON runs.parent = family.id
                       WHERE state IN ('waiting', 'paused')
                   )
                   SELECT root, CAST(min(iif(json_valid(body), body ->> 'deadline', NULL)) AS TEXT) AS deadline
                   FROM family JOIN visits ON visits.run = family.seq GROUP BY root HAVING deadline IS NOT NULL";
        self.all(sql, SET_ASIDE, |row| Ok((first_text(row)?, json(row, 1).unwrap_or_default())))
    }

    /// The runs that are not over and that no engine has, oldest first.
    pub fn unowned(&self) -> Result<Vec<Run>, StoreError> {
        let sql = format!(
            "SELECT {RUN} FROM runs INDEXED BY runs_by_state
             WHERE parent IS NULL AND state IN ('queued', 'waiting', 'paused') AND owner IS NULL ORDER BY seq"
        );
        self.all(&sql, [], run_or_stand_in)
    }
}
