//! The routes under `/pipeline-api/`.

use serde_json::json;
use turnwise_engine::{Engine, api::DeleteRuns, shaped};
use turnwise_flow::{Fault, Json, words};
use turnwise_machine::record::{Origin, RunState};

use super::{
    caller::{Args, Caller, reply},
    fields::iso,
    records, runs,
};
use crate::api::{HandleRoute, RouteReply};

const READS: [&str; 4] = ["load", "get", "run-status", "dock-runs"];
const CHANGES: [&str; 9] =
    ["create", "update", "publish", "delete", "delete-version", "import", "run", "delete-run", "clear-runs"];
const LOADED_RUNS: usize = 200;
const DOCKED_RUNS: usize = 20;
/// What the routes and the service call the pipeline of a run.
pub const PIPELINE_KEY: &str = "pipelineId";

pub async fn answer(engine: &Engine, name: &str, request: &HandleRoute) -> RouteReply {
    let refusal = |status, fault| RouteReply { status, body: reply(Err(fault)) };
    if !READS.contains(&name) && !CHANGES.contains(&name) {
        return RouteReply::no_route(&request.url);
    }
    if CHANGES.contains(&name) && request.method != "POST" {
        return refusal(405, Fault::new("method-error", words!(interop.needs_post, name)));
    }
    let args = match read_body(&request.body) {
        Ok(args) => args,
        Err(fault) => return refusal(500, fault),
    };
    let result = perform(&Caller { engine, origin: Origin::Page, session: None }, name, args).await;
    let body = match (name, result) {
        ("load", Ok(whole)) => whole,
        ("run" | "load", Err(fault)) => return refusal(500, fault),
        ("get", Err(fault)) => json!({ "ok": false, "pipeline": null, "error": fault.message.as_str() }),
        (_, result) => reply(result),
    };
    RouteReply { status: 200, body }
}

fn read_body(body: &str) -> Result<Args, Fault> {
    let body = Some(body.trim_start_matches('\u{FEFF}').trim()).filter(|body| !body.is_empty()).unwrap_or("{}");
    let json = serde_json::from_str(body)
        .map_err(|error| Fault::new("invalid-json", words!(interop.invalid_json, error = error.to_string())))?;
    shaped("invalid-arguments", &json)
}

async fn perform(caller: &Caller<'_>, name: &str, args: Args) -> Result<Json, Fault> {
    let engine = caller.engine;
    Ok(match name {
        "load" => load(engine).await?,
        "get" => json!({ "pipeline": records::stored(engine, &caller.view(args.id(), None).await?)? }),
        "create" => json!({ "pipeline": records::stored(engine, &caller.create(args).await?)? }),
        "update" => json!({ "pipeline": records::stored(engine, &caller.update(args).await?.0)? }),
        "publish" => {
            let view = caller.publish(args).await?;
            json!({ "pipeline": records::stored(engine, &view)?, "version": view.version })
        }
        "delete" => caller.delete(&args).await.map(|()| json!({}))?,
        "delete-version" => caller.delete_version(&args).await?,
        "import" => caller.import(&args)?,
        "run" => json!({ "run_id": caller.run(args).await?.id, "status": "queued" }),
        "run-status" => Json::from_iter([("run", runs::record(engine, &args.run_id, PIPELINE_KEY).await?)]),
        "dock-runs" => json!({ "runs": dock(engine).await? }),
        "delete-run" => match engine.call(DeleteRuns { ids: Some(vec![args.run_id.clone()]), states: None }).await? {
            0 => return Err(runs::not_found(&args.run_id)),
            _ => json!({ "deleted": true }),
        },
        "clear-runs" => json!({ "removed": clear(engine, &args.statuses).await? }),
        _ => unreachable!("`answer` lets only the listed routes through"),
    })
}

async fn load(engine: &Engine) -> Result<Json, Fault> {
    let entries: Vec<_> = engine.library.entries()?.into_iter().filter(records::offered).collect();
    let stored = entries.iter().map(|entry| records::stored(engine, &engine.library.load(&entry.id, None, None)?));
    let pipelines: Vec<Json> = stored.collect::<Result<_, _>>()?;
    let newest = engine.call(runs::query(None, None, LOADED_RUNS)).await?;
    let doc = json!({
        "version": 1, "pipelines": pipelines, "runs": runs::records(engine, &newest, PIPELINE_KEY).await?,
        "queue": runs::queue(engine).await?,
        "meta": { "updatedAt": iso(entries.iter().map(|entry| entry.updated_at).max().unwrap_or_default()) },
    });
    Ok(json!({ "doc": doc, "catalog": records::catalog(engine)? }))
}

async fn dock(engine: &Engine) -> Result<Vec<Json>, Fault> {
    let (active, others) = RunState::ALL.into_iter().partition(|state| state.is_active());
    let mut listed = engine.call(runs::query(None, Some(active), DOCKED_RUNS)).await?;
    listed.extend(engine.call(runs::query(None, Some(others), DOCKED_RUNS)).await?);
    let mut rows = Vec::new();
    for run in listed.into_iter().take(DOCKED_RUNS) {
        let Some(data) = runs::data(engine, &run.id).await? else { continue };
        let mut row = runs::outline(engine, &data, PIPELINE_KEY).await?;
        let nodes = runs::nodes(engine, &data.run)?;
        let done = nodes.values().filter(|visit| matches!(runs::node_status(visit.as_ref()), "success" | "failed"));
        row["done"] = json!(done.count());
        row["total"] = json!(nodes.len());
        row["pipelineName"] = json!(run.flow.name);
        // An outline may lack these two keys, and a row always has them.
        if row.get("output").is_none() {
            row["output"] = Json::Null;
        }
        row["error"] = json!(row["error"].as_str().unwrap_or_default());
        rows.push(row);
    }
    Ok(rows)
}

/// A paused run reads as failed here, but it holds results that were paid for, so it stays.
async fn clear(engine: &Engine, statuses: &[String]) -> Result<usize, Fault> {
    let named =
        |state: &RunState| *state != RunState::Paused && statuses.iter().any(|name| name == runs::status(*state));
    let states: Vec<RunState> = RunState::ALL.into_iter().filter(named).collect();
    if states.is_empty() {
        return Ok(0);
    }
    let ids = engine.call(runs::query(None, Some(states), usize::MAX)).await?.into_iter().map(|run| run.id).collect();
    engine.call(DeleteRuns { ids: Some(ids), states: None }).await
}
