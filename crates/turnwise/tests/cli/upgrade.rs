//! `stores/0.1.0-full.db` was written by version 0.1.0. It has flows of dsh-pipeline and dsh-flow-queue and a user's
//! own, versions, session flows, runs in every state, a fleet, letters and attachments.

use serde_json::{Value, json};
use turnwise_engine::Engine;

use crate::support::{Place, STORE, eventually, id};

/// What the pipeline `lenient` gave in version 0.1.0.
const SAID: &str = "went on Ann {input.nick} 1 {up.later.x} {{ last | upper }} {% if x %}{{word}}";

fn released() -> Place {
    let place = Place::new("");
    place.write(STORE, include_bytes!("../stores/0.1.0-full.db"));
    place
}

fn rows(place: &Place, sql: &str) -> Vec<String> {
    let db = place.store();
    db.prepare(sql).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

/// The oldest run of this flow.
fn run_of(place: &Place, flow: &str) -> Value {
    place.run(&format!("runs --json --flow {flow}")).ok().lines().pop().unwrap()
}

#[test]
fn stored_pipelines_keep_their_meaning_in_every_version_and_in_their_runs() {
    let mut place = released();
    place.env.push(("STAMP", "new".into()));
    place.write("inputs.json", r#"{"who": "Ann", "list": [1]}"#);
    for version in ["0.1.0", "0.1.1"] {
        let run = place.run(&format!("run lenient@{version} --inputs inputs.json --json")).ok().line();
        assert_eq!(run["output"]["output"], SAID);
    }
    let done = place.run("runs --json --flow lenient").lines().pop().unwrap();
    assert_eq!(place.run(&format!("fork {} run --json", id(&done))).ok().line()["output"]["output"], SAID);

    let resumed = place.run(&format!("resume {} --json", id(&run_of(&place, "gated")))).ok().line();
    assert!(resumed["output"]["output"].as_str().unwrap().starts_with("went on Bo {input.nick} {{input.list.0}}"));
}

#[test]
fn a_stored_loop_that_is_used_up_still_ends_its_run_as_done() {
    let place = released();
    let waiting = id(&run_of(&place, "rounds"));
    let first = place.start(&format!("approve {waiting}"));
    let show = || place.run(&format!("show {waiting} --json")).ok().line();
    eventually("the second round", || show()["visits"].get(2).map(drop));
    place.run(&format!("approve {waiting}")).ok();
    first.finish().ok();
    let shown = show();
    assert_eq!(shown["status"], "done");
    assert_eq!(shown["visits"][2]["input"]["note"], "Look at {{topic}} and {{other}}");
}

#[test]
fn edited_and_loaded_copies_are_rewritten_too() {
    let place = released();
    let mut engine = place.serve();
    let copies = [
        engine.ask("library.get", json!({ "id": "rounds", "version": "0.1.1" })),
        engine.ask("library.get", json!({ "id": "rounds" })),
        engine.ask("session.get", json!({ "session": "s2" })),
    ];
    assert_eq!((&copies[1]["version"], &copies[1]["entry"]["steps"]), (&json!("0.1.2"), &json!(4)));
    for document in copies.map(|mut copy| copy["document"].take()) {
        assert_eq!(document["problems"], json!([]));
        let repeat = &document["flow"]["steps"]["repeat"];
        assert_eq!(
            (&repeat["until"], &repeat["exhausted"]),
            (&json!({ "contains": "[[FLOW:DONE]]" }), &json!("(end)"))
        );
    }
    let session = engine.ask("session.get", json!({ "session": "s1" }));
    let steps = &session["document"]["flow"]["steps"];
    assert_eq!((&steps["check"]["exhausted"], &steps["hear"]["anywhere"]), (&json!("tell"), &json!(true)));
    assert_eq!(steps["write"]["attachments"][0]["name"], "notes.txt");
    assert_eq!(engine.ask("run.flow", json!({ "id": session["run"] })), session["document"]["flow"]);
}

#[tokio::test]
async fn all_else_is_left_as_it_was_and_opens() {
    let place = released();
    let untouched = [
        "SELECT content FROM flow_versions WHERE flow NOT IN ('lenient', 'gated', 'review', 'rounds', 'polish')
         AND flow NOT IN (SELECT key FROM documents WHERE kind = 'seeded')",
        "SELECT body FROM documents WHERE key IN ('s3', '/', 'settings')",
        "SELECT plans.body FROM runs JOIN run_data ON run = seq JOIN plans ON hash = plan WHERE flow = 'unlinked'",
        "SELECT content ->> 'original' FROM flow_versions WHERE content ->> 'original' IS NOT NULL ORDER BY flow, version",
        "SELECT body FROM letters",
        "SELECT hash FROM blobs",
        "SELECT id FROM runs",
    ];
    let before = untouched.map(|sql| rows(&place, sql));
    assert!(before.iter().all(|rows| !rows.is_empty()));
    assert_eq!(rows(&place, "SELECT DISTINCT state FROM runs").len(), 7);
    drop(Engine::open(&place.path(".dsh/turnwise"), Default::default()).unwrap());
    assert_eq!(untouched.map(|sql| rows(&place, sql)), before);

    assert!(place.run("export unlinked").ok().stdout.starts_with("# Nothing links these."));
    place.run("run unlinked").fails("as a list");
    let own = place.serve().ask("session.get", json!({ "session": "s3" }));
    assert_eq!(own["document"]["flow"]["steps"]["b"], json!({ "kind": "loop", "until": { "marker": "" } }));
    for run in place.run("runs --json").ok().lines() {
        place.run(&format!("show {}", id(&run))).ok();
    }
}

#[test]
fn stored_runs_say_how_many_items_failed() {
    let place = released();
    let twice = place.run("runs --json --flow twice").ok().lines();
    assert_eq!(twice.iter().map(|run| &run["failedItems"]).collect::<Vec<_>>(), [18, 18]);
    assert_eq!(run_of(&place, "panel")["failedItems"], 1);
    assert_eq!(run_of(&place, "lenient").get("failedItems"), None);
    assert_eq!(place.run(&format!("fork {} end --json", id(&twice[1]))).ok().line()["failedItems"], 18);
}

#[test]
fn an_upgrade_that_fails_changes_nothing_and_is_made_the_next_time() {
    let place = released();
    let change = |sql: &str| place.store().execute_batch(sql).unwrap();
    let state = || {
        let format = "SELECT CAST(user_version AS TEXT) FROM pragma_user_version";
        [format, "SELECT content FROM flow_versions", "SELECT body FROM plans"].map(|sql| rows(&place, sql))
    };
    // The counts are written last.
    change("CREATE TRIGGER broken BEFORE UPDATE ON runs BEGIN SELECT RAISE(ABORT, 'the disk is gone'); END");
    let before = state();
    place.run("runs").fails("the disk is gone");
    assert_eq!(state(), before);

    change("DROP TRIGGER broken; UPDATE flow_versions SET content = 'not JSON' WHERE flow = 'panel'");
    place.run("runs").ok();
    let after = state();
    assert_eq!(after[0], ["5"]);
    place.run("runs").ok();
    assert_eq!(state(), after);
}

#[test]
fn comments_added_to_an_imported_flow_are_kept() {
    let place = released();
    let sql = "UPDATE flow_versions SET content = json_set(content, '$.text', (content ->> 'text') || '# Mine\n')";
    place.store().execute_batch(sql).unwrap();
    let text = place.run("export rounds").ok().stdout;
    assert!(text.starts_with("# Mine\n") && text.contains("exhausted"), "{text}");
}

#[test]
fn a_prompt_that_was_in_its_session_is_still_to_be_continued() {
    let place = released();
    let db = place.store();
    let logged =
        "UPDATE visits SET body = json_set(body, '$.work.logged', json('true')) WHERE body -> '$.work.open' NOT NULL";
    assert_eq!(db.execute(logged, []).unwrap(), 1);
    drop(db);
    place.run("runs").ok();
    let states =
        rows(&place, "SELECT body -> '$.work.state' FROM visits WHERE body -> '$.work.state' NOT NULL ORDER BY 1");
    let state = |due: &str| json!({ "due": due, "rejected": [], "fresh": false }).to_string();
    assert_eq!(states, [state("continue"), state("question")]);
}

#[test]
fn a_stored_batch_keeps_its_shared_limit_and_its_runs_get_the_flows_own_back() {
    let place = released();
    // As version 0.1.0 wrote a batch of a flow with `budget: {time: 1h}` that was given `--max-tokens 500`.
    let as_batch = r#"
        UPDATE runs SET batch = 'b', body = json_set(body, '$.batch', 'b', '$.usage.tokens', 200,
            '$.budget', json('{"tokens": 500, "time": "1h"}'))
        WHERE seq IN (SELECT seq FROM runs WHERE parent IS NULL LIMIT 2);
        UPDATE plans SET body = json_set(body, '$.units."".flow.budget', json('{"time": "1h"}'))"#;
    place.store().execute_batch(as_batch).unwrap();
    let batch = place.serve().ask("batch.get", json!({ "id": "b" }));
    assert_eq!(
        [&batch["size"], &batch["tokens"], &batch["budget"]],
        [&json!(2), &json!(400), &json!({ "tokens": 500 })]
    );
    assert_eq!(rows(&place, "SELECT body -> 'budget' FROM runs WHERE batch = 'b'"), [r#"{"time":"1h"}"#; 2]);
}

#[test]
fn stored_agents_stay_lean_in_flows_and_in_runs() {
    let place = released();
    let db = place.store();
    let text = "steps:\n  ask: # Mine\n    kind: agent\n    text: Look\n";
    let sql = "UPDATE documents SET body = json_set(body, '$.text', ?) WHERE kind = 'session' AND key = 's3'";
    assert_eq!(db.execute(sql, [text]), Ok(1));
    let sql = r#"UPDATE plans SET body = json_set(body, '$.units."".flow.steps.ask', json(?))"#;
    db.execute(sql, [json!({ "kind": "agent", "text": "Look" })]).unwrap();
    drop(db);

    let own = place.serve().ask("session.get", json!({ "session": "s3" }));
    assert_eq!(own["document"]["text"], text.replace("agent\n", "agent\n    context: lean\n"));
    let contexts = r#"SELECT DISTINCT coalesce(body ->> '$.units."".flow.steps.ask.context', '') FROM plans"#;
    assert_eq!(rows(&place, contexts), ["lean"]);
}

#[test]
fn what_now_reads_as_a_tag_stays_text_in_a_stored_flow() {
    let place = released();
    let template = "{% if user %}{{ input | upper }}{% endif %} {% for x %} {flow.dir}";
    let text = format!("steps:\n  say: {{ kind: transform, template: '{template}' }}\n");
    let sql = "UPDATE documents SET body = json_set(body, '$.text', ?) WHERE kind = 'session' AND key = 's3'";
    assert_eq!(place.store().execute(sql, [text]), Ok(1));

    let own = place.serve().ask("session.get", json!({ "session": "s3" }));
    place.write("flow.yaml", own["document"]["text"].as_str().unwrap());
    assert_eq!(place.run("run flow.yaml --json").ok().line()["output"]["output"], template);
}
