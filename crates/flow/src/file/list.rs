//! `steps` as a list. It is another way to write the same graph: reading it gives each step an id and its links.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;
use serde_json::json;

use super::Positions;
use crate::{Action, Ending, Fault, Flow, Json, Map, Port, Problem, Step, StepId, Targets, Words, template, words};

/// What the list said that its steps no longer show.
#[derive(Default)]
pub(super) struct List {
    pub ids: Vec<StepId>,
    /// For each step, the ports that it names. `next: []` is named, and leads nowhere.
    named: Vec<Vec<Port>>,
}

impl List {
    /// Turns a list of steps into a mapping by id. A step with no `id` is called after its kind: `exec`, `exec2`.
    /// `path` is where the list stands in the text.
    pub fn take(steps: &mut Json, path: &str, positions: &Positions) -> Result<Option<Self>, Vec<Problem>> {
        let Json::Array(items) = steps else { return Ok(None) };
        let written = written_ids(items, path, positions)?;
        let mut taken: HashSet<StepId> = written.iter().flatten().cloned().collect();
        let mut counts: HashMap<String, usize> = HashMap::new();
        let (mut list, mut by_id) = (Self::default(), Map::new());
        for (step, id) in std::mem::take(items).into_iter().zip(written) {
            let kind = step["kind"].as_str().unwrap_or("step");
            let id = id.unwrap_or_else(|| {
                let count = counts.entry(kind.to_owned()).or_default();
                loop {
                    *count += 1;
                    let id = if *count == 1 { kind.to_owned() } else { format!("{kind}{count}") };
                    if taken.insert(id.clone()) {
                        return id;
                    }
                }
            });
            list.named.push(Port::ALL.iter().copied().filter(|port| !step[port.name()].is_null()).collect());
            list.ids.push(id.clone());
            by_id.insert(id, step);
        }
        *steps = by_id.into();
        Ok(Some(list))
    }

    /// Leads each onward port that is not named to the following step, and refuses those that could mean two things.
    pub fn link(&self, steps: &mut IndexMap<StepId, Step>) -> Vec<Problem> {
        let mut problems = Vec::new();
        let turnings = turnings(steps);
        for (index, (id, step)) in steps.iter_mut().enumerate() {
            let mut refuse = |port: Port, message: Words| {
                problems.push(Problem::error("missing-field", message).in_step(id).in_field(port.name()));
            };
            let is_unnamed = |port: &Port| !self.named[index].contains(port);
            if matches!(step.action, Action::Loop(_)) && is_unnamed(&Port::Again) {
                refuse(Port::Again, words!(files.needs_again));
            }
            let Some(following) = self.ids.get(index + 1) else { continue };
            for port in onward_ports(step).iter().copied().filter(is_unnamed) {
                let name = port.name();
                match (port_to(step, following), turnings.get(following)) {
                    (None, None) => *step.ports.get_mut(port) = Targets(vec![following.clone()]),
                    (None, Some((chooser, other))) => {
                        let other = other.name();
                        let message = words!(files.say_whether_it_follows, following, other, chooser, name);
                        refuse(port, message);
                    }
                    (Some(other), _) => {
                        let other = other.name();
                        let message = words!(files.say_where_it_leads, other, name);
                        refuse(port, message);
                    }
                }
            }
        }
        problems
    }
}

/// Takes each step's `id` out of it.
fn written_ids(steps: &mut [Json], path: &str, positions: &Positions) -> Result<Vec<Option<StepId>>, Vec<Problem>> {
    let (mut ids, mut seen, mut problems) = (Vec::new(), HashSet::new(), Vec::new());
    for (index, step) in steps.iter_mut().enumerate() {
        let field = format!("{path}.{index}.id");
        let mut refuse = |message: Words| {
            let mut problem = Problem::error("invalid-field", message).in_field(&field);
            positions.locate(&mut problem);
            problems.push(problem);
        };
        let id = match step.as_object_mut().and_then(|fields| fields.shift_remove("id")) {
            None | Some(Json::Null) => None,
            Some(Json::String(id)) => Some(id),
            Some(Json::Array(_) | Json::Object(_)) => {
                refuse(words!(files.must_be_text));
                None
            }
            Some(plain) => positions.spelling(std::slice::from_ref(&field)).or(Some(template::print(&plain).into())),
        };
        if let Some(id) = id.as_ref().filter(|id| !seen.insert(id.to_string())) {
            refuse(words!(files.id_twice, id));
        }
        ids.push(id);
    }
    if problems.is_empty() { Ok(ids) } else { Err(problems) }
}

/// The ports by which a step goes on when all is well.
fn onward_ports(step: &Step) -> &'static [Port] {
    match step.action {
        Action::Branch(_) => &[Port::Then, Port::Else],
        Action::Loop(_) => &[Port::Exit],
        Action::Fail(_) => step.exits(),
        _ => &[Port::Next],
    }
}

fn port_to(step: &Step, target: &StepId) -> Option<Port> {
    step.exits().iter().copied().find(|port| step.ports.get(*port).contains(target))
}

/// The steps that a choice or a failure jumps down to, each with the step and port that do so. Such a step may be an
/// alternative to the one above it, as a rollback is, or may be where the two paths meet again.
fn turnings(steps: &IndexMap<StepId, Step>) -> HashMap<StepId, (StepId, Port)> {
    let mut found = HashMap::new();
    for (index, (id, step)) in steps.iter().enumerate() {
        for &port in step.exits().iter().filter(|port| **port != Port::Next) {
            let jumps_down = |target: &&StepId| steps.get_index_of(*target).is_some_and(|place| place > index + 1);
            for target in step.ports.get(port).iter().filter(jumps_down) {
                found.entry(target.clone()).or_insert_with(|| (id.clone(), port));
            }
        }
    }
    found
}

/// The steps as a list that reads back as the same graph.
pub(super) fn write(steps: &IndexMap<StepId, Step>) -> Json {
    let turnings = turnings(steps);
    let listed = steps.iter().enumerate().map(|(index, (id, step))| {
        let following = steps.get_index(index + 1).map(|(id, _)| id);
        let mut fields = Map::from_iter([("id".to_owned(), json!(id))]);
        fields.extend(json!(step).as_object().cloned().unwrap_or_default());
        let again = matches!(step.action, Action::Loop(_)).then_some(&Port::Again);
        for port in onward_ports(step).iter().filter(|_| following.is_some()).chain(again) {
            fields.entry(port.name()).or_insert(json!([]));
        }
        if let (&[port], Some(following)) = (onward_ports(step), following)
            && !turnings.contains_key(following)
        {
            let leads_on = |port: &&Port| step.ports.get(**port).contains(following);
            if step.ports.get(port).len() == 1 && step.exits().iter().filter(leads_on).eq([&port]) {
                fields.shift_remove(port.name());
            }
        }
        fields
    });
    listed.collect()
}

/// Refuses an edit under which the result of a step that has `finished` would pass for another step's, as happens to
/// steps with no `id` when one is added or removed before them.
pub fn check_ids_kept(old: &Flow, new: &Flow, finished: &HashSet<&StepId>) -> Result<(), Fault> {
    let is_changed = |(id, step): &(&StepId, &Step), other: &Flow| {
        let by_kind =
            id.strip_prefix(step.action.kind().name()).is_some_and(|rest| rest.bytes().all(|b| b.is_ascii_digit()));
        by_kind && other.steps.get(*id).is_none_or(|same| same.action != step.action)
    };
    let task = |step: &Step| json!(step.action).to_string();
    let before = old.steps.iter().filter(|step| is_changed(step, new));
    let before: HashMap<String, &StepId> = before.map(|(id, step)| (task(step), id)).collect();
    for (id, step) in new.steps.iter().filter(|step| is_changed(step, old)) {
        if let Some(was) = before.get(&task(step)).filter(|was| finished.contains(**was) || finished.contains(id)) {
            let message = words!(files.step_moved, was, id);
            return Err(Fault::new("step-moved", message));
        }
    }
    Ok(())
}

/// Lets the schema of a flow file take lists, whose steps may have an `id`, and blocks that are their steps alone.
pub(crate) fn allow_in(schema: &mut Json) {
    let list =
        json!({ "description": "They run in order.", "type": "array", "items": { "$ref": "#/$defs/ListedStep" } });
    let mapping = json!({ "type": "object", "minProperties": 1, "additionalProperties": { "$ref": "#/$defs/Step" } });
    let allow_list = |field: &mut Json| *field = json!({ "anyOf": [field.take(), list] });
    let allow_steps = |field: &mut Json| *field = json!({ "anyOf": [field.take(), list, mapping] });

    for kind in schema["$defs"]["Step"]["oneOf"].as_array_mut().into_iter().flatten() {
        let fields = &mut kind["properties"];
        if fields["kind"]["const"] == "each" {
            allow_steps(&mut fields["do"]);
        } else if fields["kind"]["const"] == "block" {
            allow_list(&mut fields["steps"]);
        }
    }
    let mut listed = schema["$defs"]["Step"].clone();
    for kind in listed["oneOf"].as_array_mut().into_iter().flatten() {
        kind["properties"]["id"] = json!({ "description": "By default, its kind.", "type": "string" });
    }
    schema["$defs"]["ListedStep"] = listed;
    allow_list(&mut schema["properties"]["steps"]);
    for ending in Ending::ALL {
        allow_steps(&mut schema["properties"][ending.id()]);
    }
}
