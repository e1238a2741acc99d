//! From format 1 to 2. Flows that came from the replaced plugins, and texts that now read as tags or expressions, are
//! rewritten so that they keep their meaning, and agents stay lean. Finished runs get their count of failed items.
//! A record that cannot be read is left as it is.

use std::collections::{HashMap, HashSet};

use rusqlite::{Connection, Params, Result, Transaction, params};
use rusqlite_migration::HookResult;
use serde::de::DeserializeOwned;
use serde_json::json;
use turnwise_flow::{Flow, Json, StepId, file, imported};
use turnwise_machine::{
    RunId,
    record::{Run, VisitRecord, failed_items},
};

use crate::sha256;

/// Where the texts of flows are: the table, its column of JSON, and which of its rows.
const TEXTS: [(&str, &str, &str); 2] =
    [("flow_versions", "content", "true"), ("documents", "body", "kind = 'session'")];

pub(crate) fn migrate(db: &Transaction) -> HookResult {
    let imports = Imports::find(db)?;
    rewrite_texts(db, &imports)?;
    rewrite_plans(db, &imports)?;
    let mut counted = HashMap::new();
    for id in column::<RunId>(db, "SELECT id FROM runs ORDER BY seq")? {
        count_failed_items(db, &id, &mut counted)?;
    }
    Ok(db.execute_batch(include_str!("../migrations/0002_visits.sql"))?)
}

fn column<T: rusqlite::types::FromSql>(db: &Connection, sql: &str) -> Result<Vec<T>> {
    db.prepare(sql)?.query_map([], |row| row.get(0))?.collect()
}

/// `None` if there is no such record, or it cannot be read.
fn record<T: DeserializeOwned>(db: &Connection, sql: &str, key: impl Params) -> Result<Option<T>> {
    let mut statement = db.prepare_cached(sql)?;
    let text: Option<String> = statement.query_map(key, |row| row.get(0))?.next().transpose()?;
    Ok(text.and_then(|text| serde_json::from_str(&text).ok()))
}

/// Visits each stored text that is a flow, one at a time, with its table, its column, its row and its record.
fn each_text(db: &Connection, mut visit: impl FnMut((&str, &str, i64), Json, Flow) -> Result<()>) -> Result<()> {
    for (table, field, wanted) in TEXTS {
        for row in column::<i64>(db, &format!("SELECT rowid FROM {table} WHERE {wanted}"))? {
            let stored: Json =
                record(db, &format!("SELECT {field} FROM {table} WHERE rowid = ?"), [row])?.unwrap_or_default();
            if let Some(flow) = stored["text"].as_str().and_then(|text| file::parse(text).flow) {
                visit((table, field, row), stored, flow)?;
            }
        }
    }
    Ok(())
}

/// The flows that are stored with what they were translated from. A copy of one has no such mark once it is edited,
/// loaded into a session or run, so it is known by its name and its steps.
#[derive(Default)]
struct Imports {
    steps_by_name: HashMap<String, HashSet<StepId>>,
}

impl Imports {
    fn find(db: &Connection) -> Result<Self> {
        let mut found = Self::default();
        each_text(db, |_, stored, flow| {
            if !stored["original"].is_null() {
                found.steps_by_name.entry(flow.name).or_default().extend(flow.steps.into_keys());
            }
            Ok(())
        })?;
        Ok(found)
    }

    fn include(&self, flow: &Flow) -> bool {
        let is_copy = self.steps_by_name.get(&flow.name).is_some_and(|known| {
            let shared = flow.steps.keys().filter(|id| known.contains(*id)).count();
            if flow.name.is_empty() { shared == flow.steps.len() } else { shared > 0 }
        });
        is_copy || imported::bears_marks(flow)
    }

    /// The flow as it must be written now, if that differs.
    fn rewritten(&self, flow: &Flow) -> Option<Flow> {
        let mut rewritten = flow.clone();
        if self.include(flow) {
            imported::keep_meaning(&mut rewritten);
        } else {
            imported::keep_text(&mut rewritten);
            imported::keep_shell(&mut rewritten);
        }
        file::lean::keep_lean(&mut rewritten);
        Some(rewritten).filter(|rewritten| rewritten != flow)
    }
}

fn rewrite_texts(db: &Connection, imports: &Imports) -> Result<()> {
    each_text(db, |(table, field, row), mut stored, flow| {
        let written = stored["text"].as_str().unwrap_or_default();
        let is_imported = imports.include(&flow);
        let Some(flow) = imports.rewritten(&flow) else { return Ok(()) };
        let text = if is_imported {
            // A person may have added comments since the import. They lose their places, and move to the top.
            file::comments(written) + &file::print(&flow)
        } else {
            file::lean::write_lean(&flow, written)
        };
        stored["text"] = json!(text);
        db.execute(&format!("UPDATE {table} SET {field} = ? WHERE rowid = ?"), params![stored, row])?;
        if table == "flow_versions" { note_size(db, row, flow.steps.len()) } else { Ok(()) }
    })
}

/// A flow's record lists how many steps each of its versions has.
fn note_size(db: &Connection, version_row: i64, steps: usize) -> Result<()> {
    let sql = "SELECT flow, version FROM flow_versions WHERE rowid = ?";
    let (id, number): (String, String) = db.query_row(sql, [version_row], |row| row.try_into())?;
    let Some(mut flow) = record::<Json>(db, "SELECT record FROM flows WHERE id = ?", [&id])? else { return Ok(()) };
    let versions = flow.get_mut("versions").and_then(Json::as_array_mut).into_iter().flatten();
    for version in versions.filter(|version| version["number"] == number) {
        version["steps"] = steps.into();
    }
    db.execute("UPDATE flows SET record = ? WHERE id = ?", params![flow, id]).map(drop)
}

fn rewrite_plans(db: &Connection, imports: &Imports) -> Result<()> {
    for hash in column::<String>(db, "SELECT hash FROM plans")? {
        let Some(mut plan) = record::<Json>(db, "SELECT body FROM plans WHERE hash = ?", [&hash])? else { continue };
        let mut has_changed = false;
        for (key, unit) in plan.get_mut("units").and_then(Json::as_object_mut).into_iter().flatten() {
            if let Some(flow) =
                serde_json::from_value(unit["flow"].clone()).ok().and_then(|old| imports.rewritten(&old))
            {
                add_unfilled_inputs(db, &hash, key, &flow)?;
                unit["flow"] = json!(flow);
                has_changed = true;
            }
        }
        if has_changed {
            let body = plan.to_string();
            let new_hash = sha256(body.as_bytes());
            db.execute("INSERT OR IGNORE INTO plans VALUES (?, ?)", [&new_hash, &body])?;
            db.execute("UPDATE run_data SET plan = ? WHERE plan = ?", [&new_hash, &hash])?;
            db.execute("DELETE FROM plans WHERE hash = ?", [&hash])?;
        }
    }
    Ok(())
}

/// A run takes its flow's defaults when it starts, so the runs of this flow lack those that are new.
fn add_unfilled_inputs(db: &Connection, plan: &str, unit: &str, flow: &Flow) -> Result<()> {
    let sql = "UPDATE run_data SET input = json_insert(input, '$.' || json_quote(?), ?)
               WHERE plan = ? AND json_valid(input)
               AND (SELECT iif(json_valid(body), body ->> 'unit', NULL) FROM runs WHERE seq = run) = ?";
    for (name, schema) in flow.inputs.iter().filter(|(name, schema)| imported::is_unfilled(name, schema)) {
        db.prepare_cached(sql)?.execute(params![name, schema["default"].as_str(), plan, unit])?;
    }
    Ok(())
}

/// Writes the count on a run and on its `call` visits, and answers with it.
fn count_failed_items(db: &Connection, id: &str, counted: &mut HashMap<RunId, usize>) -> Result<usize> {
    if let Some(count) = counted.get(id) {
        return Ok(*count);
    }
    counted.insert(id.to_owned(), 0);
    let Some(mut visits) = visits_if_any_could_fail(db, id)? else { return Ok(0) };
    for VisitRecord { visit, .. } in &mut visits {
        let Some(sub_run) = visit.sub_run.as_ref().filter(|_| !visit.state.is_open() && visit.pinned.is_none()) else {
            continue;
        };
        visit.failed_items = Some(count_failed_items(db, sub_run, counted)?).filter(|count| *count > 0);
        if let Some(count) = visit.failed_items {
            let sql = "UPDATE visits SET body = json_set(body, '$.failedItems', ?)
                       WHERE run = (SELECT seq FROM runs WHERE id = ?) AND id = ?";
            db.prepare_cached(sql)?.execute(params![count as i64, id, visit.id])?;
        }
    }
    let run = record::<Run>(db, "SELECT body FROM runs WHERE id = ?", [id])?;
    let count = if run.is_some_and(|run| run.state.is_over()) { failed_items(&visits) } else { 0 };
    if count > 0 {
        let sql = "UPDATE runs SET body = json_set(body, '$.failedItems', ?) WHERE id = ?";
        db.prepare_cached(sql)?.execute(params![count as i64, id])?;
    }
    counted.insert(id.to_owned(), count);
    Ok(count)
}

/// Most runs have neither lanes nor calls, and their values need not be read.
fn visits_if_any_could_fail(db: &Connection, id: &str) -> Result<Option<Vec<VisitRecord>>> {
    let sql = r#"SELECT 1 FROM runs JOIN visits ON run = seq
                 WHERE runs.id = ? AND (instr(visits.body, '"lanes":') OR instr(visits.body, '"subRun":'))"#;
    if !db.prepare_cached(sql)?.exists([id])? {
        return Ok(None);
    }
    // Only the output of a step with lanes that did not succeed bears on the count, and only two of its fields.
    let sql = "SELECT visits.body, CASE
                   WHEN NOT json_valid(visits.body) THEN NULL
                   WHEN visits.body ->> '$.lanes.done' < visits.body ->> '$.lanes.total' THEN (
                       SELECT json_object('failed', output -> 'failed', 'lanes', output -> 'lanes') FROM visit_data
                       WHERE key = (seq << 32) + visits.id AND json_valid(output)
                   ) END
               FROM runs JOIN visits ON run = seq WHERE runs.id = ? ORDER BY visits.id";
    let read = |(visit, output): (String, Option<String>)| {
        let output = output.and_then(|output| serde_json::from_str(&output).ok());
        Some(VisitRecord { visit: serde_json::from_str(&visit).ok()?, input: None, output })
    };
    db.prepare_cached(sql)?.query_map([id], |row| row.try_into().map(read))?.collect()
}
