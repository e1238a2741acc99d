//! Requests that only the page makes.

use serde_json::json;
use tempfile::TempDir;
use turnwise_engine::{Engine, api::*, protocol::Registry};
use turnwise_machine::record::Side;

async fn finished(step: serde_json::Value) -> (Engine, String, TempDir) {
    let home = TempDir::new().unwrap();
    let engine = Engine::open(home.path(), Registry::default()).unwrap();
    let (target, cwd) = (Target::Source(Source::Flow(json!({ "steps": { "a": step } }))), home.path().display());
    let start =
        StartRuns { target, inputs: vec![Default::default()], cwd: Some(cwd.to_string()), ..Default::default() };
    let id = engine.call(start).await.unwrap().remove(0).id;
    engine.call(WaitForRun { id: id.clone() }).await.unwrap();
    (engine, id, home)
}

#[tokio::test]
async fn the_parts_of_a_long_value_make_up_its_whole_text() {
    let (engine, id, _home) =
        finished(json!({ "kind": "transform", "expr": "{'long': '汉' * 20001, 'n': [1]}" })).await;
    let value = ShowValue { id, visit: Some(0), of: Side::Output };
    let [long, list] = &engine.call(value.clone()).await.unwrap()[..] else { panic!("not one for each field") };
    assert_eq!((long.parts, long.is_text, &*list.text, list.is_text), (4, true, "[\n  1\n]", false));

    let text = async |part| engine.call(GetValueText { value: value.clone(), field: long.field.clone(), part }).await;
    let mut joined = long.text.clone();
    for part in 1..long.parts {
        joined += &text(Some(part)).await.unwrap();
    }
    assert!(joined == "汉".repeat(20_001) && text(None).await == Ok(joined));
    let given = ShowValue { of: Side::Input, ..value };
    assert_eq!(engine.call(given.clone()).await, Ok(vec![]));
    assert_eq!(engine.call(ShowValue { visit: None, ..given }).await.unwrap()[0].text, "{}");
}

#[cfg(unix)]
#[tokio::test]
async fn a_run_rehearsed_again_gives_what_it_gave_and_runs_nothing() {
    let (engine, id, home) = finished(json!({ "kind": "exec", "command": "echo once | tee -a log" })).await;
    let id = engine.call(RunAgain { id, dry: Some(true), local: None }).await.unwrap().id;
    assert_eq!(engine.call(WaitForRun { id }).await.unwrap().output.unwrap().to_json().unwrap()["output"], "once");
    assert_eq!(std::fs::read_to_string(home.path().join("log")).unwrap(), "once\n");
}
