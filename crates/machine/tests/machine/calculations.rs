use serde_json::json;
use turnwise_flow::Effort;
use turnwise_machine::{Effect, Event, record::RunState};

use crate::world::*;

const LONG_SUM: &str = "{ kind: transform, expr: 'range(99999) | list | sum' }";

fn flow_of(step: &str) -> String {
    format!("steps: {{ text: {{ kind: transform, expr: \"'a' * 60\", next: long }}, long: {step} }}")
}

/// Takes the one calculation that is asked for, and gives its answer.
fn work_out(world: &mut World) -> Event {
    let Effect::Calculate { id, action, operands } = world.effects.remove(0) else { panic!("no calculation") };
    Event::Calculated { id, result: action.calculate(&operands, Effort::Full) }
}

#[test]
fn another_run_finishes_while_a_long_calculation_is_under_way() {
    for (step, ending) in [
        (LONG_SUM, ""),
        ("{ kind: transform, expr: \"['x' * 1000000] * 1000\" }", "too-large"),
        ("{ kind: branch, if: { expr: \"([range(99999)] * 99999) | map('sum') | sum\" } }", "expression-too-slow"),
        (r"{ kind: branch, if: { regex: '^(a+)+\1(?!a|$)' } }", "pattern-too-slow"),
        ("{ kind: each, items: '[range(99999) | list | sum]', do: { kind: input } }", ""),
    ] {
        let mut world = World::start(&flow_of(step));
        world.launch(record("other", plan(vec![flow("steps: { a: { kind: transform, expr: 1 + 1 } }")])), true);
        assert_eq!(
            (world.state(), world.runs["other"].record.run.state),
            (RunState::Running, RunState::Done),
            "{step}"
        );

        let answer = work_out(&mut world);
        world.tell(answer);
        assert_eq!((world.state().is_over(), world.reason()), (true, ending), "{step}");
    }
}

#[test]
fn a_time_out_ends_a_long_calculation() {
    let mut world = World::start(&flow_of(&LONG_SUM.replace('}', ", timeout: 1s }")));
    world.pass(1000);
    assert_eq!((world.reason(), world.cancelled.len()), ("timeout", 1));
}

#[test]
fn a_calculation_from_before_an_edit_is_not_used() {
    let mut world = World::start(&flow_of(LONG_SUM));
    let late = work_out(&mut world);
    world.pause();
    world.resume_as(&flow_of(&LONG_SUM.replace("sum", "sum * 0")));
    world.tell(late);
    assert_eq!(world.state(), RunState::Running);

    let answer = work_out(&mut world);
    world.tell(answer);
    assert_eq!(world.output(), json!(0));
}

#[test]
fn a_long_expression_in_text_is_worked_out_aside_and_within_the_same_limits() {
    let agent = |text: &str| flow_of(&format!("{{ kind: agent, text: \"{text}\" }}"));
    let mut world = World::start(&agent("{{ last | length }} {{ range(last | length * 1000) | list | sum }}"));
    let answer = work_out(&mut world);
    world.tell(answer);
    assert_eq!(world.agent().1.text, "60 1799970000");

    let mut world = World::start(&agent("{{ ([range(last | length * 1000)] * 99999) | map('sum') | sum }}"));
    let answer = work_out(&mut world);
    world.tell(answer);
    assert_eq!((world.reason(), world.effects.len()), ("expression-too-slow", 0));
}
