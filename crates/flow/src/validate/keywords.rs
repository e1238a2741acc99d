//! Keys in a JSON Schema that mean nothing. The standard passes over them, so `requried` would check nothing.

use jsonschema::Draft;

use super::Check;
use crate::{Json, Problem, problem::suggestion, words};

/// These only describe, and a draft does not count them among its keywords.
const NOTES: &str = "title description default examples deprecated readOnly writeOnly $comment";
/// Only for suggestions.
const COMMON: &str = "type properties required items enum const minimum maximum minLength maxLength minItems maxItems \
    pattern additionalProperties description default";

fn is_keyword(key: &str) -> bool {
    [Draft::Draft202012, Draft::Draft7].iter().any(|draft| draft.is_known_keyword(key))
        || NOTES.split(' ').any(|note| note == key)
        || key.starts_with("x-")
}

impl Check<'_> {
    pub fn keywords(&mut self, field: &str, schema: &Json) {
        for (key, value) in schema.as_object().into_iter().flatten() {
            if is_keyword(key) {
                continue;
            }
            let hint = match key.as_str() {
                "optional" => words!(checks.optional_keyword),
                _ if value.get("type").is_some() => words!(checks.fields_keyword),
                _ => suggestion(key, COMMON.split(' ')),
            };
            let message = words!(checks.unknown_keyword, key, hint);
            self.report(field, Problem::warning("unknown-keyword", message));
        }
        for inner in Draft::Draft202012.subresources_of(schema) {
            self.keywords(field, inner);
        }
    }
}
