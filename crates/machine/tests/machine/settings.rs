//! A flow's `defaults` and `text_file` in a run.

use turnwise_machine::record::{Plan, RunState};

use crate::world::*;

fn with_prompt(prompt: &str) -> String {
    format!(
        "defaults: {{ model: p/m, timeout: 5s }}
steps:
  - {{ id: all, kind: each, items: '[[1, 2]]', do: [{{ id: ask, kind: agent, text_file: ask.md }}] }}
files: {{ ask.md: '{prompt}' }}"
    )
}

#[test]
fn an_inner_step_is_sent_its_file_with_the_default_model_and_a_mended_file_after_a_resume() {
    let mut world = World::start(&with_prompt("Add{% for n in item %} {{n}}{% endfor %}"));
    let (id, agent) = world.agent();
    assert_eq!((&*agent.text, agent.choice.route.unwrap().name()), ("Add 1 2", "p/m".to_owned()));
    world.answer(&id, failed("INVALID_REQUEST"));
    assert_eq!(world.state(), RunState::Error);

    world.resume_as(&with_prompt("Sum {item}"));
    assert_eq!(world.agent().1.text, "Sum [1,2]");
    world.pass(5000);
    assert_eq!(world.cancelled.len(), 1);
}

#[test]
fn a_stored_plan_gives_its_flow_back_as_it_was_written() {
    let written = flow(&with_prompt("Go"));
    let stored: Plan = serde_json::from_value(serde_json::json!(plan(vec![written.clone()]))).unwrap();
    assert_eq!(stored.unit(Plan::ROOT).written(), written);
}
