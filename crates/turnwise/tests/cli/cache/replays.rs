//! A hit on a step that changed files.

use std::fs;

use super::{Job, Model};
use crate::support::id;

#[test]
fn a_hit_on_the_files_before_replays_the_changes_and_one_on_those_after_changes_nothing() {
    let job = Job::new("steps: [{ kind: exec, command: 'echo >> $COUNT; echo b >> a; rm old', cache: true }]");
    let reset = || {
        job.place.write("a", "a\n");
        job.place.write("old", "");
    };
    let changed = || {
        let (count, done) = job.run("--json");
        assert!(job.place.read("a") == "a\nb\n" && !job.place.path("old").exists());
        (count, done.line()["output"]["changes"]["files"].as_array().unwrap().len(), id(&done.line()))
    };
    reset();
    let (count, files, first) = changed();
    assert_eq!((count, files), (1, 2));
    assert!(matches!(changed(), (0, 0, _)));

    // The result outlives the run that made it.
    job.place.run(&format!("delete {first}")).ok();
    reset();
    assert!(matches!(changed(), (0, 2, _)));
}

#[test]
fn a_file_that_was_made_is_made_again() {
    let step = "kind: exec, command: 'echo >> $COUNT; cp in made; cp in built'";
    let job = Job::new(&format!("steps: [{{ {step}, cache: {{ files: [in, built] }} }}]"));
    job.place.write(".gitignore", "built\n");
    job.place.write("in", "text");
    assert_eq!([job.commands(), job.commands()], [1, 0]);
    // No snapshot holds an ignored file, so the command has to run.
    for name in ["made", "built"] {
        fs::remove_file(job.place.path(name)).unwrap();
    }
    assert_eq!((job.commands(), job.place.read("built")), (1, "text".into()));

    job.place.write("flow.yaml", format!("steps: [{{ {step}, cache: {{ files: [in] }} }}]"));
    fs::remove_file(job.place.path("made")).unwrap();
    assert_eq!(job.commands(), 1);
    fs::remove_file(job.place.path("made")).unwrap();
    assert_eq!((job.commands(), job.place.read("made")), (0, "text".into()));
    // A replay overwrites nothing: the step runs, as it would with no cache.
    job.place.write("made", "mine");
    assert_eq!(job.commands(), 1);
}

#[test]
fn a_command_runs_again_if_a_file_that_no_replay_makes_is_not_as_it_left_it() {
    // Git ignores the first. The second has its content already, so the first run does not change it.
    for (product, cache) in [("dist/out", "true"), ("out", "{ files: [in] }")] {
        // A file's time can lag behind the clock by one tick.
        let command = format!("echo >> $COUNT; sleep 0.03; mkdir -p dist; cat in > {product}");
        let job = Job::new(&format!("steps: [{{ kind: exec, command: '{command}', cache: {cache} }}]"));
        job.place.write(".gitignore", "dist\n");
        job.place.write("out", "one");
        let build = |source: &str| {
            job.place.write("in", source);
            let commands = job.commands();
            assert_eq!(job.place.read(product), source);
            commands
        };
        assert_eq!(["one", "one", "two", "one", "one"].map(build), [1, 0, 1, 1, 0], "{product}");
        fs::remove_file(job.place.path(product)).unwrap();
        assert_eq!(build("one"), 1, "{product}");
    }
}

#[test]
fn a_hit_on_the_files_after_needs_the_files_that_the_step_made() {
    let step = "kind: exec, command: 'echo >> $COUNT; echo tidy > in; echo done > report'";
    let job = Job::new(&format!("steps: [{{ {step}, cache: {{ files: [in] }} }}]"));
    job.place.write("in", "untidy");
    assert_eq!([job.commands(), job.commands()], [1, 0]);
    fs::remove_file(job.place.path("report")).unwrap();
    assert_eq!((job.commands(), job.place.read("report")), (1, "done\n".into()));
}

#[test]
fn a_step_with_no_files_depends_on_what_git_knows_and_no_step_is_stored_if_it_changes_that() {
    let job = Job::new("steps: [{ kind: exec, command: 'echo >> $COUNT; git status --short', cache: true }]");
    let commit = "-c user.name=A -c user.email=a@example.com commit --quiet --allow-empty --message Next";
    for line in ["init --quiet", "add flow.yaml", commit, "tag first", "checkout --quiet -b other"] {
        assert!(job.place.program("git").args(line.split(' ')).status().unwrap().success());
        assert_eq!([job.commands(), job.commands()], [1, 0], "{line}");
    }
    for cache in ["true", "{ files: [flow.yaml] }"] {
        job.place.write("flow.yaml", format!("steps: [{{ kind: exec, command: 'git {commit}', cache: {cache} }}]"));
        assert!(job.shown().contains("Git's commits or staged files"), "{cache}");
    }
}

#[test]
fn isolated_items_are_reused_before_and_after_their_changes_are_applied() {
    let job = Job::new(
        "
inputs: { apply: { type: boolean, default: false } }
steps:
  - id: all
    kind: each
    items: \"['a', 'b']\"
    isolate: true
    cache: { files: ['{item}'] }
    do: { kind: exec, command: 'echo >> $COUNT; echo edited >> {item}' }
  - { kind: apply, changes: up.all.results, when: input.apply }",
    );
    let texts = || ["a", "b"].map(|name| job.place.read(name));
    job.place.write("a", "a\n");
    job.place.write("b", "b\n");
    assert_eq!((job.commands(), texts()), (2, ["a\n".into(), "b\n".into()]));
    // Its changes are in no folder, so there is nothing to take back.
    let (count, reused) = job.run("--json");
    assert_eq!(count, 0);
    job.place.run(&format!("undo {}", id(&reused.line())));
    assert_eq!(texts(), ["a\n", "b\n"]);

    job.place.write("b", "changed\n");
    for commands in [1, 0] {
        assert_eq!(job.run("-i apply=true").0, commands);
        assert_eq!(texts(), ["a\nedited\n", "changed\nedited\n"]);
    }
}

#[test]
fn an_isolated_item_that_writes_a_file_outside_its_key_is_replayed_in_its_copy() {
    let job = Job::new(
        "
steps:
  - { id: all, kind: each, items: \"['a']\", isolate: true, cache: { files: ['{item}'] },
      do: { kind: exec, command: 'echo >> $COUNT; cp {item} {item}.out' } }
  - { kind: apply, changes: up.all.results }",
    );
    job.place.write("a", "text");
    assert_eq!([job.commands(), job.commands()], [1, 0]);
    fs::remove_file(job.place.path("a.out")).unwrap();
    assert_eq!((job.commands(), job.place.read("a.out")), (0, "text".into()));
}

#[test]
fn changes_that_cannot_be_told_apart_are_not_stored() {
    // Each item waits until both have written.
    let command = "echo >> $COUNT; touch {item}; until [ -e a -a -e b ]; do sleep 0.01; done";
    let each = format!("kind: each, items: \"['a', 'b']\", do: {{ kind: exec, command: '{command}' }}");
    let job = Job::new(&format!("steps: [{{ {each}, cache: {{ files: [] }} }}]"));
    assert!(job.shown().contains("2 not cached: files changed while other steps"));
    assert_eq!(job.commands(), 2);
}

#[test]
fn a_step_that_was_mended_and_resumed_is_not_stored_under_the_files_that_failed() {
    let job = Job::new("steps: [{ kind: exec, command: 'grep good state', cache: true }]");
    job.place.write("state", "bad");
    let failed = id(&job.place.run("run flow.yaml --json").line());
    job.place.write("state", "good");
    job.place.run(&format!("resume {failed}")).ok();
    job.place.write("state", "bad");
    job.place.run("run flow.yaml").fails("exit");
    assert_eq!(job.place.read("state"), "bad");
}

#[test]
fn a_hit_waits_for_no_window_but_a_replay_that_fails_does() {
    let hour = (jiff::Timestamp::now().as_second() / 3_600 + 12) % 24;
    let step = "{ kind: agent, text: Make it, cache: { files: [in] } }";
    let job = Job::new(&format!("window: {hour}:00-{hour}:30 UTC\nsteps: [{step}]"));
    job.place.write("in", "text");
    let made = job.place.path("made");
    let model = Model::doing(&job.place, move || fs::write(&made, "by the model").unwrap());
    job.run("--now");
    assert_eq!(model.requests(), 1);
    job.run("");
    fs::remove_file(job.place.path("made")).unwrap();
    job.run("");
    assert_eq!((model.requests(), job.place.read("made")), (0, "by the model".into()));

    job.place.write("made", "mine");
    let terminal = job.place.start("run flow.yaml --json");
    let run = job.place.run_that_is("waiting");
    assert_eq!(model.requests(), 0);
    job.place.write("meanwhile", "mine too");
    job.place.run(&format!("go {run}")).ok();
    let changed = terminal.finish().ok().line()["output"]["changes"]["files"].to_string();
    assert!(changed.contains("made") && !changed.contains("meanwhile"), "{changed}");
    assert_eq!(model.requests(), 1);
}

#[test]
fn an_agent_works_again_if_an_ignored_file_that_it_made_is_gone() {
    let job = Job::new("steps: [{ kind: agent, text: Build it, cache: true }]");
    job.place.write(".gitignore", "built\n.dsh\n");
    let built = job.place.path("built");
    let model = Model::doing(&job.place, move || {
        // A file's time can lag behind the clock by one tick.
        std::thread::sleep(std::time::Duration::from_millis(30));
        fs::write(&built, "by the model").unwrap();
    });
    let requests = || (job.run(""), model.requests()).1;
    assert_eq!([requests(), requests()], [1, 0]);
    fs::remove_file(job.place.path("built")).unwrap();
    assert_eq!((requests(), job.place.read("built")), (1, "by the model".into()));
}
