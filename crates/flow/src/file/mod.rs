//! Flow files: YAML or JSON in, tidy YAML out.

mod amend;
mod layout;
pub mod lean;
pub(crate) mod list;
mod numbers;
mod positions;
mod print;
mod shape;
mod yaml;

pub use amend::amend;
use layout::StepLayout;
pub use list::check_ids_kept;
use numbers::Numbers;
use positions::Positions;
pub use print::{print, print_like, print_value};
use serde::Deserialize;
use serde_saphyr::granit_parser::{Event, Parser};
use yaml::Yaml;

use crate::{Files, Flow, Json, Problem, Words, limits, number, validate, words};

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
    parse_with(text, None)
}

/// As [`parse`], for a flow that is to carry these files.
pub fn parse_with(text: &str, files: Option<Files>) -> Parsed {
    let text = text.trim_start_matches('\u{FEFF}');
    read_value(text).map_or_else(Parsed::from, |value| read_flow(value, text, files))
}

pub fn from_json(value: Json) -> Parsed {
    read_flow(value, "", None)
}

/// The value in a text that is no flow, such as a run's inputs. `schema` says where text or a number is meant.
pub fn read_data(text: &str, schema: &Json) -> Result<Json, Problem> {
    let text = text.trim_start_matches('\u{FEFF}');
    let mut value = read_value(text)?;
    settle_numbers(&mut value, text, schema).map(|()| value)
}

/// The value in a YAML file that was not written for us, so that its numbers mean what YAML says.
pub fn read_foreign(text: &str) -> Result<Json, Problem> {
    let mut value = read_value(text)?;
    Numbers::new(&Positions::new(text)).keep_long(&mut value);
    Ok(value)
}

/// As [`read_data`], for a value that has been read from this JSON text.
pub fn settle_json(value: &mut Json, json: &str, schema: &Json) -> Result<(), Problem> {
    // Finding each value's place takes far longer than reading it.
    settle_numbers(value, if number::has_respelt(json) { json } else { "" }, schema)
}

/// The value of an input that is typed as text, as `-i` takes it.
pub fn read_typed(schema: Option<&Json>, text: &str) -> Result<Json, Problem> {
    let mut value = crate::schema::coerce(schema, text);
    if !value.is_string() {
        settle_json(&mut value, text, schema.unwrap_or(&Json::Null))?;
    }
    Ok(value)
}

fn settle_numbers(value: &mut Json, text: &str, schema: &Json) -> Result<(), Problem> {
    let positions = Positions::new(text);
    let mut numbers = Numbers::new(&positions);
    numbers.value(value, schema);
    let Some(mut problem) = numbers.problems.into_iter().next() else { return Ok(()) };
    positions.locate(&mut problem);
    Err(problem)
}

/// The value in a YAML or JSON text, whatever it describes.
pub fn read_value(text: &str) -> Result<Json, Problem> {
    if text.len() > limits::FILE_BYTES {
        return Err(Problem::error("too-large", words!(files.too_large, limit = limits::FILE_BYTES >> 20)));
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
    let read = serde_saphyr::from_str_with_options(text, options);
    read.map(|Yaml(value)| value).map_err(|error| syntax_problem(error.without_snippet(), text))
}

/// The comments of a YAML text, one a line.
pub fn comments(text: &str) -> String {
    let events = Parser::new_from_str(text).map_while(Result::ok);
    let comment =
        |(event, _)| if let Event::Comment { value, .. } = event { Some(format!("#{value}\n")) } else { None };
    events.filter_map(comment).collect()
}

fn syntax_problem(error: &serde_saphyr::Error, text: &str) -> Problem {
    let place = error.location().map(|at| (at.line() as u32, at.column() as u32));
    let line = place.and_then(|(line, _)| text.lines().nth((line as usize).checked_sub(1)?)).unwrap_or_default();
    let starts_with_hole = crate::template::holes(line).any(|hole| line.contains(&format!(": {}", hole.written)));
    let hint = if starts_with_hole { words!(files.put_quotes) } else { Words::default() };
    let why = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
    let problem = Problem::error("invalid-syntax", words!(files.invalid_syntax, why, hint));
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

fn read_flow(mut value: Json, text: &str, files: Option<Files>) -> Parsed {
    if let Err(fault) = limits::check_value(|| words!(values.flow), &value) {
        return Problem::from(fault).into();
    }
    let Some(fields) = value.as_object_mut() else {
        return Problem::error("not-a-flow", words!(files.not_a_flow)).into();
    };
    fields.shift_remove("$schema");
    let (layout, problems) = StepLayout::take(&mut value, text);
    if !problems.is_empty() {
        return Parsed { flow: None, problems };
    }
    // A block that is spelt out is deeper than its shorthand, and the editor sends it so.
    if layout.0.values().any(|written| written.is_bare)
        && let Err(fault) = limits::check_value(|| words!(values.flow), &value)
    {
        return Problem::from(fault).into();
    }
    let positions = Positions::of_flow(text, &layout);
    let mut numbers = Numbers::new(&positions);
    numbers.flow(&mut value);
    let mut problems = numbers.problems;
    let flow = match typed(value, &positions) {
        Ok(mut flow) => {
            problems.extend(layout.link(&mut flow));
            flow.files = files.unwrap_or(flow.files);
            problems.extend(validate(&flow));
            Some(flow)
        }
        Err(misfits) => {
            problems = misfits;
            None
        }
    };
    for problem in &mut problems {
        positions.locate(problem);
    }
    Parsed { flow, problems }
}

fn typed(mut value: Json, positions: &Positions) -> Result<Flow, Vec<Problem>> {
    // Most flows are written in full, and need no second look.
    Flow::deserialize(&value).or_else(|_| {
        shape::tidy(&mut value, positions)?;
        serde_path_to_error::deserialize(&value).map_err(|error| {
            let path: Vec<String> = error.path().iter().map(ToString::to_string).collect();
            vec![shape::placed(
                Problem::error("invalid-field", words!(files.misfit, why = error.inner().to_string())),
                &path,
            )]
        })
    })
}
