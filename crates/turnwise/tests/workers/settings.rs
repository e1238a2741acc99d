//! A setting that is missing or wrong is named, by the worker and by the engine.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::json;

use crate::{
    farm::{Farm, TEMPORAL, worker_program},
    support::{Done, eventually},
};

const FLOW: &str = "steps: { work: { kind: exec, runs_on: QUEUE, command: echo ran } }";

#[test]
fn a_worker_says_which_setting_is_missing_or_wrong() {
    let place = Farm::new().place("");
    let start = |args: &str, env: &[(&str, &str)]| {
        let mut worker = place.program(&worker_program());
        worker.args(args.split_whitespace()).env("HOME", place.path("")).envs(env.iter().copied());
        Done::from(worker.output().unwrap())
    };
    assert_eq!(start("--version", &[]).ok().stdout.trim(), concat!("turnwise-worker ", env!("CARGO_PKG_VERSION")));
    start("", &[]).fails("--queue QUEUE");
    assert!(start("--qeue a", &[("TURNWISE_LANG", "zh")]).stderr.contains("--help"));
    assert!(start("--help", &[("TURNWISE_LANG", "zh")]).ok().stdout.contains("从哪个队列领取作业"));
    start("--queue a:b", &[]).fails("is not the name of a queue");
    start("--queue a --jobs 0", &[]).fails("--jobs must be");
    start("--queue a", &[("TURNWISE_TEMPORAL", " ")]).fails("TURNWISE_TEMPORAL is not set");
    start("--queue a", &[("TURNWISE_TEMPORAL", ""), ("TURNWISE_LANG", "zh")]).fails("未设置 TURNWISE_TEMPORAL");
    start("--queue a", &[("TURNWISE_FILES", "")]).fails("TURNWISE_FILES is not set");
    start("--queue a", &[("TEMPORAL_NAMESPACE", "absent")]).fails("has no namespace `absent`");
    // The test's server speaks no TLS.
    start("--queue a", &[("TEMPORAL_TLS", "true")]).fails("cannot be reached");
}

#[test]
fn the_engine_says_which_setting_or_program_is_missing_or_wrong() {
    let place = Farm::new().place(FLOW);
    let run = |name: &str, value: &str| Done::from(place.command("run flow.yaml").env(name, value).output().unwrap());
    run("TURNWISE_WORKER", "no-such-program").fails("TURNWISE_WORKER names `no-such-program`");
    run("TURNWISE_WORKER", "true").fails("does not answer as turnwise-worker does");
    run("TURNWISE_FILES", "").fails("TURNWISE_FILES is not set");
    run("TURNWISE_HEARTBEAT", "soon").fails("TURNWISE_HEARTBEAT is `soon`");
    run("TEMPORAL_NAMESPACE", "absent").fails("has no namespace `absent`");

    let greeting = json!({ "id": 1, "result": { "protocol": 99, "version": "9.0.0" } });
    place.write("newer", format!("#!/bin/sh\nread hello; echo '{greeting}'; read end\n"));
    fs::set_permissions(place.path("newer"), fs::Permissions::from_mode(0o755)).unwrap();
    run("TURNWISE_WORKER", "./newer").fails("is turnwise-worker 9.0.0, which speaks protocol 99");
}

#[test]
fn a_worker_refuses_the_job_of_an_engine_with_another_protocol() {
    let farm = Farm::new();
    let worker = farm.worker(&[]);
    // The link of any run moves the workflow on.
    let idle = Farm::new().place(FLOW);
    let _waiting = idle.start("run flow.yaml");
    let ticket = json!({ "protocol": 99, "id": farm.queue, "queue": farm.queue, "heartbeat": "30s", "order": "new" });
    let mut start = TEMPORAL.cli();
    start.args(["workflow", "start", "--type", "turnwise-job", "--task-queue", "turnwise"]);
    Done::from(start.args(["--input", &ticket.to_string()]).output().unwrap()).ok();
    eventually("the refusal", || worker.log().contains("its engine speaks protocol 99").then_some(()));
}
