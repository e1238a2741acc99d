//! The log, and what `turnwise doctor` finds without DSH.

use std::{fs, thread};

use serde_json::json;

use crate::support::{LOG, Place, STORE, repository};

#[test]
fn a_run_that_goes_well_logs_nothing() {
    let place = Place::new("steps: { a: { kind: exec, command: echo hello } }");
    place.run("run flow.yaml").ok();
    assert_eq!(place.read(LOG), "");
}

#[test]
fn failures_in_the_background_are_logged_and_the_data_of_flows_is_not() {
    let mut place = Place::new(
        "inputs: { word: { type: string, enum: [private-input] } }
steps: { a: { kind: exec, command: 'echo private-output {secret.WORD} {{word}}; exit 1' } }",
    );
    place.env.push(("TURNWISE_SECRET_WORD", "private-secret".into()));
    place.write(".dsh/turnwise/runs", "a file where the runs' folders belong");
    place.run("run flow.yaml -i word=private-input").fails("private-output");
    place.run("run flow.yaml -i word=private-mistake").fails("invalid-input");
    let mut engine = place.serve();
    engine.ask("host.warn", json!({ "message": "Cannot read session 7: bad token in \"private-prompt\"" }));
    engine.ask("host.warn", json!({ "message": "The engine stopped.\nprivate-output" }));

    let log = place.read(LOG);
    for wanted in ["cannot make a run's folder", "invalid-input", "Cannot read session 7", "The engine stopped."] {
        assert!(log.contains(wanted), "no `{wanted}` in {log}");
    }
    assert!(!log.contains("private"), "{log}");
}

#[test]
fn several_processes_share_a_log_of_bounded_size() {
    let place = Place::new("");
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                let mut engine = place.serve();
                for _ in 0..1200 {
                    engine.ask("host.warn", json!({ "message": format!("begin {} end", "x".repeat(800)) }));
                }
            });
        }
    });
    let (older, newer) = (place.read(".dsh/turnwise/turnwise.old.log"), place.read(LOG));
    assert!(older.len() >= 1 << 20 && older.len().max(newer.len()) < 3 << 19, "{} {}", older.len(), newer.len());
    for line in older.lines().chain(newer.lines()) {
        assert!(line.starts_with('[') && line.ends_with("x end") && line.matches("begin").count() == 1, "{line}");
    }
}

#[test]
fn the_doctor_says_what_is_missing_and_what_to_do_and_names_the_log() {
    let place = Place::new("steps: { a: { kind: transform, expr: '1' } }");
    place.run("run flow.yaml").ok();
    let said = place.run("doctor").fails("").stdout;
    let log = place.path(LOG).display().to_string();
    for wanted in ["is sound: format", "1 run\n", "✗ DSH: not found", "TURNWISE_DSH", "✗ Plugin", "dsh plugin", &log]
    {
        assert!(said.contains(wanted), "no `{wanted}` in {said}");
    }
    assert!(place.read(LOG).contains("DSH: not found"));
}

#[test]
fn the_doctor_takes_the_versions_of_dsh_that_the_package_does() {
    let manifest = fs::read_to_string(repository("package.json")).unwrap();
    assert!(manifest.contains(r#""dsh": ">=0.2.1-rc.1 <0.3.0""#), "the doctor's range must follow the package's");
    let mut place = Place::new("");
    place.env.push(("TURNWISE_DSH", "./dsh".into()));
    for (version, mark) in [("0.2.0", '✗'), ("0.2.1-rc.1", '✓'), ("0.2.7-rc.3", '✓'), ("0.3.0-rc.1", '✗')] {
        // A shell writes it, since a program that this process has open for writing could not be started.
        let write = format!("printf '#!/bin/sh\\necho {version}' > dsh; chmod +x dsh");
        assert!(place.program("sh").args(["-c", &write]).status().unwrap().success());
        let said = place.run("doctor").stdout;
        assert!(said.contains(&format!("{mark} DSH: {version}")), "{said}");
    }
}

#[test]
fn the_doctor_finds_damage_that_opening_the_store_does_not() {
    let place = Place::new("steps: { a: { kind: transform, expr: '1' } }");
    place.run("run flow.yaml").ok();
    let store = place.store();
    let find = "SELECT (rootpage - 1) * page_size FROM sqlite_schema, pragma_page_size WHERE name = 'letters_by_scope'";
    let page: u32 = store.query_row(find, [], |row| row.get(0)).unwrap();
    store.close().unwrap();
    let mut bytes = fs::read(place.path(STORE)).unwrap();
    bytes[page as usize..][..16].fill(0xff);
    place.write(STORE, bytes);

    place.run("runs").ok();
    let said = place.run("doctor").fails("").stdout;
    assert!(said.contains("✗ Store") && said.contains("damaged") && said.contains("backup"), "{said}");
}

#[test]
fn the_doctor_names_a_run_that_is_set_aside_until_it_is_deleted() {
    let place = Place::new("steps: { a: { kind: checkpoint } }");
    let started = place.start("run flow.yaml");
    let run = place.run_that_is("waiting");
    drop(started);
    let store = place.store();
    store.execute("UPDATE visits SET body = 'not a record'", []).unwrap();
    place.run("runs").ok();

    let said = place.run("doctor").fails("").stdout;
    assert!(said.contains(&format!("✗ Store: run {run} is set aside (unreadable)")), "{said}");
    place.run(&format!("delete {run}")).ok();
    assert!(!place.run("doctor").stdout.contains("✗ Store"));
}
