//! Sleep, Ctrl-Z, and a store that another process holds.

use std::{process::Command, thread::sleep, time::Duration};

use rusqlite::Connection;
use serde_json::json;

use crate::support::{LOG, Place, Started, eventually};

/// Notes each start in `starts`, and ends once there is a file `go`.
const GATED: &str = "kind: exec, command: 'echo >> starts; until test -e go; do sleep 0.05; done'";

fn suspend(started: &Started, signal: &str) {
    started.signal(signal);
    let id = started.0.as_ref().unwrap().id().to_string();
    let state = || Command::new("ps").args(["-o", "stat=", "-p", &id]).output().unwrap().stdout;
    eventually("the suspension", || state().trim_ascii().starts_with(b"T").then_some(()));
}

fn hold_store(place: &Place) -> Connection {
    let store = place.store();
    store.execute_batch("BEGIN IMMEDIATE").expect("no other process holds the store");
    store
}

#[test]
fn a_command_that_ends_while_the_engine_sleeps_past_its_time_out_is_not_run_again() {
    let place = Place::new(&format!("steps: {{ a: {{ {GATED}, timeout: 6s, retry: 2 }} }}"));
    let started = place.start("run flow.yaml");
    place.written("starts");
    suspend(&started, "STOP");
    place.write("go", "");
    sleep(Duration::from_secs(8));
    started.signal("CONT");
    started.finish().ok();
    assert_eq!(place.read("starts"), "\n");
}

#[test]
fn sleep_uses_up_neither_a_time_out_nor_a_time_budget() {
    let steps = format!("steps: {{ a: {{ {GATED}, timeout: 6s, next: b }}, b: {{ kind: exec, command: 'true' }} }}");
    for options in ["--max-time 6s", "--batch batch.jsonl --max-time 6s"] {
        let place = Place::new(&steps);
        place.write("batch.jsonl", "{}\n{}\n");
        let started = place.start(&format!("run flow.yaml {options}"));
        place.written("starts");
        suspend(&started, "STOP");
        sleep(Duration::from_secs(8));
        started.signal("CONT");
        eventually("the waking", || place.read(LOG).contains("could not run").then_some(()));
        sleep(Duration::from_millis(300));
        place.write("go", "");
        started.finish().ok();
    }
}

#[test]
fn a_checkpoint_times_out_during_sleep() {
    let place = Place::new(&format!(
        "start: [work, ask]
steps:
  work: {{ {GATED} }}
  ask: {{ kind: checkpoint, timeout: 6s, error: late }}
  late: {{ kind: exec, command: echo > go }}"
    ));
    let started = place.start("run flow.yaml");
    place.written("starts");
    let run = place.run_that_is("running");
    suspend(&started, "STOP");
    sleep(Duration::from_secs(7));
    started.signal("CONT");
    eventually("the waking", || place.read(LOG).contains("could not run").then_some(()));
    place.run(&format!("approve {run} --visit 1")).fails("");
    started.finish().ok();
    assert_eq!(place.read("go"), "\n");
}

#[test]
fn ctrl_z_leaves_the_store_free_and_stop_says_why_it_cannot_reach_the_run() {
    let place = Place::new(
        "max_steps: 100000000
steps:
  work: { kind: transform, expr: '1', next: more }
  more: { kind: loop, max: 10000000, again: work }",
    );
    let started = place.start("run flow.yaml");
    let run = place.run_that_is("running");
    for _ in 0..15 {
        suspend(&started, "TSTP");
        drop(hold_store(&place));
        started.signal("CONT");
        sleep(Duration::from_millis(200));
    }
    // This one cannot be caught, and may well leave the store held.
    suspend(&started, "STOP");
    place.run(&format!("stop {run}")).fails("owner-unreachable").fails("`fg`").fails("Nothing was done");
    started.signal("CONT");
    assert_eq!(place.run_that_is("running"), run);
    eventually("the stop", || (place.run(&format!("stop {run}")).code == Some(0)).then_some(()));
    started.finish().fails("stopped");
}

#[test]
fn runs_wait_for_a_held_store_and_the_engine_still_answers() {
    let place = Place::new("");
    let (first, second) = (format!("{{ {GATED}, next: b }}"), "{ kind: exec, command: echo > second, timeout: 4s }");
    let target = json!({ "source": { "text": format!("steps: {{ a: {first}, b: {second} }}") } });
    let mut engine = place.serve();
    let request = json!({ "target": target, "inputs": [{}], "origin": "cli", "cwd": place.path("") });
    let run = json!({ "id": engine.ask("run.start", request)[0]["id"] });
    place.written("starts");
    engine.ask("host.hello", json!({ "profile": "web" }));

    let held = hold_store(&place);
    place.write("go", "");
    eventually("the wait", || place.read(LOG).contains("holds the store").then_some(()));
    // When another process ends, the engine looks for runs to take over.
    place.run("runs").ok();
    sleep(Duration::from_secs(5));
    assert_eq!(engine.ask("run.data", run.clone())["run"]["state"], "running");
    assert_eq!(place.read("second"), "", "nothing starts before it is on disk");

    drop(held);
    assert_eq!(engine.ask("run.wait", run)["run"]["state"], "done");
    assert_eq!(place.read("second"), "\n");
    assert!(!place.read(LOG).contains("cannot"), "{}", place.read(LOG));
}
