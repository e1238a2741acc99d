//! What a flow makes the engine compute fails at most its own step.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Done, Place, all_end, eventually};

/// Far less memory than any of these would take unchecked.
fn capped(place: &Place, line: &str) -> Done {
    place.run_capped(1000, line)
}

/// The same expression in each place that takes one.
fn steps_with(expression: &str) -> [Value; 4] {
    let placeholder = format!("{{{{ [run.id, {expression}] }}}}");
    [
        json!({ "kind": "transform", "expr": expression }),
        json!({ "kind": "branch", "if": { "expr": expression } }),
        json!({ "kind": "transform", "template": placeholder }),
        json!({ "kind": "exec", "command": "cat", "stdin": placeholder }),
    ]
}

/// The id of a calculator of this process, once it has one that has worked for a second.
fn busy_calculator(parent: u32) -> String {
    eventually("a busy calculator", || {
        let listing = Command::new("ps").args(["-A", "-o", "pid=,ppid=,time=,args="]).output().unwrap().stdout;
        let listing = String::from_utf8_lossy(&listing).into_owned();
        let rows = listing.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
        let mut own = rows.filter(|row| row[1] == parent.to_string() && row.last() == Some(&"--calculator"));
        own.find(|row| !row[2].ends_with(":00") && !row[2].contains(":00.")).map(|row| row[0].to_owned())
    })
}

const ENDLESS: &str = "([[[1] * 10000] * 10000] * 10000) == ([[[1] * 10000] * 10000] * 10000)";

#[test]
fn a_panic_in_a_filter_fails_its_step() {
    for step in steps_with(r#""%(名前)s" | format({"名前": "x"})"#) {
        capped(&Place::with_step(step), "run flow.yaml").fails("expression-failed");
    }
}

#[test]
fn the_runs_queued_behind_a_huge_allocation_go_on() {
    let place = Place::with_step(json!({ "kind": "transform", "expr": "[[1]] | tojson(input.indent)" }));
    place.write("batch.jsonl", "{\"indent\": 99999999999}\n{\"indent\": 1}\n");
    let runs = capped(&place, "run flow.yaml --batch batch.jsonl --json").fails("more work or memory").lines();
    assert_eq!(runs.iter().map(|run| &run["status"]).collect::<Vec<_>>(), ["error", "done"]);
}

#[test]
fn a_time_out_ends_a_calculation_wherever_it_is_written() {
    for mut step in steps_with(ENDLESS) {
        step["timeout"] = json!("300ms");
        let place = Place::with_step(step);
        capped(&place, "check flow.yaml").ok();
        capped(&place, "run flow.yaml").fails("timeout");
    }
}

#[test]
fn a_calculation_that_is_cancelled_stops_using_the_processor() {
    let flow = json!({ "steps": { "long": { "kind": "transform", "expr": ENDLESS } } });
    let place = Place::new("");
    let mut engine = place.serve();
    engine.ask("run.start", json!({ "target": { "source": { "flow": flow } }, "inputs": [{}], "cwd": place.path("") }));
    let calculator = busy_calculator(engine.0.as_ref().unwrap().id());
    place.run(&format!("stop {}", place.run_that_is("running"))).ok();
    all_end(&calculator);
}

#[test]
fn a_calculation_ends_with_an_engine_that_is_killed() {
    let place = Place::with_step(json!({ "kind": "transform", "expr": ENDLESS }));
    let running = place.start("run flow.yaml");
    let calculator = busy_calculator(running.0.as_ref().unwrap().id());
    running.signal("KILL");
    all_end(&calculator);
}

#[test]
fn a_calculator_that_is_killed_fails_only_its_step() {
    let steps = json!({ "a": { "kind": "transform", "expr": ENDLESS, "error": "b" }, "b": { "kind": "transform", "expr": "'%03d' | format(7)" } });
    let place = Place::new(&json!({ "steps": steps }).to_string());
    let running = place.start("run flow.yaml");
    let calculator = busy_calculator(running.0.as_ref().unwrap().id());
    assert!(Command::new("sh").args(["-c", &format!("kill -s KILL {calculator}")]).status().unwrap().success());
    assert_eq!(running.finish().ok().stdout.trim(), "007");
}

/// A sum of five kinds of term, each of which holds further terms.
fn terms() -> Value {
    let branch = |name| json!({ "properties": { "args": { "items": { "$ref": "#" } }, "op": { "const": name } }, "type": "object" });
    json!({ "oneOf": (["add", "sub", "mul", "div", "neg"].map(branch)) })
}

fn ten_deep(leaf: &str) -> Value {
    (0..10).fold(json!({ "op": leaf }), |inner, _| json!({ "op": "add", "args": [inner] }))
}

#[test]
fn a_wrong_leaf_under_a_schema_that_branches_at_each_level_is_refused_in_little_memory() {
    let flow = |schema| json!({ "inputs": { "term": schema }, "steps": { "a": { "kind": "input" } } }).to_string();
    let place = Place::new(&flow(terms()));
    place.write("wrong.json", json!({ "term": ten_deep("pow") }).to_string());
    place.write("right.json", json!({ "term": ten_deep("neg") }).to_string());
    capped(&place, "run flow.yaml --inputs wrong.json").fails("invalid-input");
    capped(&place, "run flow.yaml --inputs right.json").ok();

    let mut with_default = terms();
    with_default["default"] = ten_deep("pow");
    capped(&Place::new(&flow(with_default)), "check flow.yaml").fails("its default does not fit");

    let place = Place::with_step(json!({ "kind": "checkpoint", "form": { "term": terms() } }));
    let _waiting = place.start("run flow.yaml");
    let run = place.run_that_is("waiting");
    let answer = place.command(&format!("approve {run} --field")).arg(format!("term={}", ten_deep("pow"))).output();
    Done::from(answer.unwrap()).fails("invalid-input");
}

#[test]
fn a_runaway_pattern_in_a_schema_refuses_the_value() {
    let schema = json!({ "items": { "pattern": r"^(a+)+\1(?!a|$)" } });
    let place = Place::new(&json!({ "inputs": { "all": schema }, "steps": { "a": { "kind": "input" } } }).to_string());
    place.write("inputs.json", json!({ "all": vec!["a".repeat(60); 5000] }).to_string());
    capped(&place, "run flow.yaml --inputs inputs.json").fails("invalid-input");
}

#[test]
fn the_sample_of_a_schema_stays_small() {
    let list = |items| json!({ "type": "array", "minItems": 1000, "items": items });
    let schema = list(list(json!({ "const": "x".repeat(500_000) })));
    capped(
        &Place::with_step(json!({ "kind": "agent", "text": "x", "schema": schema })),
        "run flow.yaml --dry-run --json",
    )
    .ok();
}
