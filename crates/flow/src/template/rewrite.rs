//! Changing each placeholder of a flow, as importers do to keep what their files meant.

use indexmap::IndexMap;

use serde::{Serialize, de::DeserializeOwned};

use super::{
    Field, Hole, Names, Root, Use,
    scan::{Token, tokens},
    value::spell,
};
use crate::{Flow, Json, Step};

/// A placeholder, a path without braces or a raw block, and where it stands.
pub struct Placeholder<'a> {
    pub written: &'a str,
    pub step: &'a Step,
    /// Nested ones are dotted, as in `mappings.title`.
    pub field: &'a str,
    pub used_as: Use,
    /// It is all of its text, so in a mapping it keeps its type.
    pub is_whole: bool,
    hole: Option<Hole<'a>>,
}

impl Placeholder<'_> {
    /// Such as `["up", "test", "exitCode"]`. Empty for an expression or a raw block.
    pub fn path(&self) -> Vec<&str> {
        self.hole.map(|hole| hole.full_path()).unwrap_or_default()
    }

    /// Gives the value, or else the text as it is written now. See [`Self::or_else`].
    pub fn or_as_written(&self) -> String {
        self.or_else(&Json::from(self.written).to_string())
    }

    /// Gives the value, or else that of the expression `default`, such as `omit`. A path through `null` gives `null`.
    /// What always has a value stays as it is, and what is no path becomes plain text.
    pub fn or_else(&self, default: &str) -> String {
        let path = self.path();
        let Some(hole) = self.hole.filter(|hole| !hole.is_worked_out()) else { return raw(self.written) };
        if path.len() == 1 || matches!(hole.root, Root::Run | Root::Secret) {
            return self.written.to_owned();
        }
        // An input, an item or a key of an output may be null.
        let shortest = if hole.root == Root::Up { 3 } else { 2 };
        let nulls: Vec<String> = (shortest..path.len()).map(|end| format!("{} is none", spell(&path[..end]))).collect();
        if nulls.is_empty() {
            hole.with_default(default)
        } else {
            hole.with_default(&format!("none if {} else {default}", nulls.join(" or ")))
        }
    }
}

/// Text that gives exactly this text, whatever braces it has.
pub fn raw(text: &str) -> String {
    let inside = if text.contains("endraw") { text.replace("{%", "{{% endraw %}{% raw %}%") } else { text.to_owned() };
    format!("{{% raw %}}{inside}{{% endraw %}}")
}

/// The placeholders that version 0.1.0 took as plain text.
pub(crate) const NEWER_PATHS: [&str; 2] = ["{flow.dir}", "{run.started}"];

/// Whether a text has one of those, an expression or a tag.
pub(crate) fn has_newer_markup(text: &str, inputs: &IndexMap<String, Json>) -> bool {
    tokens(text, Names::File { inputs, in_each: true, has_error: false }).into_iter().any(|token| match token {
        Token::Text(plain) => super::opens_raw(plain),
        Token::Raw { .. } => true,
        Token::Hole(hole) => hole.is_worked_out() || NEWER_PATHS.contains(&hole.written),
    })
}

/// Offers each placeholder in each field that takes them, and puts what `change` gives in its place.
pub fn rewrite(flow: &mut Flow, mut change: impl FnMut(&Placeholder) -> Option<String>) {
    let inputs = flow.inputs.clone();
    // Both walks take the steps in the same order.
    let mut has_errors = flow.placed_steps().map(|placed| placed.has_error).collect::<Vec<_>>().into_iter();
    flow.for_each_step_mut(|step, in_each| {
        let names = Names::File { inputs: &inputs, in_each, has_error: has_errors.next().unwrap_or_default() };
        rewrite_step(step, names, &mut change);
    });
}

type Change<'c> = dyn FnMut(&Placeholder) -> Option<String> + 'c;

fn rewrite_step(step: &mut Step, names: Names, change: &mut Change) {
    let mut edits = Vec::new();
    for field in step.fields() {
        let text = rewrite_field(step, &field, names, change);
        if text != field.text {
            edits.push((field.name, field.text.to_owned(), text));
        }
    }
    replace_texts(step, &edits);
}

/// Each edit is the name of a field, a text in that field, and what takes its place.
pub(crate) fn replace_texts<T: Serialize + DeserializeOwned>(owner: &mut T, edits: &[(String, String, String)]) {
    if edits.is_empty() {
        return;
    }
    // Fields are listed by their names in a file, so that is the form in which they can be found again.
    let mut written = serde_json::json!(owner);
    for (name, before, after) in edits {
        replace(&mut written, name, before, after);
    }
    *owner = serde_json::from_value(written).expect("other texts leave a step or a flow what it is");
}

fn rewrite_field(step: &Step, field: &Field, names: Names, change: &mut Change) -> String {
    let holes = field.holes(names);
    let parts = match holes[..] {
        _ if field.used_as == Use::Expression => vec![Token::Text(field.text)],
        [bare] if !bare.written.starts_with('{') => vec![Token::Hole(bare)],
        _ => tokens(field.text, names),
    };
    // A command has fewer placeholders than its text seems to, since `${last}` is the shell's.
    let mut holes = holes.into_iter().peekable();
    let mut out = String::new();
    for token in &parts {
        let offer = |hole| Placeholder {
            written: token.written(),
            step,
            field: &field.name,
            used_as: field.used_as,
            is_whole: parts.len() == 1,
            hole,
        };
        let changed = match *token {
            Token::Text(_) => None,
            Token::Raw { .. } => change(&offer(None)),
            Token::Hole(hole) => holes
                .next_if(|next| std::ptr::eq(next.written, hole.written))
                .and_then(|hole| change(&offer(Some(hole)))),
        };
        out += changed.as_deref().unwrap_or(token.written());
    }
    out
}

/// Replaces a text in the field with this dotted name, or anywhere inside that field.
fn replace(value: &mut Json, name: &str, before: &str, after: &str) {
    let below = |key: &str| match name.strip_prefix(key) {
        _ if name.is_empty() => Some(""),
        Some("") => Some(""),
        rest => rest?.strip_prefix('.'),
    };
    let inner: Vec<(&str, &mut Json)> = match value {
        Json::String(text) if text == before => return after.clone_into(text),
        Json::Array(items) => {
            items.iter_mut().enumerate().filter_map(|(index, item)| Some((below(&index.to_string())?, item))).collect()
        }
        Json::Object(fields) => fields.iter_mut().filter_map(|(key, field)| Some((below(key)?, field))).collect(),
        _ => return,
    };
    for (name, value) in inner {
        replace(value, name, before, after);
    }
}
