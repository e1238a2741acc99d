//! Gives the batches of the first format a record.
//!
//! There each run of a batch carried one budget: the flow's own limits, with those given at the start laid over them.

use rusqlite::{Transaction, params};
use rusqlite_migration::HookResult;
use serde_json::{Map, Value, json};

pub(crate) fn migrate(db: &Transaction) -> HookResult {
    let mut batches = db.prepare(
        "SELECT batch, count(*), total(body ->> '$.usage.tokens'), total(body ->> '$.usage.cost'),
             coalesce(max(body ->> 'workedMs'), 0)
         FROM runs WHERE batch IS NOT NULL AND json_valid(body) GROUP BY batch",
    )?;
    // Raising the budget reached only the runs that were not over.
    let mut budgets = db.prepare(
        r#"SELECT runs.body -> 'budget', iif(json_valid(plans.body), plans.body -> '$.units."".flow.budget', NULL)
           FROM runs LEFT JOIN run_data ON run = seq LEFT JOIN plans ON hash = plan
           WHERE batch = ? AND json_valid(runs.body) ORDER BY state IN ('done', 'error', 'stopped'), seq LIMIT 1"#,
    )?;
    let totals = batches.query_map([], |row| Ok((row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?, row.get(4)?)))?;
    for total in totals.collect::<Result<Vec<(String, i64, f64, f64, i64)>, _>>()? {
        let (id, size, tokens, cost, worked_ms) = total;
        let (carried, own) = budgets.query_row([&id], |row| Ok((limits(row.get(0)?), limits(row.get(1)?))))?;
        let given: Map<_, _> =
            carried.clone().into_iter().filter(|(kind, limit)| own.get(kind) != Some(limit)).collect();
        // Some limit was given, or there would be no batch. If none differs from the flow's, it may have been any.
        let shared = if given.is_empty() { carried } else { given };
        let still_own: Map<_, _> = own.into_iter().filter(|(kind, _)| !shared.contains_key(kind)).collect();
        let body = json!({
            "id": id, "size": size, "budget": shared, "tokens": tokens as u64, "cost": cost, "workedMs": worked_ms,
        });
        db.execute("INSERT INTO batches (id, body) VALUES (?, ?)", params![id, body])?;
        db.execute(
            "UPDATE runs SET body = json_set(body, '$.budget', json(?)) WHERE batch = ? AND json_valid(body)",
            params![Value::Object(still_own), id],
        )?;
    }
    Ok(())
}

fn limits(budget: Option<Value>) -> Map<String, Value> {
    budget.as_ref().and_then(Value::as_object).cloned().unwrap_or_default()
}
