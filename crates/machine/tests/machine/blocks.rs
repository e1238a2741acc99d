//! Several steps for each item.

use serde_json::json;
use turnwise_machine::{
    Event, Fork, fork,
    host::Report,
    record::{RunState, Tokens},
};

use crate::world::*;

/// One item at a time, so that the order of the commands is plain.
fn two_steps(id: &str, verify: &str) -> String {
    format!(
        "name: two
steps:
  - {{id: base, kind: transform, template: B}}
  - id: {id}
    kind: each
    items: [x, y]
    concurrency: 1
    collect: settled
    do:
      - {{id: edit, kind: exec, argv: [edit, '{{item}}', '{{up.base.output}}']}}
      - {{id: verify, kind: exec, argv: [{verify}, '{{item}}', '{{up.edit.exitCode}}']}}
  - {{kind: transform, expr: 'up.{id}.results | map(attribute=\"output\", default=\"-\") | list'}}"
    )
}

fn exits(world: &mut World, codes: &[i32]) -> Vec<String> {
    codes.iter().map(|code| world.exit(*code)).collect()
}

#[test]
fn an_items_steps_see_their_own_values_and_the_outer_ones() {
    let world = World::start(
        "steps:
          - {id: transform, kind: transform, template: hidden}
          - {id: outer, kind: transform, constants: {n: 100}}
          - kind: each
            items: [[1, 2], [3]]
            do:
              - {kind: transform, expr: '{\"n\": last.n + index, \"fresh\": up.transform is undefined}'}
              - kind: each
                items: item
                do:
                  - {id: grow, kind: transform, expr: '(up.grow | default(0)) + item'}
                  - {kind: loop, max: 1, again: grow}
                  - {kind: transform, when: item != 2, expr: '[up.grow + up.outer.n, run.id]', id: sum}
              - {kind: transform, expr: '[up.transform, last.results]'}",
    );
    let (first, second) = (json!({ "n": 100, "fresh": true }), json!({ "n": 101, "fresh": true }));
    assert_eq!(world.output()["results"], json!([[first, [[102, RUN], 4]], [second, [[106, RUN]]]]));
}

#[test]
fn a_block_with_no_output_has_no_result_and_sees_that_last_failed() {
    let mut world = World::start(
        "steps:
          - {kind: exec, argv: [a], on_error: continue}
          - {kind: block, steps: [{kind: branch, if: last_failed, then: [], else: fail}, {kind: fail, message: m}]}
          - {kind: each, items: '[last.exitCode]', do: [{kind: input, when: item == 0}]}",
    );
    world.exit(3);
    assert_eq!(world.output()["results"], json!([null]));
}

#[test]
fn a_failed_item_is_retried_from_its_failed_step_under_an_edit_and_a_new_id() {
    let mut world = World::start(&two_steps("files", "verify"));
    assert_eq!(exits(&mut world, &[0, 1, 0, 0]), ["edit x B", "verify x 0", "edit y B", "verify y 0"]);
    assert_eq!((world.state(), world.run().failed_items), (RunState::Done, Some(1)));
    let each = world.visits().find(|record| record.visit.step == "files").unwrap();
    let failed = json!(each.output)["failed"][0].clone();
    assert_eq!(failed["output"]["exitCode"], 1);
    assert!(failed["error"]["message"].as_str().unwrap().contains("`verify`"), "{failed}");

    world.resume();
    assert_eq!(world.exit(1), "verify x 0");
    world.resume_as(&two_steps("renamed", "check"));
    assert_eq!(world.exit(0), "check x 0");
    assert_eq!((world.output(), world.run().failed_items), (json!(["check x 0", "verify y 0"]), None));
}

#[test]
fn an_item_goes_on_where_it_was_after_a_pause_a_stop_or_a_restart_also_in_a_call() {
    let inner = two_steps("files", "verify");
    let breaks: [fn(&mut World); 3] = [
        |world| {
            world.pause();
            world.crash();
        },
        |world| {
            world.tell(Event::Stop { run: RUN.into() });
            world.exit(143);
        },
        World::crash,
    ];
    for flows in [vec![&*inner], vec!["steps: [{kind: call, flow: two}]", &inner]] {
        for cut in breaks {
            let mut world = World::start_all(&flows);
            world.exit(0);
            cut(&mut world);
            assert!(!world.state().is_active());
            world.resume();
            assert_eq!(exits(&mut world, &[0, 0, 0]), ["verify x 0", "edit y B", "verify y 0"]);
            assert_eq!(world.output(), json!(["verify x 0", "verify y 0"]));
        }
    }
}

#[test]
fn an_edit_while_it_works_reaches_the_steps_that_have_not_started() {
    let edit =
        |world: &mut World, yaml: &str| world.tell(Event::Edit { run: RUN.into(), plan: plan(vec![flow(yaml)]) });
    let mut world = World::start(&two_steps("files", "verify"));
    edit(&mut world, &two_steps("files", "check"));
    assert_eq!(exits(&mut world, &[0; 4]), ["edit x B", "check x 0", "edit y B", "check y 0"]);

    // The `each` at work cannot take a `do` of another kind, so it goes on with the one that it had.
    let each = |body: &str| format!("steps: [{{kind: each, items: [x, y], concurrency: 1, do: {body}}}]");
    let mut world = World::start(&each("[{kind: exec, argv: [old, '{item}']}]"));
    edit(&mut world, &each("{kind: exec, argv: [new]}"));
    assert_eq!(exits(&mut world, &[0; 2]), ["old x", "old y"]);
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn a_fork_keeps_the_items_that_come_before_its_step() {
    let mut world = World::start(&two_steps("files", "verify"));
    exits(&mut world, &[0; 4]);
    let past = world.runs[RUN].clone();
    let at = |step: &str, id: &str| {
        fork(&past, record(id, past.record.plan.clone()), Fork { step: step.into(), visit: None, output: None })
            .unwrap()
    };
    world.launch(at("transform", "after"), true);
    assert_eq!(json!(world.runs["after"].record.output), world.output());
    assert!(world.effects.is_empty());
    world.launch(at("files", "anew"), true);
    assert_eq!(world.exit(0), "edit x B");
}

#[test]
fn each_item_waits_at_its_own_checkpoint_through_a_restart() {
    let mut world = World::start_all(&[
        "steps:
          - kind: each
            items: [1, 2]
            collect: settled
            do: [{kind: checkpoint, note: '{item}'}, {kind: call, flow: double, inputs: {n: item}}]",
        "{name: double, steps: [{kind: transform, expr: input.n * 2}]}",
    ]);
    world.crash();
    let waiting = world.run().checkpoints.clone();
    assert_eq!((world.state(), waiting.len()), (RunState::Waiting, 2));
    world.approve(waiting[1].clone(), true).unwrap();
    world.approve(waiting[0].clone(), false).unwrap();
    assert_eq!(world.output()["results"], json!([null, 4]));
}

#[test]
fn the_runs_budget_holds_for_the_steps_of_its_items() {
    let mut world = World::start(
        "budget: {tokens: 10}
steps: [{kind: each, items: [1], do: [{kind: agent, text: One}, {kind: agent, text: Two}]}]",
    );
    world.reply(Report { usage: [("p/m".to_owned(), Tokens { input: 20, output: 0, cached: 0 })].into(), ..said("1") });
    assert_eq!((world.reason(), world.run().usage.tokens, world.effects.len()), ("budget", 20, 0));
    let budget = Some(serde_json::from_value(json!({ "tokens": 100 })).unwrap());
    world.steer(Event::Resume { run: RUN.into(), plan: None, budget, immediate: true }).unwrap();
    world.reply(said("2"));
    assert_eq!(world.output()["results"][0]["output"], "2");
}
