//! Deadlines that pass while no engine has the run.

use std::{thread::sleep, time::Duration};

use serde_json::json;

use crate::support::{Place, eventually};

const SHIP: &str = "ship: { kind: exec, command: echo > shipped }";

/// Runs `flow.yaml` up to its checkpoint, and ends the process. `ask.yaml` and `brief.yaml` are there to be called.
fn left_waiting(step: &str) -> (Place, String) {
    let place = Place::new(&format!("steps: {{ gate: {{ {step}, next: ship }}, {SHIP} }}"));
    place.write("ask.yaml", "steps: { ask: { kind: checkpoint } }");
    place.write("brief.yaml", "steps: { ask: { kind: checkpoint, timeout: 3s } }");
    place.run("import ask.yaml brief.yaml").ok();
    let started = place.start("run flow.yaml");
    let run = place.run_that_is("waiting");
    started.signal("TERM");
    started.finish();
    (place, run)
}

fn each_kind() -> [(Place, String); 4] {
    let left = [
        "kind: checkpoint, timeout: 3s",
        "kind: call, flow: brief",
        "kind: call, flow: ask, timeout: 3s",
        "kind: each, items: '[1]', do: { kind: call, flow: ask }, timeout: 3s",
    ]
    .map(left_waiting);
    sleep(Duration::from_secs(3));
    left
}

#[test]
fn a_checkpoint_cannot_be_approved_after_a_deadline_and_the_run_is_listed_as_failed() {
    for (place, run) in each_kind() {
        place.run(&format!("approve {run}")).fails("timed out");
        assert_eq!(place.run(&format!("show {run} --json")).line()["status"], "error");
        assert_eq!(place.read("shipped"), "");
    }
}

#[test]
fn an_answer_that_reaches_an_engine_after_a_deadline_is_refused() {
    for (place, run) in each_kind() {
        let mut engine = place.serve();
        let at = engine.ask("run.data", json!({ "id": run }))["run"]["checkpoints"][0].clone();
        let reply = engine.reply_to("run.answer", json!({ "id": at["run"], "visit": at["visit"], "approve": true }));
        assert_eq!(reply["error"]["data"]["code"], "not-waiting", "{reply}");
        let reason = &engine.ask("run.wait", json!({ "id": run }))["run"]["reason"];
        assert!(reason["message"].as_str().unwrap().contains("timed out"), "{reason}");
        assert_eq!(place.read("shipped"), "");
    }
}

#[test]
fn listing_runs_times_a_checkpoint_out_but_leaves_its_error_port_to_a_resume() {
    let (place, run) = left_waiting("kind: checkpoint, timeout: 3s, error: ship");
    assert_eq!(place.run_that_is("paused"), run);
    assert_eq!(place.read("shipped"), "");
    place.run(&format!("resume {run}")).ok();
    assert_eq!(place.read("shipped"), "\n");
}

#[test]
fn the_engine_in_dsh_keeps_the_deadline_of_a_run_that_a_terminal_left() {
    let (place, run) = left_waiting("kind: checkpoint, timeout: 3s");
    let mut engine = place.serve();
    engine.ask("host.hello", json!({ "profile": "web" }));
    let reason =
        eventually("the time-out", || engine.ask("run.data", json!({ "id": run }))["run"].get("reason").cloned());
    assert_eq!(reason["code"], "timeout");
}

#[test]
fn a_sleep_outlasts_its_terminal_and_keeps_its_end() {
    let mut place =
        Place::new("steps: [{ kind: sleep, until: '2999-01-01 09:00' }, { kind: exec, command: echo woke }]");
    place.env.push(("TZ", "CST-8".into()));
    let sleeping = place.start("run flow.yaml");
    let run = place.run_that_is("waiting");
    assert!(place.run(&format!("show {run}")).ok().stdout.contains("2999-01-01T09:00:00+08:00"));
    drop(sleeping);
    assert_eq!(place.run_that_is("paused"), run);

    place.write("short.yaml", "steps: [{ kind: sleep, for: 50ms }, { kind: exec, command: echo woke }]");
    assert_eq!(place.run(&format!("resume {run} --flow short.yaml --json")).ok().line()["output"]["output"], "woke");
}
