//! `defaults`, and the files that a flow carries.

use serde_json::json;
use turnwise_flow::{Flow, Json, file, template};

use crate::{flow, from};

fn problems(text: &str) -> String {
    let place = |problem: turnwise_flow::Problem| format!("{} {}", problem.code, problem.field.unwrap_or_default());
    file::parse(text).problems.into_iter().map(place).collect::<Vec<_>>().join(", ")
}

#[test]
fn defaults_go_to_the_steps_that_can_use_them_and_to_no_others() {
    let written = flow(
        "defaults: { model: p/m, effort: low, context: lean, timeout: 1m, retry: 2, env: { A: 1.10, B: b } }
steps:
  - { id: own, kind: agent, text: x, model: p/other, context: full, timeout: 5s }
  - { id: lanes, kind: fanout, text: x, lanes: 1 }
  - { id: ask, kind: checkpoint }
  - { id: judge, kind: branch, if: { judge: x }, else: [] }
  - { id: all, kind: each, items: '[1]', do: [{ id: inner, kind: exec, command: x, env: { B: own } }] }
finally: { kind: prompt, text: x }",
    );
    let spelt_out = json!(written.spelt_out().unwrap());
    let steps = &spelt_out["steps"];
    let has = |step: &Json, keys: &str| json!(keys.split(' ').map(|key| &step[key]).collect::<Vec<_>>());
    assert_eq!(
        has(&steps["own"], "model effort context timeout retry"),
        json!(["p/other", null, "full", "5s", { "attempts": 2 }])
    );
    assert_eq!(has(&steps["lanes"], "lanes context"), json!([[{ "model": "p/m", "effort": "low" }], "lean"]));
    assert_eq!(steps["judge"]["if"]["model"], "p/m");
    assert_eq!(has(&steps["all"]["do"]["steps"]["inner"], "env timeout"), json!([{ "A": "1.10", "B": "own" }, "1m"]));
    assert_eq!(has(&spelt_out["finally"], "model effort"), json!(["p/m", "low"]));
    for untouched in [&steps["ask"], &steps["all"], &steps["all"]["do"]] {
        assert_eq!(has(untouched, "timeout retry"), json!([null, null]));
    }
}

#[test]
fn what_is_said_for_the_whole_flow_is_checked_once() {
    for (setting, expected) in [
        ("defaults: { model: '{{n}}', timeout: '{input.n}s', env: { D: '{run.dir}' } }\nconcurrency: '{{n}}'", ""),
        ("defaults: { model: plain }", "invalid-model defaults.model"),
        ("defaults: { timeout: 0s }", "invalid-field defaults.timeout"),
        ("defaults: { modle: p/m }", "unknown-field defaults.modle"),
        ("defaults: { env: { A: '{last.text}' } }", "missing-value defaults.env.A"),
        ("concurrency: '{input.other}'", "missing-value concurrency"),
        ("concurrency: many", "invalid-field concurrency"),
        ("include: [lib]", "missing-file include"),
        ("files: { ../a: x, b: { base64: '!' } }", "invalid-field files.../a, invalid-field files.b"),
    ] {
        let text = format!(
            "inputs: {{ n: {{}} }}\nsteps: [{{ kind: exec, command: x }}, {{ kind: exec, command: y }}]\n{setting}"
        );
        assert_eq!(problems(&text), expected, "{setting}");
    }
    let with_secret = flow("defaults: { env: { T: '{secret.K}' } }\nsteps: [{ kind: exec, command: x }]");
    assert_eq!(with_secret.secrets(), ["K"]);
}

#[test]
fn a_prompt_in_a_file_is_checked_as_one_in_its_step_is() {
    for (step, expected) in [
        ("kind: agent, text_file: ./p/good.md", ""),
        ("kind: fanout, lanes: [{ text_file: p/good.md }]", ""),
        ("kind: prompt, text_file: p/bad.md", "unknown-step text_file"),
        ("kind: agent, text_file: p/gone.md", "missing-file text_file"),
        ("kind: agent, text_file: p/good.md, text: x", "invalid-field text_file"),
        ("kind: agent, text_file: /etc/hosts", "invalid-field text_file"),
        ("kind: agent, text_file: '{input.which}.md'", "invalid-field text_file"),
        ("kind: exec, command: 'cat {flow.dir}/p/good.md {flow.dir}/p/*.md'", ""),
        ("kind: exec, command: 'sh {flow.dir}/gone.sh'", "missing-file command"),
        ("kind: exec, command: 'sh {flow.dir}/../up.sh'", "invalid-field command"),
        ("kind: write, path: '{flow.dir}/p/good.md', text: x", "invalid-field path"),
    ] {
        let text =
            format!("steps: [{{ {step} }}]\nfiles: {{ p/good.md: '{{input.topic}}', p/bad.md: '{{up.gone.text}}' }}");
        assert_eq!(problems(&text), expected, "{step}");
    }
    let written = flow("steps: [{ kind: agent, text_file: a.md }]\nfiles: { a.md: '{input.topic}' }");
    assert_eq!(template::undeclared_inputs(&written, &[])[0].name, "topic");
}

#[test]
fn a_path_ends_where_a_command_or_a_sentence_goes_on() {
    for (text, expected) in [
        ("sh {flow.dir}/a/b.sh --x; ls", &["a/b.sh --x", "a/b.sh"][..]),
        ("\"{flow.dir}\"/a.py|x", &["a.py"]),
        ("See {{ flow.dir }}/a.md.", &["a.md.", "a.md"]),
        ("{flow.dir}/说明.md里", &["说明.md里", "说明.md"]),
        ("{flow.dir}/data/x-{item}.csv", &["data"]),
        ("cd {flow.dir} && make", &[""]),
        ("{{ flow.dir ~ '/a' }}", &[""]),
    ] {
        let flow: Flow = from(json!({ "steps": { "a": { "kind": "prompt", "text": text } } }));
        assert_eq!(flow.lacking_files()[0].paths, expected, "{text}");
    }
}

#[test]
fn renaming_reaches_prompt_files_defaults_and_inner_steps() {
    let text = "inputs: { NAME: {} }
concurrency: '{input.NAME}'
defaults: { model: '{{NAME}}' }
steps:
  - { id: STEP, kind: exec, command: x }
  - { id: all, kind: each, items: '[1]', do: [{ id: inner, kind: agent, text_file: a.md, when: up.STEP.output }] }
finally: { kind: prompt, text: '{% if up.STEP is defined %}{{NAME}}{% endif %}' }
files: { a.md: '{up.STEP.output} {{NAME}}', other.md: '{up.old.output}' }";
    let with = |step: &str, input: &str| flow(&text.replace("STEP", step).replace("NAME", input));
    let mut renamed = with("old", "first");
    template::rename(&mut renamed, &from(json!({ "old": "new" })), &from(json!({ "first": "second" }))).unwrap();
    assert_eq!(renamed, with("new", "second"));
}
