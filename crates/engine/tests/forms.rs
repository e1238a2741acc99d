//! What the page asks in order to fill in its forms and make its edits.

use serde_json::{Value, from_value, json};
use tempfile::TempDir;
use turnwise_engine::{Engine, api::*, protocol::Registry};
use turnwise_flow::{Fault, file, template};

fn renamed(before: &str, steps: Value, inputs: Value) -> Result<Value, Fault> {
    let mut flow = file::parse(before).flow.unwrap();
    template::rename(&mut flow, &from_value(steps).unwrap(), &from_value(inputs).unwrap())?;
    Ok(json!(flow))
}

fn read(text: &str) -> Value {
    json!(file::parse(text).flow.expect(text))
}

#[test]
fn a_step_is_renamed_wherever_it_is_read_or_linked_and_nowhere_else() {
    // `@` stands for its id, and `%` for the way an expression reads it.
    let flow = r#"
        start: @
        steps:
          @: { kind: exec, command: "echo up.old ${up.@} '{up.@.output}'", next: [test, @] }
          older: { kind: prompt, title: "{up.old}", text: "{up.older} {{ up.@.text | upper }} {{ 1 + %.n }}" }
          raw: { kind: fail, message: "<raw>{up.old}<endraw> {{ up.@ }}" }
          test: { kind: branch, if: { contains: "{up.@.output}", of: @ }, then: @ }
          again: { kind: loop, until: { expr: '"@" not in up or %.ok and last.up.old == "up.old"' } }
          map: { kind: transform, mappings: { a: up.@.data, b: ["up.old", "{up.@}"] }, constants: { c: "{up.old}" } }
          all: { kind: each, items: '%.rows', do: { kind: agent, text: "{item} {up.@.text}" } }
          out: { kind: output, from: [older, @] }"#;
    let with = |id: &str, read: &str| {
        flow.replace('@', id).replace('%', read).replace("<raw>", "{% raw %}").replace("<endraw>", "{% endraw %}")
    };
    for (id, spelled) in [("new", "up.new"), ("新", "up.新")] {
        assert_eq!(renamed(&with("old", "up.old"), json!({ "old": id }), json!({})), Ok(read(&with(id, spelled))));
    }
}

#[test]
fn an_expression_reads_a_name_with_a_hyphen_in_brackets() {
    let flow = |expr: &str| json!({ "steps": { "t": { "kind": "transform", "expr": expr } } }).to_string();
    let after = renamed(&flow("up.a.n + up['b-c'].n"), json!({ "a": "x-y", "b-c": "z" }), json!({}));
    assert_eq!(after, Ok(read(&flow(r#"up["x-y"].n + up.z.n"#))));
}

#[test]
fn an_input_is_renamed_in_its_long_and_short_forms() {
    let before = r#"
        inputs: { upper: { type: string }, other: {} }
        steps:
          a: { kind: input, keys: [upper, "upper?", other] }
          b: { kind: prompt, text: "{{upper}} {input.upper} {{ upper | upper }} {{ other ~ upper }} {last.upper}" }
          c: { kind: transform, expr: input.upper | upper }"#;
    let after = r#"
        inputs: { item: { type: string }, other: {} }
        steps:
          a: { kind: input, keys: [item, "item?", other] }
          b:
            kind: prompt
            text: "{{input.item}} {input.item} {{ input.item | upper }} {{ other ~ input.item }} {last.upper}"
          c: { kind: transform, expr: input.item | upper }"#;
    assert_eq!(renamed(before, json!({}), json!({ "upper": "item" })), Ok(read(after)));
}

#[test]
fn a_name_that_is_taken_or_that_no_placeholder_can_read_is_refused() {
    let flow = "steps: { a: { kind: input, next: b }, b: { kind: output } }";
    let code = |name: &str| renamed(flow, json!({ "a": name }), json!({})).unwrap_err().code;
    assert_eq!(["", "12", "x y", "x.y", "{x}"].map(code), ["invalid-id"; 5]);
    assert_eq!(code("b"), "id-taken");
}

#[tokio::test]
async fn a_judge_takes_the_session_and_an_item_has_its_own() {
    let home = TempDir::new().unwrap();
    let engine = Engine::open(home.path(), Registry::default()).unwrap();
    let takes = async |step: Value| {
        let source = Source::Flow(json!({ "steps": { "a": step } }));
        engine.call(TakesSession { target: Target::Source(source), cwd: None }).await.unwrap()
    };
    assert!(takes(json!({ "kind": "branch", "if": { "judge": "Done?" } })).await);
    assert!(!takes(json!({ "kind": "branch", "if": { "judge": "Done?", "aside": true } })).await);
    assert!(!takes(json!({ "kind": "each", "items": "[1]", "do": { "kind": "prompt", "text": "Go" } })).await);
}

#[test]
fn an_excerpt_has_the_links_and_inputs_of_its_steps_and_starts_where_control_enters_them() {
    let text = r#"
        inputs: { word: {}, 名: {}, kept: {}, unread: {} }
        start: first
        steps:
          again: { kind: loop, until: { contains: "{{ word | upper }}" }, again: try, exit: last }
          try: { kind: each, items: 'input["名"]', do: { kind: input, keys: [kept] }, title: input.unread, next: again }
          first: { kind: input, keys: [unread], next: try }
          last: { kind: fail }"#;
    let flow = file::parse(text).flow.unwrap();
    let excerpt = |ids: &[&str]| json!(template::excerpt(&flow, &Vec::from_iter(ids.iter().map(|id| id.to_string()))));

    let cycle = excerpt(&["again", "try"]);
    assert_eq!(cycle["start"], "try");
    assert_eq!(cycle["inputs"], json!({ "word": {}, "名": {}, "kept": {} }));
    assert_eq!(cycle["steps"]["again"]["again"], "try");
    assert_eq!(cycle["steps"]["again"].get("exit"), None);
    assert_eq!(excerpt(&["again", "try", "first", "last"]), json!(flow));
    assert_eq!(excerpt(&["last"]), json!({ "steps": { "last": { "kind": "fail" } } }));
}

#[test]
fn a_misspelt_type_is_named_at_any_depth() {
    for schema in ["{ type: strng }", "{ type: [strng, 'null'] }", "{ type: array, items: { type: strng } }"] {
        let problems = file::parse(&format!("inputs: {{ a: {schema} }}\nsteps: [kind: input]")).problems;
        assert!(problems[0].message.contains("no type `strng` (did you mean `string`?)"), "{problems:?}");
    }
}

#[test]
fn an_excerpt_has_the_text_of_its_prompt_files_and_the_inputs_that_they_read() {
    let text = "{ inputs: { word: {} }, steps: [{ kind: prompt, text_file: a.md }], files: { a.md: 'Say {{word}}' } }";
    let excerpt = template::excerpt(&file::parse(text).flow.unwrap(), &["prompt".into()]);
    assert_eq!(json!(excerpt), read("{ inputs: { word: {} }, steps: [{ kind: prompt, text: 'Say {{word}}' }] }"));
}
