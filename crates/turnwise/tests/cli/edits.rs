//! Editing runs and sub-runs from the terminal and through requests, on the real store.

use serde_json::{Value, json};

use crate::support::{Place, Started, eventually, id};

/// A command that notes its name, and ends once there is a file `go`.
fn held(name: &str) -> Value {
    json!({ "id": name, "kind": "exec", "command": format!("echo {name} >> log; until test -e go; do sleep 0.02; done") })
}

fn noting(name: &str) -> Value {
    json!({ "id": name, "kind": "exec", "command": format!("echo {name} >> log") })
}

fn flow(steps: &[Value]) -> String {
    json!({ "steps": steps }).to_string()
}

fn sub_run(place: &Place, run: &str) -> String {
    let shown = place.run(&format!("show {run} --json")).ok().line();
    shown["visits"].as_array().unwrap().iter().rev().find_map(|visit| visit["subRun"].as_str()).unwrap().to_owned()
}

#[test]
fn a_run_in_another_process_takes_an_edit_with_no_pause() {
    let place = Place::new(&flow(&[held("a"), noting("b")]));
    let running = place.start("run flow.yaml");
    place.written("log");
    let run = place.run_that_is("running");

    place.write("flow.yaml", flow(&[noting("b")]));
    place.run(&format!("edit {run} flow.yaml")).fails("Step `a` is at work");
    let greets = json!({ "id": "c", "kind": "exec", "command": "echo {input.name} >> log" });
    place.write("flow.yaml", flow(&[noting("a"), greets]));
    place.run(&format!("edit {run} flow.yaml")).fails("input `name` is required");
    assert!(place.run(&format!("edit {run} flow.yaml -i name=Li")).ok().stderr.contains("as it began: `a`"));
    place.write("go", "");
    running.finish().ok();
    assert_eq!(place.read("log"), "a\nLi\n");
    assert!(place.run(&format!("show {run}")).ok().stdout.contains("revision 1"));

    // An edit that comes too late is not lost.
    place.write("flow.yaml", flow(&[noting("a"), noting("c"), noting("d")]));
    place.run(&format!("edit {run} flow.yaml")).ok();
    assert_eq!(place.read("log"), "a\nLi\nd\n");
}

#[test]
fn a_resume_takes_new_inputs_and_keeps_them_and_changes_no_old_one() {
    let steps = |command: &str| {
        format!(
            "inputs: {{ who: {{}}, times: {{ type: integer, required: false }} }}
steps: [{{ id: a, kind: exec, command: '{command}' }}, {{ kind: transform, expr: input }}]"
        )
    };
    let place = Place::new(&steps("false"));
    let run = id(&place.run("run flow.yaml -i who=Li --json").fails("exit-status").line());
    place.write("flow.yaml", steps("test -e {input.file}").replace(", required: false", ""));
    let resume = format!("resume {run} --flow flow.yaml");
    place.run(&format!("{resume} -i file=x")).fails("input `times` is required");
    place.run(&format!("{resume} -i file=x -i times=2 -i who=Wu")).fails("another value for the input `who`");
    place.run(&format!("{resume} -i file=x -i times=2")).fails("exit-status");
    place.write("x", "");
    let output = place.run(&format!("resume {run} --json")).ok().line()["output"].take();
    assert_eq!(output, json!({ "who": "Li", "file": "x", "times": 2 }));
}

fn items(command: &str) -> String {
    format!(
        "steps: [{{ kind: each, items: [1, 2], collect: settled, concurrency: 1, do: {{ kind: exec, command: '{command}' }} }}]"
    )
}

#[test]
fn the_failed_items_of_a_sub_run_are_retried_and_mended_from_it_or_from_its_caller() {
    let place = Place::new(&flow(&[json!({ "kind": "call", "flow": "sub" }), noting("after")]));
    place.write(".turnwise/sub.yaml", items("echo {item} >> log; test {item} = 1"));
    let run = id(&place.run("run flow.yaml --json").ok().line());
    let sub = sub_run(&place, &run);
    for asked in [&run, &sub] {
        place.write("log", "");
        assert_eq!(place.run(&format!("resume {asked} --json")).ok().line()["failedItems"], 1);
        assert_eq!(place.read("log"), "2\nafter\n");
    }

    place.write("log", "");
    place.write("mended.yaml", items("echo {input.word} {item} >> log; test -e go"));
    place.run(&format!("resume {sub} --flow mended.yaml -i word=new")).ok();
    // An edit of the caller leaves the mended flow in its place.
    place.write("go", "");
    assert_eq!(place.run(&format!("resume {run} --flow flow.yaml --json")).ok().line()["failedItems"], Value::Null);
    assert_eq!(place.read("log"), "new 2\nafter\nnew 2\nafter\n");
    place.run(&format!("resume {sub}")).fails("none of its items failed");
}

#[test]
fn a_sub_run_is_not_given_a_flow_that_calls_itself() {
    let calls = flow(&[json!({ "kind": "call", "flow": "sub" })]);
    let place = Place::new(&calls);
    place.write(".turnwise/sub.yaml", "steps: [{ kind: fail }]");
    let run = id(&place.run("run flow.yaml --json").fails("failed").line());
    place.run(&format!("resume {} --flow flow.yaml", sub_run(&place, &run))).fails("in a circle");
}

#[test]
fn a_resume_raises_the_budget_of_the_called_flow_that_has_run_out() {
    let place = Place::new(
        "budget: { time: 2h }
steps: [{ kind: each, items: [1, 2], concurrency: 1, do: { kind: call, flow: sub } }]",
    );
    let slow = json!({ "kind": "exec", "command": "sleep 0.1" });
    place
        .write(".turnwise/sub.yaml", json!({ "budget": { "time": "20ms" }, "steps": [slow, noting("b")] }).to_string());
    let run = id(&place.run("run flow.yaml --json").fails("budget").line());
    assert_eq!(place.serve().ask("run.raisedBudget", json!({ "id": run })), json!({ "time": "1m" }));
    place.run(&format!("resume {run} --max-time 1h")).ok();
    assert_eq!(place.read("log"), "b\nb\n");
    assert_eq!(place.serve().ask("run.data", json!({ "id": run }))["run"]["budget"], json!({ "time": "2h" }));
}

#[test]
fn a_limit_given_with_an_edited_flow_holds_and_one_can_be_lifted() {
    let limited = |time: &str| {
        let slow = json!({ "kind": "exec", "command": "sleep 0.1" });
        json!({ "budget": { "time": time }, "steps": [slow, slow, noting("end")] }).to_string()
    };
    let place = Place::new(&limited("20ms"));
    let [raised, lifted] = [(); 2].map(|()| id(&place.run("run flow.yaml --json").fails("budget").line()));
    place.write("flow.yaml", limited("30ms"));
    place.run(&format!("resume {raised} --flow flow.yaml --max-time 1h")).ok();

    let mut engine = place.serve();
    engine.ask("run.resume", json!({ "id": lifted, "lift": ["time"] }));
    let run = engine.ask("run.wait", json!({ "id": lifted }))["run"].take();
    assert_eq!((&run["state"], &run["budget"]), (&json!("done"), &json!({})));
}

fn start(engine: &mut Started, place: &Place, text: &str) -> String {
    let start = json!({ "target": { "source": { "text": text } }, "inputs": [{}], "cwd": place.path("") });
    id(&engine.ask("run.start", start)[0])
}

#[test]
fn each_revision_can_be_read_and_an_edit_says_which_inputs_it_newly_takes() {
    let place = Place::new("");
    let mut engine = place.serve();
    let run = start(&mut engine, &place, "inputs: { old: { required: false } }\nsteps: { a: { kind: checkpoint } }");
    let edited = |name: &str| {
        let text = format!(
            "inputs: {{ old: {{ required: false }} }}
steps: [{{ id: a, kind: checkpoint }}, {{ id: {name}, kind: transform, template: '{{input.new}}!' }}]"
        );
        json!({ "source": { "text": text } })
    };
    let mut new_inputs = |name| engine.ask("run.inputs", json!({ "id": run, "target": edited(name) }));
    assert_eq!(new_inputs("b"), json!({ "new": { "type": "string" } }));
    for name in ["b", "c"] {
        engine.ask("run.edit", json!({ "id": run, "target": edited(name), "inputs": { "new": "hi" } }));
    }
    let steps = |flow: Value| flow["steps"].as_object().unwrap().keys().cloned().collect::<String>();
    let revisions = [0, 1, 2].map(|revision| steps(engine.ask("run.flow", json!({ "id": run, "revision": revision }))));
    assert_eq!(revisions, ["a", "ab", "ac"]);

    eventually("the checkpoint", || engine.ask("run.data", json!({ "id": run }))["run"]["checkpoints"].get(0).cloned());
    engine.ask("run.answer", json!({ "id": run, "visit": 0, "approve": true }));
    assert_eq!(engine.ask("run.wait", json!({ "id": run }))["output"]["output"], "hi!");
}

#[test]
fn a_second_answer_with_other_values_is_refused_after_the_run_has_ended() {
    let place = Place::new("steps: { a: { kind: checkpoint, form: { tag: { type: string } } } }");
    let running = place.start("run flow.yaml");
    let run = place.run_that_is("waiting");
    place.run(&format!("approve {run} --field tag=v1")).ok();
    running.finish().ok();
    place.run(&format!("approve {run} --visit 0 --field tag=v1")).ok();
    place.run(&format!("approve {run} --visit 0 --field tag=v2")).fails("another answer");
}
