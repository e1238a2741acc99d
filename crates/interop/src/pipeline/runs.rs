//! Runs in the shapes that dsh-pipeline gives out.

use indexmap::IndexMap;
use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{GetRun, GetRunData, GetRunFlow, GetVisit, ListRuns, RunData},
};
use turnwise_flow::{Fault, Json};
use turnwise_machine::record::{Origin, Run, RunState, Visit, VisitState};

use super::{compile::is_helper, history::OLD_FAILURE, iso, without_absent};

const PREVIEW_CHARS: usize = 500;
pub const ALL_STATES: [RunState; 7] = {
    use RunState::*;
    [Queued, Running, Waiting, Paused, Done, Error, Stopped]
};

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

/// Names the failed node at each level of calls, and then the cause.
async fn failure(engine: &Engine, mut run: Run) -> Result<String, Fault> {
    let mut trail = String::new();
    loop {
        let reason = run.reason.filter(|fault| !fault.message.is_empty());
        let reason = reason.unwrap_or_else(|| Fault::new("", "the run failed"));
        let Some(visit) = run.culprit.filter(|_| reason.code != OLD_FAILURE) else {
            return Ok(trail + &reason.message);
        };
        let visit = engine.call(GetVisit { id: run.id.clone(), visit }).await?.visit;
        let flow = engine.call(GetRunFlow { id: run.id }).await?;
        let title = flow.steps.get(&visit.step).map(|step| &step.title).filter(|title| !title.is_empty());
        trail += &format!("节点「{}」失败：", title.unwrap_or(&visit.step));
        let below = match visit.sub_run {
            Some(id) => engine.call(GetRunData { id }).await.ok().map(|data| data.run),
            None => None,
        };
        match below.filter(|below| below.state == RunState::Error) {
            Some(below) => run = below,
            None => return Ok(trail + &visit.error.unwrap_or(reason).message),
        }
    }
}

/// Each step's latest visit, in the flow's order.
async fn latest_visits(engine: &Engine, id: &str) -> Result<IndexMap<String, Option<Visit>>, Fault> {
    let flow = engine.call(GetRunFlow { id: id.to_owned() }).await?;
    let mut latest: IndexMap<String, Option<Visit>> = flow.steps.keys().map(|step| (step.clone(), None)).collect();
    let mut since = None;
    loop {
        let changes = engine.call(GetRun { id: id.to_owned(), since }).await?;
        for visit in changes.visits.into_iter().map(|view| view.visit) {
            let slot = latest.entry(visit.step.clone()).or_default();
            if slot.as_ref().is_none_or(|earlier| earlier.id <= visit.id) {
                *slot = Some(visit);
            }
        }
        if !changes.more {
            latest.retain(|id, _| flow.steps.get(id).is_none_or(|step| !is_helper(id, step)));
            return Ok(latest);
        }
        since = Some(changes.revision);
    }
}

async fn node(engine: &Engine, run: &str, step: String, visit: Option<Visit>) -> Result<Json, Fault> {
    let Some(visit) = visit else { return Ok(json!({ "nodeId": step, "status": "pending" })) };
    let status = match visit.state {
        VisitState::Running | VisitState::Waiting => "running",
        VisitState::Done => "success",
        VisitState::Failed | VisitState::Interrupted | VisitState::Cancelled => "failed",
    };
    let output = engine.call(GetVisit { id: run.to_owned(), visit: visit.id }).await?.output;
    let preview = output.map(|output| {
        let text = output.to_string();
        text.char_indices().nth(PREVIEW_CHARS).map(|(end, _)| format!("{}…", &text[..end])).unwrap_or(text)
    });
    let record = json!({
        "nodeId": step, "status": status, "startedAt": iso(visit.started_at), "finishedAt": visit.ended_at.map(iso),
        "error": visit.error.map(|fault| fault.message), "outputPreview": preview,
    });
    Ok(without_absent(record, &["finishedAt", "error", "outputPreview"]))
}

/// A run as the store has it, with our own `state` beside its `status`. The tools call its pipeline `pipeline_id`.
pub async fn record(engine: &Engine, id: &str, pipeline_key: &str) -> Result<Option<Json>, Fault> {
    let RunData { run, input, output } = match engine.call(GetRunData { id: id.to_owned() }).await {
        Err(fault) if fault.code == "not-found" => return Ok(None),
        other => other?,
    };
    let mut nodes = Vec::new();
    if run.state != RunState::Queued {
        for (step, visit) in latest_visits(engine, &run.id).await? {
            nodes.push(node(engine, &run.id, step, visit).await?);
        }
    }
    let source = match run.origin {
        Origin::Agent => "agent",
        Origin::Plugin => "plugin",
        Origin::Call => "engine",
        Origin::Session | Origin::Page | Origin::Cli | Origin::Command => "ui",
    };
    let record = json!({
        "id": run.id, pipeline_key: run.flow.id, "version": run.flow.version.as_deref().unwrap_or_default(),
        "inputs": input, "status": status(run.state), "state": run.state, "nodes": nodes,
        "output": output.filter(|_| run.state == RunState::Done), "error": error(engine, &run).await?,
        "note": (!run.checkpoints.is_empty()).then_some("waiting at a checkpoint, which only a person can answer"),
        "source": source, "createdAt": iso(run.created_at), "startedAt": run.started_at.map(iso),
        "finishedAt": run.ended_at.map(iso),
    });
    Ok(Some(without_absent(record, &["output", "error", "note", "startedAt", "finishedAt"])))
}

pub async fn records(engine: &Engine, runs: &[Run], pipeline_key: &str) -> Result<Vec<Json>, Fault> {
    let mut all = Vec::new();
    for run in runs {
        all.extend(record(engine, &run.id, pipeline_key).await?);
    }
    Ok(all)
}

pub fn not_found(id: &str) -> Fault {
    Fault::new("not-found", format!("run not found: {id}"))
}
