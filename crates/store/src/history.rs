//! Reading, hiding and deleting runs. No query here slows down as the history grows.

use rusqlite::{params, params_from_iter, types::Value as SqlValue};
use turnwise_flow::{Fault, Value, value::beginning};
use turnwise_machine::{
    RunId, SessionId, VisitId,
    record::{Run, RunState, Side, Visit, VisitRecord, VisitState},
};

use crate::{
    Store, StoreError, first_text, integer,
    journal::{ALL_VISITS, state_name},
    json,
    unreadable::{RUN, run_or_stand_in},
};

const BY_TIME: &str = "INDEXED BY runs_by_time";
const PREVIEW_CHARS: usize = 200;

#[derive(Default)]
pub struct RunFilter {
    pub flow: Option<String>,
    pub states: Option<Vec<RunState>>,
    pub dock: Option<SessionId>,
    pub sub_runs: bool,
    /// Only runs of flows that have an id.
    pub library: bool,
    pub before: Option<RunId>,
    pub limit: usize,
}

pub struct StoredVisit {
    pub visit: Visit,
    pub preview: Option<String>,
    pub revision: u64,
}

impl Store {
    pub fn run(&self, id: &str) -> Result<Option<Run>, StoreError> {
        self.one(&format!("SELECT {RUN} FROM runs WHERE id = ?"), [id], run_or_stand_in)
    }

    /// Up to two ids that begin so. A sub-run's begins with its caller's, and is left out.
    pub fn ids_beginning(&self, beginning: &str) -> Result<Vec<RunId>, StoreError> {
        self.all(
            "SELECT id FROM runs WHERE id >= ?1 AND id < ?1 || char(1114111) AND +parent IS NULL LIMIT 2",
            [beginning],
            first_text,
        )
    }

    /// A run's input and output. A damaged output does not keep the run from being listed or deleted.
    pub fn run_data(&self, id: &str) -> Result<Option<(Run, Value, Option<Value>)>, StoreError> {
        self.one("SELECT body, input, output FROM runs JOIN run_data ON run = seq WHERE id = ?", [id], |row| {
            let output = self.value_in(row, 2).unwrap_or_else(|error| Some(Value::unreadable(error.into())));
            Ok((json(row, 0)?, self.value_in(row, 1)?.unwrap_or_default(), output))
        })
    }

    /// Newest first; for a dock, unfinished ones before the rest.
    pub fn runs(&self, filter: &RunFilter) -> Result<Vec<Run>, StoreError> {
        let (index, mut sql, mut values) = match (&filter.dock, &filter.flow) {
            (Some(dock), _) => ("INDEXED BY runs_by_dock", "dock = ?".to_owned(), vec![SqlValue::from(dock.clone())]),
            (_, Some(_)) => ("INDEXED BY runs_by_flow", "1".to_owned(), Vec::new()),
            _ if filter.sub_runs => (BY_TIME, "1".to_owned(), Vec::new()),
            _ => ("INDEXED BY runs_by_state", "1".to_owned(), Vec::new()),
        };
        let older = " AND (listed_at, seq) < (SELECT listed_at, seq FROM runs WHERE id = ?)";
        for (clause, value) in [(" AND flow = ?", &filter.flow), (older, &filter.before)] {
            if let Some(value) = value {
                sql += clause;
                values.push(value.clone().into());
            }
        }
        if !filter.sub_runs {
            sql += " AND parent IS NULL";
        } else {
            // The run of a block is a part of its caller, and there may be one for each item of a long list.
            sql += r#" AND NOT instr(body, '"block":')"#;
        }
        if filter.library {
            sql += " AND flow IS NOT NULL";
        }
        // Each state's newest rows lie together in an index, so asking state by state reads only what is listed.
        let limit = SqlValue::from(integer(filter.limit));
        let by_state = filter.states.is_some() || index != BY_TIME;
        let states = filter.states.clone().unwrap_or_else(|| RunState::ALL.into());
        let wanted: Vec<Option<RunState>> = if by_state { states.into_iter().map(Some).collect() } else { vec![None] };
        let sql = format!(
            "SELECT listed_at, seq FROM runs {index} WHERE {sql}{} ORDER BY listed_at DESC, seq DESC LIMIT ?",
            if by_state { " AND state = ?" } else { "" }
        );
        self.consistently(|| {
            let mut found: Vec<(bool, i64, i64)> = Vec::new();
            for state in wanted {
                let first = filter.dock.is_some() && state.is_some_and(|state| !state.is_over());
                let all =
                    values.iter().cloned().chain(state.map(|state| state_name(state).into())).chain([limit.clone()]);
                found.extend(self.all(&sql, params_from_iter(all), |row| Ok((first, row.get(0)?, row.get(1)?)))?);
            }
            found.sort_unstable_by(|one, other| other.cmp(one));
            found.dedup();
            let sql = format!("SELECT {RUN} FROM runs WHERE seq = ?");
            let read = |(_, _, seq): &(bool, i64, i64)| self.one(&sql, [seq], run_or_stand_in).transpose();
            found.iter().take(filter.limit).filter_map(read).collect()
        })
    }

    /// How many runs and sub-runs there are of this library flow, or of any.
    pub fn count_runs(&self, flow: Option<&str>) -> Result<usize, StoreError> {
        let sql =
            format!("SELECT count(*) FROM runs WHERE flow {}", if flow.is_some() { "= ?" } else { "IS NOT NULL" });
        Ok(self.one(&sql, params_from_iter(flow), |row| Ok(row.get::<_, i64>(0)?))?.unwrap_or(0) as usize)
    }

    /// A run, and those of its own visits that were written after `since`, in the order of their writing.
    pub fn changes(&self, id: &str, since: u64, limit: usize) -> Result<Option<(Run, Vec<StoredVisit>)>, StoreError> {
        self.consistently(|| {
            let Some(run) = self.run(id)? else { return Ok(None) };
            let sql = format!(
                "SELECT {STORED_VISIT} FROM runs JOIN visits ON run = seq
                 WHERE id = ? AND visits.parent = -1 AND visits.revision > ? ORDER BY visits.revision LIMIT ?"
            );
            Ok(Some((run, self.all(&sql, params![id, since as i64, integer(limit)], stored_visit)?)))
        })
    }

    pub fn lanes(
        &self,
        id: &str,
        visit: VisitId,
        state: Option<VisitState>,
        offset: usize,
        limit: usize,
    ) -> Result<Vec<StoredVisit>, StoreError> {
        // An edit or an undo replaces lanes, here or in a fork's past run. To allow for that, each of them must be read.
        let may_be_replaced = |run: Run| run.revision.is_some() || run.has_replaced_lanes || run.forked_from.is_some();
        let in_order = if self.run(id)?.is_some_and(may_be_replaced) {
            "AND visits.body -> 'superseded' IS NULL ORDER BY visits.body ->> 'index'"
        } else {
            "ORDER BY key"
        };
        let sql = format!(
            "SELECT {STORED_VISIT} FROM runs JOIN visits ON key > (seq << 32) + ?2 AND key < (seq + 1) << 32
             WHERE id = ?1 AND visits.parent = ?2 AND (?3 = 'null' OR visits.body -> 'state' = ?3)
             {in_order} LIMIT ?4 OFFSET ?5"
        );
        self.all(
            &sql,
            params![id, visit, serde_json::to_string(&state)?, integer(limit), integer(offset)],
            stored_visit,
        )
    }

    pub fn visit(&self, id: &str, visit: VisitId) -> Result<Option<VisitRecord>, StoreError> {
        let sql = "SELECT visits.body, input, output FROM runs JOIN visits ON key = (seq << 32) + ?2 WHERE id = ?1";
        self.one(sql, params![id, visit], |row| self.visit_record(row))
    }

    /// One value of a visit, or else of the run itself.
    pub fn value(&self, id: &str, visit: Option<VisitId>, side: Side) -> Result<Option<Value>, StoreError> {
        let column = match side {
            Side::Input => "input",
            Side::Output => "output",
        };
        let data =
            if visit.is_some() { "visits ON key = (seq << 32) + ?2" } else { "run_data ON run = seq AND ?2 ISNULL" };
        let sql = format!("SELECT {column} FROM runs JOIN {data} WHERE id = ?1");
        Ok(self.one(&sql, params![id, visit], |row| self.value_in(row, 0))?.flatten())
    }

    /// The beginning of the JSON of each of a run's own outputs, ending in `…` if there is more.
    pub fn output_beginnings(&self, id: &str, chars: usize) -> Result<Vec<(VisitId, String)>, Fault> {
        let sql =
            format!("SELECT key - (seq << 32), output FROM {ALL_VISITS} AND visits.parent = -1 AND output NOTNULL");
        let outputs = self.all(&sql, [id], |row| Ok((row.get(0)?, self.value_in(row, 1)?.unwrap_or_default())))?;
        outputs.into_iter().map(|(visit, output)| Ok((visit, output.beginning(chars)?))).collect()
    }

    pub fn hide(&self, id: &str) -> Result<(), StoreError> {
        self.execute("UPDATE runs SET dock = NULL WHERE id = ? AND state IN ('done', 'error', 'stopped')", [id])
            .map(drop)
    }

    /// Deletes a run that no engine has, with its sub-runs. Says whether there was one.
    pub fn delete_run(&self, id: &str) -> Result<bool, StoreError> {
        Ok(self.execute("DELETE FROM runs WHERE id = ? AND owner IS NULL", [id])? > 0)
    }

    /// Deletes the finished runs in a state, and answers with their ids.
    pub fn delete_runs(&self, state: RunState) -> Result<Vec<RunId>, StoreError> {
        let sql = "DELETE FROM runs WHERE parent IS NULL AND state = ? AND owner IS NULL RETURNING id";
        if state.is_over() { self.all(sql, [state_name(state)], first_text) } else { Ok(Vec::new()) }
    }

    /// Deletes the finished runs that have `keep` or more runs after them, and answers with their ids.
    pub fn trim(&self, keep: usize) -> Result<Vec<RunId>, StoreError> {
        let sql = "SELECT listed_at, seq FROM runs WHERE parent IS NULL AND (SELECT max(seq) FROM runs) > ?1
                   ORDER BY listed_at DESC, seq DESC LIMIT 1 OFFSET ?1";
        let Some(newest) = self.one(sql, [keep as i64], |row| Ok([row.get::<_, i64>(0)?, row.get(1)?]))? else {
            return Ok(Vec::new());
        };
        let sql = "DELETE FROM runs WHERE parent IS NULL AND state IN ('done', 'error', 'stopped')
                   AND (listed_at, seq) <= (?, ?) AND owner IS NULL
                   AND NOT EXISTS (SELECT 1 FROM awaited WHERE awaited.id IN (runs.id, runs.batch))
                   RETURNING id";
        self.all(sql, newest, first_text)
    }
}

const STORED_VISIT: &str = "visits.body, preview, visits.revision";

fn stored_visit(row: &rusqlite::Row) -> Result<StoredVisit, StoreError> {
    Ok(StoredVisit { visit: json(row, 0)?, preview: row.get(1)?, revision: row.get::<_, i64>(2)? as u64 })
}

/// The beginning of an output's own text, or else of its JSON. `written` is what its column holds.
pub(crate) fn preview(output: &Value, written: &str) -> Option<String> {
    const OWN_TEXTS: [&str; 3] = ["text", "output", "body"];
    if let Some(json) = output.as_small() {
        let own = OWN_TEXTS.iter().find_map(|key| json.get(key)?.as_str()).or(json.as_str());
        return Some(beginning(own.unwrap_or(written), PREVIEW_CHARS));
    }
    let fields = OWN_TEXTS.iter().filter_map(|key| output.field(key).ok()?);
    match fields.chain([output.clone()]).find_map(|value| value.text().ok()?) {
        Some(own) => Some(beginning(&own, PREVIEW_CHARS)),
        None => output.beginning(PREVIEW_CHARS).ok(),
    }
}
