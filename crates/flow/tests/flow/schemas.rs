use serde_json::json;
use turnwise_flow::schema;

use crate::from;

#[test]
fn inputs_get_defaults_and_are_checked_by_name() {
    let declared = from(json!({
        "task": { "type": "string", "description": "What to do" }, "n": { "type": "integer", "default": 2 }, "note": { "type": "string", "required": false },
    }));
    let check = |given| schema::check_inputs(&declared, from(given));
    assert_eq!(json!(check(json!({ "task": "a", "extra": 1 })).unwrap()), json!({ "task": "a", "extra": 1, "n": 2 }));
    assert_eq!(check(json!({ "task": "a", "n": 1200.0 })).unwrap()["n"].to_string(), "1200");
    assert_eq!(
        check(json!({ "n": "x", "note": 1 })).unwrap_err().message,
        "input `task` is required (What to do); input `n`: \"x\" is not of type \"integer\"; input `note`: 1 is not of type \"string\""
    );
}

#[test]
fn typed_text_stays_text_unless_the_schema_says_otherwise() {
    assert_eq!(schema::coerce(None, "5"), "5");
    for (written, text, value) in [
        (json!({ "type": "string", "minLength": 9 }), "5", json!("5")),
        (json!({ "description": "x" }), "true", json!("true")),
        (json!({ "type": "integer" }), "5", json!(5)),
        (json!({ "type": "integer" }), "five", json!("five")),
        (json!({ "default": 1 }), "5", json!(5)),
        (json!({ "enum": [1, "2"] }), "1", json!(1)),
        (json!({ "type": "array" }), "[\"a\"]", json!(["a"])),
    ] {
        assert_eq!(schema::coerce(Some(&written), text), value);
    }
}

#[test]
fn a_sample_meets_its_schema() {
    let wanted = json!({
        "$defs": { "tag": { "enum": ["a", "b"] } },
        "properties": { "tags": { "type": "array", "minItems": 2, "items": { "$ref": "#/$defs/tag" } }, "n": { "type": "integer", "minimum": 3 }, "s": { "type": "string", "maxLength": 2 } },
    });
    assert_eq!(schema::sample(&wanted), json!({ "tags": ["a", "a"], "n": 3, "s": "sa" }));
}
