use serde_json::json;
use turnwise_machine::{
    Event, Fork, fork,
    host::{End, Outcome, Report},
    record::*,
};

use crate::world::*;

fn statuses(world: &World) -> Vec<String> {
    let output = json!(world.visits().next().unwrap().output);
    output["lanes"].as_array().unwrap().iter().map(|lane| lane["status"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn each_collect_mode_judges_the_same_lanes_its_own_way() {
    for (collect, state) in
        [("all", RunState::Error), ("settled", RunState::Done), ("2", RunState::Done), ("3", RunState::Error)]
    {
        let mut world =
            World::start(&format!("steps: {{ f: {{ kind: fanout, text: go, lanes: 3, collect: {collect} }} }}"));
        for outcome in [said("a"), failed("SERVER"), said("c")] {
            world.reply(outcome);
        }
        assert_eq!(
            (world.state(), statuses(&world)),
            (state, vec!["done".into(), "failed".into(), "done".into()]),
            "{collect}"
        );
    }
}

#[test]
fn stragglers_are_cancelled_and_a_late_reply_changes_nothing() {
    let mut world = World::start("steps: { f: { kind: fanout, text: go, lanes: 2, collect: first } }");
    world.reply(said("quick"));
    assert_eq!(world.cancelled.len(), 1);
    world.reply(said("late"));
    assert_eq!(world.output()["text"], "## 1 (inherit) done\nquick\n\n## 2 (inherit) cancelled\n");
    assert_eq!(world.machine.roots().count(), 0);
}

#[test]
fn at_a_time_out_collect_is_judged_on_the_rest() {
    let mut world = World::start("steps: { f: { kind: fanout, text: go, lanes: 2, collect: settled, timeout: 1m } }");
    world.reply(said("a"));
    world.pass(60_000);
    assert_eq!((world.state(), statuses(&world)), (RunState::Done, vec!["done".into(), "timeout".into()]));
}

#[test]
fn a_lane_past_the_capacity_waits_for_a_place() {
    let mut world = World::start("steps: { f: { kind: fanout, text: go, lanes: 2 } }");
    let (first, _) = world.agent();
    world.reply(Report { logged: false, ..failed("ACTIVATION_LIMIT_REACHED") });
    assert!(world.effects.is_empty());
    world.answer(&first, said("a"));
    let (second, agent) = world.agent();
    world.answer(&second, said("b"));
    assert_eq!((agent.text.as_str(), world.state()), ("go", RunState::Done));
}

#[test]
fn a_bad_key_pauses_instead_of_failing_every_item() {
    let mut world = World::start(
        "steps: { e: { kind: each, items: range(50) | list, concurrency: 2, do: { kind: agent, text: go } } }",
    );
    world.reply(failed("AUTH"));
    world.reply(ended(End::Completed));
    assert_eq!((world.state(), world.reason(), world.effects.len()), (RunState::Paused, "account", 0));
    world.resume();
    assert_eq!(world.effects.len(), 2);
}

const EACH: &str = "steps:
  e: { kind: each, items: \"['a', 'b', 'c']\", collect: COLLECT, do: { kind: exec, argv: ['{item}'] }, next: after }
  after: { kind: transform, expr: last.failed | map(attribute='item') | list }";

#[test]
fn only_failed_items_run_again_whether_the_run_failed_or_was_done() {
    for (collect, state) in [("all", RunState::Error), ("settled", RunState::Done)] {
        let mut world = World::start(&EACH.replace("COLLECT", collect));
        for code in [0, 1, 0] {
            world.exit(code);
        }
        assert_eq!(world.state(), state);
        world.resume();
        assert_eq!((world.exit(0).as_str(), world.output(), world.path().as_str()), ("b", json!([]), "e after"));
        let again = Event::Resume { run: RUN.into(), plan: None, budget: None, immediate: true };
        assert_eq!(world.steer(again).unwrap_err().code, "nothing-to-resume");
    }
}

#[test]
fn ten_thousand_items_keep_their_order() {
    let world = World::start(
        "steps: { e: { kind: each, items: range(10000) | list, do: { kind: transform, expr: item * 2 } } }",
    );
    assert_eq!(world.output()["results"], json!((0..10_000).map(|n| n * 2).collect::<Vec<_>>()));
}

#[test]
fn each_item_has_a_session_of_its_own() {
    let mut world =
        World::start("steps: { e: { kind: each, items: '[1, 2]', do: { kind: prompt, text: 'n {item}' } } }");
    for session in ["x", "y"] {
        world.reply(Outcome::Opened { session: session.into() });
    }
    let turns = [world.turn().1, world.turn().1].map(|turn| format!("{} {}", turn.session, turn.text));
    assert_eq!(turns, ["x n 1", "y n 2"]);
}

#[test]
fn a_run_is_refused_more_items_than_its_limit_before_it_starts_them() {
    let inner = "{ kind: each, items: input.many, do: { kind: checkpoint }, concurrency: 1, collect: 0 }";
    let yaml = format!("steps: {{ e: {{ kind: each, items: range(11) | list, do: {inner} }} }}");
    let mut run = record(RUN, plan(vec![flow(&yaml)]));
    run.input = json!({ "many": vec![0; 100_000] }).into();
    let mut world = World::default();
    world.launch(run, true);
    assert_eq!(world.reason(), "quorum-missed");
    assert!(world.run().reason.as_ref().unwrap().message.contains("more than 1000000 items"));
}

#[test]
fn an_item_whose_sub_run_is_still_stopping_does_not_fail_when_the_run_is_resumed_and_paused() {
    let items = "steps: { e: { kind: each, items: '[1]', collect: settled, do: { kind: call, flow: sub } } }";
    for pieces_of_work in 0..6 {
        let mut world = World::start_all(&[items, "name: sub\nsteps: { a: { kind: agent, text: go } }"]);
        let (op, _) = world.agent();
        world.tell(Event::Stop { run: RUN.into() });
        world.machine.apply(0, Event::Resume { run: RUN.into(), plan: None, budget: None, immediate: true }).unwrap();
        for _ in 0..pieces_of_work {
            world.machine.work(0);
        }
        world.pause();
        world.answer(&op, ended(End::Cancelled));
        assert_eq!(world.state(), RunState::Paused, "{pieces_of_work}");

        world.resume();
        world.reply(said("done"));
        assert_eq!((world.state(), world.run().failed_items), (RunState::Done, None), "{pieces_of_work}");
    }
}

#[test]
fn stopping_a_fork_that_retries_its_items_leaves_the_past_runs_sub_runs_alone() {
    let items = "{ id: e, kind: each, items: '[1, 2]', collect: settled, do: { kind: call, flow: sub } }";
    let steps = format!("steps: [{items}, {{ id: b, kind: transform, template: end }}]");
    let mut world = World::start_all(&[&steps, "name: sub\nsteps: { a: { kind: exec, argv: [work] } }"]);
    world.exit(1);
    world.exit(0);
    let past = world.runs[RUN].clone();
    let at = Fork { step: "b".into(), visit: None, output: None };
    world.launch(fork(&past, record("f", past.record.plan.clone()), at).unwrap(), true);
    world.resume();

    let family = vec![world.runs["f"].clone()];
    let retry = Event::Resume { run: "f".into(), plan: None, budget: None, immediate: false };
    for event in [Event::Load { family }, retry] {
        world.machine.apply(0, event).unwrap();
    }
    world.tell(Event::Stop { run: "f".into() });
    assert!(world.cancelled.is_empty());
    world.exit(0);
    assert_eq!((world.state(), world.run().failed_items), (RunState::Done, None));
}
