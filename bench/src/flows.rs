//! The flows that are measured, each with the result that it must give.

use serde_json::{Map, Value, json};

pub struct Job {
    pub flow: Value,
    /// The flow that it calls as `called`.
    pub called: Option<Value>,
    pub input: Value,
    pub runs: usize,
    /// Fields that each run's output must have.
    pub wanted: Value,
}

impl Job {
    fn new(steps: Value, wanted: Value) -> Self {
        Self { flow: flow(steps), called: None, input: json!({ "n": 0 }), runs: 1, wanted }
    }

    pub fn times(self, runs: usize) -> Self {
        Self { runs, ..self }
    }

    /// How many steps the flow's file has.
    pub fn length(&self) -> usize {
        self.flow["steps"].as_object().map_or(0, Map::len)
    }
}

fn flow(steps: Value) -> Value {
    json!({ "name": "Bench", "inputs": { "n": { "type": "integer" } }, "steps": steps })
}

fn transform(expr: &str) -> Value {
    json!({ "kind": "transform", "expr": expr })
}

fn bump() -> Value {
    transform(r#"{"n": last.n + 1, "tag": "s" ~ (last.n + 1)}"#)
}

/// Lines of nine digits that count up from `first`.
fn numbered_lines(first: usize, bytes: usize) -> String {
    (first..first + bytes / 10).map(|line| format!("{line:09}\n")).collect()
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
    Job::new(in_a_row(length, |_| bump()), json!({ "n": length }))
}

pub fn shell(length: usize) -> Job {
    Job::new(in_a_row(length, |_| json!({ "kind": "exec", "argv": ["sh", "-c", "true"] })), json!({ "exitCode": 0 }))
}

pub fn fanout(width: usize) -> Job {
    let arms: Vec<_> = (0..width).map(|index| format!("b{index}")).collect();
    let mut steps = json!({ "split": { "kind": "transform", "expr": r#"{"n": 0}"#, "next": arms } });
    for arm in &arms {
        steps[arm] = bump();
        steps[arm]["next"] = "join".into();
    }
    steps["join"] = transform(r#"{"n": up | items | map("last") | map(attribute="n") | sum}"#);
    Job::new(steps, json!({ "n": width }))
}

/// Repeats `body`, which counts in `n`, and then runs `end`.
fn repeat(rounds: usize, mut body: Value, end: Value) -> Value {
    body["next"] = "more".into();
    let until = json!({ "expr": format!("last.n >= {rounds}") });
    let more = json!({ "kind": "loop", "until": until, "max": rounds, "again": "body", "exit": "end" });
    json!({ "body": body, "more": more, "end": end })
}

pub fn rounds(rounds: usize) -> Job {
    Job::new(repeat(rounds, bump(), json!({ "kind": "output" })), json!({ "n": rounds }))
}

/// Each call is of a flow of two steps.
pub fn calls(count: usize) -> Job {
    let steps = in_a_row(count, |_| json!({ "kind": "call", "flow": "called", "inputs": { "n": "{{ last.n }}" } }));
    Job { called: Some(chain(2).flow), ..Job::new(steps, json!({ "n": 2 * count })) }
}

pub fn each(items: usize) -> Job {
    let steps = json!({
        "all": { "kind": "each", "items": format!("range({items}) | list"), "do": transform("item + 1"), "next": "sum" },
        "sum": transform(r#"{"n": last.results | sum}"#),
    });
    Job::new(steps, json!({ "n": items * (items + 1) / 2 }))
}

/// Each step counts, and hands on a text of that size.
pub fn carried(bytes: usize, length: usize) -> Job {
    let text = numbered_lines(0, bytes);
    let steps = in_a_row(length, |_| transform(r#"{"n": last.n + 1, "text": last.text}"#));
    Job { input: json!({ "n": 0, "text": text }), ..Job::new(steps, json!({ "n": length, "text": text })) }
}

/// Each call inherits the run's inputs, with a text of that size, and gives the text's last line.
pub fn inherited(bytes: usize, calls: usize) -> Job {
    let text = numbered_lines(0, bytes);
    let steps = in_a_row(calls, |_| json!({ "kind": "call", "flow": "called" }));
    Job {
        called: Some(flow(json!({ "end": transform(r#"{"end": input.text[-10:]}"#) }))),
        input: json!({ "n": 0, "text": text }),
        ..Job::new(steps, json!({ "end": text[bytes - 10..] }))
    }
}

/// Each command prints that much, and no two print the same.
pub fn printing(commands: usize, bytes: usize) -> Job {
    const FIRST: usize = 100_000_000;
    let lines = bytes / 10;
    let items = format!("range({FIRST}, {}, {lines}) | list", FIRST + commands * lines);
    let print = json!({ "kind": "exec", "argv": ["seq", "{item}", format!("{{{{ item + {} }}}}", lines - 1)] });
    let ends = r#"{"n": last.results | length, "first": last.results[0].stdout, "last": last.results[-1].stdout}"#;
    let steps =
        json!({ "all": { "kind": "each", "items": items, "do": print, "next": "ends" }, "ends": transform(ends) });
    let printed_by = |command: usize| numbered_lines(FIRST + command * lines, bytes);
    Job::new(steps, json!({ "n": commands, "first": printed_by(0), "last": printed_by(commands - 1) }))
}

/// Each round adds one small record to a list.
pub fn appending(records: usize) -> Job {
    let body =
        transform(r#"{"n": last.n + 1, "records": last.records + [{"id": last.n, "name": "record " ~ last.n}]}"#);
    let all: Vec<_> = (0..records).map(|id| json!({ "id": id, "name": format!("record {id}") })).collect();
    let steps = repeat(records, body, json!({ "kind": "output" }));
    Job { input: json!({ "n": 0, "records": [] }), ..Job::new(steps, json!({ "records": all })) }
}

/// One command prints that much, and a second is given it.
pub fn output(megabytes: usize) -> Job {
    let bytes = megabytes * 1_000_000;
    let steps = json!({
        "print": { "kind": "exec", "command": format!("yes 'a line of output' | head -c {bytes}"), "next": "count" },
        "count": { "kind": "exec", "argv": ["wc", "-c"], "stdin": "{last.stdout}", "next": "read" },
        "read": transform(r#"{"n": last.output | int}"#),
    });
    Job::new(steps, json!({ "n": bytes }))
}
