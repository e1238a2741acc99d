//! A flow's `on_failure` and `finally`.

use serde_json::json;
use turnwise_machine::{Event, record::RunState};

use crate::world::*;

const FLOW: &str = "name: job
steps:
  - {id: build, kind: exec, argv: [build]}
  - {id: test, kind: exec, argv: [test]}
on_failure: {kind: exec, argv: [tell, '{error.step}', '{error.code}', '{up.test.exitCode}', '{last.exitCode}']}
finally:
  - {kind: exec, argv: [clean, '{{ error.step | default(\"none\") }}']}
  - {kind: exec, argv: [leave]}";

fn stop(world: &mut World) {
    world.steer(Event::Stop { run: RUN.into() }).unwrap();
}

fn exits(world: &mut World, codes: &[i32]) -> Vec<String> {
    codes.iter().map(|code| world.exit(*code)).collect()
}

#[test]
fn a_failed_run_ends_after_its_endings_and_resumes_at_its_failed_step() {
    let mut world = World::start(FLOW);
    assert_eq!(exits(&mut world, &[0, 7, 0, 0]), ["build", "test", "tell test exit-status 7 7", "clean test"]);
    assert_eq!(world.state(), RunState::Running);
    world.exit(0);
    assert_eq!((world.state(), world.reason()), (RunState::Error, "exit-status"));
    assert_eq!(world.run().culprit, Some(world.visit("test").id));

    world.resume();
    assert_eq!(exits(&mut world, &[0, 0, 0]), ["test", "clean none", "leave"]);
    assert_eq!((world.state(), &world.output()["output"]), (RunState::Done, &json!("test")));
    assert_eq!(world.path(), "build test");
}

#[test]
fn an_ending_that_fails_is_reported_and_hides_no_earlier_failure() {
    let mut world = World::start(FLOW);
    exits(&mut world, &[0, 0, 5]);
    assert_eq!((world.state(), world.output()), (RunState::Error, json!(null)));
    assert!(world.run().reason.as_ref().unwrap().message.contains("`finally` failed"));
    world.resume();
    assert_eq!(exits(&mut world, &[0, 0]), ["clean none", "leave"]);
    assert_eq!(world.state(), RunState::Done);

    let mut world = World::start(FLOW);
    exits(&mut world, &[0, 7, 8, 0, 0]);
    let reason = world.run().reason.as_ref().unwrap().message.to_string();
    assert!(reason.contains("exit 7") && reason.contains("`on_failure` failed too: exit 8"), "{reason}");

    let mut world = World::start("steps: [{kind: input}]\nfinally: {kind: exec, argv: [a], on_error: continue}");
    world.exit(1);
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn a_stop_runs_finally_once_its_commands_have_ended_and_a_second_ends_that() {
    let mut world = World::start(FLOW);
    stop(&mut world);
    assert_eq!((world.cancelled.len(), world.effects.len()), (1, 1));
    assert_eq!(exits(&mut world, &[143, 0, 0]), ["build", "clean none", "leave"]);
    assert_eq!((world.state(), world.reason()), (RunState::Stopped, ""));

    world.resume();
    assert_eq!(exits(&mut world, &[0, 0]), ["build", "test"]);
    stop(&mut world);
    assert_eq!((world.state(), world.cancelled.len()), (RunState::Running, 1));
    stop(&mut world);
    assert_eq!((world.state(), world.cancelled.len()), (RunState::Stopped, 2));
    world.exit(143);
    assert!(world.effects.is_empty() && world.machine.run(RUN).is_none());
}

#[test]
fn a_pause_runs_no_ending_and_a_stop_after_it_does_whatever_time_is_left() {
    let mut world = World::start(&format!("budget: {{time: 1s}}\n{FLOW}"));
    world.pass(2000);
    world.exit(0);
    assert_eq!((world.reason(), world.effects.len()), ("budget", 0));
    stop(&mut world);
    assert_eq!(exits(&mut world, &[0, 0]), ["clean none", "leave"]);
    assert_eq!(world.state(), RunState::Stopped);
}

#[test]
fn endings_that_a_restart_cuts_off_go_on_and_the_run_ends_as_it_was_to() {
    let mut world = World::start(FLOW);
    exits(&mut world, &[0, 7, 0, 0]);
    world.crash();
    assert_eq!(world.reason(), "interrupted");
    world.resume_as(&FLOW.replace("[leave]", "[go]"));
    assert_eq!(world.exit(0), "go");
    assert_eq!((world.state(), world.reason(), world.effects.len()), (RunState::Error, "exit-status", 0));

    // It had failed, and was waiting for its other arm.
    let mut world = World::start(
        "start: [a, b]
steps: {a: {kind: exec, argv: [a]}, b: {kind: exec, argv: [b]}}
on_failure: {kind: exec, argv: ['{error.step}']}",
    );
    world.exit(1);
    world.crash();
    world.resume();
    assert_eq!((world.exit(0), world.state()), ("a".to_owned(), RunState::Error));
}

#[test]
fn a_called_flow_cleans_up_before_its_caller_also_across_a_restart() {
    for caller in ["{kind: call, flow: job}", "{kind: each, items: [1], do: [{kind: call, flow: job}]}"] {
        let caller = format!("steps: [{caller}]\nfinally: {{kind: exec, argv: [outer]}}");
        let mut world = World::start_all(&[&caller, FLOW]);
        stop(&mut world);
        assert_eq!(exits(&mut world, &[143, 0]), ["build", "clean none"]);
        world.crash();
        assert_eq!((world.state(), world.effects.len()), (RunState::Paused, 0));
        world.resume();
        assert_eq!(exits(&mut world, &[0, 0]), ["leave", "outer"]);
        assert!(world.runs.values().all(|run| run.record.run.state.is_over()));
        assert_eq!(world.state(), RunState::Stopped);
    }
}

#[test]
fn a_caller_with_no_ending_has_not_stopped_until_the_called_flow_has() {
    let mut world = World::start_all(&["steps: [{kind: call, flow: job}]", FLOW]);
    world.crash();
    stop(&mut world);
    assert_eq!((world.exit(0), world.state()), ("clean none".to_owned(), RunState::Running));
    stop(&mut world);
    assert!(world.runs.values().all(|run| run.record.run.state == RunState::Stopped));
}

#[test]
fn finally_may_wait_for_a_person_and_runs_again_after_failed_items_are_retried() {
    let mut world = World::start(
        "steps: [{kind: each, items: [1, 2], collect: settled, do: {kind: exec, argv: ['{item}']}}]
finally: [{kind: checkpoint}, {kind: exec, argv: ['{up.each.failed.length}']}]",
    );
    exits(&mut world, &[0, 1]);
    world.crash();
    assert_eq!(world.state(), RunState::Waiting);
    world.approve(world.run().checkpoints[0].clone(), true).unwrap();
    assert_eq!((world.exit(0), world.run().failed_items), ("1".to_owned(), Some(1)));
    world.resume();
    assert_eq!(world.exit(0), "2");
    world.approve(world.run().checkpoints[0].clone(), true).unwrap();
    assert_eq!((world.exit(0), world.state()), ("0".to_owned(), RunState::Done));
}

#[test]
fn a_run_that_fails_while_paused_keeps_its_endings_until_it_goes_on() {
    let mut world = World::start("steps: [{kind: checkpoint}]\non_failure: {kind: exec, argv: [tell]}");
    world.load();
    world.pause();
    world.approve(world.run().checkpoints[0].clone(), false).unwrap();
    assert_eq!(world.state(), RunState::Paused);
    assert!(world.effects.is_empty());

    world.resume();
    assert_eq!(world.exit(0), "tell");
    assert_eq!(world.state(), RunState::Error);
}
