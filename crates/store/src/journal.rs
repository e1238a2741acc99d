//! Writing what the machine changed, and loading it back.
//!
//! An error here rolls the whole transaction back. Saying `OR FAIL` spares SQLite the copies of pages that it would
//! need to take one statement back.

use std::sync::Arc;

use rusqlite::{ToSql, params};
use turnwise_flow::{Value, words};
use turnwise_machine::{
    Commit, Point, RunChange, RunId, VisitChange,
    record::{Plan, RunRecord, RunState, StoredRun, VisitRecord},
};

use crate::{Store, StoreError, history::preview, json, values::Writer};

impl Store {
    /// One transaction, and so one sync. `profile` is the DSH profile that delivers the letters.
    pub fn commit(&self, commit: &Commit, owner: &str, profile: Option<&str>) -> Result<(), StoreError> {
        let has_quotas = !commit.bookings.is_empty() || !commit.batches.is_empty();
        let has_mail = !commit.letters.is_empty() || !commit.countdowns.is_empty();
        if commit.runs.is_empty() && !has_mail && commit.released.is_empty() && !has_quotas {
            return Ok(());
        }
        let write = |_: &Self| {
            let mut written = WrittenSoFar::new(self);
            for change in &commit.runs {
                let visits = change.visits.last().map_or(0, |last| last.record.visit.id as usize);
                let point = Point { run: &change.record.run.id, visits };
                self.witness.watch(point, || self.put_run(change, Some(owner), &mut written))?;
            }
            for id in &commit.released {
                self.execute("UPDATE OR FAIL runs SET owner = NULL WHERE id = ? AND owner = ?", [id, owner])?;
            }
            for (run, at) in &commit.deadlines {
                self.put_deadline(run, *at)?;
            }
            for change in &commit.bookings {
                self.change_booking(change, owner)?;
            }
            for used in &commit.batches {
                self.add_batch_use(used)?;
            }
            for (session, countdown) in &commit.countdowns {
                match countdown {
                    Some(countdown) => self.put_countdown(countdown, owner, profile)?,
                    None => self.delete_countdown(session).map(drop)?,
                }
            }
            commit.letters.iter().try_for_each(|letter| self.put_letter(letter, owner, profile))
        };
        // Inside the caller's transaction, a savepoint would copy every page before it is changed.
        if self.db.is_autocommit() { self.atomically(write) } else { write(self) }
    }

    /// Adds finished runs that were made elsewhere. Known ids are skipped. Answers how many were new.
    pub fn import_runs(&self, runs: Vec<StoredRun>) -> Result<usize, StoreError> {
        self.atomically(|_| {
            let mut added = 0;
            let mut written = WrittenSoFar::new(self);
            for StoredRun { record, visits } in runs {
                if self.run(&record.run.id)?.is_none() {
                    let id = record.run.id.clone();
                    let made = record.run.created_at as i64;
                    let visits = visits
                        .into_iter()
                        .map(|record| VisitChange { record: record.into(), with_data: true })
                        .collect();
                    self.put_run(&RunChange { news: None, record, with_data: true, visits }, None, &mut written)?;
                    self.execute("UPDATE OR FAIL runs SET listed_at = ? WHERE id = ?", params![made, id])?;
                    added += 1;
                }
            }
            Ok(added)
        })
    }

    fn put_run(&self, change: &RunChange, owner: Option<&str>, so_far: &mut WrittenSoFar) -> Result<(), StoreError> {
        let RunRecord { run, plan, input, output, pins, trigger } = &change.record;
        let state = state_name(run.state);
        let body = serde_json::to_string(run)?;
        let written = change.visits.len() as i64;
        let known = self.one("SELECT seq, revision, state FROM runs WHERE id = ?", [&run.id], |row| {
            Ok((row.get::<_, i64>(0)?, row.get::<_, i64>(1)?, row.get_ref(2)?.as_str() == Ok(&state)))
        })?;
        // Naming `state` in an update rewrites its indexes, even if it is the same.
        let (seq, revision) = match known {
            Some((seq, revision, true)) => {
                self.execute(
                    "UPDATE OR FAIL runs SET revision = ?, body = ? WHERE seq = ?",
                    params![revision + written, body, seq],
                )?;
                (seq, revision)
            }
            Some((seq, revision, false)) => {
                let dock = run.place.caller.as_ref().filter(|_| run.parent.is_none() && !run.state.is_over());
                let row = params![revision + written, body, state, dock, seq];
                self.execute(
                    "UPDATE OR FAIL runs SET revision = ?, body = ?, state = ?, dock = coalesce(?, dock) WHERE seq = ?",
                    row,
                )?;
                (seq, revision)
            }
            None => {
                let parent = run.parent.as_ref().map(|parent| &parent.run);
                let (owner, dock) = if parent.is_some() { (None, None) } else { (owner, run.place.caller.as_ref()) };
                // A new run is the newest even if the clock was set back.
                self.execute(
                    "INSERT OR FAIL INTO runs (id, parent, state, owner, flow, batch, dock, revision, body, listed_at)
                     VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, max(?, coalesce((SELECT max(listed_at) FROM runs), 0)))",
                    params![
                        run.id,
                        parent,
                        state,
                        owner,
                        run.flow.id,
                        run.batch,
                        dock,
                        written,
                        body,
                        run.created_at as i64
                    ],
                )?;
                (self.db.last_insert_rowid(), 0)
            }
        };
        if change.with_data {
            let hash = match &so_far.plan {
                Some((stored, hash)) if Arc::ptr_eq(stored, plan) => hash,
                _ => &so_far.plan.insert((plan.clone(), self.put_plan(plan)?)).1,
            };
            let input = so_far.values.write(&run.id, input)?;
            let output = output.as_ref().map(|output| so_far.values.write(&run.id, output)).transpose()?;
            let trigger = trigger.as_ref().map(|trigger| so_far.values.write(&run.id, trigger)).transpose()?;
            self.insert_or_update(
                "INSERT OR IGNORE INTO run_data VALUES (?, ?, ?, ?, ?, ?)",
                "UPDATE OR FAIL run_data SET plan = ?2, input = ?3, output = ?4, pins = ?5, trigger_value = ?6 WHERE run = ?1",
                params![seq, hash, input, output, serde_json::to_string(pins)?, trigger],
            )?;
        }
        self.unload_after_commit(values_in(change));
        for (revision, visit) in (revision + 1..).zip(&change.visits) {
            self.put_visit(seq, revision, visit, |value| so_far.values.write(&run.id, value))?;
        }
        Ok(())
    }

    fn put_visit(
        &self,
        run: i64,
        revision: i64,
        change: &VisitChange,
        mut write: impl FnMut(&Value) -> Result<String, StoreError>,
    ) -> Result<(), StoreError> {
        let VisitRecord { visit, input, output } = &*change.record;
        let parent = visit.parent.map_or(-1, i64::from);
        let body = serde_json::to_string(visit)?;
        let output_text = output.as_ref().map(&mut write).transpose()?;
        let preview = output.as_ref().zip(output_text.as_deref()).and_then(|(output, text)| preview(output, text));
        let key = (run << 32) + i64::from(visit.id);
        if change.with_data {
            let input_text = input.as_ref().map(write).transpose()?;
            self.insert_or_update(
                "INSERT OR IGNORE INTO visits VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                "UPDATE OR FAIL visits SET revision = ?4, body = ?5, preview = ?6, input = ?7, output = ?8 WHERE key = ?1",
                params![key, run, parent, revision, body, preview, input_text, output_text],
            )
        } else {
            self.insert_or_update(
                "INSERT OR IGNORE INTO visits VALUES (?, ?, ?, ?, ?, ?, NULL, NULL)",
                "UPDATE OR FAIL visits SET revision = ?4, body = ?5, preview = ?6 WHERE key = ?1",
                params![key, run, parent, revision, body, preview],
            )
        }
    }

    /// SQLite's own `ON CONFLICT DO UPDATE` cannot be told `OR FAIL`.
    fn insert_or_update(&self, insert: &str, update: &str, row: &[&dyn ToSql]) -> Result<(), StoreError> {
        if self.execute(insert, row)? == 0 {
            self.execute(update, row)?;
        }
        Ok(())
    }

    pub(crate) fn visit_record(&self, row: &rusqlite::Row) -> Result<VisitRecord, StoreError> {
        Ok(VisitRecord { visit: json(row, 0)?, input: self.value_in(row, 1)?, output: self.value_in(row, 2)? })
    }

    pub fn record(&self, id: &str) -> Result<Option<RunRecord>, StoreError> {
        self.one(
            "SELECT body, plan, input, output, pins, trigger_value FROM runs JOIN run_data ON run = seq WHERE id = ?",
            [id],
            |row| {
                let run = json(row, 0)?;
                let plan = self.plan(row.get(1)?)?;
                let pins = json(row, 4)?;
                let input = self.value_in(row, 2)?.unwrap_or_default();
                Ok(RunRecord {
                    run,
                    plan,
                    input,
                    output: self.value_in(row, 3)?,
                    pins,
                    trigger: self.value_in(row, 5)?,
                })
            },
        )
    }

    pub fn load(&self, id: &str) -> Result<Option<StoredRun>, StoreError> {
        self.consistently(|| {
            let Some(record) = self.record(id)? else { return Ok(None) };
            let sql = format!("SELECT visits.body, input, output FROM {ALL_VISITS} ORDER BY key");
            let visits = self.all(&sql, [id], |row| self.visit_record(row))?;
            Ok(Some(StoredRun { record, visits }))
        })
    }

    /// A run and the sub-runs that it may yet go on with, callers first.
    pub fn load_family(&self, root: &str) -> Result<Vec<StoredRun>, StoreError> {
        let family = self.witness.watch(Point { run: root, visits: 0 }, || self.read_family(root));
        family.map_err(|error| error.naming(words!(store.run, id = root)))
    }

    fn read_family(&self, root: &str) -> Result<Vec<StoredRun>, StoreError> {
        let mut family = vec![self.load(root)?.ok_or_else(StoreError::missing_part)?];
        let mut next = 0;
        while let Some(caller) = family.get(next) {
            let unfinished = caller.visits.iter().filter(|record| record.visit.may_go_on());
            let ids: Vec<RunId> = unfinished.filter_map(|record| record.visit.sub_run.clone()).collect();
            let caller = caller.record.run.id.clone();
            for id in ids {
                // A fork's visits name the sub-runs of the run that it was forked from.
                let is_own =
                    |sub: &StoredRun| sub.record.run.parent.as_ref().is_some_and(|parent| parent.run == caller);
                family.extend(self.load(&id)?.filter(is_own));
            }
            next += 1;
        }
        Ok(family)
    }
}

/// The visits of the run whose id is the first parameter.
pub(crate) const ALL_VISITS: &str = "runs JOIN visits ON key >= seq << 32 AND key < (seq + 1) << 32 WHERE id = ?1";

/// Begins a statement that can read `family`: the run whose id is the first parameter, and its sub-runs at any depth.
pub(crate) const WITH_FAMILY: &str = "WITH RECURSIVE family(seq, id) AS (
    SELECT seq, id FROM runs WHERE id = ?1
    UNION SELECT runs.seq, runs.id FROM family JOIN runs ON runs.parent = family.id
)";

/// What one transaction has made sure of already.
struct WrittenSoFar<'a> {
    /// The latest plan, with its hash.
    plan: Option<(Arc<Plan>, String)>,
    values: Writer<'a>,
}

impl<'a> WrittenSoFar<'a> {
    fn new(store: &'a Store) -> Self {
        Self { plan: None, values: Writer::new(&store.db) }
    }
}

/// The values that a change writes.
fn values_in(change: &RunChange) -> impl Iterator<Item = &Value> {
    let RunRecord { input, output, trigger, .. } = &change.record;
    let own = [input].into_iter().chain(output).chain(trigger).filter(|_| change.with_data);
    let visits = change.visits.iter().filter(|visit| visit.with_data).map(|visit| &visit.record);
    own.chain(visits.flat_map(|visit| visit.input.iter().chain(&visit.output)))
}

pub(crate) fn state_name(state: RunState) -> String {
    format!("{state:?}").to_lowercase()
}

pub(crate) fn state_named(name: &str) -> Option<RunState> {
    RunState::ALL.into_iter().find(|state| state_name(*state) == name)
}
