//! An `exec` with `shell`, a shebang or `schema`.

use serde_json::{Value, json};

use crate::support::{Done, Place};

const HOSTILE: &str = "\"'''\"\"\" `touch ran` $(touch ran) ${x} \\n \\1 $& %s {0} TW_VALUE_1_\n'); open('ran', 'w') #";

fn run(mut step: Value) -> (Place, Done) {
    step["kind"] = "exec".into();
    let place = Place::new(&json!({ "steps": [step] }).to_string());
    place.write("inputs.json", json!({ "text": HOSTILE, "list": [1, null, true] }).to_string());
    place.write("helper.py", "answer = 42\n");
    let done = place.run("run flow.yaml --inputs inputs.json --json");
    (place, done)
}

fn output(step: Value) -> Value {
    let (place, done) = run(step);
    assert!(!place.path("ran").exists());
    done.ok().line()["output"].take()
}

#[test]
fn values_stay_data_in_python() {
    let command = r#"#!/usr/bin/env python3
import json, helper  # it's {input.text}
texts = ["{input.text}", r'<{input.text}>'[1:-1], {input.text}, """"{input.text}" """[1:-2], (
    ""  # joined
    r"{input.text}")]
print(json.dumps([texts, {input.list}, helper.answer, f"{helper.answer}"]))"#;
    let data = &output(json!({ "command": command, "schema": { "type": "array" } }))["data"];
    assert_eq!(*data, json!([vec![HOSTILE; 5], [1, null, true], 42, "42"]));
}

#[test]
fn values_stay_data_in_javascript() {
    let command = r#"const quote = /"/
// it's {input.text}
/* " */ console.log(JSON.stringify(['{input.text}', "<{input.text}>".slice(1, -1), {input.text}, {input.list}, `${1}`]))"#;
    let data = &output(json!({ "shell": "node", "command": command, "schema": { "type": "array" } }))["data"];
    assert_eq!(*data, json!([HOSTILE, HOSTILE, HOSTILE, [1, null, true], "1"]));
}

#[test]
fn values_stay_data_in_sh_which_stops_at_a_failing_line() {
    let command = "#!/bin/sh\r\nprintf %s {input.text} \"{input.text}\" '{input.text}'";
    assert_eq!(output(json!({ "command": command }))["stdout"], HOSTILE.repeat(3));
    run(json!({ "shell": "sh", "command": "false\necho went on" })).1.fails("status 1");
    run(json!({ "command": "#!/usr/bin/env bash\nfalse | cat\necho went on" })).1.fails("line 2");
}

#[test]
fn any_other_program_gets_its_script_as_a_file_that_is_then_removed() {
    let awk = json!({ "shell": "awk -f", "command": "{ print toupper($0) ENVIRON[\"END\"] }", "stdin": "a", "env": { "END": "{input.text}" } });
    assert_eq!(output(awk)["output"], format!("A{HOSTILE}"));
    let (_place, done) = run(json!({ "command": "#!/usr/bin/env -S ls -d\n" }));
    let script = std::path::PathBuf::from(done.ok().line()["output"]["output"].as_str().unwrap());
    assert!(script.parent().unwrap().is_dir() && !script.exists());
    run(json!({ "shell": "no-such-interpreter", "command": "1" })).1.fails("`no-such-interpreter` was not found");
}

#[test]
fn a_placeholder_that_cannot_be_kept_as_data_is_refused() {
    for (shell, command, remedy) in [
        ("perl", "print '{input.text}'", "`env` or `stdin`"),
        ("zsh", "echo {input.text}", "`env` or `stdin`"),
        ("python3", "print(f'{input.text}')", "plain string"),
        ("python3", "print('{input.text} %d' % 1)", "plain string"),
        ("node", "console.log(`${input.text}`)", "plain string"),
        ("node", "/{input.text}/.test('')", "line of its own"),
    ] {
        run(json!({ "shell": shell, "command": command })).1.fails(remedy);
    }
    run(json!({ "shell": "python3", "argv": ["true"] })).1.fails("`shell` runs a `command`");
}

#[test]
fn what_a_command_prints_must_meet_its_schema() {
    let schema = json!({ "type": "object", "properties": { "n": { "type": "integer" } }, "required": ["n"] });
    let printing = |text: &str| json!({ "command": format!("echo note >&2; echo '{text}'"), "schema": schema });
    assert_eq!(
        output(printing(r#"{"n": 7312345678901234567}"#))["data"],
        json!({ "n": 7_312_345_678_901_234_567_u64 })
    );
    run(printing(r#"{"n": "one"}"#)).1.fails("invalid-data").fails("/n");
    run(printing(r#"starting {"n": 1}"#)).1.fails("not one JSON value");
    run(json!({ "command": "exit 3", "schema": schema })).1.fails("status 3");
    let excused = json!({ "command": "echo '{\"n\": 1}'; exit 3", "schema": schema, "any_status": true });
    assert_eq!(output(excused)["data"]["n"], 1);

    let flow = |read: &str| {
        let steps =
            json!([{ "kind": "exec", "command": "false", "schema": schema }, { "kind": "transform", "expr": read }]);
        Place::new(&json!({ "steps": steps }).to_string()).run("run flow.yaml --dry-run")
    };
    assert!(flow("last.data.n + 1").ok().stdout.ends_with("\n1\n"));
    flow("last.data.m").fails("has no `m`");
}

#[test]
fn a_stored_flow_keeps_the_shell_that_ran_it() {
    let text = json!({ "steps": [
        { "kind": "each", "items": "[1]", "do": { "kind": "exec", "command": "#!/bin/sh\n[[ a == a ]]" } },
        { "kind": "exec", "command": "#!/bin/bash\ntrue" },
    ] });
    let mut flow = turnwise_flow::file::from_json(text).flow.unwrap();
    turnwise_flow::imported::keep_shell(&mut flow);
    let printed = turnwise_flow::file::print(&flow);
    assert_eq!(printed.matches("shell: bash").count(), 1);
    Place::new(&printed).run("run flow.yaml").ok();
}
