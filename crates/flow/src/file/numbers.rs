//! Numbers that would not print as they are written, such as `3.10`, `1e3` and `0x1F`. Where text is meant they are
//! text, and where a number is meant they are numbers. Where nothing says which, the writer is asked.

use super::{Positions, shape::placed};
use crate::{Json, Problem, number, words};

pub(super) struct Numbers<'a> {
    positions: &'a Positions<'a>,
    path: Vec<String>,
    pub problems: Vec<Problem>,
}

impl<'a> Numbers<'a> {
    pub fn new(positions: &'a Positions<'a>) -> Self {
        Self { positions, path: Vec::new(), problems: Vec::new() }
    }

    /// Looks at each item of a list or field of a mapping.
    fn parts(&mut self, value: &mut Json, mut look: impl FnMut(&mut Self, &str, &mut Json)) {
        let mut inside = |key: &str, part: &mut Json| {
            if part.is_number() || part.is_array() || part.is_object() || ["items", "expr"].contains(&key) {
                self.path.push(key.to_owned());
                look(self, key, part);
                self.path.pop();
            }
        };
        match value {
            Json::Array(items) => {
                for (at, item) in items.iter_mut().enumerate() {
                    inside(&at.to_string(), item);
                }
            }
            Json::Object(fields) => {
                for (key, field) in fields {
                    inside(key, field);
                }
            }
            _ => {}
        }
    }

    pub fn flow(&mut self, flow: &mut Json) {
        self.parts(flow, |this, field, value| match field {
            "inputs" => this.parts(value, |this, _, schema| this.schema(schema)),
            "steps" => this.parts(value, |this, _, step| this.step(step)),
            "on_failure" | "finally" | "defaults" => this.step(value),
            _ => {}
        });
    }

    fn step(&mut self, step: &mut Json) {
        self.parts(step, |this, field, value| match (field, value) {
            ("do", inline) => this.step(inline),
            ("steps", steps) => this.parts(steps, |this, _, step| this.step(step)),
            ("argv" | "env" | "headers", words) => this.parts(words, |this, _, word| this.keep_spelling(word)),
            ("items" | "expr", Json::String(expression)) => this.expression(expression),
            ("items", items) => {
                this.value(items, &Json::Null);
                // The list becomes an expression, in which the spelling would be lost for good.
                this.keep_spelling(items);
            }
            ("constants" | "mappings" | "inputs" | "body" | "data" | "rows", data) => this.value(data, &Json::Null),
            ("form", form) => this.parts(form, |this, _, schema| this.schema(schema)),
            ("schema", schema) => this.schema(schema),
            _ => {}
        });
    }

    /// The values that a JSON Schema holds are of its own type.
    fn schema(&mut self, schema: &mut Json) {
        let own = schema.clone();
        self.parts(schema, |this, keyword, value| match keyword {
            "default" | "const" => this.value(value, &own),
            "enum" | "examples" => this.parts(value, |this, _, choice| this.value(choice, &own)),
            "items" | "additionalProperties" => this.schema(value),
            "properties" | "anyOf" | "oneOf" => this.parts(value, |this, _, inner| this.schema(inner)),
            _ => {}
        });
    }

    /// A value that is to meet `schema`.
    pub fn value(&mut self, value: &mut Json, schema: &Json) {
        if !value.is_number() {
            let is_list = value.is_array();
            return self.parts(value, |this, key, part| {
                let field = || schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
                this.value(part, if is_list { &schema["items"] } else { field() });
            });
        }
        let kinds = schema["type"].as_array().map_or(std::slice::from_ref(&schema["type"]), Vec::as_slice);
        let takes = |kind: &str| kinds.iter().any(|taken| taken == kind);
        match (takes("string"), takes("number") || takes("integer"), self.respelt(value)) {
            (true, false, written) => *value = written.unwrap_or_else(|| value.to_string()).into(),
            (_, _, None) => {}
            (false, true, Some(written)) if !number::is_too_long(&written) => {}
            (_, _, Some(written)) => self.ask_for_quotes(&written, Some(value)),
        }
    }

    fn keep_spelling(&mut self, value: &mut Json) {
        match self.respelt(value) {
            Some(written) => *value = written.into(),
            None => self.parts(value, |this, _, part| this.keep_spelling(part)),
        }
    }

    /// A whole number past 64 bits keeps its digits, as text.
    pub fn keep_long(&mut self, value: &mut Json) {
        let is_long = value.is_f64() && value.as_f64().is_some_and(|number| number.abs() >= i64::MAX as f64);
        match is_long.then(|| self.respelt(value)).flatten().filter(|written| number::is_too_long(written)) {
            Some(written) => *value = written.into(),
            None => self.parts(value, |this, _, part| this.keep_long(part)),
        }
    }

    /// How a number is written, if it prints otherwise.
    fn respelt(&self, value: &Json) -> Option<String> {
        let printed = value.as_number()?.to_string();
        self.positions.spelling(&self.path).filter(|written| *written != printed)
    }

    /// Asks for quotes around a number that stands alone or is joined to text. In a sum or a comparison it needs none.
    fn expression(&mut self, source: &str) {
        for at in number::numbers_in(source) {
            let (before, after) = (source[..at.start].trim_end(), source[at.end..].trim_start());
            let stands_alone = (before.is_empty() || before.ends_with(['[', ',', ':', '~']))
                && (after.is_empty() || after.starts_with([']', ',', '}', '~']));
            let written = &source[at];
            if stands_alone && !written.contains('_') && !number::prints_as_written(written) {
                self.ask_for_quotes(written, written.parse().ok().as_ref());
            }
        }
    }

    fn ask_for_quotes(&mut self, written: &str, number: Option<&Json>) {
        let message = match number {
            _ if number::is_too_long(written) => {
                words!(files.too_many_digits, written)
            }
            Some(number) => {
                words!(files.number_respelt, written, number = number.to_string())
            }
            None => words!(files.spelling_lost, written),
        };
        self.problems.push(placed(Problem::error("ambiguous-number", message), &self.path));
    }
}
