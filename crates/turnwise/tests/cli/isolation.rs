//! `isolate`, with commands. e2e/isolation.spec.ts has the agents and the sandbox.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Done, Place, id};

/// A repository with a committed, a changed, an untracked and an ignored file. What the commands note in `$NOTES`, and
/// the files that they look for there, are outside every copy.
fn workspace(flow: &str) -> Place {
    let mut place = Place::new(flow);
    place.write("notes/.keep", "");
    place.env.push(("NOTES", place.path("notes").display().to_string()));
    place.write(".gitignore", "/.dsh\n/notes\n/cache\n*.env\n");
    place.write("src/a.txt", "1\n2\n3\n4\n5\n");
    place.shell("git init -q && git add -A && git -c user.name=T -c user.email=t@example.com commit -qm Begin");
    place.write("src/a.txt", "1\n2\nuncommitted\n4\n5\n");
    place.write("untracked.txt", "mine\n");
    place.write("local.env", "ignored\n");
    place
}

const UNTOUCHED: &str = " M src/a.txt\n?? untracked.txt\n";

#[track_caller]
fn assert_no_copies(place: &Place) {
    let copies = fs::read_dir(place.path(".dsh/turnwise/snapshots/copies")).into_iter().flatten().flatten();
    assert_eq!(copies.map(|entry| entry.path()).collect::<Vec<_>>(), [] as [std::path::PathBuf; 0]);
}

fn files(result: &Value) -> &Value {
    &result["changes"]["files"]
}

#[test]
fn items_share_a_few_copies_that_are_set_up_once_and_reset_between_them() {
    let place = workspace(
        r#"steps:
  - id: items
    kind: each
    items: range(6) | list
    concurrency: 2
    collect: settled
    isolate: { setup: 'mkdir cache; echo "$PWD" >> "$NOTES/setups"; echo made > by-setup' }
    do:
      - { kind: exec, command: 'test -z "$(ls item* 2>/dev/null)"; grep -q uncommitted src/a.txt; cat untracked.txt by-setup wanted.env; test ! -e local.env' }
      - { kind: write, path: 'item{item}', text: '{item}' }
      - { kind: read, path: 'item{item}', format: text }
      - { kind: exec, command: 'echo {last.text} >> cache/seen; test {item} != 1; cat cache/seen' }
  - { id: untouched, kind: exec, command: 'test -z "$(ls item* 2>/dev/null)"; test -z "$(ls .dsh/turnwise/snapshots/copies)"' }
  - { kind: apply, changes: up.items.results }
  - { kind: output, from: items }"#,
    );
    place.write(".worktreeinclude", "wanted.env\n");
    place.write("wanted.env", "brought\n");
    let output = place.run("run flow.yaml --json").ok().line()["output"].take();

    assert_eq!(files(&output["results"][5]), &json!(["item5"]));
    assert_eq!(files(&output["failed"][0]["output"]), &json!(["item1"]));
    assert_eq!(output["rows"][0], json!({ "item": 0, "output": "0" }));
    let longest = output["results"].as_array().unwrap().iter().filter_map(|result| result["output"].as_str());
    assert!(longest.map(|seen| seen.lines().count()).max() >= Some(2), "a copy keeps its ignored files: {output}");
    assert_eq!(place.read("notes/setups").lines().count(), 2);
    assert_eq!(place.shell("ls -d item* by-setup cache 2>/dev/null | xargs"), "item0 item2 item3 item4 item5\n");
    assert_no_copies(&place);
}

#[test]
fn a_copy_of_a_copy_is_applied_to_that_copy_and_a_called_flow_gets_one_copy() {
    let place = workspace(
        r#"steps:
  - id: outer
    kind: each
    items: [x, y]
    isolate: true
    do:
      - { id: own, kind: exec, command: 'touch {item}; echo {item}' }
      - { id: inner, kind: each, items: [1, 2], isolate: true, do: { kind: exec, command: 'cp {up.own.output} {up.own.output}{item}' } }
      - { kind: apply, changes: up.inner.results }
      - { kind: each, items: [3], do: { kind: exec, command: 'touch {up.own.output}{item}' } }
  - { id: both, kind: call, flow: alone, inputs: { name: '{{ "b" or input }}' }, isolate: { setup: echo call > cache } }
  - { id: callee, kind: call, flow: alone, inputs: { name: '{{ "c" or input }}' } }
  - { kind: transform, expr: '[up.outer.results[1], up.both, up.callee]' }"#,
    );
    place.write(
        ".turnwise/alone.yaml",
        "inputs: { name: { type: string } }
isolate: { setup: 'echo {input.name} >> cache' }
steps: [{ kind: exec, command: 'touch {input.name}; xargs < cache' }]",
    );
    let output = place.run("run flow.yaml --json").ok().line()["output"].take();
    assert_eq!(files(&output[0]), &json!(["y", "y1", "y2", "y3"]));
    assert_eq!((files(&output[1]), &output[1]["output"]), (&json!(["b"]), &json!("call b")));
    assert_eq!((files(&output[2]), &output[2]["output"]), (&json!(["c"]), &json!("c")));
    assert_eq!(place.shell("git status --short"), " M src/a.txt\n?? .turnwise/\n?? untracked.txt\n");
    assert_no_copies(&place);
}

#[test]
fn a_subfolder_and_a_folder_without_git_are_copied_too() {
    let flow = "steps:
  - { id: all, kind: each, items: [1], isolate: true, do: { kind: exec, command: 'echo 6 >> a.txt; git status --short' } }
  - { kind: apply, changes: up.all.results }
  - { kind: transform, template: '{up.all.results.0.stdout}' }";
    let plain = Place::new(flow);
    plain.write("src/a.txt", "5\n");
    for place in [workspace(flow), plain] {
        let done = Done::from(place.command("run ../flow.yaml").current_dir(place.path("src")).output().unwrap());
        assert_eq!(done.ok().stdout.trim(), "M a.txt");
        assert!(place.read("src/a.txt").ends_with("5\n6\n"));
        assert_no_copies(&place);
    }
}

#[test]
fn a_step_fails_if_its_copy_cannot_be_made_or_set_up() {
    let flow = |isolate: &str| {
        format!(
            "defaults: {{ timeout: 10m }}
steps: [{{ kind: each, items: [1], isolate: {isolate}, do: {{ kind: exec, command: 'echo > \"$NOTES/ran\"' }} }}]"
        )
    };
    let place = workspace(&flow("{ setup: 'echo no such package; exit 3' }"));
    place.run("run flow.yaml").fails("`setup` of the copy failed").fails("no such package");
    assert_no_copies(&place);

    place.write("flow.yaml", flow("{ setup: sleep 600 }").replace("10m", "100ms"));
    place.run("run flow.yaml").fails("timed out");

    place.write("flow.yaml", flow("true"));
    fs::remove_dir(place.path(".dsh/turnwise/snapshots/copies")).unwrap();
    place.write(".dsh/turnwise/snapshots/copies", "in the way");
    place.run("run flow.yaml").fails("cannot make a copy of the workspace");
    assert_eq!(place.read("notes/ran"), "");
}

/// Each item edits a file of its own, and passes if the workspace's `ready` was there when its copy was made.
const RETRIED: &str = r#"steps:
  - id: items
    kind: each
    items: [a, b, c]
    concurrency: 1
    collect: settled
    isolate: true
    do:
      - { id: edit, kind: exec, command: 'echo first >> {item}; echo {item} >> "$NOTES/edits"' }
      - { id: verify, kind: exec, command: 'test {item} = a || test -e ready' }
  - { kind: apply, changes: up.items.results }"#;

#[test]
fn a_retried_item_goes_on_with_its_changes_in_the_workspace_as_it_is_now() {
    let place = workspace(RETRIED);
    let run = id(&place.run("run flow.yaml --json").ok().line());
    assert_eq!([place.read("a"), place.read("b")], ["first\n", ""]);
    place.write("ready", "");
    assert_eq!(place.run(&format!("resume {run} --json")).ok().line()["failedItems"], Value::Null);
    assert_eq!(["a", "b", "c"].map(|name| place.read(name)), ["first\n"; 3]);
    assert_eq!(place.read("notes/edits"), "a\nb\nc\n");
    assert_no_copies(&place);
}

#[test]
fn an_item_that_starts_over_gets_a_clean_copy() {
    let edited = RETRIED.replace("echo first", "echo second");
    let giving_up = RETRIED.replace(
        "test -e ready' }",
        "test -e ready', error: tidy, next: [] }\n      - { id: tidy, kind: exec, command: 'true' }\n      - { kind: fail, message: No }",
    );
    for (flow, then, line) in [(RETRIED, "--flow edited.yaml", "second\n"), (&giving_up, "--json", "first\n")] {
        let place = workspace(flow);
        place.write("edited.yaml", &edited);
        let run = id(&place.run("run flow.yaml --json").ok().line());
        place.write("ready", "");
        place.run(&format!("resume {run} {then}")).ok();
        assert_eq!(["a", "b", "c"].map(|name| place.read(name)), ["first\n", line, line]);
    }
}

#[test]
fn an_open_item_keeps_its_copy_through_a_kill_and_its_changes_through_a_stop() {
    for is_stopped in [false, true] {
        let place = workspace(
            r#"steps:
  - kind: each
    items: [a]
    isolate: true
    do:
      - { kind: exec, command: 'echo edit >> {item}; touch cache' }
      - { kind: exec, command: 'test -e "$NOTES/began" || { echo half >> {item}; echo > "$NOTES/began"; sleep 600; }; cat {item}; ls cache || true' }"#,
        );
        let running = place.start("run flow.yaml");
        place.written("notes/began");
        running.signal("KILL");
        running.finish();
        let run = place.run_that_is("paused");
        if is_stopped {
            place.run(&format!("stop {run}")).ok();
            place.run_that_is("stopped");
            assert_no_copies(&place);
        }
        let result = place.run(&format!("resume {run} --json")).ok().line()["output"]["results"][0].take();
        assert_eq!(result["stdout"], if is_stopped { "edit\nhalf\n" } else { "edit\nhalf\ncache\n" });
        assert_eq!(files(&result), &json!(["a"]));
        assert_eq!(place.shell("git status --short"), UNTOUCHED);
        assert_no_copies(&place);
    }
}

const WHOLE: &str = r#"isolate: { setup: 'echo >> "$NOTES/setups"' }
start: [left, right]
steps:
  left: { kind: exec, command: echo left >> left, next: check }
  right: { kind: exec, command: echo right >> right, next: check }
  check: { kind: exec, track: true, command: 'echo try >> tries; test -e "$NOTES/ready"; cat left right tries' }
finally: { kind: exec, command: touch tidied }"#;

#[test]
fn a_whole_run_works_in_one_copy_and_is_resumed_and_forked_with_its_files() {
    let place = workspace(WHOLE);
    place.run("run flow.yaml").fails("check");
    assert_eq!(place.read("notes/setups"), "\n");
    assert_no_copies(&place);

    let run = place.run_that_is("error");
    place.write("notes/ready", "");
    let output = place.run(&format!("resume {run} --json")).ok().line()["output"].take();
    assert_eq!(output["stdout"], "left\nright\ntry\ntry\n");
    assert_eq!(files(&output), &json!(["left", "right", "tidied", "tries"]));
    assert!(place.run(&format!("diff {run}")).ok().stdout.contains("+right"));

    assert_eq!(place.run(&format!("fork {run} check")).ok().stdout, "left\nright\ntry\n");
    assert_eq!(place.shell("git status --short"), UNTOUCHED);
    assert_no_copies(&place);
}

#[test]
fn the_runs_of_a_batch_share_their_copies() {
    let place = workspace(
        r#"isolate: { setup: 'echo >> "$NOTES/setups"' }
queue: { limit: 1 }
steps: [{ kind: exec, command: 'test ! -e mine; touch mine' }]"#,
    );
    place.write("notes/batch.jsonl", "{}\n{}\n{}\n");
    place.run("run flow.yaml --batch notes/batch.jsonl").ok();
    assert_eq!(place.read("notes/setups"), "\n");
    assert_no_copies(&place);
}

#[test]
fn items_that_are_no_longer_needed_give_their_copies_back() {
    let place = workspace(
        r#"steps:
  - kind: each
    items: [slow, quick]
    collect: first
    isolate: true
    do: { kind: exec, command: 'touch {item} "$NOTES/{item}"; if [ {item} = slow ]; then sleep 600; fi; until [ -e "$NOTES/slow" ]; do sleep 0.02; done' }
  - { kind: apply, changes: last.results }"#,
    );
    assert_eq!(place.run("run flow.yaml --json").ok().line()["output"]["files"], json!(["quick"]));
    assert_no_copies(&place);
}

#[test]
fn a_rehearsal_makes_no_copy_and_has_no_changes() {
    let place = workspace(&RETRIED.replace(
        "{ kind: apply, changes: up.items.results }",
        "{ kind: transform, expr: 'up.items.results | map(attribute=\"changes.files\") | list' }",
    ));
    assert_eq!(place.run("run flow.yaml --dry-run --json").ok().line()["output"], json!([[], [], []]));
    assert!(!place.path(".dsh/turnwise/snapshots").exists());
}

#[test]
fn a_fork_of_an_isolated_flow_leaves_out_what_its_untracked_steps_changed() {
    let place = workspace(
        "isolate: true
steps:
  - { id: first, kind: exec, command: echo first >> lines }
  - { id: items, kind: each, items: [1, 2], do: { kind: exec, command: echo item >> lines } }
  - { id: count, kind: exec, command: echo last >> lines; cat lines }
  - { kind: transform, template: '{last.stdout}{{ last.changes is defined }}' }",
    );
    let done = place.run("run flow.yaml --json").ok().line();
    let output = &done["output"]["output"];
    assert_eq!(output.as_str().unwrap().to_lowercase(), "first\nitem\nitem\nlast\nfalse");
    for step in ["first", "items", "count"] {
        assert_eq!(&place.run(&format!("fork {} {step} --json", id(&done))).ok().line()["output"]["output"], output);
    }
}

#[test]
fn a_fork_is_refused_if_it_would_take_back_what_a_kept_step_changed() {
    let place = workspace(
        "isolate: true
start: [left, right]
steps:
  left: { kind: exec, command: 'touch left; until test -e right; do sleep 0.02; done' }
  right: { kind: exec, command: 'touch right; until test -e left; do sleep 0.02; done' }",
    );
    let run = id(&place.run("run flow.yaml --json").ok().line());
    place.run(&format!("fork {run} left")).fails("changed-together");
    place.run(&format!("fork {run} left --files keep")).ok();
}

const TWO_ITEMS: &str =
    "steps: [{ id: try, kind: each, items: [x, y], isolate: true, do: { kind: exec, command: 'echo {item} > made' } }]";

#[test]
fn an_apply_or_undo_that_ended_between_the_files_and_the_record_is_finished_at_the_next_start() {
    let place = workspace(TWO_ITEMS);
    let run = id(&place.run("run flow.yaml --json").ok().line());
    // A store that refuses the record ends the process at the same point as a kill would.
    let cut_short = |command: &str| {
        let store = place.store();
        store
            .execute_batch("CREATE TRIGGER cut BEFORE UPDATE ON visits BEGIN SELECT RAISE(ABORT, 'cut'); END")
            .unwrap();
        assert_ne!(place.run(command).code, Some(0));
        store.execute_batch("DROP TRIGGER cut").unwrap();
    };
    cut_short(&format!("apply {run} try[1]"));
    assert_eq!(place.read("made"), "y\n");
    place.run(&format!("apply {run} try[1]")).fails("applied already");

    cut_short(&format!("undo {run}"));
    assert!(!place.path("made").exists());
    place.run(&format!("undo {run} --redo")).ok();
    assert_eq!(place.read("made"), "y\n");
    assert_eq!(place.shell("ls .dsh/turnwise/merging"), "");
}

#[test]
fn an_item_that_does_not_exist_is_an_error() {
    let place = workspace(TWO_ITEMS);
    let run = id(&place.run("run flow.yaml --json").ok().line());
    place.run(&format!("diff {run} try[1]")).ok();
    for command in ["diff", "undo", "apply"] {
        place.run(&format!("{command} {run} try[9]")).fails("no lane or item `try[9]`");
    }
}

#[test]
fn a_written_file_is_opened_only_while_its_item_has_the_copy() {
    let place = workspace(
        r#"steps:
  - kind: each
    items: [x, y]
    concurrency: 1
    isolate: true
    do:
      - { kind: write, path: made, text: '{item}' }
      - { kind: exec, command: 'test {item} = x || { echo > "$NOTES/began"; sleep 600; }' }"#,
    );
    let running = place.start("run flow.yaml");
    place.written("notes/began");
    let run = place.run_that_is("running");
    let store = place.store();
    let mut items = store.prepare("SELECT id FROM runs WHERE id != ? ORDER BY seq").unwrap();
    let items: Vec<String> = items.query_map([run], |row| row.get(0)).unwrap().map(Result::unwrap).collect();
    let mut engine = place.serve();
    let mut read =
        |run: &str| engine.reply_to("file.read", json!({ "source": { "is": "written", "run": run, "visit": 0 } }));
    let first = read(&items[0]);
    assert!(first["error"].to_string().contains("given back"), "{first}");
    assert_eq!(read(&items[1])["result"]["data"], "eQ==", "`y` in Base64");
    running.signal("INT");
    running.finish();
}

#[test]
fn a_retry_moves_the_runs_own_branch_unless_somebody_has_moved_it_or_checked_it_out() {
    let moved = "git branch -f ported HEAD";
    for (meanwhile, is_free) in [("true", true), (moved, false), ("git worktree add -q notes/tree ported", false)] {
        let place = workspace(&RETRIED.replace("up.items.results", "up.items.results, branch: ported"));
        let run = id(&place.run("run flow.yaml --json").ok().line());
        place.write("ready", "");
        place.shell(meanwhile);
        let before = place.shell("git rev-parse ported");
        let retried = place.run(&format!("resume {run}"));
        if is_free {
            retried.ok();
            assert_eq!(place.shell("git diff --name-only HEAD ported"), "a\nb\nc\n");
        } else {
            retried.fails("branch-refused");
            assert_eq!(place.shell("git rev-parse ported"), before);
        }
    }
}
