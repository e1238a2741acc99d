use std::{path::Path, pin::pin, process::ExitStatus, time::Duration};

use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    select,
    time::{Instant, sleep_until},
};
use turnwise_flow::{Fault, Process};

use super::{
    Finished, MAX_BYTES, cancelled,
    capture::{self, Capture},
    launch::Launch,
    secrets::Secrets,
    too_large,
    tree::{Pipes, Tree},
};

/// How long background processes may keep the pipes open after the command has ended.
const LINGER: Duration = Duration::from_millis(500);
const TAIL_EVERY: Duration = Duration::from_millis(100);

/// Runs a command in `cwd`, or in the step's own folder relative to it, and then ends whatever it left running.
/// `confine` may wrap the arguments; it is not shown the secrets in them. `tail` is given the latest output.
pub async fn exec<Confined: Future<Output = Result<Vec<String>, Fault>>>(
    process: &Process,
    cwd: &Path,
    confine: impl FnOnce(Vec<String>) -> Confined,
    tail: impl Fn(&str),
    cancel: impl Future<Output = ()>,
) -> Finished {
    let mut cancel = pin!(cancel);
    let mut secrets = Secrets::from_environment();
    let started = select! {
        biased;
        () = &mut cancel => Err(cancelled("the command")),
        started = start(process, cwd, confine, &mut secrets) => started,
    };
    match started {
        Ok((tree, pipes, input)) => follow(tree, pipes, input, Capture::new(&secrets), tail, cancel).await,
        Err(fault) => secrets.fault(&fault.code, fault.message).into(),
    }
}

async fn start<Confined: Future<Output = Result<Vec<String>, Fault>>>(
    process: &Process,
    cwd: &Path,
    confine: impl FnOnce(Vec<String>) -> Confined,
    secrets: &mut Secrets<'_>,
) -> Result<(Tree, Pipes, Option<String>), Fault> {
    let sealed: Vec<String> = process.argv.iter().map(ToString::to_string).collect();
    let confined = confine(sealed.clone()).await?;
    let Some(sandbox) = confined.strip_suffix(&*sealed) else {
        return Err(Fault::new("sandbox-unavailable", "this sandbox does not take the command as its last arguments"));
    };
    let launch = Launch::new(process, cwd, sandbox, secrets)?;
    let (tree, pipes) = Tree::spawn(&launch).map_err(|error| launch.failure(&error))?;
    Ok((tree, pipes, launch.stdin))
}

/// Reads into the buffer, and lets go of a pipe that has ended.
async fn read(pipe: &mut Option<impl AsyncRead + Unpin>, buffer: &mut Vec<u8>) {
    buffer.clear();
    if let Some(open) = pipe
        && !matches!(open.read_buf(buffer).await, Ok(1..))
    {
        *pipe = None;
    }
}

async fn follow(
    mut tree: Tree,
    Pipes { stdin, mut stdout, mut stderr }: Pipes,
    input: Option<String>,
    mut capture: Capture<'_>,
    tail: impl Fn(&str),
    cancel: impl Future<Output = ()>,
) -> Finished {
    let mut feed = pin!(async {
        if let Some((mut pipe, text)) = stdin.zip(input) {
            // A command need not read its input.
            let _ = pipe.write_all(text.as_bytes()).await;
        }
        std::future::pending::<()>().await;
    });
    let mut ending = pin!(async {
        select! {
            biased;
            status = tree.wait() => status.map_err(|error| Fault::new("spawn-failed", format!("the command was lost: {error}"))),
            () = cancel => {
                tree.end().await;
                Err(cancelled("the command"))
            }
        }
    });
    let [mut out, mut err] = [(); 2].map(|()| Vec::with_capacity(32 * 1024));
    let (mut ended, mut give_up_at, mut tail_at) = (None, None, None);
    let until = async |moment: Option<Instant>| sleep_until(moment.unwrap_or_else(Instant::now)).await;
    let ended = loop {
        if capture.size() > MAX_BYTES {
            let fault = too_large("the command printed", "send its output to a file");
            return Finished { output: Some(json!({ "exitCode": null, "text": capture.text() })), ..fault.into() };
        }
        if stdout.is_none()
            && stderr.is_none()
            && let Some(ended) = ended
        {
            break ended;
        }
        let size = capture.size();
        // In this order, so that a busy engine still takes all that is in the pipes before it gives up on them.
        select! {
            biased;
            result = &mut ending, if ended.is_none() => (ended, give_up_at) = (Some(result), Some(Instant::now() + LINGER)),
            () = until(tail_at), if tail_at.is_some() => {
                tail(&capture.live());
                tail_at = None;
            }
            () = &mut feed => {}
            () = read(&mut stdout, &mut out), if stdout.is_some() => capture.push(0, &out),
            () = read(&mut stderr, &mut err), if stderr.is_some() => capture.push(1, &err),
            () = until(give_up_at), if give_up_at.is_some() => (stdout, stderr) = (None, None),
        }
        if capture.size() > size {
            tail_at.get_or_insert_with(|| Instant::now() + TAIL_EVERY);
        }
    };
    let output = capture.into_output(ended.as_ref().ok().and_then(ExitStatus::code));
    let fault = ended.map_or_else(Some, |status| failure(status, output["text"].as_str().unwrap_or_default()));
    Finished { output: Some(output), fault, ..Finished::default() }
}

fn failure(status: ExitStatus, text: &str) -> Option<Fault> {
    let how = match status.code() {
        Some(0) => return None,
        Some(code) => format!("exited with status {code}"),
        None => format!("was ended by {status}"),
    };
    let last_line = text.lines().map(str::trim).rfind(|line| !line.is_empty());
    let said = last_line.map(|line| format!(": {}", capture::tail(line, 300))).unwrap_or_default();
    Some(Fault::new("exit-status", format!("the command {how}{said}")))
}
