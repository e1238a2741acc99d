use crate::support::{Place, id};

const FLOW: &str = r#"
inputs: { who: { type: string } }
steps:
  look: { kind: exec, command: "touch ran; echo {input.who}", next: known }
  known: { kind: branch, if: { contains: Ada }, then: greet, else: unknown }
  greet: { kind: transform, template: "Hello {last.output}" }
  unknown: { kind: prompt, text: "Who is {last.output}?" }
"#;

#[test]
fn a_dry_run_shows_each_command_and_prompt_and_runs_none() {
    let place = Place::new(FLOW);
    place.write("pins.yaml", "look: { output: { output: Grace } }");
    let shown = place.run("run flow.yaml -i who=Ada --dry-run --pins pins.yaml").ok().stdout;
    for part in ["> touch ran; echo Ada", "else → unknown", "> Who is Grace?"] {
        assert!(shown.contains(part), "{shown}");
    }
    assert_eq!(place.run("run flow.yaml -i who=Ada --dry-run --json").ok().line()["status"], "done");
    assert!(!place.path("ran").exists());
}

#[test]
fn a_mistyped_pin_is_refused() {
    let place = Place::new(FLOW);
    for (pins, error) in [("lok: { error: x }", "`lok`"), ("look: { ouput: x }", "look: a pin has `output`")] {
        place.write("pins.yaml", pins);
        place.run("run flow.yaml -i who=Ada --dry-run --pins pins.yaml").fails(error);
    }
}

#[test]
fn a_dry_run_replays_a_past_run_through_an_edited_flow() {
    let place = Place::new(&FLOW.replace("kind: prompt, text", "kind: fail, message"));
    let run = id(&place.run("run flow.yaml -i who=Ada --json").ok().line());
    place.write("flow.yaml", FLOW.replace("Hello", "Goodbye").replace("touch ran", "touch again"));
    let replayed = place.run(&format!("run flow.yaml --dry-run --from-run {run} --json")).ok().line();
    assert_eq!(replayed["output"]["output"], "Goodbye Ada");
    assert!(!place.path("again").exists());
}

#[test]
fn each_unmet_expectation_fails_its_case_and_the_store_is_left_alone() {
    let place = Place::new(FLOW);
    place.write(
        "flow.test.yaml",
        "
right: &case { inputs: { who: x }, pins: { look: { output: { text: Ada, output: Ada } } }, expect: { output: { output: Hello Ada } } }
status: { <<: *case, expect: { status: error } }
output: { <<: *case, expect: { output: { output: Hello } } }
path: { <<: *case, expect: { path: [look, known, unknown] } }
error: { <<: *case, expect: { status: done, error: oh } }
given: { <<: *case, expect: { given: { look: echo y } } }
inputs: {}
",
    );
    let done = place.run("test").fails("");
    assert!(done.stdout.starts_with("ok   ./flow.yaml: right\nFAIL ./flow.yaml: status\n"), "{done:?}");
    assert!(done.stdout.contains("expected look → known → unknown") && done.stdout.ends_with("1 passed, 6 failed\n"));
    assert!(!place.path("ran").exists() && !place.path(".dsh").exists());

    place.write("flow.test.yaml", "typo: { expcet: { status: error } }");
    place.run("test flow.yaml").fails("unknown field `expcet`");
}

#[test]
fn a_step_pinned_to_fail_has_the_output_of_a_failure() {
    let place = Place::new(
        "steps:
           test: { kind: exec, command: make, on_error: continue, next: get }
           get: { kind: fetch, url: 'http://localhost/', on_error: continue, next: read }
           read: { kind: transform, expr: '[up.test.exitCode, last.status, last.ok]' }",
    );
    place.write("pins.yaml", "{ test: { error: red }, get: { error: down } }");
    let run = place.run("run flow.yaml --dry-run --pins pins.yaml --json").ok().line();
    assert_eq!(run["output"], serde_json::json!([1, 500, false]));
}

#[test]
fn a_reply_is_printed_as_text_although_its_model_left_a_job() {
    let place = Place::new("steps: [{ kind: prompt, text: Serve it }]");
    place.write("pins.yaml", "prompt: { output: { text: It is up, toolErrors: [], jobs: [npm start] } }");
    let printed = place.run("run flow.yaml --dry-run --pins pins.yaml").ok().stdout;
    assert!(printed.ends_with("\nIt is up\n"), "{printed}");
}

#[test]
fn a_dry_run_that_is_resumed_with_an_edited_flow_needs_no_dsh() {
    let place = Place::new("steps: [{ id: a, kind: agent, text: hi }, { id: b, kind: fail, message: broken }]");
    let run = id(&place.run("run flow.yaml --dry-run --json").line());
    place.write("flow.yaml", "steps: [{ id: a, kind: agent, text: hi }, { id: b, kind: agent, text: mended }]");
    assert_eq!(place.run(&format!("resume {run} --flow flow.yaml --json")).ok().line()["status"], "done");
}

#[test]
fn a_dry_run_names_the_file_that_a_stand_in_did_not_write() {
    let place = Place::new("steps: [{ kind: exec, command: make }, { kind: read, path: state.json }]");
    let shown = place.run("run flow.yaml --dry-run").ok().stdout;
    assert!(shown.contains("no value for state.json") && !shown.contains("does not exist"), "{shown}");
}
