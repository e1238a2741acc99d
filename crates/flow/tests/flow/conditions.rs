use proptest::prelude::*;
use serde_json::json;
use turnwise_flow::{Condition, Effort, Fault, Language, Reference, Route, judge, marker, pattern, review};

use crate::{cases, from, scope, soup};

/// With full effort. A quick try must give the same, or say that it was not enough.
fn matches(source: &str, text: &str) -> Result<bool, Fault> {
    let [quick, full] = [Effort::Quick, Effort::Full].map(|effort| pattern::matches(source, text, effort));
    assert!(quick == full || quick.as_ref().is_err_and(Fault::is_for_lack_of_effort), "{source}: {quick:?}");
    full
}

#[test]
fn conditions_read_text_then_output() {
    let holds = |condition, subject| {
        from::<Condition>(condition)
            .holds(&serde_json::Value::into(subject), true, &scope(json!({ "n": 0 })), Effort::Quick)
            .unwrap()
    };
    assert!(holds(json!({ "contains": "a" }), json!({ "text": "a", "output": "b" })));
    assert!(holds(json!({ "contains": "b", "negate": true }), json!({ "text": "a", "output": "b" })));
    assert!(holds(json!({ "regex": "^b$" }), json!({ "output": "b" })));
    assert!(holds(json!({ "marker": "" }), json!("so it is [[FLOW:DONE]]")));
    assert!(!holds(json!({ "marker": "" }), json!("I will not print [[FLOW:DONE]] yet")));
    assert!(holds(json!({ "tool_failed": true }), json!({ "toolErrors": ["x"] })));
    assert!(holds(json!({ "tool_failed": false }), json!(null)));
    assert!(holds(json!({ "last_failed": true }), json!(null)));
    assert!(
        holds(json!({ "contains": "n" }), json!({ "n": 1 })) && !holds(json!({ "contains": "n" }), json!({ "n": 0 }))
    );
    assert!(holds(json!({ "contains": "n={{n}}" }), json!("n=0")));
    assert!(holds(json!({ "marker": "[{input.n}]" }), json!("[0]")));
    assert!(holds(json!({ "contains": "{{ input.gone | default('x') }}" }), json!("x")));
    assert!(holds(json!({ "contains": "{{n}}", "literal": true }), json!("{{n}}")));
    assert!(!holds(json!({ "contains": "" }), json!("a")));
    assert!(!holds(json!({ "expr": "input.n" }), json!(null)));
}

#[test]
fn patterns_mean_what_they_do_in_javascript() {
    for (pattern, text, expected) in [
        (r"^PASS (?!0\b)\d+$", "ok\r\nPASS 12\r\n", true),
        (r"^PASS (?!0\b)\d+$", "PASS 0", false),
        (r"\bOK\b", "测试OK了", true),
        (r"\w|\d|[\w]", "汉１", false),
        (r"^[^\W\d]\D\S$", "a汉汉", true),
        (r"(a)\1(?<n>b)\k<n>", "aabb", true),
        (r"(?<=a+)b", "aab", true),
        (r"a.b", "a\rb", false),
        (r"a[^]b", "a\nb", true),
        (r"a[]", "a", false),
        (r"^[[a&&b]+$", "[&", true),
        (r"^[\w-.]+ [a-c-e]$", "a-. -", true),
        (r"\<a\>\/\A\p{L}{,2}", "<a>/Ap{L}{,2}", true),
        (r"\u6c49\x41\ud83d\ude00\cJ", "汉A😀\n", true),
    ] {
        assert_eq!(matches(pattern, text), Ok(expected), "{pattern}");
    }
    assert_eq!(matches("(a", "").unwrap_err().code, "invalid-pattern");
}

#[test]
fn matching_is_bounded_but_long_text_is_fine() {
    assert_eq!(matches(r"^(a|a|aa)+\1(?!a|$)", &"a".repeat(60)).unwrap_err().code, "pattern-too-slow");
    assert_eq!(matches(r"\bOK\b", &("word ".repeat(300_000) + "OK")), Ok(true));
    assert_eq!(matches(r"\[\[ready(?![\s\S]*\[\[)", &("word\n".repeat(300_000) + "[[ready")), Ok(true));
}

#[test]
fn the_judge_needs_a_whole_word() {
    for (reply, yes, reason) in [
        ("**YES**", true, ""),
        ("\n no.\nToo long", false, "Too long"),
        ("是的，完成了", true, "完成了"),
        ("否", false, ""),
        ("不是。", false, ""),
    ] {
        assert_eq!(judge::read(reply).unwrap(), judge::Decision { yes, reason: reason.into() });
    }
    for reply in ["", "Nope", "是否完成还不清楚", "否则", "YES/NO", "I think yes", "yesterday"] {
        assert_eq!(judge::read(reply).expect_err(reply).code, "no-decision");
    }
    assert!(judge::question("It works", None).ends_with("\nCondition: It works"));
}

#[test]
fn a_marker_counts_only_where_it_begins_or_ends_a_line() {
    for reply in ["[[FLOW:DONE]]", "a\r\n  [[FLOW:DONE]] at last", "Green. [[FLOW:DONE]] \r\nBye", "**[[FLOW:DONE]]**"]
    {
        assert!(marker::is_in(reply, marker::DONE), "{reply}");
    }
    for reply in ["I will not print [[FLOW:DONE]] yet", "Then I print `[[FLOW:DONE]]`.", "* [[FLOW:DONE]] comes last"] {
        assert!(!marker::is_in(reply, marker::DONE), "{reply}");
    }
    assert!(marker::is_in("Three. [[FLOW:REPORT ready]]", marker::REPORT));
    assert!(!marker::is_in("I end with [[FLOW:REPORT ready]] later", marker::REPORT));
    assert!(marker::is_in("完成DONE", "DONE") && !marker::is_in("UNDONE", "DONE") && !marker::is_in("a", " "));
}

#[test]
fn the_last_report_counts() {
    assert_eq!(marker::report_state("[[FLOW:REPORT ready]] no:\n[[FLOW:REPORT blocked]] why").unwrap(), "blocked");
    let mentioned = "Stuck. [[FLOW:REPORT blocked]]\nI will say [[FLOW:REPORT ready]] later.";
    assert_eq!(marker::report_state(mentioned).unwrap(), "blocked");
    assert_eq!(marker::report_state("ready]] [[FLOW:REPORT"), None);
}

#[test]
fn a_review_passes_only_on_its_closing_verdict() {
    let pass = r#"REVIEW_VERDICT:{"ok":true}"#;
    for reply in [
        pass.to_owned(),
        format!("```\n{pass}\n```\n"),
        format!("REVIEW_VERDICT:{{...}}\n{pass}"),
        "**REVIEW_VERDICT:**\n```json\n{\"ok\": true}\n```".into(),
    ] {
        assert_eq!(json!(review::read(&reply).unwrap()), json!({ "ok": true, "issues": [] }));
    }
    for reply in [
        "fine",
        r#"REVIEW_VERDICT:{"ok":"true"}"#,
        &format!("{pass} is what I would say"),
        &format!("{pass}\nREVIEW_VERDICT: {{\"ok\":fal"),
    ] {
        let fault = review::read(reply).unwrap_err();
        assert_eq!(fault.code, "no-verdict");
    }
    let issues = json!([{ "file": "a.ts", "location": 3, "message": "off by one" }, { "message": pass }]);
    let verdict = review::read(&format!("REVIEW_VERDICT: {:#}", json!({ "ok": false, "issues": issues }))).unwrap();
    let message = verdict.fault().unwrap().message;
    assert_eq!(message, format!("The review did not pass: a.ts:3 off by one; {pass}"));
    assert_eq!(message.in_language(Language::Chinese), format!("评审未通过：a.ts:3 off by one；{pass}"));
    assert!(review::read(r#"REVIEW_VERDICT:{"ok":false}"#).unwrap().fault().is_some());
}

#[test]
fn references_and_routes() {
    for (written, printed) in
        [("a", "a"), ("a@latest", "a"), ("a@1.10.0", "a@1.10.0"), ("@me/a@latest", "@me/a@latest")]
    {
        assert_eq!(written.parse::<Reference>().unwrap().to_string(), printed);
    }
    assert!(["", "a@1", "@1.0.0"].iter().all(|written| written.parse::<Reference>().is_err()));
    assert_eq!(
        Route::parse("p/org/m", Some("")).unwrap(),
        Route { provider: "p".into(), model: "org/m".into(), effort: None }
    );
    assert_eq!(Route::parse("m", None).unwrap_err().code, "invalid-model");
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn no_pattern_or_reply_panics(text in soup(&[
        "\\", "[", "]", "^", "-", "(", ")", "?", "<", "=", "{", "}", "1", ",", "*", "u", "d83d", "c", "k", "b", "是", "REVIEW_VERDICT:", "[[FLOW:REPORT", "]]",
    ], 10)) {
        prop_assert!(matches(&text, &text).err().is_none_or(|fault| fault.code == "invalid-pattern"));
        prop_assert!(review::read(&text).is_err());
        let _ = (judge::read(&text), marker::report_state(&text));
    }
}
