//! `--detach`: the same command runs again in a process that has no terminal, and this one leaves once the runs are on
//! disk. Until then it passes on all that the other says, so bad input is reported as ever.

use std::{
    env, io,
    path::Path,
    process::Stdio,
    sync::atomic::{AtomicBool, Ordering},
};

use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::{Child, Command},
    select,
};
use turnwise_engine::{Engine, OrLog, api::GetRunData};
use turnwise_flow::{Fault, words};
use turnwise_machine::record::Run;

use crate::{
    Outcome,
    args::{OutputFormat, StoreCommand},
    help::described,
    history, say, signals,
};

/// On the detached process's standard error, a line that begins with this is a result, and one that has nothing else
/// says that the runs have started. No other text for the terminal can hold it.
const MARK: char = '\0';
#[cfg(windows)]
const NEW_PROCESS_GROUP_WITH_NO_WINDOW: u32 = 0x0800_0200;

static IS_DETACHED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args, Clone, Copy)]
pub struct Detach {
    #[arg(help = described(|| words!(long_runs.help_detach)))]
    #[arg(long)]
    detach: bool,
    /// This is the process that stays with the runs.
    #[arg(long, hide = true, requires = "detach")]
    detached: bool,
}

/// How the command has ended, if another process was to carry it out.
pub async fn hand_over(command: &StoreCommand) -> Option<Outcome> {
    let options = match command {
        StoreCommand::Run(args) => args.detach,
        StoreCommand::Resume(args) => args.detach,
        StoreCommand::Fork(args) => args.detach,
        _ => return None,
    };
    if options.detached {
        IS_DETACHED.store(true, Ordering::Relaxed);
        // The end of a terminal reaches only the processes of its own session.
        #[cfg(unix)]
        nix::unistd::setsid().or_log("leave the terminal's session");
        return None;
    }
    if options.detach { Some(start_detached().await) } else { None }
}

async fn start_detached() -> Outcome {
    let mut signals = signals::listen()?;
    let mut child = spawn().map_err(not_detached)?;
    select! {
        outcome = pass_on(&mut child) => outcome,
        status = signals.next() => {
            child.kill().await.or_log("end the process that was to be detached");
            Ok(status)
        }
    }
}

fn spawn() -> io::Result<Child> {
    let mut arguments: Vec<_> = env::args_os().skip(1).collect();
    arguments.insert(1, "--detached".into());
    // Otherwise it does not get standard input, which it would hold open for as long as the runs take.
    let reads_input = arguments.iter().any(|argument| {
        let text = argument.to_string_lossy();
        let value = Path::new(text.rsplit('=').next().unwrap_or_default());
        value == "-" || value == "/dev/stdin"
    });
    let mut command = Command::new(env::current_exe()?);
    command.args(arguments).stdout(Stdio::null()).stderr(Stdio::piped());
    command.stdin(if reads_input { Stdio::inherit() } else { Stdio::null() });
    #[cfg(windows)]
    command.creation_flags(NEW_PROCESS_GROUP_WITH_NO_WINDOW);
    command.spawn()
}

async fn pass_on(child: &mut Child) -> Outcome {
    let mut lines = BufReader::new(child.stderr.take().expect("it was given a pipe")).lines();
    while let Some(line) = lines.next_line().await.map_err(not_detached)? {
        match line.strip_prefix(MARK) {
            Some("") => return Ok(0),
            Some(result) => say::out(result)?,
            None => say::note(line),
        }
    }
    Ok(child.wait().await.map_err(not_detached)?.code().unwrap_or(1))
}

/// In a detached process: names the runs that have started, and lets the process at the terminal go.
pub async fn announce(engine: &Engine, runs: &[Run], format: OutputFormat) -> Result<(), Fault> {
    if !IS_DETACHED.swap(false, Ordering::Relaxed) {
        return Ok(());
    }
    let mut text = String::new();
    for run in runs {
        let result = if format.json {
            json!(history::Line::from(&engine.call(GetRunData { id: run.id.clone() }).await?)).to_string()
        } else {
            run.id.clone()
        };
        text += &format!("{MARK}{result}\n");
    }
    if let Some(first) = runs.first().filter(|_| !format.json) {
        let is_batch = runs.len() > 1 && first.batch.is_some() && runs.iter().all(|run| run.batch == first.batch);
        let note = match runs.len() {
            1 => words!(long_runs.detached, id = first.id),
            count if is_batch => words!(long_runs.detached_batch, count, id = first.id),
            count => words!(long_runs.detached_several, count),
        };
        text += &format!("{}\n", note.local());
    }
    say::aside(&format!("{text}{MARK}\n"));
    Ok(())
}

fn not_detached(error: io::Error) -> Fault {
    Fault::new("internal", words!(long_runs.not_detached, error))
}
