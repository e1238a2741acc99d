//! The `turnwise-worker` binary: the worker that runs jobs, and the `link` through which an engine sends them.
//!
//! Temporal queues a job, delivers it and watches its heartbeats. The files' store carries its folders and its
//! [`notes`], which settle who runs it and keep its result.

mod files;
mod link;
mod notes;
mod settings;
mod temporal;
mod ticket;
mod work;

use std::{
    env,
    io::{self, Write},
    path::{self, PathBuf},
    process,
};

use clap::{Parser, Subcommand};
use tracing::Level;
use tracing_subscriber::{filter::Targets, fmt, prelude::*};
use turnwise_engine::OrLog;
use turnwise_flow::{Fault, Words, words};
use turnwise_terminal::help::{self, described};

const MOST_JOBS: usize = 1000;
/// Each running command holds two files open.
const OPEN_FILES: u64 = 65_536;

#[derive(Parser)]
#[command(version, about = described(|| words!(workers.about)), after_help = described(|| words!(workers.variables_help)))]
#[command(args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
struct Cli {
    #[arg(long = "queue", value_name = "QUEUE", help = described(|| words!(workers.queue_help)))]
    queues: Vec<String>,
    #[arg(long, value_name = "N", default_value_t = 1, help = described(|| words!(workers.jobs_help)))]
    jobs: usize,
    #[arg(long, help = described(|| words!(workers.name_help)))]
    name: Option<String>,
    #[arg(long, value_name = "DIR", help = described(|| words!(workers.folder_help)))]
    folder: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    #[command(hide = true)]
    Link { home: PathBuf },
}

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let cli = help::parse::<Cli>(complain);
    abort_on_panic();
    let ours = Targets::new().with_target("turnwise", Level::INFO);
    tracing_subscriber::registry().with(fmt::layer().with_ansi(false).with_writer(io::stderr)).with(ours).init();
    rlimit::increase_nofile_limit(OPEN_FILES).or_log("raise the limit on open files");
    let status = match &cli.command {
        Some(Command::Link { home }) => {
            link::run(home).await;
            0
        }
        None => work(cli).await.unwrap_or_else(|fault| {
            complain(&fault);
            1
        }),
    };
    // Returning would wait for the threads that still read or write.
    process::exit(status)
}

/// A job whose task had panicked would be waited for in vain. The death of the process is noticed.
fn abort_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        process::abort();
    }));
}

async fn work(mut cli: Cli) -> Result<i32, Fault> {
    let refuse = |message| Fault::new("invalid-arguments", message);
    if cli.queues.is_empty() {
        return Err(refuse(words!(workers.no_queue)));
    }
    for queue in &cli.queues {
        turnwise_flow::check_queue_name(queue)?;
    }
    if !(1..=MOST_JOBS).contains(&cli.jobs) {
        return Err(refuse(words!(workers.wrong_jobs, most = MOST_JOBS)));
    }
    cli.queues.sort();
    cli.queues.dedup();
    let folder = cli.folder.or_else(|| Some(env::home_dir()?.join(".turnwise-worker")));
    let folder =
        folder.and_then(|folder| path::absolute(folder).ok()).ok_or_else(|| refuse(words!(workers.no_folder)))?;
    let name = cli.name.filter(|name| !name.trim().is_empty()).unwrap_or_else(own_name);
    work::run(work::Options { queues: &cli.queues, jobs: cli.jobs, name: &name, folder: &folder }).await
}

/// As Temporal's own programs name themselves.
fn own_name() -> String {
    format!("{}@{}", process::id(), gethostname::gethostname().to_string_lossy())
}

fn complain(fault: &Fault) {
    say(fault.message.within(&fault.code));
}

/// A worker goes on if nobody reads this any more.
fn say(message: Words) {
    let _ = writeln!(io::stderr(), "{}", message.local());
}
