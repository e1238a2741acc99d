//! Corrections to the derived JSON Schema, so that it says exactly what a file may hold.

use schemars::Schema;
use serde_json::json;

use super::{Action, Port, Step};
use crate::Json;

/// The conditions that a file may write as one word.
pub(crate) const WORD_CONDITIONS: [&str; 4] = ["always", "marker", "tool_failed", "last_failed"];

/// Moves the fields that all variants share into each of them, and closes each to other fields.
fn close_variants(schema: &mut Schema, applies: impl Fn(&Json, &str) -> bool) -> Vec<Json> {
    let shared = schema.remove("properties").unwrap_or_default();
    let Some(Json::Array(mut variants)) = schema.remove("oneOf") else { return Vec::new() };
    for variant in &mut variants {
        for (name, field) in shared.as_object().into_iter().flatten() {
            if applies(variant, name) {
                variant["properties"][name] = field.clone();
            }
        }
        variant["additionalProperties"] = false.into();
    }
    for key in ["type", "additionalProperties", "unevaluatedProperties"] {
        schema.remove(key);
    }
    variants
}

pub(super) fn step(schema: &mut Schema) {
    let variants = close_variants(schema, |variant, name| {
        let action = serde_json::from_value::<Action>(json!({ "kind": variant["properties"]["kind"]["const"] }));
        let port = Port::ALL.iter().find(|port| port.name() == name);
        let with_when = |action: Action| Step { when: "true".into(), ..action.into() };
        port.is_none_or(|port| action.is_ok_and(|action| with_when(action).exits().contains(port)))
    });
    schema.insert("oneOf".into(), variants.into());
}

pub(super) fn condition(schema: &mut Schema) {
    let mut variants = close_variants(schema, |_, _| true);
    variants.push(json!({ "type": "string", "enum": WORD_CONDITIONS }));
    schema.insert("oneOf".into(), variants.into());
}

pub(super) fn retry(schema: &mut Schema) {
    schema.insert("type".into(), json!(["object", "integer"]));
}
