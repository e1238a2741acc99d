//! Finding the answer in what a model wrote: without its reasoning, and as a JSON value where one is wanted.

use std::borrow::Cow;

use crate::{
    Fault, Json, Words,
    guard::{Detail, Job},
    limits, number,
    schema::check,
    words,
};

/// The tags between which models that have no separate reasoning write it.
const REASONING: [(&str, &str); 2] = [("<think>", "</think>"), ("<thinking>", "</thinking>")];

/// A reply without the reasoning that leads it. Tags further on are left alone: the reply may be about them.
pub fn without_reasoning(reply: &str) -> &str {
    let mut rest = reply.trim();
    while let Some(after) = REASONING.iter().find_map(|(open, close)| after_reasoning(rest, open, close)) {
        rest = after.trim_start();
    }
    rest
}

fn after_reasoning<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    if text.starts_with(open) {
        return Some(text.split_once(close).map_or("", |(_, after)| after));
    }
    // Some servers put the opening tag in the prompt, so that the reply has only the closing one.
    let (before, after) = text.split_once(close)?;
    let is_a_line = (before.is_empty() || before.ends_with('\n')) && after.starts_with(['\r', '\n']);
    (is_a_line && !before.contains(open) && !before.contains("```")).then_some(after)
}

/// A reply without any reasoning that begins a line or a sentence, for reading a decision or a value from it.
pub(crate) fn without_any_reasoning(reply: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(without_reasoning(reply));
    for (open, close) in REASONING {
        if !text.contains(open) {
            continue;
        }
        let (mut kept, mut rest) = (String::new(), &*text);
        while let Some((before, inside)) = rest.split_once(open) {
            kept += before;
            let line = &kept[kept.rfind('\n').map_or(0, |at| at + 1)..];
            // On a line that has begun a string, the tag is part of a value.
            if line.contains(['"', '`']) {
                kept += open;
                let (line_end, next) = inside.split_at(inside.find('\n').unwrap_or(inside.len()));
                kept += line_end;
                rest = next;
            } else {
                kept.push('\n');
                rest = inside.split_once(close).map_or("", |(_, after)| after);
            }
        }
        text = Cow::Owned(kept + rest);
    }
    text
}

/// The JSON value that a reply gives: all of it, or the one in a code fence or amid prose. Where it has two that
/// differ, or its last is broken, neither is taken for the answer.
pub fn read_value(schema: &Json, reply: &str) -> Result<Json, Fault> {
    let job = |detail| Job::Reply { schema: Cow::Borrowed(schema), text: reply.into(), detail };
    check::run_check(job, check::bytes(schema) + reply.len(), Result::is_err)
        .map_err(|stopped| invalid(words!(replies.unchecked, why = stopped.why())))??
        .into_json()
}

/// Whether reading a reply is sure to cost little. Each of its values takes at least two bytes.
pub(crate) fn is_small(schema: &Json, reply: &str) -> bool {
    check::is_small(schema, 1 + reply.len() / 2) && reply.len() <= 16 << 10
}

/// As [`read_value`]. Only for a [`Job`], since it keeps no limits.
pub(crate) fn find_value(schema: &Json, reply: &str, detail: Detail) -> Result<Json, Fault> {
    let reply = without_any_reasoning(reply);
    let found = match number::read_json(&reply) {
        Ok(whole) => vec![Candidate { value: Ok(whole), stands_out: true }],
        Err(_) => candidates(&reply),
    };
    let mut answer: Option<Json> = None;
    let mut complaint = None;
    let mut has_value = false;
    for Candidate { value, stands_out } in found {
        let why = match value {
            Ok(value) => {
                limits::check_value(|| words!(values.reply), &value)?;
                match check::faults_of(schema, &value, detail)? {
                    Some(why) => words!(replies.misfit, why),
                    None if answer.as_ref().is_some_and(|earlier| *earlier != value) => {
                        return Err(invalid(words!(replies.two_values)));
                    }
                    None => {
                        answer = Some(value);
                        complaint = None;
                        has_value = true;
                        continue;
                    }
                }
            }
            Err(error) => words!(replies.broken_json, error = error.to_string()),
        };
        // A `[1]` in a sentence is no second try, unless a list is what was asked for.
        if stands_out || answer.as_ref().is_some_and(Json::is_array) || !has_value {
            complaint = Some(why);
            has_value |= stands_out;
        }
    }
    match (answer, complaint) {
        (_, Some(why)) => Err(invalid(why)),
        (Some(answer), None) => Ok(answer),
        (None, None) => Err(invalid(words!(replies.not_json))),
    }
}

fn invalid(why: Words) -> Fault {
    Fault::new("invalid-data", why)
}

/// Something in a reply that may be meant as its value.
struct Candidate {
    value: Result<Json, serde_json::Error>,
    /// It is an object, or begins a line.
    stands_out: bool,
}

fn candidates(reply: &str) -> Vec<Candidate> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(offset) = reply[at..].find(['{', '[', '`']) {
        at += offset;
        let rest = &reply[at..];
        if rest.starts_with('`') {
            match fenced_scalar(rest) {
                Some((value, length)) => {
                    found.push(Candidate { value: Ok(value), stands_out: true });
                    at += length;
                }
                None => at += 1,
            }
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<serde::de::IgnoredAny>();
        let Some(value) = values.next() else { break };
        let begins_line = at == 0 || reply[..at].trim_end_matches([' ', '\t']).ends_with('\n');
        // A part of a broken value must not pass for the whole.
        let length = if value.is_ok() { values.byte_offset() } else { bracketed(rest) };
        at += length;
        let value = value.and_then(|_| number::read_json(&rest[..length]));
        found.push(Candidate { value, stands_out: begins_line || rest.starts_with('{') });
    }
    found
}

/// A text, number or truth value alone in the code fence that opens here, and the length of that fence.
fn fenced_scalar(text: &str) -> Option<(Json, usize)> {
    let inside = text.strip_prefix("```")?;
    let block = &inside[..inside.find("```")?];
    let value: Json = number::read_json(block.strip_prefix("json").unwrap_or(block)).ok()?;
    (!value.is_object() && !value.is_array()).then_some((value, block.len() + 6))
}

/// The length up to the bracket that closes the first one.
fn bracketed(text: &str) -> usize {
    let mut depth = 0;
    let close = text.bytes().position(|byte| {
        depth += i64::from(b"{[".contains(&byte)) - i64::from(b"}]".contains(&byte));
        depth == 0
    });
    close.map_or(text.len(), |at| at + 1)
}
