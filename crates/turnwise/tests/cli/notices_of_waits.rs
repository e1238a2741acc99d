//! Notices of an agent's question and of a paused trigger, and those that gather news for a minute.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::{
    channels::Channels,
    notices,
    played_host::{Host, worked},
    support::{Place, eventually, id},
};

/// Holds the second item or row back until there is a file `go`.
const SECOND_WAITS: &str = "{ kind: exec, command: 'until [ N = 1 -o -e go ]; do sleep 0.02; done' }";

fn place_with(events: &str, rest: &str) -> (Place, Channels) {
    notices::place_with("json", &format!(", on: [{events}]"), rest)
}

/// Waits for a notice that is being held back, and checks that this is for a minute.
fn gathering(place: &Place) -> Value {
    let wait = |notice: &Value| Some(notice["due"].as_u64()?.saturating_sub(notice["createdAt"].as_u64()?));
    let notices = || place.run("notices --json").ok().lines();
    let notice = eventually("a notice that gathers", || notices().into_iter().find(|it| wait(it) >= Some(60_000)));
    assert!(wait(&notice) < Some(90_000), "{notice}");
    notice
}

#[test]
fn each_question_of_an_agent_is_told_of_and_the_terminal_says_where_to_answer() {
    let (place, channels) = place_with("waiting", "steps: [{ id: fix, kind: agent, text: Fix it }]");
    let host = Host::start(&place);
    let terminal = place.start("run flow.yaml");
    let agent = host.next_operation("agent");
    let asks = |blocked: bool, asked: &str| {
        let op = &agent["params"]["id"];
        host.tell(json!({ "type": "blocked", "op": op, "session": "asker", "blocked": blocked, "asked": asked }));
    };
    asks(true, "");
    let told = channels.once_it_has(1).remove(0).body;
    assert_eq!([&told["event"], &told["detail"]], ["waiting", "An agent has a question, or asks for approval."]);

    let run = told["run"].as_str().unwrap();
    let shown = place.run(&format!("show {run}")).ok().stdout;
    assert!(shown.contains("in the session asker") && shown.contains("waiting, for a person"), "{shown}");
    place.run(&format!("approve {run}")).fails("in the session asker");
    let mut watch = place.start(&format!("watch {run}"));
    let mut notes = BufReader::new(watch.0.as_mut().unwrap().stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(notes.any(|line| line.contains("in the session asker")));

    asks(false, "");
    place.run_that_is("running");
    asks(true, "Which branch?");
    assert_eq!(channels.once_it_has(2)[1].body["detail"], "fix: Which branch?");
    host.answer(&agent, worked("Fixed"));
    terminal.finish().ok();
    assert_eq!(channels.taken().len(), 2);
}

#[test]
fn the_summary_of_a_batch_says_what_it_has_used() {
    let (place, channels) = place_with("done", "steps: [{ kind: agent, tools: [], text: 'Row {input.n}' }]");
    let _host = Host::answering(&place, |method, _| {
        let mut outcome = worked("Done");
        outcome["usage"] = json!({ "deepseek-official/deepseek-flash": { "input": 100, "output": 20 } });
        (method == "operate").then_some(outcome)
    });
    place.write("rows.csv", "n\n1\n2\n");
    place.run("run flow.yaml --batch rows.csv").ok();
    let told = channels.once_it_has(1).remove(0).body;
    assert!(told["title"].as_str().unwrap().contains("2 done, 240 tokens costing 0.0"), "{told}");
    assert!(told["batch"]["tokens"] == 240 && told["batch"]["cost"].as_f64() > Some(0.0), "{told}");
}

#[test]
fn a_trigger_that_is_paused_is_told_of_once() {
    let flow = "on: { every: 24h, overlap: queue }\nsteps: [{ kind: fail, message: it broke }]";
    let (place, channels) = place_with("paused", flow);
    place.run("import flow.yaml").ok();
    place.run("enable flow").ok();
    for _ in 0..5 {
        place.run("fire flow").ok();
    }
    let _daemon = place.start("daemon");
    let told = channels.once_it_has(1).remove(0).body;
    assert_eq!([&told["event"], &told["title"]], ["paused", "Turnwise: the trigger of Nightly is paused"]);
    assert!(told["detail"].as_str().unwrap().contains("5 runs in a row"), "{told}");
    assert_eq!(place.run("notices --json").ok().line()["about"], "trigger");
}

#[test]
fn further_checkpoints_of_a_run_are_gathered_for_a_minute_and_told_of_together() {
    let steps =
        format!("[{}, {{ id: gate, kind: checkpoint, note: 'Item {{item}}?' }}]", SECOND_WAITS.replace('N', "{item}"));
    let (place, channels) =
        place_with("waiting", &format!("steps: [{{ kind: each, items: '[1, 2, 3]', concurrency: 3, do: {steps} }}]"));
    let terminal = place.start("run flow.yaml");
    assert_eq!(channels.once_it_has(1)[0].body["detail"], "gate: Item 1?");
    place.write("go", "");
    let run = gathering(&place)["subject"].as_str().unwrap().to_owned();
    let shown = || place.run(&format!("show {run}")).ok().stdout;
    let shown = eventually("all three", || Some(shown()).filter(|shown| shown.matches("Needs").count() == 3));
    assert!(shown.contains("together with any further news"), "{shown}");
    place.run_that_is("waiting");
    drop(terminal);
    assert_eq!(channels.taken().len(), 1);

    // The minute is over.
    let earlier = "UPDATE notices SET due = due - 60000, body = json_set(body, '$.view.due', due - 60000) WHERE due";
    place.store().execute(earlier, []).unwrap();
    let _engine = place.serve();
    let told = channels.once_it_has(2).remove(1).text;
    assert!(["Item 1?", "Item 2?", "Item 3?"].iter().all(|note| told.contains(note)), "{told}");
    assert_eq!(place.run("notices --json").ok().lines().len(), 2);
}

#[test]
fn a_batch_that_needs_a_person_gathers_only_while_a_run_is_at_work() {
    let steps = format!("steps: [{}, {{ kind: checkpoint }}]", SECOND_WAITS.replace('N', "{input.n}"));
    let (place, channels) = place_with("waiting", &steps);
    place.write("rows.csv", "n\n1\n2\n");
    let _terminal = place.start("run flow.yaml --batch rows.csv");
    let held = gathering(&place);
    assert!(channels.tries().is_empty());
    place.write("go", "");
    let told = channels.once_it_has(1).remove(0).body;
    assert_eq!((id(&told), &told["batch"]["waiting"]), (id(&held), &json!(2)));
}

#[test]
fn a_notice_has_none_of_a_commands_colours() {
    let (place, channels) = place_with("failed", r#"steps: [{ kind: fail, message: "\e[31m2 failed\e[0m" }]"#);
    place.run("run flow.yaml").fails("2 failed");
    let told = channels.taken().remove(0).text;
    assert!(told.contains("2 failed") && !told.contains("[31m"), "{told}");
}
