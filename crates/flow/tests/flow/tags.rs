//! `{% if %}` and `{% for %}`.

use proptest::prelude::*;
use serde_json::json;
use turnwise_flow::{Effort, Exec, Fetch, Flow, Json, Scope, Shell, file, imported, template};

use crate::{awkward_text, cases, from, scope, soup};

fn sample() -> Scope {
    scope(json!({
        "n": 2, "none": [], "name": "Ada", "a-b": { "on": true }, "sizes": { "s": 1, "m": 2 },
        "rows": [{ "id": 1, "my-tags": ["x", "y"] }, { "id": 2, "my-tags": [] }],
    }))
}

fn with_step(step: Json) -> Json {
    json!({ "inputs": { "rows": {}, "on": {} }, "steps": { "a": step } })
}

#[test]
fn conditions_choose_and_loops_repeat() {
    for (written, filled) in [
        ("{% if n > 2 %}a{% elif n > 1 %}b{% else %}c{% endif %}", "b"),
        ("{% if none %}a{% endif %}{% if input.a-b.on %}b{% endif %}{% if not name %}c{% endif %}", "b"),
        ("{% if up.my-step is defined %}{up.my-step.note}{% else %}first{% endif %}", "first"),
        ("{% for row in rows %}{{ loop.index }}:{row.id}{{ ', ' if not loop.last }}{% endfor %}", "1:1, 2:2"),
        (
            "{% for row in rows %}{% for name in row.my-tags %}{{ name | upper }}{% endfor %}{{name}}{% endfor %}",
            "XYAdaAda",
        ),
        ("{% for item in rows if item.id > 1 %}{item.id}/{{ loop.length }}{% endfor %}", "2/1"),
        ("{% for x in none %}x{% else %}empty{% endfor %}", "empty"),
        ("{% for k, v in sizes %}{{k}}={{v}} {% endfor %}{% for k in sizes %}{{k}}{% endfor %}", "s=1 m=2 sm"),
        ("{% for x in [1] if n > 5 else range(n) %}{{ x | string | regex_replace('$', '!') }}{% endfor %}", "0!1!"),
        (
            "{% if n %}{% raw %}{% endif %}{% endraw %}{{.ID}}{% include x %}{% endif %}",
            "{% endif %}{{.ID}}{% include x %}",
        ),
    ] {
        assert_eq!(template::strict(written, &sample()).as_deref(), Ok(filled), "{written}");
    }
}

#[test]
fn a_tag_with_a_line_to_itself_leaves_no_blank_line() {
    for end in ["\n", "\r\n"] {
        let text = "Rows:\n  {% for row in rows %}\n  - {{ row.id }}\n  {% endfor %}\nEnd {% if n %}\nx{% endif %}\n";
        let filled = "Rows:\n  - 1\n  - 2\nEnd \nx\n";
        assert_eq!(template::strict(&text.replace('\n', end), &sample()), Ok(filled.replace('\n', end)));
    }
    assert_eq!(template::strict("a \n {%- if n -%} \n b{% endif %}", &sample()).unwrap(), "ab");
}

#[test]
fn what_is_not_there_fails_but_stays_as_written_in_a_rehearsal() {
    for (text, why, cause) in [
        ("{% if input.gone %}a{% endif %}", "no input `gone`", "{% if input.gone %}"),
        ("{% for x in name %}a{% endfor %}", "`| lines`", "{% for x in name %}"),
        ("{% for a, b in rows if a %}{% endfor %}", "list of 2 values", "{% for a, b in rows if a %}"),
    ] {
        let message = template::prose(text, &sample()).unwrap_err().message;
        assert!(message.contains(why), "{message}");
        let filled = template::prose(text, &Scope { made_up: true, ..sample() }).unwrap();
        assert_eq!((&*filled.text, &*filled.missing), (text, &[cause.to_owned()][..]));
    }
    let text = "{% for row in rows %}{row.id}{row.di}{% endfor %}";
    assert!(template::prose(text, &sample()).unwrap_err().message.contains("`row` has no `di`"));
    assert_eq!(template::prose(text, &Scope { made_up: true, ..sample() }).unwrap().text, "1{row.di}2{row.di}");
}

#[test]
fn loops_end_at_the_limits_of_an_expression() {
    let endless = "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}";
    assert_eq!(template::strict(endless, &sample()).unwrap_err().code, "expression-too-slow");
    let huge = format!("{{% for a in range(99) %}}{}{{% endfor %}}", "x".repeat(1 << 20));
    assert_eq!(template::strict(&huge, &Scope { effort: Effort::Full, ..sample() }).unwrap_err().code, "too-large");
    assert_eq!(template::strict(&"{% if n %}".repeat(50_000), &sample()).unwrap_err().code, "invalid-template");
}

#[test]
fn checking_reaches_inside_and_says_where_tags_cannot_go() {
    let prompt = |text: &str| json!({ "kind": "prompt", "text": text });
    let tagged = "{% if on %}a{% endif %}";
    for (step, expected) in [
        (prompt("{% for r in rows %}{{ r.a | upper }}{{r}}{{ loop.index }}{% endfor %}"), ""),
        (prompt("{% if up.a is defined %}{up.a.text}{% endif %}"), "unordered-read"),
        (prompt("{% if input.x is defined %}{input.x}{% endif %}"), ""),
        (prompt("{% if on %}{up.b.text}{% endif %}"), "unknown-step"),
        (prompt("{% if on %}{up.a.txet}{% endif %}"), "unknown-key unordered-read"),
        (prompt("{% if up.a %}{% endif %}"), "missing-value"),
        (prompt("{% for r in rows %}{{ r | uper }}{% endfor %}"), "invalid-expression"),
        (prompt("{% for r in rows %}{% endfor %}{{r}}"), "unknown-input"),
        (prompt("{% if user.admin %}{% endif %}"), "invalid-expression"),
        (prompt("{% if on %}"), "invalid-template"),
        (prompt("{% if on %}{% else if on %}{% endif %}"), "invalid-template"),
        (prompt("{% for r in rows %}{% endif %}"), "invalid-template"),
        (prompt("{% for input in rows %}{% endfor %}"), "invalid-template"),
        (json!({ "kind": "exec", "command": tagged }), "invalid-template"),
        (json!({ "kind": "exec", "argv": ["echo", tagged] }), "invalid-template"),
        (json!({ "kind": "exec", "command": "cat", "cwd": tagged }), "invalid-template"),
        (json!({ "kind": "fetch", "url": "http://localhost", "body": tagged }), "invalid-template"),
        (json!({ "kind": "exec", "command": "cat", "stdin": "{% if on %}{secret.K}{% endif %}" }), "misplaced-secret"),
        (json!({ "kind": "exec", "command": "cat", "stdin": tagged }), ""),
    ] {
        let codes: Vec<_> =
            file::from_json(with_step(step.clone())).problems.into_iter().map(|found| found.code).collect();
        assert_eq!(codes.join(" "), expected, "{step}");
    }
}

#[test]
fn an_input_that_is_read_inside_is_needed_unless_a_tag_asks_for_it() {
    let text = "{% if input.a is defined %}{input.a}{% endif %}{% for r in input.b %}{{c}}{{r}}{% endfor %}";
    let flow: Flow = from(with_step(json!({ "kind": "prompt", "text": text })));
    let found =
        template::undeclared_inputs(&flow, &[]).into_iter().map(|input| (input.name, input.is_needed, input.is_text));
    assert_eq!(json!(found.collect::<Vec<_>>()), json!([["a", false, false], ["b", true, false], ["c", true, true]]));
}

#[test]
fn renaming_reaches_inside_and_leaves_a_loops_variables_alone() {
    let before = "{% if up.a is defined %}{up.a.text}{% elif on %}{% endif %}\
                  {% for r in rows if r != on %}{{on}}{% for rows in r %}{{rows}}{% endfor %}{% endfor %}";
    let after = "{% if up.b-c is defined %}{up.b-c.text}{% elif r %}{% endif %}\
                 {% for r in all if r != input.r %}{{input.r}}{% for rows in r %}{{rows}}{% endfor %}{% endfor %}";
    let mut flow: Flow = from(with_step(json!({ "kind": "prompt", "text": before, "timeout": "{{on}}" })));
    template::rename(&mut flow, &from(json!({ "a": "b-c" })), &from(json!({ "on": "r", "rows": "all" }))).unwrap();
    assert_eq!(json!(flow.steps), json!({ "b-c": { "kind": "prompt", "text": after, "timeout": "{{r}}" } }));
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn values_stay_data(value in prop_oneof![awkward_text(), soup(&["{% endfor %}", "{% if v %}", "{{x}}"], 3)]) {
        let text = "{% for x in [v] %}<{{x}}>{% endfor %}";
        let (scope, filled) = (scope(json!({ "v": value })), format!("<{value}>"));
        prop_assert_eq!(&template::strict(text, &scope).unwrap(), &filled);
        let exec: Exec = from(json!({ "command": "cat", "stdin": text }));
        prop_assert_eq!(&exec.resolve(&scope, Shell::Bash).unwrap().stdin.unwrap().to_string(), &filled);
        let fetch: Fetch = from(json!({ "url": "http://localhost", "body": { "text": text } }));
        let body: Json = serde_json::from_str(&fetch.resolve(&scope).unwrap().body.unwrap().to_string()).unwrap();
        prop_assert_eq!(body, json!({ "text": filled }));
    }

    #[test]
    fn a_stored_text_keeps_its_tags_as_text_and_no_text_panics(
        text in soup(&["{%", "%}", "{% if n %}", "{% for x in rows %}", "{% else %}", "{%- endif -%}", "{% endfor %}",
                       "{% raw %}", "{% endraw %}", " for ", " in ", " if ", "{{ n + 1 }}", "{run.started}", "\n", " ", "'"], 10),
    ) {
        let _ = template::strict(&text, &sample());
        let mut flow: Flow = from(json!({ "inputs": { "n": {} }, "steps": { "a": { "kind": "prompt", "text": text } } }));
        imported::keep_text(&mut flow);
        let kept = json!(flow.steps)["a"]["text"].as_str().unwrap_or_default().to_owned();
        prop_assert_eq!(template::strict(&kept, &sample()), Ok(text));
    }
}
