use proptest::prelude::*;
use serde_json::json;
use turnwise_flow::{Flow, Json, file};

use crate::{awkward_text, cases, flow, from, soup};

/// The first problem, with its line.
fn complaint(text: &str) -> String {
    let parsed = file::parse(text);
    assert_eq!(parsed.flow, None);
    format!("{}: {}", parsed.problems[0].line.unwrap_or(0), parsed.problems[0])
}

#[test]
fn a_file_as_people_write_it() {
    let text = "name: 2.10\nsteps:\n  1:\n    kind: prompt\n    text: |\n      a\n      b\n    retry: 3.0\n    error:\n    next: [02, 检查]\n\n  \
                02: {kind: branch, if: last_failed, then: no}\n  检查: {kind: loop, until: {contains: 1.50}, exit: 1e3}\n  \
                no: &shared {kind: exec, command: true, env: {ON: yes}}\n  1e3: {<<: *shared, title: on}\n";
    let expected: Flow = from(json!({ "name": "2.10", "steps": {
        "1": { "kind": "prompt", "text": "a\nb\n", "retry": { "attempts": 3 }, "next": ["02", "检查"] },
        "02": { "kind": "branch", "if": { "last_failed": true }, "then": "no" },
        "检查": { "kind": "loop", "until": { "contains": "1.50" }, "exit": "1e3" },
        "no": { "kind": "exec", "command": "true", "env": { "ON": "yes" } },
        "1e3": { "kind": "exec", "command": "true", "env": { "ON": "yes" }, "title": "on" },
    } }));
    assert_eq!(flow(text), expected);
    assert_eq!(flow(&format!("\u{FEFF}{}", text.replace('\n', "\r\n"))), expected);
    assert_eq!(flow(&format!("\u{FEFF}{:#}", json!(expected))), expected);
}

#[test]
fn short_forms_mean_what_they_say_and_arguments_keep_their_spelling() {
    let text = "steps:
      a: {kind: each, items: [1, b], do: {kind: exec, argv: [use, 3.10, 5], env: {V: 1e3}}}
      b: {kind: fetch, headers: {version: 2.0, api: 1.10}, body: {n: 1.10}}
      c: {kind: branch, if: {marker: true}}
      d: {kind: output, from: a, pick: results}";
    let expected: Flow = from(json!({ "steps": {
        "a": { "kind": "each", "items": r#"[1,"b"]"#, "do": { "kind": "exec", "argv": ["use", "3.10", 5], "env": { "V": "1e3" } } },
        "b": { "kind": "fetch", "headers": { "version": 2.0, "api": "1.10" }, "body": { "n": 1.1 } },
        "c": { "kind": "branch", "if": { "marker": "" } },
        "d": { "kind": "output", "from": ["a"], "pick": ["results"] },
    } }));
    assert_eq!(flow(text), expected);
    assert!(complaint("steps: {a: {kind: each, items: ['{{x}}']}}").contains("must be text"));
    assert!(complaint("steps: {a: {kind: branch, if: {marker: false}}}").contains("the marker's text"));
}

#[test]
fn mistakes_are_placed_and_explained() {
    for (step, expected) in [
        (
            "kind: promt",
            "3: step `a`, field `kind`: there is no kind `promt` (did you mean `prompt`?). The kinds are: prompt, model,",
        ),
        ("text: a", "2: step `a`, field `kind`: a step needs a `kind`"),
        (
            "kind: exec\n    comand: ls",
            "4: step `a`, field `comand`: there is no field `comand` (did you mean `command`?). The fields of `exec` are: ",
        ),
        ("kind: prompt\n    text: {input.x}", "4: step `a`, field `text`: this must be text; put quotes"),
        ("kind: prompt\n    text: {{task}}", "put quotes"),
        ("kind: prompt\n    text: {input.x} and more", "put quotes"),
        ("kind: exec\n    timeout: 30", "4: step `a`, field `timeout`: `30` is not a length of time such as 90s"),
        ("kind: loop\n    max: -1", "4: step `a`, field `max`: this must be a whole number"),
        ("kind: loop\n    max: 99999999999", "step `a`"),
        (
            "kind: fanout\n    collect: some",
            "field `collect`: this must be `all` or `first` or `settled` or a whole number",
        ),
        ("kind: branch\n    if: {contain: a}", "(did you mean `contains`?)"),
        ("kind: branch\n    if: {contains: a, regex: b}", "exactly one test"),
        ("kind: branch\n    if: {contains: a, negat: true}", "field `if.negat`"),
        ("kind: each\n    do:\n      kind: agent\n      txt: a", "6: step `a`, field `do.txt`"),
        ("kind: exec\n    kind: fetch", "4: this is not valid YAML or JSON: duplicate"),
    ] {
        let said = complaint(&format!("steps:\n  a:\n    {step}\n"));
        assert!(said.contains(expected), "{said}");
    }
    assert!(
        complaint("{\"steps\": {\n\"a\": {\"kind\": \"input\"},\n\"a\": {\"kind\": \"input\"}}}").starts_with("3: ")
    );
    assert!(complaint("").contains("a flow is a mapping"));
    let parsed = file::parse("steps:\n  a:\n    kind: input\n    next: b\n");
    assert_eq!((parsed.flow.is_some(), parsed.problems[0].line, parsed.problems[0].column), (true, Some(4), Some(5)));
}

#[test]
fn files_past_the_limits_are_refused() {
    let laughs: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\n", n - 1)).collect();
    for text in ["[".repeat(100_000), "- ".repeat(100_000), " ".repeat(33 << 20), format!("a0: &a0 x\n{laughs}")] {
        assert!(["invalid-syntax", "too-large"].contains(&&*file::parse(&text).problems[0].code));
    }
    let nested = |depth| {
        (0..depth)
            .fold("{kind: input}".to_owned(), |inner, _| format!("{{kind: each, items: last, retry: 2, do: {inner}}}"))
    };
    assert_eq!(file::parse(&format!("steps: {{a: {}}}", nested(50))).problems, []);
}

#[test]
fn a_long_chain_is_read() {
    let steps: String = (0..9000)
        .map(|n| format!("  s{n}: {{kind: transform, template: '{{up.s0.output}}', next: s{}}}\n", n + 1))
        .collect();
    let parsed = file::parse(&format!("steps:\n{steps}  s9000: {{kind: output}}"));
    assert_eq!((parsed.flow.unwrap().steps.len(), parsed.problems.len()), (9001, 1));
}

#[test]
fn printing_is_tidy() {
    let text = "name: Demo\nsteps:\n  a:\n    kind: prompt\n    title: Ask\n    text: |-\n      one\n      two\n    timeout: 1m 30s\n    next: [b, c]\n    at: [1, 2]\n";
    assert_eq!(file::print(&flow(text)), text);
}

fn values() -> impl Strategy<Value = Json> {
    let leaf = prop_oneof![4 => awkward_text().prop_map(Json::from), 1 => any::<i64>().prop_map(Json::from), 1 => any::<f64>().prop_map(Json::from), 1 => any::<Option<bool>>().prop_map(Json::from)];
    leaf.prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            proptest::collection::vec(inner.clone(), 0..3).prop_map(Json::from),
            proptest::collection::vec((awkward_text(), inner), 0..3).prop_map(Json::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn what_is_printed_reads_back(texts in proptest::array::uniform4(awkward_text()), value in values(), millis in 0..u64::from(u32::MAX)) {
        let [id, a, b, c] = texts;
        let written: Flow = from(json!({ "name": a, "start": [id, b], "steps": {
            id.clone(): { "kind": "prompt", "text": a, "attachments": [b, { "name": c, "held": value }], "next": c, "timeout": format!("{millis}ms") },
            "x": { "kind": "each", "collect": 2, "do": { "kind": "transform", "mappings": { b.clone(): value }, "template": c.repeat(30) } },
            "y": { "kind": "loop", "until": { "regex": b, "negate": true, "of": id }, "at": [-1, 0] },
            "z": { "kind": "fanout", "lanes": [{ "label": a }, {}], "collect": "first" },
        } }));
        let text = file::print(&written);
        prop_assert_eq!(flow(&text), written, "{}", text);
    }

    #[test]
    fn any_text_gives_a_flow_or_an_error(text in soup(&[
        "steps:", "\n", "\n  ", "\n    ", "a: ", "kind: ", "exec", "each", "loop", "fanout", "do: ", "until: ", "retry: ", "next: ", "lanes: ", "command: ", "inputs: ",
        "{", "}", "[", "]", ", ", "- ", "1", "-1.5", "~", "'", "\"", "&x ", "*x", "!!", "? ", "|", "---", "{input.a}", "$(",
    ], 14), prefix in proptest::sample::select(&["", "steps:\n  a:\n    kind: loop\n    ", "steps:\n  a:\n    kind: exec\n    command: a"][..])) {
        let parsed = file::parse(&format!("{prefix}{text}"));
        prop_assert!(parsed.flow.is_some() || parsed.problems[0].is_error());
    }
}
