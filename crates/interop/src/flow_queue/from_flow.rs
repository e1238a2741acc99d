//! From a flow to the graph that dsh-flow-queue's routes show.

use serde_json::json;
use turnwise_flow::{Action, Attachment, Collect, Flow, Json, Lane, Lanes, Port, Step, Test, imported, limits};

use super::{
    graph::{Edge, Graph},
    node::{Body, Condition, Node},
    to_flow::{BLOB, PATH, changed},
};

impl Graph {
    /// What only Turnwise has is shown under its own name: a step's kind, a port, the `expr` test.
    pub fn of(flow: &Flow) -> Self {
        let flow = imported::plain(flow);
        let mut graph = Self { entry: flow.start.first().or(flow.steps.keys().next()).cloned(), ..Self::default() };
        for (index, (id, step)) in flow.steps.iter().enumerate() {
            graph.nodes.push(node(id, step, index));
            for &port in step.action.ports() {
                let name = match port {
                    Port::Then => "yes",
                    Port::Else => "no",
                    same => same.name(),
                };
                graph.edges.extend(step.ports.get(port).iter().map(|to| Edge::new(id, name, to)));
            }
        }
        graph
    }

    /// This graph of `before`, with the texts that its steps have in `after`.
    pub fn following(self, before: &Flow, after: &Flow) -> Self {
        let follow = |((node, old), new): ((Node, Node), Node)| {
            serde_json::from_value(changed(json!(node), &json!(old), &json!(new))).unwrap_or(new)
        };
        let nodes = self.nodes.into_iter().zip(Self::of(before).nodes).zip(Self::of(after).nodes).map(follow).collect();
        Self { nodes, ..self }
    }
}

fn node(id: &str, step: &Step, index: usize) -> Node {
    let mut json = settings(&step.action);
    let [x, y] =
        step.at.map_or([40 + 240 * (index % 3), 40 + 150 * (index / 3)].map(Json::from), |at| at.map(Json::from));
    json["x"] = x;
    json["y"] = y;
    json["title"] = json!(step.title);
    json["timeoutMs"] = json!(step.timeout.as_ref().and_then(|timeout| Some(timeout.plain()?.millis)));
    let mut body = Body::read(&json).unwrap_or(Body::Other { kind: step.action.kind().to_string() });
    if let Body::Branch { condition } | Body::Loop { condition, .. } = &mut body {
        *condition = step.action.condition().into();
    }
    Node::with(id.to_owned(), body, &json, 0)
}

fn with_route(mut json: Json, name: Option<&String>, effort: &Option<String>) -> Json {
    let (provider, model) = name.map_or(("", ""), |name| name.split_once('/').unwrap_or(("", name)));
    json["provider"] = json!(provider);
    json["model"] = json!(model);
    json["reasoningEffort"] = json!(effort);
    json
}

fn settings(action: &Action) -> Json {
    match action {
        Action::Prompt(prompt) => {
            let attachments: Vec<Json> = prompt.attachments.iter().map(attachment).collect();
            with_route(
                json!({ "kind": "prompt", "text": prompt.text, "attachments": attachments }),
                prompt.model.as_ref(),
                &prompt.effort,
            )
        }
        Action::Model(model) => {
            with_route(json!({ "kind": "model", "modelLabel": model.model }), Some(&model.model), &model.effort)
        }
        Action::Command(command) => json!({ "kind": "command", "command": command.command }),
        Action::Checkpoint(checkpoint) => json!({ "kind": "checkpoint", "note": checkpoint.note }),
        Action::Branch(_) => json!({ "kind": "branch" }),
        Action::Loop(repeat) => {
            json!({ "kind": "loop", "maxIterations": repeat.max.as_ref().and_then(|max| max.plain()) })
        }
        Action::Fanout(fanout) => {
            let lanes = match &fanout.lanes {
                Lanes::List(lanes) => lanes.clone(),
                Lanes::Count(count) => {
                    (1..=limits::LANES.min(*count)).map(|n| Lane { label: n.to_string(), ..Lane::default() }).collect()
                }
            };
            let targets: Vec<Json> = lanes
                .iter()
                .map(|lane| with_route(json!({ "label": lane.label }), lane.model.as_ref(), &lane.effort))
                .collect();
            let (collect, k) = match fanout.collect {
                Collect::First => ("first", 1),
                Collect::Count(count) => ("k-of-n", count),
                Collect::All if lanes.len() > 1 => ("k-of-n", lanes.len()),
                Collect::All | Collect::Settled => ("all", 1),
            };
            json!({ "kind": "dispatch", "text": fanout.text, "targets": targets, "collect": collect, "k": k })
        }
        Action::Send(send) => {
            json!({ "kind": "send", "text": send.text, "targetRef": send.to, "attachChanges": send.changes })
        }
        Action::Wait(wait) => {
            let until = if wait.marker.is_some() { "marker" } else { "idle" };
            json!({ "kind": "wait", "targetRef": wait.target, "until": until, "marker": wait.marker })
        }
        _ => json!({}),
    }
}

fn attachment(attachment: &Attachment) -> Json {
    let (name, id) = match attachment {
        Attachment::Held { held, .. } => return held.clone(),
        Attachment::Blob { name, blob } => (name, format!("{BLOB}{blob}")),
        Attachment::Path(path) => (path, format!("{PATH}{path}")),
    };
    json!({ "type": "file", "attachment": { "attachmentId": id, "name": name } })
}

impl From<Option<&turnwise_flow::Condition>> for Condition {
    fn from(condition: Option<&turnwise_flow::Condition>) -> Self {
        let (test, value, holds) = match condition.map_or(&Test::Always(false), |condition| &condition.test) {
            Test::Always(holds) => ("always", "", *holds),
            Test::ToolFailed(holds) => ("tool-failed", "", *holds),
            Test::LastFailed(holds) => ("last-failed", "", *holds),
            Test::Regex(value) => ("regex", &**value, true),
            Test::Contains(value) => ("contains", &**value, true),
            Test::Marker(value) => ("marker", &**value, true),
            Test::Judge(value) => ("judge", &**value, true),
            Test::Expr(value) => ("expr", &**value, true),
        };
        Self {
            test: test.into(),
            value: value.into(),
            negate: holds == condition.is_some_and(|condition| condition.negate),
        }
    }
}
