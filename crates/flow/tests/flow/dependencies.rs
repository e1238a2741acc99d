//! The values that a cached step is known to read.

use std::sync::Arc;

use serde_json::json;
use turnwise_flow::{Flow, Scope, Value, expr, file};

fn flow_reading(expression: &str) -> Flow {
    file::parse(&format!("steps: [{{ kind: transform, expr: '{expression}' }}]")).flow.unwrap()
}

/// Each name has another value for each number.
fn scope(number: usize) -> Scope {
    let value = Value::from(json!({ "body": number }));
    let by_step = Arc::new(indexmap::IndexMap::from([("a".to_owned(), value.clone())]));
    Scope {
        input: value.clone(),
        up: by_step.clone(),
        last: value.clone(),
        run_id: number.to_string().into(),
        flow_dir: Some(number.to_string().into()),
        item: Some((number, value.clone())),
        error: Some(value.clone()),
        usage: by_step,
        trigger: Some(value),
        ..Scope::default()
    }
}

#[test]
fn every_name_that_a_step_can_read_counts() {
    for name in expr::NAMES {
        let read = |number| flow_reading(name).values_read(&scope(number)).unwrap();
        assert_eq!(read(1), read(1), "{name}");
        assert_ne!(read(1), read(2), "{name}");
    }
}

#[test]
fn a_called_flow_depends_on_the_trigger_and_the_run_only_if_it_reads_them() {
    for (expression, counts) in [("trigger.body", true), ("run.id", true), ("trigger.kind", false), ("input", false)] {
        let read = |number| flow_reading(expression).values_read_of_run(&scope(number)).unwrap();
        assert_eq!(read(1) != read(2), counts, "{expression}");
    }
}
