use serde_json::json;
use turnwise_machine::record::RunState;

use crate::world::*;

fn joined(step: &str) -> World {
    World::start(&format!(
        "steps:
           a: {{ kind: transform, expr: \"{{'x': 'old', 'only': 1}}\", next: [c, skip, b] }}
           b: {{ kind: transform, expr: \"dict(x='b', y='b', same=1)\", next: join }}
           c: {{ kind: transform, expr: \"dict(y='c', same=1)\", next: join }}
           skip: {{ kind: branch, if: always, then: join }}
           join: {{ {step} }}"
    ))
}

fn message(world: &World) -> &str {
    &world.run().reason.as_ref().unwrap().message
}

#[test]
fn last_has_what_the_arms_of_a_join_agree_on() {
    assert_eq!(joined("kind: transform, template: '{last.x}{{ last.same + 1 }}'").output(), json!({ "output": "b2" }));
    assert_eq!(joined("kind: output, pick: [x, same]").output(), json!({ "x": "b", "same": 1 }));
    for step in [
        "kind: agent, text: '{last.y}'",
        "kind: transform, template: '{last}'",
        "kind: transform, expr: last.y | default(0)",
        "kind: transform, expr: last | tojson",
        "kind: each, items: '[1]', do: { kind: transform, mappings: { y: last.y } }",
        "kind: output, pick: [y]",
    ] {
        let world = joined(step);
        assert!(message(&world).contains("through `up`: `up.b"), "{step}: {}", message(&world));
    }
}

#[test]
fn a_result_keeps_every_arm_unless_it_is_told_to_merge_them() {
    let both = json!({ "b": { "x": "b", "y": "b", "same": 1 }, "c": { "y": "c", "same": 1 } });
    assert_eq!(joined("kind: output").output(), both);
    assert_eq!(joined("kind: branch, if: always").output(), both);
    assert_eq!(joined("kind: output, from: [b, c]").output(), json!({ "x": "b", "y": "c", "same": 1 }));

    let ends = |step: &str| format!("start: [a, b]\nsteps: {{ a: {{ {step} }}, b: {{ {} }} }}", step.replace('1', "2"));
    assert_eq!(World::start(&ends("kind: transform, constants: { k1: 0 }")).output(), json!({ "k1": 0, "k2": 0 }));
    assert_eq!(World::start(&ends("kind: transform, expr: '[1]'")).output(), json!({ "a": [1], "b": [2] }));
    let mut world = World::start(&ends("kind: exec, command: 'true'"));
    (0..2).for_each(|_| drop(world.exit(0)));
    assert_eq!([&world.output()["a"]["exitCode"], &world.output()["b"]["exitCode"]], [0, 0]);
}

#[test]
fn a_missing_value_fails_its_step_before_anything_is_sent() {
    for step in [
        "kind: agent, text: '{last.nmae}'",
        "kind: agent, text: a, persona: '{last.nmae}'",
        "kind: fanout, text: '{last.nmae}'",
        "kind: checkpoint, note: '{last.nmae}'",
        "kind: branch, if: { contains: '{last.nmae}' }",
        "kind: transform, mappings: { a: last.nmae }",
        "kind: output, pick: [nmae]",
    ] {
        let world = World::start(&format!(
            "steps: {{ a: {{ kind: transform, expr: dict(name=1), next: b }}, b: {{ {step} }} }}"
        ));
        assert_eq!((world.reason(), world.effects.len()), ("missing-value", 0), "{step}");
        assert!(message(&world).contains("did you mean `name`?"), "{}", message(&world));
    }
}

#[test]
fn a_default_covers_the_first_round() {
    let world = World::start(
        "steps:
           write: { kind: transform, template: \"{{ up.review.note | default('') }}x\", next: review }
           review: { kind: transform, mappings: { note: last.output, gone: '{{ last.gone | default(omit) }}' }, next: more }
           more: { kind: loop, max: 2, again: write, exit: end }
           end: { kind: output, pick: [note, 'gone?'] }",
    );
    assert_eq!(world.output(), json!({ "note": "xxx" }));
}

#[test]
fn an_output_that_grows_too_deep_fails_its_step() {
    let world = World::start(
        "steps:
           wrap: { kind: each, items: '[1]', do: { kind: output }, next: keep }
           keep: { kind: output, pick: [results], next: more }
           more: { kind: loop, max: 70, again: wrap }",
    );
    let reason = world.runs[RUN].record.run.reason.clone().unwrap();
    assert_eq!((world.state(), reason.code.as_str()), (RunState::Error, "too-deep"));
    assert!(world.visits().filter_map(|visit| visit.output.as_ref()).all(|output| output.outline().depth <= 64));
}

#[test]
fn an_output_that_doubles_in_every_round_fails_its_step() {
    let world = World::start(
        "steps:
           twice: { kind: transform, expr: '[last, last]', next: more }
           more: { kind: loop, max: 60, again: twice }",
    );
    assert_eq!(world.runs[RUN].record.run.reason.clone().unwrap().code, "too-large");
}
