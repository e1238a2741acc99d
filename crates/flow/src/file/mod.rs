//! Flow files: YAML or JSON in, tidy YAML out.

mod places;
mod print;
mod shape;

use places::Places;
pub use print::print;
use serde::Deserialize;

use crate::{Flow, Json, Problem, limits, validate};

#[derive(Debug, Clone, PartialEq)]
pub struct Parsed {
    /// `None` if the text holds something that a flow cannot. A flow may still have errors.
    pub flow: Option<Flow>,
    pub problems: Vec<Problem>,
}

impl From<Problem> for Parsed {
    fn from(problem: Problem) -> Self {
        Self { flow: None, problems: vec![problem] }
    }
}

pub fn parse(text: &str) -> Parsed {
    let text = text.trim_start_matches('\u{FEFF}');
    let places = Places::new(text);
    let mut parsed = read_value(text).map_or_else(Parsed::from, |value| read_flow(value, &places));
    parsed.problems.iter_mut().for_each(|problem| places.locate(problem));
    parsed
}

pub fn from_json(value: Json) -> Parsed {
    read_flow(value, &Places::new(""))
}

/// The value in a YAML or JSON text, whatever it describes.
pub fn read_value(text: &str) -> Result<Json, Problem> {
    if text.len() > limits::FILE_BYTES {
        return Err(Problem::error("too-large", format!("the file is larger than {} MiB", limits::FILE_BYTES >> 20)));
    }
    let text = text.trim_start_matches('\u{FEFF}');
    // JSON is read far faster as JSON. The YAML reader takes it too, and names the place of a repeated key.
    if let Some(value) = serde_json::from_str(text).ok().filter(|value| count_keys(value) == count_colons(text)) {
        return Ok(value);
    }
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        allow_numeric_underscores: false,
        budget: serde_saphyr::budget! {
            max_depth: limits::NESTING,
            max_events: limits::FILE_BYTES,
            max_nodes: limits::FILE_BYTES / 4,
            max_aliases: limits::STEPS,
            max_merge_keys: limits::STEPS,
            enforce_alias_anchor_ratio: false,
        },
    };
    serde_saphyr::from_str_with_options(text, options).map_err(|error| syntax_problem(error.without_snippet(), text))
}

fn syntax_problem(error: &serde_saphyr::Error, text: &str) -> Problem {
    let place = error.location().map(|at| (at.line() as u32, at.column() as u32));
    let line = place.and_then(|(line, _)| text.lines().nth((line as usize).checked_sub(1)?)).unwrap_or_default();
    let starts_with_hole = crate::template::holes(line).any(|hole| line.contains(&format!(": {}", hole.written)));
    let hint = if starts_with_hole { "; put quotes around text that starts with `{`" } else { "" };
    let why = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let problem = Problem::error("invalid-syntax", format!("this is not valid YAML or JSON: {why}{hint}"));
    Problem { line: place.map(|at| at.0), column: place.map(|at| at.1), ..problem }
}

fn count_keys(value: &Json) -> usize {
    match value {
        Json::Array(items) => items.iter().map(count_keys).sum(),
        Json::Object(fields) => fields.len() + fields.values().map(count_keys).sum::<usize>(),
        _ => 0,
    }
}

/// The keys of a JSON text as written, repeats included.
fn count_colons(json: &str) -> usize {
    let (mut in_string, mut escaped) = (false, false);
    let outside = json.bytes().filter(|&byte| {
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        byte == b':' && !in_string
    });
    outside.count()
}

fn read_flow(mut value: Json, places: &Places) -> Parsed {
    if let Err(fault) = limits::check_value("the flow", &value) {
        return Problem::from(fault).into();
    }
    let Some(fields) = value.as_object_mut() else {
        return Problem::error("not-a-flow", "a flow is a mapping with `steps`, and this is not").into();
    };
    fields.shift_remove("$schema");
    for (id, step) in fields.get_mut("steps").and_then(Json::as_object_mut).into_iter().flatten() {
        shape::keep_spellings(step, &["steps", id], places);
    }
    // Most flows are written in full, and need no second look.
    let flow = Flow::deserialize(&value).or_else(|_| {
        shape::tidy(&mut value, places)?;
        serde_path_to_error::deserialize(&value).map_err(|error| {
            let path: Vec<String> = error.path().iter().map(ToString::to_string).collect();
            vec![shape::placed(Problem::error("invalid-field", error.inner().to_string()), &path)]
        })
    });
    match flow {
        Ok(flow) => Parsed { problems: validate(&flow), flow: Some(flow) },
        Err(problems) => Parsed { flow: None, problems },
    }
}
