//! `when`, blocks, endings, `error` and `usage`: reading, checking, printing and renaming.

use serde_json::json;
use turnwise_flow::{
    Json,
    file::{self, print, print_like},
    schema::flow_schema,
    template::{self, NewNames},
};

use crate::flow;

/// Each problem as `line code step.field`, with `?` after a warning.
fn problems(text: &str) -> Vec<String> {
    let brief = file::parse(text).problems.into_iter().map(|problem| {
        let place = problem.step_path().into_iter().chain(problem.field.clone()).collect::<Vec<_>>().join(".");
        format!("{} {} {place}{}", problem.line.unwrap_or(0), problem.code, if problem.is_error() { "" } else { "?" })
    });
    brief.collect()
}

const WHOLE: &str = "steps:
  - {id: list, kind: transform, expr: '[1, 2]'}
  - id: label
    kind: each
    items: up.list
    do:
      - {kind: exec, command: 'try {item}', error: undo}
      - {kind: fail, when: last.output == 'bad', message: Bad}
      - {id: note, kind: transform, template: '{up.exec.output} {up.list} {usage.exec.tokens}', next: []}
      - {id: undo, kind: exec, argv: [undo, '{error.message}', 3.10]}
  - kind: each
    items: up.label.results
    do:
      one: {kind: exec, command: a, next: note}
      note: {kind: checkpoint}
on_failure: {kind: exec, command: 'tell {error.step} {up.list}'}
finally:
  - {kind: exec, when: error, command: keep}
  - {kind: exec, command: clean}
";

#[test]
fn several_steps_are_read_as_a_block_with_ids_and_links_of_its_own() {
    assert_eq!(problems(WHOLE), [""; 0]);
    let read = json!(flow(WHOLE));
    let block = &read["steps"]["label"]["do"];
    assert_eq!(block["kind"], "block");
    let links: Vec<&Json> = ["exec", "fail", "note"].iter().map(|id| &block["steps"][id]["next"]).collect();
    assert_eq!(json!(links), json!(["fail", "note", null]));
    assert_eq!(block["steps"]["undo"]["argv"][2], "3.10");
    assert_eq!(read["finally"]["steps"]["exec"]["next"], "exec2");
    assert_eq!(file::from_json(read).flow, Some(flow(WHOLE)));
}

#[test]
fn blocks_are_printed_as_they_were_written_and_meet_the_schema() {
    let validator = jsonschema::validator_for(&flow_schema()).unwrap();
    let (anew, alike) = (print(&flow(WHOLE)), print_like(&flow(WHOLE), WHOLE));
    for text in [&anew, &alike] {
        assert_eq!((flow(text), problems(text)), (flow(WHOLE), Vec::new()), "{text}");
        assert!(validator.is_valid(&file::read_value(text).unwrap()), "{text}");
    }
    let alike = file::read_value(&alike).unwrap();
    assert!(alike["steps"][1]["do"].is_array() && alike["finally"].is_array());
    assert_eq!(alike["steps"][2]["do"]["one"]["next"], "note");

    let with_fields =
        "steps:\n  - {kind: each, items: [1], do: {kind: block, retry: 2, steps: [{kind: input}, {kind: output}]}}";
    assert_eq!(flow(&print_like(&flow(with_fields), with_fields)), flow(with_fields));
}

#[test]
fn a_mistake_in_an_inner_step_is_named_with_its_line_and_step() {
    for (step, expected) in [
        ("{kind: exec, comand: a}", "unknown-field each/exec2.comand"),
        ("{kind: exec}", "missing-field each/exec2.command"),
        ("{id: exec, kind: input}, {id: exec, kind: input}", "invalid-field steps.1.do.2.id"),
        ("{kind: input, next: first}", "unknown-step each/input.next"),
        ("{kind: branch, if: {contains: a, of: first}}", "unknown-step each/branch.if.of"),
        ("{kind: transform, expr: up.frist}", "unknown-step each/transform.expr"),
        ("{kind: transform, expr: up.first.body}", "unknown-key each/transform.expr"),
        ("{kind: transform, expr: up.exec.body}", "unknown-key each/transform.expr"),
        ("{kind: transform, expr: up.later.output}", "missing-value each/transform.expr"),
        ("{kind: transform, expr: error.code}", "invalid-expression each/transform.expr"),
        ("{kind: transform, expr: usage.frist.cost}", "unknown-step each/transform.expr"),
        ("{kind: transform, expr: usage.first.price}", "unknown-key each/transform.expr"),
        ("{kind: transform, constants: {version: 3.10}}", "ambiguous-number each/transform.constants.version"),
        ("{kind: input, when: 'item >'}", "invalid-expression each/input.when"),
        ("{kind: input, when: last.exitcode}", "unknown-key each/input.when"),
        ("{kind: each, items: item, do: [{kind: exec, command: '{up.nope}'}]}", "unknown-step each/each/exec.command"),
        ("{kind: each, items: item, do: []}", "missing-field each/each.do.steps"),
    ] {
        let text = format!(
            "steps:
               - {{id: first, kind: exec, command: a}}
               - {{kind: each, items: [1], do: [{{kind: exec, command: b}},
                    {step}]}}
               - {{id: later, kind: exec, command: c}}"
        );
        assert_eq!(problems(&text), [format!("4 {expected}")], "{step}");
    }
}

#[test]
fn mistakes_around_blocks_and_in_endings_are_found() {
    const STEPS: &str =
        "steps:\n  - {id: a, kind: each, items: [1], do: [{kind: input}, {id: b, kind: exec, command: b}]}\n";
    for (more, expected) in [
        ("  - {kind: transform, expr: up.b}", "unknown-step transform.expr"),
        ("  - {kind: transform, expr: 'up.a.results[0].body'}", "unknown-key transform.expr"),
        ("  - {kind: fail, message: m, next: []}\n  - {kind: input}", "unreachable-step input"),
        ("  - {kind: transform, template: '{usage.a}'}", "not-a-placeholder transform.template?"),
        (
            "  - {kind: exec, command: c, when: input.x is defined}\n  - {kind: transform, expr: up.exec}",
            "missing-value transform.expr?",
        ),
        ("finally: {kind: exec, command: c, next: a}", "invalid-port finally.next"),
        ("finally: {kind: branch, if: always}", "invalid-field finally.kind"),
        ("finally: {kind: exec, comand: c}", "unknown-field finally.comand"),
        ("finally:\n  - {kind: exec, command: '{up.a.reslts}'}", "unknown-key finally/exec.command"),
        ("on_failure: {kind: transform, expr: error.mesage}", "unknown-key on_failure.expr"),
        ("on_failure: {kind: transform, expr: item}", "invalid-expression on_failure.expr"),
        ("  - {id: finally, kind: input}\nfinally: {kind: input}", "id-taken finally"),
    ] {
        let text = format!("{STEPS}{more}");
        assert_eq!(problems(&text), [format!("{} {expected}", text.lines().count())], "{more}");
    }
}

#[test]
fn what_a_flow_uses_is_found_inside_blocks_and_endings() {
    let flow = flow(
        "steps: [{kind: each, items: [1], do: [{kind: call, flow: one}, {kind: exec, command: '{secret.A} {input.a}'}]}]
finally: [{kind: call, flow: two}, {kind: exec, command: '{secret.B} {{b}} {{error}}'}]",
    );
    assert_eq!((flow.calls(), flow.secrets()), (vec!["one", "two"], vec!["A".to_owned(), "B".to_owned()]));
    let inputs: Vec<String> = template::undeclared_inputs(&flow, &[]).into_iter().map(|input| input.name).collect();
    assert_eq!(inputs, ["a", "b"]);
}

#[test]
fn renaming_follows_into_blocks_and_leaves_a_hiding_id_alone() {
    let written = |outer: &str, inner: &str| {
        flow(&format!(
            "steps:
              - {{id: {outer}, kind: exec, command: a}}
              - {{id: sees, kind: block, steps: [{{kind: input, when: up.{outer}.output}}]}}
              - {{id: hides, kind: each, items: [1], do: [{{id: {inner}, kind: input}}, {{kind: transform, expr: up.{inner}}}]}}
finally: {{kind: exec, command: '{{usage.{outer}.cost}}'}}"
        ))
    };
    let names = |new: &str| NewNames::from([("a".to_owned(), new.to_owned())]);
    let mut renamed = written("a", "a");
    template::rename(&mut renamed, &names("b"), &NewNames::new()).unwrap();
    assert_eq!(renamed, written("b", "a"));
    let within = ["hides".to_owned()];
    assert_eq!(template::rename_within(&mut renamed, &within, &names("b")).unwrap_err().code, "id-taken");
    template::rename_within(&mut renamed, &within, &names("c")).unwrap();
    assert_eq!(renamed, written("b", "c"));
}
