use serde_json::json;
use turnwise_flow::{file, number, reply, schema};

use crate::flow;

const LONG: &str = "123456789012345678901234";

/// The lines on which quotes are asked for.
fn asked(text: &str) -> Vec<u32> {
    let problems = file::parse(text).problems.into_iter().filter(|problem| problem.code == "ambiguous-number");
    problems.map(|problem| problem.line.unwrap()).collect()
}

#[test]
fn a_number_that_would_lose_its_spelling_needs_quotes() {
    for step in [
        "kind: each, items: [3.9, N]",
        "kind: each, items: '[3.9, N]'",
        "kind: each, items: last, do: {kind: transform, constants: {a: [{b: N}]}}",
        "kind: transform, mappings: {a: N}",
        "kind: transform, expr: '{\"v\": \"python\" ~ N}'",
        "kind: fetch, body: {a: N}",
        "kind: call, inputs: {a: N}",
        "kind: checkpoint, form: {a: {default: N}}",
    ] {
        let with = |number: &str| asked(&format!("steps:\n- kind: input\n- {{{}}}", step.replace('N', number)));
        for number in ["3.10", "1e3", "0x1F", LONG, "0.12345678901234567890123"] {
            assert_eq!(with(number), [3], "{number} in {step}");
        }
        for number in ["3.1", "2.0", "-5", "7312345678901234567", "\"3.10\""] {
            assert!(with(number).is_empty(), "{number} in {step}");
        }
    }
    assert_eq!(asked("steps: [{kind: transform, expr: '[010]'}]"), [1]);
    assert!(asked("steps: [{kind: transform, expr: '[last.n * 1.10, last.v1.0 > 0.50]'}]").is_empty());
    assert_eq!(asked(r#"{"steps": [{"kind": "transform", "constants": {"a": 3.10}}]}"#), [1]);
}

#[test]
fn anchors_and_merges_hide_no_spelling() {
    let text = "steps:
      - &first {kind: exec, argv: &versions [use, 3.10], env: {V: &v 1.10}}
      - {<<: *first}
      - {<<: [*first], env: {W: *v}}
      - {kind: transform, constants: {all: *versions}}";
    let steps = json!(flow(text).steps);
    assert_eq!((&steps["exec2"]["argv"][1], &steps["exec3"]["argv"][1]), (&json!("3.10"), &json!("3.10")));
    assert_eq!(steps["exec3"]["env"]["W"], "1.10");
    assert_eq!(asked(text), [5]);
}

#[test]
fn a_number_is_text_where_text_is_meant() {
    let text = format!(
        "inputs:
  version: {{type: string, default: 1.10, enum: [1.10, 2]}}
  tags: {{type: array, items: {{type: string}}, default: [3.10]}}
  price: {{type: number, default: 1.50}}
steps: [{{kind: exec, command: {LONG}, env: {{ID: {LONG}, MODE: 010}}}}]"
    );
    assert_eq!(file::parse(&text).problems, []);
    let read = json!(flow(&text));
    assert_eq!(read["inputs"]["version"], json!({ "type": "string", "default": "1.10", "enum": ["1.10", "2"] }));
    assert_eq!(
        (&read["inputs"]["tags"]["default"], &read["inputs"]["price"]["default"]),
        (&json!(["3.10"]), &json!(1.5))
    );
    assert_eq!(read["steps"]["exec"]["env"], json!({ "ID": LONG, "MODE": "010" }));
    assert_eq!(read["steps"]["exec"]["command"], LONG);
}

#[test]
fn a_typed_input_is_never_changed_in_silence() {
    let typed = |schema, text: &str| file::read_typed(Some(&schema), text).map_err(|problem| problem.message);
    assert_eq!(typed(json!({ "type": "number" }), "1.50"), Ok(json!(1.5)));
    assert_eq!(typed(json!({ "type": "array", "items": { "type": "string" } }), "[3.10]"), Ok(json!(["3.10"])));
    assert!(typed(json!({ "type": "array" }), "[3.9, 3.10]").unwrap_err().contains("write \"3.10\""));
    assert!(typed(json!({ "default": 3.9 }), "3.10").unwrap_err().contains("write \"3.10\""));
    assert!(typed(json!({ "type": "integer" }), LONG).unwrap_err().contains("too many digits"));
}

#[test]
fn a_whole_number_that_javascript_would_round_may_come_as_text() {
    let declared = flow("inputs: {id: {type: integer}}").inputs;
    let checked = |text: &str| schema::check_inputs(&declared, crate::from(json!({ "id": text })));
    assert_eq!(checked("7312345678901234567").unwrap()["id"], 7_312_345_678_901_234_567_u64);
    assert!(checked("12").is_err());
}

#[test]
fn json_from_elsewhere_keeps_every_digit_of_a_whole_number() {
    let read =
        number::read_json(&format!(r#"{{"a": [{LONG}, -{LONG}, 1.50, 1e-3], "b\"": "{LONG}", "c": {}}}"#, u64::MAX));
    assert_eq!(read.unwrap(), json!({ "a": [LONG, format!("-{LONG}"), 1.5, 0.001], "b\"": LONG, "c": u64::MAX }));
    assert!(number::read_json(&format!("{{{LONG}: 1}}")).is_err());
}

#[test]
fn a_typed_answer_is_never_rounded() {
    let read = |kind: &str, reply: &str| reply::read_value(&json!({ "properties": { "id": { "type": kind } } }), reply);
    for reply in [format!(r#"{{"id": {LONG}}}"#), format!(r#"It's this: {{"id": {LONG}}}."#)] {
        assert_eq!(read("string", &reply).unwrap()["id"], LONG);
        assert_eq!(read("integer", &reply).unwrap_err().code, "invalid-data");
    }
}
