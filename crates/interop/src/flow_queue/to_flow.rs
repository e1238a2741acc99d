//! From dsh-flow-queue's graph to a flow.

use serde_json::json;
use turnwise_flow::{
    Action, Attachment, Branch, Checkpoint, Collect, Command, Fanout, Fault, Flow, Json, Lane, Lanes, Loop, Model,
    OnError, Prompt, SendLetter, Span, Step, Targets, Test, Wait, imported, words,
};

use super::{
    graph::{Edge, Graph},
    node::{Body, Condition, Node, filled, text},
};

/// How the id of an attachment begins if it is not one that DSH holds.
pub const BLOB: &str = "turnwise-blob:";
pub const PATH: &str = "turnwise-path:";

impl Graph {
    pub fn to_flow(&self) -> Result<Flow, Fault> {
        self.translated(Flow::default())
    }

    /// `frame`, which has a name and inputs, with this graph's steps.
    pub fn translated(&self, frame: Flow) -> Result<Flow, Fault> {
        let leaving = self.edges_by_node();
        let mut flow = frame;
        for node in &self.nodes {
            let step = step(node, leaving.get(&*node.id).map_or(&[], Vec::as_slice));
            flow.steps.insert(node.id.clone(), read_step(&node.id, step)?);
        }
        flow.start = self.start_in(&flow);
        imported::keep_meaning(&mut flow);
        Ok(flow)
    }

    /// Makes in `flow` the changes that led from `before`, its graph, to this one. What a graph cannot say is kept.
    pub fn applied(&self, before: &Self, flow: &Flow) -> Result<Flow, Fault> {
        // The inputs that only stand for unfilled variables come and go with the texts that name them.
        let mut declared = flow.inputs.clone();
        declared.retain(|name, schema| !imported::is_unfilled(name, schema) || schema.get("description").is_some());
        let frame = Flow { inputs: declared, ..Flow::default() };
        let (old, new) = (before.translated(frame.clone())?, self.translated(frame)?);

        let mut edited = Flow { steps: Default::default(), ..flow.clone() };
        edited.inputs.retain(|name, _| new.inputs.contains_key(name) || !old.inputs.contains_key(name));
        edited.inputs.extend(new.inputs.into_iter().filter(|(name, _)| !old.inputs.contains_key(name)));
        for (id, new_step) in new.steps {
            let step = match (old.steps.get(&id), flow.steps.get(&id)) {
                (Some(old_step), Some(step)) => {
                    read_step(&id, changed(json!(step), &json!(old_step), &json!(new_step)))?
                }
                _ => new_step,
            };
            edited.steps.insert(id, step);
        }
        edited.start.0.retain(|id| edited.steps.contains_key(id));
        if edited.start.len() < 2 || self.start() != before.start() {
            edited.start = self.start_in(&edited);
        }
        imported::follow_links(&mut edited);
        Ok(edited)
    }

    /// A flow need not name its first step.
    fn start_in(&self, flow: &Flow) -> Targets {
        let start = self.start().filter(|start| flow.steps.get_index_of(*start) != Some(0));
        Targets(start.map(str::to_owned).into_iter().collect())
    }
}

fn read_step(id: &str, step: Json) -> Result<Step, Fault> {
    serde_json::from_value(step)
        .map_err(|why| Fault::new("invalid-node", words!(interop.invalid_node, id, why = why.to_string())))
}

/// `value`, with the differences between `old` and `new` made in it.
pub fn changed(value: Json, old: &Json, new: &Json) -> Json {
    let same_shape = |one: &Json, other: &Json| {
        let keys = |json: &Json| json.as_object().map(|fields| fields.keys().cloned().collect::<Vec<_>>());
        keys(one) == keys(other)
    };
    match (value, old, new) {
        (value, ..) if old == new => value,
        (Json::Object(mut fields), Json::Object(old), Json::Object(new)) => {
            fields.retain(|key, _| new.contains_key(key) || !old.contains_key(key));
            for (key, field) in new.iter().filter(|(key, field)| old.get(*key) != Some(field)) {
                // A condition of another type replaces the old one whole.
                let kept = fields.get(key).zip(old.get(key)).filter(|(_, old)| same_shape(old, field));
                let field = kept.map_or_else(|| field.clone(), |(kept, old)| changed(kept.clone(), old, field));
                fields.insert(key.clone(), field);
            }
            fields.into()
        }
        _ => new.clone(),
    }
}

fn step(node: &Node, leaving: &[&Edge]) -> Json {
    let mut step = Step::from(action(&node.body));
    step.title = node.title.clone().unwrap_or_default();
    step.at = Some([node.x, node.y]);
    if let Body::Dispatch { timeout_ms, .. } | Body::Wait { timeout_ms, .. } = node.body {
        step.timeout = Some(Span { millis: timeout_ms }.into());
    }
    // A failed node went on along its edge. With no edge, the failure now shows on the run.
    let can_fail = !matches!(node.body, Body::Checkpoint { .. } | Body::Other { .. });
    if can_fail && leaving.iter().any(|edge| edge.port == "next") {
        step.on_error = OnError::Continue;
    }
    let mut step = json!(step);
    if let Body::Other { kind } = &node.body {
        step["kind"] = json!(kind);
    }
    for edge in leaving {
        let port = match &*edge.port {
            "yes" => "then",
            "no" => "else",
            same => same,
        };
        match &mut step[port] {
            Json::Array(targets) => targets.push(json!(edge.to)),
            unset => *unset = json!([edge.to]),
        }
    }
    step
}

/// A node's model and effort. They count only if it has both a provider and a model.
fn route(provider: &str, model: &str, effort: Option<&String>) -> (Option<String>, Option<String>) {
    let name = filled(provider).zip(filled(model)).map(|(provider, model)| format!("{provider}/{model}"));
    let effort = name.as_ref().and(effort).and_then(|effort| filled(effort));
    (name, effort)
}

fn action(body: &Body) -> Action {
    match body {
        Body::Prompt { text, attachments, provider, model, reasoning_effort, .. } => {
            let [provider, model] = [provider, model].map(|part| part.as_deref().unwrap_or_default());
            let (model, effort) = route(provider, model, reasoning_effort.as_ref());
            Action::Prompt(Prompt {
                text: text.clone(),
                attachments: attachments.iter().map(attachment).collect(),
                model,
                effort,
                ..Prompt::default()
            })
        }
        Body::Model { provider, model, reasoning_effort, .. } => {
            let (model, effort) = route(provider, model, reasoning_effort.as_ref());
            Action::Model(Model { model: model.unwrap_or_default(), effort })
        }
        Body::Command { command } => Action::Command(Command { command: command.clone() }),
        Body::Checkpoint { note } => Action::Checkpoint(Checkpoint { note: note.clone(), ..Default::default() }),
        Body::Branch { condition } => Action::Branch(Branch { condition: Some(condition.into()) }),
        Body::Loop { condition, max_iterations } => {
            let until = turnwise_flow::Condition::from(condition);
            let never = until.test == Test::Always(true) && until.negate;
            Action::Loop(Loop { until: (!never).then_some(until), max: Some((*max_iterations).into()) })
        }
        Body::Dispatch { text, targets, collect, k, .. } => {
            let lanes = targets.iter().map(|target| {
                let (model, effort) = route(&target.provider, &target.model, Some(&target.reasoning_effort));
                Lane { label: target.label.clone(), model, effort, ..Lane::default() }
            });
            let collect = match &**collect {
                "first" => Collect::First,
                "k-of-n" => Collect::Count(*k),
                _ => Collect::Settled,
            };
            Action::Fanout(Fanout {
                text: text.trim().into(),
                lanes: Lanes::List(lanes.collect()),
                collect,
                ..Fanout::default()
            })
        }
        Body::Send { text, target_ref, attach_changes } => Action::Send(SendLetter {
            to: target_ref.trim().into(),
            text: text.trim().into(),
            changes: *attach_changes,
            create: false,
        }),
        Body::Wait { target_ref, until, marker, .. } => {
            let marker = (until == "marker").then(|| marker.clone());
            Action::Wait(Wait { target: target_ref.trim().into(), marker, ..Wait::default() })
        }
        Body::Other { .. } => Action::Input(Default::default()),
    }
}

fn attachment(part: &Json) -> Attachment {
    let (name, id) = (text(&part["attachment"], "name").to_owned(), text(&part["attachment"], "attachmentId"));
    match (id.strip_prefix(BLOB), id.strip_prefix(PATH)) {
        (Some(blob), _) => Attachment::Blob { name, blob: blob.into() },
        (_, Some(path)) => Attachment::Path(path.into()),
        _ => Attachment::Held { name, held: part.clone() },
    }
}

impl From<&Condition> for turnwise_flow::Condition {
    fn from(condition: &Condition) -> Self {
        let value = condition.value.clone();
        let test = match &*condition.test {
            // An empty pattern never held, even when negated.
            "regex" if value.is_empty() => return Self { negate: true, ..Test::Always(true).into() },
            "regex" => Test::Regex(value),
            "contains" => Test::Contains(value),
            "marker" => Test::Marker(value),
            "tool-failed" => Test::ToolFailed(true),
            "last-failed" => Test::LastFailed(true),
            "judge" => Test::Judge(value),
            "expr" => Test::Expr(value),
            _ => Test::Always(true),
        };
        // Variables were never filled into a condition.
        let literal =
            matches!(test, Test::Contains(_) | Test::Marker(_) | Test::Judge(_)) && condition.value.contains('{');
        // A judge's answer took the place of the outcome before it.
        let as_output = matches!(test, Test::Judge(_));
        Self { negate: condition.negate, literal, as_output, ..test.into() }
    }
}
