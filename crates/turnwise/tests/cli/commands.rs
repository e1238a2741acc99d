//! Where a command stops, and what it finds in its environment.

use std::process::Command;

use serde_json::{Value, json};
use turnwise_flow::{Exec, Scope, Shell, effect::STOPPED_AT};

use crate::support::{Done, Place};

fn with_step(mut fields: Value) -> Place {
    fields["kind"] = "exec".into();
    Place::with_step(fields)
}

fn run(command: &str) -> Done {
    with_step(json!({ "command": command })).run("run flow.yaml")
}

#[test]
fn a_command_stops_at_its_first_failing_line_and_names_it() {
    for failing in [
        "cd /nowhere",
        "false | tee log",
        "true | false | cat # a comment",
        "cd /nowhere && true",
        "[ -d . ] && false && true",
        "(false; true)",
        "{ false; true; } | cat",
        "for n in 1 2; do false | cat; done",
        "x=$(false; echo late)",
        "x=$(false | cat)",
        "x=`false | cat`",
        "f() { false; true; }; f",
        "function f { false; true; }; x=$(f)",
        "case a in a | b) false | cat;; esac",
        "if true; then false 2>&1 |& cat; fi",
    ] {
        let place = with_step(json!({ "command": format!("echo start\n{failing}\necho > deployed") }));
        place.run("run flow.yaml").fails(&format!("at line 2, `{failing}`")).fails("`|| true`");
        assert_eq!(place.read("deployed"), "", "{failing}");
    }
    run("sh -c 'echo why >&2; exit 7' | cat").fails("status 7 at line 1").fails(": why");
    run("f() {\n  false\n}\nf\ntrue").fails("at line 4");
}

#[test]
fn a_stage_ended_by_its_reader_and_a_failure_that_is_dealt_with_stop_nothing() {
    for (command, printed) in [
        ("seq 1000000 | head -1", "1"),
        ("x=$(seq 1000000 | head -1); echo $x", "1"),
        ("f() { yes | head -1; }; (f) | cat", "y"),
        ("if seq 1000000 | grep -q 1; then echo found; fi", "found"),
        ("yes | grep -q y && echo found || echo not", "found"),
        ("false | cat || echo caught", "caught"),
        ("! false | cat; echo on", "on"),
        ("[ -f none ] && echo no; [[ a =~ b|c ]] && echo no; ((0)) && echo no; echo on", "on"),
        ("echo a | grep -q b && echo no; false && true || true; echo on", "on"),
        ("set +e; false | cat; echo $?", "1"),
        ("set +e; false | true; echo ${PIPESTATUS[@]}", "1 0"),
        ("set +e +o pipefail\nfalse\nfalse | cat; echo $?", "0"),
        ("echo \"$(false; echo whole)\"", "whole"),
        ("cat <<EOF | sort\nb | c\na && d\nEOF", "a && d\nb | c"),
        ("echo a \\\n  | tr a b |\n  # next\n  tr b c >| f; x=$(<f); echo $x", "c"),
        ("shopt -s extglob\na=(x y); case x in (x|y) echo @(n|m);; esac", "@(n|m)"),
        ("{ echo a | while read l; do echo $l; done }", "a"),
        ("time echo a | cat &>f; sleep 0 | sleep 0 & wait $!; cat <(cat f | cat)", "a"),
        ("f() { echo a | cat; }; export -f f; bash -c f", "a"),
        ("set -u; IFS=,; for ((i = 0; i < 1; i++)); do echo $i | cat; done", "0"),
    ] {
        assert_eq!(run(&format!("{command}\necho end")).ok().stdout, format!("{printed}\nend\n"), "{command}");
    }
}

#[test]
fn a_lone_command_and_a_lenient_one_reach_bash_as_written() {
    for command in ["npm test", "cd a && make", "set +e +o pipefail\na | b\nc"] {
        let exec = Exec { command: Some(command.into()), ..Exec::default() };
        assert_eq!(exec.resolve(&Scope::default(), Shell::Bash).unwrap().argv[2].to_string(), command);
    }
}

#[test]
#[ignore = "needs PowerShell"]
fn powershell_stops_at_the_first_failing_line() {
    let run = |command: &str| {
        let exec = Exec { command: Some(command.into()), ..Exec::default() };
        let argv = exec.resolve(&Scope::default(), Shell::PowerShell).unwrap().argv;
        let mut shell = Command::new(argv[0].to_string());
        shell.env("POWERSHELL_TELEMETRY_OPTOUT", "1").env("POWERSHELL_UPDATECHECK", "Off");
        Done::from(shell.args(argv[1..].iter().map(ToString::to_string)).output().unwrap())
    };
    for (failing, code) in [("cd /nowhere", 1), ("sh -c 'exit 3'", 3), ("false | Out-Null", 1)] {
        let done = run(&format!("echo 你好\n{failing}\necho deployed"));
        assert_eq!((done.code, &*done.stdout), (Some(code), "你好\n"), "{done:?}");
        assert!(done.stderr.contains(&format!("{STOPPED_AT}2")), "{done:?}");
    }
    assert_eq!(run("try { false } catch {}\nseq 100000 | select -First 1\necho on").ok().stdout, "1\non\n");
    assert_eq!(run("set +e +o pipefail\nfalse\necho on").ok().stdout, "on\n");
}

#[test]
fn variables_and_the_home_folder_are_filled_in_env_and_cwd_but_not_in_values() {
    let env = json!({
        "PATH": "./bin:$PATH",
        "LIST": "lib:$LIST",
        "ALL": "${LIST}|~|${NONE:-or}|\\$HOME|$1|{input.v}",
        "DATA": "{input.v}",
        "OWN": "~/y",
    });
    let mut place = with_step(json!({ "command": "ls -d \"$PWD\"; echo $ALL $DATA $OWN", "env": env, "cwd": "~/x" }));
    place.write("home/x/file", "");
    let home = place.path("home").display().to_string();
    place.env.push(("HOME", home.clone()));
    let printed = place.run("run flow.yaml -i v=~/$HOME").ok().stdout;
    assert_eq!(printed, format!("{home}/x\nlib:|~|or|$HOME|$1|~/$HOME ~/$HOME {home}/y\n"));
    with_step(json!({ "command": "true", "env": { "A": "pa$sword" } })).run("run flow.yaml").fails("unset-variable");
}

#[test]
fn a_command_that_reads_a_hidden_variable_is_told_so_and_inherit_passes_it_masked() {
    let run = |fields| {
        let mut place = with_step(fields);
        place.env.push(("GH_TOKEN", "sesame-open".into()));
        (place.run("run flow.yaml"), place.read("seen"))
    };
    for fields in [
        json!({ "command": "echo \"${GH_TOKEN:-none}\" > seen" }),
        json!({ "command": "GH_TOKEN=$GH_TOKEN env > seen" }),
        json!({ "argv": ["sh", "-c", "echo $GH_TOKEN > seen"] }),
        json!({ "command": "echo > seen", "env": { "A": "$GH_TOKEN" } }),
    ] {
        let (done, seen) = run(fields);
        done.fails("inherit: [GH_TOKEN]");
        assert_eq!(seen, "");
    }
    assert_eq!(run(json!({ "command": "GH_TOKEN=own; echo $GH_TOKEN $GH_TOKENS" })).0.ok().stdout, "own\n");
    let (done, seen) = run(json!({ "command": "echo $GH_TOKEN | tee seen", "inherit": ["GH_TOKEN"] }));
    assert_eq!((&*done.ok().stdout, &*seen), ("***\n", "sesame-open\n"));
    run(json!({ "command": "true", "inherit": ["NO_TOKEN"] })).0.fails("missing-secret");
}

#[test]
fn output_that_is_not_text_fails_until_its_encoding_is_named() {
    let command = r"printf '\304\343\272\303'";
    with_step(json!({ "command": format!("{command}; exit 1"), "any_status": true }))
        .run("run flow.yaml")
        .fails("not-text");
    run(command).fails("`encoding`");
    run(r"printf '\344\275'").fails("not-text");
    assert_eq!(with_step(json!({ "command": command, "encoding": "gbk" })).run("run flow.yaml").ok().stdout, "你好\n");
    with_step(json!({ "command": command, "encoding": "gbq" })).run("run flow.yaml").fails("`gbq` is not an encoding");
}

#[test]
fn a_condition_reads_all_of_a_long_output() {
    let place = Place::new(
        "steps:
  test: { kind: exec, command: 'echo FAILED; seq 50000', next: red }
  red: { kind: branch, if: { contains: FAILED }, then: stop }
  stop: { kind: fail, message: it is red }",
    );
    place.run("run flow.yaml").fails("it is red");
}
