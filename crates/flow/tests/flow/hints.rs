//! Likely slips, and what `check` says to write in their place.

use turnwise_flow::file;

fn said(text: &str) -> String {
    file::parse(text).problems.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n")
}

#[track_caller]
fn says(text: &str, part: &str) {
    assert!(said(text).contains(part), "{text}\n{}", said(text));
}

#[test]
fn reading_error_in_finally_is_warned_of_unless_a_success_is_allowed_for() {
    let ending = |ending: &str| format!("steps: [{{kind: exec, command: a}}]\n{ending}");
    for unguarded in [
        "finally: {kind: exec, command: 'echo {error.message}'}",
        "finally: [{kind: exec, command: b}, {kind: transform, expr: error.message}]",
    ] {
        says(&ending(unguarded), "`error.message | default(\"\")`");
    }
    for sound in [
        "on_failure: {kind: exec, command: 'echo {error.message}'}",
        "finally: {kind: exec, command: 'echo {error.message}', when: error}",
        "finally: {kind: transform, expr: 'error.message | default(1)'}",
        "finally: {kind: transform, template: '{% if error %}{error.message}{% endif %}'}",
        "finally: [{kind: exec, command: b, error: c, next: []}, {id: c, kind: transform, expr: error.message}]",
    ] {
        assert_eq!(said(&ending(sound)), "", "{sound}");
    }
}

#[test]
fn braces_that_a_write_would_take_for_text_are_refused() {
    let write = |content: &str| format!("inputs: {{a: {{}}}}\nsteps: [{{kind: write, path: a.json, {content}}}]");
    says(&write(r#"rows: '{{ [{"a":1}] }}'"#), "leave them out");
    says(&write("data: '{{ [1] }}'"), "leave them out");
    assert_eq!(said(&write("rows: '{{ input.a }}'")), "");
    assert_eq!(said(&write(r#"rows: '[{"a":1}]'"#)), "");
}

#[test]
fn the_words_of_other_tools_lead_to_ours() {
    says("steps: [{kind: each, items: [1], steps: [{kind: input}]}]", "did you mean `do`?");
    says("steps: [{kind: exec, cmd: a}]", "did you mean `command`?");
    says("steps: [{kind: exec, command: a, if: input.a}]", "did you mean `when`?");
    says("inputs: {force: {}}\nsteps: [{kind: exec, command: a, when: force}]", "did you mean `input.force`?");
}

#[test]
fn a_problem_in_a_prompt_file_names_the_file() {
    says("steps: [{kind: agent, text_file: a.md}]\nfiles: {a.md: '{up.gone.text}'}", "a.md: there is no step");
}

#[test]
fn an_input_that_no_plain_placeholder_reads_is_warned_of() {
    let with_input = |name: &str| format!("inputs: {{'{name}': {{}}}}\nsteps: [{{kind: input}}]");
    says(&with_input("my file"), r#"`{{ input["my file"] }}`"#);
    says(&with_input("a.b"), "cannot read the input `a.b`");
    assert_eq!(said(&with_input("my-文件_2")), "");
}
