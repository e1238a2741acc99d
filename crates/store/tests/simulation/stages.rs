//! Gives some steps of a random flow an `isolate` or a `cache`.

use fastrand::Rng;
use serde_json::{Value, json};
use turnwise_flow::Ending;

use crate::{copies::SETUP, flows::Flows};

const ISOLATED_KINDS: [&str; 4] = ["agent", "fanout", "each", "call"];
const CACHED_KINDS: [&str; 7] = ["agent", "fanout", "each", "block", "call", "exec", "prompt"];

impl Flows {
    pub fn add_copies_and_caches(&mut self, rng: &mut Rng) {
        self.has_copies_and_caches = true;
        for flow in [&mut self.root, &mut self.sub] {
            if rng.usize(..4) == 0 {
                flow["isolate"] = random_isolation(rng);
            }
            for_each_step(flow, &mut |step| give_stages(step, rng));
        }
        self.drop_refused_caches();
    }

    /// Follows any other edit, which may have made a `cache` impossible.
    pub fn edit_copies_and_caches(&mut self, rng: &mut Rng) {
        for flow in [&mut self.root, &mut self.sub] {
            for_each_step(flow, &mut |step| {
                if rng.usize(..8) == 0 {
                    step.as_object_mut().unwrap().retain(|key, _| key != "isolate" && key != "cache");
                    give_stages(step, rng);
                }
            });
        }
        self.drop_refused_caches();
    }

    fn drop_refused_caches(&mut self) {
        let plan = self.plan();
        for flow in [&mut self.root, &mut self.sub] {
            for_each_step_or_item(flow, &mut |written, is_item| {
                if written.get("cache").is_none() {
                    return;
                }
                let step: turnwise_flow::Step = serde_json::from_value(written.clone()).unwrap();
                if step.why_not_cached(is_item, &|action, test| plan.reaches(action, test)).is_some() {
                    written.as_object_mut().unwrap().shift_remove("cache");
                }
            });
        }
    }
}

fn give_stages(step: &mut Value, rng: &mut Rng) {
    let kind = step["kind"].as_str().unwrap().to_owned();
    if ISOLATED_KINDS.contains(&kind.as_str()) && rng.bool() {
        step["isolate"] = random_isolation(rng);
    }
    if CACHED_KINDS.contains(&kind.as_str()) && rng.bool() {
        step["cache"] = json!(true);
    }
}

fn random_isolation(rng: &mut Rng) -> Value {
    if rng.bool() { json!(true) } else { json!({ "setup": format!("{SETUP} {}", rng.usize(..20)) }) }
}

fn for_each_step(flow: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    for_each_step_or_item(flow, &mut |step, _| visit(step));
}

/// Every step inside a flow or a step, with whether it is the `do` of an `each`.
fn for_each_step_or_item(outer: &mut Value, visit: &mut dyn FnMut(&mut Value, bool)) {
    for (key, value) in outer.as_object_mut().unwrap() {
        let steps: Vec<&mut Value> = match key.as_str() {
            "steps" => value.as_object_mut().unwrap().values_mut().collect(),
            key if key == "do" || Ending::ALL.iter().any(|ending| ending.id() == key) => vec![value],
            _ => continue,
        };
        for step in steps {
            visit(step, key == "do");
            for_each_step_or_item(step, visit);
        }
    }
}
