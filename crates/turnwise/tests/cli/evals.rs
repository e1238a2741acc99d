//! `turnwise eval`, on flows that need no model. e2e/evals.spec.ts has those that do.

use serde_json::{Value, json};

use crate::support::{Done, Place, eventually};

/// Right for every `n` above `from`.
const DOUBLE: &str = "
inputs:
  n: { type: integer }
  from: { type: integer, default: 0 }
steps:
  - { kind: transform, expr: \"{'twice': input.n * 2 if input.n > input.from else 0}\" }";
const EVAL: &str = "eval flow.yaml --cases cases.csv --expect output.twice==input.answer|int";

fn with_cases(flow: &str, count: usize) -> Place {
    let place = Place::new(flow);
    let rows: String = (1..=count).map(|n| format!("{n},{}\n", n * 2)).collect();
    place.write("cases.csv", format!("n,answer\n{rows}"));
    place
}

fn columns(done: &Done, names: &[&str]) -> Value {
    done.lines().iter().map(|line| names.iter().map(|name| line[name].clone()).collect::<Value>()).collect()
}

#[test]
fn variants_are_compared_case_by_case() {
    let place = with_cases(DOUBLE, 12);
    let done = place.run(&format!("{EVAL} --vary from=2,0,8 --json")).fails("2 variants pass less than 100.0%");
    assert_eq!(
        columns(&done, &["variant", "passed", "wrong", "total"]),
        json!([["from=2", 10, 2, 12], ["from=0", 12, 0, 12], ["from=8", 4, 8, 12]])
    );
    let [near, best, far] = &done.lines()[..] else { panic!("{done:?}") };
    assert_eq!((&best["against"], &best["values"]), (&Value::Null, &json!({ "from": 0 })));
    assert_eq!((&near["against"]["worse"], &near["against"]["significant"]), (&json!(2), &json!(false)));
    assert_eq!((&far["against"]["variant"], &far["against"]["significant"]), (&json!("from=0"), &json!(true)));
    assert_eq!(far["differing"], json!([2, 3, 4, 5, 6, 7, 8, 9]));

    let report = place.run(&format!("eval --resume {} --min-pass 30%", far["eval"].as_str().unwrap())).ok().stdout;
    for said in [
        "10/12   83.3%   55.2% – 95.3%",
        "between #1 and #2 is too small to tell from chance",
        "#3 is worse than #2: better on 0 cases and worse on 8 (p = 0.023)",
        "cases.csv:9  n: 8 · answer: 16",
    ] {
        assert!(report.contains(said), "no `{said}` in {report}");
    }
}

#[test]
fn repeats_of_a_case_are_not_further_cases() {
    let place = with_cases(DOUBLE, 4);
    let [once, often] = [1, 20].map(|repeat| place.run(&format!("{EVAL} --vary from=0,3 --repeat {repeat} --json")));
    assert_eq!(columns(&often, &["passed", "total"]), json!([[80, 80], [20, 80]]));
    assert_eq!(columns(&once, &["interval", "against"]), columns(&often, &["interval", "against"]));
    assert_eq!(often.lines()[1]["against"]["significant"], false);
}

#[test]
fn a_failed_run_and_an_expression_that_raises_are_no_wrong_answers() {
    let flow = "
steps:
  - { kind: fail, when: input.n == '1', message: Broke }
  - { kind: transform, expr: \"{'other': 0} if input.n == '2' else {'twice': 8}\" }";
    let place = with_cases(flow, 4);
    let done = place.run(&format!("{EVAL} --json"));
    assert_eq!(columns(&done, &["passed", "wrong", "failed", "raised", "rate"]), json!([[1, 1, 1, 1, 0.25]]));
    let report = place.run(EVAL).fails("less than").stdout;
    assert!(report.contains("Broke") && report.contains("3 cases did not pass"), "{report}");
    assert!(report.contains("`output.twice==input.answer|int`"), "{report}");
}

#[test]
fn tables_work_as_people_save_them() {
    let place = Place::new(DOUBLE);
    let gbk = b"n;answer;\xb1\xb8\xd7\xa2\r\n1;2;\"a;\r\nb\"\r\n\r\n2;4;\r\n";
    place.write("cases.csv", gbk);
    assert_eq!(place.run(&format!("{EVAL} --encoding gbk --delimiter ; --json")).ok().line()["passed"], 2);
    place.write("cases.csv", "\u{FEFF}n,from,answer\r\n1,,2\r\n");
    assert_eq!(place.run(&format!("{EVAL} --json")).ok().line()["passed"], 1);
    place.write("cases.jsonl", "{\"n\": 1, \"answer\": 2}\n\n{\"n\": 2, \"answer\": 4}\n");
    assert_eq!(place.run(&format!("{} --json", EVAL.replace(".csv", ".jsonl"))).ok().line()["passed"], 2);
}

#[test]
fn a_value_in_quotes_may_hold_commas_and_lines() {
    let place = with_cases("steps: [{ kind: transform, expr: input.style }]", 1);
    let done = place.run("eval flow.yaml --cases cases.csv --expect output=='b' --vary style=\"a,\nz\",b --json");
    assert_eq!(columns(&done, &["values", "passed"]), json!([[{ "style": "a,\nz" }, 0], [{ "style": "b" }, 1]]));
}

#[test]
fn a_slip_is_refused_before_anything_runs() {
    let place = with_cases(DOUBLE, 2);
    for (options, said) in [
        ("--expect output.twice==input.anser", "--expect: no case has the input `anser`"),
        ("--expect output.twice==", "--expect: "),
        ("--expect outptu.twice", "--expect: "),
        ("--expect true --vary form=1,2", "no input `form`"),
        ("--expect true --vary n=1,2", "cases.csv:2: `n` is both a column and varied"),
        ("--expect true --vary from=1,1", "twice"),
        ("--expect true --vary from=1,x", "from"),
        ("--expect true --vary model=a/b,a/c", "no step that asks a model"),
        ("--expect true --repeat 0", "--repeat"),
    ] {
        place.run(&format!("eval flow.yaml --cases cases.csv {options}")).fails(said);
    }
    place.write("cases.csv", "n,answer\n1,2\nmany,4\n");
    place.run(EVAL).fails("cases.csv:3");
    place.write("cases.csv", "n,answer\n");
    place.run(EVAL).fails("has no cases");
    assert_eq!(place.run("runs --json").ok().stdout, "");
}

#[test]
fn an_eval_goes_on_after_a_kill_and_runs_no_finished_case_again() {
    let flow = "
queue: { limit: 1 }
steps:
  - { kind: exec, command: \"echo {input.n} >> $SEEN/log; until test {input.n} != 3 -o -e $SEEN/go; do sleep 0.05; done\" }
  - { kind: transform, expr: \"{'twice': input.n | int * 2}\" }";
    let mut place = with_cases(flow, 4);
    let seen = Place::new("");
    place.env.push(("SEEN", seen.path("").display().to_string()));
    let started = place.start(EVAL);
    eventually("the third case", || seen.read("log").contains('3').then_some(()));
    drop(started);
    seen.write("go", "");
    let id = place.serve().ask("eval.list", json!({}))[0]["id"].take();
    let done = place.run(&format!("eval --resume {} --json", id.as_str().unwrap())).ok();
    assert_eq!(columns(&done, &["passed", "total"]), json!([[4, 4]]));
    assert_eq!(seen.read("log"), "1\n2\n3\n3\n4\n");
}

#[test]
fn cases_touch_neither_the_workspace_nor_each_other() {
    let flow = "
steps:
  - { kind: write, path: \"case-{input.n}.txt\", text: made }
  - { kind: exec, command: \"echo {input.n} >> notes.txt; cat notes.txt; ls case-*\" }";
    let mut place = with_cases(flow, 20);
    let home = Place::new("");
    place.env.push(("TURNWISE_HOME", home.path("store").display().to_string()));
    place.write("notes.txt", "mine\n");
    let expect = "output.output=='mine\\n'~input.n~'\\ncase-'~input.n~'.txt'";
    let done = place.run(&format!("eval flow.yaml --cases cases.csv --expect {expect} --json")).ok();
    assert_eq!(columns(&done, &["passed", "total"]), json!([[20, 20]]));
    assert_eq!(place.read("notes.txt"), "mine\n");
    assert!(!place.path("case-1.txt").exists());

    // A run that is paused keeps its copy, so none may start once the budget is used up.
    let held = place.run("eval flow.yaml --cases cases.csv --expect true --max-tokens 0 --json").fails("unfinished");
    let report = place.serve().ask("eval.get", json!({ "id": held.line()["eval"] }));
    assert_eq!((&report["scores"][0]["unfinished"], report["held"].get("isolated")), (&json!(20), None));
}

#[test]
fn a_budget_pauses_an_eval_which_then_fails_ci_until_it_is_resumed() {
    let place = with_cases(DOUBLE, 3);
    let held =
        place.run(&format!("{EVAL} --max-time 0s --min-pass 0 --key k --json")).fails("3 runs are unfinished").line();
    assert_eq!((&held["unfinished"], &held["rate"]), (&json!(3), &Value::Null));
    let id = held["eval"].as_str().unwrap();
    assert_eq!(place.run(&format!("eval --resume {id} --max-time 1h --json")).ok().line()["passed"], 3);
    assert_eq!(place.run(&format!("{EVAL} --key k --json")).ok().line()["eval"], id);
}

#[test]
fn the_page_gets_cases_a_page_at_a_time_and_an_eval_goes_with_its_runs() {
    let place = with_cases(DOUBLE, 150);
    let id = place.run(&format!("{EVAL} --vary from=0,120 --json")).lines()[0]["eval"].clone();
    let mut engine = place.serve();
    let page = engine.ask("eval.cases", json!({ "id": id, "only": "differing", "offset": 110, "limit": 50 }));
    assert_eq!((&page["total"], page["cases"].as_array().unwrap().len()), (&json!(120), 10));
    let cell = &page["cases"][0]["cells"][1];
    assert_eq!((&page["cases"][0]["row"], &cell["grades"]), (&json!(112), &json!(["wrong"])));

    engine.ask("run.delete", json!({ "ids": cell["runs"] }));
    let score = engine.ask("eval.get", json!({ "id": id }))["scores"][1].take();
    assert_eq!((&score["wrong"], &score["unfinished"], &score["passed"]), (&json!(119), &json!(1), &json!(30)));
    engine.ask("eval.delete", json!({ "id": id }));
    assert_eq!(engine.ask("run.list", json!({})), json!([]));
    assert!(engine.reply_to("eval.get", json!({ "id": id }))["error"].is_object());
}

#[test]
fn an_expression_that_gives_a_text_or_a_number_passes_nothing() {
    let place = with_cases(DOUBLE, 2);
    for expect in ["output.twice", "input.answer", "output", "true and input.answer"] {
        let mut command = place.command("eval flow.yaml --cases cases.csv --expect");
        let report = Done::from(command.arg(expect).output().unwrap()).fails("less than").stdout;
        assert!(report.contains("0/2") && report.contains("must give true or false"), "{expect}: {report}");
    }
}
