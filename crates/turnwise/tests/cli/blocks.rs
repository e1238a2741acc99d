//! `when`, several steps for each item, `on_failure` and `finally`, in the terminal.

use serde_json::json;

use crate::support::{Place, id};

/// An item passes if there is a file with its name.
const FILES: &str = "steps:
  - id: files
    kind: each
    items: [a, b]
    collect: settled
    do:
      - {id: edit, kind: exec, command: 'echo {item} >> edits'}
      - {id: verify, kind: exec, command: 'test -e {item}', error: undo, next: []}
      - {id: undo, kind: fail, message: 'Undone after {error.step}'}
  - {id: ask, kind: checkpoint, when: up.files.failed | length > 1}
finally:
  - {id: clean, kind: exec, command: 'echo {{ up.files.failed | length }} >> cleaned'}";

#[test]
fn inner_steps_are_shown_as_the_runs_own_and_retried_from_the_one_that_failed() {
    let place = Place::new(FILES);
    place.write("a", "");
    let run = id(&place.run("run flow.yaml --json").ok().line());
    let shown = place.run(&format!("show {run}")).ok().stdout;
    for part in ["✗ files[1]", "✗ verify", "Undone after verify", "○ ask  checkpoint, skipped", "✓ finally", "✓ clean"]
    {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    let verify = place.run(&format!("show {run} verify")).ok().stdout;
    assert!(verify.contains("files[0]") && verify.contains("test -e b"), "{verify}");
    let item = place.run(&format!("show {run} --json")).ok().line()["visits"][2].clone();
    assert_eq!(item["visits"][1]["step"], "verify");
    place.run(&format!("fork {} verify", item["subRun"].as_str().unwrap())).fails("Fork run");

    place.write("b", "");
    assert_eq!(place.run(&format!("resume {run} --json")).ok().line()["failedItems"], json!(null));
    assert_eq!((place.read("edits").lines().count(), &*place.read("cleaned")), (2, "1\n0\n"));
}

#[test]
fn cases_pin_and_expect_inner_steps() {
    let place = Place::new(FILES);
    place.write(
        "flow.test.yaml",
        "one fails:
  pins: {verify: [{}, {error: red}]}
  expect:
    path: [files, finally]
    output: {failed: [{item: b}]}
    given: {verify: test -e b, clean: echo 1}
by item:
  pins: {files/verify: [{item: 0, error: red}]}
  expect: {output: {failed: [{item: a}]}}
finally fails:
  pins: {clean: {error: busy}}
  expect: {error: busy}",
    );
    assert!(place.run("test flow.yaml").ok().stdout.contains("3 passed"));
    assert_eq!(place.read("edits") + &place.read("cleaned"), "");
}

#[test]
fn the_items_of_a_long_list_are_in_no_list_of_runs() {
    let step = "{kind: transform, expr: item + 1}";
    let place = Place::new(&format!("steps: [{{kind: each, items: range(300) | list, do: [{step}, {step}, {step}]}}]"));
    assert_eq!(place.run("run flow.yaml --json").ok().line()["output"]["results"][299], 300);
    assert_eq!(place.serve().ask("run.list", json!({ "subRuns": true })).as_array().unwrap().len(), 1);
}

#[test]
fn stop_runs_finally_itself_where_no_process_has_the_run() {
    let place = Place::new("steps: [{kind: checkpoint}]\nfinally: {kind: exec, command: echo done > cleaned}");
    let mut engine = place.serve();
    let started =
        engine.ask("run.start", json!({ "target": { "source": { "text": place.read("flow.yaml") } }, "inputs": [{}] }));
    place.run_that_is("waiting");
    drop(engine);
    assert_eq!(place.run(&format!("stop {} --json", id(&started[0]))).ok().line()["status"], "stopped");
    assert_eq!(place.read("cleaned"), "done\n");
}

#[test]
fn a_second_stop_ends_a_finally_that_hangs() {
    let place = Place::new(
        "steps: [{kind: exec, command: 'echo > working; sleep 600'}]
finally: {kind: exec, command: 'echo > cleaning; sleep 600'}",
    );
    let running = place.start("run flow.yaml --json");
    place.written("working");
    let run = place.run_that_is("running");
    assert!(place.run(&format!("stop {run}")).ok().stderr.contains("Stop it again"));
    place.written("cleaning");
    place.run(&format!("stop {run}")).ok();
    assert_eq!(running.finish().line()["status"], "stopped");
}

fn for_a_and_b(steps: &str) -> String {
    format!("steps: [{{id: all, kind: each, items: [a, b], concurrency: 1, collect: settled, do: {steps}}}]")
}

#[test]
fn an_item_that_was_put_back_starts_over() {
    let steps = "[{id: edit, kind: exec, command: 'touch {item}.edited'},
        {id: verify, kind: exec, command: 'test {item} = a || test -f mended', error: undo, next: []},
        {id: undo, kind: exec, command: 'rm {item}.edited'}, {kind: fail}]";
    let called = format!("inputs: {{name: {{}}}}\nsteps: {}", steps.replace("{item}", "{input.name}"));
    for body in [steps, "{kind: call, flow: migrate, inputs: {name: '{item}'}}"] {
        let place = Place::new(&for_a_and_b(body));
        place.write(".turnwise/migrate.yaml", &called);
        let run = id(&place.run("run flow.yaml --json").ok().line());
        assert!(!place.path("b.edited").exists());

        place.write("mended", "");
        assert_eq!(place.run(&format!("resume {run} --json")).ok().line()["failedItems"], json!(null));
        assert!(place.path("b.edited").exists(), "{body}");
    }
}

#[test]
fn a_failed_item_goes_back_to_its_first_step_that_was_mended() {
    let flow = |made: &str| {
        for_a_and_b(&format!(
            "[{{id: first, kind: exec, command: 'echo {{item}} >> log'}}, {{id: make, kind: exec, command: 'echo {made}'}},
              {{id: check, kind: exec, command: 'test {{last.output}} = a'}}]"
        ))
    };
    let place = Place::new(&flow("{item}"));
    let run = id(&place.run("run flow.yaml --json").ok().line());
    place.write("flow.yaml", flow("a"));
    assert_eq!(place.run(&format!("resume {run} --flow flow.yaml --json")).ok().line()["failedItems"], json!(null));
    assert_eq!(place.read("log"), "a\nb\n");
}

#[test]
fn finished_items_stand_when_a_step_is_added_to_a_lone_one() {
    let place = Place::new(&for_a_and_b("{kind: exec, command: 'echo {item} >> log; test {item} = a'}"));
    let run = id(&place.run("run flow.yaml --json").ok().line());
    place.write("flow.yaml", for_a_and_b("[{kind: exec, command: 'echo new {item} >> log'}, {kind: output}]"));
    assert_eq!(place.run(&format!("resume {run} --flow flow.yaml --json")).ok().line()["failedItems"], json!(null));
    assert_eq!(place.read("log"), "a\nb\nnew b\n");
}
