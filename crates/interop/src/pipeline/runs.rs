//! Runs in the shapes that dsh-pipeline gives out.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{GetRunData, GetVisit, ListRuns, RunData},
};
use turnwise_flow::{Code, Fault, Json, Language, imported, words};
use turnwise_machine::record::{Origin, Run, RunState, Visit, VisitState};

use super::{
    compile::is_helper,
    fields::{iso, without_absent},
    history::OLD_FAILURE,
};

const PREVIEW_CHARS: usize = 500;

/// A paused run goes on only when a person resumes it, so whoever polls it must not wait for that.
pub fn status(state: RunState) -> &'static str {
    match state {
        RunState::Queued => "queued",
        RunState::Running | RunState::Waiting => "running",
        RunState::Done => "success",
        RunState::Error | RunState::Paused => "failed",
        RunState::Stopped => "cancelled",
    }
}

/// Runs of library flows, newest first. Sub-runs are listed too, but not by state: they are neither queued nor
/// cleared on their own.
pub fn query(flow: Option<String>, states: Option<Vec<RunState>>, limit: usize) -> ListRuns {
    ListRuns {
        flow,
        sub_runs: Some(states.is_none()),
        states,
        library: true,
        limit: Some(limit),
        ..ListRuns::default()
    }
}

/// The ids of the runs that wait for a place, oldest first.
pub async fn queue(engine: &Engine) -> Result<Vec<String>, Fault> {
    let queued = engine.call(query(None, Some(vec![RunState::Queued]), usize::MAX)).await?;
    Ok(queued.into_iter().rev().map(|run| run.id).collect())
}

/// Why a run has no result, if it has none and is not at work. Never blank.
pub async fn error(engine: &Engine, run: &Run) -> Result<Option<String>, Fault> {
    let reason = run.reason.as_ref().map(|fault| format!(": {}", fault.message)).unwrap_or_default();
    Ok(match run.state {
        RunState::Error => Some(failure(engine, run.clone()).await?),
        RunState::Paused => Some(format!("the run is paused until a person resumes it{reason}")),
        RunState::Stopped => Some(format!("the run was stopped{reason}")),
        _ => None,
    })
}

/// The kanban board knows a failed review by its Chinese words.
fn cause(fault: &Fault) -> &str {
    let is_review = matches!(&*fault.code, "review-failed" | "no-verdict");
    fault.message.in_language(if is_review { Language::Chinese } else { Language::English })
}

/// Names the failed node at each level of calls, and then the cause.
async fn failure(engine: &Engine, mut run: Run) -> Result<String, Fault> {
    let mut trail = String::new();
    loop {
        let reason = run.reason.filter(|fault| !fault.message.is_empty());
        let reason = reason.unwrap_or_else(|| Fault::new("", words!(interop.run_failed)));
        let Some(visit) = run.culprit.filter(|_| reason.code != OLD_FAILURE) else {
            return Ok(trail + cause(&reason));
        };
        let visit = engine.call(GetVisit { id: run.id.clone(), visit }).await?.visit;
        let flow = &engine.history.unit_of(&run.id)?.flow;
        let title = flow.steps.get(&visit.step).map(|step| &step.title).filter(|title| !title.is_empty());
        let name = title.unwrap_or(&visit.step);
        // Those who call a flow of dsh-pipeline's know its errors by that plugin's words.
        let is_imported = flow.queue.group.as_deref() == Some(imported::PIPELINE_QUEUE);
        trail += &if is_imported { format!("节点「{name}」失败：") } else { format!("step `{name}` failed: ") };
        let below = match visit.sub_run {
            Some(id) => engine.call(GetRunData { id }).await.ok().map(|data| data.run),
            None => None,
        };
        match below.filter(|below| below.state == RunState::Error) {
            Some(below) => run = below,
            None => return Ok(trail + cause(&visit.error.unwrap_or(reason))),
        }
    }
}

/// Each node's latest visit, in the flow's order. A queued run has no nodes yet.
pub fn nodes(engine: &Engine, run: &Run) -> Result<IndexMap<String, Option<Visit>>, Fault> {
    if run.state == RunState::Queued {
        return Ok(IndexMap::new());
    }
    let steps = &engine.history.unit_of(&run.id)?.flow.steps;
    let mut latest: IndexMap<String, Option<Visit>> = steps.keys().map(|step| (step.clone(), None)).collect();
    latest.extend(
        engine
            .history
            .visits_since(&run.id, 0)?
            .visits
            .into_iter()
            .map(|view| (view.visit.step.clone(), Some(view.visit))),
    );
    latest.retain(|id, _| steps.get(id).is_none_or(|step| !is_helper(id, step)));
    Ok(latest)
}

pub fn node_status(visit: Option<&Visit>) -> &'static str {
    match visit.map(|visit| visit.state) {
        None => "pending",
        Some(VisitState::Running | VisitState::Waiting) => "running",
        Some(VisitState::Done) => "success",
        Some(VisitState::Failed | VisitState::Interrupted | VisitState::Cancelled) => "failed",
    }
}

fn node_records(engine: &Engine, run: &Run) -> Result<Json, Fault> {
    let previews: HashMap<_, _> = engine.history.output_beginnings(&run.id, PREVIEW_CHARS)?.into_iter().collect();
    let record = |(step, visit): (String, Option<Visit>)| {
        let visit = visit.as_ref();
        let record = json!({
            "nodeId": step, "status": node_status(visit), "startedAt": visit.map(|visit| iso(visit.started_at)),
            "finishedAt": visit.and_then(|visit| visit.ended_at).map(iso),
            "error": visit.and_then(|visit| Some(visit.error.as_ref()?.message.as_str())),
            "outputPreview": visit.and_then(|visit| previews.get(&visit.id)),
            "worker": visit.and_then(|visit| visit.job.as_ref()?.worker.as_ref()),
        });
        without_absent(record, &["startedAt", "finishedAt", "error", "outputPreview", "worker"])
    };
    Ok(nodes(engine, run)?.into_iter().map(record).collect())
}

/// What keeps a run from getting on.
fn note(run: &Run) -> Option<&str> {
    if !run.checkpoints.is_empty() {
        return Some("waiting at a checkpoint, which only a person can answer");
    }
    Some(run.jobs.as_ref()?.trouble.as_ref()?.as_str())
}

/// What every shape of a run has, with our own `state` beside its `status`. The tools call its pipeline `pipeline_id`.
pub async fn outline(engine: &Engine, data: &RunData, pipeline_key: &str) -> Result<Json, Fault> {
    let RunData { run, output, .. } = data;
    // The run can still be listed and looked at if its output is too large to give whole.
    let output = output
        .as_ref()
        .map(|output| output.to_json().unwrap_or_else(|fault| json!({ "notShown": fault.message.as_str() })));
    let record = json!({
        "id": run.id, pipeline_key: run.flow.id, "version": run.flow.version.as_deref().unwrap_or_default(),
        "status": status(run.state), "state": run.state, "failedItems": run.failed_items,
        "output": output.as_ref().filter(|_| run.state == RunState::Done), "error": error(engine, run).await?,
        "note": note(run),
        "createdAt": iso(run.created_at), "startedAt": run.started_at.map(iso), "finishedAt": run.ended_at.map(iso),
    });
    Ok(without_absent(record, &["failedItems", "output", "error", "note", "startedAt", "finishedAt"]))
}

/// `None` if there is no such run.
pub async fn data(engine: &Engine, id: &str) -> Result<Option<RunData>, Fault> {
    match engine.call(GetRunData { id: id.to_owned() }).await {
        Err(fault) if fault.is(Code::NotFound) => Ok(None),
        other => other.map(Some),
    }
}

/// A run as the store has it.
pub async fn record(engine: &Engine, id: &str, pipeline_key: &str) -> Result<Option<Json>, Fault> {
    let Some(data) = data(engine, id).await? else { return Ok(None) };
    let mut record = outline(engine, &data, pipeline_key).await?;
    record["source"] = json!(match data.run.origin {
        Origin::Agent => "agent",
        Origin::Plugin => "plugin",
        Origin::Call | Origin::Trigger => "engine",
        Origin::Session | Origin::Page | Origin::Cli | Origin::Command => "ui",
    });
    record["inputs"] = data.input.to_json()?;
    record["nodes"] = node_records(engine, &data.run)?;
    Ok(Some(record))
}

pub async fn records(engine: &Engine, runs: &[Run], pipeline_key: &str) -> Result<Vec<Json>, Fault> {
    let mut all = Vec::new();
    for run in runs {
        all.extend(record(engine, &run.id, pipeline_key).await?);
    }
    Ok(all)
}

pub fn not_found(id: &str) -> Fault {
    Fault::new("not-found", words!(interop.no_run, id))
}
