//! The cache through a kill and an edit.

use std::fs;

use super::Job;
use crate::support::eventually;

/// Waits for a file outside the workspace, which `let_go` makes.
const WAIT: &str = "until [ -e $COUNT.go ]; do sleep 0.02; done";

impl Job {
    fn await_commands(&self, count: usize) {
        let started = || fs::read_to_string(self.outside.path().join("count")).unwrap_or_default().lines().count();
        eventually("the start of a command", || (started() >= count).then_some(()));
    }

    fn let_go(&self) {
        fs::write(self.outside.path().join("count.go"), "").unwrap();
    }
}

#[test]
fn items_that_ended_before_a_kill_are_reused_and_one_that_it_struck_is_not_stored_with_both_its_tries() {
    let command = format!("echo edited >> {{item}}; echo >> $COUNT; [ {{item}} = a ] || {WAIT}");
    let each = "kind: each, items: \"['a', 'b']\", concurrency: 1, cache: { files: ['{item}'] }";
    let job = Job::new(&format!("steps: [{{ {each}, do: {{ kind: exec, command: '{command}' }} }}]"));
    let reset = || ["a", "b"].map(|name| job.place.write(name, ""));
    let texts = || ["a", "b"].map(|name| job.place.read(name));
    reset();
    let killed = job.place.start("run flow.yaml");
    job.await_commands(2);
    drop(killed);
    let run = job.place.run_that_is("paused");
    job.let_go();
    job.place.run(&format!("resume {run}")).ok();
    assert_eq!(texts(), ["edited\n", "edited\nedited\n"]);

    reset();
    assert_eq!((job.commands(), texts()), (1, ["edited\n".into(), "edited\n".into()]));
}

#[test]
fn a_step_that_is_edited_while_it_works_is_not_stored_as_its_new_request() {
    let saying = |word: &str| {
        let command = format!("echo >> $COUNT; {WAIT}; echo {word}");
        format!("steps: [{{ id: say, kind: exec, command: '{command}', cache: {{ files: [] }} }}]")
    };
    let job = Job::new(&saying("old"));
    let edited = job.outside.path().join("edited.yaml");
    fs::write(&edited, saying("new")).unwrap();
    let terminal = job.place.start("run flow.yaml");
    job.await_commands(1);
    job.place.run(&format!("edit {} {}", job.place.run_that_is("running"), edited.display())).ok();
    job.let_go();
    assert_eq!(terminal.finish().ok().stdout, "old\n");

    for word in ["new", "old"] {
        job.place.write("flow.yaml", saying(word));
        assert_eq!(job.run("").1.stdout.trim(), word);
    }
}
