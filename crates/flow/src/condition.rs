//! Deciding the conditions that need no model.

use std::borrow::Cow;

use crate::{Condition, Fault, Json, Scope, Test, Value, expr, limits::Effort, marker, pattern, template, words};

/// What a text condition reads in an output: its `text`, or else its `output`, or else all of it.
pub fn text_of(output: &Json) -> Cow<'_, str> {
    match own_text(output).unwrap_or(output) {
        Json::Null => "".into(),
        Json::Object(fields) if fields.is_empty() => "".into(),
        value => template::print(value),
    }
}

/// A command's `text` is only the end of a long output, and what is searched for may be anywhere in it.
fn whole_text_of(output: &Json) -> Cow<'_, str> {
    match (output["stdout"].as_str(), output["stderr"].as_str(), text_of(output)) {
        (Some(stdout), Some(stderr), text) if text.starts_with('…') => format!("{stdout}\n{stderr}").into(),
        (.., text) => text,
    }
}

fn own_text(output: &Json) -> Option<&Json> {
    ["text", "output"].iter().filter_map(|key| output.get(key)).find(|value| !value.is_null())
}

/// As [`text_of`], reading no more of a large output than it must.
pub fn read_text(output: &Value) -> Result<String, Fault> {
    let json = own_texts(output)?.map_or_else(|| output.to_json(), Ok)?;
    Ok(text_of(&json).into_owned())
}

/// The fields that hold an output's text, if it has one of its own.
fn own_texts(output: &Value) -> Result<Option<Json>, Fault> {
    let mut texts = crate::Map::new();
    for key in ["text", "output", "stdout", "stderr"] {
        if let Some(text) = output.field(key)? {
            texts.insert(key.to_owned(), text.into_json()?);
        }
    }
    Ok(Some(Json::Object(texts)).filter(|texts| own_text(texts).is_some()))
}

fn searched_text(subject: &Value, scope: &Scope) -> Result<String, Fault> {
    match own_texts(subject)? {
        Some(texts) => Ok(whole_text_of(&texts).into_owned()),
        // At the start `last` is the inputs. A task that mentions a marker has not printed it.
        None if subject.kind() == crate::value::Kind::Object && subject.equals(&scope.input)? => Ok(String::new()),
        None => read_text(subject),
    }
}

pub fn has_tool_errors(output: &Value) -> Result<bool, Fault> {
    output.field("toolErrors")?.map_or(Ok(false), |errors| Ok(errors.item(0)?.is_some()))
}

impl Condition {
    /// `subject` is the output that the condition reads, and `failed` whether its step failed.
    pub fn holds(&self, subject: &Value, failed: bool, scope: &Scope, effort: Effort) -> Result<bool, Fault> {
        let read = || searched_text(subject, scope);
        let fill = |part: &str| {
            if self.literal { Ok(part.to_owned()) } else { template::prose(part, scope).map(|filled| filled.text) }
        };
        let result = match &self.test {
            Test::Always(value) => *value,
            Test::Regex(source) => {
                let text = read()?;
                !source.is_empty() && pattern::matches(source, &text, effort)?
            }
            Test::Contains(part) => {
                let part = fill(part)?;
                !part.is_empty() && read()?.contains(&part)
            }
            Test::Marker(text) if text.trim().is_empty() => marker::is_in(&read()?, marker::DONE),
            Test::Marker(text) => marker::is_in(&read()?, &fill(text)?),
            Test::ToolFailed(expected) => has_tool_errors(subject)? == *expected,
            Test::LastFailed(expected) => failed == *expected,
            Test::Expr(source) => expr::holds(source, scope, effort)?,
            Test::Judge(_) => return Err(Fault::new("no-decision", words!(replies.needs_model))),
        };
        Ok(result != self.negate)
    }

    /// Whether it reads the text of an output.
    pub fn reads_text(&self) -> bool {
        matches!(self.test, Test::Regex(_) | Test::Contains(_) | Test::Marker(_))
            || (self.aside && matches!(self.test, Test::Judge(_)))
    }
}
