//! Imported flows go on where Turnwise's own would stop.

use serde_json::json;
use turnwise_flow::Json;

use crate::support::Rig;

async fn output_of(nodes: Json, inputs: Json) -> Json {
    let rig = Rig::new();
    rig.import("p.json", &json!({ "pipelines": [{ "id": "p", "nodes": nodes }] }).to_string()).await;
    let mut run = rig.run("p", inputs).await;
    assert_eq!(run["status"], "success", "{run}");
    run["output"].take()
}

#[tokio::test]
async fn a_template_gives_what_it_gave() {
    let inputs = json!({ "a": "A", "nothing": null, "list": [1, 2], "x": "X", "odd-key": 5 });
    for (template, expected) in [
        ("{input.a} {{ input.a }} {input.list.1} {input.list.length} {input.odd-key}", "A A 2 2 5"),
        ("{input.gone} {{ input.a.gone }} {up.later.x} {up.t.output} {{word}} {item}", ""),
        ("{input.nothing} {input.nothing.inner.most}", "null null"),
        ("{{ input.a | lower }} {{ x ~ 1 }} {{ not last }} {{ input[\"a\"] }} {{.ID}} ${{ github.sha }}", ""),
        ("{% raw %}{input.a}{% endraw %} {% raw %} {% if x %}", "{% raw %}A{% endraw %} {% raw %} {% if x %}"),
        (r#"{"n":{"m":{input.a}}} {{input.a} {{ x | f({input.a}) }}"#, r#"{"n":{"m":A}} {A {{ x | f(A) }}"#),
    ] {
        let nodes = json!([{ "id": "t", "config": { "template": template } }]);
        let expected = if expected.is_empty() { template } else { expected };
        assert_eq!(output_of(nodes, inputs.clone()).await["output"], expected);
    }
}

#[tokio::test]
async fn a_key_with_no_value_is_left_out() {
    let mappings =
        json!({ "a": "input.a", "b": "input.gone", "c": "up.in.gone", "d": "up.nobody.*", "e": "input.n.x" });
    let nodes = json!([
        { "id": "in", "type": "input", "config": { "keys": ["a", "gone"] } },
        { "id": "t", "config": { "mappings": mappings } },
        { "id": "out", "type": "output", "inputs": ["t"], "config": { "pick": ["a", "b", "c", "d", "e", "f"] } },
    ]);
    assert_eq!(output_of(nodes, json!({ "a": [1], "n": null })).await, json!({ "a": [1], "e": null }));
}

#[cfg(unix)]
#[tokio::test]
async fn a_command_goes_on_past_a_failing_line_and_its_folder_is_taken_as_written() {
    let folder = tempfile::tempdir().unwrap();
    let workdir = folder.path().join("$HOME");
    std::fs::create_dir(&workdir).unwrap();
    let command = "cd /nowhere\nfalse | cat\necho '{{ input.a | upper }}' {input.a} ${PWD##*/}";
    let nodes = json!([{ "type": "exec", "config": { "command": command, "workdir": workdir } }]);
    assert_eq!(output_of(nodes, json!({ "a": "b" })).await["output"], "{{ input.a | upper }} b $HOME");
}
