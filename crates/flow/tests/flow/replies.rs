use serde_json::json;
use turnwise_flow::{judge, reply};

#[test]
fn a_judges_answer_is_read_wherever_it_stands() {
    for (text, yes) in [
        ("No failures remain, so it holds.\nYES", true),
        ("Answer: YES", true),
        ("**Final answer:** no", false),
        ("<think>\nNO. Wait.\n</think>YES", true),
        ("NO, I guess.\n</think>\n\nYES", true),
        ("Let me look. <think>No.</think>Yes", true),
        ("```\nYES\n```", true),
        ("Two tests are red. NO", false),
        ("False positives aside, the answer is yes.", true),
        ("YES\nNo failures remain.", true),
        ("YES all of them pass", true),
        ("No - two are red", false),
        ("Tests pass: yes\nLint passes: no\nVerdict: NO", false),
        ("没有失败。\r\n结论：是", true),
    ] {
        assert_eq!(judge::read(text).expect(text).yes, yes, "{text}");
    }
}

#[test]
fn a_judge_that_says_neither_or_both_has_not_decided() {
    for text in [
        "No failures remain.",
        "NO failures remain.",
        "no-op",
        "True to the plan it is not",
        "YES or NO, that is hard to say",
        "Yes?",
        "YES\nOn second thoughts:\nNO",
        "<think>YES",
        "I cannot say YES",
        "判断是否通过很难",
    ] {
        assert_eq!(judge::read(text).expect_err(text).code, "no-decision");
    }
}

#[test]
fn only_the_reasoning_that_leads_a_reply_is_dropped_from_its_text() {
    assert_eq!(reply::without_reasoning("<think>a</think>\n<thinking>b</thinking> c"), "c");
    for text in ["Strip <think> and </think> first", "```\n</think>\n```"] {
        assert_eq!(reply::without_reasoning(text), text);
    }
}

#[test]
fn a_value_is_read_through_reasoning_fences_and_prose() {
    let wanted = json!({ "type": "object", "required": ["bugs"] });
    for text in [
        r#"{"bugs":["x"]}"#,
        "Here:\n```json\n{\"bugs\":[\"x\"]}\n```\nDone.",
        r#"See {this}: {"bugs":["x"]} [2]"#,
        "<think>```json\n{\"bugs\":[]}\n```</think>{\"bugs\":[\"x\"]}",
        "Well.\n<think>{\"bugs\":[]}</think>\n{\"bugs\":[\"x\"]}",
        "{\"bugs\":[\"x\"]}\nOnce more: {\"bugs\": [\"x\"]}",
    ] {
        assert_eq!(reply::read_value(&wanted, text).expect(text), json!({ "bugs": ["x"] }), "{text}");
    }
    let about_tags = json!({ "bugs": ["<think>a</think> leaks, and <think> too"] });
    assert_eq!(reply::read_value(&wanted, &format!("Found:\n{about_tags:#}")).unwrap(), about_tags);
    assert_eq!(reply::read_value(&json!({ "type": "integer" }), "It is\n```json\n7\n```").unwrap(), 7);
}

#[test]
fn a_value_is_not_guessed() {
    let wanted = json!({ "type": "object", "properties": { "n": { "type": "integer" } }, "required": ["n"] });
    for (text, why) in [
        ("```json\n{\"n\":1}\n```\nRather: {\"n\":2}", "two different"),
        ("```json\n{\"n\":1}\n```\nRather: {\"n\":2,}", "broken"),
        (r#"{"n":1} or {"n":"x"}"#, "at /n"),
        (r#"{"n":"x"} [2]"#, "at /n"),
        (r#"{"cut": {"n":1}, "#, "broken"),
        (r#"<think>{"n":1}"#, "not JSON"),
    ] {
        let fault = reply::read_value(&wanted, text).expect_err(text);
        assert!(fault.code == "invalid-data" && fault.message.contains(why), "{text}: {fault}");
    }
}
