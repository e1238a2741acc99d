//! Many processes on one store.

use std::fs;

use crate::support::Place;

#[test]
fn sixty_commands_at_once_leave_no_files_behind() {
    let place = Place::new("steps: { a: { kind: transform, expr: '1' } }");
    place.run("runs").ok();
    place.write(".dsh/turnwise/engines/of-a-killed-process.pass", "");
    let all: Vec<_> = (0..60).map(|_| place.start("run flow.yaml")).collect();
    for started in all {
        started.finish().ok();
    }
    let left: Vec<_> = fs::read_dir(place.path(".dsh/turnwise/engines")).unwrap().collect();
    assert!(left.is_empty(), "{left:?}");
}

#[cfg(target_os = "linux")]
#[test]
fn an_engine_that_was_out_of_files_can_be_reached_again() {
    use crate::support::{LOG, eventually};

    let place = Place::new("steps: { a: { kind: exec, command: 'echo > begun; sleep 600' } }");
    let started = place.start("run flow.yaml");
    place.written("begun");
    let limit_files = |count: u32| {
        let id = started.0.as_ref().unwrap().id();
        let args = [format!("--pid={id}"), format!("--nofile={count}:")];
        assert!(place.program("prlimit").args(args).status().unwrap().success());
    };
    limit_files(3);
    let run = place.run_that_is("running");
    // The log takes a file too, so the failure is noted once it is over.
    place.run(&format!("stop {run}")).fails("owner-unreachable");
    limit_files(256);
    place.run(&format!("stop {run}")).ok();
    started.finish().fails("stopped");
    eventually("the entry", || place.read(LOG).contains("accept").then_some(()));
}
