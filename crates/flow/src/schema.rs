//! JSON Schema: for a flow's inputs, a checkpoint's form, an agent's reply and the flow file itself.

use std::rc::Rc;

use indexmap::IndexMap;
use jsonschema::Validator;
use serde_json::json;

use crate::{Fault, Flow, Json, Map, cache::Cache, limits};

thread_local!(static COMPILED: Cache<Validator> = Cache::new(256));

/// Below this, a floating-point number holds every whole number.
const EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// The schema of a flow file.
pub fn flow_schema() -> Json {
    let mut schema = schemars::schema_for!(Flow).to_value();
    schema["properties"]["$schema"] = json!({ "type": "string" });
    crate::file::list::allow_in(&mut schema);
    schema
}

pub(crate) fn compile(schema: &Json) -> Result<Rc<Validator>, Fault> {
    COMPILED.with(|cache| {
        cache.get(&schema.to_string(), || {
            let mut schema = schema.clone();
            // `required: false` marks an optional input. JSON Schema itself knows only a list there.
            if let Some(fields) =
                schema.as_object_mut().filter(|fields| fields.get("required").is_some_and(Json::is_boolean))
            {
                fields.shift_remove("required");
            }
            jsonschema::validator_for(&schema)
                .map_err(|error| Fault::new("invalid-schema", format!("this is not a valid JSON Schema: {error}")))
        })
    })
}

/// What keeps a value from meeting a schema, if anything does.
pub(crate) fn complaints(schema: &Json, value: &Json) -> Result<Option<String>, Fault> {
    const LISTED: usize = 20;
    let validator = compile(schema)?;
    let mut errors = validator.iter_errors(value).map(|error| {
        let brief = error.instance().to_string().len() <= 80;
        let what = if brief { error.to_string() } else { error.masked_with("the value").to_string() };
        match error.instance_path().as_str() {
            "" => what,
            path => format!("at {path}, {what}"),
        }
    });
    let mut found: Vec<String> = errors.by_ref().take(LISTED).collect();
    found.extend(errors.next().map(|_| "and more".to_owned()));
    Ok((!found.is_empty()).then(|| found.join("; ")))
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
    let mut wrong = Vec::new();
    for (name, schema) in declared {
        if let Some(value) = given.get_mut(name) {
            read_long_number(value, schema);
            make_whole(value, schema);
        }
        match (given.get(name), schema.get("default")) {
            (Some(value), default) if Some(value) == default => {}
            (Some(value), _) => wrong.extend(complaints(schema, value)?.map(|why| format!("input `{name}`: {why}"))),
            (None, Some(default)) => drop(given.insert(name.clone(), default.clone())),
            (None, None) if is_required(schema) => {
                let about = schema["description"].as_str().map(|text| format!(" ({text})")).unwrap_or_default();
                wrong.push(format!("input `{name}` is required{about}"));
            }
            (None, None) => {}
        }
    }
    for (name, value) in &given {
        limits::check_value(&format!("input `{name}`"), value)?;
    }
    if wrong.is_empty() { Ok(given) } else { Err(Fault::new("invalid-input", wrong.join("; "))) }
}

/// The value of an input typed as text. It stays text unless its schema wants something else.
pub fn coerce(schema: Option<&Json>, text: &str) -> Json {
    let as_text = Json::from(text);
    let Some(schema) = schema else { return as_text };
    let typed_by_default =
        schema.get("type").is_none() && schema.get("default").is_some_and(|d| !d.is_string() && !d.is_null());
    let fits = |value: &Json| compile(schema).is_ok_and(|validator| validator.is_valid(value));
    if schema["type"] == "string" || (!typed_by_default && fits(&as_text)) {
        return as_text;
    }
    serde_json::from_str(text).unwrap_or(as_text)
}

/// What to add to an agent's task so that its reply meets the schema.
pub fn demand(schema: &Json) -> String {
    format!("Reply with only a JSON value that meets this JSON Schema:\n{schema}")
}

/// A value in the shape of the schema, to stand in for a reply in a dry run.
pub fn sample(schema: &Json) -> Json {
    stub(schema, schema, &mut 10_000, 0)
}

fn stub(schema: &Json, root: &Json, parts_left: &mut usize, depth: usize) -> Json {
    if depth > limits::NESTING / 4 || *parts_left == 0 {
        return Json::Null;
    }
    *parts_left -= 1;
    let mut inner = |schema: &Json| stub(schema, root, parts_left, depth + 1);
    if let Some(given) = ["/const", "/default", "/examples/0", "/enum/0"].iter().find_map(|at| schema.pointer(at)) {
        return given.clone();
    }
    let referred = schema["$ref"].as_str().and_then(|target| root.pointer(target.strip_prefix('#')?));
    if let Some(other) =
        referred.or_else(|| ["/anyOf/0", "/oneOf/0", "/allOf/0"].iter().find_map(|at| schema.pointer(at)))
    {
        return inner(other);
    }
    let count = |key: &str| schema[key].as_u64().map(|count| count.min(1000) as usize);
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("null") => Json::Null,
        Some("boolean") => true.into(),
        Some("integer" | "number") => (schema.get("minimum").cloned())
            .or(schema["exclusiveMinimum"].as_i64().map(|bound| bound.saturating_add(1).into()))
            .unwrap_or(json!(0)),
        Some("array") => {
            let length = count("minItems").unwrap_or(0).max(1).min(count("maxItems").unwrap_or(usize::MAX));
            (0..length).map(|_| inner(&schema["items"])).collect()
        }
        kind if kind == Some("object") || schema["properties"].is_object() => {
            schema["properties"].as_object().into_iter().flatten().map(|(key, field)| (key, inner(field))).collect()
        }
        _ => {
            let length = count("minLength").unwrap_or(0).max(6).min(count("maxLength").unwrap_or(usize::MAX));
            "sample".chars().cycle().take(length).collect::<String>().into()
        }
    }
}
