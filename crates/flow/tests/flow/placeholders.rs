use std::sync::Arc;

use proptest::prelude::*;
use serde_json::json;
use turnwise_flow::{Action, Calculated, Effort, Operands, Scope, schema, template};

use crate::{awkward_text, cases, flow, from, scope, soup};

fn sample() -> Scope {
    let input = json!({
        "name": "Ada", "n": 5, "flag": false, "nil": null, "list": [1, "b", [2, 3]], "obj": { "k": "v" },
        "a-b": "dash", "名字": "汉", "again": "{input.name}",
    });
    let up = [("my-map".to_owned(), Arc::new(json!({ "who": "Ada" })))];
    Scope { up: Arc::new(up.into()), last: Arc::new(json!({ "text": "hi" })), run_dir: "/d".into(), ..scope(input) }
}

#[test]
fn the_grammar() {
    for (written, filled) in [
        ("{input.name} {{ input.name }} {{name}} {input.name.}", "Ada Ada Ada Ada"),
        ("{{input.name} {{{input.name}}} ${input.name}", "{Ada {Ada} $Ada"),
        (r#"{"n":{input.n}} {"n":{{n}}}"#, r#"{"n":5} {"n":5}"#),
        ("{input.flag} {input.nil} {input.nil.deep}", "false null null"),
        ("{input.list} {input.list.1} {input.list.length} {input.obj}", r#"[1,"b",[2,3]] b 3 {"k":"v"}"#),
        ("{input.a-b} {input.名字} {{名字}} {up.my-map.who}", "dash 汉 汉 Ada"),
        ("{input.again} {last.text} {run.dir}", "{input.name} hi /d"),
        ("{input} {name} { last } {{.Go}} {} {{a b}} {", "{input} {name} { last } {{.Go}} {} {{a b}} {"),
    ] {
        assert_eq!(template::strict(written, &sample()).unwrap(), filled);
    }
}

#[test]
fn a_missing_value_stays_in_prose_and_fails_elsewhere() {
    let text = "{input.gone} {{up}} {up.out.output} {secret.K} {item} {input.gone}";
    let filled = template::prose(text, &sample());
    assert_eq!((&*filled.text, filled.missing.len()), (text, 5));
    assert_eq!(template::strict(text, &sample()).unwrap_err().message, "`{input.gone}` has no value");
    assert!(template::reads_only_input("{{a}}/{input.b}") && !template::reads_only_input("{last.to}"));
}

#[test]
fn a_transform_maps_paths_and_placeholders() {
    let transform: Action = from(json!({
        "kind": "transform",
        "constants": { "raw": "input.name" },
        "mappings": { "n": " input.n ", "all": "up.my-map.*", "word": "hello", "gone": "input.gone", "deep": { "a": ["{input.n}", "#{input.n}"] } },
        "template": "{{name}}!",
    }));
    let output = json!({ "raw": "input.name", "n": 5, "all": { "who": "Ada" }, "word": "hello", "deep": { "a": [5, "#5"] }, "output": "Ada!" });
    let operands = Operands { scope: sample(), ..Default::default() };
    let expected = Calculated { value: output, missing: vec!["input.gone".to_owned()] };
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
    fn filling_at_load_gives_what_filling_at_run_time_would(
        text in soup(&["{", "}", "{{v}}", "{{w}}", "input.", "v", " ", "{last}"], 8),
        value in prop_oneof![awkward_text(), soup(&["{", "}", "input.v", "v", "last"], 4)],
    ) {
        let mut flow: turnwise_flow::Flow = from(json!({ "steps": { "a": { "kind": "prompt", "text": text } } }));
        template::fill_variables(&mut flow, &from(json!({ "v": value })));
        let scope = scope(schema::check_inputs(&flow.inputs, Default::default()).unwrap().into());
        let Action::Prompt(prompt) = &flow.steps[0].action else { unreachable!() };
        prop_assert_eq!(template::prose(&prompt.text, &scope).text, template::prose(&text, &scope).text);
    }
}
