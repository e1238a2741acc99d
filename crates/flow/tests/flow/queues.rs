//! `runs_on` in a file, and the command that a worker gets.

use serde_json::json;
use turnwise_flow::{Exec, Process, Scope, Shell, file};

fn problems(yaml: &str) -> Vec<String> {
    let place =
        |problem: &turnwise_flow::Problem| format!("{} {}", problem.code, problem.field.clone().unwrap_or_default());
    file::parse(yaml).problems.iter().map(place).collect()
}

#[test]
fn a_queues_name_and_its_placeholders_are_checked() {
    let of_step = |queue: &str| problems(&format!("steps: [{{ kind: exec, command: ls, runs_on: '{queue}' }}]"));
    assert!(of_step("gpu-2.linux_x64").is_empty() && of_step("").is_empty());
    assert_eq!(of_step("two words"), ["invalid-field runs_on"]);
    assert_eq!(of_step("{secret.QUEUE}"), ["misplaced-secret runs_on"]);
    assert_eq!(of_step("{up.nowhere.output}"), ["unknown-step runs_on"]);
    let with_default = problems("{ defaults: { runs_on: a/b }, steps: [{ kind: exec, command: ls }] }");
    assert_eq!(with_default, ["invalid-field defaults.runs_on"]);
}

#[test]
fn the_default_reaches_every_command_but_one_that_keeps_itself_here() {
    let yaml = "
defaults: { runs_on: cpu }
steps:
  - { id: own, kind: exec, command: ls, runs_on: gpu }
  - { id: here, kind: exec, command: ls, runs_on: '' }
  - { id: all, kind: each, items: [1], do: { kind: exec, command: ls } }
finally: { kind: exec, command: ls }";
    let printed = file::print(&file::parse(yaml).flow.unwrap());
    let flow = file::parse(&printed).flow.unwrap().spelt_out().unwrap();
    let queues: Vec<String> = flow.queues().map(|(step, queue)| format!("{step} {queue}")).collect();
    assert_eq!(queues, ["own gpu", "all.do cpu", "finally cpu"]);
}

#[test]
fn a_command_for_a_worker_is_the_same_from_every_platform_and_travels_with_its_holes() {
    let exec = json!({
        "command": "echo {input.v} {secret.KEY}", "env": { "A": "$HOME/a" }, "encoding": "gbk", "runs_on": "gpu",
    });
    let exec: Exec = serde_json::from_value(exec).unwrap();
    let scope = Scope { input: json!({ "v": "{secret.OTHER} $(id)" }).into(), ..Scope::default() };
    let process = exec.resolve(&scope, Shell::PowerShell).unwrap();
    assert_eq!(process, exec.resolve(&scope, Shell::Bash).unwrap());

    let arrived: Process = serde_json::from_value(json!(process)).unwrap();
    assert_eq!(arrived, process);
    assert_eq!(arrived.env.iter().flat_map(|(_, value)| value.secrets()).collect::<Vec<_>>(), ["KEY"]);
}
