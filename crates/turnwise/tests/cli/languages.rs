//! The terminal speaks the reader's language, and programs get English.

use serde_json::json;

use crate::support::{Done, Place, id};

const FLOW: &str = r#"
inputs: { n: { type: integer, default: 1 } }
steps:
  - { id: many, kind: each, items: "[0, 1]", collect: settled, do: { kind: exec, command: "exit {item}" } }
  - { id: last, kind: exec, command: "exit 3" }
"#;

fn say_in(place: &Place, language: &str, line: &str) -> Done {
    place.command(line).env("TURNWISE_LANG", language).output().unwrap().into()
}

/// All that a command prints in Chinese, which must hold no English phrase outside code and examples.
fn in_chinese(place: &Place, line: &str) -> String {
    let done = say_in(place, "zh", line);
    let text = done.stdout + &done.stderr;
    let is_prose = |line: &&str| !line.contains("turnwise ") || line.contains('`');
    for printed in text.lines().filter(is_prose).filter(|line| !line.contains(" | ")) {
        let prose: String = printed.split('`').step_by(2).collect::<Vec<_>>().join("`");
        let words: Vec<_> = prose.split(' ').collect();
        let is_word = |word: &&str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        assert!(!words.windows(3).any(|three| three.iter().all(is_word)), "`{line}` says: {printed}");
    }
    assert!(text.contains(|c| ('一'..='鿿').contains(&c)), "`{line}` says: {text}");
    assert!(!text.contains(['\u{2068}', '\u{2069}']));
    text
}

#[test]
fn the_language_is_the_systems_unless_one_is_chosen() {
    let place = Place::new(FLOW);
    let says = |chosen: &str, system: &str| {
        Done::from(place.command("runs").env("TURNWISE_LANG", chosen).env("LANG", system).output().unwrap()).stderr
    };
    assert_eq!(says("en", "zh_CN.UTF-8"), "No runs.\n");
    assert_eq!(says("zh", "en_US.UTF-8"), "没有运行记录。\n");
    // Other systems keep their language outside the environment.
    if cfg!(target_os = "linux") {
        assert_eq!(says("", "zh_CN.UTF-8"), "没有运行记录。\n");
        assert_eq!(says("", "de_DE.UTF-8"), "No runs.\n");
    }
}

#[test]
fn a_stored_run_reads_in_either_language_whichever_wrote_it() {
    for writer in ["en", "zh"] {
        let place = Place::new(FLOW);
        let line = say_in(&place, writer, "run flow.yaml --json").lines().remove(0);
        assert!(line["error"].as_str().unwrap().contains("Step `last`: the command exited with status 3"), "{line}");
        let show = format!("show {}", id(&line));
        assert!(in_chinese(&place, &show).contains("步骤 `last`：命令以退出码 3 结束"));
        let english = say_in(&place, "en", &show).stdout;
        assert!(english.contains("Step `last`: the command exited with status 3") && !english.contains("命令"));
    }
}

#[test]
fn a_flow_reads_a_failure_in_english_only() {
    let place = Place::new(FLOW.split("  - { id: last").next().unwrap());
    let line = say_in(&place, "zh", "run flow.yaml --json").lines().remove(0);
    let error = &line["output"]["failed"][0]["error"];
    assert_eq!(*error, json!({ "code": "exit-status", "message": "the command exited with status 1" }));
}

#[test]
fn each_command_speaks_chinese() {
    let place = Place::new(FLOW);
    place.write("wrong.yaml", "steps:\n  a: { kind: exec, comand: ls, timeout: 30 }\n");
    place.write("odd.yaml", "inputs: { n: { type: strng } }\nsteps:\n  a: { kind: prompt, text: '{up.b.text}' }\n");
    place.write("wait.yaml", "steps:\n  - { kind: checkpoint, timeout: 1ms }\n");
    place.write(
        "guess.yaml",
        "steps:\n  - { kind: exec, command: ls }\n  - { kind: transform, expr: last.stdout | int }\n",
    );
    place.write("flow.test.yaml", "one: { expect: { status: paused } }\n");
    let run = id(&place.run("run flow.yaml --json").lines()[0]);
    for line in [
        "run flow.yaml",
        "run flow.yaml -i n=x",
        "run flow.yaml --dry-run",
        "run guess.yaml --dry-run",
        "run wait.yaml",
        "check flow.yaml wrong.yaml odd.yaml",
        "test flow.yaml",
        "runs",
        "show none",
        &format!("resume {run}"),
        &format!("approve {run}"),
        &format!("fork {run} none"),
        &format!("delete {run}"),
        "prune",
        "list",
        "import flow.yaml odd.yaml",
        "list",
        "allow-secrets flow",
        "export none",
        "doctor",
        "runn",
        "run",
        "run flow.yaml --dry-rn",
        "run flow.yaml --max-time 30",
        "runs --status none",
    ] {
        in_chinese(&place, line);
    }
}

#[test]
fn the_help_describes_every_argument_and_is_all_in_chinese() {
    let place = Place::new(FLOW);
    in_chinese(&place, "--help");
    let english = place.run("--help").stdout;
    let listed = english.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> = listed.filter_map(|line| line.split_whitespace().next()).collect();
    assert!(commands.len() > 20, "{english}");
    for command in commands {
        assert!(in_chinese(&place, &format!("help {command}")).contains("用法：turnwise"));
        let help = place.run(&format!("help {command}")).stdout;
        let arguments = help.lines().skip_while(|line| *line != "Arguments:").skip(1);
        for argument in arguments.take_while(|line| !line.is_empty()) {
            assert!(argument.split_whitespace().count() > 1, "{command}: {argument}");
        }
    }
}
