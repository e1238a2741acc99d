use std::{cell::OnceCell, collections::HashMap};

use serde_saphyr::granit_parser::{Event, Parser};

use crate::Problem;

/// Where each key and item stands in a file, and how its value is spelt. Worked out only if someone asks.
pub(super) struct Places<'a> {
    text: &'a str,
    by_path: OnceCell<HashMap<String, Place>>,
}

struct Place {
    line: u32,
    column: u32,
    spelling: Option<String>,
}

/// A list or mapping that is being read.
struct Open {
    path: String,
    is_list: bool,
    /// Its items so far, or its keys and values.
    nodes: usize,
    key: String,
}

impl<'a> Places<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, by_path: OnceCell::new() }
    }

    fn get(&self, path: &str) -> Option<&Place> {
        self.by_path.get_or_init(|| index(self.text)).get(path)
    }

    /// A number as it was written: `1.10`, not `1.1`.
    pub fn spelling(&self, path: &[String]) -> Option<String> {
        self.get(&path.join("."))?.spelling.clone()
    }

    /// Gives a problem the line of its field, or of the nearest thing around it.
    pub fn locate(&self, problem: &mut Problem) {
        if problem.line.is_some() || (problem.step.is_none() && problem.field.is_none()) {
            return;
        }
        let step = problem.step.iter().flat_map(|id| ["steps", id]);
        let path = step.chain(problem.field.as_deref()).collect::<Vec<_>>().join(".");
        let mut around = std::iter::successors(Some(&*path), |path| Some(path.rsplit_once('.')?.0));
        if let Some(place) = around.find_map(|path| self.get(path)) {
            (problem.line, problem.column) = (Some(place.line), Some(place.column));
        }
    }
}

fn index(text: &str) -> HashMap<String, Place> {
    let mut places = HashMap::new();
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
                parent.key = scalar.clone().filter(|_| is_key).unwrap_or_else(|| parent.nodes.to_string());
            }
            parent.nodes += 1;
            path = if parent.path.is_empty() { parent.key.clone() } else { format!("{}.{}", parent.path, parent.key) };
            let (line, column) = (span.start.line() as u32, span.start.col() as u32 + 1);
            places.entry(path.clone()).or_insert(Place { line, column, spelling: None }).spelling =
                scalar.filter(|_| !is_key);
        }
        if matches!(event, Event::MappingStart { .. } | Event::SequenceStart { .. }) {
            let is_list = matches!(event, Event::SequenceStart { .. });
            open.push(Open { path, is_list, nodes: 0, key: String::new() });
        }
    }
    places
}
