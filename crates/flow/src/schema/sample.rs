//! Made-up values in the shape of a schema.

use serde_json::json;

use super::check;
use crate::{Json, limits};

/// Each part of a sample is charged what it copies from the schema, and this much more. Once the room is used up, the
/// parts that are left are `null`, so that a schema which refers to itself gives no endless sample.
const PART_BYTES: usize = 100;
const ROOM: usize = 10_000 * PART_BYTES;

/// A value in the shape of the schema, to stand in for a reply in a dry run.
pub fn sample(schema: &Json) -> Json {
    let mut room = ROOM;
    stub(schema, schema, &mut room, 0)
}

fn stub(schema: &Json, root: &Json, room: &mut usize, depth: usize) -> Json {
    if depth > limits::NESTING / 4 || *room == 0 {
        return Json::Null;
    }
    let given = ["/const", "/default", "/examples/0", "/enum/0"].iter().find_map(|at| schema.pointer(at));
    let keys = schema["properties"].as_object().into_iter().flatten().map(|(key, _)| key.len() + 2);
    let own_bytes = given.map_or_else(|| keys.sum(), check::bytes) + schema["$ref"].as_str().map_or(0, str::len);
    *room = room.saturating_sub(PART_BYTES + own_bytes);
    if let Some(given) = given {
        return given.clone();
    }
    let mut inner = |schema: &Json| stub(schema, root, room, depth + 1);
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
