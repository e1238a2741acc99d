//! The snapshots around a step's work, through failures, pauses, stops and crashes.

use serde_json::{Value, json};
use turnwise_flow::{Fault, Words};
use turnwise_machine::{
    Effect, Event, Finished, WorkTreeJob,
    cache::{Found, Hit},
    host::{End, Operation},
    record::*,
};

use crate::world::*;

const AGENT: &str = "steps: [{ id: fix, kind: agent, text: Fix it }, { id: after, kind: exec, command: ls }]";

pub fn in_repository(yaml: &str) -> World {
    let mut world = World::default();
    let mut record = record(RUN, plan(vec![flow(yaml)]));
    record.run.tracks = true;
    world.launch(record, true);
    world
}

/// Answers the oldest effect, which must be about the files, and gives its job.
fn finish_job(world: &mut World, finished: Finished) -> WorkTreeJob {
    let Effect::WorkTree { id, job } = world.effects.remove(0) else { panic!("nothing is asked about the files") };
    world.tell(Event::Finished { id, finished });
    *job
}

pub fn answer_job(world: &mut World, answer: Value) -> WorkTreeJob {
    finish_job(world, Finished { output: Some(answer.into()), ..Finished::default() })
}

pub fn snapshot(world: &mut World, name: &str) {
    assert!(matches!(answer_job(world, json!(name)), WorkTreeJob::Snapshot { .. }));
}

fn snapshot_after(world: &mut World, name: &str) {
    let job = answer_job(world, json!({ "after": name, "files": ["a.txt"] }));
    assert!(matches!(job, WorkTreeJob::SnapshotAfter { .. }));
}

pub fn changes(world: &World) -> Value {
    json!(world.visits().next().unwrap().output)["changes"].clone()
}

#[test]
fn a_model_step_with_tools_is_recorded_before_the_next_step_starts() {
    let mut world = in_repository(AGENT);
    snapshot(&mut world, "one");
    world.reply(said("Done"));
    assert_eq!((world.path().as_str(), world.visit("fix").state), ("fix", VisitState::Running));
    snapshot_after(&mut world, "two");
    assert_eq!(changes(&world), json!({ "files": ["a.txt"], "snapshots": [{ "before": "one", "after": "two" }] }));
    world.exit(0);
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn other_steps_and_those_that_say_no_take_no_snapshot() {
    let flows = [
        "steps: [{ kind: agent, text: Hi, tools: [] }]",
        "steps: [{ kind: agent, text: Hi, track: false }]",
        "{ defaults: { track: false }, steps: [{ kind: each, items: [1], do: { kind: agent, text: Hi } }] }",
        "steps: [{ kind: block, track: false, steps: [{ kind: agent, text: Hi }] }]",
    ];
    for yaml in flows {
        let mut world = in_repository(yaml);
        world.reply(said("Done"));
        assert_eq!(world.state(), RunState::Done, "{yaml}");
    }
}

#[test]
fn a_step_goes_on_where_it_cannot_be_tracked_and_says_why() {
    let mut world = in_repository(AGENT);
    finish_job(&mut world, Fault::new("git-missing", Words::default()).into());
    world.reply(said("Done"));
    world.exit(0);
    assert_eq!((world.state(), changes(&world)), (RunState::Done, Value::Null));
    assert_eq!(world.visit("fix").untracked.as_ref().unwrap().code, "git-missing");
}

#[test]
fn items_that_work_side_by_side_are_recorded_together_once_all_have_ended() {
    let each = "steps: [{ id: all, kind: each, items: [1, 2], collect: first, do: [{ kind: agent, text: Hi }] }]";
    let mut world = in_repository(each);
    snapshot(&mut world, "one");
    world.reply(said("Done"));
    assert_eq!((world.cancelled.len(), world.effects.len()), (1, 1));
    world.reply(ended(End::Stopped));
    snapshot_after(&mut world, "two");
    assert_eq!((world.state(), &changes(&world)["files"]), (RunState::Done, &json!(["a.txt"])));
    assert_eq!(world.visit("all").tracking.as_ref().unwrap().together, None);
}

#[test]
fn a_pause_ends_a_stretch_and_a_resume_begins_another() {
    let mut world = in_repository(AGENT);
    snapshot(&mut world, "one");
    world.reply(ended(End::Stopped));
    snapshot_after(&mut world, "two");
    assert!(world.state() == RunState::Paused && world.machine.run(RUN).is_none());
    world.resume();
    snapshot(&mut world, "three");
    world.reply(said("Done"));
    snapshot_after(&mut world, "four");
    let stretches = json!([{ "before": "one", "after": "two" }, { "before": "three", "after": "four" }]);
    assert_eq!(changes(&world)["snapshots"], stretches);
}

#[test]
fn a_stopped_step_is_recorded_once_its_work_has_really_ended() {
    let mut world = in_repository(AGENT);
    snapshot(&mut world, "one");
    world.tell(Event::Stop { run: RUN.into() });
    assert_eq!(world.effects.len(), 1);
    world.reply(ended(End::Stopped));
    snapshot_after(&mut world, "two");
    let visit = world.visit("fix");
    assert_eq!((visit.state, visit.tracking.as_ref().unwrap().files), (VisitState::Cancelled, 1));
    assert!(world.machine.run(RUN).is_none());
}

#[test]
fn a_step_that_is_stopped_during_its_first_snapshot_lets_go_of_its_session() {
    const PROMPT: &str = "steps: [{ id: fix, kind: prompt, text: Fix it }]";
    let mut world = in_repository(PROMPT);
    world.tell(Event::Stop { run: RUN.into() });
    snapshot(&mut world, "one");
    snapshot_after(&mut world, "one");
    world.launch(record("next", plan(vec![flow(PROMPT)])), true);
    assert!(matches!(world.effects[..], [Effect::Operate { operation: Operation::Turn(_), .. }]));
}

#[test]
fn finished_work_is_not_done_again_after_a_crash_before_its_second_snapshot() {
    let mut world = in_repository(AGENT);
    snapshot(&mut world, "one");
    world.reply(said("Done"));
    world.crash();
    snapshot_after(&mut world, "two");
    assert_eq!((world.state(), world.visit("fix").state), (RunState::Paused, VisitState::Done));
    world.resume();
    world.exit(0);
    assert_eq!((world.state(), &changes(&world)["files"]), (RunState::Done, &json!(["a.txt"])));
}

#[test]
fn an_agent_whose_changes_were_undone_starts_a_new_conversation() {
    let mut world = in_repository("steps: [{ id: fix, kind: agent, text: Fix it, retry: 2, undo_on_error: true }]");
    snapshot(&mut world, "one");
    let Operation::Agent(first) = world.reply(failed("SERVER")) else { panic!("no agent") };
    snapshot_after(&mut world, "two");
    let WorkTreeJob::Merge { changes, .. } = answer_job(&mut world, json!({})) else { panic!("no undo") };
    assert_eq!(changes, [SnapshotPair { before: "two".into(), after: "one".into() }]);
    world.pass(600_000);
    snapshot(&mut world, "one");
    let (_, second) = world.agent();
    assert!(second.text == "Fix it" && !second.resume && second.child != first.child);
}

#[test]
fn a_failure_says_when_its_changes_could_not_be_undone_and_is_not_tried_again() {
    let mut world = in_repository("steps: [{ id: try, kind: exec, command: ls, retry: 3, undo_on_error: true }]");
    snapshot(&mut world, "one");
    world.exit(1);
    snapshot_after(&mut world, "two");
    finish_job(&mut world, Fault::new("merge-conflict", Words::verbatim("a.txt")).into());
    assert_eq!((world.state(), world.reason()), (RunState::Error, "exit-status"));
    assert!(world.run().reason.as_ref().unwrap().message.as_str().contains("not undone: a.txt"));
    assert_eq!(world.visit("try").tracking.as_ref().unwrap().undone, None);
}

#[test]
fn the_work_of_another_run_in_the_same_folder_is_noticed() {
    let mut world = in_repository(AGENT);
    snapshot(&mut world, "one");
    world.launch(record("other", plan(vec![flow("steps: [{ kind: exec, command: ls }]")])), true);
    assert_eq!(world.visit("fix").tracking.as_ref().unwrap().together, Some(Together::Runs));
}

#[test]
fn a_first_snapshot_that_was_cancelled_is_taken_when_the_run_goes_on() {
    let mut world = in_repository(AGENT);
    world.tell(Event::Stop { run: RUN.into() });
    assert_eq!(world.cancelled.len(), 1);
    finish_job(&mut world, Fault::new("cancelled", Words::default()).into());
    assert!(world.effects.is_empty() && world.visit("fix").untracked.is_none());
    world.resume();
    snapshot(&mut world, "one");
    assert_eq!(world.agent().1.text, "Fix it");
}

const UNDOING: &str = "
steps:
  - { id: plan, kind: exec, command: plan, next: fix }
  - { id: fix, kind: agent, text: Fix it, next: test }
  - { id: test, kind: exec, command: test, error: undo }
  - { id: undo, kind: exec, command: git restore ., next: stop }
  - { id: stop, kind: fail, message: Gave up }";

/// Fails the tests, has the next command change that file, and resumes.
fn resumed_after_a_change_of(file: &str, yaml: &str) -> World {
    let mut world = in_repository(yaml);
    world.exit(0);
    snapshot(&mut world, "one");
    world.reply(said("Done"));
    snapshot_after(&mut world, "two");
    world.exit(1);
    snapshot(&mut world, "two");
    world.exit(0);
    answer_job(&mut world, json!({ "after": "three", "files": [file] }));
    assert_eq!(world.state(), RunState::Error);
    world.resume();
    world
}

#[test]
fn a_resume_does_again_the_work_that_a_clean_up_has_taken_back() {
    let ending = "
steps: [{ id: plan, kind: exec, command: plan }, { id: fix, kind: agent, text: Fix it }, { id: test, kind: exec, command: test }]
on_failure: { kind: exec, command: git restore . }";
    for yaml in [UNDOING, ending] {
        let mut world = resumed_after_a_change_of("a.txt", yaml);
        snapshot(&mut world, "three");
        world.reply(said("Done"));
        snapshot_after(&mut world, "four");
        assert_eq!((world.exit(0).as_str(), world.state()), ("test", RunState::Done));

        let mut world = resumed_after_a_change_of("alerts.log", yaml);
        assert_eq!((world.exit(0).as_str(), world.state()), ("test", RunState::Done));
    }
}

#[test]
fn a_run_and_its_blocks_track_the_first_model_step_that_an_edit_adds() {
    let first = "{ id: first, kind: exec, command: ls }";
    let block = |steps: &str| format!("steps: [{{ id: all, kind: block, steps: [{steps}] }}]");
    let mut world = World::start(&block(first));
    let edited = plan(vec![flow(&block(&format!("{first}, {{ id: fix, kind: agent, text: Fix it }}")))]);
    world.tell(Event::Edit { run: RUN.into(), plan: edited });
    world.tell(Event::Track { run: RUN.into() });
    world.exit(0);
    snapshot(&mut world, "one");
}

#[test]
fn the_changes_of_an_item_from_the_cache_are_no_column_of_its_row() {
    let mut world = World::start(
        "steps: [{ kind: each, items: [1], cache: true, do: [{ kind: exec, command: ls }, { kind: transform, constants: { a: 2 } }] }]",
    );
    let hit = Hit {
        run: "earlier".into(),
        made_at: 0,
        model: None,
        judgement: None,
        saved: Saved::default(),
        output: vec![json!({ "a": 2 })],
        has_changes: true,
        changes: None,
        files: Vec::new(),
    };
    let Effect::Cache { id, .. } = world.effects.remove(0) else { panic!("nothing is asked of the cache") };
    let output = Some(json!(Found::Hit(hit.into())).into());
    world.tell(Event::Finished { id, finished: Finished { output, ..Finished::default() } });
    assert_eq!(world.output()["rows"], json!([{ "item": 1, "a": 2 }]));
}

#[test]
fn changes_come_last_in_an_output_that_had_its_own_as_they_do_after_a_hit_of_the_cache() {
    let mut world = World::start(
        "steps: [{ kind: block, track: true, steps: [{ kind: transform, expr: \"{'changes': 1, 'a': 2}\" }] }]",
    );
    snapshot(&mut world, "one");
    snapshot_after(&mut world, "two");
    assert!(world.output().as_object().unwrap().keys().eq(["a", "changes"]));
}
