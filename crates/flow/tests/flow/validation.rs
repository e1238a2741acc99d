use turnwise_flow::validate;

use crate::flow;

/// Each problem of a flow with these steps, as `code step.field`, with `?` after a warning.
fn problems(steps: &[&str]) -> Vec<String> {
    let problems = validate(&flow(&format!("inputs: {{task: {{type: string}}}}\nsteps:\n  {}", steps.join("\n  "))));
    let brief = problems.into_iter().map(|problem| {
        let mark = if problem.is_error() { "" } else { "?" };
        format!(
            "{} {}{mark}",
            problem.code,
            problem.step.into_iter().chain(problem.field).collect::<Vec<_>>().join(".")
        )
    });
    brief.collect()
}

#[test]
fn each_fault_names_its_step_and_field() {
    for (step, expected) in [
        ("kind: input, next: b", "unknown-step a.next"),
        ("kind: branch, if: always, next: a", "invalid-port a.next"),
        ("kind: branch", "missing-field a.if"),
        ("kind: branch, if: {regex: '('}", "invalid-pattern a.if.regex"),
        ("kind: loop, until: {expr: lats.n}", "invalid-expression a.until.expr"),
        ("kind: loop, until: {contains: x, of: b}", "unknown-step a.until.of"),
        ("kind: branch, if: {regex: '^{{task}}'}", "missing-value a.if.regex?"),
        ("kind: branch, if: {judge: '{secret.K}'}", "misplaced-secret a.if"),
        ("kind: exec, command: 'rm {input.task[0]}'", "not-a-placeholder a.command?"),
        ("kind: prompt, text: '{{ last.text | upper }} {{ last.text }}'", "not-a-placeholder a.text?"),
        ("kind: prompt, text: a, model: large", "invalid-model a.model"),
        ("kind: prompt, text: '{secret.K}'", "misplaced-secret a.text"),
        ("kind: prompt, text: '{up.b.text}'", "unknown-step a.text?"),
        ("kind: prompt, text: '{{tsak}} {{other}}'", "unknown-input a.text?"),
        ("kind: prompt", "missing-field a.text?"),
        ("kind: send, text: a", "missing-field a.to?"),
        ("kind: fanout, text: a, lanes: 129", "invalid-field a.lanes"),
        ("kind: fanout, text: a, lanes: 2, collect: 3", "invalid-field a.collect"),
        ("kind: exec", "missing-field a.command"),
        ("kind: exec, command: 'echo {up.b.text}'", "unknown-step a.command"),
        ("kind: exec, command: a, timeout: 0s", "invalid-field a.timeout"),
        ("kind: exec, argv: [sh, -c, 'echo {{task}}']", "unsafe-placeholder a.argv"),
        ("kind: exec, argv: [echo, {input.task}]", "invalid-field a.argv"),
        ("kind: fetch, url: example.com", "invalid-url a.url"),
        ("kind: agent, text: a, schema: {type: text}", "invalid-schema a.schema"),
        ("kind: agent, text: a, schema: {$ref: 'file:///x.json'}", "invalid-schema a.schema"),
        ("kind: checkpoint, form: {n: {type: integer, default: x}}", "invalid-schema a.form.n"),
        ("kind: call, flow: x@1", "invalid-reference a.flow"),
        ("kind: transform, expr: item", "invalid-expression a.expr"),
        ("kind: each, items: range(3), do: {kind: transform, expr: item, next: a}", "invalid-port a.do.next"),
    ] {
        assert_eq!(problems(&[&format!("a: {{{step}}}")]), [expected], "{step}");
    }
}

#[test]
fn cycles_and_loose_steps_are_pointed_out() {
    assert_eq!(
        problems(&["a: {kind: input, next: a}", "b: {kind: input}"]),
        ["unreachable-step b", "unbounded-cycle a?"]
    );
    assert_eq!(
        problems(&["a: {kind: input, next: [l, b]}", "l: {kind: loop, again: a}", "b: {kind: input}"]),
        ["arm-leaves-loop a?"]
    );
    let previous_round = [
        "a: {kind: prompt, text: '{up.b.text}', next: b}",
        "b: {kind: prompt, text: b, next: l}",
        "l: {kind: loop, again: a}",
    ];
    assert_eq!(problems(&previous_round), [""; 0]);
}

#[test]
fn parallel_arms_cannot_rely_on_or_hide_each_other() {
    let arms = [
        "b: {kind: input, next: m}",
        "c: {kind: transform, expr: up.b, next: m}",
        "m: {kind: model, model: p/m, next: j}",
    ];
    let with = |first, last| problems(&[&[first][..], &arms, &[last]].concat());
    let (fork, choice) = ("a: {kind: input, next: [b, c]}", "a: {kind: branch, if: always, then: b, else: c}");
    assert_eq!(
        with(fork, "j: {kind: branch, if: {contains: x}}"),
        ["ambiguous-condition j.if", "unordered-read c.expr?"]
    );
    assert_eq!(with(fork, "j: {kind: branch, if: {contains: x, of: b}}"), ["unordered-read c.expr?"]);
    assert_eq!(with(choice, "j: {kind: branch, if: {contains: x}}"), ["unordered-read c.expr?"]);
    let shortcut = ["a: {kind: input, next: [j, b]}", "b: {kind: input, next: j}", "j: {kind: branch, if: marker}"];
    assert_eq!(problems(&shortcut), ["ambiguous-condition j.if"]);
}

#[test]
fn inline_steps_count() {
    let flow = flow(
        "steps:\n  a: {kind: each, do: {kind: call, flow: x}}\n  b: {kind: each, do: {kind: agent}}\n  c: {kind: branch, if: {judge: x}}",
    );
    assert_eq!((flow.calls(), flow.all_steps().count()), (vec!["x"], 5));
    assert_eq!(flow.steps.values().map(|step| step.action.needs_host()).collect::<Vec<_>>(), [false, true, true]);
}
