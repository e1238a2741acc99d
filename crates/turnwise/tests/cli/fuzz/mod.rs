//! Whatever a flow makes the real binary compute, it lives to report it.
//!
//! `TURNWISE_FUZZ=FIRST..END` tries those seeds instead of the first few.

mod generate;

use std::ops::Range;

use generate::Generator;
use serde_json::{Map, Value, json};

use crate::support::{Done, Place, TURNWISE};

const STEPS: usize = 30;

fn seeds() -> Range<u64> {
    let Ok(range) = std::env::var("TURNWISE_FUZZ") else { return 0..3 };
    let (first, end) = range.split_once("..").expect("TURNWISE_FUZZ is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

/// It must end by itself, although each process may use only so much memory and processor time.
fn survive(place: &Place, line: &str, seed: u64) -> Done {
    let script = format!("ulimit -d 2000000; ulimit -t 60; exec \"$0\" {line}");
    let done = Done::from(place.program("sh").args(["-c", &script, TURNWISE]).output().unwrap());
    let is_orderly = matches!(done.code, Some(0 | 1)) && !done.stderr.contains("panicked");
    assert!(is_orderly, "seed {seed}, `{line}`, {:?}: {:.2000}\n{}", done.code, done.stderr, place.read("flow.yaml"));
    done
}

/// Runs those of the steps that `check` accepts, one after another, whether they fail or not.
fn run_all(seed: u64, options: &str, mut step: impl FnMut(&mut Generator) -> Value) {
    let mut generator = Generator(fastrand::Rng::with_seed(seed));
    let mut steps: Vec<(String, Value)> = (0..STEPS).map(|n| (format!("s{n}"), step(&mut generator))).collect();
    let place = Place::new(&chain(&steps));
    place.write("inputs.json", generator.inputs().to_string());
    let report = survive(&place, "check flow.yaml --json", seed).line();
    let errors = report["problems"].as_array().unwrap().iter().filter(|problem| problem["severity"] == "error");
    let refused: Vec<&Value> = errors.map(|problem| &problem["step"]).collect();
    steps.retain(|(id, _)| !refused.contains(&&json!(id)));
    assert!(!steps.is_empty(), "seed {seed}: {report}");

    let done = loop {
        place.write("flow.yaml", chain(&steps));
        let done = survive(&place, &format!("run flow.yaml --inputs inputs.json --json {options}"), seed);
        // A step that reads an input which was not given keeps the run from starting.
        match steps.iter().position(|(id, _)| done.stderr.contains(&format!("is required: step `{id}`"))) {
            Some(index) => steps.remove(index),
            None => break done,
        };
    };
    assert_eq!((done.code, done.stdout.contains("survived")), (Some(0), true), "seed {seed}: {:.2000}", done.stderr);
    survive(&place, "runs", seed).ok();
}

/// Each step comes after an `input`, so that `last` is the inputs.
fn chain(steps: &[(String, Value)]) -> String {
    let mut all = Map::new();
    for (index, (id, step)) in steps.iter().enumerate() {
        let after = steps.get(index + 1).map_or("end".to_owned(), |(next, _)| format!("before_{next}"));
        let mut step = step.clone();
        for port in if step["kind"] == "branch" { &["then", "else", "error"][..] } else { &["next", "error"] } {
            step[port] = json!(after);
        }
        step["timeout"] = json!("1s");
        all.insert(format!("before_{id}"), json!({ "kind": "input", "next": id }));
        all.insert(id.clone(), step);
    }
    all.insert("end".into(), json!({ "kind": "transform", "expr": "'survived'" }));
    json!({ "steps": all }).to_string()
}

#[test]
fn expressions_and_templates_end_no_engine() {
    for seed in seeds() {
        run_all(seed, "", |generator| match generator.0.u8(..8) {
            0 => json!({ "kind": "branch", "if": { "expr": generator.expression(4) } }),
            1 => json!({ "kind": "transform", "template": generator.template() }),
            2 => json!({ "kind": "exec", "command": "true", "stdin": generator.template() }),
            _ => json!({ "kind": "transform", "expr": generator.expression(4) }),
        });
    }
}

#[test]
fn patterns_end_no_engine() {
    for seed in seeds() {
        run_all(seed, "", |generator| json!({ "kind": "branch", "if": { "regex": generator.pattern(4) } }));
    }
}

#[test]
fn samples_of_schemas_end_no_engine() {
    for seed in seeds() {
        run_all(seed, "--dry-run", |generator| json!({ "kind": "agent", "text": "x", "schema": generator.schema(3) }));
    }
}

#[test]
fn schemas_and_values_end_no_engine() {
    for seed in seeds() {
        let mut generator = Generator(fastrand::Rng::with_seed(seed));
        for _ in 0..4 {
            let flow = json!({ "inputs": { "a": generator.schema(3) }, "steps": { "a": { "kind": "input" } } });
            let place = Place::new(&flow.to_string());
            place.write("inputs.json", json!({ "a": generator.value(4) }).to_string());
            let done = survive(&place, "run flow.yaml --inputs inputs.json", seed);
            let is_explained = ["invalid-input", "schema", "Schema"].iter().any(|word| done.stderr.contains(word));
            assert!(done.code == Some(0) || is_explained, "seed {seed}: {:.2000}", done.stderr);
        }
    }
}
