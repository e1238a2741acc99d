//! Large values in a store of version 0.1.0, and what can go wrong while it is upgraded.
//!
//! That version made the store with four runs: `chain` passes a text along and has failed for want of the variable `OPEN`,
//! `deep` has wrapped its output 140 levels deep, `many` has commands and calls with long outputs, and `ask` waits at a
//! checkpoint with a large value behind it.

use std::{collections::BTreeMap, thread::sleep, time::Duration};

use rusqlite::params;
use serde_json::{Value, json};

use crate::{
    large::{noise, store_bytes},
    support::{Place, STORE},
};

fn released() -> Place {
    let place = Place::new("");
    place.write(STORE, include_bytes!("../stores/0.1.0-large.db"));
    place
}

fn format(place: &Place) -> u32 {
    place.store().pragma_query_value(None, "user_version", |row| row.get(0)).unwrap()
}

fn run_of(place: &Place, flow: &str) -> String {
    let sql = "SELECT id FROM runs WHERE body ->> '$.flow.name' = ?";
    place.store().query_row(sql, [flow], |row| row.get(0)).unwrap()
}

type Values = BTreeMap<String, Vec<[Value; 2]>>;

/// The input and output of each run and then of its visits, as format 1 has them.
fn stored_values(place: &Place) -> Values {
    let sql = "SELECT id, input, output, -1 AS key FROM runs JOIN run_data ON run = seq
               UNION ALL SELECT id, input, output, key FROM runs JOIN visit_data ON key >> 32 = seq ORDER BY key";
    let (db, deep, mut values) = (place.store(), run_of(place, "deep"), Values::new());
    let mut statement = db.prepare(sql).unwrap();
    let mut rows = statement.query([]).unwrap();
    while let Some(row) = rows.next().unwrap() {
        let id: String = row.get(0).unwrap();
        let value =
            |column| row.get::<_, Option<String>>(column).unwrap().map(|text| serde_json::from_str(&text).unwrap());
        if id != deep {
            values.entry(id).or_default().push([1, 2].map(|column| value(column).unwrap_or_default()));
        }
    }
    values
}

#[track_caller]
fn shows(place: &Place, values: &Values) {
    for (id, values) in values {
        let run = place.run(&format!("show {id} --json")).ok().line();
        let mut visits: Vec<&Value> = run["visits"].as_array().unwrap().iter().collect();
        visits.sort_by_key(|visit| visit["id"].as_u64());
        let shown = [&run].into_iter().chain(visits).map(|record| [record["input"].clone(), record["output"].clone()]);
        // As text, so that the order of keys counts.
        let [shown, stored] = [&shown.collect(), values].map(|values| json!(values).to_string());
        assert!(shown == stored, "run {id}");
    }
}

#[test]
fn every_value_is_kept_in_less_room_and_the_runs_go_on() {
    let place = released();
    let (values, bytes) = (stored_values(&place), store_bytes(&place));
    let [chain, ask, many, deep] = ["chain", "ask", "many", "deep"].map(|flow| run_of(&place, flow));
    shows(&place, &values);
    assert!(store_bytes(&place) < bytes * 3 / 4, "{} of {bytes}", store_bytes(&place));

    let listed = place.run("runs --json").ok().lines();
    assert_eq!((listed.len(), &listed[0]["id"]), (4, &json!(deep)));
    assert!(listed[0]["error"].as_str().unwrap().starts_with("unreadable"));

    let output = |command: String| place.run(&format!("{command} --json")).ok().line()["output"].take();
    assert_eq!(output(format!("approve {ask}")), 20_000);
    assert_eq!(output(format!("fork {many} sum")), values[&many][0][1]);
    let mut resume = place.command(&format!("resume {chain} --json"));
    let resumed = crate::support::Done::from(resume.env("OPEN", "yes").output().unwrap()).ok().line();
    assert_eq!(resumed["output"], json!([10, 20_000]));

    for run in [chain, ask, many, deep] {
        place.run(&format!("delete {run}")).ok();
    }
    place.run("prune --keep 0").ok();
    assert_eq!(place.store().query_row("SELECT count(*) FROM pieces", [], |row| row.get(0)), Ok(0));
}

#[test]
fn a_kill_at_any_moment_loses_nothing() {
    let place = released();
    // Enough that the upgrade takes a while, and that a list is parsed part by part.
    let sql = "UPDATE visit_data SET output = ? WHERE key = (SELECT seq << 32 FROM runs WHERE id = ?) + ?";
    for visit in 0..8 {
        let list: Vec<Value> = (0..50).map(|item| json!({ "text": noise(visit * 50 + item, 20_000) })).collect();
        let row = params![json!({ "list": list }), run_of(&place, "chain"), visit as i64];
        assert_eq!(place.store().execute(sql, row), Ok(1));
    }
    let values = stored_values(&place);

    let (mut wait, mut kills) = (Duration::from_millis(5), 0);
    loop {
        let mut upgrading = place.start("list");
        sleep(wait);
        if upgrading.0.as_mut().unwrap().try_wait().unwrap().is_some() {
            upgrading.finish().ok();
            break;
        }
        drop(upgrading);
        kills += 1;
        wait = wait * 5 / 4;
        assert_eq!(place.store().query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
        assert!(format(&place) > 1 || stored_values(&place) == values);
    }
    assert!(kills > 3);
    shows(&place, &values);
}

#[test]
fn a_store_that_an_older_program_has_open_is_left_alone_until_that_ends() {
    let place = released();
    let values = stored_values(&place);
    let older = place.store();
    older.execute("UPDATE runs SET dock = NULL", []).unwrap();
    place.run("list").fails("store-in-use");
    assert_eq!(older.pragma_query_value(None, "user_version", |row| row.get(0)), Ok(1));
    older.execute("UPDATE runs SET dock = NULL", []).unwrap();
    drop(older);

    // The process that upgrades it stays, and must let others in.
    let mut engine = place.serve();
    engine.ask("run.list", json!({}));
    shows(&place, &values);
}
