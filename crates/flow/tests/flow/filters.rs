//! The filters for patterns, YAML, dates and nested lists.

use serde_json::json;
use turnwise_flow::{Effort, Fault, Json, Scope, expr, file};

use crate::scope;

fn eval(source: &str) -> Result<Json, Fault> {
    let input = json!({ "log": "fixed #12 and #345", "nested": [1, [2, [3]], []], "yaml": "a: [1, no]\nb: '1'" });
    expr::eval(source, &Scope { run_started: 86_400_500, ..scope(input) }, Effort::Quick)?.into_json()
}

#[test]
fn each_filter_gives_what_its_name_says() {
    for (source, expected) in [
        (r"input.log | regex_search('#\d+')", json!("#12")),
        (r"input.log | regex_search('(\w+) #(\d+)')", json!(["fixed", "12"])),
        (r"input.log | regex_search('none')", Json::Null),
        (r"input.log | regex_findall('#(\d+)') | map('int') | list", json!([12, 345])),
        (
            r"input.log | regex_replace('\b(\d)(\d+)\b', '$2a\1 $& $$ $7')",
            json!("fixed #2a1 12 $ $7 and #45a3 345 $ $7"),
        ),
        (r"['a.rs', 'b.ts'] | select('matching', '\.rs$') | list", json!(["a.rs"])),
        ("input.yaml | fromyaml", json!({ "a": [1, "no"], "b": "1" })),
        ("input.yaml | fromyaml | toyaml | fromyaml", json!({ "a": [1, "no"], "b": "1" })),
        ("[input.nested | flatten, input.nested | flatten(1)]", json!([[1, 2, 3], [1, 2, [3]]])),
        ("run.started", json!("1970-01-02T00:00:00Z")),
        ("run.started | dateadd('-90m') | date('%F %H:%M')", json!("1970-01-01 22:30")),
        ("'2030-01-31' | dateadd('1 month')", json!("2030-02-28")),
        ("'2030-01-31 09:00' | dateadd('1d')", json!("2030-02-01T09:00:00")),
        ("'2030-01-31T23:00:00+08:00' | date(tz='UTC')", json!("2030-01-31T15:00:00Z")),
        ("'Thu, 01 Jan 1970 00:01:00 GMT' | timestamp", json!(60)),
        ("60 | date", json!("1970-01-01T00:01:00Z")),
        ("'31/01/2030' | fromdate('%d/%m/%Y')", json!("2030-01-31")),
    ] {
        assert_eq!(eval(source), Ok(expected), "{source}");
    }
}

#[test]
fn a_filter_names_what_it_cannot_work_on() {
    for (source, why) in [
        ("input.log | date", "is not a date"),
        ("'2030-02-30' | date", "is not a date"),
        ("input.gone | date", "no `gone`"),
        ("input.gone | toyaml", "no `gone`"),
        ("run.started | dateadd('soon')", "length of time"),
        ("run.started | date(tz='Mars/Base')", "no time zone"),
        ("input.log | flatten", "needs a list"),
        ("'a: [' | fromyaml", "not given YAML"),
        ("input.log | regex_search('(' ~ '')", "not a valid pattern"),
        (r"('a' * 60) | regex_findall('^(a+)+\1(?!a|$)')", "more work"),
    ] {
        let message = eval(source).unwrap_err().message;
        assert!(message.contains(why), "{source}: {message}");
    }
    let checked = file::parse("steps: [{ kind: transform, expr: \"last | regex_search('(')\" }]");
    assert_eq!(checked.problems[0].code, "invalid-pattern");
}
