use serde_json::json;

use crate::support::Place;

#[test]
fn a_request_with_an_unknown_key_is_refused_and_does_nothing() {
    let place = Place::new("");
    let mut engine = place.serve();
    let target = json!({ "source": { "text": "steps: { make: { kind: exec, command: touch made } }" } });
    let start = |key: &str, value| json!({ "target": target, "inputs": [{ "any": 1 }], key: value });
    for (method, params, named) in [
        ("run.start", start("dry", json!(true)), "`dry`"),
        ("run.start", start("rehearsal", json!({ "pin": {} })), "`rehearsal.pin`"),
        ("run.start", start("rehearsal", json!({ "pins": { "make": [{ "outptu": 1 }] } })), "outptu"),
        ("run.start", start("budget", json!({ "token": 5 })), "`token`"),
        ("run.delete", json!({ "id": "one" }), "`id`"),
        ("value.text", json!({ "id": "one", "of": "input", "page": 2 }), "`page`"),
    ] {
        let error = &engine.reply_to(method, params)["error"];
        assert_eq!(error["data"]["code"], "invalid-request", "{error}");
        assert!(error["message"].as_str().unwrap().contains(named), "{error}");
    }
    assert_eq!(engine.ask("run.list", json!({})), json!([]));

    let run = engine.ask("run.start", start("immediate", json!(true)));
    let text = engine.ask("value.text", json!({ "id": run[0]["id"], "of": "input", "field": "any" }));
    assert_eq!(text, "1");
}
