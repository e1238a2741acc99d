//! A mistake gets words that a person can act on, in both languages.

use turnwise_flow::{Json, Language, Words, file, schema};

fn problem(text: &str) -> Words {
    file::parse(text).problems.remove(0).message
}

fn assert_says(words: &Words, english: &str, chinese: &str) {
    assert!(words.contains(english), "{words:?}");
    assert!(words.in_language(Language::Chinese).contains(chinese), "{words:?}");
}

#[test]
fn a_wrong_length_of_time_says_what_to_write() {
    for (time, english, chinese) in [
        ("30", "add a unit, as in 30s", "请加上单位，例如 30s"),
        ("-5", "negative", "负数"),
        ("soon", "ms, s, m", "ms、s、m"),
    ] {
        assert_says(
            &problem(&format!("steps:\n  a: {{ kind: exec, command: ls, timeout: {time} }}")),
            english,
            chinese,
        );
        assert_says(&problem(&format!("budget: {{ time: {time} }}\nsteps:\n  a: {{ kind: input }}")), english, chinese);
    }
}

#[test]
fn an_unknown_type_gets_a_suggestion_wherever_it_stands() {
    for written in ["{ type: strng }", "{ type: [integer, strng] }", "{ properties: { a: { type: strng } } }"] {
        let words = problem(&format!("inputs: {{ n: {written} }}\nsteps:\n  a: {{ kind: input }}"));
        assert_says(
            &words,
            "no type `strng` (did you mean `string`?)",
            "没有 `strng` 这种类型（是不是想写 `string`？）",
        );
        assert!(!words.contains("anyOf"));
    }
}

#[test]
fn a_value_that_fits_no_form_is_told_what_each_form_wants() {
    let schema: Json = serde_json::json!({ "anyOf": [{ "type": "integer" }, { "enum": ["a", "b"] }] });
    let given = [("n".to_owned(), "c".into())].into_iter().collect();
    let words = schema::check_inputs(&[("n".to_owned(), schema)].into(), given).unwrap_err().message;
    assert_says(&words, r#""c" is not of type "integer"; "c" is not one of "a" or "b""#, r#""c" 的类型不是 "integer""#);
}

#[test]
fn our_own_refusal_inside_an_expression_keeps_both_languages() {
    let fault = turnwise_flow::expr::eval("'5' > 3", &Default::default(), Default::default()).unwrap_err();
    assert_says(&fault.message, "convert the text with", "转换文本");
}
