//! Flow, input and batch files, and the library.

use serde_json::json;

use crate::support::Place;

const GREETING: &str = "\
# Says hello.
inputs:
  name: { type: string }
  times: { type: integer, default: 1 }
steps:
  greet:
    kind: transform
    expr: input.name * input.times
";

#[test]
fn inputs_are_typed_by_their_schema_and_checked_before_a_run_starts() {
    let place = Place::new(GREETING);
    assert_eq!(place.run("run flow.yaml --input name=007=x --input times=2").ok().stdout, "007=x007=x\n");
    place.run("run flow.yaml --input times=two").fails("`name` is required").fails("`times`");
    place.run("run flow.yaml --input nmae=x").fails("declares no input `nmae`");
    assert_eq!(place.run("runs --json").lines().len(), 1);
}

#[test]
fn a_batch_reports_in_its_own_order_and_fails_if_any_run_does() {
    let place = Place::new(
        "steps: { a: { kind: exec, command: 'until test -e {input.after}; do sleep 0.02; done; touch {input.id}; exit {input.code}' } }",
    );
    place.write(
        "batch.jsonl",
        r#"{"id": "a", "after": "b"}
{"id": "b", "after": "c", "code": 7}
{"id": "c", "after": "."}"#,
    );
    let runs = place.run("run flow.yaml --batch batch.jsonl -i code=0 --json").fails("status 7").lines();
    assert_eq!(runs.iter().map(|run| &run["status"]).collect::<Vec<_>>(), ["done", "error", "done"]);
    assert_eq!(runs[0].as_object().unwrap().keys().collect::<Vec<_>>(), ["id", "status", "output", "error"]);
    assert_eq!(runs[0]["error"], json!(null));
    assert!(runs[1]["error"].as_str().unwrap().starts_with("exit-status: "));
}

#[test]
fn a_bad_batch_line_is_named_and_nothing_runs() {
    let place = Place::new(GREETING);
    for bad in [r#"{"name": [5]}"#, r#"{"name": "b", "v": 3.10}"#, r#"{"name": "#, "[]", "name=x"] {
        place.write("batch.jsonl", format!("{{\"name\": \"a\"}}\n\n{bad}\n"));
        place.run("run flow.yaml --batch batch.jsonl").fails("batch.jsonl:3: ");
    }
    assert_eq!(place.run("runs --json").stdout, "");
}

#[test]
fn files_as_windows_saves_them_work_like_clean_ones() {
    let utf8 = |text: &str| format!("\u{feff}{}\r\n", text.replace('\n', "\r\n")).into_bytes();
    let utf16 = |text: &str| String::from_utf8(utf8(text)).unwrap().encode_utf16().flat_map(u16::to_le_bytes).collect();
    for save in [&utf8 as &dyn Fn(&str) -> Vec<u8>, &utf16] {
        let place = Place::new("");
        place.write("flow.yaml", save(GREETING));
        place.write("inputs.json", save("{\n  \"times\": 2\n}\n"));
        place.write("batch.jsonl", save("{\"name\": \"好\"}\n\n{\"name\": \"é\", \"times\": 3}\n"));
        assert_eq!(place.run("run flow.yaml --inputs inputs.json --batch batch.jsonl").ok().stdout, "好好\nééé\n");
        place.write(".turnwise/Greet.YAML", save(GREETING));
        assert_eq!(place.run("run Greet -i name=好").ok().stdout, "好\n");
    }
}

#[test]
fn a_file_in_another_encoding_is_refused_and_not_garbled() {
    let place = Place::new(GREETING);
    place.write("batch.jsonl", b"{\"name\": \"a\"}\n{\"name\": \"\xc4\xe3\"}\n");
    place.run("run flow.yaml --batch batch.jsonl").fails("line 2 is not UTF-8");
}

#[test]
fn errors_point_at_the_line() {
    let place = Place::new(&format!("{GREETING}    next: gret\n"));
    for command in ["check flow.yaml", "check .", "run flow.yaml -i name=x"] {
        place.run(command).fails("flow.yaml:9:5: error[unknown-step]").fails("    9 |     next: gret\n      |     ^");
    }
    assert_eq!(place.run("check flow.yaml --json").line()["problems"][0]["line"], 9);
    place.write("flow.yaml", "steps:\n  a: { kind: exec\n  b: 1\n");
    place.run("check flow.yaml").fails("error[invalid-syntax]").fails("flow.yaml:3:");
    place.run("run nowhere.yaml").fails("cannot read nowhere.yaml");
}

#[test]
fn check_follows_calls_among_the_files_and_into_the_library() {
    let place = Place::new("steps: {a: {kind: call, flow: hello}}");
    assert!(place.run("check flow.yaml").ok().stderr.contains("warning[unknown-flow]: step `a`"));
    place.write("hello.yaml", GREETING);
    assert_eq!(place.run("check flow.yaml hello.yaml").ok().stderr, "");
    place.run("import hello.yaml").ok();
    assert_eq!(place.run("check flow.yaml").ok().stderr, "");
    place.write("hello.yaml", "steps: {b: {kind: call, flow: flow}}");
    place.run("check flow.yaml hello.yaml").fails("error[reference-cycle]");
    place.write("old.json", include_str!("../../../interop/tests/samples/pipeline/review-combined.json"));
    place.run("check old.json").fails("error[unknown-version]").fails("`nowhere`");
}

#[test]
fn a_published_version_outlasts_later_imports() {
    let place = Place::new("");
    place.write("flows/hello.yaml", GREETING);
    assert!(place.run("import flows").ok().stdout.starts_with("created hello"));
    let published = place.run("publish hello --major").ok().stdout;
    assert_eq!(published, "hello@1.0.0\n");
    place.write("flows/hello.yaml", GREETING.replace("input.times", "3"));
    place.write("flows/broken.json", "{\"steps\": ");
    assert!(place.run("import flows").fails("broken.json").stdout.starts_with("updated hello"));

    assert_eq!(place.run("run hello -i name=x").ok().stdout, "x\n");
    assert_eq!(place.run("run hello@1.0.1 -i name=x").ok().stdout, "xxx\n");
    assert_eq!(place.run("export hello@1.0.0").ok().stdout, GREETING);
    assert!(place.run("list").ok().stdout.contains("1.0.0, draft 1.0.1"));
    assert_eq!(place.run("runs --flow hello --json").lines().len(), 2);
    place.run("run hello@2.0.0").fails("2.0.0");
}

#[test]
fn a_folder_of_several_flows_needs_a_pick_and_serves_its_own_calls() {
    let place = Place::new(GREETING);
    assert_eq!(place.run("run . -i name=x").ok().stdout, "x\n");
    place.write("other.yaml", GREETING.replace("input.times", "3"));
    place.run("run . -i name=x").fails("--pick: flow, other");
    place.write("caller.yaml", "steps: { a: { kind: call, flow: other } }");
    assert_eq!(place.run("run . --pick caller -i name=x").ok().stdout, "xxx\n");
    assert_eq!(place.run("runs --json").lines()[0]["output"], "xxx");
    place.write("caller.yaml", "steps: { a: { kind: call, flow: other@0.1.0 } }");
    place.run("run . --pick caller -i name=x").fails("`turnwise import` the file or folder first");
}

#[test]
fn without_dsh_or_the_bundle_no_step_runs() {
    let mut place =
        Place::new("steps: { a: { kind: exec, command: touch ran, next: b }, b: { kind: call, flow: asks } }");
    place.write(".turnwise/asks.yaml", "steps: { a: { kind: prompt, text: Hello } }");
    place.run("run flow.yaml").fails("dsh-missing");
    place.env.push(("TURNWISE_DSH", "false".into()));
    place.run("run flow.yaml").fails("bundle-missing");
    place.write(".dsh/profiles/sdk/node_modules/dsh-turnwise/package.json", "{}");
    place.run("run flow.yaml").fails("DSH ended unexpectedly");
    assert!(!place.path("ran").exists());
    assert_eq!(place.run("runs --json").stdout, "");
}

#[test]
fn a_list_is_imported_and_exported_as_it_is_and_an_edit_cannot_shift_its_results() {
    let list = "# Two steps.\nsteps:\n- {kind: exec, command: echo built}\n- {kind: exec, command: test -e green}\n";
    let place = Place::new(list);
    place.run("import flow.yaml").ok();
    assert_eq!(place.run("export flow").ok().stdout, list);

    let run = crate::support::id(&place.run("run flow.yaml --json").line());
    place.write("flow.yaml", "steps:\n- {kind: exec, command: test -e green}\n");
    place.run(&format!("resume {run} --flow flow.yaml")).fails("Give it `id: exec2`");
    place.run(&format!("fork {run} exec2 --flow flow.yaml")).fails("Give it `id: exec2`");
    place.write("flow.yaml", list.replace("test -e green", "echo mended"));
    assert_eq!(place.run(&format!("resume {run} --flow flow.yaml")).ok().stdout, "mended\n");
}

#[test]
fn no_way_of_giving_inputs_changes_a_number_in_silence() {
    let place = Place::new(
        "inputs: {version: {type: string, default: 1.10}, id: {type: integer, default: 0}}
steps: [{kind: transform, template: '{input.version} {input.id}'}]",
    );
    assert_eq!(place.run("run flow.yaml -i id=7312345678901234567").ok().stdout, "1.10 7312345678901234567\n");
    place.run("run flow.yaml -i id=123456789012345678901234").fails("too many digits");
    place.write("inputs.yaml", "version: 3.10");
    assert_eq!(place.run("run flow.yaml --inputs inputs.yaml").ok().stdout, "3.10 0\n");
    place.write("batch.jsonl", "{\"version\": 3.20}\n");
    assert_eq!(place.run("run flow.yaml --batch batch.jsonl").ok().stdout, "3.20 0\n");
    place.write("flow.test.yaml", "spelt: {inputs: {version: 3.10}, expect: {output: {output: 3.10 0}}}");
    place.run("test flow.yaml").ok();
    place.write("flow.test.yaml", "unclear:\n  inputs: {other: 3.10}");
    place.run("test flow.yaml").fails("flow.test.yaml:2:");
}

#[test]
fn json_in_a_command_s_output_keeps_a_number_of_any_length() {
    let place = Place::new(
        "steps:
- {kind: exec, command: 'echo [123456789012345678901234, 7312345678901234567]'}
- {kind: transform, expr: last.output | fromjson}",
    );
    let output = place.run("run flow.yaml --json").ok().line()["output"].to_string();
    assert_eq!(output, r#"["123456789012345678901234",7312345678901234567]"#);
}

#[test]
fn a_slip_in_the_name_of_an_optional_input_starts_no_run() {
    let place = Place::new("inputs: { dry: { type: boolean, default: false } }\nsteps: [{ kind: input }]");
    place.run("run flow.yaml --input dyr=true").fails("did you mean `dry`");
    assert_eq!(place.run("runs --json").lines().len(), 0);
    place.run("run flow.yaml --input dry=true --input other=1").ok();
}
