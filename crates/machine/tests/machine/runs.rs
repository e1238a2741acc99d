use serde_json::json;
use turnwise_machine::{Event, Fork, Settings, fork, pins_from, record::*};

use crate::world::*;

#[test]
fn an_inner_loop_counts_anew_each_time_and_says_when_it_gave_up() {
    let world = World::start(
        "steps:
           a: { kind: input, next: inner }
           inner: { kind: loop, until: { contains: never }, max: 2, again: a, exhausted: outer }
           outer: { kind: loop, max: 1, again: a }",
    );
    assert_eq!(world.path(), "a inner a inner a inner outer a inner a inner a inner outer");
    assert_eq!((world.visit("inner").gave_up, world.visit("outer").gave_up), (Some(true), None));
}

#[test]
fn a_loop_whose_condition_never_holds_fails_until_it_is_given_more_rounds() {
    let flow = |max: u32| {
        format!(
            "steps:
               count: {{ kind: transform, expr: \"{{'n': last.n | default(0) + 1}}\", next: enough }}
               enough: {{ kind: loop, until: {{ expr: last.n == 4 }}, max: {max}, again: count, exit: ship }}
               ship: {{ kind: output }}"
        )
    };
    let mut world = World::start(&flow(1));
    assert_eq!((world.reason(), world.path().as_str()), ("loop-exhausted", "count enough count enough"));
    world.resume();
    assert_eq!(world.reason(), "loop-exhausted");
    world.resume_as(&flow(3));
    assert_eq!((world.output(), world.visit("enough").gave_up), (json!({ "n": 4 }), None));
}

#[test]
fn a_condition_that_fails_never_takes_the_way_of_one_that_held() {
    let path = |gate: &str| {
        let steps = "good: { kind: input }, bad: { kind: input }";
        World::start(&format!("steps: {{ gate: {{ on_error: continue, {gate} }}, {steps} }}")).path()
    };
    assert_eq!(path("kind: loop, until: { expr: 1 // 0 }, exit: good, exhausted: bad"), "gate bad");
    assert_eq!(path("kind: branch, if: { expr: 1 // 0, negate: true }, then: good, else: bad"), "gate bad");
}

#[test]
fn an_endless_cycle_ends_with_an_error() {
    let world = World::start("max_steps: 700\nsteps: { a: { kind: input, next: a } }");
    assert_eq!((world.state(), world.reason(), world.visits().count()), (RunState::Error, "step-budget", 701));

    let mut world = World::start("steps: { a: { kind: prompt, text: go, next: a } }");
    (0..100).for_each(|_| drop(world.reply(said("ok"))));
    assert_eq!((world.reason(), world.effects.len()), ("turn-budget", 0));
}

#[test]
fn a_failure_withdraws_waits_and_keeps_the_work_under_way() {
    let mut world = World::start(
        "start: [bad, slow, ask]
steps:
  bad: { kind: exec, command: bad }
  slow: { kind: exec, command: slow, next: later }
  ask: { kind: checkpoint }
  later: { kind: exec, command: later }",
    );
    world.exit(1);
    assert_eq!((world.state(), world.visit("ask").state), (RunState::Running, VisitState::Cancelled));
    world.exit(0);
    assert_eq!((world.state(), world.visit("slow").state, world.effects.len()), (RunState::Error, VisitState::Done, 0));

    world.resume();
    assert_eq!([world.exit(0), world.exit(0)], ["bad", "later"]);
    assert_eq!(world.visit("bad").attempts.as_ref().unwrap().len(), 1);
    assert_eq!(world.state(), RunState::Waiting);
}

#[test]
fn a_step_that_fails_early_is_seen_by_last_failed_and_hides_the_older_output() {
    let world = World::start(
        "steps:
           a: { kind: transform, template: FLOW-OK, next: b }
           b: { kind: exec, command: 'echo {input.gone}', on_error: continue, next: failed }
           failed: { kind: branch, if: last_failed, then: old }
           old: { kind: branch, if: { contains: FLOW-OK } }",
    );
    assert_eq!((world.visit("failed").decision, world.visit("old").decision), (Some(true), Some(false)));
}

#[test]
fn retries_back_off_on_timers_that_outlast_a_restart() {
    let mut world = World::start("steps: { a: { kind: exec, command: x, retry: { attempts: 3, backoff: 10s } } }");
    world.exit(1);
    world.pass(10_000);
    world.exit(1);
    world.crash();
    world.resume();
    world.pass(19_999);
    assert_eq!((world.effects.len(), &world.visit("a").hold), (0, &Some(Hold::Retry { at: 30_000 })));
    world.pass(1);
    world.exit(1);
    assert_eq!((world.state(), world.visit("a").attempts.as_ref().unwrap().len()), (RunState::Error, 2));
}

#[test]
fn a_time_out_cancels_the_command_and_fails_the_step() {
    let mut world = World::start("steps: { a: { kind: exec, command: x, timeout: 5s } }");
    world.pass(5_000);
    assert_eq!(world.cancelled.len(), 1);
    world.exit(143);
    assert_eq!(world.reason(), "timeout");
}

#[test]
fn a_checkpoint_outlasts_a_restart_and_counts_a_double_click_once() {
    let mut world =
        World::start("steps: { ask: { kind: checkpoint, timeout: 1h, next: a }, a: { kind: exec, command: x } }");
    world.crash();
    assert_eq!(world.state(), RunState::Waiting);
    let checkpoint = world.run().checkpoints[0].clone();
    world.approve(checkpoint.clone(), true).unwrap();
    world.approve(checkpoint.clone(), true).unwrap();
    assert_eq!(world.approve(checkpoint, false).unwrap_err().code, "already-answered");
    assert_eq!(world.effects.len(), 1);

    let mut world = World::start("steps: { ask: { kind: checkpoint, timeout: 1h } }");
    world.crash();
    world.pass(3_600_000);
    assert_eq!(world.reason(), "timeout");
}

#[test]
fn resuming_adopts_edits_to_what_has_not_finished() {
    let mut world = World::start("steps: { a: { kind: exec, command: a, next: b }, b: { kind: exec, command: b } }");
    world.pause();
    world.exit(0);
    assert_eq!((world.state(), world.effects.len()), (RunState::Paused, 0));
    world.resume_as(
        "steps:
           first: { kind: exec, command: first, next: a }
           a: { kind: exec, command: changed, next: new }
           new: { kind: exec, command: new, next: b }
           b: { kind: exec, command: edited }",
    );
    assert_eq!([world.exit(0), world.exit(0)], ["new", "edited"]);
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn resuming_goes_on_when_the_failed_step_or_the_start_was_removed() {
    let mut world =
        World::start("steps: { a: { kind: input, next: b }, b: { kind: input, next: bad }, bad: { kind: fail } }");
    world.resume_as(
        "steps: { x: { kind: exec, command: x, next: b }, b: { kind: input, next: c }, c: { kind: input } }",
    );
    assert_eq!((world.state(), world.path().as_str()), (RunState::Done, "a b c"));
}

#[test]
fn a_command_that_a_stop_cut_off_runs_again_if_the_run_is_resumed_at_once() {
    let mut world = World::start("steps: { a: { kind: exec, command: a } }");
    world.tell(Event::Stop { run: RUN.into() });
    assert_eq!(world.visit("a").state, VisitState::Cancelled);
    world.resume();
    assert_eq!(world.effects.len(), 1);
    world.exit(143);
    world.exit(0);
    assert_eq!(world.state(), RunState::Done);
}

const DIAMOND: &str = "steps:
  a: { kind: exec, command: a, next: [b, c] }
  b: { kind: exec, command: b, next: d }
  c: { kind: exec, command: c, next: d }
  d: { kind: exec, argv: [d, '{up.b.output}', '{up.c.output}'] }";

fn forked(step: &str, output: Option<serde_json::Value>, only: bool) -> World {
    let mut past = World::start(DIAMOND);
    (0..4).for_each(|_| drop(past.exit(0)));
    let mut record = record(RUN, past.runs[RUN].record.plan.clone());
    record.run.only = only.then(|| step.into());
    let mut world = World::default();
    world.launch(fork(&past.runs[RUN], record, Fork { step: step.into(), visit: None, output }).unwrap(), true);
    world
}

#[test]
fn a_fork_runs_only_what_lies_downstream() {
    let mut world = forked("b", None, false);
    assert_eq!([world.exit(0), world.exit(0)], ["b", "d b c"]);
    let mut world = forked("b", Some(json!({ "output": "edited" })), false);
    assert_eq!((world.exit(0).as_str(), world.state()), ("d edited c", RunState::Done));
    let mut world = forked("b", None, true);
    world.exit(0);
    assert_eq!((world.state(), &world.output()["output"]), (RunState::Done, &json!("b")));
}

#[test]
fn a_dry_run_has_no_effects_and_can_replay_a_past_run() {
    let mut past = World::start(DIAMOND);
    (0..4).for_each(|_| drop(past.exit(0)));
    let mut dry = record(RUN, past.runs[RUN].record.plan.clone());
    (dry.run.dry, dry.pins) = (true, pins_from(&past.runs[RUN].visits).unwrap().into());
    let mut world = World::default();
    world.launch(dry, true);
    assert_eq!((world.output(), world.effects.len()), (past.output(), 0));
    assert_eq!(json!(world.visits().last().unwrap().input)["command"], "d b c");
}

#[test]
fn the_queue_keeps_its_limits_and_its_order() {
    let mut world = World::default();
    world.configure(Settings { max_runs: 2, ..Default::default() });
    let single = plan(vec![flow("name: one\nqueue: { limit: 1 }\nsteps: { a: { kind: exec, command: single } }")]);
    let free = plan(vec![flow("steps: { a: { kind: exec, command: free } }")]);
    for (id, plan) in [("1", &single), ("2", &single), ("3", &free), ("4", &free)] {
        world.launch(record(id, plan.clone()), false);
    }
    assert_eq!(world.machine.awaited_lines(), ["flow one"]);
    world.tell(Event::AtFront { run: "1".into() });
    assert_eq!(world.effects.len(), 2, "a turn in its line gives a run no further place");
    world.launch(record("5", free), false);
    assert_eq!([(); 4].map(|()| world.exit(0)), ["free", "free", "single", "free"]);
    assert_eq!((world.effects.len(), world.machine.roots().count()), (0, 1));
    world.tell(Event::AtFront { run: "2".into() });
    assert_eq!(world.exit(0), "single");
    assert_eq!((world.machine.roots().count(), world.machine.next_timer()), (0, None));
}

#[test]
fn a_call_resumes_inside_its_sub_run_and_shows_its_checkpoints() {
    let sub = "name: sub\nsteps: { a: { kind: exec, command: a, next: b }, b: { kind: exec, command: b, next: ask }, ask: { kind: checkpoint } }";
    let mut world = World::start_all(&["steps: { go: { kind: call, flow: sub } }", sub]);
    world.exit(0);
    world.exit(1);
    assert_eq!((world.state(), world.reason()), (RunState::Error, "exit-status"));
    world.resume();
    assert_eq!(world.exit(0), "b");
    world.crash();
    assert_eq!(world.state(), RunState::Waiting);
    world.approve(world.run().checkpoints[0].clone(), true).unwrap();
    assert_eq!((world.state(), &world.output()["output"]), (RunState::Done, &json!("b")));
}

#[test]
fn stopping_a_paused_run_stops_its_sub_runs() {
    let sub = "name: sub\nsteps: { a: { kind: exec, command: a } }";
    let mut world = World::start_all(&["steps: { go: { kind: call, flow: sub } }", sub]);
    world.crash();
    world.steer(Event::Stop { run: RUN.into() }).unwrap();
    assert_eq!(world.runs.values().map(|run| run.record.run.state).collect::<Vec<_>>(), [RunState::Stopped; 2]);
}

#[test]
fn a_loop_that_was_left_by_another_edge_counts_anew_when_it_is_entered_again() {
    let world = World::start(
        "steps:
           enter: { kind: transform, next: work }
           work: { kind: transform, expr: \"{'n': (up.work.n | default(0)) + 1}\", next: leave }
           leave: { kind: branch, if: { expr: up.work.n == 2 }, then: outer, else: inner }
           inner: { kind: loop, max: 2, again: work }
           outer: { kind: loop, max: 1, again: enter }",
    );
    let rounds: Vec<_> =
        world.visits().filter(|record| record.visit.step == "inner").map(|record| record.visit.round).collect();
    assert_eq!(rounds, [1, 1, 2, 2].map(Some));
}
