//! `{{name}}`: the inputs that a person fills in when loading a flow into a session.

use serde_json::json;

use super::{Piece, Root, holes, pieces, print};
use crate::{Action, Flow, Map, Step};

/// The names used as `{{name}}`, in order of first use.
pub fn variables(flow: &Flow) -> Vec<String> {
    flow.names_under(Root::Variable)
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
    flow.steps.values_mut().flat_map(prose_of).for_each(|text| write_in(text, values));
}

fn prose_of(step: &mut Step) -> Vec<&mut String> {
    match &mut step.action {
        Action::Prompt(prompt) => vec![&mut prompt.text],
        Action::Command(command) => vec![&mut command.command],
        Action::Fail(fail) => vec![&mut fail.message],
        Action::Checkpoint(checkpoint) => vec![&mut checkpoint.note],
        Action::Fanout(fanout) => vec![&mut fanout.text],
        Action::Send(send) => vec![&mut send.to, &mut send.text],
        Action::Wait(wait) => vec![&mut wait.target],
        Action::Agent(agent) => vec![&mut agent.text],
        Action::Each(each) => each.body.as_deref_mut().map(prose_of).unwrap_or_default(),
        _ => Vec::new(),
    }
}

fn write_in(text: &mut String, values: &Map) {
    let mut filled = String::new();
    let mut kept = Vec::new();
    for piece in pieces(text) {
        match piece {
            Piece::Text(text) => filled += text,
            Piece::Hole(hole) => {
                let value = values.get(hole.path).filter(|_| hole.root == Root::Variable).map(print);
                let value = value.filter(|value| holes(value).next().is_none());
                kept.extend(value.is_none().then_some(hole));
                filled += value.as_deref().unwrap_or(hole.written);
            }
        }
    }
    // A value can also make a placeholder together with the text around it, or make a prompt a slash command.
    let command = |text: &str| text.split_whitespace().next().filter(|word| word.starts_with('/')).map(str::to_owned);
    if holes(&filled).eq(kept) && command(&filled) == command(text) {
        *text = filled;
    }
}
