use std::{
    future::{pending, ready},
    path::Path,
    sync::Mutex,
};

use serde_json::json;
use tokio::sync::Notify;
use turnwise_flow::{Process, Sealed};

use super::*;

fn shell(script: &str, stdin: Option<&str>) -> Process {
    let argv = ["sh", "-c", script].map(Sealed::from).into();
    Process { argv, cwd: None, env: Vec::new(), stdin: stdin.map(Sealed::from), shown: String::new() }
}

async fn run(process: Process) -> Finished {
    let finished = async move { exec(&process, Path::new("."), |argv| ready(Ok(argv)), |_| {}, pending()).await };
    tokio::spawn(finished).await.unwrap()
}

#[tokio::test]
async fn a_failing_command_keeps_its_output() {
    let Finished { output, fault } =
        run(shell("echo ' out '; exec >&-; read line; echo $line >&2; exit 3", Some("in\n"))).await;
    let wanted =
        json!({ "exitCode": 3, "stdout": " out \n", "stderr": "in\n", "output": "out", "text": " out \nin\n" });
    assert_eq!(output.unwrap(), wanted);
    assert_eq!(fault.unwrap(), Fault::new("exit-status", "the command exited with status 3: in"));
}

#[tokio::test]
async fn more_input_than_a_pipe_holds_passes_through_or_may_be_left_unread() {
    let text = "é".repeat(500_000);
    let output = run(shell("cat", Some(&text))).await.output.unwrap();
    assert!(output["stdout"] == *text);
    assert!(output["text"].as_str().unwrap().starts_with("…éé"));
    assert_eq!(run(shell("true", Some(&text))).await.fault, None);
}

#[tokio::test]
async fn a_background_process_on_the_pipes_does_not_hold_the_step() {
    let finished = run(shell("sleep 600 & echo started", None)).await;
    assert_eq!((finished.fault, &finished.output.unwrap()["output"]), (None, &json!("started")));
}

#[tokio::test]
async fn a_cancelled_command_may_clean_up_and_keeps_its_output() {
    let (seen, cancel) = (Mutex::new(String::new()), Notify::new());
    let tail = |text: &str| {
        seen.lock().unwrap().push_str(text);
        cancel.notify_one();
    };
    let process = shell("trap 'echo cleaned; exit' TERM; sleep 600 & printf working; wait", None);
    let finished = exec(&process, Path::new("."), |argv| ready(Ok(argv)), tail, cancel.notified()).await;
    assert!(seen.lock().unwrap().starts_with("working"));
    assert_eq!(finished.fault.unwrap().code, "cancelled");
    assert_eq!(finished.output.unwrap()["output"], "workingcleaned");
}

#[tokio::test]
async fn a_missing_program_and_a_missing_folder_are_told_apart() {
    let no_program = Process { argv: vec!["no-such-program".into()], ..shell("", None) };
    assert_eq!(run(no_program).await.fault.unwrap().message, "the program `no-such-program` was not found");
    let no_folder = Process { cwd: Some("nowhere".into()), ..shell("true", None) };
    assert_eq!(run(no_folder).await.fault.unwrap().message, "the folder ./nowhere does not exist");
}
