//! Each limit, tried past its edge under a cap on memory and processor time.

use serde_json::json;
use turnwise_flow::limits;

use crate::support::{Done, Place, TURNWISE};

fn capped(place: &Place, line: &str) -> Done {
    place.run_capped(2000, line)
}

fn one_step(step: serde_json::Value) -> Done {
    capped(&Place::with_step(step), "run flow.yaml")
}

#[test]
fn an_endless_file_is_refused() {
    let place = Place::new("steps: { a: { kind: input } }");
    for line in [
        "check /dev/zero",
        "import /dev/zero",
        "run flow.yaml --inputs /dev/zero",
        "run flow.yaml --batch - < /dev/zero",
    ] {
        capped(&place, line).fails("is larger than");
    }
}

#[test]
fn deep_nesting_is_refused() {
    for depth in [limits::NESTING + 1, 100_000] {
        let deep = format!("{{\"a\": {}{}}}", "[".repeat(depth), "]".repeat(depth));
        let place = Place::new("steps: { a: { kind: input } }");
        place.write("deep.json", deep);
        for line in ["check deep.json", "run flow.yaml --inputs deep.json", "run flow.yaml --batch deep.json"] {
            let said = capped(&place, line).fails("").stderr.to_lowercase();
            assert!(["nest", "depth", "recursion"].iter().any(|word| said.contains(word)), "{said}");
        }
    }
}

#[test]
fn yaml_aliases_cannot_blow_a_file_up() {
    let gigabytes = format!("text: &text {}\ncopies: [{}]\n", "x".repeat(100_000), "*text, ".repeat(50_000));
    capped(&Place::new(&gigabytes), "check flow.yaml").fails("too large");
}

#[test]
fn too_many_steps_lanes_and_items_are_refused() {
    let steps: Vec<_> = (0..=limits::STEPS).map(|index| format!(r#""{index}":{{"kind":"fail"}}"#)).collect();
    capped(&Place::new(&format!(r#"{{"steps":{{{}}}}}"#, steps.join(","))), "check flow.yaml").fails("100000");
    one_step(json!({ "kind": "fanout", "text": "x", "lanes": limits::LANES + 1 })).fails("128");
    let items = format!("[0] * {}", limits::ITEMS + 1);
    one_step(json!({ "kind": "each", "items": items, "do": { "kind": "input" } })).fails("100000");
}

#[test]
fn endless_output_and_an_oversized_argument_are_refused() {
    one_step(json!({ "kind": "exec", "command": "yes" })).fails("output-too-large");
    let place = Place::new("steps: { a: { kind: exec, command: 'printf %s {input.text} | wc -c' } }");
    let run = |length| {
        place.write("inputs.json", json!({ "text": "x".repeat(length) }).to_string());
        capped(&place, "run flow.yaml --inputs inputs.json")
    };
    assert_eq!(run(limits::ARGUMENT_BYTES).ok().stdout.trim(), limits::ARGUMENT_BYTES.to_string());
    run(limits::ARGUMENT_BYTES + 1).fails("pass it in `stdin`");
}

#[test]
fn many_commands_run_at_once_from_a_shell_that_allows_few_open_files() {
    let meet = "touch {item}.here; until test -e 39.here; do sleep 0.1; done";
    let each = json!({ "kind": "each", "items": "range(40) | list", "concurrency": 40, "do": { "kind": "exec", "command": meet, "timeout": "30s" } });
    let place = Place::new(&json!({ "steps": { "a": each } }).to_string());
    let script = "ulimit -Sn 48; exec \"$0\" run flow.yaml";
    Done::from(place.program("sh").args(["-c", script, TURNWISE]).output().unwrap()).ok();
}

#[test]
fn a_cycle_ends_at_the_step_budget_and_a_growing_value_at_its_limit() {
    capped(&Place::new("max_steps: 50\nsteps: { a: { kind: input, next: a } }"), "run flow.yaml").fails("50");
    capped(&Place::new("steps: { a: { kind: transform, expr: '[last]', next: a } }"), "run flow.yaml")
        .fails("too-deep");
    one_step(json!({ "kind": "transform", "expr": "['x' * 1000000] * 1000" })).fails("too-large");
}

#[test]
fn many_copies_of_a_large_value_are_refused_before_they_are_made() {
    let copies: serde_json::Map<_, _> = (0..1000).map(|key| (key.to_string(), json!("up.big"))).collect();
    for step in [
        json!({ "kind": "transform", "mappings": copies }),
        json!({ "kind": "transform", "mappings": { "all": vec!["{up.big}."; 1000] } }),
        json!({ "kind": "call", "flow": "sub", "inputs": copies }),
    ] {
        let big = json!({ "kind": "transform", "expr": "'x' * 10000000", "next": "copy" });
        let place = Place::new(&json!({ "steps": { "big": big, "copy": step } }).to_string());
        place.write(".turnwise/sub.yaml", "steps: { a: { kind: input } }");
        capped(&place, "run flow.yaml").fails("too-large");
    }
}

#[test]
fn a_run_can_be_stopped_in_the_middle_of_a_match_that_would_take_hours() {
    let place = Place::new(
        r"
steps:
  text: { kind: exec, command: 'head -c 3000000 /dev/urandom | od -An -v -tx1 | tr -d \ \\n | tr 0-9a-f aaaaaaaab', next: [match, other] }
  match: { kind: branch, if: { regex: '(a|b)*a(a|b){900}(a|b){900}(a|b){900}(a|b){900}[cd]' } }
  other: { kind: exec, command: echo > passed }",
    );
    let running = place.start("run flow.yaml");
    place.written("passed");
    place.run(&format!("stop {}", place.run_that_is("running"))).ok();
    running.finish().fails("stopped");
}

#[test]
fn a_runaway_pattern_or_expression_fails_its_own_run_and_no_other() {
    let place = Place::new(
        r#"
steps:
  match: { kind: branch, if: { regex: '^(a+)+\1(?!a|$)' }, else: count }
  count: { kind: transform, expr: '([range(input.size)] * input.size) | map("sum") | sum' }
"#,
    );
    let lines = [("a".repeat(60), 2), (String::new(), 100_000), (String::new(), 3)];
    place.write("batch.jsonl", lines.map(|(text, size)| json!({ "text": text, "size": size }).to_string()).join("\n"));
    let runs = capped(&place, "run flow.yaml --batch batch.jsonl --json").fails("pattern").fails("expression").lines();
    assert_eq!(runs.iter().map(|run| &run["status"]).collect::<Vec<_>>(), ["error", "error", "done"]);
    assert_eq!(runs[2]["output"], 9);
}
