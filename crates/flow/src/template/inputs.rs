//! The inputs that a flow reads without declaring them, and the optional ones that a run was not given.

use std::{collections::HashSet, sync::Arc};

use indexmap::IndexMap;
use serde_json::json;

use super::{Names, optional_key};
use crate::{Action, Flow, Graph, Json, Shared, Step, StepId, expr::Presence};

/// An input that a run cannot do without, although its flow does not declare it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Undeclared {
    pub name: String,
    /// Where it is first read.
    pub step: StepId,
    pub field: String,
    pub written: String,
}

impl Undeclared {
    /// Whether it is written `{{name}}`, as other languages write their own things too.
    pub(crate) fn is_bare_word(&self) -> bool {
        self.written.starts_with("{{") && self.written.trim_matches(['{', '}']).trim() == self.name
    }

    /// What to do if it was not meant as an input that every run is given.
    pub fn remedy(&self) -> String {
        let written = &self.written;
        if self.is_bare_word() {
            format!("declare it under `inputs`, or write {{% raw %}}{written}{{% endraw %}} to keep the braces")
        } else {
            "declare it under `inputs`, with a `default` or `required: false` if it may be absent".to_owned()
        }
    }
}

/// Those that the steps which `start` leads to read with no default, in order of first use. One whose presence a
/// condition asks about is left out, since the steps that read it may then not run.
pub fn undeclared_inputs(flow: &Flow, start: &[StepId]) -> Vec<Undeclared> {
    let mut read = Vec::new();
    let mut asked_about = HashSet::new();
    for (index, (id, outer)) in flow.steps.iter().enumerate() {
        for (depth, step) in std::iter::successors(Some(outer), |step| step.body()).enumerate() {
            let mut note = |name: &str, field: &str, written: &str| {
                let field = "do.".repeat(depth) + field;
                read.push((index, Undeclared { name: name.into(), step: id.clone(), field, written: written.into() }));
            };
            for key in kept_inputs(step).filter(|key| !flow.inputs.contains_key(*key)) {
                note(key, "keys", key);
            }
            for field in step.fields().into_iter().filter(|field| field.text.contains(['{', '.', '['])) {
                for reading in field.readings(Names::File { inputs: &flow.inputs, in_each: depth > 0 }) {
                    let name = match &reading.path[..] {
                        [root, name, ..] if root == "input" && !flow.inputs.contains_key(name) => name,
                        _ => continue,
                    };
                    match reading.presence {
                        Presence::Needed => note(name, &field.name, reading.written),
                        Presence::Optional if step.action.condition().is_some() => {
                            asked_about.insert(name.clone());
                        }
                        _ => {}
                    }
                }
            }
        }
    }
    if read.is_empty() {
        return Vec::new();
    }
    let graph = Graph::new(flow, start);
    let reached = read.into_iter().filter(|(step, _)| graph.reaches(*step)).map(|(_, input)| input);
    let mut passed_over = asked_about;
    reached.filter(|input| passed_over.insert(input.name.clone())).collect()
}

fn kept_inputs(step: &Step) -> impl Iterator<Item = &String> {
    let keys = if let Action::Input(input) = &step.action { input.keys.as_deref() } else { None };
    keys.into_iter().flatten().filter(|key| optional_key(key).is_none())
}

/// For [`Scope::unset`](crate::Scope::unset).
pub fn unset_inputs(declared: &IndexMap<String, Json>, given: &Json) -> Option<Shared> {
    let empty = |schema: &Json| match schema["type"].as_str() {
        Some("array") => json!([]),
        Some("object") => json!({}),
        Some("integer" | "number" | "boolean" | "null") => Json::Null,
        _ => json!(""),
    };
    let is_unset = |name: &str, schema: &Json| schema["required"] == false && given.get(name).is_none();
    let mut unset = declared.iter().filter(|(name, schema)| is_unset(name, schema)).peekable();
    unset.peek().is_some().then(|| Arc::new(unset.map(|(name, schema)| (name, empty(schema))).collect()))
}
