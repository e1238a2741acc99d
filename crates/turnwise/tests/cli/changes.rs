//! What runs do to the files: `changes`, `diff`, `undo`, `undo_on_error`, `apply`, and a fork's `--files`.

use serde_json::{Value, json};

use crate::support::{Place, eventually, id};

const TEN_LINES: &str = "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n";
const TWO_STEPS: &str = "
defaults: { track: true }
steps:
  - { id: first, kind: exec, command: 'echo new > made.txt; rm gone.txt; echo x > out.log' }
  - { id: second, kind: exec, command: 'echo 11 >> a.txt' }";

/// A Git repository with one commit. Its flow and the store are inside it, and logs are ignored.
fn repository(flow: &str) -> Place {
    let place = Place::new(flow);
    place.write("a.txt", TEN_LINES);
    place.write("gone.txt", "old\n");
    place.write(".gitignore", "*.log\n");
    place.shell("git init -q -b main && git add . && git -c user.name=T -c user.email=t@example.com commit -qm Begin");
    place
}

fn run(place: &Place) -> Value {
    place.run("run flow.yaml --json").line()
}

fn visits(place: &Place, run: &str, step: &str) -> Vec<Value> {
    place.run(&format!("show {run} {step} --json")).ok().line()["visits"].as_array().unwrap().clone()
}

fn stat(place: &Place, part: &str) -> String {
    place.run(&format!("diff {part} --stat")).ok().stdout
}

#[test]
fn a_tracked_step_lists_its_files_and_its_diff_is_a_patch_that_git_takes_back() {
    let place = repository(TWO_STEPS);
    let done = run(&place);
    let run = id(&done);
    assert_eq!(done["output"]["changes"]["files"], json!(["a.txt"]));
    assert_eq!(visits(&place, &run, "first")[0]["output"]["changes"]["files"], json!(["gone.txt", "made.txt"]));
    assert!(place.run(&format!("show {run}")).ok().stdout.contains("2 files changed"));
    assert_eq!(stat(&place, &run), "M a.txt  +1 -0\nD gone.txt  +0 -1\nA made.txt  +1 -0\n");
    assert_eq!(stat(&place, &format!("{run} second")), "M a.txt  +1 -0\n");
    place.run(&format!("diff {run} third")).fails("has no step `third`");

    place.write("patch.log", place.run(&format!("diff {run}")).ok().stdout);
    assert_eq!(place.shell("git apply -R patch.log && git status --porcelain -- . ':!.dsh'"), "");
}

#[test]
fn an_undo_keeps_later_changes_and_can_be_undone() {
    let place = repository(TWO_STEPS);
    let run = id(&run(&place));
    place.write("a.txt", place.read("a.txt").replacen('1', "one", 1));
    place.write("mine.txt", "mine");

    assert_eq!(place.run(&format!("undo {run} second --dry-run")).ok().stdout, "M a.txt  +0 -1\n");
    assert!(place.read("a.txt").ends_with("11\n"));
    place.run(&format!("undo {run} second")).ok();
    assert_eq!(place.read("a.txt"), TEN_LINES.replacen('1', "one", 1));
    assert!(visits(&place, &run, "second")[0]["tracking"]["undone"].is_number());
    assert_eq!(stat(&place, &run), "D gone.txt  +0 -1\nA made.txt  +1 -0\n");
    place.run(&format!("undo {run} second")).fails("undone already");

    place.run(&format!("undo {run}")).ok();
    assert_eq!([place.read("made.txt"), place.read("gone.txt")], ["", "old\n"]);
    assert_eq!([place.read("mine.txt"), place.read("out.log")], ["mine", "x\n"]);

    // Each redo takes back one undo, the latest first.
    place.run(&format!("undo {run} --redo")).ok();
    assert!(place.read("made.txt") == "new\n" && !place.read("a.txt").contains("11"));
    place.run(&format!("undo {run} --redo")).ok();
    assert!(place.read("a.txt").starts_with("one\n") && place.read("a.txt").ends_with("11\n"));
    place.run(&format!("undo {run} --redo")).fails("nothing-to-undo");
}

#[test]
fn an_undo_that_conflicts_changes_nothing_and_names_the_file() {
    let place = repository(TWO_STEPS);
    let run = id(&run(&place));
    place.write("made.txt", "mine now\n");
    place.run(&format!("undo {run} --dry-run")).fails("made.txt");
    let refused = place.run(&format!("undo {run}")).fails("merge-conflict");
    assert!(refused.stderr.contains("made.txt"), "{refused:?}");
    assert!(place.read("a.txt").ends_with("11\n") && !place.path("gone.txt").exists());
    assert!(visits(&place, &run, "second")[0]["tracking"]["undone"].is_null());
}

#[test]
fn steps_that_worked_side_by_side_are_undone_only_together() {
    let place = repository(
        "
start: [left, right]
defaults: { track: true }
steps:
  left: { kind: exec, command: 'touch left; until test -e right; do sleep 0.02; done' }
  right: { kind: exec, command: 'touch right; until test -e left; do sleep 0.02; done' }",
    );
    let run = id(&run(&place));
    assert_eq!(visits(&place, &run, "left")[0]["tracking"]["together"], "steps");
    place.run(&format!("undo {run} left")).fails("changed-together");
    place.run(&format!("undo {run}")).ok();
    assert!(!place.path("left").exists() && !place.path("right").exists());
}

#[test]
fn undo_on_error_gives_each_attempt_the_files_as_they_were() {
    let place = repository(
        "steps: [{ id: try, kind: exec, undo_on_error: true, retry: { attempts: 2, backoff: 1ms },
                   command: 'wc -l < a.txt >> seen.log; echo more >> a.txt; exit 3' }]",
    );
    let run = id(&run(&place));
    assert_eq!(place.read("seen.log").split_whitespace().collect::<Vec<_>>(), ["10", "10"]);
    assert_eq!(place.read("a.txt"), TEN_LINES);
    let failed = &visits(&place, &run, "try")[0];
    assert_eq!(
        (&failed["error"]["code"], &failed["output"]["changes"]["undone"]),
        (&json!("exit-status"), &json!(true))
    );
}

#[test]
fn a_failed_item_is_undone_and_starts_over_when_it_is_retried() {
    let place = repository(
        "
steps:
  - id: all
    kind: each
    items: [x, y, z]
    concurrency: 1
    collect: settled
    undo_on_error: true
    do:
      - { id: edit, kind: exec, command: 'echo {item} > {item}.txt', track: true }
      - { id: test, kind: exec, command: 'test {item} != y || test -e mended.log' }",
    );
    let done = run(&place);
    let run = id(&done);
    assert_eq!(done["output"]["results"][2]["changes"]["files"], json!(["z.txt"]));
    assert_eq!(done["output"]["rows"][0], json!({ "item": "x", "output": "" }));
    assert_eq!(stat(&place, &run), "A x.txt  +1 -0\nA z.txt  +1 -0\n");
    assert!(!place.path("y.txt").exists());

    place.write("mended.log", "");
    let retried = place.run(&format!("resume {run} --json")).ok().line();
    assert_eq!(retried["output"]["results"][1]["changes"]["files"], json!(["y.txt"]));
    place.run(&format!("undo {run} all[0]")).ok();
    assert_eq!(["x.txt", "y.txt"].map(|name| place.read(name)), ["", "y\n"]);
}

#[test]
fn undo_on_error_is_refused_for_items_that_share_a_folder() {
    let place = Place::new("steps: [{ kind: each, items: [1], undo_on_error: true, do: { kind: exec, command: ls } }]");
    place.run("run flow.yaml").fails("`isolate: true` or `concurrency: 1`");
}

#[test]
fn an_unfinished_step_that_was_undone_starts_over_with_all_its_items() {
    let place = repository(
        "steps: [{ id: all, kind: each, items: [x, y], track: true,
                   do: { kind: exec, command: 'echo {item} >> {item}.txt; test {item} = x || test -e mended.log' } }]",
    );
    let run = id(&run(&place));
    place.run(&format!("undo {run}")).ok();
    place.write("mended.log", "");
    let done = place.run(&format!("resume {run} --json")).ok().line();
    assert_eq!(["x.txt", "y.txt"].map(|name| place.read(name)), ["x\n", "y\n"]);
    assert_eq!(done["output"]["changes"]["files"], json!(["x.txt", "y.txt"]));
    assert_eq!(visits(&place, &run, "all").len(), 3);
}

#[test]
fn what_a_person_changes_while_a_run_is_interrupted_is_not_the_runs() {
    let place =
        repository("steps: [{ kind: exec, track: true, command: 'echo 1 >> made.txt; test -e go.log || sleep 100' }]");
    let started = place.start("run flow.yaml");
    place.written("made.txt");
    let run = place.run_that_is("running");
    place.run(&format!("undo {run}")).fails("run-active");
    started.signal("INT");
    started.finish();
    place.write("mine.txt", "mine");
    place.write("go.log", "");
    let done = place.run(&format!("resume {run} --json")).ok().line();
    assert_eq!(done["output"]["changes"]["files"], json!(["made.txt"]));
    place.run(&format!("undo {run}")).ok();
    assert_eq!(["made.txt", "mine.txt"].map(|name| place.read(name)), ["", "mine"]);
}

#[test]
fn a_step_that_was_killed_can_be_undone() {
    let place = repository("steps: [{ kind: exec, track: true, command: 'echo 1 > made.txt; sleep 100' }]");
    let started = place.start("run flow.yaml");
    place.written("made.txt");
    drop(started);
    let run = place.run_that_is("paused");
    place.run(&format!("undo {run}")).ok();
    assert!(!place.path("made.txt").exists());
}

#[test]
fn a_fork_must_say_what_becomes_of_the_files_and_outlives_its_past_run() {
    let place = repository(TWO_STEPS);
    let past = id(&run(&place));
    let refused = place.run(&format!("fork {past} second")).fails("files-undecided");
    assert!(refused.stderr.contains("a.txt") && !refused.stderr.contains("made.txt"), "{refused:?}");

    let fork = id(&place.run(&format!("fork {past} second --files restore --json")).ok().line());
    assert_eq!(place.read("a.txt"), format!("{TEN_LINES}11\n"));
    assert!(visits(&place, &past, "second")[0]["tracking"]["undone"].is_number());
    let kept = id(&place.run(&format!("fork {fork} second --files keep --json")).ok().line());
    assert_eq!(place.read("a.txt"), format!("{TEN_LINES}11\n11\n"));

    place.run(&format!("delete {past} {fork}")).ok();
    place.run(&format!("undo {kept} first")).ok();
    assert_eq!(place.read("gone.txt"), "old\n");
    place.run(&format!("delete {kept}")).ok();
    assert_eq!(place.shell("ls .dsh/turnwise/snapshots/owners"), "");
}

/// Its first step makes changes that are gone again by the time of the `apply`.
fn applying(apply: &str) -> Place {
    repository(&format!(
        "
steps:
  - {{ id: edit, kind: exec, track: true, command: 'echo 11 >> a.txt; echo new > made.txt' }}
  - {{ kind: exec, command: 'git checkout -q a.txt; rm made.txt; sh meanwhile.log || true' }}
  - {{ id: merge, kind: apply, {apply} }}"
    ))
}

#[test]
fn apply_merges_a_list_without_its_failed_items_and_can_be_undone() {
    let place = applying("changes: '[none, up.edit]'");
    let done = run(&place);
    assert_eq!(done["output"]["files"], json!(["a.txt", "made.txt"]));
    assert_eq!(place.read("made.txt"), "new\n");
    place.run(&format!("undo {} merge", id(&done))).ok();
    assert_eq!([place.read("a.txt"), place.read("made.txt")], [TEN_LINES, ""]);
}

#[test]
fn a_conflict_among_items_names_them() {
    for branch in ["", ", branch: ported"] {
        let place = repository(&format!(
            "
steps:
  - id: port
    kind: each
    items: [a.txt, missing/b.txt, gone.txt, a.txt]
    isolate: true
    collect: settled
    do: {{ kind: exec, command: 'pwd > {{item}} && echo $$ >> {{item}}' }}
  - {{ kind: apply, changes: up.port.results{branch} }}"
        ));
        let failed = run(&place);
        let error = failed["error"].as_str().unwrap();
        assert!(error.ends_with("in: a.txt. In the list of `changes`, a.txt is changed by [0], [3]"), "{error}");
    }
}

#[test]
fn an_apply_that_conflicts_changes_nothing_and_goes_on_once_that_is_mended() {
    let place = applying("changes: up.edit.changes");
    place.write("meanwhile.log", "echo mine > made.txt");
    let failed = run(&place);
    let error = failed["error"].as_str().unwrap();
    assert!(error.starts_with("merge-conflict") && error.contains("made.txt"), "{error}");
    assert_eq!(place.read("a.txt"), TEN_LINES);
    place.shell("rm made.txt");
    place.run(&format!("resume {}", id(&failed))).ok();
    assert_eq!(place.read("made.txt"), "new\n");
}

#[test]
fn apply_with_a_branch_commits_and_leaves_the_files_alone() {
    let place = applying("changes: up.edit, branch: fix, message: 'Count to {last.exitCode}'");
    let output = &run(&place)["output"];
    assert_eq!(output["commit"].as_str().unwrap(), place.shell("git rev-parse fix").trim());
    assert_eq!(place.shell("git show --format=%s --name-only fix"), "Count to 0\n\na.txt\nmade.txt\n");
    assert_eq!([place.read("a.txt"), place.shell("git branch --show-current")], [TEN_LINES, "main\n"]);
}

#[test]
fn apply_refuses_a_value_that_has_no_changes() {
    applying("changes: last").run("run flow.yaml").fails("no-changes");
    applying("changes: '[none, up.edit][0]'").run("run flow.yaml").fails("no-changes");
}

#[test]
fn a_checkpoint_shows_the_changes_that_it_asks_about_and_they_can_be_undone_while_it_waits() {
    for diff in ["true", "up.second"] {
        let place = repository(&format!("{TWO_STEPS}\n  - {{ id: ask, kind: checkpoint, diff: {diff} }}"));
        let _waiting = place.start("run flow.yaml");
        let run = place.run_that_is("waiting");
        assert_eq!(stat(&place, &format!("{run} ask")).lines().count(), if diff == "true" { 3 } else { 1 });
        place.run(&format!("undo {run} first")).ok();
        place.run(&format!("approve {run}")).ok();
        eventually("the end", || (place.run(&format!("show {run} --json")).line()["status"] == "done").then_some(()));
        assert!(visits(&place, &run, "first")[0]["tracking"]["undone"].is_number());
    }
}

#[test]
fn a_rehearsal_makes_changes_up_and_takes_no_snapshot() {
    let place = Place::new(
        "
steps:
  - { id: fix, kind: agent, text: Fix it }
  - { id: merge, kind: apply, changes: up.fix, when: up.fix.changes.files }",
    );
    let skipped = place.run("run flow.yaml --dry-run --json").ok().line();
    assert_eq!(skipped["output"]["changes"]["files"], json!([]));
    place.write("pins.yaml", "fix: { output: { output: Done, changes: { files: [a.txt] } } }");
    let applied = place.run("run flow.yaml --dry-run --pins pins.yaml --json").ok().line();
    assert_eq!(applied["output"]["files"], json!(["a.txt"]));
    assert!(!place.path(".dsh/turnwise/snapshots").exists());
}

#[test]
fn a_step_that_must_be_tracked_does_not_start_without_git() {
    let mut place = Place::new("steps: [{ kind: exec, track: true, argv: [/bin/sh, -c, ': > made.txt'] }]");
    place.env.push(("PATH", "/nowhere".into()));
    place.run("run flow.yaml").fails("git-missing");
    assert!(!place.path("made.txt").exists());
}

#[test]
fn one_isolated_attempt_is_shown_applied_and_undone_by_a_person() {
    let place = repository(
        "steps: [{ id: try, kind: each, items: [x, y], isolate: true, do: { kind: exec, command: 'echo {item} > made.txt' } }]",
    );
    let run = id(&run(&place));
    assert_eq!(stat(&place, &run), "");
    assert!(place.run(&format!("diff {run} try[1]")).ok().stdout.contains("\n+y\n"));
    place.run(&format!("undo {run}")).fails("done in a copy");
    place.run(&format!("apply {run} try")).fails("Name one");

    place.run(&format!("apply {run} try[1]")).ok();
    assert_eq!([place.read("made.txt"), stat(&place, &run)], ["y\n", "A made.txt  +1 -0\n"]);
    place.run(&format!("apply {run} try[0]")).fails("merge-conflict");
    place.run(&format!("undo {run}")).ok();
    place.run(&format!("apply {run} try[0]")).ok();
    assert_eq!(place.read("made.txt"), "x\n");
}

#[test]
fn a_call_that_failed_is_undone_as_a_whole_and_starts_over() {
    let place = repository(
        "steps: [{ id: both, kind: call, flow: inner, undo_on_error: true, retry: { attempts: 2, backoff: 1ms } }]",
    );
    let fails_once = "{ kind: exec, command: 'test -e tried.log || { touch tried.log; exit 1; }' }";
    place.write("inner.yaml", format!("steps: [{{ kind: exec, command: 'echo 11 >> a.txt' }}, {fails_once}]"));
    let done = run(&place);
    assert_eq!(done["output"]["changes"]["files"], json!(["a.txt"]));
    assert_eq!(place.read("a.txt"), format!("{TEN_LINES}11\n"));
}
