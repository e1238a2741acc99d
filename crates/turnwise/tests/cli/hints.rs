//! What a failure says to do next.

use serde_json::json;

use crate::support::Place;

#[test]
fn a_failed_run_says_how_to_resume_with_a_mended_file() {
    Place::new("steps: [{ kind: fail, message: broken }]").run("run flow.yaml").fails("add `--flow FILE`");
}

#[test]
fn items_that_give_a_whole_output_are_told_to_name_its_list() {
    let place = Place::new("steps: [{ kind: read, path: a.csv }, { kind: each, items: last, do: { kind: input } }]");
    place.write("a.csv", "name,age\nAda,36\n");
    place.run("run flow.yaml").fails("`rows` after a `read`");
}

#[test]
fn the_flow_command_speaks_the_language_of_the_page_when_none_is_saved() {
    let place = Place::new("");
    let mut engine = place.serve();
    engine.ask("page.seen", json!({ "language": "zh-CN" }));
    let reply = engine.reply_to("command.flow", json!({ "session": "one", "line": "" }));
    assert!(reply["error"]["message"].as_str().unwrap().contains("此操作需要 DSH"), "{reply}");
}
