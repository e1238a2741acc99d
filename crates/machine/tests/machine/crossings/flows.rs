//! The flows of the table: one kind of step, at some depth, between two steps that go before and after it.

use std::sync::Arc;

use serde_json::{Value, json};
use turnwise_flow::{Flow, file};
use turnwise_machine::record::Plan;

use crate::world::plan;

/// A kind of step, with what it sends. `TASK` stands for the text that an edit changes.
#[derive(Clone, Copy)]
pub struct Subject {
    pub name: &'static str,
    /// A list of steps. `ID` is the part of their ids that a renaming changes.
    steps: &'static str,
    /// What one passage through them sends.
    pub sends: &'static [&'static str],
    /// What is sent when its last request has broken off and goes on.
    pub goes_on: &'static [&'static str],
    /// How many requests share one text, and so start over together and are edited together.
    pub together: usize,
    /// Its requests go to a model.
    pub spends: bool,
}

const MODEL: Subject =
    Subject { name: "", steps: "", sends: &["TASK"], goes_on: &["continue TASK"], together: 1, spends: true };
const TWICE: Subject = Subject { sends: &["TASK", "TASK"], ..MODEL };

pub const SUBJECTS: [Subject; 10] = [
    Subject { name: "prompt", steps: "[{ id: ID, kind: prompt, text: TASK }]", ..MODEL },
    Subject { name: "agent", steps: "[{ id: ID, kind: agent, text: TASK }]", ..MODEL },
    Subject {
        name: "fanout",
        steps: "[{ id: ID, kind: fanout, text: TASK, lanes: 2, concurrency: 1 }]",
        together: 2,
        ..TWICE
    },
    Subject {
        name: "each",
        steps: "[{ id: ID, kind: each, items: '[1, 2]', concurrency: 1, do: { kind: prompt, text: TASK } }]",
        ..TWICE
    },
    Subject { name: "call", steps: "[{ id: ID, kind: call, flow: two }]", ..TWICE },
    Subject {
        name: "loop",
        steps: "[{ id: ID, kind: prompt, text: TASK }, { id: IDloop, kind: loop, max: 1, again: ID }]",
        ..TWICE
    },
    Subject {
        name: "wait",
        steps: "[{ id: IDsend, kind: send, to: w, text: letter }, { id: ID, kind: wait, for: w, marker: TASK }]",
        sends: &["letter", "TASK"],
        goes_on: &[],
        spends: false,
        ..MODEL
    },
    Subject {
        name: "checkpoint",
        steps: "[{ id: ID, kind: checkpoint, note: TASK }]",
        goes_on: &["TASK"],
        spends: false,
        ..MODEL
    },
    Subject {
        name: "exec",
        steps: "[{ id: ID, kind: exec, argv: [TASK] }]",
        goes_on: &["TASK"],
        spends: false,
        ..MODEL
    },
    Subject {
        name: "job",
        steps: "[{ id: ID, kind: exec, argv: [TASK], runs_on: gpu }]",
        goes_on: &["TASK"],
        spends: false,
        ..MODEL
    },
];

const TWO: &str = "[{ id: IDfirst, kind: agent, text: TASK }, { id: IDsecond, kind: prompt, text: TASK }]";

/// What a subject is put inside.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Nesting {
    Call,
    /// An `each` of two items.
    Each,
    /// The same, which is done although an item has failed.
    Settled,
    /// An `each` of two items with several steps for each.
    Steps,
}

/// What differs between two revisions of a flow.
#[derive(Clone, Copy)]
pub struct Wording {
    pub task: &'static str,
    pub id: &'static str,
    /// There is a further step at the end.
    pub is_longer: bool,
    pub tokens: Option<u64>,
}

pub const OLD: Wording = Wording { task: "old", id: "one", is_longer: false, tokens: None };
pub const NEW: Wording = Wording { task: "new", ..OLD };

pub struct Cell {
    pub subject: Subject,
    /// From the inside out.
    pub nestings: Vec<Nesting>,
}

impl Cell {
    /// All that the subject sends when nothing goes wrong.
    pub fn sends(&self, wording: Wording) -> Vec<String> {
        let passages = 1 << self.nestings.iter().filter(|nesting| **nesting != Nesting::Call).count();
        worded(&self.subject.sends.repeat(passages), wording)
    }

    pub fn plan(&self, wording: Wording) -> Arc<Plan> {
        let read =
            |steps: &str| file::read_value(&steps.replace("TASK", wording.task).replace("ID", wording.id)).unwrap();
        let mut called = vec![json!({ "name": "two", "steps": read(TWO) })];
        let mut steps = read(self.subject.steps);
        for nesting in &self.nestings {
            let mut call = |steps: Value| {
                let name = format!("inner{}", called.len());
                called.push(json!({ "name": name, "steps": steps }));
                json!({ "kind": "call", "flow": name })
            };
            let mut outer = match nesting {
                Nesting::Call => call(steps),
                Nesting::Steps => {
                    let mut body = steps.as_array().unwrap().clone();
                    body.push(read("{ kind: transform, template: '{item} {up.IDbefore.output}' }"));
                    json!({ "kind": "each", "items": "[1, 2]", "concurrency": 1, "do": body })
                }
                Nesting::Each | Nesting::Settled => {
                    let mut body = if steps[1].is_null() { steps[0].take() } else { call(steps) };
                    body.as_object_mut().unwrap().remove("id");
                    let collect = if *nesting == Nesting::Settled { "settled" } else { "all" };
                    json!({ "kind": "each", "items": "[1, 2]", "concurrency": 1, "collect": collect, "do": body })
                }
            };
            outer["id"] = wording.id.into();
            steps = json!([outer]);
        }
        let mut all = read("[{ id: IDbefore, kind: agent, text: before }]").as_array().unwrap().clone();
        all.extend(steps.as_array().unwrap().clone());
        all.push(read("{ id: after, kind: exec, argv: [after, '{up.IDbefore.output}'] }"));
        all.push(read("{ id: end, kind: agent, text: end }"));
        all.extend(wording.is_longer.then(|| read("{ id: added, kind: prompt, text: added }")));
        let budget = wording.tokens.map_or(json!({}), |tokens| json!({ "tokens": tokens }));
        plan([json!({ "budget": budget, "steps": all })].into_iter().chain(called).map(sound).collect())
    }
}

pub fn worded(texts: &[&str], wording: Wording) -> Vec<String> {
    texts.iter().map(|text| text.replace("TASK", wording.task)).collect()
}

fn sound(flow: Value) -> Flow {
    let parsed = file::from_json(flow);
    assert!(!parsed.problems.iter().any(|problem| problem.is_error()), "{:?}", parsed.problems);
    parsed.flow.unwrap()
}
