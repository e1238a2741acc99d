//! Work that ends while its run is stopped, paused, queued or let go of. The simulation found each of these.

use serde_json::json;
use turnwise_machine::{
    Effect, Event, Settings, WorkTreeJob,
    copy_jobs::{CopyJob, NewlyTaken, TakenCopy},
    host::Operation,
    record::{CopyState, RunState},
};

use crate::{
    tracking::{answer_job, changes, in_repository, snapshot},
    world::*,
};

/// Answers all that is asked. Work succeeds, also if it is only recalled.
fn settle(world: &mut World) {
    while let Some(effect) = world.effects.first() {
        match effect {
            Effect::WorkTree { job, .. } if matches!(**job, WorkTreeJob::Snapshot { .. }) => snapshot(world, "one"),
            Effect::WorkTree { .. } => {
                answer_job(world, json!({ "after": "two", "files": ["a.txt"] }));
            }
            Effect::Exec { .. } => {
                world.exit(0);
            }
            _ => {
                world.reply(said("Done"));
            }
        }
    }
}

fn give_copy(world: &mut World) -> WorkTreeJob {
    let first = Some(NewlyTaken { carried: Vec::new(), borrowed: Vec::new() });
    answer_job(world, json!(TakenCopy { path: "copy".into(), start: "one".into(), needs_setup: false, first }))
}

fn stop(world: &mut World) {
    world.steer(Event::Stop { run: RUN.into() }).unwrap();
}

#[test]
fn a_stopped_step_whose_work_turns_out_to_have_finished_gives_its_changes() {
    let mut world = in_repository("steps: [{ kind: agent, text: Fix it }]");
    snapshot(&mut world, "one");
    world.restart();
    stop(&mut world);
    settle(&mut world);
    world.resume();
    settle(&mut world);
    assert_eq!((world.state(), &changes(&world)["files"]), (RunState::Done, &json!(["a.txt"])));
}

#[test]
fn a_block_that_is_stopped_during_its_last_snapshot_keeps_its_changes() {
    let mut world = in_repository(
        "
steps: [{ kind: block, track: true, steps: [{ kind: exec, command: fix }] }, { kind: exec, command: test }]
finally: { kind: transform, template: Over }",
    );
    snapshot(&mut world, "one");
    world.exit(0);
    stop(&mut world);
    settle(&mut world);
    world.resume();
    settle(&mut world);
    assert_eq!((world.state(), &changes(&world)["files"]), (RunState::Done, &json!(["a.txt"])));
}

#[test]
fn a_run_that_is_let_go_of_during_a_recall_leaves_its_session_to_others() {
    const PROMPT: &str = "steps: [{ kind: prompt, text: Hi }]";
    let run = || RUN.to_owned();
    for event in [Event::Tick, Event::Stop { run: run() }, Event::Abandon { run: run() }] {
        let mut world = World::start(PROMPT);
        world.restart();
        world.machine.apply(world.now, Event::Reconcile { run: run() }).unwrap();
        world.tell(event);
        settle(&mut world);
        world.launch(record("other", plan(vec![flow(PROMPT)])), true);
        assert!(matches!(world.operation().1, Operation::Turn(_)));
    }
}

#[test]
fn a_tracked_group_is_cancelled_when_its_paused_run_fails() {
    let mut world = in_repository(
        "
start: [ask, all]
steps:
  ask: { kind: checkpoint }
  all: { kind: each, track: true, items: [1, 2], concurrency: 1, do: { kind: exec, command: fix } }",
    );
    snapshot(&mut world, "one");
    world.pause();
    world.exit(0);
    world.approve(world.run().checkpoints[0].clone(), false).unwrap();
    settle(&mut world);
    assert_eq!(world.state(), RunState::Error);
}

#[test]
fn a_run_that_fails_while_it_is_queued_keeps_its_endings_until_its_turn() {
    let mut world = World::start(
        "
queue: { limit: 1 }
start: [timed, other]
steps: { timed: { kind: checkpoint, timeout: 1m }, other: { kind: block, steps: [{ kind: checkpoint }] } }
finally: { kind: exec, command: tell }",
    );
    let reach_front = |world: &mut World| world.steer(Event::AtFront { run: RUN.into() }).unwrap();
    reach_front(&mut world);
    world.load();
    world.pause();
    world.resume();
    world.pass(60_000);
    assert!(world.state() == RunState::Queued && world.effects.is_empty());
    reach_front(&mut world);
    assert_eq!((world.exit(0).as_str(), world.state()), ("tell", RunState::Error));
    assert!(world.machine.run(RUN).is_none());
}

#[test]
fn a_run_lets_go_of_items_that_time_out_while_it_is_queued() {
    let mut world = World::start(
        "steps: [{ kind: each, timeout: 1m, on_error: continue, items: [1], do: [{ kind: exec, command: a }] }]",
    );
    world.configure(Settings { max_runs: 1, ..Settings::default() });
    world.pause();
    world.launch(record("other", plan(vec![flow("steps: [{ kind: exec, command: b }]")])), false);
    world.tell(Event::Resume { run: RUN.into(), plan: None, budget: None, immediate: false });
    world.pass(60_000);
    assert_eq!(world.state(), RunState::Queued);
    settle(&mut world);
    assert!(world.state().is_over() && world.machine.run(RUN).is_none());
}

#[test]
fn an_isolated_run_that_is_stopped_after_its_last_step_gives_its_changes_when_it_is_resumed() {
    let mut world = World::start("{ isolate: true, steps: [{ kind: transform, template: Hi }] }");
    give_copy(&mut world);
    stop(&mut world);
    settle(&mut world);
    assert_eq!(world.state(), RunState::Stopped);
    world.resume();
    settle(&mut world);
    assert_eq!((world.state(), &world.output()["changes"]["files"]), (RunState::Done, &json!(["a.txt"])));
}

#[test]
fn an_isolated_run_whose_steps_are_all_skipped_gives_empty_changes() {
    let mut world = World::start("{ isolate: true, steps: [{ kind: exec, command: fix, when: 'false' }] }");
    settle(&mut world);
    assert_eq!((world.state(), &world.output()["changes"]["files"]), (RunState::Done, &json!([])));
}

#[test]
fn a_stopped_call_keeps_its_copy_while_the_finally_inside_it_is_paused() {
    for is_stopped_again in [false, true] {
        let mut world = World::start_all(&[
            "steps: [{ id: fix, kind: call, flow: sub, isolate: true }]",
            "{ name: sub, steps: [{ kind: checkpoint }], finally: { kind: exec, command: tidy } }",
        ]);
        let copy = |world: &World| world.visit("fix").isolated.as_ref().unwrap().state;
        give_copy(&mut world);
        stop(&mut world);
        world.crash();
        settle(&mut world);
        assert_eq!((world.state(), copy(&world)), (RunState::Paused, CopyState::Ready));
        if is_stopped_again {
            stop(&mut world);
        } else {
            world.resume();
            assert_eq!(world.exit(0), "tidy");
        }
        settle(&mut world);
        assert_eq!((world.state(), copy(&world)), (RunState::Stopped, CopyState::Absent));
    }
}

/// Its last snapshot is under way.
fn stopped_twice_at_rest() -> World {
    let mut world = World::start(
        "{ isolate: true, steps: [{ kind: exec, command: fix }], finally: { kind: exec, command: tidy } }",
    );
    give_copy(&mut world);
    snapshot(&mut world, "one");
    stop(&mut world);
    world.crash();
    settle(&mut world);
    stop(&mut world);
    assert_eq!((world.state(), world.effects.len()), (RunState::Stopped, 1));
    world
}

#[test]
fn a_second_stop_of_a_paused_run_records_its_copy_and_gives_it_back() {
    let mut world = stopped_twice_at_rest();
    settle(&mut world);
    let run = world.run();
    assert_eq!((run.isolated.as_ref().unwrap().state, run.tracking.as_ref().unwrap().files), (CopyState::Absent, 1));
    assert!(world.machine.run(RUN).is_none());
}

#[test]
fn a_run_that_is_resumed_while_it_leaves_its_copy_takes_another_with_its_changes() {
    let mut world = stopped_twice_at_rest();
    world.resume();
    assert_eq!(world.effects.len(), 1);
    answer_job(&mut world, json!({ "after": "two", "files": ["a.txt"] }));
    let WorkTreeJob::Copy(CopyJob::Take(take)) = give_copy(&mut world) else { panic!("no copy is taken") };
    assert_eq!((take.former_holder.is_some(), take.earlier.len()), (true, 1));
}

#[test]
fn a_run_ends_only_after_it_has_given_back_the_copy_of_a_step_that_an_edit_has_replaced() {
    let mut world = World::start("steps: [{ id: fix, kind: agent, text: Fix it, isolate: true }]");
    give_copy(&mut world);
    world.crash();
    world.resume_as("steps: [{ id: fix, kind: transform, template: Hi }]");
    assert_eq!(world.state(), RunState::Running);
    settle(&mut world);
    let copy = world.runs[RUN].visits[0].visit.isolated.as_ref().unwrap().state;
    assert_eq!((world.state(), copy), (RunState::Done, CopyState::Absent));
}

#[test]
fn an_item_whose_run_was_loaded_while_queued_sets_up_its_new_copy_before_it_goes_on() {
    let mut world = World::start(
        "
queue: { limit: 1 }
steps: [{ kind: each, items: [1], isolate: { setup: install }, do: [{ kind: exec, command: fix }, { kind: checkpoint }] }]",
    );
    let reach_front = |world: &mut World| world.steer(Event::AtFront { run: RUN.into() }).unwrap();
    reach_front(&mut world);
    snapshot(&mut world, "one");
    give_copy(&mut world);
    world.exit(1);
    settle(&mut world);
    world.resume();
    reach_front(&mut world);
    snapshot(&mut world, "one");
    answer_job(
        &mut world,
        json!(TakenCopy { path: "new".into(), start: "one".into(), needs_setup: true, first: None }),
    );
    world.crash();
    world.resume();
    world.crash();
    reach_front(&mut world);
    assert_eq!(world.exit(0), "install");
}

#[test]
fn a_call_that_is_stopped_before_it_has_a_new_copy_runs_no_finally_in_its_old_one() {
    let mut world = World::start_all(&[
        "steps: [{ kind: call, flow: sub, isolate: true }]",
        "
name: sub
steps: [{ kind: each, items: [1], collect: settled, on_error: continue, do: { kind: exec, command: fix } }]
finally: { kind: exec, command: tidy }",
    ]);
    give_copy(&mut world);
    world.exit(1);
    settle(&mut world);
    assert_eq!(world.state(), RunState::Done);
    world.resume();
    stop(&mut world);
    assert!(!world.effects.iter().any(|effect| matches!(effect, Effect::Exec { .. })), "{:?}", world.effects);
    give_copy(&mut world);
    settle(&mut world);
    assert_eq!(world.state(), RunState::Stopped);
}

#[test]
fn a_stopped_run_is_kept_until_a_step_two_calls_down_has_given_its_copy_back() {
    let mut world = World::start_all(&[
        "steps: [{ kind: call, flow: outer }]",
        "{ name: outer, steps: [{ kind: call, flow: inner }] }",
        "{ name: inner, steps: [{ kind: each, items: [1], isolate: true, do: { kind: exec, command: fix } }] }",
    ]);
    snapshot(&mut world, "one");
    give_copy(&mut world);
    stop(&mut world);
    world.crash();
    settle(&mut world);
    let mut copies = world.runs.values().flat_map(|run| &run.visits).filter_map(|it| it.visit.isolated.as_ref());
    assert_eq!(copies.next().unwrap().state, CopyState::Absent);
}

#[test]
fn a_step_whose_failed_items_are_retried_uses_no_id_of_an_operation_again() {
    let mut world = World::start(
        "steps: [{ kind: each, track: true, collect: settled, items: [1, 2], do: { kind: exec, command: fix } }]",
    );
    let asked = |world: &World| match &world.effects[0] {
        Effect::WorkTree { id, .. } => id.clone(),
        other => panic!("{other:?}"),
    };
    let first = asked(&world);
    snapshot(&mut world, "one");
    world.exit(1);
    settle(&mut world);
    world.resume();
    assert_ne!(asked(&world), first);
}
