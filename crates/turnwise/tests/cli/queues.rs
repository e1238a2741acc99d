//! A flow that names a queue, where there is no Temporal or no permission.

use serde_json::json;

use crate::{played_host::Host, support::*};

const FLOW: &str = "
steps:
  - { id: first, kind: exec, command: echo first >> log }
  - { id: build, kind: exec, command: echo built >> log, runs_on: gpu }
";
/// It passes or fails every check, and sends nothing.
const NEVER_SENDS: &str = "steps: [{ id: build, kind: exec, command: make, runs_on: gpu, when: 'false' }]";
const UNAVAILABLE: &str = "runs on the queue `gpu`";
const NOT_ALLOWED: &str = "may not use the queue `gpu`";

/// With the settings for workers. No test here gets as far as using them.
fn configured(flow: &str) -> Place {
    let mut place = Place::new(flow);
    let files = format!("file://{}", place.path("files").display());
    place.env = vec![
        ("TURNWISE_TEMPORAL", "127.0.0.1:0".into()),
        ("TURNWISE_FILES", files),
        ("TURNWISE_WORKER", TURNWISE.into()),
    ];
    place
}

#[test]
fn without_temporal_it_is_refused_before_it_starts_wherever_the_step_is() {
    let place = Place::new(FLOW);
    place.run("run flow.yaml").fails("the step `build` of `flow`").fails("--local");
    let first = "{ kind: exec, command: echo first >> log }";
    let job = "{ id: inner, kind: exec, command: ls, runs_on: gpu }";
    for (flow, step) in [
        (format!("steps: [{first}, {{ kind: call, flow: flow }}]"), "`build` of `flow`"),
        (format!("steps: [{{ id: all, kind: each, items: [1], do: [{first}, {job}] }}]"), "`all.do.steps.inner`"),
        (format!("{{ steps: [{first}], finally: [{first}, {job}] }}"), "`finally.steps.inner`"),
        (format!("{{ defaults: {{ runs_on: gpu }}, steps: {{ only: {first} }} }}"), "`only`"),
    ] {
        place.write("other.yaml", flow);
        place.run("run other.yaml").fails(step);
    }
    assert_eq!((place.read("log"), place.run("runs --json").lines().len()), (String::new(), 0));
}

#[test]
fn a_rehearsal_and_a_test_need_no_temporal() {
    let place = Place::new(FLOW);
    assert!(place.run("run flow.yaml --dry-run").ok().stdout.contains("runs_on: gpu"));
    place.write("flow.test.yaml", "builds: { expect: { path: [first, build] } }");
    place.run("test flow.yaml").ok();
    assert_eq!(place.read("log"), "");
}

#[test]
fn local_runs_it_here_and_holds_for_the_runs_forks_and_edits() {
    let place = Place::new(FLOW);
    let run = id(&place.run("run flow.yaml --local --json").ok().line());
    place.run(&format!("fork {run} build")).ok();
    place.write("flow.yaml", format!("{FLOW}  - {{ id: more, kind: exec, command: echo more >> log, runs_on: gpu }}"));
    place.run(&format!("edit {run} flow.yaml")).ok();
    assert_eq!(place.read("log"), "first\nbuilt\nbuilt\nmore\n");
}

#[test]
fn a_resume_a_fork_or_an_edit_that_brings_a_queue_is_refused_too() {
    let place = Place::new(&FLOW.replace("echo built >> log, runs_on: gpu", "exit 1"));
    let run = id(&place.run("run flow.yaml --json").line());
    place.write("flow.yaml", FLOW);
    for line in [format!("fork {run} build --flow flow.yaml"), format!("resume {run} --flow flow.yaml")] {
        place.run(&line).fails(UNAVAILABLE);
        place.run(&format!("{line} --local")).ok();
    }
    assert_eq!(place.read("log"), "first\nbuilt\nbuilt\n");

    place.write("plain.yaml", "steps: [{ id: first, kind: exec, command: echo first >> log }]");
    let plain = id(&place.run("run plain.yaml --json").ok().line());
    place.run(&format!("edit {plain} flow.yaml")).fails(UNAVAILABLE);
}

#[test]
fn so_are_an_eval_and_a_trigger() {
    let place = Place::new(&format!("on: {{ every: 1h }}{FLOW}"));
    place.write("cases.csv", "n\n1\n");
    place.run("import flow.yaml").ok();
    for line in ["eval flow.yaml --cases cases.csv --expect true", "enable flow"] {
        place.run(line).fails(UNAVAILABLE);
        place.run(&format!("{line} --local")).ok();
    }
}

#[test]
fn a_triggers_run_is_paused_before_its_first_step_in_an_engine_without_temporal() {
    let mut place = configured(&format!("on: {{ every: 1h }}{FLOW}"));
    place.run("import flow.yaml").ok();
    place.run("enable flow").ok();
    place.env.clear();
    let _daemon = place.start("daemon");
    place.run("fire flow").ok();
    let run = place.run_that_is("paused");
    assert!(place.run(&format!("show {run}")).ok().stdout.contains(UNAVAILABLE));
    assert_eq!(place.read("log"), "");
}

#[test]
fn a_file_that_an_agent_can_write_needs_a_person_until_it_changes() {
    let mut place = configured("steps: [{ kind: call, flow: job }]");
    place.write(".turnwise/job.yaml", NEVER_SENDS);
    for flow in ["job", "flow.yaml"] {
        place.run(&format!("run {flow}")).fails(NOT_ALLOWED);
    }
    assert_eq!(place.run("allow-queues job").ok().stdout, "job may use gpu\n");
    let run = id(&place.run("run job --json").ok().line());
    place.run("run flow.yaml").ok();

    place.write(".turnwise/job.yaml", NEVER_SENDS.replace("make", "make install"));
    place.run("run job").fails(NOT_ALLOWED);
    place.run(&format!("fork {run} build --flow job")).fails(NOT_ALLOWED);
    place.run("run job --local").ok();
    place.env.push(("DSH_SHELL", "1".into()));
    place.run("allow-queues job").fails("allow queues");
}

#[test]
fn a_name_from_a_placeholder_must_be_among_those_that_the_person_gave() {
    let place = configured("");
    place.write(
        ".turnwise/job.yaml",
        "{ inputs: { q: {} }, steps: [{ kind: exec, command: ls, runs_on: '{input.q}' }] }",
    );
    place.run("run job -i q=cpu").fails("may not use the queue `{input.q}`");
    place.run("allow-queues job").fails("name each queue");
    place.run("allow-queues job cpu").ok();
    place.run("run job -i q=gpu").fails(NOT_ALLOWED);
}

#[test]
fn a_file_that_is_run_from_an_agents_shell_needs_a_person() {
    let mut place = configured(NEVER_SENDS);
    let run = id(&place.run("run flow.yaml --json").ok().line());
    place.env.push(("DSH_SHELL", "1".into()));
    place.run("run flow.yaml").fails(NOT_ALLOWED);
    place.run(&format!("fork {run} build --flow flow.yaml")).fails(NOT_ALLOWED);
    place.env.pop();
    place.run("allow-queues flow.yaml").ok();
    place.env.push(("DSH_SHELL", "1".into()));
    place.run("run flow.yaml").ok();
}

#[test]
fn a_persons_own_flow_needs_it_in_a_sandbox() {
    let place = configured("");
    let host = Host::start(&place);
    let cwd = place.path("");
    let set_mode = |mode| host.set_defaults(json!({ "cwd": cwd, "policy": { "mode": mode, "workspaceRoot": cwd } }));
    let target = json!({ "source": { "text": NEVER_SENDS } });
    let start = json!({ "target": target, "inputs": [{}], "origin": "page" });
    set_mode("danger-full-access");
    host.ask("run.start", start.clone());
    set_mode("workspace-write");
    assert!(host.reply_to("run.start", start.clone())["error"].to_string().contains(NOT_ALLOWED));

    let flows = host.ask("queues.list", json!({ "target": target }));
    host.ask("queues.allow", json!({ "key": flows[0]["key"], "queues": flows[0]["named"] }));
    host.ask("run.start", start);
}
