//! The ways to write steps: as a list or a mapping, and a block as its steps alone. A flow has only one form.

use indexmap::IndexMap;
use serde_json::json;

use super::{Positions, list::List};
use crate::{Ending, Flow, Json, Problem, StepId};

/// How a file has written its steps, and those of each block: by the ids around them, from the outside in.
#[derive(Default)]
pub(super) struct StepLayout(pub IndexMap<Vec<StepId>, Written>);

pub(super) struct Written {
    /// The dotted path of these steps in the flow's own form.
    pub path: String,
    /// They stand in the place of their block, as in `do: [a, b]`.
    pub is_bare: bool,
    pub list: Option<List>,
}

impl StepLayout {
    /// Gives the flow its own form. `text` is what it was read from.
    pub fn take(flow: &mut Json, text: &str) -> (Self, Vec<Problem>) {
        let mut reader = Reader { positions: Positions::new(text), layout: Self::default(), problems: Vec::new() };
        if let Some(steps) = flow.get_mut("steps") {
            reader.steps(steps, Trail::at("steps", Vec::new()), false);
        }
        for id in Ending::ALL.map(Ending::id) {
            if let Some(step) = flow.get_mut(id) {
                reader.inline(step, Trail::at(id, vec![id.clone()]));
            }
        }
        (reader.layout, reader.problems)
    }

    /// Gives the steps of each list the links that their order means.
    pub fn link(&self, flow: &mut Flow) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (within, written) in &self.0 {
            let steps = match within.is_empty() {
                true => Some(&mut flow.steps),
                false => flow.block_at(within).map(|block| &mut block.steps),
            };
            if let Some((list, steps)) = written.list.as_ref().zip(steps) {
                problems.extend(list.link(steps).into_iter().map(|problem| problem.inside(within)));
            }
        }
        problems
    }
}

/// The way to a value.
#[derive(Clone)]
struct Trail {
    within: Vec<StepId>,
    /// In the flow's own form, and in the text.
    path: String,
    path_in_text: String,
}

impl Trail {
    fn at(field: &str, within: Vec<StepId>) -> Self {
        Self { within, path: field.to_owned(), path_in_text: field.to_owned() }
    }

    fn down(self, key: &str, key_in_text: &str) -> Self {
        let path = format!("{}.{key}", self.path);
        Self { within: self.within, path, path_in_text: format!("{}.{key_in_text}", self.path_in_text) }
    }
}

struct Reader<'a> {
    positions: Positions<'a>,
    layout: StepLayout,
    problems: Vec<Problem>,
}

impl Reader<'_> {
    fn steps(&mut self, steps: &mut Json, trail: Trail, is_bare: bool) {
        let list = List::take(steps, &trail.path_in_text, &self.positions).unwrap_or_else(|problems| {
            self.problems.extend(problems);
            Some(List::default())
        });
        for (index, (id, step)) in steps.as_object_mut().into_iter().flatten().enumerate() {
            if matches!(step["kind"].as_str(), Some("each" | "block")) {
                let key_in_text = if list.is_some() { index.to_string() } else { id.clone() };
                let mut inner = trail.clone().down(id, &key_in_text);
                inner.within.push(id.clone());
                self.step(step, inner);
            }
        }
        self.layout.0.insert(trail.within, Written { path: trail.path, is_bare, list });
    }

    fn step(&mut self, step: &mut Json, trail: Trail) {
        if step["kind"] == "each"
            && let Some(body) = step.get_mut("do")
        {
            self.inline(body, trail.down("do", "do"));
        } else if step["kind"] == "block"
            && let Some(steps) = step.get_mut("steps")
        {
            self.steps(steps, trail.down("steps", "steps"), false);
        }
    }

    /// A field that takes one step, or the steps of a block.
    fn inline(&mut self, step: &mut Json, mut trail: Trail) {
        let is_mapping_of_steps = !step["kind"].is_string()
            && step.as_object().is_some_and(|fields| fields.values().any(|field| field.get("kind").is_some()));
        if !step.is_array() && !is_mapping_of_steps {
            return self.step(step, trail);
        }
        *step = json!({ "kind": "block", "steps": step.take() });
        trail.path += ".steps";
        self.steps(&mut step["steps"], trail, true);
    }
}
