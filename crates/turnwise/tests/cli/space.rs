//! What is deleted gives its room back.

use serde_json::json;
use turnwise_store::Store;

use crate::{
    large::{EMPTY_STORE, noise, store_bytes},
    support::{Place, id},
};

const DAY: u64 = 24 * 60 * 60 * 1000;
const PRINTS: &str = "steps: { print: { kind: exec, command: 'touch {run.dir}/made; cat text' } }";

fn pieces(place: &Place) -> u32 {
    let db = place.store();
    db.query_row("SELECT count(*) FROM pieces", [], |row| row.get(0)).unwrap()
}

#[test]
fn a_value_goes_with_its_last_run_and_the_file_shrinks() {
    let place = Place::new(PRINTS);
    let text = noise(1, 4_000_000);
    place.write("text", &text);
    let [first, second] = [(); 2].map(|()| id(&place.run("run flow.yaml --json").ok().line()));

    place.run(&format!("delete {}", &first[..8])).ok();
    assert!(!place.path(&format!(".dsh/turnwise/runs/{first}")).exists());
    place.run(&format!("show {first}")).fails("not-found");
    assert!(place.run(&format!("show {second} --json")).ok().line()["output"]["stdout"] == text);
    assert!(store_bytes(&place) > 4_000_000);

    assert_eq!(place.run("delete --status done --json").ok().line(), json!({ "runs": 1 }));
    assert_eq!(pieces(&place), 0);
    assert!(store_bytes(&place) < EMPTY_STORE, "{}", store_bytes(&place));
}

#[test]
fn deleting_refuses_a_run_at_work_and_an_unknown_one_and_then_deletes_nothing() {
    let place = Place::new("steps: { nap: { kind: exec, command: sleep 600 } }");
    place.write("quick.yaml", "steps: { one: { kind: transform, expr: '1' } }");
    let done = id(&place.run("run quick.yaml --json").ok().line());
    let _running = place.start("run flow.yaml");
    let busy = place.run_that_is("running");
    place.run(&format!("delete {done} {busy}")).fails("turnwise stop");
    place.run(&format!("delete {done} nonesuch")).fails("not-found");
    assert_eq!(place.run("runs --json").ok().lines().len(), 2);

    assert_eq!(place.run("prune --keep 0 --json").ok().line()["runs"], 1);
    assert_eq!(id(&place.run("runs --json").ok().line()), busy);
}

#[test]
fn single_commands_keep_the_history_to_its_length() {
    let place = Place::new(PRINTS);
    place.write("text", "hello");
    let store = Store::open(&place.path(".dsh/turnwise")).unwrap();
    store.put_document("preferences", "settings", &json!({ "history": 3 })).unwrap();
    let mut ids: Vec<String> = (0..6).map(|_| id(&place.run("run flow.yaml --json").ok().line())).collect();
    ids.reverse();
    assert_eq!(place.run("runs --json").ok().lines().iter().map(id).collect::<Vec<_>>(), ids[..3]);
    assert_eq!(place.path(".dsh/turnwise/runs").read_dir().unwrap().count(), 3);
}

#[test]
fn an_attachment_goes_once_nothing_has_named_it_for_a_week() {
    let place = Place::new("");
    let store = Store::open(&place.path("")).unwrap();
    let [dropped, saved, again] = [b"dropped", b"saved..", b"again.."].map(|data| store.put_blob(data).unwrap());
    let left = || [&dropped, &saved, &again].map(|hash| store.blob(hash).unwrap().is_some());
    let save = |text: String| store.put_document("session", "s1", &json!({ "text": text })).unwrap();

    assert_eq!(store.sweep(100 * DAY).unwrap(), 0);
    save(format!("attachments:\n- {{ name: a, blob: {saved} }}"));
    store.put_blob(b"again..").unwrap();
    assert_eq!(store.sweep(106 * DAY).unwrap(), 0);
    assert_eq!((store.sweep(108 * DAY).unwrap(), left()), (1, [false, true, true]));

    save(String::new());
    assert_eq!((store.sweep(200 * DAY).unwrap(), left()), (1, [false, true, false]));
    assert_eq!((store.sweep(208 * DAY).unwrap(), left()), (1, [false; 3]));
}

#[test]
fn runs_keep_their_values_while_other_processes_delete_runs_with_the_same_ones() {
    let place = Place::new(
        "steps:
           print: { kind: exec, command: cat text, next: nap }
           nap: { kind: exec, command: 'true', next: size }
           size: { kind: transform, expr: 'up.print.output | length' }",
    );
    place.write("text", noise(2, 100_000));
    std::thread::scope(|scope| {
        let runner = || (0..8).all(|_| place.run("run flow.yaml --json").ok().line()["output"] == 100_000);
        let runners = [scope.spawn(runner), scope.spawn(runner)];
        while !runners.iter().all(|runner| runner.is_finished()) {
            place.run("prune --keep 2").ok();
        }
        assert!(runners.into_iter().all(|runner| runner.join().unwrap()));
    });
    place.run("prune --keep 0").ok();
    assert_eq!(pieces(&place), 0);
}

#[test]
fn an_edited_run_keeps_its_earlier_flow_for_as_long_as_it_is_kept() {
    let place = Place::new("steps: { a: { kind: fail, message: first } }");
    let run = id(&place.run("run flow.yaml --json").line());
    place.write("mended.yaml", "steps: { a: { kind: input } }");
    place.run(&format!("resume {run} --flow mended.yaml")).ok();
    let mut engine = place.serve();
    let mut kind = |request| engine.ask("run.flow", request)["steps"]["a"]["kind"].clone();
    assert_eq!([kind(json!({ "id": run, "revision": 0 })), kind(json!({ "id": run }))], ["fail", "input"]);
    drop(engine);

    place.run(&format!("delete {run}")).ok();
    let db = place.store();
    assert_eq!(db.query_row("SELECT count(*) FROM plans", [], |row| row.get(0)), Ok(0));
}
