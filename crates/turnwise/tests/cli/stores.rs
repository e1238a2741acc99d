//! `tests/stores` holds a store as each release wrote it. They are never made anew: later versions must open them.

use std::{
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use serde_json::{Value, json};

use crate::support::{Place, Started, eventually, id};

#[test]
fn a_store_of_version_0_1_0_opens_and_its_runs_go_on() {
    let mut place = Place::new("");
    place.write(".dsh/turnwise/turnwise.db", include_bytes!("../stores/0.1.0.db"));
    // Its commands were failing or hanging for want of this.
    place.env.push(("STAMP", "new".into()));

    assert!(place.run("export double@1.0.0").ok().stdout.starts_with("# Doubles."));
    assert_eq!(place.run("run double@1.0.1 -i n=1").ok().stdout, "3\n");

    let runs = place.run("runs --json").ok().lines();
    assert_eq!(
        runs.iter().map(|run| &run["status"]).collect::<Vec<_>>(),
        ["done", "paused", "waiting", "error", "done"]
    );
    let output =
        |command: &str, run| place.run(&format!("{command} {} --json", id(&runs[run]))).ok().line()["output"].take();
    assert_eq!(output("resume", 1)["output"], "woke");
    assert_eq!(output("approve --field more=false", 2), "finished");
    assert_eq!(output("resume", 3), json!({ "doubled": [2, 4], "stamp": "kept" }));
    assert_eq!(output("show", 4), 42);

    let mut engine = Started(Some(place.command("serve").stdin(Stdio::piped()).spawn().unwrap()));
    let child = engine.0.as_mut().unwrap();
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "session.get", "params": { "session": "s1" } });
    writeln!(child.stdin.as_ref().unwrap(), "{request}").unwrap();
    let reply = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    let reply: Value = serde_json::from_str(&reply).unwrap();
    assert_eq!(reply["result"]["document"]["flow"]["steps"]["hello"]["text"], "你好");
}

#[test]
fn a_large_run_leaves_no_log_for_the_next_command_to_read() {
    let place = Place::new("steps: { big: { kind: transform, expr: \"'x' * 2000000\" } }");
    place.run("run flow.yaml --json").ok();
    assert_eq!(std::fs::metadata(place.path(".dsh/turnwise/turnwise.db-wal")).map_or(0, |log| log.len()), 0);
    assert_eq!(place.run("runs --json").ok().line()["status"], "done");
}

#[test]
fn deleting_a_run_leaves_the_files_that_its_fork_needs() {
    let place = Place::new(
        "steps: { write: { kind: exec, command: 'echo kept > {run.dir}/note', next: read }, read: { kind: exec, command: 'cat {run.dir}/note' } }",
    );
    let [forked, alone] = [(); 2].map(|()| id(&place.run("run flow.yaml --json").ok().line()));
    let fork = id(&place.run(&format!("fork {forked} read --json")).ok().line());

    let mut engine = Started(Some(place.command("serve").stdin(Stdio::piped()).spawn().unwrap()));
    let request = json!({ "jsonrpc": "2.0", "id": 1, "method": "run.delete", "params": { "ids": [forked, alone] } });
    writeln!(engine.0.as_mut().unwrap().stdin.as_ref().unwrap(), "{request}").unwrap();
    let folder = place.path(&format!(".dsh/turnwise/runs/{alone}"));
    eventually("the unshared folder to go", || (!folder.exists()).then_some(()));
    assert_eq!(place.run(&format!("fork {fork} read --json")).ok().line()["output"]["output"], "kept");
}
