//! The flows that are timed, each with the result that it must give.

use serde_json::{Map, Value, json};

pub struct Job {
    pub flow: Value,
    pub runs: usize,
    /// A field of each run's output, and its value.
    pub wanted: (&'static str, usize),
}

impl Job {
    fn new(steps: Value, wanted: (&'static str, usize)) -> Self {
        Self {
            flow: json!({ "name": "Bench", "inputs": { "n": { "type": "integer" } }, "steps": steps }),
            runs: 1,
            wanted,
        }
    }

    pub fn times(self, runs: usize) -> Self {
        Self { runs, ..self }
    }

    pub fn steps(&self) -> usize {
        self.flow["steps"].as_object().map_or(0, Map::len) * self.runs
    }
}

fn bump() -> Value {
    json!({ "kind": "transform", "expr": r#"{"n": last.n + 1, "tag": "s" ~ (last.n + 1)}"# })
}

pub fn in_a_row(length: usize, step: impl Fn(usize) -> Value) -> Value {
    let linked = (0..length).map(|index| {
        let mut step = step(index);
        if index + 1 < length {
            step["next"] = format!("s{}", index + 1).into();
        }
        (format!("s{index}"), step)
    });
    linked.collect()
}

pub fn chain(length: usize) -> Job {
    Job::new(in_a_row(length, |_| bump()), ("n", length))
}

pub fn shell(length: usize) -> Job {
    Job::new(in_a_row(length, |_| json!({ "kind": "exec", "argv": ["sh", "-c", "true"] })), ("exitCode", 0))
}

pub fn fanout(width: usize) -> Job {
    let arms: Vec<_> = (0..width).map(|index| format!("b{index}")).collect();
    let mut steps = json!({ "split": { "kind": "transform", "expr": r#"{"n": 0}"#, "next": arms } });
    for arm in &arms {
        steps[arm] = bump();
        steps[arm]["next"] = "join".into();
    }
    steps["join"] =
        json!({ "kind": "transform", "expr": r#"{"n": up | items | map("last") | map(attribute="n") | sum}"# });
    Job::new(steps, ("n", width))
}

pub fn each(items: usize) -> Job {
    let body = json!({ "kind": "transform", "expr": "item + 1" });
    let steps = json!({
        "all": { "kind": "each", "items": format!("range({items}) | list"), "do": body, "next": "sum" },
        "sum": { "kind": "transform", "expr": r#"{"n": last.results | sum}"# },
    });
    Job::new(steps, ("n", items * (items + 1) / 2))
}

/// One command prints that much, and a second is given it.
pub fn output(megabytes: usize) -> Job {
    let bytes = megabytes * 1_000_000;
    let steps = json!({
        "print": { "kind": "exec", "command": format!("yes 'a line of output' | head -c {bytes}"), "next": "count" },
        "count": { "kind": "exec", "argv": ["wc", "-c"], "stdin": "{last.stdout}", "next": "read" },
        "read": { "kind": "transform", "expr": r#"{"n": last.output | int}"# },
    });
    Job::new(steps, ("n", bytes))
}
