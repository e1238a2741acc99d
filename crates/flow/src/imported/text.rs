//! Imported text gives what it gave: a placeholder with no value stays as written, a mapping with none leaves its
//! key out, and there are no expressions and no raw blocks.

use std::collections::HashSet;

use serde_json::json;

use crate::{
    Action, Flow, Json, OnError, Step, follow_in_order,
    template::{self, Field, Placeholder, Use},
};

pub(super) fn keep_meaning(flow: &mut Flow) {
    for step in flow.steps.values_mut() {
        protect_braces(step, &|_| true);
    }
    declare_unfilled(flow);
    let declared = flow.inputs.iter().filter(|(_, schema)| schema["required"] != false);
    let given: HashSet<String> = declared.map(|(name, _)| name.clone()).collect();
    let chain = is_chain(flow).then(|| flow.clone());
    template::rewrite(flow, |found| {
        let is_sure = match found.path()[..] {
            [] => true,
            ["input", name] => given.contains(name),
            ["up", id, ref keys @ ..] => chain.as_ref().is_some_and(|chain| has_given(chain, id, keys, found.step)),
            _ => false,
        };
        match found.used_as {
            _ if is_sure => None,
            Use::Mapping | Use::InMapping if found.is_whole => Some(found.or_else("omit")),
            // A review with no ticket reads no earlier one.
            _ if found.field == "ticket" => Some(found.or_else(r#""""#)),
            Use::Prose | Use::Mapping | Use::InMapping => Some(found.or_as_written()),
            // In a command, a request or a name, a missing value has always failed the step.
            _ => None,
        }
    });
}

/// For a flow that was written for version 0.1.0, which took expressions in text and all tags as plain text. Only the
/// texts that would now be read otherwise are changed.
pub fn keep_text(flow: &mut Flow) {
    for step in flow.steps.values_mut() {
        protect_braces(step, &|field| template::has_newer_markup(field.text, &flow.inputs));
    }
}

pub(super) fn make_plain(flow: &mut Flow) {
    template::rewrite(flow, |found| {
        if let Some(inside) = found.written.strip_prefix("{% raw %}") {
            return inside.strip_suffix("{% endraw %}").map(str::to_owned);
        }
        // The default that ends such a placeholder is the way that it was written.
        let call = found.written.strip_suffix("}\") }}")?;
        let default = &found.written[call.rfind("\"{")?..found.written.len() - ") }}".len()];
        serde_json::from_str(default).ok()
    });
}

/// Gives each `{{variable}}` of dsh-flow-queue's nodes that has no value its own braces as a default. It stays a
/// variable in the text, so that it can still be filled in when the flow is loaded.
pub fn declare_unfilled(flow: &mut Flow) {
    let mut names = Vec::new();
    template::rewrite(flow, |found| {
        names.extend(variable(found));
        None
    });
    for name in names {
        let schema = flow.inputs.entry(name.clone()).or_insert(json!({ "type": "string", "required": false }));
        if schema["required"] == false && schema.get("default").is_none() {
            if let Some(keywords) = schema.as_object_mut() {
                keywords.shift_remove("required");
            }
            schema["default"] = json!(braced(&name));
        }
    }
}

/// Whether [`declare_unfilled`] gave this input its default.
pub fn is_unfilled(name: &str, schema: &Json) -> bool {
    schema["default"] == braced(name)
}

fn braced(name: &str) -> String {
    ["{{", name, "}}"].concat()
}

fn variable(found: &Placeholder) -> Option<String> {
    let is_node_text = matches!(
        found.step.action,
        Action::Prompt(_)
            | Action::Command(_)
            | Action::Checkpoint(_)
            | Action::Fanout(_)
            | Action::Send(_)
            | Action::Wait(_)
    );
    let ["input", name] = found.path()[..] else { return None };
    let is_short = found.written.trim_matches(['{', '}', ' ']) == name;
    (is_node_text && is_short).then(|| name.to_owned())
}

/// Whether each step runs once, after those before it have succeeded.
fn is_chain(flow: &Flow) -> bool {
    let stops_on_failure =
        |step: &Step| step.ports.error.is_empty() && step.ports.reject.is_empty() && step.on_error == OnError::Stop;
    follow_in_order(&flow.start, &flow.steps) && flow.steps.values().all(stops_on_failure)
}

/// Whether a step of a chain is sure to have given this value before the reader starts. It then needs no default.
fn has_given(chain: &Flow, id: &str, keys: &[&str], reader: &Step) -> bool {
    let Some((index, _, source)) = chain.steps.get_full(id) else { return false };
    let after_reader = reader.ports.next.first().and_then(|next| chain.steps.get_index_of(next));
    let is_earlier = index + 1 < after_reader.unwrap_or(chain.steps.len());
    // An inline step has no `next` to tell its place by.
    let is_placed = after_reader.is_some() || chain.steps.last().is_some_and(|(_, last)| last == reader);
    let has_value = match (&source.action, keys) {
        (action, []) => action.has_output(),
        (Action::Transform(transform), [key]) => {
            transform.constants.contains_key(*key) || (*key == "output" && transform.template.is_some())
        }
        (action, [key]) => !action.blank_output()[key].is_null(),
        _ => false,
    };
    is_earlier && is_placed && has_value
}

fn protect_braces(step: &mut Step, is_wanted: &dyn Fn(&Field) -> bool) {
    let fields = step.fields().into_iter().filter(|field| field.used_as != Use::Expression && is_wanted(field));
    let edits: Vec<_> = (fields.map(|field| (field.name, field.text.to_owned(), protected(field.text))))
        .filter(|(_, before, after)| before != after)
        .collect();
    template::replace_texts(step, &edits);
    if let Action::Each(each) = &mut step.action
        && let Some(body) = &mut each.body
    {
        protect_braces(body, is_wanted);
    }
}

/// Puts into raw blocks what could now be read as an expression or a tag.
fn protected(text: &str) -> String {
    let (mut out, mut done) = (String::new(), 0);
    let last_closing = text.rfind("}}").unwrap_or(0);
    for (at, _) in text.match_indices('{') {
        let length = match &text[at..] {
            _ if at < done => 0,
            rest if rest.starts_with("{%") => "{%".len(),
            rest if let Some(path) = template::NEWER_PATHS.iter().find(|path| rest.starts_with(*path)) => path.len(),
            rest if at < last_closing => expression_length(rest),
            _ => 0,
        };
        if length > 0 {
            out += &text[done..at];
            out += &template::raw(&text[at..at + length]);
            done = at + length;
        }
    }
    out + &text[done..]
}

/// How much to protect of a text that may begin with an expression.
fn expression_length(text: &str) -> usize {
    let Some(inside) = text.strip_prefix("{{") else { return 0 };
    let (path, after) = template::split_path(inside.trim_start_matches(' '));
    let is_path = after.trim_start_matches(' ').starts_with('}');
    let up_to_next_brace = inside.split('{').next().unwrap_or_default();
    match up_to_next_brace.find("}}") {
        _ if is_path || path.starts_with('.') || inside.starts_with(['{', '%']) => 0,
        Some(length) => length + "{{}}".len(),
        // It holds braces, which may be a placeholder's.
        None => "{".len(),
    }
}
