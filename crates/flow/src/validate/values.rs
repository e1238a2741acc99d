//! What a step reads: its placeholders and expressions.

use super::{Check, Read};
use crate::{
    Action, Json, Problem, Route, Severity, Step, expr,
    limits::Effort,
    problem::suggestion,
    template::{Field, Hole, Root, Use},
};

impl Check<'_> {
    pub(super) fn values(&mut self, step: &Step) {
        for field in step.fields() {
            let holes = field.holes();
            if let Some(written) = near_placeholder(field.text).filter(|_| field.used_as != Use::Expression) {
                let message = format!(
                    "`{written}` stays as written: a placeholder is a plain path, such as {{input.list.0}}; \
                     work anything else out in a `transform` step"
                );
                self.report(&field.name, Problem::warning("not-a-placeholder", message));
            }
            match field.used_as {
                Use::Expression => self.expression(&field),
                Use::Model if holes.is_empty() => self.passes(&field.name, Some(Route::parse(field.text, None))),
                _ => holes.into_iter().for_each(|hole| self.hole(&field, hole)),
            }
        }
        let values: Vec<(&str, &Json)> = match &step.action {
            Action::Transform(transform) => named("mappings", transform.mappings.values()).collect(),
            Action::Call(call) => named("inputs", call.inputs.iter().flat_map(|inputs| inputs.values())).collect(),
            Action::Exec(exec) => named("env", exec.env.values()).chain(named("argv", &exec.argv)).collect(),
            Action::Fetch(fetch) => {
                named("headers", fetch.headers.values()).chain(named("body", &fetch.body)).collect()
            }
            _ => return,
        };
        for (name, value) in values {
            if let Some(path) = unquoted_placeholder(value) {
                self.invalid(name, format!("YAML reads {{{path}}} as a mapping; put quotes around it"));
            }
        }
    }

    /// Notes that the step reads the output of `id`. If it `must` have a value, an unknown id is an error.
    pub(super) fn read(&mut self, field: &str, id: &str, must: bool) {
        match (self.find(id), self.step) {
            (Ok(source), Some(reader)) => self.reads.push(Read { reader, field: self.field(field), source }),
            (Err(problem), _) if must => self.report(field, problem),
            (Err(problem), _) => self.report(field, Problem { severity: Severity::Warning, ..problem }),
            (Ok(_), None) => {}
        }
    }

    fn hole(&mut self, field: &Field, hole: Hole) {
        let (name, written) = (&field.name, hole.written);
        match hole.root {
            Root::Up if !hole.path.is_empty() => {
                self.read(name, hole.name(), !matches!(field.used_as, Use::Prose | Use::Mapping))
            }
            Root::Secret if !matches!(field.used_as, Use::Effect | Use::Shell) => {
                let message = format!("`{written}` cannot be used here: secrets go only into commands and requests");
                self.report(name, Problem::error("misplaced-secret", message));
            }
            Root::Item | Root::Index if self.depth == 0 && !written.starts_with("{{") => {
                self.report(
                    name,
                    Problem::warning("missing-value", format!("`{written}` has a value only in the `do` of an `each`")),
                );
            }
            Root::Input | Root::Variable => self.input(name, hole.name()),
            _ => {}
        }
    }

    /// Inputs need not be declared, so only a near miss is worth a word.
    fn input(&mut self, field: &str, name: &str) {
        let inputs = &self.flow.inputs;
        let hint =
            if inputs.contains_key(name) { String::new() } else { suggestion(name, inputs.keys().map(String::as_str)) };
        if !hint.is_empty() {
            self.report(field, Problem::warning("unknown-input", format!("no input `{name}` is declared{hint}")));
        }
    }

    fn expression(&mut self, field: &Field) {
        let compiled = match expr::compile(field.text, Effort::Quick) {
            Ok(compiled) => compiled,
            Err(fault) => return self.report(&field.name, fault),
        };
        for path in compiled.paths() {
            let mut keys = path.split('.');
            match (keys.next().unwrap_or_default(), keys.next()) {
                ("up", Some(id)) => self.read(&field.name, id, true),
                ("input", Some(name)) => self.input(&field.name, name),
                (name @ ("item" | "index"), _) if self.depth == 0 => {
                    self.report(
                        &field.name,
                        Problem::error(
                            "invalid-expression",
                            format!("`{name}` has a value only in the `do` of an `each`"),
                        ),
                    );
                }
                (name, _) if expr::NAMES.contains(&name) => {}
                (name, _) => {
                    let (hint, names) = (suggestion(name, expr::NAMES), expr::NAMES.join(", "));
                    let message = format!("there is no `{name}`{hint}. An expression can read: {names}");
                    self.report(&field.name, Problem::error("invalid-expression", message));
                }
            }
        }
    }
}

/// Finds what starts like a placeholder and is none, such as `{input.list[0]}` or `{{ last.text | upper }}`.
fn near_placeholder(text: &str) -> Option<&str> {
    text.split_inclusive('}').find_map(|part| {
        let written = &part[part.rfind('{')?..];
        let inside = written[1..].strip_suffix('}')?.trim_start();
        let rooted = ["input.", "up.", "up[", "last."].iter().any(|root| inside.starts_with(root));
        (rooted && Hole::lone(written).is_none()).then_some(written)
    })
}

/// Finds `{input.x}` written without quotes, which YAML takes for a mapping with one empty key.
fn unquoted_placeholder(value: &Json) -> Option<&str> {
    match value {
        Json::Array(items) => items.iter().find_map(unquoted_placeholder),
        Json::Object(fields) => match fields.iter().next() {
            Some((key, Json::Null)) if fields.len() == 1 && Hole::lone(&format!("{{{key}}}")).is_some() => Some(key),
            _ => fields.values().find_map(unquoted_placeholder),
        },
        _ => None,
    }
}

fn named<'a>(name: &'a str, values: impl IntoIterator<Item = &'a Json>) -> impl Iterator<Item = (&'a str, &'a Json)> {
    values.into_iter().map(move |value| (name, value))
}
