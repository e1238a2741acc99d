//! A command means the same on a worker as here.

use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    farm::{BUCKET, Farm},
    support::{Place, all_end, eventually, id},
};

/// A folder that no snapshot holds, through which a test and its commands signal to each other. `GATE` in a flow.
pub struct Gate(pub Place);

impl Gate {
    pub fn new() -> Self {
        Self(Place::new(""))
    }

    pub fn place(&self, farm: &Farm, flow: &str) -> Place {
        farm.place(&flow.replace("GATE/", self.0.path("").to_str().unwrap()))
    }
}

/// It notes each start, changes a file, prints, and works until there is a file `go`.
pub const WAITING: &str = r#"
steps:
  work:
    kind: exec
    runs_on: QUEUE
    command: |
      echo start >> GATE/starts; echo begun > made.txt; echo so far
      sleep 600 > /dev/null 2>&1 & echo $$ $! > GATE/pids
      until test -e GATE/go; do sleep 0.1; done
      echo finished >> made.txt; echo end >> GATE/ends
"#;

pub fn visit(place: &Place, run: &str, step: &str) -> Value {
    let shown = place.run(&format!("show {run} {step} --json")).line();
    shown["visits"].as_array().and_then(|visits| visits.last()).cloned().unwrap_or_default()
}

#[track_caller]
pub fn job_becomes(place: &Place, run: &str, step: &str, status: &str) -> Value {
    eventually(status, || Some(visit(place, run, step)["job"].clone()).filter(|job| job["status"]["is"] == status))
}

pub fn signal(process: u32, name: &str) {
    assert!(Command::new("kill").args(["-s", name, &process.to_string()]).status().unwrap().success());
}

#[test]
fn stdin_scripts_variables_encodings_and_exit_codes_mean_the_same_on_a_worker() {
    let flow = r##"
defaults: { runs_on: QUEUE }
steps:
  - { id: piped, kind: exec, command: "tr a-z A-Z; cat sub/given.txt; echo warned >&2", stdin: "héllo " }
  - { id: script, kind: exec, command: "#!/bin/sh\necho $MARK $(basename $PWD) $PWD", cwd: sub, env: { MARK: "a b" } }
  - { id: gbk, kind: exec, argv: [printf, '\326\320'], encoding: gbk }
  - { id: fails, kind: exec, command: "echo made > made.txt; echo why; exit 3" }
"##;
    let farm = Farm::new();
    let _worker = farm.worker(&["--name", "the-one"]);
    let place = farm.place(flow);
    place.write("sub/given.txt", "given");
    let ends = |place: &Place, run: &Value| {
        ["piped", "script", "gbk", "fails"].map(|step| {
            let mut visit = visit(place, &id(run), step);
            // The order of the two streams in it depends on timing.
            visit["output"]["text"].take();
            (visit["output"].take(), visit["error"].take())
        })
    };
    let run = place.run("run flow.yaml --json").fails("exit-status").line();
    assert_eq!(visit(&place, &id(&run), "piped")["job"]["worker"], "the-one");
    assert_eq!(place.read("made.txt"), "made\n");
    let remote = ends(&place, &run);
    assert_eq!([&remote[0].0["output"], &remote[2].0["output"]], ["HéLLO given", "中"]);
    assert_eq!(remote[3].0["exitCode"], 3);

    place.write("flow.yaml", flow.replace("defaults: { runs_on: QUEUE }", ""));
    assert_eq!(remote, ends(&place, &place.run("run flow.yaml --json").fails("exit-status").line()));
}

#[test]
fn secrets_are_the_workers_own_and_its_credentials_are_hidden() {
    let mut farm = Farm::new().through(&BUCKET);
    let own = [("TURNWISE_SECRET_PASS", "the-workers-secret"), ("TEMPORAL_GRPC_META_X_AUTH", "the-workers-header")];
    let _worker = farm.worker_with(&[], &own);
    farm.env.extend([("TURNWISE_SECRET_PASS", "the-engines-secret".into()), ("ONLY_HERE", "the-engines-own".into())]);
    let place = farm.place(
        r#"
steps:
  - id: look
    kind: exec
    runs_on: QUEUE
    command: echo {secret.PASS}; echo {secret.PASS} | tr a-z A-Z; env
"#,
    );
    let run = place.run("run flow.yaml --json").ok().line();
    let printed = run["output"]["stdout"].as_str().unwrap();
    assert!(printed.starts_with("***\nTHE-WORKERS-SECRET\n"), "{printed}");
    for hidden in ["the-engines", "the-workers", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"] {
        assert!(!printed.contains(hidden), "{hidden} in {printed}");
    }
    let job = visit(&place, &id(&run), "look")["job"]["id"].as_str().unwrap().to_owned();
    let mut show = crate::farm::TEMPORAL.cli();
    let history = show.args(["workflow", "show", "--detailed", "--workflow-id", &job]).output().unwrap().stdout;
    let history = String::from_utf8(history).unwrap();
    assert!(history.contains("THE-WORKERS-SECRET"), "{history}");
    assert!(!history.contains("the-engines") && !history.contains("the-workers"), "{history}");
}

#[test]
fn an_input_and_an_output_past_temporals_limit_travel_as_files() {
    let farm = Farm::new();
    let _worker = farm.worker(&[]);
    let place = farm.place(
        r#"
steps:
  - { id: make, kind: exec, command: "head -c 5000000 /dev/zero | tr '\\0' a" }
  - { id: turn, kind: exec, runs_on: QUEUE, command: tr a b, stdin: "{last.stdout}" }
  - { id: count, kind: exec, command: tr -cd b | wc -c, stdin: "{last.stdout}" }
"#,
    );
    assert_eq!(place.run("run flow.yaml --json").ok().line()["output"]["output"], "5000000");
}

#[test]
fn a_step_shows_that_nobody_listens_then_its_worker_and_its_output_and_a_stop_ends_it() {
    let (farm, gate) = (Farm::new(), Gate::new());
    let place = gate.place(&farm, WAITING);
    let started = place.start("run flow.yaml --json");
    let run = place.run_that_is("running");
    job_becomes(&place, &run, "work", "noWorker");

    let _worker = farm.worker(&["--name", "late"]);
    assert_eq!(job_becomes(&place, &run, "work", "working")["worker"], "late");
    let mut page = place.serve();
    let of_visit = json!({ "id": run, "visit": visit(&place, &run, "work")["id"] });
    eventually("the live output", || (page.ask("visit.tail", of_visit.clone()) == "so far\n").then_some(()));

    let pids = gate.0.written("pids");
    assert_eq!(place.run(&format!("stop {run} --json")).ok().line()["status"], "stopped");
    started.finish();
    all_end(&pids);
    assert_eq!(visit(&place, &run, "work")["output"]["output"], "so far");
    assert_eq!(place.read("made.txt"), "begun\n");
}

#[test]
fn a_job_that_is_stopped_while_it_waits_for_a_busy_worker_never_begins() {
    let (farm, gate) = (Farm::new(), Gate::new());
    let _worker = farm.worker(&[]);
    let busy = gate.place(&farm, WAITING);
    let first = busy.start("run flow.yaml");
    gate.0.written("pids");

    let place = gate.place(&farm, "steps: { late: { kind: exec, runs_on: QUEUE, command: echo ran >> GATE/late } }");
    let started = place.start("run flow.yaml");
    let run = place.run_that_is("running");
    job_becomes(&place, &run, "late", "queued");
    place.run(&format!("stop {run}")).ok();
    started.finish();

    gate.0.write("go", "");
    first.finish().ok();
    place.run("run flow.yaml").ok();
    assert_eq!(gate.0.read("late"), "ran\n");
}

#[test]
fn the_worker_keeps_a_time_out_while_the_engine_is_gone() {
    let (farm, gate) = (Farm::new(), Gate::new());
    let _worker = farm.worker(&[]);
    let place = gate.place(&farm, &WAITING.replace("    kind: exec", "    kind: exec\n    timeout: 4s"));
    let started = place.start("run flow.yaml");
    let pids = gate.0.written("pids");
    let run = id(&place.run("runs --json").line());
    drop(started);
    all_end(&pids);
    place.run(&format!("resume {run}")).fails("timeout");
    assert_eq!(visit(&place, &run, "work")["output"]["output"], "so far");
    assert_eq!(place.read("made.txt"), "begun\n");
}

#[test]
fn each_worker_takes_only_as_many_jobs_as_it_can_run_from_each_of_its_queues() {
    // No job ends before all six have begun.
    let flow = r#"
steps:
  - kind: each
    items: [QUEUE, QUEUE, QUEUE, QUEUE, QUEUE-other, QUEUE-other]
    concurrency: 6
    do:
      kind: exec
      runs_on: "{item}"
      command: echo $WHO >> GATE/begun; until test $(wc -l < GATE/begun) -ge 6; do sleep 0.1; done
"#;
    let (farm, gate) = (Farm::new(), Gate::new());
    let other = format!("{}-other", farm.queue);
    let _wide = farm.worker_with(&["--queue", &other, "--jobs", "2"], &[("WHO", "wide")]);
    let place = gate.place(&farm, flow);
    let started = place.start("run flow.yaml");
    eventually("four jobs", || (gate.0.read("begun").lines().count() >= 4).then_some(()));
    let _narrow = [(); 2].map(|()| farm.worker_with(&[], &[("WHO", "narrow")]));
    started.finish().ok();
    assert_eq!(gate.0.read("begun"), "wide\n".repeat(4) + &"narrow\n".repeat(2));
}

#[test]
fn a_worker_with_another_store_of_files_fails_the_job_and_runs_nothing() {
    let (farm, gate, other) = (Farm::new(), Gate::new(), TempDir::new().unwrap());
    let _worker = farm.worker_with(&[], &[("TURNWISE_FILES", &format!("file://{}", other.path().display()))]);
    gate.place(&farm, WAITING).run("run flow.yaml").fails("files-missing");
    assert_eq!(gate.0.read("starts"), "");
}
