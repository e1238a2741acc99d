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
        ("kind: prompt, text: '{{ user.name }} ${{ github.sha }} {item}'", "not-a-placeholder a.text?"),
        ("kind: prompt, text: '{{ task | }}'", "invalid-expression a.text"),
        ("kind: prompt, text: '{{ task | uper }}'", "invalid-expression a.text"),
        ("kind: prompt, text: '{{ task ~ other }}'", "invalid-expression a.text"),
        ("kind: prompt, text: '{% raw %}'", "invalid-field a.text"),
        ("kind: prompt, text: '{{ up.b.text | default(1) }}'", "unknown-step a.text?"),
        ("kind: prompt, text: '{input.renamed}'", "unknown-input a.text?"),
        ("kind: exec, command: 'echo {{ secret.K | upper }}'", "misplaced-secret a.command"),
        ("kind: exec, command: 'echo $(( {{ task | int }} ))'", "unsafe-placeholder a.command"),
        ("kind: transform, expr: input.task is nmber", "invalid-expression a.expr"),
        ("kind: transform, expr: len(input.task)", "invalid-expression a.expr"),
        ("kind: transform, expr: input.task.strip()", "invalid-expression a.expr"),
        ("kind: transform, expr: input.task | map('uper')", "invalid-expression a.expr"),
        ("kind: prompt, text: a, model: large", "invalid-model a.model"),
        ("kind: prompt, text: '{secret.K}'", "misplaced-secret a.text"),
        ("kind: prompt, text: '{up.b.text}'", "unknown-step a.text"),
        ("kind: prompt, text: '{{tsak}}'", "unknown-input a.text?"),
        ("kind: prompt", "missing-field a.text?"),
        ("kind: send, text: a", "missing-field a.to?"),
        ("kind: fanout, text: a, lanes: 129", "invalid-field a.lanes"),
        ("kind: fanout, text: a, lanes: 2, collect: 3", "invalid-field a.collect"),
        ("kind: exec", "missing-field a.command"),
        ("kind: exec, command: 'echo {up.b.text}'", "unknown-step a.command"),
        ("kind: exec, command: a, timeout: 0s", "invalid-field a.timeout"),
        ("kind: exec, argv: [sh, -c, 'echo {{task}}']", "unsafe-placeholder a.argv"),
        (r"kind: exec, argv: ['C:\Git\bash.exe', -c, 'echo {{task}}']", "unsafe-placeholder a.argv"),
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
        "a: {kind: prompt, text: '{{ up.b.text | default(1) }}', next: b}",
        "b: {kind: prompt, text: b, next: l}",
        "l: {kind: loop, again: a}",
    ];
    assert_eq!(problems(&previous_round), [""; 0]);
    let first_round = ["a: {kind: prompt, text: '{up.b.text}', next: b}", previous_round[1], previous_round[2]];
    assert_eq!(problems(&first_round), ["missing-value a.text"]);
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
fn a_key_that_a_step_cannot_give_is_refused() {
    let schema = "{type: object, properties: {bugs: {type: array, items: {type: object, properties: {line: {}}}}}}";
    let agent = format!("kind: agent, text: a, schema: {schema}");
    for (source, right, wrong) in [
        ("kind: exec, command: a", "output", "outptu"),
        ("kind: exec, command: a", "exitCode", "stdout.id"),
        ("kind: fetch, url: 'http://localhost'", "json.any.key", "text"),
        ("kind: agent, text: a", "toolErrors", "data"),
        (&agent, "data.bugs.0.line", "data.bugs.0.lien"),
        (
            "kind: agent, text: a, schema: {type: object, properties: {a: {}}, additionalProperties: true}",
            "data.b",
            "text",
        ),
        ("kind: checkpoint, form: {note: {type: string}}", "note", "text"),
        ("kind: transform, mappings: {a: 1}, template: b", "output", "b"),
        ("kind: transform, expr: \"{'a': 1}\"", "a", "b"),
        ("kind: input, keys: [task, 'more?']", "more", "b"),
        ("kind: each, items: range(2), do: {kind: exec, command: a}", "results.0.stdout", "results.0.body"),
    ] {
        for reader in [
            "template: '{up.a.KEY}'",
            "template: '{{ last.KEY | string }}'",
            "expr: \"up['a'].KEY\"",
            "mappings: {x: last.KEY}",
        ] {
            let found = |key| {
                let reader = format!("b: {{kind: transform, {}}}", reader.replace("KEY", key));
                problems(&[&format!("a: {{{source}, next: m}}"), "m: {kind: model, model: p/m, next: b}", &reader])
            };
            assert_eq!(found(right), [""; 0], "{source} {reader}");
            assert!(
                matches!(&found(wrong)[..], [only] if only.starts_with("unknown-key b.") && !only.ends_with('?')),
                "{source} {reader}"
            );
        }
    }
    let typo = flow("steps: {a: {kind: exec, command: a, next: b}, b: {kind: output, pick: [outptu]}}");
    assert!(validate(&typo)[0].message.contains("has no `outptu` (did you mean `output`?)"));
}

#[test]
fn last_may_have_the_keys_of_any_step_that_leads_here() {
    let with = |reader: &str| {
        problems(&[
            "a: {kind: branch, if: always, then: b, else: c}",
            "b: {kind: exec, command: b, next: d}",
            "c: {kind: prompt, text: c, next: d}",
            &format!("d: {{kind: transform, expr: '{reader}'}}"),
        ])
    };
    assert_eq!(with("[last.stdout, last.toolErrors, last.text]"), [""; 0]);
    assert_eq!(with("last.body"), ["unknown-key d.expr"]);
    assert_eq!(with("last.body if last.body is defined else 1"), ["unknown-key d.expr?"]);
}

#[test]
fn last_cannot_choose_between_two_commands() {
    let with = |reader: &str| {
        problems(&[
            "a: {kind: input, next: [b, c]}",
            "b: {kind: exec, command: b, next: d}",
            "c: {kind: exec, command: c, next: d}",
            &format!("d: {{kind: prompt, text: '{reader}'}}"),
        ])
    };
    for reader in ["{last.output}", "{last}", "{{ last.text | default(1) }}"] {
        assert_eq!(with(reader), ["ambiguous-value d.text"]);
    }
    assert_eq!(with("{last.exitCode} {up.b.output} {up.c.output}"), [""; 0]);
}

#[test]
fn a_test_for_a_failure_that_stops_the_run_is_named() {
    let with = |source: &str, test: &str| {
        problems(&[&format!("a: {{{source}, next: b}}"), &format!("b: {{kind: branch, if: {test}}}")])
    };
    let (exec, fetch) = ("kind: exec, command: a", "kind: fetch, url: 'http://localhost'");
    for (source, test) in
        [(exec, "{expr: last.exitCode == 0}"), (fetch, "{expr: up.a.status == 200}"), (exec, "last_failed")]
    {
        assert!(matches!(&with(source, test)[..], [only] if only.starts_with("unreachable-failure b.if")), "{test}");
        assert_eq!(with(&format!("{source}, on_error: continue"), test), [""; 0]);
    }
    assert_eq!(with(&format!("{exec}, any_status: true"), "{expr: last.exitCode == 0}"), [""; 0]);
    assert_eq!(with(fetch, "{expr: last.status == 204}"), [""; 0]);
}

#[test]
fn inline_steps_count() {
    let flow = flow(
        "steps:\n  a: {kind: each, do: {kind: call, flow: x}}\n  b: {kind: each, do: {kind: agent}}\n  c: {kind: branch, if: {judge: x}}",
    );
    assert_eq!((flow.calls(), flow.all_steps().count()), (vec!["x"], 5));
    assert_eq!(flow.steps.values().map(|step| step.action.needs_host()).collect::<Vec<_>>(), [false, true, true]);
}

#[test]
fn a_value_named_in_another_tools_way_gets_its_placeholder() {
    let said = |text: &str| {
        let steps = format!("[{{id: test, kind: exec, command: ls}}, {{kind: prompt, text: '{text}'}}]");
        let problems = validate(&flow(&format!("inputs: {{task: {{type: string}}}}\nsteps: {steps}")));
        problems.into_iter().map(|problem| problem.message.to_string()).collect::<String>()
    };
    for (written, meant) in [
        ("{task}", "{input.task}"),
        ("{inputs.task}", "{input.task}"),
        ("{test.output}", "{up.test.output}"),
        ("{steps.test.output}", "{up.test.output}"),
        ("{run.dri}", "{run.dir}"),
    ] {
        assert!(said(written).contains(&format!("write `{meant}`")), "{written}: {}", said(written));
    }
    assert_eq!(said("${task} {other} {test} { task } {% raw %}{task}{% endraw %}"), "");
}

#[test]
fn a_key_that_json_schema_would_pass_over_is_named() {
    let said = |text: &str| validate(&flow(text)).into_iter().map(|problem| problem.to_string()).collect::<String>();
    let of_input = |schema: &str| said(&format!("inputs: {{a: {schema}}}\nsteps: [{{kind: input}}]"));
    let of_reply = |schema: &str| said(&format!("steps: [{{kind: agent, text: Go, schema: {schema}}}]"));
    assert!(of_input("{type: string, defualt: x}").contains("did you mean `default`"));
    assert!(of_input("{optional: true}").contains("`required: false`"));
    assert!(of_reply("{type: array, items: {type: object, requried: [a]}}").contains("did you mean `required`"));
    assert!(of_reply("{bugs: {type: array}}").contains("under `properties`"));
    assert_eq!(of_reply("{title: T, x-own: 1, properties: {optional: {default: {any: 1}}}}"), "");
}

#[test]
fn what_a_slash_command_left_behind_can_be_read() {
    let read = "b: {kind: prompt, text: '{{ last.toolErrors | default([]) }} {{ last.jobs | default([]) }}'}";
    assert_eq!(problems(&["a: {kind: command, command: /goal Fix it, next: b}", read]), [""; 0]);
}
