//! One record that cannot be read, or one run that kills the engine, is named and hurts nothing else.

use serde_json::{Value, json};

use crate::support::{Place, id};

const ASK: &str = "steps: [{ id: make, kind: transform, expr: '[1]' }, { id: ask, kind: checkpoint }]";

/// A run whose engine was killed while it waited.
fn left_behind(place: &Place) -> String {
    let waiting = place.start("run flow.yaml");
    let run = place.run_that_is("waiting");
    waiting.signal("KILL");
    waiting.finish();
    place.store().execute("UPDATE runs SET owner = 'gone' WHERE id = ?", [&run]).unwrap();
    run
}

fn listed(place: &Place, run: &str) -> Value {
    let runs = place.serve().ask("run.list", json!({}));
    runs.as_array().unwrap().iter().find(|listed| listed["id"] == run).unwrap_or(&Value::Null).clone()
}

fn others_work(place: &Place) {
    place.write("other.yaml", "steps: { a: { kind: transform, expr: 1 + 1 } }");
    let other = id(&place.run("run other.yaml --json").ok().line());
    place.run(&format!("show {other}")).ok();
    assert!(place.run("runs --json").ok().stdout.contains(&other));
}

#[test]
fn a_run_that_cannot_be_read_is_set_aside_and_can_be_deleted() {
    let too_deep = format!("UPDATE visits SET output = '{}{}'", "[".repeat(200), "]".repeat(200));
    for (damage, code) in [
        ("UPDATE runs SET body = substr(body, 1, 40)", "unreadable"),
        ("UPDATE runs SET body = CAST(x'ff00fe' AS TEXT)", "unreadable"),
        ("UPDATE visits SET body = '{'", "unreadable"),
        (&too_deep, "unreadable"),
        ("DELETE FROM plans", "unreadable"),
        ("DELETE FROM run_data", "unreadable"),
        (r#"UPDATE plans SET body = replace(body, '"expr"', '"novelty": 1, "expr"')"#, "needs-newer"),
        (r#"UPDATE plans SET body = replace(body, '"transform"', '"novelty"')"#, "needs-newer"),
    ] {
        let place = Place::new(ASK);
        let run = left_behind(&place);
        place.store().execute_batch(damage).unwrap();

        others_work(&place);
        let reason = &listed(&place, &run)["reason"];
        assert_eq!(reason["code"], code, "{damage}: {reason}");
        assert!(reason["message"].as_str().unwrap().contains(&run), "{damage}: {reason}");
        place.run(&format!("resume {run}")).fails(code);
        assert_eq!(place.serve().ask("run.delete", json!({ "ids": [run] })), 1, "{damage}");
        assert_eq!(listed(&place, &run), Value::Null);
    }
}

#[test]
fn a_run_that_needed_a_newer_program_goes_on_once_it_can_be_read() {
    let place = Place::new(ASK);
    let run = left_behind(&place);
    place.store().execute_batch(r#"UPDATE plans SET body = replace(body, '"expr"', '"novelty": 1, "expr"')"#).unwrap();
    assert_eq!(listed(&place, &run)["state"], "paused");

    place.store().execute_batch(r#"UPDATE plans SET body = replace(body, '"novelty": 1, ', '')"#).unwrap();
    let resumed = place.start(&format!("resume {run}"));
    place.run_that_is("waiting");
    place.run(&format!("approve {run}")).ok();
    resumed.finish().ok();
}

#[test]
fn a_run_that_has_killed_the_engine_is_set_aside_until_a_person_resumes_it() {
    let place = Place::new(ASK);
    let run = left_behind(&place);
    // A visit that follows one which does not exist can be read, and makes the machine panic.
    let follows =
        |visit| format!("UPDATE visits SET body = json_set(body, '$.after[0]', {visit}) WHERE body ->> 'id' = 1");
    place.store().execute_batch(&follows(99)).unwrap();
    assert!(place.run("runs").stderr.contains("panicked"));

    others_work(&place);
    assert_eq!(listed(&place, &run)["reason"]["code"], "killed-engine");
    place.store().execute_batch(&follows(0)).unwrap();
    let resumed = place.start(&format!("resume {run}"));
    place.run_that_is("waiting");
    place.run(&format!("approve {run}")).ok();
    resumed.finish().ok();
}

/// Leaves what an engine leaves that is killed while it works on a run with this many visits.
fn die_at(place: &Place, run: &str, visits: u64) {
    let mut trail = [&[1][..], &visits.to_le_bytes(), &[run.len() as u8], run.as_bytes()].concat();
    trail.resize(265, 0);
    place.write(".dsh/turnwise/engines/gone.work", trail);
    place.store().execute("UPDATE runs SET owner = 'gone' WHERE id = ?", [run]).unwrap();
}

#[test]
fn only_deaths_at_one_and_the_same_point_are_blamed_on_a_run() {
    let place = Place::new(ASK);
    let run = left_behind(&place);
    for visits in [1, 2, 1, 1, 2, 2] {
        die_at(&place, &run, visits);
        assert_eq!(listed(&place, &run)["state"], "waiting");
    }
    die_at(&place, &run, 2);
    assert_eq!(listed(&place, &run)["reason"]["code"], "killed-engine");
    place.run(&format!("stop {run}")).ok();
    assert_eq!(listed(&place, &run)["state"], "stopped");
    place.run(&format!("delete {run}")).ok();
    assert_eq!(listed(&place, &run), Value::Null);
}

#[test]
fn damaged_settings_letters_and_flows_are_named_and_the_rest_work() {
    let place = Place::new(ASK);
    place.write("second.yaml", ASK);
    place.run("import flow.yaml").ok();
    place.run("import second.yaml").ok();
    let damage = "INSERT INTO documents VALUES ('preferences', 'settings', '{'), ('preferences', 'page-language', '1'),
                                               ('session', 'one', '{');
                  INSERT INTO letters (id, open, scope, body) VALUES ('lost', 1, 'root', '{');
                  UPDATE flows SET record = '{' WHERE id = 'flow';
                  UPDATE flow_versions SET content = '{' WHERE flow = 'second'";
    place.store().execute_batch(damage).unwrap();

    others_work(&place);
    assert!(place.run("list").ok().stdout.contains("second"));
    place.run("export flow").fails("`flow` cannot be read");
    place.run("export second").fails("of the flow `second` cannot be read");
    let mut engine = place.serve();
    for id in ["flow", "second"] {
        engine.ask("library.delete", json!({ "id": id }));
    }
    assert_eq!(engine.ask("letter.list", json!({ "root": "root" }))[0]["error"]["code"], "unreadable");
    let shown = engine.ask("session.get", json!({ "session": "one" }));
    assert_eq!(shown["document"]["problems"][0]["code"], "unreadable");
    engine.ask("session.save", json!({ "session": "one", "source": { "text": ASK } }));
    assert_eq!(engine.ask("session.get", json!({ "session": "one" }))["document"]["text"], ASK);
}
