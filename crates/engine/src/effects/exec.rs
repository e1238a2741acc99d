//! Running a command, and following it to its end.

use std::{path::Path, pin::pin, process::ExitStatus, time::Duration};

use encoding_rs::UTF_8;
use serde_json::json;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWriteExt},
    select,
    time::{Instant, sleep_until},
};
use turnwise_flow::{Fault, Process, Shell, Words, effect::STOPPED_AT, words};
use turnwise_machine::{Finished, Repeat};

use super::{
    capture::{self, Capture},
    faults::{MAX_BYTES, cancelled, too_large},
    launch::Launch,
    secrets::Secrets,
    tree::{Pipes, Tree},
};

/// How long background processes may keep the pipes open after the command has ended.
const LINGER: Duration = Duration::from_millis(500);
const CHUNK_BYTES: usize = 32 * 1024;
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
        () = &mut cancel => Err(cancelled(words!(commands.cancelled))),
        started = start(process, cwd, confine, &mut secrets) => started,
    };
    match started {
        Ok((tree, pipes, input)) => {
            let capture = Capture::new(&secrets, process.encoding.unwrap_or(UTF_8));
            follow(process, tree, pipes, input, capture, tail, cancel).await
        }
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
        return Err(Fault::new("sandbox-unavailable", words!(commands.odd_sandbox)));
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
    process: &Process,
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
            status = tree.wait() => status.map_err(|error| Fault::new("spawn-failed", words!(commands.lost, error))),
            () = cancel => {
                tree.end().await;
                Err(cancelled(words!(commands.cancelled)))
            }
        }
    });
    let mut out = Vec::with_capacity(CHUNK_BYTES);
    let mut err = Vec::with_capacity(CHUNK_BYTES);
    let mut ended = None;
    let mut give_up_at = None;
    let mut tail_at = None;
    let until = async |moment: Option<Instant>| sleep_until(moment.unwrap_or_else(Instant::now)).await;
    let ended = loop {
        if capture.size() > MAX_BYTES {
            let fault = too_large(|limit| words!(commands.output_too_large, limit));
            return Finished {
                output: Some(json!({ "exitCode": null, "text": capture.text() }).into()),
                ..fault.into()
            };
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
            result = &mut ending, if ended.is_none() => {
                ended = Some(result);
                give_up_at = Some(Instant::now() + LINGER);
            }
            () = until(tail_at), if tail_at.is_some() => {
                tail(&capture.live());
                tail_at = None;
            }
            () = &mut feed => {}
            () = read(&mut stdout, &mut out), if stdout.is_some() => capture.push(0, &out),
            () = read(&mut stderr, &mut err), if stderr.is_some() => capture.push(1, &err),
            () = until(give_up_at), if give_up_at.is_some() => {
                stdout = None;
                stderr = None;
            }
        }
        if capture.size() > size {
            tail_at.get_or_insert_with(|| Instant::now() + TAIL_EVERY);
        }
    };
    let is_text = capture.finish();
    let output = capture.into_output(ended.as_ref().ok().and_then(ExitStatus::code));
    let text = output["text"].as_str().unwrap_or_default();
    let fault = match ended {
        Err(fault) => Some(fault),
        Ok(status) if !is_text => {
            let repeat = if status.success() { Repeat::Never } else { Repeat::AfterBackoff };
            let output = json!({ "exitCode": status.code(), "text": text });
            return Finished { output: Some(output.into()), fault: Some(not_text(process, status)), repeat };
        }
        Ok(status) => (!status.success()).then(|| failure(process, status, text)),
    };
    Finished { output: Some(output.into()), fault, ..Finished::default() }
}

fn how_it_ended(status: ExitStatus) -> Words {
    status.code().map_or_else(
        || words!(commands.ended_by, status = status.to_string()),
        |code| words!(commands.exited_with, code),
    )
}

fn not_text(process: &Process, status: ExitStatus) -> Fault {
    let how = how_it_ended(status);
    let encoding = process.encoding.unwrap_or(UTF_8).name();
    let message = words!(commands.not_text, how, encoding);
    Fault::new("not-text", message)
}

fn failure(process: &Process, status: ExitStatus, text: &str) -> Fault {
    let how = how_it_ended(status);
    let line_number = |line: &str| line.rsplit_once(STOPPED_AT)?.1.trim().parse::<usize>().ok();
    let mut lines = text.lines().map(|line| line.split(STOPPED_AT).next().unwrap_or_default().trim());
    let said =
        lines.rfind(|line| !line.is_empty()).map(|line| words!(commands.last_line, line = capture::tail(line, 300)));
    let said = said.unwrap_or_default();
    let stop = text
        .lines()
        .rev()
        .find_map(line_number)
        .and_then(|number| Some((number, process.written.lines().nth(number.checked_sub(1)?)?.trim())));
    let Some((number, line)) = stop else { return Fault::new("exit-status", words!(commands.failed, how, said)) };
    let remedy = match Shell::NATIVE {
        Shell::Bash => words!(commands.allow_in_bash),
        Shell::PowerShell => words!(commands.allow_in_powershell),
    };
    Fault::new("exit-status", words!(commands.failed_at_line, how, number, line = format!("{line:.120}"), said, remedy))
}
