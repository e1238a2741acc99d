//! `tests/stores` holds a store as each release wrote it. They are never made anew: later versions must open them.

use serde_json::json;
use turnwise_engine::Engine;

use crate::support::{Done, Place, eventually, id};

const STORE_0_1_0: &[u8] = include_bytes!("../stores/0.1.0.db");

#[test]
fn a_store_of_version_0_1_0_opens_and_its_runs_go_on() {
    let mut place = Place::new("");
    place.write(".dsh/turnwise/turnwise.db", STORE_0_1_0);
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

    let session = place.serve().ask("session.get", json!({ "session": "s1" }));
    assert_eq!(session["document"]["flow"]["steps"]["hello"]["text"], "你好");
}

#[tokio::test]
async fn a_store_of_version_0_1_0_keeps_its_fleets_letters_attachments_and_settings() {
    let place = Place::new("");
    place.write("turnwise.db", STORE_0_1_0);
    let engine = Engine::open(&place.path(""), Default::default()).unwrap();

    let fleet = engine.fleets.get("/project").unwrap();
    assert_eq!(fleet.members.iter().map(|member| &member.alias).collect::<Vec<_>>(), ["lead", "worker"]);
    assert_eq!((&*fleet.links[0].from, &*fleet.links[0].to), ("s1", "s2"));
    let store = turnwise_store::Store::open(&engine.home).unwrap();
    let letters = store.claim_letters("test", "web").unwrap();
    assert_eq!(letters.iter().map(|letter| &letter.text).collect::<Vec<_>>(), ["first", "second"]);
    let hash = "55d9067ef2bfacd4dc38ef7294695794ff61bba45f11b2f4d9b70515c57b2187";
    assert_eq!(store.blob(hash).unwrap().unwrap(), b"attached");
    assert_eq!(engine.preferences.settings().max_runs, 3);
}

#[test]
fn a_large_run_leaves_no_log_for_the_next_command_to_read() {
    let place = Place::new("steps: { big: { kind: exec, command: seq 400000 } }");
    place.run("run flow.yaml --json").ok();
    assert_eq!(std::fs::metadata(place.path(".dsh/turnwise/turnwise.db-wal")).map_or(0, |log| log.len()), 0);
    assert_eq!(place.run("runs --json").ok().line()["status"], "done");
}

#[test]
fn a_fork_works_on_its_own_copy_of_the_runs_files() {
    let place = Place::new(
        "steps:
           make: { kind: exec, command: 'cd {run.dir}; mkdir in; touch in/log; ln -s $PWD/in/log link; echo $PWD/link', next: add }
           add: { kind: exec, command: 'echo {run.id} >> {up.make.output}; cat {run.dir}/in/log' }",
    );
    let log = |run: &str| place.read(&format!(".dsh/turnwise/runs/{run}/in/log"));
    let first = id(&place.run("run flow.yaml --json").ok().line());
    let fork = id(&place.run(&format!("fork {first} add --json")).ok().line());
    assert_eq!([log(&first), log(&fork)], [format!("{first}\n"), format!("{first}\n{fork}\n")]);

    let mut engine = place.serve();
    engine.ask("run.delete", json!({ "ids": [first] }));
    eventually("the deleted run's folder to go", || log(&first).is_empty().then_some(()));
    let second = place.run(&format!("fork {fork} add --json")).ok().line();
    assert_eq!(second["output"]["output"], format!("{first}\n{fork}\n{}", id(&second)));
}

#[test]
fn a_fork_keeps_holes_and_hard_links_so_its_files_take_no_more_room() {
    let place = Place::new(
        r#"steps:
  make:
    kind: exec
    command: |
      cd {run.dir}; mkdir inner; seq 200000 > data; for n in 1 2 3 4 5 6 7 8; do ln data inner/$n; done
      for at in 10000 30000; do echo "at $at" | dd of=holes bs=1024 seek=$at conv=notrunc; done
      dd if=/dev/null of=holes bs=1024 seek=50000; chmod 750 holes
    next: look
  look: { kind: exec, command: 'cd {run.dir}; test -x holes; cksum holes data inner/*' }"#,
    );
    let first = place.run("run flow.yaml --json").ok().line();
    let fork = place.run(&format!("fork {} look --json", id(&first))).ok().line();
    assert_eq!(fork["output"], first["output"]);

    let folder = |run| format!(".dsh/turnwise/runs/{}", id(run));
    let room = Done::from(place.program("du").args(["-sk", &folder(&fork)]).output().unwrap()).ok().stdout;
    assert!(room.split_whitespace().next().unwrap().parse::<u32>().unwrap() < 2000, "{room}");
    place.write(&format!("{}/data", folder(&fork)), "changed");
    assert_eq!(place.read(&format!("{}/inner/1", folder(&fork))), "changed");
    assert!(place.read(&format!("{}/data", folder(&first))).starts_with("1\n2\n"));
}
