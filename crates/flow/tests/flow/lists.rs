use proptest::prelude::*;
use serde_json::json;
use turnwise_flow::{Flow, file, schema::flow_schema};

use crate::{cases, flow, from};

fn problems(text: &str) -> Vec<String> {
    let problems = file::parse(text).problems;
    problems.iter().map(|problem| format!("{} {}: {problem}", problem.line.unwrap_or(0), problem.code)).collect()
}

#[test]
fn a_list_runs_in_order_and_its_steps_need_no_ids() {
    let listed = "steps:
      - {kind: exec, command: a}
      - {id: exec2, kind: exec, command: b, error: alert}
      - {kind: loop, until: {contains: ok}, again: exec}
      - {kind: checkpoint, next: }
      - {kind: branch, if: {contains: new}, else: 1.10}
      - {kind: exec, command: c, next: 1.10}
      - {id: 1.10, kind: output, next: []}
      - {id: alert, kind: fail}";
    let mapped = "steps:
      exec: {kind: exec, command: a, next: exec2}
      exec2: {kind: exec, command: b, error: alert, next: loop}
      loop: {kind: loop, until: {contains: ok}, again: exec, exit: checkpoint}
      checkpoint: {kind: checkpoint, next: branch}
      branch: {kind: branch, if: {contains: new}, then: exec3, else: '1.10'}
      exec3: {kind: exec, command: c, next: '1.10'}
      '1.10': {kind: output}
      alert: {kind: fail}";
    assert_eq!(problems(listed), [""; 0]);
    assert_eq!(file::print(&flow(listed)), file::print(&flow(mapped)));
}

#[test]
fn a_port_that_could_mean_two_things_must_be_named() {
    for (step, port) in [
        ("kind: branch, if: always", "else"),
        ("kind: branch, if: always, then: deploy", "else"),
        ("kind: branch, if: always, else: deploy", "then"),
        ("kind: loop", "again"),
        ("kind: loop, again: a, exhausted: deploy", "exit"),
        ("kind: checkpoint, reject: deploy", "next"),
        ("kind: exec, command: x, error: deploy", "next"),
    ] {
        let said = problems(&format!("steps:\n- {{id: a, {step}}}\n- {{id: deploy, kind: input}}"));
        assert!(said[0].starts_with(&format!("2 missing-field: step `a`, field `{port}`")), "{said:?}");
    }
    assert_eq!(problems("steps:\n- {kind: branch, if: always, else: []}\n- {kind: input}"), [""; 0]);
}

#[test]
fn a_path_does_not_run_on_into_its_alternative() {
    for chooser in ["kind: branch, if: always, else: undo", "kind: exec, command: x, error: undo"] {
        let text = |next: &str| {
            format!("steps:\n- {{id: a, {chooser}}}\n- {{id: ship, kind: input{next}}}\n- {{id: undo, kind: input}}")
        };
        let said = problems(&text(""));
        assert!(said[0].starts_with("3 missing-field: step `ship`, field `next`"), "{said:?}");
        assert!(said[0].contains("`next: undo`") && said[0].contains("`next: []`"), "{said:?}");
        assert_eq!(problems(&text(", next: []")), [""; 0]);
        assert_eq!(problems(&text(", next: undo")), [""; 0]);
    }
}

#[test]
fn problems_in_a_list_have_their_own_lines() {
    let first =
        |text: &str| problems(&format!("steps:\n  - kind: input\n    id: '2'\n  - kind: exec\n{text}")).remove(0);
    assert!(first("    comand: ls").starts_with("5 unknown-field: step `exec`, field `comand`"));
    assert!(first("    command: ls\n    next: nowhere").starts_with("6 unknown-step"));
    assert!(first("    command: ls\n    id: 2").starts_with("6 invalid-field"));
    assert!(first("    command: ls\n    id: [a]").starts_with("6 invalid-field"));
    assert!(first("    command: ls\n  - just text").starts_with("6 "));
    assert!(first("    command: ls\n  - kind: exec").starts_with("6 missing-field: step `exec2`"));
}

#[test]
fn the_schema_takes_an_id_only_in_a_list() {
    let validator = jsonschema::validator_for(&flow_schema()).unwrap();
    let step = json!({ "id": "a", "kind": "input", "next": [] });
    assert!(validator.is_valid(&json!({ "steps": [step, { "kind": "output" }] })));
    assert!(!validator.is_valid(&json!({ "steps": { "a": step } })));
}

#[test]
fn a_step_that_would_never_run_is_refused_unless_it_is_meant() {
    let unlinked = "steps:\n  a: {kind: input}\n  b: {kind: input}\n  c: {kind: input}\n";
    let said = problems(unlinked);
    assert!(said.len() == 1 && said[0].starts_with("3 unlinked-steps") && said[0].contains("as a list"), "{said:?}");
    assert!(file::parse(unlinked).flow.is_some(), "it still opens");
    assert_eq!(problems(&format!("{unlinked}start: [a, b, c]")), [""; 0]);
    assert!(problems(&format!("{unlinked}start: [a, b]"))[0].starts_with("4 unlinked-steps"));

    let forgotten = "steps:\n  a: {kind: input, next: b}\n  b: {kind: input}\n  c: {kind: input}\n";
    let [problem] = &file::parse(forgotten).problems[..] else { panic!("one problem") };
    assert_eq!((problem.is_error(), &*problem.code, problem.line), (true, "unreachable-step", Some(4)));
    assert_eq!(problems(&forgotten.replace("c: {", "c: {detached: true, ")), [""; 0]);
    assert!(problems("steps: [{kind: fail}, {kind: input}]")[0].contains("unreachable-step"));
    assert!(problems("steps: [{kind: input}, {kind: input, detached: true}]")[0].contains("so it runs"));
}

#[test]
fn an_edited_list_is_printed_as_a_list() {
    let text = "steps:\n- id: b\n  kind: input\n- id: \"1\"\n  kind: input\n  next: []\n- id: c\n  kind: output\n";
    let mut edited = flow(text);
    edited.steps.sort_keys();
    let printed = file::print_like(&edited, text);
    assert_eq!(file::read_value(&printed).unwrap().to_string(), file::read_value(text).unwrap().to_string());
    assert_eq!(file::print_like(&edited, "steps: {}"), file::print(&edited));
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn any_graph_reads_back_from_its_list(steps in proptest::collection::vec((0..5_usize, proptest::collection::vec((0..4_usize, 0..5_usize), 0..4)), 1..5)) {
        let mut written: Flow = from(json!({}));
        for (index, (kind, links)) in steps.into_iter().enumerate() {
            let kind = ["input", "branch", "loop", "checkpoint", "fail"][kind];
            let mut step: turnwise_flow::Step = from(json!({ "kind": kind }));
            for (port, to) in links {
                if let Some(port) = step.action.ports().get(port) {
                    step.ports.get_mut(*port).0.push(format!("s{to}"));
                }
            }
            written.steps.insert(format!("s{index}"), step);
        }
        let text = file::print_like(&written, "steps: []");
        let parsed = file::parse(&text);
        prop_assert_eq!(parsed.problems.len(), turnwise_flow::validate(&written).len(), "{}", text);
        prop_assert_eq!(parsed.flow, Some(written), "{}", text);
    }
}
