//! Random flows, and random edits of them.

use std::{collections::BTreeSet, sync::Arc};

use fastrand::Rng;
use serde_json::{Map, Value, json};
use turnwise_flow::Ending;
use turnwise_flow::{Flow, template};
use turnwise_machine::record::{FlowLabel, Plan, Unit};

/// A command that begins so never ends by itself.
pub const HANG: &str = "hang";
const SUB: &str = "sub";
/// The ids of the steps of a block have this after the block's.
const INNER: &str = "in";

/// A flow, and the one that it may call.
#[derive(Clone, Debug)]
pub struct Flows {
    pub root: Value,
    pub sub: Value,
    pub has_copies_and_caches: bool,
}

impl Flows {
    pub fn random(rng: &mut Rng, is_determined: bool, queue_limit: usize) -> Self {
        let mut root = random_flow(rng, "s", 7, is_determined);
        // The called flow has no budget of its own, because the engine raises that one, and not the machine.
        match rng.usize(..5) {
            0 => root["budget"] = json!({ "tokens": rng.u64(1..60) }),
            1 => root["budget"] = json!({ "time": format!("{}ms", rng.u64(5..200)) }),
            _ => {}
        }
        if rng.bool() {
            root["queue"] = json!({ "limit": queue_limit, "group": "shared" });
        }
        Self { root, sub: random_flow(rng, SUB, 3, is_determined), has_copies_and_caches: false }
    }

    /// Holds its model steps for the first minute, in which much can happen to them.
    pub fn add_window(&mut self) {
        self.root["window"] = json!("00:01-24:00 UTC");
    }

    /// Sends their commands to workers.
    pub fn add_workers(&mut self) {
        for flow in [&mut self.root, &mut self.sub] {
            flow["defaults"] = json!({ "runs_on": "workers" });
        }
    }

    /// All flows that have one are in one group.
    pub fn queue_limit(&self) -> Option<usize> {
        self.root["queue"]["limit"].as_u64().map(|limit| limit as usize)
    }

    /// Whether their runs are in a Git repository, where model steps are tracked.
    pub fn is_in_repository(&self) -> bool {
        self.root["concurrency"].as_u64().is_some_and(|width| width % 2 == 0)
    }

    pub fn edit(&mut self, rng: &mut Rng) {
        self.edit_a_step(rng);
        if self.has_copies_and_caches {
            self.edit_copies_and_caches(rng);
        }
    }

    /// Gives one step another id, or something else to do under the same id and links.
    fn edit_a_step(&mut self, rng: &mut Rng) {
        let can_call = rng.usize(..4) > 0;
        let flow = if can_call { &mut self.root } else { &mut self.sub };
        if rng.usize(..4) == 0 {
            return rename_a_step(flow, rng);
        }
        let steps = flow["steps"].as_object_mut().unwrap();
        let chosen = rng.usize(..steps.len());
        let (id, step) = steps.iter_mut().nth(chosen).unwrap();
        let mut edited = random_step(rng, &format!("edited{id}"), can_call, false);
        if !decides(step) && !decides(&edited) {
            for key in ["next", "error", "on_error"] {
                if let Some(kept) = step.get(key) {
                    edited[key] = kept.clone();
                }
            }
            *step = edited;
        }
    }

    pub fn plan(&self) -> Arc<Plan> {
        let unit = |(key, flow): (&str, &Value)| {
            let label = FlowLabel { name: flow["name"].as_str().unwrap().into(), ..FlowLabel::default() };
            (
                key.to_owned(),
                Arc::new(Unit::new(label, serde_json::from_value::<turnwise_flow::Flow>(flow.clone()).unwrap(), true)),
            )
        };
        Arc::new(Plan { units: [(Plan::ROOT, &self.root), (SUB, &self.sub)].into_iter().map(unit).collect() })
    }
}

fn rename_a_step(written: &mut Value, rng: &mut Rng) {
    let mut flow: Flow = serde_json::from_value(written.take()).unwrap();
    let id = rng.choice(flow.steps.keys()).unwrap().clone();
    template::rename(&mut flow, &[(id.clone(), id + "x")].into(), &Default::default()).unwrap();
    *written = json!(flow);
}

fn decides(step: &Value) -> bool {
    step["kind"] == "branch" || step["kind"] == "loop"
}

fn random_step(rng: &mut Rng, name: &str, can_call: bool, is_determined: bool) -> Value {
    let text = format!("{name} {{last}}");
    let has_room_inside = name.matches(INNER).count() < 2;
    match rng.usize(..15) {
        0 | 1 => json!({ "kind": "exec", "argv": [text], "retry": { "attempts": rng.u32(1..3) } }),
        2 => json!({ "kind": "prompt", "text": text }),
        3 => json!({ "kind": "agent", "text": text }),
        4 => json!({ "kind": "transform", "template": name }),
        // The count makes it too long a calculation for the machine itself.
        5 => json!({ "kind": "branch", "if": { "regex": rng.choice(["[0-7]$", "[0-7]$|x{999}"]) } }),
        6 => json!({ "kind": "checkpoint" }),
        7 => json!({ "kind": "send", "to": name, "text": text }),
        8 => json!({ "kind": "fanout", "text": text, "lanes": 2, "concurrency": rng.usize(1..3) }),
        9 => json!({ "kind": "exec", "argv": [HANG], "timeout": "5s" }),
        10 if can_call => json!({ "kind": "call", "flow": SUB }),
        10 | 11 => json!({ "kind": "loop", "max": rng.u32(1..3) }),
        12 if has_room_inside => random_block(rng, name, can_call, is_determined),
        _ => {
            let body = match rng.usize(..5) {
                3 | 4 if has_room_inside => random_block(rng, name, can_call, is_determined),
                0 if can_call => json!({ "kind": "call", "flow": SUB }),
                1 => json!({ "kind": "prompt", "text": format!("{name} {{item}}") }),
                _ => json!({ "kind": "exec", "argv": [format!("{name} {{item}}")] }),
            };
            json!({ "kind": "each", "items": "[1, 2, 3]", "concurrency": rng.usize(1..4), "collect": "settled", "do": body })
        }
    }
}

fn random_block(rng: &mut Rng, name: &str, can_call: bool, is_determined: bool) -> Value {
    let shape = Shape { most: 3, can_call, may_fail: !is_determined, is_determined };
    json!({ "kind": "block", "steps": random_steps(rng, &format!("{name}{INNER}"), shape) })
}

/// In a determined flow, only a sleep that counted as working time would reach the time-out.
fn random_timeout(rng: &mut Rng, step: &Value, is_determined: bool) -> Option<String> {
    match step["kind"].as_str().unwrap() {
        _ if step.get("timeout").is_some() || rng.usize(..3) > 0 => None,
        "exec" | "prompt" | "agent" if is_determined => Some("1h".into()),
        "exec" | "prompt" | "agent" | "checkpoint" | "call" | "block" | "each" | "fanout" | "wait"
            if !is_determined =>
        {
            Some(format!("{}ms", rng.u64(2..60)))
        }
        _ => None,
    }
}

#[derive(Clone, Copy)]
struct Shape {
    most: usize,
    can_call: bool,
    /// A sub-run that fails leaves it to chance how far its other arms have come.
    may_fail: bool,
    is_determined: bool,
}

fn random_flow(rng: &mut Rng, name: &str, most: usize, is_determined: bool) -> Value {
    let can_call = name != SUB;
    let steps = random_steps(rng, name, Shape { most, can_call, may_fail: can_call || !is_determined, is_determined });
    let mut flow = json!({ "name": name, "concurrency": rng.usize(1..5), "max_steps": 40, "steps": steps });
    for ending in Ending::ALL.map(Ending::id) {
        flow[ending] = match rng.usize(..6) {
            0 => json!({ "kind": "exec", "argv": [format!("{ending} {{{{ error.code | default('') }}}}")] }),
            1 => random_block(rng, &format!("{name}end"), can_call, is_determined),
            _ => continue,
        };
    }
    flow
}

/// Only a loop's `again` leads back. Loops that restart one another end at `max_steps`.
fn random_steps(rng: &mut Rng, name: &str, Shape { most, can_call, may_fail, is_determined }: Shape) -> Value {
    let count = rng.usize(1..=most);
    let mut steps = Map::new();
    for index in 0..count {
        let mut id = format!("{name}{index}");
        let mut step = random_step(rng, &id, can_call, is_determined);
        if step["kind"] == "send" && rng.usize(..3) > 0 {
            let wait = json!({ "kind": "wait", "for": id });
            step["next"] = json!(format!("{id}reply"));
            steps.insert(id.clone(), std::mem::replace(&mut step, wait));
            id += "reply";
        }
        if let Some(timeout) = random_timeout(rng, &step, is_determined) {
            step["timeout"] = json!(timeout);
        }
        if rng.usize(..6) == 0 && step["kind"] != "wait" {
            step["when"] = json!(rng.choice(["false", "last | tojson | length is odd", "last.output | default('')"]));
        }
        if rng.usize(..5) == 0 && ["exec", "call", "block", "each"].iter().any(|kind| step["kind"] == *kind) {
            step["track"] = json!(true);
        }
        let onward = |rng: &mut Rng| {
            let targets: BTreeSet<_> = (0..rng.usize(1..3)).map(|_| index + rng.usize(1..4)).collect();
            targets.range(..count).map(|later| format!("{name}{later}")).collect::<Value>()
        };
        match step["kind"].as_str().unwrap() {
            "branch" => {
                step["then"] = onward(rng);
                step["else"] = onward(rng);
            }
            "loop" => {
                step["again"] = json!(format!("{name}{}", rng.usize(index.saturating_sub(2)..=index)));
                step["exit"] = onward(rng);
            }
            _ => step["next"] = onward(rng),
        }
        match rng.usize(..10) {
            0 if may_fail => {}
            1 | 2 if index + 1 < count => step["error"] = json!(format!("{name}{}", index + 1)),
            _ => step["on_error"] = json!("continue"),
        }
        steps.insert(id, step);
    }
    steps.into()
}
