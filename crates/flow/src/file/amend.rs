//! Changing the top-level fields of a flow file, with its comments and its layout kept.

use std::ops::Range;

use super::{parse, print_like, print_value};
use crate::{Flow, Json, Map};

/// The fields that head a file, in their order. Any other new field goes at the end.
const HEADING: [&str; 3] = ["name", "description", "tags"];

/// The text of the flow after `change`. A text that is no flow, or that needs no change, comes back as it is. One
/// that does not have a line for each field, such as JSON, is printed anew.
pub fn amend(text: &str, change: impl FnOnce(&mut Flow)) -> String {
    let Some(before) = parse(text).flow else { return text.to_owned() };
    let mut after = before.clone();
    change(&mut after);
    if after == before {
        return text.to_owned();
    }
    let (old, new) = (fields_of(&before), fields_of(&after));
    let removed = old.keys().filter(|key| !new.contains_key(*key));
    let mut amended = text.trim_start_matches('\u{FEFF}').to_owned();
    for key in new.keys().filter(|key| old.get(*key) != new.get(*key)).chain(removed) {
        amended = with_field(&amended, key, new.get(key));
    }
    if parse(&amended).flow.as_ref() == Some(&after) { amended } else { print_like(&after, text) }
}

fn fields_of(flow: &Flow) -> Map {
    match serde_json::to_value(flow) {
        Ok(Json::Object(fields)) => fields,
        _ => unreachable!("a flow is a JSON object"),
    }
}

fn with_field(text: &str, key: &str, value: Option<&Json>) -> String {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let written = value.map(|value| print_value(&Json::from_iter([(key, value.clone())]))).unwrap_or_default();
    let mut lines: Vec<&str> = text.lines().collect();
    let place = lines_of(&lines, key).unwrap_or_else(|| {
        let at = place_for(&lines, key);
        at..at
    });
    lines.splice(place, written.lines());
    lines.join(line_end) + line_end
}

/// The key of the top-level field that begins on this line.
fn key_on(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':')?;
    key.starts_with(|first: char| first.is_alphabetic() || first == '$').then_some(key)
}

/// The lines of a field, without the blank ones and the comments that follow it.
fn lines_of(lines: &[&str], key: &str) -> Option<Range<usize>> {
    let start = lines.iter().position(|line| key_on(line) == Some(key))?;
    let next = (start + 1..lines.len()).find(|at| key_on(lines[*at]).is_some()).unwrap_or(lines.len());
    let last = (start..next).rfind(|at| !lines[*at].trim().is_empty() && !lines[*at].starts_with('#'))?;
    Some(start..last + 1)
}

fn place_for(lines: &[&str], key: &str) -> usize {
    let Some(rank) = HEADING.iter().position(|heading| *heading == key) else { return lines.len() };
    let comes_later = |line: &&str| key_on(line).is_some_and(|other| !HEADING[..rank].contains(&other));
    lines.iter().position(comes_later).unwrap_or(lines.len())
}
