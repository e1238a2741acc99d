//! Stopping, resuming, forking and approving, also from another process.

use serde_json::json;

use crate::support::{Done, Place, all_end, id};

/// Its second step hangs in a tree of processes until there is a file `go`.
const HANGING: &str = r#"
steps:
  first: { kind: exec, command: echo first >> log, next: hang }
  hang:
    kind: exec
    command: |
      test -e go && exit
      trap '' TERM
      sleep 600 & child=$!
      orphan=$(sleep 600 > /dev/null 2>&1 & echo $!)
      test -e regroup && set -m
      sleep 600 & echo $$ $child $orphan $! > pids
      echo so far; wait
    next: last
  last: { kind: exec, command: echo last >> log }
"#;

fn resumes_without_repeating(place: &Place, run: &str) {
    place.write("go", "");
    assert_eq!(place.run(&format!("resume {run} --json")).ok().line()["status"], "done");
    assert_eq!(place.read("log"), "first\nlast\n");
}

#[test]
fn a_time_out_ends_the_whole_tree_and_keeps_the_output() {
    let place = Place::new(&HANGING.replace("    next: last", "    timeout: 2s\n    next: last"));
    place.write("regroup", "");
    let run = place.run("run flow.yaml --json").fails("timeout").line();
    all_end(&place.written("pids"));
    assert_eq!(place.run(&format!("show {} hang --json", id(&run))).line()["visits"][0]["output"]["output"], "so far");
}

#[test]
fn ctrl_c_and_sigterm_end_the_whole_tree_and_leave_a_resumable_run() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let place = Place::new(&HANGING.replace("trap '' TERM", ""));
        place.write("regroup", "");
        let started = place.start("run flow.yaml --json");
        let pids = place.written("pids");
        started.signal(signal);
        let done = started.finish();
        assert_eq!((done.code, &done.line()["status"]), (Some(code), &json!("paused")));
        all_end(&pids);
        resumes_without_repeating(&place, &id(&done.line()));
    }
}

#[test]
fn commands_do_not_outlive_a_killed_engine() {
    let place = Place::new(HANGING);
    let started = place.start("run flow.yaml");
    let pids = place.written("pids");
    drop(started);
    all_end(&pids);
    resumes_without_repeating(&place, &place.run_that_is("paused"));
}

#[test]
fn another_process_stops_a_run() {
    let place = Place::new(HANGING);
    let started = place.start("run flow.yaml --json");
    let (pids, run) = (place.written("pids"), place.run_that_is("running"));
    assert_eq!(place.run(&format!("stop {} --json", &run[..run.len() - 1])).ok().line()["status"], "stopped");
    assert_eq!(started.finish().fails("stopped").line()["status"], "stopped");
    all_end(&pids);
    resumes_without_repeating(&place, &run);
}

#[test]
fn an_interrupted_batch_leaves_no_run_that_starts_unasked() {
    let place = Place::new("steps: { a: { kind: exec, command: 'echo >> log; sleep 600' } }");
    place.write("batch.jsonl", "{}\n".repeat(20));
    let started = place.start("run flow.yaml --batch batch.jsonl --json");
    place.written("log");
    started.signal("INT");
    let statuses: Vec<_> = started.finish().lines().into_iter().map(|run| run["status"].clone()).collect();
    assert_eq!(statuses, vec!["paused"; 20]);
    assert_eq!(place.run("runs --json --status paused").lines().len(), 20);
}

#[test]
fn a_pause_lets_the_running_step_finish() {
    let place = Place::new(
        "steps:
  first: { kind: exec, command: 'echo > started; until test -e go; do sleep 0.02; done; echo first >> log', next: last }
  last: { kind: exec, command: echo last >> log }",
    );
    let started = place.start("run flow.yaml");
    place.written("started");
    let run = place.run_that_is("running");
    place.run(&format!("pause {run}")).ok();
    place.write("go", "");
    started.finish().fails(&format!("turnwise resume {run}"));
    assert_eq!(place.read("log"), "first\n");
    resumes_without_repeating(&place, &run);
}

#[test]
fn a_time_budget_pauses_the_run_until_it_is_raised() {
    let place =
        Place::new("steps: { a: { kind: exec, command: sleep 0.2, next: b }, b: { kind: exec, command: 'true' } }");
    let run = place.run("run flow.yaml --json --max-time 50ms").fails("budget").line();
    assert_eq!(run["status"], "paused");
    place.run(&format!("resume {} --max-time 1h", id(&run))).ok();
}

pub const APPROVAL: &str = r#"
steps:
  build: { kind: exec, command: echo built, next: ask }
  ask:
    kind: checkpoint
    note: Ship it?
    show: "{last.output}"
    form: { copies: { type: integer, minimum: 1 } }
    next: ship
    reject: shelve
  ship: { kind: transform, expr: last.copies * 2 }
  shelve: { kind: transform, expr: "'shelved'" }
"#;

#[test]
fn a_person_approves_from_another_process_and_an_agent_cannot() {
    let place = Place::new(APPROVAL);
    let started = place.start("run flow.yaml --json");
    let run = place.run_that_is("waiting");
    for mark in ["DSH_SHELL", "DSH_SESSION_ID", "TURNWISE_STEP"] {
        let refused = place.command(&format!("approve {run} --field copies=1")).env(mark, "1").output().unwrap();
        Done::from(refused).fails("person-required");
    }
    place.run(&format!("approve {run} --field copies=0")).fails("copies");
    place.run(&format!("approve {run} --field copies=21")).ok();
    assert_eq!(started.finish().ok().line()["output"], 42);
}

#[test]
fn a_checkpoint_outlives_its_process_and_the_answer_carries_the_run_on() {
    let place = Place::new(APPROVAL);
    let started = place.start("run flow.yaml");
    let run = place.run_that_is("waiting");
    drop(started);
    assert_eq!(place.run(&format!("reject {run} --json")).ok().line()["output"], "shelved");
    place.run(&format!("approve {run}")).fails("waits at no checkpoint");
}

const EACH: &str = r#"
steps:
  all:
    kind: each
    items: range(5) | list
    concurrency: 1
    do: { kind: exec, command: "echo {item} >> log; test {item} != 3 -o -e go && echo {item}" }
    next: sum
  sum: { kind: transform, expr: 'last.results | select | map(attribute="output") | map("int") | sum' }
"#;

#[test]
fn resuming_runs_only_the_failed_items_even_after_the_run_was_done() {
    for (flow, first_status) in
        [(EACH.to_owned(), "error"), (EACH.replace("    next: sum", "    collect: settled\n    next: sum"), "done")]
    {
        let place = Place::new(&flow);
        let run = place.run("run flow.yaml --json").line();
        assert_eq!(run["status"], first_status);
        assert!(place.run(&format!("show {}", id(&run))).stdout.contains("✗ all[3]"));
        place.write("go", "");
        assert_eq!(place.run(&format!("resume {} --json", id(&run))).ok().line()["output"], 10);
        assert_eq!(place.read("log"), "0\n1\n2\n3\n4\n3\n");
    }
}

const THREE: &str = r#"
steps:
  a: { kind: exec, command: "echo a >> log; echo 1", next: b }
  b: { kind: exec, command: "echo b >> log; echo {last.output}2", next: c }
  c: { kind: exec, command: "echo c >> log; echo {last.output}3" }
"#;

#[test]
fn a_fork_runs_only_what_lies_downstream() {
    let place = Place::new(THREE);
    let run = id(&place.run("run flow.yaml --json").ok().line());
    place.write("edited.yaml", THREE.replace("}2", "}X"));
    place.write("output.json", r#"{"output": "Y"}"#);
    for (options, output, ran) in
        [("--flow edited.yaml", "1X3\n", "b\nc\n"), ("--output output.json", "Y3\n", "c\n"), ("--only", "12\n", "b\n")]
    {
        place.write("log", "");
        assert_eq!(place.run(&format!("fork {run} b {options}")).ok().stdout, output);
        assert_eq!(place.read("log"), ran);
    }
}

#[test]
fn a_failed_run_resumes_with_the_corrected_flow() {
    let place = Place::new(&THREE.replace("echo c >> log;", "exit 1;"));
    let run = id(&place.run("run flow.yaml --json").fails("exit-status").line());
    place.write("flow.yaml", THREE);
    assert_eq!(place.run(&format!("resume {run} --flow flow.yaml")).ok().stdout, "123\n");
    assert_eq!(place.read("log"), "a\nb\nc\n");
}

#[test]
fn an_input_that_an_edit_adds_takes_its_default_or_is_missed_before_any_step_runs() {
    for action in ["resume RUN", "fork RUN b"] {
        let place = Place::new(&THREE.replace("echo b >> log;", "exit 1;"));
        let run = id(&place.run("run flow.yaml --json").fails("exit-status").line());
        let go_on = format!("{} --flow flow.yaml", action.replace("RUN", &run));
        let edited = THREE.replace("}3", "}{{suffix}}");
        place.write("flow.yaml", &edited);
        place.run(&go_on).fails("--input NAME=VALUE");
        assert_eq!(place.read("log"), "a\n");
        place.write("flow.yaml", format!("inputs: {{ suffix: {{ default: Z }} }}\n{edited}"));
        assert_eq!(place.run(&go_on).ok().stdout, "12Z\n");
    }
}

#[test]
fn a_run_starts_from_a_named_step() {
    let place = Place::new(THREE);
    assert_eq!(place.run("run flow.yaml --from c -i output=0").ok().stdout, "03\n");
    place.run("run flow.yaml --from d").fails("`d`");
}

#[test]
fn a_failed_item_is_shown_with_its_value_and_a_fork_inside_it_says_where_forks_start() {
    let place = Place::new(
        "steps: [{kind: each, items: [here.txt, gone.txt], do: [{id: look, kind: exec, command: 'test -e {item}'}]}]",
    );
    place.write("here.txt", "");
    let run = id(&place.run("run flow.yaml --json").line());
    let shown = place.run(&format!("show {run}")).ok().stdout;
    assert!(shown.contains(r#"> item: "gone.txt""#) && !shown.contains(r#"item: "here.txt""#), "{shown}");
    place.run(&format!("fork {run} look")).fails("not inside an `each`");
}
