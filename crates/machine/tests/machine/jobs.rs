//! Commands on workers, through restarts, pauses, stops, edits and forks.

use std::sync::Arc;

use serde_json::{Value, json};
use turnwise_flow::{Fault, Words};
use turnwise_machine::{
    Effect, Event, Finished, Fork, JobOrder, WorkTreeJob, cache::CacheJob, copy_jobs::CopyJob, record::*,
};

use crate::world::*;

const BUILD: &str = "steps: [{ id: build, kind: exec, command: make, runs_on: gpu }]";
const IN_BLOCK: &str = "steps: [{ id: all, kind: each, items: [1], do: [
  { id: build, kind: exec, command: make, runs_on: gpu }, { id: note, kind: transform, expr: '1' }] }]";

/// The only effect, which must be a job.
#[track_caller]
fn sent(world: &mut World) -> (String, JobOrder) {
    match (world.effects.remove(0), &world.effects[..]) {
        (Effect::Job { id, job }, []) => (id, *job),
        other => panic!("{other:?}"),
    }
}

fn moved(world: &mut World, id: &str, status: JobStatus) {
    world.tell(Event::JobMoved { id: id.into(), status });
}

/// Has a worker begin the job that was sent.
fn at_work(world: &mut World) -> String {
    let (id, _) = sent(world);
    moved(world, &id, JobStatus::Working { worker: "ada".into() });
    id
}

fn give(world: &mut World, id: &str, output: Value) {
    world.tell(Event::Finished {
        id: id.into(),
        finished: Finished { output: Some(output.into()), ..Finished::default() },
    });
}

fn succeed(world: &mut World, id: &str) {
    give(world, id, json!({ "exitCode": 0, "output": "made" }));
}

fn fail(world: &mut World, id: &str, code: &str) {
    world.tell(Event::Finished { id: id.into(), finished: Fault::new(code, Words::verbatim(code)).into() });
}

#[track_caller]
fn asked_to_cancel(world: &mut World) -> String {
    match world.effects.remove(0) {
        Effect::CancelJob { id } => id,
        other => panic!("{other:?}"),
    }
}

fn confirm(world: &mut World, id: &str) {
    world.tell(Event::Finished { id: id.into(), finished: Finished::default() });
}

fn trouble(world: &World) -> Option<&str> {
    Some(world.run().jobs.as_ref()?.trouble.as_ref()?.as_str())
}

fn stop(world: &mut World) {
    world.steer(Event::Stop { run: RUN.into() }).unwrap();
}

/// Answers the oldest effect, which must be about the files, and gives what it asked.
fn files(world: &mut World, answer: Value) -> WorkTreeJob {
    let Effect::WorkTree { id, job } = world.effects.remove(0) else { panic!("nothing is asked about the files") };
    give(world, &id, answer);
    *job
}

#[test]
fn a_job_is_on_disk_when_it_is_sent_and_its_visit_keeps_the_workers_name() {
    let mut world = World::start(BUILD);
    let (id, order) = sent(&mut world);
    assert_eq!((&*order.queue, order.only_find), ("gpu", false));
    assert_eq!(world.visit("build").open_job().unwrap().id, id);
    moved(&mut world, &id, JobStatus::Working { worker: "ada".into() });
    succeed(&mut world, &id);
    assert_eq!((world.state(), &world.run().jobs), (RunState::Done, &None));
    assert_eq!(world.visit("build").job.as_ref().unwrap().whereabouts().unwrap().as_str(), "on worker ada");
}

#[test]
fn the_outermost_run_says_that_no_worker_is_listening() {
    let mut world = World::start(IN_BLOCK);
    let (id, _) = sent(&mut world);
    moved(&mut world, &id, JobStatus::NoWorker);
    assert_eq!(trouble(&world), Some("no worker is listening on `gpu`"));
    moved(&mut world, &id, JobStatus::Working { worker: "ada".into() });
    assert_eq!(world.run().jobs, Some(OpenJobs { count: 1, trouble: None }));
    world.crash();
    assert_eq!(world.run().jobs, Some(OpenJobs { count: 1, trouble: None }));
}

#[test]
fn a_restart_finds_the_job_again_and_sends_it_only_if_it_may_never_have_arrived() {
    let mut world = World::start(BUILD);
    let (id, _) = sent(&mut world);
    for has_arrived in [false, true] {
        world.crash();
        assert_eq!((world.state(), world.effects.len(), world.cancelled.len()), (RunState::Paused, 0, 0));
        world.resume();
        let (again, order) = sent(&mut world);
        assert_eq!((&again, order.only_find), (&id, has_arrived));
        moved(&mut world, &id, JobStatus::Queued);
    }
    succeed(&mut world, &id);
    assert_eq!((world.state(), &world.output()["output"]), (RunState::Done, &json!("made")));
}

#[test]
fn an_engine_that_closes_leaves_the_job_working() {
    let mut world = World::start(BUILD);
    let id = at_work(&mut world);
    world.tell(Event::Abandon { run: RUN.into() });
    assert!(matches!(&world.effects[..], [Effect::LeaveJob { id: left }] if *left == id));
    assert!(world.cancelled.is_empty());
}

#[test]
fn a_dead_worker_fails_the_step_unless_it_has_a_retry_and_each_try_has_a_new_id() {
    let mut world = World::start(BUILD);
    let id = at_work(&mut world);
    fail(&mut world, &id, "worker-lost");
    world.pass(3_600_000);
    assert_eq!((world.reason(), world.effects.len()), ("worker-lost", 0));

    let mut world = World::start(&BUILD.replace("runs_on", "retry: 2, runs_on"));
    let first = at_work(&mut world);
    fail(&mut world, &first, "worker-lost");
    world.pass(60_000);
    let (second, order) = sent(&mut world);
    assert!(second != first && !order.only_find);
    succeed(&mut world, &first);
    assert_eq!(world.state(), RunState::Running);
}

#[test]
fn the_worker_keeps_the_time_out_and_the_step_around_it_bounds_the_wait() {
    let mut world = World::start(&BUILD.replace("runs_on", "timeout: 5s, runs_on"));
    assert_eq!(sent(&mut world).1.timeout.unwrap().millis, 5_000);
    world.pass(3_600_000);
    assert_eq!((world.state(), world.cancelled.len()), (RunState::Running, 0));

    let mut world = World::start(&IN_BLOCK.replace("items:", "timeout: 5s, items:"));
    let (id, _) = sent(&mut world);
    world.pass(5_000);
    assert_eq!(world.cancelled, [id]);
}

#[test]
fn a_pause_or_a_budget_withdraws_a_job_that_waits_at_no_cost_and_lets_one_at_work_finish() {
    let mut world = World::start(&format!("budget: {{ time: 5s }}\n{BUILD}"));
    let (id, _) = sent(&mut world);
    world.pass(6_000);
    assert_eq!((world.reason(), world.wound_down.first()), ("budget", Some(&id)));

    let mut world = World::start(BUILD);
    let (waiting, _) = sent(&mut world);
    world.pause();
    fail(&mut world, &waiting, "cancelled");
    assert_eq!((world.visit("build").state, &world.run().jobs), (VisitState::Interrupted, &None));
    world.resume();
    let working = at_work(&mut world);
    world.pause();
    assert_eq!((&world.wound_down[..], world.cancelled.len()), (&[waiting][..], 0));
    succeed(&mut world, &working);
    assert_eq!((world.visit("build").state, &world.visit("build").attempts), (VisitState::Done, &None));
}

#[test]
fn stopping_a_run_at_rest_cancels_its_job_and_a_resume_takes_the_result_if_it_had_finished() {
    for (flow, had_finished) in [(BUILD, true), (BUILD, false), (IN_BLOCK, true), (IN_BLOCK, false)] {
        let mut world = World::start(flow);
        let id = at_work(&mut world);
        world.crash();
        stop(&mut world);
        assert_eq!(asked_to_cancel(&mut world), id);
        assert!(world.machine.run(RUN).is_some(), "it is let go before the job is known to have ended");
        confirm(&mut world, &id);
        assert_eq!((world.state(), &world.run().jobs), (RunState::Stopped, &None));
        assert!(world.machine.run(RUN).is_none());

        world.resume();
        let (found, order) = sent(&mut world);
        assert_eq!((&found, order.only_find), (&id, true));
        // The answer to a cancel is not the job's.
        confirm(&mut world, &id);
        if had_finished {
            succeed(&mut world, &id);
        } else {
            fail(&mut world, &id, "cancelled");
            let (new, _) = sent(&mut world);
            assert_ne!(new, id);
            succeed(&mut world, &new);
        }
        assert_eq!(world.state(), RunState::Done);
    }
}

#[test]
fn a_job_that_had_finished_when_it_was_cancelled_at_rest_says_so_until_a_resume_takes_it() {
    let mut world = World::start(BUILD);
    let id = at_work(&mut world);
    world.crash();
    stop(&mut world);
    asked_to_cancel(&mut world);
    moved(&mut world, &id, JobStatus::Unmerged { worker: "ada".into(), finished: true });
    confirm(&mut world, &id);
    let whereabouts = world.visit("build").job.as_ref().unwrap().whereabouts().unwrap();
    assert!(whereabouts.as_str().contains("finished on worker ada") && world.run().jobs.is_none(), "{whereabouts}");
    world.resume();
    assert_eq!(sent(&mut world).0, id);
    succeed(&mut world, &id);
    assert_eq!(world.state(), RunState::Done);
}

#[test]
fn the_step_after_an_each_that_ends_early_waits_for_the_changes_of_the_cancelled_jobs() {
    let job = "{ kind: exec, command: make, runs_on: gpu }";
    for body in [job.to_owned(), format!("[{job}, {{ kind: transform, expr: '1' }}]")] {
        for ending in ["collect: first", "timeout: 5s, on_error: continue"] {
            let mut world = World::start(&format!(
                "steps: [{{ kind: each, items: [1, 2], {ending}, do: {body} }}, {{ kind: exec, command: tidy }}]"
            ));
            let Effect::Job { id: first, .. } = world.effects.remove(0) else { panic!("no job is sent") };
            let second = at_work(&mut world);
            succeed(&mut world, &first);
            world.pass(5_000);
            assert_eq!((&world.cancelled[..], world.effects.len()), (&[second.clone()][..], 0));
            fail(&mut world, &second, "cancelled");
            assert_eq!(world.exit(0), "tidy");
        }
    }
}

#[test]
fn an_edit_moves_a_job_for_which_no_worker_listens_and_leaves_any_other() {
    let as_item = "steps: [{ kind: each, items: [1], do: { kind: exec, command: make, runs_on: gpu } }]";
    for flow_text in [BUILD, IN_BLOCK, as_item] {
        for (status, moves) in [(JobStatus::NoWorker, true), (JobStatus::Queued, false)] {
            let mut world = World::start(flow_text);
            let (mut id, _) = sent(&mut world);
            moved(&mut world, &id, status);
            let plan = plan(vec![flow(&flow_text.replace("gpu", "cpu"))]);
            world.steer(Event::Edit { run: RUN.into(), plan }).unwrap();
            assert_eq!(world.cancelled.contains(&id), moves);
            if moves {
                fail(&mut world, &id, "cancelled");
                let (new, order) = sent(&mut world);
                assert_eq!(order.queue, "cpu");
                id = new;
            }
            succeed(&mut world, &id);
            assert_eq!(world.state(), RunState::Done);
        }
    }
}

#[test]
fn a_stop_that_cannot_reach_the_job_says_so_and_the_next_one_tries_again() {
    for flow in [BUILD, IN_BLOCK] {
        let mut world = World::start(flow);
        let id = at_work(&mut world);
        stop(&mut world);
        fail(&mut world, &id, "job-unreached");
        assert!(trouble(&world).unwrap().contains("may be at work"));
        stop(&mut world);
        assert_eq!(asked_to_cancel(&mut world), id);
        confirm(&mut world, &id);
        assert_eq!((world.state(), &world.run().jobs), (RunState::Stopped, &None));
        assert!(world.machine.run(RUN).is_none());
    }
}

#[test]
fn an_edit_of_the_command_cancels_a_job_at_rest_and_a_fork_leaves_it_alone() {
    let mut world = World::start(BUILD);
    let id = at_work(&mut world);
    world.crash();
    let at = Fork { step: "build".into(), visit: None, output: Some(json!("given")) };
    let fork = turnwise_machine::fork(&world.runs[RUN], record("f", plan(vec![flow(BUILD)])), at).unwrap();
    world.launch(fork, true);
    assert_eq!((world.effects.len(), &world.runs["f"].record.run.jobs), (0, &None));

    world.resume_as(&BUILD.replace("gpu", "cpu"));
    assert_eq!(asked_to_cancel(&mut world), id);
    let (new, order) = sent(&mut world);
    assert!(new != id && order.queue == "cpu");
}

#[test]
fn a_job_that_is_found_again_is_tracked() {
    let mut world = World::start(&BUILD.replace("runs_on", "track: true, runs_on"));
    files(&mut world, json!("one"));
    let id = at_work(&mut world);
    world.crash();
    files(&mut world, json!({ "after": "one", "files": [] }));
    world.resume();
    files(&mut world, json!("two"));
    assert_eq!(sent(&mut world).0, id);
    succeed(&mut world, &id);
    files(&mut world, json!({ "after": "three", "files": ["a.o"] }));
    assert_eq!(world.output()["changes"]["files"], json!(["a.o"]));
}

#[test]
fn a_copys_setup_goes_with_the_job_and_runs_here_only_for_steps_that_work_here() {
    let isolated = IN_BLOCK.replace("items:", "isolate: { setup: 'npm ci {secret.NPM}' }, items:");
    let mixed = isolated.replace("kind: transform, expr: '1'", "kind: exec, command: ls");
    for (flow, setup_here) in [(isolated, ""), (mixed, "npm ci {secret.NPM}")] {
        let mut world = World::start(&flow);
        files(&mut world, json!("base"));
        let first = json!({ "carried": [], "borrowed": [] });
        let taken = json!({ "path": "/copy", "start": "base", "needs_setup": false, "first": first });
        let WorkTreeJob::Copy(CopyJob::Take(take)) = files(&mut world, taken) else { panic!("no copy is taken") };
        assert_eq!(take.setup, setup_here);
        let (_, order) = sent(&mut world);
        assert_eq!((&*order.place.cwd, &*order.setup[0].shown), ("/copy", "npm ci {secret.NPM}"));

        let stored: Place = serde_json::from_value(json!(order.place)).unwrap();
        assert_eq!(stored.copy.unwrap().setup[0].env[0].1.secrets(), ["NPM"]);
    }
}

#[test]
fn the_cache_tells_queues_apart_and_leaves_out_this_machines_environment_and_a_workers_secrets() {
    let query = |fields: &str| {
        let mut world = World::start(&format!("steps: [{{ kind: exec, cache: true, {fields} }}]"));
        match world.effects.remove(0) {
            Effect::Cache { job, .. } => match *job {
                CacheJob::LookUp { query, .. } => Some((query.request, query.sees_environment)),
                other => panic!("{other:?}"),
            },
            _ => None,
        }
    };
    let [here, gpu, cpu] =
        ["''", "gpu", "cpu"].map(|queue| query(&format!("command: make, runs_on: {queue}")).unwrap());
    assert!(here.0 != gpu.0 && gpu.0 != cpu.0);
    assert_eq!((here.1, gpu.1), (true, false));
    assert_eq!(query("command: 'make {secret.KEY}', runs_on: gpu"), None);
}

#[test]
fn a_sandboxed_or_agent_written_flow_reaches_only_the_queues_that_it_was_allowed() {
    let start = |queue: &str, mode, is_by_agent: bool| {
        let yaml = "{ inputs: { q: {} }, steps: [{ kind: each, items: [1], do: [
          { kind: exec, command: make, runs_on: '{input.q}' }, { kind: transform, expr: '1' }] }] }";
        let mut unit = Unit::new(FlowLabel::default(), flow(yaml), !is_by_agent);
        unit.allowed_queues = vec!["gpu".into()];
        let mut record = record(RUN, Arc::new(Plan { units: [(String::new(), Arc::new(unit))].into() }));
        record.input = json!({ "q": queue }).into();
        record.run.place.policy = Some(Policy { mode, workspace_root: String::new() });
        let mut world = World::default();
        world.launch(record, true);
        let mut errors = world.runs.values().flat_map(|run| &run.visits).map(|record| &record.visit);
        let refusal = errors.rfind(|visit| visit.error.is_some()).and_then(|visit| visit.error.clone());
        assert_eq!(world.effects.len(), usize::from(refusal.is_none()));
        refusal.map(|fault| fault.code)
    };
    assert_eq!(start("gpu", SandboxMode::WorkspaceWrite, true), None);
    assert_eq!(start("prod", SandboxMode::FullAccess, false), None);
    assert_eq!(start("prod", SandboxMode::WorkspaceWrite, false).unwrap(), "queue-not-allowed");
    assert_eq!(start("prod", SandboxMode::FullAccess, true).unwrap(), "queue-not-allowed");
    assert_eq!(start(" ", SandboxMode::FullAccess, false).unwrap(), "invalid-value");
}
