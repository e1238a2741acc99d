use std::sync::Arc;

use proptest::prelude::*;
use serde_json::json;
use turnwise_flow::{Action, Calculated, Effort, Exec, Fetch, Flow, Operands, Scope, Shell, schema, template};

use crate::{awkward_text, cases, flow, from, scope, soup};

fn sample() -> Scope {
    let input = json!({
        "name": "Ada", "n": 5, "flag": false, "nil": null, "list": [1, "b", [2, 3]], "obj": { "k": "v" },
        "a-b": "dash", "名字": "汉", "again": "{input.name}",
    });
    let up = [("my-map".to_owned(), json!({ "who": "Ada" }).into())];
    Scope { up: Arc::new(up.into()), last: json!({ "text": "hi" }).into(), run_dir: "/d".into(), ..scope(input) }
}

#[test]
fn the_grammar() {
    for (written, filled) in [
        ("{input.name} {{ input.name }} {{name}} {input.name.}", "Ada Ada Ada Ada"),
        ("{{input.name} {{{input.name}}} ${input.name}", "{Ada {Ada} $Ada"),
        (r#"{"n":{input.n}} {"n":{{n}}}"#, r#"{"n":5} {"n":5}"#),
        ("{input.flag} {input.nil}", "false null"),
        ("{input.list} {input.list.1} {input.list.length} {input.obj}", r#"[1,"b",[2,3]] b 3 {"k":"v"}"#),
        ("{input.a-b} {input.名字} {{名字}} {up.my-map.who}", "dash 汉 汉 Ada"),
        ("{input.again} {last.text} {run.dir}", "{input.name} hi /d"),
        ("{input} {name} { last } {{.Go}} {} {{a b}} {", "{input} {name} { last } {{.Go}} {} {{a b}} {"),
    ] {
        assert_eq!(template::strict(written, &sample()).unwrap(), filled);
    }
}

#[test]
fn doubled_braces_take_expressions() {
    for (written, filled) in [
        ("{{ input.name | upper }} {{name|lower}} {{ n + 1 }} {{ input.n * n }}", "ADA ada 6 25"),
        (r#"{{ up.review.note | default("first") }} {{ up.my-map.who | default("") }}"#, "first Ada"),
        ("{{ input.nil.a.b | default(1) }} {{ up.a.b is defined }} {{ up[name].x.y | d(2) }}", "1 false 2"),
        ("{{ up.a.x | default(up.b.x) | default(last.text) }}", "hi"),
        (
            "{{ list.2.1 | string }} {{ input.list.length | default(0) }} {{ a-b | upper }} {{ 名字 | length }}",
            "3 3 DASH 1",
        ),
        (r#"{{ not flag }} {{ "yes" if input.n else "no" }}{{ "!" if flag }} {{ (n + 1) * 2 }}"#, "true yes 12"),
        (r#"{{ input.gone | default({"a": "}}"}) }} {{ again ~ "{last}" }}"#, r#"{"a":"}}"} {input.name}{last}"#),
        ("{{\n  input.list[1:]\n}}", r#"["b",[2,3]]"#),
    ] {
        assert_eq!(template::strict(written, &sample()).as_deref(), Ok(filled), "{written}");
    }
}

#[test]
fn braces_of_other_languages_are_left_alone() {
    for text in [
        "{{.ID}} {{json .}} {{index . 0}} ${{ github.sha }} ${{ a || b }} ${#a[@]} {# note #} {% include x %}",
        "<p style={{name: 1}} a={{ name, n }} b={{ ...input }}>{item} {index} {item.a}</p>",
        r#"{{"name": n}} {{ user.name | upper }} {{ 1 + 1 }} {{ item.a }} {{0}}"#,
    ] {
        assert_eq!(template::strict(text, &sample()).unwrap(), text);
    }
    let raw = "{% raw %}{{word}} {input.gone}{% endraw %} {{name}} {%raw%}{last}{%endraw%}";
    assert_eq!(template::strict(raw, &sample()).unwrap(), "{{word}} {input.gone} Ada {last}");
}

#[test]
fn a_missing_value_fails_and_names_the_near_one() {
    for (text, why) in [
        ("{last.txet}", "`{last.txet}` has no value: `last` has no `txet` (did you mean `text`?)"),
        ("{{nmae}}", "the run has no input `nmae` (did you mean `name`?)"),
        ("{up.my-mpa.who}", "(did you mean `my-map`?)"),
        ("{input.nil.deep}", "`input.nil` is null"),
        ("{{ last.txet | upper }}", "there is no `txet` (did you mean `text`?)"),
    ] {
        let message = template::prose(text, &sample()).unwrap_err().message;
        assert!(message.contains(why) && message.contains("| default("), "{message}");
        let filled = template::prose(text, &Scope { made_up: true, ..sample() }).unwrap();
        assert_eq!((&*filled.text, &*filled.missing), (text, &[text.to_owned()][..]));
    }
    let mapping: Action = from(json!({ "kind": "transform", "mappings": { "a": "input.gone" } }));
    let operands = Operands { scope: sample(), ..Default::default() };
    assert_eq!(mapping.calculate(&operands, Effort::Quick).unwrap_err().code, "missing-value");
    assert!(template::strict("{{ secret.K | upper }}", &sample()).is_err());
    assert!(template::reads_only_input("{{a}}/{input.b}") && !template::reads_only_input("{last.to}"));
}

#[test]
fn an_optional_input_that_was_not_given_is_empty() {
    let declared = from(json!({ "note": { "required": false }, "flags": { "type": "array", "required": false } }));
    let scope = Scope { unset: template::unset_inputs(&declared, &json!({}).into()), ..scope(json!({})) };
    let text = "[{{note}}{input.note.a}{{flags}}{{ note | upper }}{{ input.flags | join }}] {{ note | default('none') }} \
                {{ input.note is defined }} {{ 'note' in input }} {{ input | length }}";
    assert_eq!(template::strict(text, &scope).unwrap(), "[] none false false 0");
    let exec: Exec = from(json!({ "argv": ["ls", "{{flags}}", "{{note}}"] }));
    assert_eq!(json!(exec.resolve(&scope, Shell::Bash).unwrap().argv), json!(["ls", ""]));
    let handed_on = template::mappings(&from(json!({ "a": "input.note", "b": "x{{note}}" })), &scope).unwrap();
    assert_eq!(json!(handed_on.values), json!({ "b": "x" }));
}

#[test]
fn the_value_of_an_expression_stays_data_and_raw_text_stays_text() {
    let scope = scope(json!({ "v": "a'; \"b\" $(c)/&" }));
    let exec: Exec = from(json!({ "command": "echo '{{ v | upper }}' {% raw %}{{v}}{% endraw %}" }));
    let process = exec.resolve(&scope, Shell::Bash).unwrap();
    assert!(process.argv.last().unwrap().to_string().ends_with(r#"echo ''"${TW_VALUE_1}"'' {{v}}"#));
    assert_eq!(json!(process.env), json!([["TW_VALUE_1", "A'; \"B\" $(C)/&"]]));
    let exec: Exec = from(json!({ "argv": ["{% raw %}{{v}}{% endraw %}", "{{ v | split(' ') }}"] }));
    assert_eq!(json!(exec.resolve(&scope, Shell::Bash).unwrap().argv), json!(["{{v}}", "a';", "\"b\"", "$(c)/&"]));

    let body = r#"{"a": "{{ v | default("") }}", "n": {{ v | length }}}"#;
    let fetch: Fetch = from(json!({ "url": "http://localhost/?q={{ v[-2:] }}", "body": body }));
    let request = fetch.resolve(&scope).unwrap();
    assert_eq!(request.url.to_string(), "http://localhost/?q=%2F%26");
    assert_eq!(request.body.unwrap().to_string(), r#"{"a": "a'; \"b\" $(c)/&", "n": 14}"#);
}

#[test]
fn no_input_can_uncover_a_secret_that_was_not_counted() {
    let hidden = flow(r#"steps: {a: {kind: exec, command: 'echo {{ a ~ "{% raw %}" }} {secret.K} {% endraw %}'}}"#);
    assert_eq!(hidden.secrets(), ["K"]);
}

#[test]
fn every_placeholder_can_be_rewritten_to_fall_back_on_its_own_text() {
    let template = "{input.name} {input.gone} {input.nil.a.b} {input.list.1} {input.list.9} {input.list.length} \
                    {up.my-map.who} {up.my-map.x.y} {up.no.x} {last.x} {{a-b}} {{ n + 1 }} {% raw %}a{% endraw %}";
    let mut flow: Flow = from(json!({ "inputs": { "a-b": {}, "n": {} }, "steps": {
        "a": { "kind": "transform", "template": template, "mappings": { "n": "input.n", "x.y": "input.no such" } },
        "b": { "kind": "each", "do": { "kind": "exec", "command": "echo ${last} {item.a} {secret.K}" } },
        "c": { "kind": "loop", "until": { "contains": "{{n}}" } },
    }}));
    template::rewrite(&mut flow, |found| match found.used_as {
        template::Use::Mapping => Some(found.or_else("omit")),
        _ => Some(found.or_as_written()),
    });
    let output = "Ada {input.gone} null b {input.list.9} 3 Ada {up.my-map.x.y} {up.no.x} {last.x} dash {{ n + 1 }} \
                  {% raw %}a{% endraw %}";
    let operands = Operands { scope: sample(), ..Default::default() };
    assert_eq!(
        flow.steps[0].action.calculate(&operands, Effort::Quick).unwrap().value,
        json!({ "n": 5, "output": output })
    );
    let steps = json!(flow.steps);
    assert_eq!(steps["b"]["do"]["command"], r#"echo ${last} {{ item.a | default("{item.a}") }} {secret.K}"#);
    assert_eq!(steps["c"]["until"]["contains"], r#"{{ input.n | default("{{n}}") }}"#);
}

#[test]
fn a_transform_maps_paths_and_placeholders() {
    let transform: Action = from(json!({
        "kind": "transform",
        "constants": { "raw": "input.name" },
        "mappings": { "n": " input.n ", "all": "up.my-map.*", "word": "hello", "gone": "{{ input.gone | default(omit) }}", "deep": { "a": ["{input.n}", "#{input.n}"] } },
        "template": "{{name}}!",
    }));
    let output = json!({ "raw": "input.name", "n": 5, "all": { "who": "Ada" }, "word": "hello", "deep": { "a": [5, "#5"] }, "output": "Ada!" });
    let operands = Operands { scope: sample(), ..Default::default() };
    let expected = Calculated { value: output.into(), missing: Vec::new() };
    assert_eq!(transform.calculate(&operands, Effort::Quick), Ok(expected));
}

#[test]
fn variables_are_written_in_and_unfilled_ones_stay() {
    let mut flow = flow(
        "steps:\n  a: {kind: prompt, text: '{{ a }} {{b}}', next: b}\n  b: {kind: exec, command: 'echo {{a}} {{c}} {secret.K}'}",
    );
    assert_eq!(template::variables(&flow), ["a", "b", "c"]);
    assert_eq!(flow.secrets(), ["K"]);
    template::fill_variables(&mut flow, &from(json!({ "a": "x; y" })));
    let steps = json!(flow.steps);
    assert_eq!([&steps["a"]["text"], &steps["b"]["command"]], ["x; y {{b}}", "echo {{a}} {{c}} {secret.K}"]);
    assert_eq!(flow.inputs["a"], json!({ "default": "x; y" }));
}

#[test]
fn a_filled_variable_does_not_become_a_slash_command() {
    let mut flow = flow("steps: {a: {kind: prompt, text: '{{task}}'}}");
    template::fill_variables(&mut flow, &from(json!({ "task": "/compact" })));
    assert_eq!(json!(flow.steps)["a"]["text"], "{{task}}");
}

proptest! {
    #![proptest_config(cases(500))]

    #[test]
    fn raw_text_is_kept_and_no_text_panics(
        text in soup(&["{{", "}}", "{", "}", "{%", "%}", "raw", "endraw", " ", "input", ".", "n", "|d", "(", ")", "'", "\\", " if "], 14),
    ) {
        let _ = template::strict(&text, &sample());
        prop_assert_eq!(template::strict(&template::raw(&text), &sample()), Ok(text));
    }

    #[test]
    fn filling_at_load_gives_what_filling_at_run_time_would(
        text in soup(&["{", "}", "{{v}}", "{{w}}", "input.", "v", " ", "{last}", "{% raw %}", "{% endraw %}", "|upper"], 8),
        value in prop_oneof![awkward_text(), soup(&["{", "}", "input.v", "v", "last"], 4)],
    ) {
        let mut flow: Flow = from(json!({ "steps": { "a": { "kind": "prompt", "text": text } } }));
        template::fill_variables(&mut flow, &from(json!({ "v": value })));
        let scope = scope(schema::check_inputs(&flow.inputs, Default::default()).unwrap().into());
        let Action::Prompt(prompt) = &flow.steps[0].action else { unreachable!() };
        prop_assert_eq!(template::prose(&prompt.text, &scope), template::prose(&text, &scope));
    }
}
