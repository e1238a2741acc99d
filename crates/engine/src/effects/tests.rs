use std::{
    future::{pending, ready},
    path::Path,
    sync::Mutex,
};

use serde_json::json;
use tokio::sync::Notify;
use turnwise_flow::{Fault, Process, Sealed};
use turnwise_machine::Finished;

use super::*;

fn shell(script: &str, stdin: Option<&str>) -> Process {
    let argv = ["sh", "-c", script].map(Sealed::from).into();
    Process { argv, stdin: stdin.map(Sealed::from), ..Process::default() }
}

async fn run(process: Process) -> Finished {
    let finished = async move { exec(&process, Path::new("."), |argv| ready(Ok(argv)), |_| {}, pending()).await };
    tokio::spawn(finished).await.unwrap()
}

#[tokio::test]
async fn a_failing_command_keeps_its_output() {
    let Finished { output, fault, .. } =
        run(shell("echo ' out '; exec >&-; read line; echo $line >&2; exit 3", Some("in\n"))).await;
    let wanted =
        json!({ "exitCode": 3, "stdout": " out \n", "stderr": "in\n", "output": "out", "text": " out \nin\n" });
    assert_eq!(output.unwrap(), wanted);
    let Fault { code, message } = fault.unwrap();
    assert_eq!((&*code, &*message), ("exit-status", "the command exited with status 3: in"));
}

#[tokio::test]
async fn more_input_than_a_pipe_holds_passes_through_or_may_be_left_unread() {
    let text = "é".repeat(500_000);
    let output = run(shell("cat", Some(&text))).await.output.unwrap().into_json().unwrap();
    assert!(output["stdout"] == *text);
    assert!(output["text"].as_str().unwrap().starts_with("…éé"));
    assert_eq!(run(shell("true", Some(&text))).await.fault, None);
}

#[tokio::test]
async fn a_background_process_on_the_pipes_does_not_hold_the_step() {
    let finished = run(shell("sleep 600 & echo started", None)).await;
    assert_eq!((finished.fault, &finished.output.unwrap().into_json().unwrap()["output"]), (None, &json!("started")));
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
    assert_eq!(finished.output.unwrap().into_json().unwrap()["output"], "workingcleaned");
}

#[tokio::test]
async fn a_missing_program_and_a_missing_folder_are_told_apart() {
    let no_program = Process { argv: vec!["no-such-program".into()], ..shell("", None) };
    assert_eq!(run(no_program).await.fault.unwrap().message, "the program `no-such-program` was not found");
    let no_folder = Process { cwd: Some("nowhere".into()), ..shell("true", None) };
    assert_eq!(run(no_folder).await.fault.unwrap().message, "the folder ./nowhere does not exist");
}

#[tokio::test]
async fn a_program_is_found_by_the_steps_own_folder_and_path() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir(folder.path().join("bin")).unwrap();
    std::os::unix::fs::symlink("/bin/sh", folder.path().join("bin/tool")).unwrap();
    std::fs::write(folder.path().join("text"), "").unwrap();
    let start = |program: &str, path: &str| {
        let argv = [program, "-c", "echo $0 $PATH"].map(Sealed::from).into();
        let (cwd, env) = (folder.path().to_str().map(From::from), vec![("PATH".into(), path.into())]);
        run(Process { argv, cwd, env, ..shell("", None) })
    };
    assert_eq!(start("tool", "bin").await.output.unwrap().into_json().unwrap()["output"], "tool bin");
    assert_eq!(start("bin/tool", "/none").await.output.unwrap().into_json().unwrap()["output"], "bin/tool /none");
    assert!(start("text", "/none").await.fault.unwrap().message.contains("not found"));
    assert!(start("./text", "/none").await.fault.unwrap().message.contains("Permission denied"));
}

#[tokio::test]
async fn a_command_ignores_no_signal_and_its_death_by_one_is_named() {
    assert_eq!(run(shell("yes | head -n 1", None)).await.output.unwrap().into_json().unwrap()["text"], "y\n");
    let Finished { output, fault, .. } = run(shell("kill -s PIPE $$", None)).await;
    assert_eq!(output.unwrap().into_json().unwrap()["exitCode"], json!(null));
    assert!(fault.unwrap().message.contains("SIGPIPE"));
}

#[test]
fn for_the_windows_sandbox_a_program_is_named_in_full_and_a_batch_file_gets_no_code() {
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("/bin/sh", folder.path().join("npm.cmd")).unwrap();
    let named = |argument: &str| {
        let env = vec![("PATH".into(), folder.path().to_str().unwrap().into())];
        let process = Process { argv: ["npm.cmd", argument].map(Sealed::from).into(), env, ..Process::default() };
        let mut launch = launch::Launch::new(&process, Path::new("/"), &[], &mut secrets::Secrets::from_environment())?;
        launch.name_program_in_full().map(|()| launch.argv)
    };
    assert_eq!(named("a test").unwrap(), [folder.path().join("npm.cmd").to_str().unwrap(), "a test"]);
    assert_eq!(named("a&b").unwrap_err().code, "invalid-value");
}
