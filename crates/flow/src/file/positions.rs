use std::{cell::OnceCell, collections::HashMap};

use serde_saphyr::granit_parser::{Event, Parser};

use super::layout::{StepLayout, Written};
use crate::{Ending, Problem, limits};

/// Where each key and item stands in a file, and how its value is spelt. Worked out only if someone asks.
pub(super) struct Positions<'a> {
    text: &'a str,
    /// For a flow: how its steps are written. Paths go by the flow's own form, whatever the text's.
    layout: Option<&'a StepLayout>,
    by_path: OnceCell<HashMap<String, Position>>,
}

struct Position {
    line: u32,
    column: u32,
    spelling: Option<String>,
    /// For an alias: the path of its anchor.
    anchor: Option<String>,
}

/// A list or mapping that is being read.
struct Open {
    path: String,
    is_list: bool,
    /// Its items so far, or its keys and values.
    nodes: usize,
    key: String,
}

impl<'a> Positions<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, layout: None, by_path: OnceCell::new() }
    }

    pub fn of_flow(text: &'a str, layout: &'a StepLayout) -> Self {
        Self { layout: Some(layout), ..Self::new(text) }
    }

    fn get(&self, path: &str) -> Option<&Position> {
        self.by_path.get_or_init(|| index(self.text, self.layout)).get(path)
    }

    /// A number as it was written: `1.10`, not `1.1`.
    pub fn spelling(&self, path: &[String]) -> Option<String> {
        self.source(&path.join("."), limits::NESTING)?.spelling.clone()
    }

    /// Where a value is really written, through at most `hops` aliases and merges.
    fn source(&self, path: &str, hops: usize) -> Option<&Position> {
        let hops = hops.checked_sub(1)?;
        if let Some(position) = self.get(path) {
            return position.anchor.as_ref().map_or(Some(position), |anchor| self.source(anchor, hops));
        }
        let mut outer = path.rmatch_indices('.').map(|(at, _)| path.split_at(at));
        let (outer, rest, position) = outer.find_map(|(outer, rest)| Some((outer, rest, self.get(outer)?)))?;
        if let Some(anchor) = &position.anchor {
            return self.source(&format!("{anchor}{rest}"), hops);
        }
        let several = (0..).map(|at| format!("{outer}.<<.{at}")).take_while(|merged| self.get(merged).is_some());
        let one = Some(format!("{outer}.<<")).filter(|merged| self.get(merged).is_some());
        several.chain(one).find_map(|merged| self.source(&format!("{merged}{rest}"), hops))
    }

    /// Gives a problem the line of its field, or of the nearest thing around it.
    pub fn locate(&self, problem: &mut Problem) {
        if problem.line.is_some() || (problem.step.is_none() && problem.field.is_none()) {
            return;
        }
        let within = problem.within.as_deref().unwrap_or_default();
        let steps = self.layout.and_then(|layout| layout.0.get(within)).map_or("steps", |written| &written.path);
        let is_ending = |id: &str| within.is_empty() && Ending::named(id).is_some() && self.get(id).is_some();
        let step = problem.step.as_ref().map(|id| if is_ending(id) { id.clone() } else { format!("{steps}.{id}") });
        let path = step.as_deref().into_iter().chain(problem.field.as_deref()).collect::<Vec<_>>().join(".");
        let mut around = std::iter::successors(Some(&*path), |path| Some(path.rsplit_once('.')?.0));
        if let Some(position) = around.find_map(|path| self.get(path)) {
            problem.line = Some(position.line);
            problem.column = Some(position.column);
        }
    }
}

fn index(text: &str, layout: Option<&StepLayout>) -> HashMap<String, Position> {
    let all_steps = layout.into_iter().flat_map(|layout| layout.0.values());
    let steps_at: HashMap<&str, &Written> = all_steps.map(|written| (&*written.path, written)).collect();
    let mut positions = HashMap::new();
    let mut anchors = HashMap::new();
    let mut open: Vec<Open> = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. }) {
            open.pop();
        }
        if !event.is_node() {
            continue;
        }
        let scalar = event.scalar().map(|(text, _)| text.to_owned());
        let mut path = String::new();
        if let Some(parent) = open.last_mut() {
            let is_key = !parent.is_list && parent.nodes % 2 == 0;
            if parent.is_list || is_key {
                let id = steps_at.get(&*parent.path).and_then(|written| written.list.as_ref()?.ids.get(parent.nodes));
                let name = if is_key { scalar.as_ref() } else { id };
                parent.key = name.cloned().unwrap_or_else(|| parent.nodes.to_string());
            }
            parent.nodes += 1;
            path = if parent.path.is_empty() { parent.key.clone() } else { format!("{}.{}", parent.path, parent.key) };
            let (line, column) = (span.start.line() as u32, span.start.col() as u32 + 1);
            let position =
                positions.entry(path.clone()).or_insert(Position { line, column, spelling: None, anchor: None });
            position.spelling = scalar.filter(|_| !is_key);
            position.anchor = event.alias_id().and_then(|id| anchors.get(&id).cloned());
            anchors.extend(event.anchor_id().map(|id| (id, path.clone())));
        } else if scalar.is_some() {
            positions.insert(String::new(), Position { line: 1, column: 1, spelling: scalar, anchor: None });
        }
        if matches!(event, Event::MappingStart { .. } | Event::SequenceStart { .. }) {
            let is_list = matches!(event, Event::SequenceStart { .. });
            let as_block = format!("{path}.steps");
            if steps_at.get(&*as_block).is_some_and(|written| written.is_bare) {
                path = as_block;
            }
            open.push(Open { path, is_list, nodes: 0, key: String::new() });
        }
    }
    positions
}
