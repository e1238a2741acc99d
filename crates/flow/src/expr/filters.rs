//! Filters for patterns, YAML and nested lists. None has a bound on its cost, so they run as jobs.

use std::rc::Rc;

use fancy_regex::{Captures, Regex};
use minijinja::{Environment, Error, ErrorKind, State, Value, value::ValueKind};

use super::view;
use crate::{Effort, Fault, Words, file, limits, pattern, words};

/// Those whose first argument is a pattern.
pub(super) const WITH_PATTERN: [&str; 4] = ["regex_search", "regex_findall", "regex_replace", "matching"];

pub(super) fn add_to(environment: &mut Environment<'static>, effort: Effort) {
    environment.add_test("matching", move |text: &str, pattern: &str| {
        compile(pattern, text, effort)?.is_match(text).map_err(too_slow)
    });
    environment.add_filter("regex_search", move |text: &str, pattern: &str| -> Result<Value, Error> {
        let found = compile(pattern, text, effort)?.captures(text).map_err(too_slow)?;
        Ok(found.map_or(Value::from(()), |found| captured(&found)))
    });
    environment.add_filter("regex_findall", move |text: &str, pattern: &str| -> Result<Vec<Value>, Error> {
        let regex = compile(pattern, text, effort)?;
        regex.captures_iter(text).map(|found| Ok(captured(&found.map_err(too_slow)?))).collect()
    });
    environment.add_filter("regex_replace", move |text: &str, pattern: &str, new: &str| {
        replace(text, &*compile(pattern, text, effort)?, new)
    });
    environment.add_filter("fromyaml", view::from_yaml);
    environment.add_filter("toyaml", to_yaml);
    environment.add_filter("flatten", flatten);
}

/// An error of our own inside an expression. MiniJinja's has room for one language, so the words go as its source.
pub(super) fn refusal(why: Words) -> Error {
    Error::new(ErrorKind::InvalidOperation, why.to_string()).with_source(Fault::new("expression-failed", why))
}

/// Restores `\b` and `\1` to `\7`, which an expression's string turns into control characters.
pub(super) fn pattern_as_meant(written: &str) -> String {
    let mut meant = String::new();
    for c in written.chars() {
        match c {
            '\u{1}'..='\u{7}' => meant += &format!("\\{}", u32::from(c)),
            '\u{8}' => meant += "\\b",
            _ => meant.push(c),
        }
    }
    meant
}

fn compile(written: &str, text: &str, effort: Effort) -> Result<Rc<Regex>, Error> {
    pattern::compile_for(&pattern_as_meant(written), text, effort).map_err(|fault| refusal(fault.message))
}

fn too_slow(_: fancy_regex::Error) -> Error {
    ErrorKind::OutOfFuel.into()
}

/// The match if the pattern has no group, its one group, or else a list of its groups.
fn captured(found: &Captures<str>) -> Value {
    let group = |index| found.get(index).map_or(Value::from(()), |group| group.as_str().into());
    match found.len() {
        1 => group(0),
        2 => group(1),
        count => (1..count).map(group).collect(),
    }
}

fn replace(text: &str, regex: &Regex, new: &str) -> Result<String, Error> {
    let (mut out, mut done) = (String::new(), 0);
    for found in regex.captures_iter(text) {
        let found = found.map_err(too_slow)?;
        let Some(whole) = found.get(0) else { continue };
        out += &text[done..whole.start()];
        expand(new, &found, &mut out);
        done = whole.end();
        if out.len() > limits::OUTPUT_BYTES {
            return Err(ErrorKind::OutOfFuel.into());
        }
    }
    Ok(out + &text[done..])
}

/// As in JavaScript, `$1` to `$9` are groups, `$&` is the match and `$$` a dollar sign. `\1` is a group too.
fn expand(new: &str, found: &Captures<str>, out: &mut String) {
    let is_group = |index: &usize| (1..found.len()).contains(index);
    let mut chars = new.chars().peekable();
    while let Some(c) = chars.next() {
        let following = chars.peek().and_then(|next| next.to_digit(10)).map(|digit| digit as usize);
        let group = match c {
            '$' if chars.next_if_eq(&'$').is_some() => None,
            '$' if chars.next_if_eq(&'&').is_some() => Some(0),
            '$' | '\\' if following.as_ref().is_some_and(is_group) => chars.next().and(following),
            '\u{1}'..='\u{7}' => Some(c as usize).filter(is_group),
            _ => None,
        };
        match group {
            Some(index) => out.extend(found.get(index).map(|group| group.as_str())),
            None => out.push(c),
        }
    }
}

fn to_yaml(value: &Value) -> Result<String, Error> {
    if value.is_undefined() {
        return Err(ErrorKind::UndefinedError.into());
    }
    let json = serde_json::to_value(value).map_err(|error| refusal(Words::verbatim(error.to_string())))?;
    Ok(file::print_value(&json))
}

/// Takes the items out of inner lists, to any depth or to that of `levels`.
fn flatten(state: &State, list: &Value, levels: Option<usize>) -> Result<Vec<Value>, Error> {
    let is_list = |value: &Value| matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable);
    match list.kind() {
        ValueKind::Undefined => return Err(ErrorKind::UndefinedError.into()),
        _ if !is_list(list) => return Err(refusal(words!(text.flatten_no_list))),
        _ => {}
    }
    let mut flat = Vec::new();
    let mut open = vec![list.try_iter()?];
    while let Some(items) = open.last_mut() {
        state.consume_fuel(1)?;
        match items.next() {
            None => {
                open.pop();
            }
            Some(inner) if is_list(&inner) && levels.is_none_or(|levels| open.len() <= levels) => {
                open.push(inner.try_iter()?);
            }
            Some(item) => flat.push(item),
        }
    }
    Ok(flat)
}
