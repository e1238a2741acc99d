use turnwise_flow::Effort;
use turnwise_machine::{Effect, Event, record::RunState};

use crate::world::*;

/// The step, after one that gives `n` and `wait`.
fn after_values(step: &str) -> String {
    format!("steps: [{{ id: v, kind: transform, constants: {{ n: 2, wait: 3s, word: soon }} }}, {{ id: a, {step} }}]")
}

#[test]
fn a_time_out_and_a_backoff_come_from_values() {
    let mut world = World::start(&after_values("kind: checkpoint, timeout: '{up.v.n}s'"));
    world.pass(1999);
    assert_eq!(world.state(), RunState::Waiting);
    world.crash();
    world.pass(1);
    assert_eq!(world.reason(), "timeout");

    let mut world = World::start(&after_values("kind: exec, command: x, retry: { backoff: '{up.v.wait}' }"));
    world.exit(1);
    world.pass(2999);
    assert!(world.effects.is_empty());
    world.pass(1);
    world.exit(0);
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn a_loop_and_an_each_take_their_counts_from_values() {
    let world = World::start(&after_values("kind: loop, max: '{{ up.v.n * 3 / 2 }}', again: v"));
    assert_eq!(world.visits().filter(|record| record.visit.step == "v").count(), 4);

    let each = "kind: each, items: 'range(5)', concurrency: '{last.n}', do: { kind: exec, command: x }";
    assert_eq!(World::start(&after_values(each)).effects.len(), 2);
}

#[test]
fn each_item_has_its_own_time_out() {
    let each = "kind: each, items: '[1, 5]', collect: settled, do: { kind: checkpoint, timeout: '{item}s' }";
    let mut world = World::start(&after_values(each));
    world.pass(1000);
    let timed_out: Vec<_> = world.runs[RUN].visits.iter().filter(|record| record.visit.error.is_some()).collect();
    assert_eq!(timed_out.iter().map(|record| record.visit.index).collect::<Vec<_>>(), [Some(0)]);
}

#[test]
fn a_value_that_the_field_cannot_take_fails_the_step_before_it_starts() {
    for (step, why) in [
        ("kind: exec, command: x, timeout: '{up.v.word}'", "`{up.v.word}` gives `soon`"),
        ("kind: exec, command: x, timeout: '{up.v.n}'", "such as 90s"),
        ("kind: fanout, text: x, concurrency: '{{ up.v.n - 2 }}'", "more than 0"),
        ("kind: loop, max: '{{ 0 - up.v.n }}', again: v", "gives `-2`"),
    ] {
        let world = World::start(&after_values(step));
        assert_eq!((world.reason(), world.effects.len()), ("invalid-value", 0), "{step}");
        assert!(world.visit("a").error.as_ref().unwrap().message.contains(why), "{step}");
    }
}

#[test]
fn a_long_expression_in_a_count_is_worked_out_aside_and_only_once() {
    let width = "{{ up.v.n if range(99999) | list | sum else 1 }}";
    let each = format!("kind: each, items: 'range(3)', concurrency: '{width}', do: {{ kind: exec, command: x }}");
    let mut world = World::start(&after_values(&each));
    let Effect::Calculate { id, action, operands } = world.effects.remove(0) else { panic!("no calculation") };
    world.tell(Event::Calculated { id, result: action.calculate(&operands, Effort::Full) });
    assert_eq!(world.effects.len(), 2);
    for _ in 0..3 {
        world.exit(0);
    }
    assert_eq!(world.state(), RunState::Done);
}
