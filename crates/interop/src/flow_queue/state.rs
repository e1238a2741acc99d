//! A session's flow and its run, as dsh-flow-queue's STATE.

use std::collections::HashMap;

use serde_json::json;
use turnwise_engine::api::{GetVisit, ListLanes};
use turnwise_flow::{Fault, Json, Map, Port, StepKind, Test, condition::text_of, imported, limits, words};
use turnwise_machine::record::{Run, RunState, Visit, VisitState};

use super::{
    command::Canvas,
    graph::VERSION,
    node::{Body, Condition, Node, items},
};

impl Canvas<'_> {
    pub async fn state(&self) -> Result<Json, Fault> {
        let (run, visits) = self.history()?;
        let latest: HashMap<&str, &Visit> = visits.iter().map(|visit| (&*visit.step, visit)).collect();
        let mut nodes = Vec::new();
        for node in &self.graph.nodes {
            let mut shown = json!(node);
            shown["status"] = json!("idle");
            if let Some(visit) = latest.get(&*node.id) {
                for (key, value) in self.progress(node, visit).await? {
                    if !value.is_null() {
                        shown[key] = value;
                    }
                }
            }
            nodes.push(shown);
        }
        let mut counters = Map::new();
        for visit in visits.iter().filter(|visit| visit.port == Some(Port::Again)) {
            let count = counters.entry(&visit.step).or_insert(json!(0));
            *count = json!(count.as_u64().unwrap_or_default() + 1);
        }
        Ok(json!({
            "version": VERSION, "sessionId": self.session, "entry": self.graph.entry, "nodes": nodes, "edges": self.graph.edges,
            "run": self.summary(run.as_ref(), &visits), "counters": counters, "outcome": self.outcome(&visits).await?,
        }))
    }

    fn history(&self) -> Result<(Option<Run>, Vec<Visit>), Fault> {
        let Some(Run { id, .. }) = &self.run else { return Ok((None, Vec::new())) };
        let changes = self.engine.history.visits_since(id, 0)?;
        let visits = changes.visits.into_iter().map(|view| view.visit).filter(|visit| visit.step != imported::END);
        Ok((Some(changes.run), visits.collect()))
    }

    fn run_id(&self) -> String {
        self.run.as_ref().map(|run| run.id.clone()).unwrap_or_default()
    }

    async fn output(&self, visit: &Visit) -> Result<Json, Fault> {
        self.engine.call(GetVisit { id: self.run_id(), visit: visit.id }).await?.output.unwrap_or_default().into_json()
    }

    fn judge(&self, visit: &Visit) -> Option<&Condition> {
        let step = self.flow.steps.get(&visit.step)?;
        step.action.condition().filter(|condition| matches!(condition.test, Test::Judge(_)))?;
        self.graph.nodes.iter().find(|node| node.id == visit.step)?.body.condition()
    }

    /// The fields that a run adds to a node.
    async fn progress(&self, node: &Node, visit: &Visit) -> Result<Vec<(&'static str, Json)>, Fault> {
        let status = match visit.state {
            VisitState::Waiting if matches!(node.body, Body::Checkpoint { .. } | Body::Wait { .. }) => "waiting",
            VisitState::Running | VisitState::Waiting => "running",
            VisitState::Done => "completed",
            VisitState::Failed | VisitState::Interrupted | VisitState::Cancelled => "failed",
        };
        let mut fields = vec![
            ("status", json!(status)),
            ("startedAt", json!(visit.started_at)),
            ("endedAt", json!(visit.ended_at)),
            ("durationMs", json!(visit.duration())),
            ("usedModel", json!(visit.model)),
            ("error", json!(error(visit))),
        ];
        let result = match &node.body {
            Body::Command { .. } => Some(text_of(&self.output(visit).await?).into_owned()),
            Body::Dispatch { .. } => {
                fields.push(("children", self.children(node, visit).await?));
                visit
                    .lanes
                    .filter(|_| !visit.state.is_open())
                    .map(|lanes| format!("{}/{} done", lanes.done, lanes.total))
            }
            Body::Wait { until, .. } if visit.state == VisitState::Done && until == "idle" => Some("目标已空闲".into()),
            Body::Wait { marker, .. } if visit.state == VisitState::Done => text_of(&self.output(visit).await?)
                .lines()
                .find(|line| line.contains(marker))
                .map(|line| line.trim().into()),
            _ if let Some(judge) = self.judge(visit) => answer(judge, visit).map(|(_, words)| words.join(" · ")),
            Body::Loop { .. } => visit.decision.map(|holds| match visit.port {
                Some(Port::Again) => format!("第 {} 轮", visit.round.unwrap_or_default()),
                _ if holds => "条件成立".into(),
                _ => "已达上限".into(),
            }),
            _ => visit
                .decision
                .filter(|_| visit.kind == StepKind::Branch)
                .map(|holds| if holds { "条件成立" } else { "条件不成立" }.into()),
        };
        fields.push(("result", json!(result)));
        if matches!(node.body, Body::Send { .. } | Body::Wait { .. }) {
            fields.push(("target", json!(visit.session)));
        }
        Ok(fields)
    }

    async fn children(&self, node: &Node, visit: &Visit) -> Result<Json, Fault> {
        let Body::Dispatch { targets, .. } = &node.body else { return Ok(Json::Null) };
        let list = ListLanes { id: self.run_id(), visit: visit.id, limit: Some(limits::LANES), ..Default::default() };
        let lanes = self.engine.call(list).await?;
        let output = self.output(visit).await?;
        let children = targets.iter().enumerate().map(|(index, target)| {
            let lane = lanes.get(index);
            let ended = items(&output, "lanes").get(index).unwrap_or(&Json::Null);
            let status = ended["status"].as_str().unwrap_or(match lane.map(|lane| lane.visit.state) {
                None => "pending",
                Some(VisitState::Running | VisitState::Waiting) => "running",
                Some(VisitState::Done) => "done",
                Some(VisitState::Failed) => "failed",
                Some(VisitState::Interrupted) => "interrupted",
                Some(VisitState::Cancelled) => "cancelled",
            });
            let failure = lane.and_then(|lane| lane.visit.error.as_ref()).filter(|_| status == "failed");
            let summary = failure
                .map(|fault| &*fault.message)
                .or(ended["text"].as_str())
                .or(lane.and_then(|lane| lane.preview.as_deref()));
            let mut child = json!({
                "label": target.label, "provider": target.provider, "model": target.model, "status": status,
                "summary": summary.unwrap_or_default(),
            });
            if let Some(session) = lane.and_then(|lane| lane.visit.session.as_ref()) {
                child["childId"] = json!(session);
            }
            child
        });
        Ok(children.collect())
    }

    fn summary(&self, run: Option<&Run>, visits: &[Visit]) -> Json {
        let open = visits.iter().find(|visit| visit.state.is_open());
        let culprit = run.and_then(|run| visits.iter().find(|visit| Some(visit.id) == run.culprit));
        let (state, message) = match run.map(|run| (run.state, run)) {
            None => ("idle", None),
            Some((RunState::Waiting, run)) if !run.checkpoints.is_empty() => ("waiting", None),
            Some((RunState::Queued | RunState::Running | RunState::Waiting, _)) => ("running", None),
            Some((RunState::Done, _)) => ("done", Some("no outgoing connection".to_owned())),
            Some((RunState::Stopped, _)) => ("idle", Some("stopped".to_owned())),
            Some((RunState::Paused, run)) => ("paused", run.reason.as_ref().map(pause_message)),
            Some((RunState::Error, run)) => match culprit.and_then(error) {
                Some(fault) if ["no-turn", "no-decision", "wait-timeout"].contains(&&*fault.code) => {
                    ("error", Some(fault.code))
                }
                _ => ("error", run.reason.as_ref().map(|reason| reason.message.to_string())),
            },
        };
        let ahead = || visits.last()?.to.first().filter(|_| state == "paused");
        let cursor = open.or(culprit).map(|visit| &visit.step).or_else(ahead);
        json!({
            "state": state, "cursor": cursor, "waitingNode": cursor.filter(|_| state == "waiting"),
            "waitingJudge": open.filter(|visit| self.judge(visit).is_some()).map(|visit| &visit.step),
            "steps": visits.len(), "message": message,
            "startedAt": run.and_then(|run| run.started_at), "endedAt": run.and_then(|run| run.ended_at),
        })
    }

    /// What the latest step that had a result, or failed, left for conditions to read.
    async fn outcome(&self, visits: &[Visit]) -> Result<Json, Fault> {
        let outcome = |kind: &str, text: &str, ok: bool, tool_errors: &[Json]| json!({ "kind": kind, "text": text, "ok": ok, "toolErrors": tool_errors });
        let counts = |visit: &&Visit| match visit.state {
            VisitState::Done => {
                self.judge(visit).is_some()
                    || self.flow.steps.get(&visit.step).is_some_and(|step| step.action.has_output())
            }
            state => state == VisitState::Failed,
        };
        let Some(visit) = visits.iter().rfind(counts) else { return Ok(outcome("none", "", true, &[])) };
        if let Some(judge) = self.judge(visit) {
            let (yes, words) = answer(judge, visit).unwrap_or_default();
            return Ok(outcome("judge", &format!("{}\n{}", judge.value, words.join("\n")), yes, &[]));
        }
        let output = self.output(visit).await?;
        let kind = match visit.kind {
            StepKind::Fanout => "dispatch",
            // A prompt that ran as a slash command called no model.
            StepKind::Prompt if visit.state == VisitState::Done && visit.model.is_none() => "command",
            same => same.name(),
        };
        Ok(outcome(kind, &text_of(&output), visit.state == VisitState::Done, items(&output, "toolErrors")))
    }
}

/// A judge's answer before `negate`, and its word and reason.
fn answer<'a>(judge: &Condition, visit: &'a Visit) -> Option<(bool, Vec<&'a str>)> {
    let yes = visit.decision? != judge.negate;
    Some((yes, [if yes { "YES" } else { "NO" }].into_iter().chain(visit.reason.as_deref()).collect()))
}

fn pause_message(reason: &Fault) -> String {
    match &*reason.code {
        "paused" | "turn-stopped" => "paused by user",
        "interrupted" => "interrupted",
        _ => &reason.message,
    }
    .to_owned()
}

/// A visit's error under the code that dsh-flow-queue gave it.
fn error(visit: &Visit) -> Option<Fault> {
    let fault = match visit.state {
        VisitState::Failed => visit.error.clone()?,
        VisitState::Interrupted => {
            visit.error.clone().unwrap_or_else(|| Fault::new("interrupted", words!(interop.interrupted)))
        }
        VisitState::Cancelled => Fault::new("stopped", words!(interop.stopped)),
        _ => return None,
    };
    let code = match (visit.kind, &*fault.code) {
        (StepKind::Wait, "timeout") => "wait-timeout",
        (StepKind::Wait, "stopped") => "wait-stopped",
        (StepKind::Fanout, "stopped") => "dispatch-stopped",
        (StepKind::Fanout, "quorum-missed") => "dispatch-failed",
        (StepKind::Prompt, "stopped" | "turn-stopped") => "turn-aborted",
        (_, same) => same,
    };
    Some(Fault::new(code, fault.message.clone()).in_english())
}
