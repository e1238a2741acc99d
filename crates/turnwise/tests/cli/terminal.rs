//! What a person at a terminal sees, and what a pipe does.

use std::{
    fs::File,
    io::{BufRead, BufReader, Write},
    process::Stdio,
};

use crate::{
    control::APPROVAL,
    support::{Done, Place, Started, TURNWISE, eventually},
};

/// Runs `flow.yaml` on a pseudo-terminal, whose screen is the file `screen`.
fn on_terminal(place: &Place) -> Started {
    on_terminal_under(place, &[])
}

fn on_terminal_under(place: &Place, tracer: &[&str]) -> Started {
    let spawn = "import os, pty, sys; sys.exit(os.waitstatus_to_exitcode(pty.spawn(sys.argv[1:])))";
    let mut python = place.program("python3");
    python.args(["-c", spawn]).args(tracer).args([TURNWISE, "run", "flow.yaml"]).env("TERM", "xterm");
    Started(Some(python.stdin(Stdio::piped()).stdout(File::create(place.path("screen")).unwrap()).spawn().unwrap()))
}

#[track_caller]
fn shows(place: &Place, file: &str, text: &str) {
    eventually(text, || console::strip_ansi_codes(&place.read(file)).contains(text).then_some(()));
}

#[test]
fn a_terminal_shows_progress_and_asks_at_a_checkpoint() {
    let slow = "command: 'echo com\"\"piling; until test -e go; do sleep 0.02; done; echo built'";
    let place = Place::new(&APPROVAL.replace("command: echo built", slow));
    let started = on_terminal(&place);
    shows(&place, "screen", "compiling");
    place.write("go", "");
    for (prompt, answer) in [("Approve? [y/n]", "y"), ("copies:", "none"), ("invalid-input", "21")] {
        shows(&place, "screen", prompt);
        writeln!(started.0.as_ref().unwrap().stdin.as_ref().unwrap(), "{answer}").unwrap();
    }
    started.finish().ok();
    for text in ["✓ build", "Ship it?", "✓ ship", "42\r\n"] {
        shows(&place, "screen", text);
    }
}

#[test]
fn a_command_that_reads_the_terminal_fails_and_does_not_hang() {
    let place = Place::new("steps: { a: { kind: exec, command: 'read password < /dev/tty' } }");
    assert_eq!(on_terminal(&place).finish().code, Some(1));
    shows(&place, "screen", "exit-status");
}

/// A full fork takes time in proportion to the engine's memory, which would make a batch quadratic.
#[cfg(target_os = "linux")]
#[test]
fn starting_a_command_does_not_copy_the_engine() {
    let place = Place::new("steps: { a: { kind: exec, argv: [sh, -c, 'true'], env: { PATH: '/usr/bin:/bin' } } }");
    on_terminal_under(&place, &["strace", "-o", "trace", "-e", "trace=fork,clone,clone3"]).finish().ok();
    let trace = place.read("trace");
    let starts: Vec<_> = trace.lines().filter(|line| line.starts_with("clone") || line.starts_with("fork")).collect();
    assert!(!starts.is_empty() && starts.iter().all(|line| line.contains("CLONE_VM")), "{trace}");
}

#[test]
fn without_a_terminal_it_says_how_to_approve_and_keeps_waiting() {
    let place = Place::new(APPROVAL);
    let log = File::create(place.path("log")).unwrap();
    let started = Started(Some(place.command("run flow.yaml").stderr(log).spawn().unwrap()));
    let run = place.run_that_is("waiting");
    shows(&place, "log", &format!("`turnwise approve {run} --visit 1 --field copies=…`"));
    place.run(&format!("approve {run} --visit 1 --field copies=2")).ok();
    assert_eq!(started.finish().ok().stdout, "4\n");
    assert!(!place.read("log").contains('\x1b'));
}

#[test]
fn a_closed_pipe_costs_no_run() {
    let place = Place::new("steps: { a: { kind: transform, expr: input } }");
    place.write("batch.jsonl", "{}\n".repeat(3));
    for line in ["run flow.yaml --batch batch.jsonl --json", "runs", "schema", "completions bash", "check flow.yaml"] {
        let (_, closed) = std::io::pipe().unwrap();
        assert_eq!(Done::from(place.command(line).stdout(closed).output().unwrap()).ok().stderr, "");
    }
    assert_eq!(place.run("runs --json --status done").lines().len(), 3);
}

#[test]
fn a_reader_that_waits_holds_up_no_run() {
    let place = Place::new("steps: { a: { kind: exec, command: 'sleep 0.2; seq 10000' } }");
    place.write("batch.jsonl", "{}\n".repeat(40));
    // Standard error is a terminal, so there is a progress bar, and nobody reads that either.
    let spawn = "import pty, subprocess, sys; sys.exit(subprocess.call(sys.argv[1:], stderr=pty.openpty()[1]))";
    let mut python = place.program("python3");
    python.args(["-c", spawn, TURNWISE, "run", "flow.yaml", "--batch", "batch.jsonl", "--json"]).env("TERM", "xterm");
    let mut started = Started(Some(python.spawn().unwrap()));
    eventually("all runs", || (place.run("runs --json --status done -n 50").lines().len() == 40).then_some(()));
    let results = started.0.as_mut().unwrap().stdout.take().unwrap();
    assert_eq!(BufReader::new(results).lines().take(40).count(), 40);
}

#[test]
fn a_full_standard_error_holds_up_no_step() {
    let place = Place::new(&format!(
        "start: [ask, first]
steps:
  ask: {{ kind: checkpoint, note: {} }}
  first: {{ kind: exec, command: sleep 2, next: second }}
  second: {{ kind: exec, command: echo > second }}",
        "word ".repeat(40_000)
    ));
    let _started = place.start("run flow.yaml");
    place.written("second");
}
