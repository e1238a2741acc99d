//! `{{name}}`: the inputs that a person fills in when loading a flow into a session.

use indexmap::IndexSet;
use serde_json::json;

use super::{
    Names, Root, print,
    scan::{Token, tokens},
};
use crate::{Action, Fanout, Flow, Lanes, Map, Placed, Step};

/// The names used as `{{name}}`, in order of first use.
pub fn variables(flow: &Flow) -> Vec<String> {
    let mut found = IndexSet::new();
    for Placed { step, in_each, has_error, .. } in flow.placed_steps() {
        let names = Names::File { inputs: &flow.inputs, in_each, has_error };
        let holes = step.fields_with(&flow.files).into_iter().flat_map(|field| field.holes(names));
        found.extend(holes.filter(|hole| hole.root == Root::Variable).map(|hole| hole.name()));
    }
    found.into_iter().map(str::to_owned).collect()
}

/// Gives inputs their values for good: each becomes its input's default, and is also written into the prose that
/// names it, wherever it cannot be taken for a placeholder there.
pub fn fill_variables(flow: &mut Flow, values: &Map) {
    for (name, value) in values {
        let schema = flow.inputs.entry(name.clone()).or_default();
        if !schema.is_object() {
            *schema = json!({});
        }
        schema["default"] = value.clone();
    }
    let inputs = flow.inputs.clone();
    let names = Names::File { inputs: &inputs, in_each: true, has_error: true };
    flow.for_each_step_mut(|step, _| {
        for text in prose_of(step) {
            write_in(text, values, names);
        }
    });
}

fn prose_of(step: &mut Step) -> Vec<&mut String> {
    match &mut step.action {
        Action::Prompt(prompt) => vec![&mut prompt.text],
        Action::Command(command) => vec![&mut command.command],
        Action::Fail(fail) => vec![&mut fail.message],
        Action::Checkpoint(checkpoint) => vec![&mut checkpoint.note],
        Action::Fanout(Fanout { text, lanes: Lanes::List(lanes), .. }) => {
            lanes.iter_mut().filter_map(|lane| lane.text.as_mut()).chain([text]).collect()
        }
        Action::Fanout(fanout) => vec![&mut fanout.text],
        Action::Send(send) => vec![&mut send.to, &mut send.text],
        Action::Wait(wait) => vec![&mut wait.target],
        Action::Agent(agent) => vec![&mut agent.text],
        _ => Vec::new(),
    }
}

fn write_in(text: &mut String, values: &Map, names: Names) {
    let is_markup = |token: &Token| !matches!(token, Token::Text(_));
    let mut filled = String::new();
    let mut kept = Vec::new();
    for token in tokens(text, names) {
        let value = match token {
            Token::Hole(hole) if hole.root == Root::Variable => values.get(hole.path).map(print),
            _ => None,
        };
        let value = value.filter(|value| !value.contains("{%") && !tokens(value, names).iter().any(is_markup));
        if value.is_none() && is_markup(&token) {
            kept.push(token);
        }
        filled += value.as_deref().unwrap_or(token.written());
    }
    // A value can also make a placeholder together with the text around it, or make a prompt a slash command.
    let command = |text: &str| text.split_whitespace().next().filter(|word| word.starts_with('/')).map(str::to_owned);
    if tokens(&filled, names).into_iter().filter(is_markup).eq(kept) && command(&filled) == command(text) {
        *text = filled;
    }
}
