//! The runs that triggers have started. One that is queued and has no owner is **held**: it waits in the store for its
//! turn, and takes no engine's memory.

use rusqlite::params;
use turnwise_flow::Value;
use turnwise_machine::{
    Millis, RunId,
    record::{RunRecord, RunState, VisitRecord},
};

use crate::{
    Store, StoreError, first_text, integer,
    journal::{WITH_FAMILY, state_name},
};

/// How many of a trigger's runs in each state are looked at for what they did lately.
const RECENT_RUNS: u32 = 1000;

/// What one of a trigger's runs, with its sub-runs, did in some stretch of time.
pub struct Work {
    pub run: RunId,
    pub trigger: Value,
    /// Each with the id of the run or sub-run that it is in.
    pub visits: Vec<(RunId, VisitRecord)>,
}

impl Store {
    pub fn hold_run(&self, armed: &str, record: RunRecord) -> Result<(), StoreError> {
        let id = record.run.id.clone();
        self.import_runs(vec![record.into()])?;
        self.execute("UPDATE runs SET fired_by = ? WHERE id = ?", [armed, &id]).map(drop)
    }

    /// Gives a run that has no owner to this engine, and to its DSH profile if it has one.
    pub fn claim_triggered(&self, id: &str, owner: &str, profile: Option<&str>) -> Result<(), StoreError> {
        self.claim(id, owner)?;
        let patch = serde_json::json!({ "place": { "profile": profile } });
        let sql = "UPDATE runs SET body = json_patch(body, ?) WHERE id = ? AND json_valid(body)";
        self.execute(sql, params![patch, id]).map(drop)
    }

    /// The oldest of a trigger's runs in a state that no engine has.
    pub fn unowned_runs_of(&self, armed: &str, state: RunState, limit: usize) -> Result<Vec<RunId>, StoreError> {
        let sql = "SELECT id FROM runs INDEXED BY runs_by_trigger
                   WHERE fired_by = ? AND state = ? AND owner IS NULL ORDER BY seq LIMIT ?";
        self.all(sql, params![armed, state_name(state), integer(limit)], first_text)
    }

    /// A trigger's runs that an engine has running or queued, each with that engine.
    pub fn runs_under_way(&self, armed: &str) -> Result<Vec<(RunId, String)>, StoreError> {
        let sql = "SELECT id, owner FROM runs INDEXED BY runs_by_trigger
                   WHERE fired_by = ? AND state IN ('queued', 'running') AND owner > ''";
        self.all(sql, [armed], |row| Ok((row.get(0)?, row.get(1)?)))
    }

    pub fn has_run_in(&self, armed: &str, states: &[RunState]) -> Result<bool, StoreError> {
        let sql = "SELECT 1 FROM runs INDEXED BY runs_by_trigger WHERE fired_by = ? AND state = ? LIMIT 1";
        for state in states {
            if self.number(sql, [armed, &state_name(*state)])?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn holds_at_least(&self, armed: &str, runs: i64) -> Result<bool, StoreError> {
        const HELD: &str =
            "FROM runs INDEXED BY runs_by_trigger WHERE fired_by = ?1 AND state = 'queued' AND owner IS NULL";
        // Counting reads them all, so it is left for when the first and the last lie far enough apart.
        let apart = self.number(&format!("SELECT (SELECT max(seq) {HELD}) - (SELECT min(seq) {HELD}) + 1"), [armed])?;
        Ok(apart >= Some(runs) && self.number(&format!("SELECT count(*) {HELD}"), [armed])? >= Some(runs))
    }

    /// The place in the history of a trigger's latest run that has ended so, or 0.
    pub fn latest_ended(&self, armed: &str, state: RunState) -> Result<i64, StoreError> {
        let sql =
            "SELECT max(seq) FROM runs INDEXED BY runs_by_trigger WHERE fired_by = ? AND state = ? AND owner IS NULL";
        Ok(self.number(sql, [armed, &state_name(state)])?.unwrap_or(0))
    }

    /// A trigger's runs after that place in the history that have failed or used up their budget, newest first.
    pub fn failed_since(&self, armed: &str, place: i64, limit: usize) -> Result<Vec<RunId>, StoreError> {
        // A paused run has an owner until its steps have finished their work.
        let sql = "SELECT id FROM (
                       SELECT seq, id, state, body FROM runs INDEXED BY runs_by_trigger
                       WHERE fired_by = ?1 AND state IN ('error', 'paused') AND owner IS NULL AND seq > ?2
                       UNION ALL SELECT seq, id, state, body FROM runs INDEXED BY runs_by_trigger
                       WHERE fired_by = ?1 AND state = 'paused' AND owner > '' AND seq > ?2
                   )
                   WHERE state = 'error' OR iif(json_valid(body), body ->> '$.reason.code' = 'budget', 0)
                   ORDER BY seq DESC LIMIT ?3";
        self.all(sql, params![armed, place, integer(limit)], first_text)
    }

    /// The visits of a trigger's runs that were open at some time between the two.
    pub fn work_between(&self, armed: &str, from: Millis, until: Millis) -> Result<Vec<Work>, StoreError> {
        let runs = "SELECT id, trigger_value FROM (
                        SELECT seq, id, body FROM runs WHERE fired_by = ?1 AND state = ?2 AND owner > ''
                        UNION ALL SELECT * FROM (
                            SELECT seq, id, body FROM runs INDEXED BY runs_by_trigger
                            WHERE fired_by = ?1 AND state = ?2 AND owner IS NULL ORDER BY seq DESC LIMIT ?3
                        )
                    ) JOIN run_data ON run = seq
                    WHERE iif(json_valid(body), coalesce(body ->> 'endedAt', ?4) >= ?4, 0)";
        let visits = format!(
            "{WITH_FAMILY} SELECT body, input, output, family.id
             FROM family JOIN visits ON key >= seq << 32 AND key < (seq + 1) << 32
             WHERE iif(json_valid(body), body ->> 'startedAt' <= ?3 AND coalesce(body ->> 'endedAt', ?2) >= ?2, 0)"
        );
        let (from, until) = (from.cast_signed(), until.cast_signed());
        let mut work = Vec::new();
        for state in RunState::ALL.into_iter().filter(|state| *state != RunState::Queued) {
            work.extend(self.all(runs, params![armed, state_name(state), RECENT_RUNS, from], |row| {
                let run = first_text(row)?;
                let visits =
                    self.all(&visits, params![run, from, until], |row| Ok((row.get(3)?, self.visit_record(row)?)))?;
                Ok(Work { run, trigger: self.value_in(row, 1)?.unwrap_or_default(), visits })
            })?);
        }
        Ok(work)
    }
}
