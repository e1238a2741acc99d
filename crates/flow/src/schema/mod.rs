//! JSON Schema: for a flow's inputs, a checkpoint's form, an agent's reply and the flow file itself.

pub(crate) mod check;
mod sample;
mod wording;

pub(crate) use check::{complaints, require_valid};
use indexmap::IndexMap;
pub use sample::sample;
use serde_json::json;

use crate::{Fault, Flow, Json, Map, Words, limits, words};

/// Below this, a floating-point number holds every whole number.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The schema of a flow file.
pub fn flow_schema() -> Json {
    let mut schema = schemars::schema_for!(Flow).to_value();
    schema["properties"]["$schema"] = json!({ "type": "string" });
    crate::file::list::allow_in(&mut schema);
    schema
}

/// Where an integer is wanted, `3.0` becomes `3`, so that it also prints as one.
pub(crate) fn make_whole(value: &mut Json, schema: &Json) {
    let kinds = &schema["type"];
    if (kinds == "integer" || kinds.as_array().is_some_and(|kinds| kinds.contains(&json!("integer"))))
        && let Some(number) = value.as_f64().filter(|number| number.fract() == 0.0 && number.abs() < EXACT)
    {
        *value = json!(number as i64);
    }
}

/// JavaScript would round a whole number this large, so it may come as text.
fn read_long_number(value: &mut Json, schema: &Json) {
    let is_long = |number: &Json| number.as_f64().is_some_and(|size| size.abs() >= EXACT) && !number.is_f64();
    if (schema["type"] == "integer" || schema["type"] == "number")
        && let Some(number) = value.as_str().and_then(|text| text.parse().ok()).filter(is_long)
    {
        *value = number;
    }
}

pub fn is_required(schema: &Json) -> bool {
    schema.get("default").is_none() && schema["required"] != false
}

/// The given values with defaults added, if each meets its schema. Other keys pass as they are.
pub fn check_inputs(declared: &IndexMap<String, Json>, mut given: Map) -> Result<Map, Fault> {
    for (name, value) in &given {
        limits::check_value(|| words!(values.named_input, name), value)?;
    }
    let mut wrong = Vec::new();
    for (name, schema) in declared {
        if let Some(value) = given.get_mut(name) {
            read_long_number(value, schema);
            make_whole(value, schema);
        }
        match (given.get(name), schema.get("default")) {
            (Some(value), default) if Some(value) == default => {}
            (Some(value), _) => {
                wrong.extend(complaints(schema, value)?.map(|why| words!(schemas.wrong_input, name, why)))
            }
            (None, Some(default)) => {
                given.insert(name.clone(), default.clone());
            }
            (None, None) if is_required(schema) => {
                wrong.push(match schema["description"].as_str() {
                    Some(about) => words!(schemas.described_input_required, name, about),
                    None => words!(schemas.input_required, name),
                });
            }
            (None, None) => {}
        }
    }
    if wrong.is_empty() { Ok(given) } else { Err(Fault::new("invalid-input", Words::clauses(wrong))) }
}

/// The value of an input typed as text. It stays text unless its schema wants something else.
pub fn coerce(schema: Option<&Json>, text: &str) -> Json {
    let as_text = Json::from(text);
    let Some(schema) = schema else { return as_text };
    let typed_by_default =
        schema.get("type").is_none() && schema.get("default").is_some_and(|d| !d.is_string() && !d.is_null());
    let fits = |value: &Json| complaints(schema, value) == Ok(None);
    if schema["type"] == "string" || (!typed_by_default && fits(&as_text)) {
        return as_text;
    }
    serde_json::from_str(text).unwrap_or(as_text)
}

/// What to add to an agent's task so that its reply meets the schema.
pub fn demand(schema: &Json) -> String {
    format!("Reply with only a JSON value that meets this JSON Schema:\n{schema}")
}
