//! What becomes of one job when a part dies or is out of reach.

use std::{fs, process::Command};

use turnwise_testkit::servers::Temporal;

use crate::{
    farm::{Farm, TEMPORAL},
    jobs::{Gate, WAITING, job_becomes, signal, visit},
    support::{Done, Started, all_end, eventually},
};

fn impatient(mut farm: Farm) -> Farm {
    farm.env.push(("TURNWISE_HEARTBEAT", "5s".into()));
    farm
}

/// The id of the engine's `link` child.
fn link_of(engine: &Started) -> u32 {
    let parent = engine.0.as_ref().unwrap().id().to_string();
    eventually("the link", || {
        let listed = Done::from(Command::new("ps").args(["-A", "-o", "pid=,ppid=,args="]).output().unwrap()).stdout;
        let mut rows = listed.lines().map(|row| row.split_whitespace().collect::<Vec<_>>());
        rows.find(|row| row.get(1) == Some(&&*parent) && row.contains(&"link"))?[0].parse().ok()
    })
}

#[test]
fn a_job_outlasts_its_link_its_engine_and_temporals_memory_and_runs_once() {
    let (farm, gate) = (Farm::new(), Gate::new());
    let worker = farm.worker(&[]);
    let place = gate.place(&farm, WAITING);
    let started = place.start("run flow.yaml");
    let run = place.run_that_is("running");
    let job = job_becomes(&place, &run, "work", "working")["id"].as_str().unwrap().to_owned();
    gate.0.written("pids");

    let first = link_of(&started);
    signal(first, "KILL");
    all_end(&first.to_string());
    let second = link_of(&started).to_string();
    drop(started);
    all_end(&second);

    gate.0.write("go", "");
    eventually("the end of the job", || worker.log().contains(": done").then_some(()));
    Done::from(TEMPORAL.cli().args(["workflow", "delete", "--workflow-id", &job]).output().unwrap()).ok();
    place.run(&format!("resume {run}")).ok();
    assert_eq!(place.read("made.txt"), "begun\nfinished\n");
    assert_eq!(gate.0.read("starts"), "start\n");
}

#[test]
fn stopping_a_run_whose_engine_has_died_ends_its_job() {
    let (farm, gate) = (Farm::new(), Gate::new());
    let _worker = farm.worker(&[]);
    let place = gate.place(&farm, WAITING);
    let started = place.start("run flow.yaml");
    let pids = gate.0.written("pids");
    drop(started);
    let run = place.run_that_is("paused");
    place.run(&format!("stop {run}")).ok();
    all_end(&pids);
    assert!(place.run(&format!("show {run}")).stdout.contains("and its changes were not taken"));
}

#[test]
fn a_job_that_finished_before_the_stop_of_a_run_at_rest_says_so_and_a_resume_takes_it() {
    let (farm, gate) = (Farm::new(), Gate::new());
    let worker = farm.worker(&[]);
    let place = gate.place(&farm, WAITING);
    let started = place.start("run flow.yaml");
    gate.0.written("pids");
    drop(started);
    gate.0.write("go", "");
    eventually("the end of the job", || worker.log().contains(": done").then_some(()));
    let run = place.run_that_is("paused");
    place.run(&format!("stop {run}")).ok();
    assert!(place.run(&format!("show {run}")).stdout.contains("its command had finished on worker"));
    place.run(&format!("resume {run}")).ok();
    assert_eq!([place.read("made.txt"), gate.0.read("starts")], ["begun\nfinished\n", "start\n"]);
}

#[test]
fn deleting_a_run_whose_job_cannot_be_cancelled_says_so() {
    let (farm, gate) = (Farm::new(), Gate::new());
    let mut place = gate.place(&farm, WAITING);
    let started = place.start("run flow.yaml");
    let run = place.run_that_is("running");
    job_becomes(&place, &run, "work", "noWorker");
    drop(started);
    place.env.clear();
    let deleted = place.run(&format!("delete {}", place.run_that_is("paused"))).ok();
    assert!(deleted.stderr.contains("could not be cancelled"), "{}", deleted.stderr);
}

#[test]
fn a_dead_workers_job_is_interrupted_and_only_a_retry_repeats_it() {
    let flows = [WAITING.to_owned(), WAITING.replace("    kind: exec", "    kind: exec\n    retry: 2")];
    let farm = impatient(Farm::new());
    let mut worker = farm.worker(&["--jobs", "2"]);
    let gates = [Gate::new(), Gate::new()];
    let places = [0, 1].map(|index| gates[index].place(&farm, &flows[index]));
    let [once, retried] = places.each_ref().map(|place| place.start("run flow.yaml"));
    let pids = gates.each_ref().map(|gate| gate.0.written("pids")).concat();
    worker.restart();
    all_end(&pids);
    gates[1].0.write("go", "");
    once.finish().fails("worker-lost");
    retried.finish().ok();
    assert_eq!(gates.map(|gate| gate.0.read("starts")), ["start\n", "start\nstart\n"]);
    assert_eq!(places.map(|place| place.read("made.txt")), ["", "begun\nfinished\n"]);
}

#[test]
fn a_worker_finishes_its_job_after_one_signal_and_ends_it_after_two() {
    for is_hurried in [false, true] {
        let (farm, gate) = (Farm::new(), Gate::new());
        let mut worker = farm.worker(&[]);
        let place = gate.place(&farm, WAITING);
        let started = place.start("run flow.yaml");
        let pids = gate.0.written("pids");
        signal(worker.process.id(), "TERM");
        eventually("the worker's notice", || worker.log().contains("taking no more").then_some(()));
        if is_hurried {
            signal(worker.process.id(), "INT");
            started.finish().fails("was told to end");
        } else {
            gate.0.write("go", "");
            started.finish().ok();
        }
        assert_eq!(worker.finish(), Some(i32::from(is_hurried)));
        all_end(&pids);
    }
}

#[test]
fn jobs_outlast_temporal_and_a_worker_that_reaches_nothing_ends_its_command() {
    let mut temporal = Temporal::start().unwrap();
    let farm = impatient(Farm::on(&temporal));
    let _worker = farm.worker(&["--jobs", "4"]);
    let gates = [(); 4].map(|()| Gate::new());
    let places = gates.each_ref().map(|gate| gate.place(&farm, WAITING));
    let [finishes, outlasts, stopped, cut_off] = places.each_ref().map(|place| place.start("run flow.yaml"));
    let pids = gates.each_ref().map(|gate| gate.0.written("pids"));
    let runs = places.each_ref().map(|place| place.run_that_is("running"));

    temporal.kill();
    let shown = job_becomes(&places[0], &runs[0], "work", "unreachable");
    assert_eq!(shown["status"]["fault"]["code"], "temporal-unreachable");
    gates[0].0.write("go", "");
    gates[0].0.written("ends");
    places[2].run(&format!("stop {}", runs[2])).ok();
    stopped.finish();
    all_end(&pids[2]);
    assert_eq!(places[2].read("made.txt"), "begun\n");
    // Pulses are at least a second apart, so by the seventh the heartbeat time-out has passed.
    let job = visit(&places[1], &runs[1], "work")["job"]["id"].as_str().unwrap().to_owned();
    let pulse = farm.files.path().join(format!("turnwise-files/notes/jobs/{job}.pulse"));
    let count = || {
        let note = fs::read(&pulse).ok()?;
        serde_json::Deserializer::from_slice(&note).into_iter::<serde_json::Value>().next()?.ok()?["count"].as_u64()
    };
    eventually("a long outage", || count().filter(|count| *count >= 7));

    temporal.restart().unwrap();
    finishes.finish().ok();
    job_becomes(&places[1], &runs[1], "work", "working");
    gates[1].0.write("go", "");
    outlasts.finish().ok();
    assert_eq!([&places[0], &places[1]].map(|place| place.read("made.txt")), ["begun\nfinished\n"; 2]);

    temporal.kill();
    let [notes, aside] = ["notes", "aside"].map(|name| farm.files.path().join("turnwise-files").join(name));
    fs::rename(&notes, &aside).unwrap();
    // A write that was under way may make the folder again.
    eventually("a file in the store's way", || {
        let _ = fs::remove_dir_all(&notes);
        fs::write(&notes, "").ok()
    });
    all_end(&pids[3]);
    fs::remove_file(&notes).unwrap();
    eventually("the store's return", || {
        let _ = fs::remove_dir_all(&notes);
        fs::rename(&aside, &notes).ok()
    });
    temporal.restart().unwrap();
    cut_off.finish().fails("worker-lost");
    assert_eq!(gates.map(|gate| gate.0.read("starts")), ["start\n"; 4]);
}

#[test]
fn a_job_that_was_handed_to_a_silent_worker_and_never_begun_goes_to_another_and_runs_once() {
    let (farm, gate) = (impatient(Farm::new()), Gate::new());
    let mut silent = farm.worker(&["--jobs", "2"]);
    let place = gate.place(&farm, "steps: { work: { kind: exec, runs_on: QUEUE, command: echo ran >> GATE/starts } }");
    // After one job, its other slot is sure to be asking for the next.
    place.run("run flow.yaml").ok();
    signal(silent.process.id(), "STOP");
    let started = place.start("run flow.yaml --json");
    let run = place.run_that_is("running");
    eventually("the job's arrival", || {
        let status = visit(&place, &run, "work")["job"]["status"]["is"].take();
        (status == "queued" || status == "noWorker").then_some(())
    });
    let _other = farm.worker(&["--name", "other"]);
    started.finish().ok();
    assert_eq!(visit(&place, &run, "work")["job"]["worker"], "other");

    signal(silent.process.id(), "CONT");
    signal(silent.process.id(), "TERM");
    assert_eq!(silent.finish(), Some(0));
    assert_eq!(gate.0.read("starts"), "ran\nran\n");
}

#[test]
fn a_stop_that_the_worker_does_not_answer_is_not_claimed_and_is_obeyed_later() {
    let (farm, gate) = (Farm::new(), Gate::new());
    let worker = farm.worker(&[]);
    let place = gate.place(&farm, WAITING);
    let started = place.start("run flow.yaml");
    let pids = gate.0.written("pids");
    let run = place.run_that_is("running");
    signal(worker.process.id(), "STOP");
    place.run(&format!("stop {run}"));
    started.finish();
    assert_eq!(job_becomes(&place, &run, "work", "unreachable")["status"]["fault"]["code"], "job-unreached");
    signal(worker.process.id(), "CONT");
    all_end(&pids);
}
