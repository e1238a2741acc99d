//! In version 0.1.0 an `agent` was lean unless it said otherwise. The store's format 2 makes the flows of that version
//! say so.

use serde_saphyr::granit_parser::{Event, Marker, Parser};

use super::{comments, parse, print_like};
use crate::{Action, Context, Flow};

/// Gives `context: lean` to each agent with tools that names no context.
pub fn keep_lean(flow: &mut Flow) {
    flow.for_each_step_mut(|step, _| {
        if let Action::Agent(agent) = &mut step.action
            && !agent.is_plain_call()
        {
            agent.context.get_or_insert(Context::Lean);
        }
    });
}

/// The text of `lean`, which [`keep_lean`] made of the flow in `written`. Its layout and its comments stay in place,
/// unless something such as an anchor stands in the way.
pub fn write_lean(lean: &Flow, written: &str) -> String {
    let mut lines: Vec<String> = written.split('\n').map(str::to_owned).collect();
    let mut agents = agents_in(written);
    agents.sort_by_key(|agent| (agent.end.line(), agent.end.col()));
    for agent in agents.iter().rev() {
        add_context(&mut lines, agent);
    }
    let edited = lines.join("\n");
    if parse(&edited).flow.as_ref() == Some(lean) { edited } else { comments(written) + &print_like(lean, written) }
}

/// Where `kind: agent` stands.
struct KindField {
    mapping: Marker,
    key: Marker,
    end: Marker,
}

/// A list or mapping that is being read.
struct Open {
    start: Marker,
    is_list: bool,
    /// Its items so far, or its keys and values.
    nodes: usize,
    key: (String, Marker),
    agent: Option<KindField>,
    /// It names a context, or has no tools.
    stays: bool,
}

fn agents_in(text: &str) -> Vec<KindField> {
    let mut found = Vec::new();
    let mut open: Vec<Open> = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        if matches!(event, Event::MappingEnd { .. } | Event::SequenceEnd { .. })
            && let Some(closed) = open.pop()
        {
            if let Some(parent) = open.last_mut() {
                parent.stays |= parent.key.0 == "tools" && closed.nodes == 0;
            }
            found.extend(closed.agent.filter(|_| !closed.stays));
        }
        if let Some(parent) = open.last_mut().filter(|_| event.is_node()) {
            let scalar = event.scalar().map_or("", |(text, _)| text);
            if !parent.is_list && parent.nodes % 2 == 0 {
                parent.key = (scalar.to_owned(), span.start);
                parent.stays |= scalar == "context";
            } else if parent.key.0 == "kind" && scalar == "agent" {
                parent.agent = Some(KindField { mapping: parent.start, key: parent.key.1, end: span.end });
            }
            parent.nodes += 1;
        }
        if matches!(event, Event::MappingStart { .. } | Event::SequenceStart { .. }) {
            let is_list = matches!(event, Event::SequenceStart { .. });
            let key = (String::new(), span.start);
            open.push(Open { start: span.start, is_list, nodes: 0, key, agent: None, stays: false });
        }
    }
    found
}

fn add_context(lines: &mut Vec<String>, KindField { mapping, key, end }: &KindField) {
    let opening = lines.get(mapping.line() - 1).and_then(|line| line.chars().nth(mapping.col()));
    let Some(line) = lines.get_mut(end.line() - 1) else { return };
    if opening == Some('{') {
        let at = line.char_indices().nth(end.col()).map_or(line.len(), |(at, _)| at);
        line.insert_str(at, ", context: lean");
    } else {
        let line_end = if line.ends_with('\r') { "\r" } else { "" };
        lines.insert(end.line(), format!("{}context: lean{line_end}", " ".repeat(key.col())));
    }
}
