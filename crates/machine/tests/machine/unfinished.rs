//! Steps whose turn has ended while what it set going has not.

use turnwise_machine::{
    host::{End, GoalState, Notice, Operation, Report, Unfinished},
    record::*,
};

use crate::world::*;

const PROMPT: &str = "steps: { a: { kind: prompt, text: go } }";
const HALF_HOUR: u64 = 30 * 60_000;

fn leaving(left: Unfinished) -> Report {
    Report { unfinished: vec![left], ..said("I will report back") }
}

fn goal(state: GoalState) -> Report {
    leaving(Unfinished::Goal { id: "g".into(), state, reason: Some("No network".into()) })
}

#[test]
fn a_restart_that_cut_a_subagent_off_is_no_success_and_the_model_is_told() {
    let mut world = World::start(PROMPT);
    world.turn();
    world.crash();
    world.resume();
    world.reply(leaving(Unfinished::Subagent { id: "helper".into() }));
    let (op, turn) = world.turn();
    assert!(turn.text.starts_with("继续") && turn.text.contains("the subagent helper"));
    world.answer(&op, said("Fixed"));
    assert_eq!(world.output()["text"], "Fixed");
}

#[test]
fn a_pause_ends_a_goals_rounds_and_resuming_takes_them_up() {
    let mut world = World::start(PROMPT);
    let (op, _) = world.turn();
    world.pause();
    assert_eq!(world.wound_down, std::slice::from_ref(&op));
    world.answer(&op, goal(GoalState::Active));
    assert_eq!((world.state(), world.visit("a").state), (RunState::Paused, VisitState::Interrupted));
    world.resume();
    assert_eq!(world.turn().1.terms.unwrap().goal.as_deref(), Some("g"));
}

#[test]
fn a_failure_elsewhere_ends_a_goals_rounds() {
    let mut world =
        World::start("start: [a, b]\nsteps: { a: { kind: prompt, text: go }, b: { kind: exec, command: x } }");
    let (op, _) = world.turn();
    world.exit(1);
    assert_eq!(world.wound_down, std::slice::from_ref(&op));
    world.answer(&op, goal(GoalState::Active));
    assert_eq!((world.state(), world.visit("a").state), (RunState::Error, VisitState::Cancelled));
}

#[test]
fn a_goal_command_is_continued_after_a_crash_and_not_run_again() {
    let mut world = World::start("steps: { a: { kind: command, command: /goal Fix it } }");
    let (op, _) = world.operation();
    world.notice(Notice::GoalSet { op, goal: "g".into() });
    world.crash();
    world.resume();
    world.reply(Report { logged: false, ..ended(End::Interrupted) });
    assert!(matches!(world.operation().1, Operation::Turn(turn) if turn.terms.as_ref().unwrap().goal.is_some()));
}

#[test]
fn work_that_cannot_go_on_fails_or_pauses_with_its_cause() {
    for (outcome, state, code) in [
        (goal(GoalState::Blocked), RunState::Error, "goal-blocked"),
        (goal(GoalState::Stopped), RunState::Paused, "turn-stopped"),
        (leaving(Unfinished::Plan), RunState::Error, "plan-not-approved"),
    ] {
        let mut world = World::start(PROMPT);
        world.reply(outcome);
        assert_eq!((world.state(), world.reason()), (state, code));
    }
}

#[test]
fn work_that_keeps_ending_unfinished_is_not_continued_for_ever() {
    let mut world = World::start(PROMPT);
    for _ in 0..6 {
        world.reply(goal(GoalState::Active));
    }
    assert_eq!((world.reason(), world.effects.len()), ("work-unfinished", 0));
}

#[test]
fn a_slow_command_is_waited_for_until_the_timeout_or_half_an_hour_and_then_named() {
    for (timeout, limit) in [("", HALF_HOUR), (", timeout: 2h", 4 * HALF_HOUR)] {
        let mut world = World::start(&format!("steps: {{ a: {{ kind: agent, text: go{timeout} }} }}"));
        let (op, _) = world.agent();
        world.notice(Notice::WaitsForCommands { op: op.clone(), waits: true });
        world.pass(limit - 1);
        assert!(world.cancelled.is_empty());
        world.pass(1);
        assert_eq!(world.cancelled, std::slice::from_ref(&op));
        world.answer(&op, Report { end: End::Cancelled, ..leaving(Unfinished::Job { label: "npm start".into() }) });
        assert_eq!(world.reason(), "timeout");
        assert!(world.run().reason.as_ref().unwrap().message.contains("`npm start`"));
    }
}

#[test]
fn the_half_hour_does_not_run_while_the_model_works() {
    let mut world = World::start(PROMPT);
    let (op, _) = world.turn();
    world.notice(Notice::WaitsForCommands { op: op.clone(), waits: true });
    world.notice(Notice::WaitsForCommands { op, waits: false });
    world.pass(2 * HALF_HOUR);
    assert!(world.cancelled.is_empty());
}
