//! Inputs and pins, from the command line and from files.

use std::path::Path;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::json;
use turnwise_flow::{Fault, Flow, Json, Map, file};
use turnwise_machine::record::{Pin, Pins};

use crate::files;

/// `KEY=VALUE` pairs, each value typed as its schema asks.
pub fn typed(pairs: &[(String, String)], schemas: &IndexMap<String, Json>) -> Result<Map, Fault> {
    let read = |(key, text): &(String, String)| match file::read_typed(schemas.get(key), text) {
        Ok(value) => Ok((key.clone(), value)),
        Err(problem) => Err(Fault::new(problem.code, format!("input `{key}`: {}", problem.message))),
    };
    pairs.iter().map(read).collect()
}

/// The schema of a whole set of the flow's inputs.
pub fn schema_of(flow: &Flow) -> Json {
    json!({ "properties": flow.inputs })
}

/// One set of inputs for each JSON object in the file, with the line that it starts on.
pub fn batch(path: &Path, schema: &Json) -> Result<Vec<(usize, Map)>, Fault> {
    let text = files::read(path)?;
    let mut objects = serde_json::Deserializer::from_str(&text).into_iter::<Map>();
    let (mut sets, mut line, mut counted) = (Vec::new(), 1, 0);
    loop {
        let start = text.len() - text[objects.byte_offset()..].trim_start().len();
        line += text[counted..start].matches('\n').count();
        counted = start;
        match objects.next() {
            None => return Ok(sets),
            Some(Ok(inputs)) => {
                let mut inputs = Json::Object(inputs);
                file::settle_json(&mut inputs, &text[start..objects.byte_offset()], schema)
                    .map_err(|problem| Fault::new(&problem.code, format!("{}:{line}: {problem}", path.display())))?;
                sets.push((line, inputs.as_object_mut().map(std::mem::take).unwrap_or_default()));
            }
            Some(Err(error)) => {
                let message = format!("{}:{line}: each line must be a JSON object: {error}", path.display());
                return Err(Fault::new("invalid-input", message));
            }
        }
    }
}

/// By step: a pin, or a list of pins for its visits in turn.
#[derive(Default, Deserialize)]
pub struct WrittenPins(IndexMap<String, WrittenPin>);

#[derive(Deserialize)]
#[serde(untagged, expecting = "a pin has `output`, `error` or `answer` and nothing else, or is a list of such pins")]
enum WrittenPin {
    Many(Vec<StrictPin>),
    One(StrictPin),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct StrictPin {
    output: Option<Json>,
    error: Option<String>,
    answer: Option<bool>,
}

impl From<WrittenPins> for Pins {
    fn from(written: WrittenPins) -> Self {
        let pin = |StrictPin { output, error, answer }| Pin { output, error, answer };
        let pins = written.0.into_iter().map(|(step, pins)| match pins {
            WrittenPin::One(one) => (step, vec![pin(one)]),
            WrittenPin::Many(many) => (step, many.into_iter().map(pin).collect()),
        });
        pins.collect()
    }
}
