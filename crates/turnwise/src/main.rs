//! The `turnwise` binary: the command line, and the engine that DSH starts.

mod args;
mod batch;
mod blocks;
mod cache;
mod calls;
mod cases;
mod changes;
mod checkpoint;
mod daemon;
mod detach;
mod doctor;
mod dsh;
mod edit;
mod eval;
mod eval_report;
mod files;
mod follow;
mod history;
mod home;
mod inputs;
mod library;
mod log;
mod neighbours;
mod notices;
mod printout;
mod progress;
mod queues;
mod run;
mod say;
mod screen;
mod signals;
mod space;
mod stop;
mod trace;
mod transcript;
mod triggers;
mod watch;
mod window;

use std::process;

use mimalloc::MiMalloc;
use turnwise_calculator::Metered;
use turnwise_engine::{Engine, OrLog};
use turnwise_flow::{Fault, schema};
use turnwise_terminal::help;

use crate::args::{Cli, Command, StoreCommand};

#[global_allocator]
static ALLOCATOR: Metered<MiMalloc> = Metered(MiMalloc);

/// Each running command holds two files open, and a terminal on macOS allows only 256 until more are asked for.
const OPEN_FILES: u64 = 65_536;

/// How a command ended: with its exit status, or with a fault that has not been reported yet.
type Outcome = Result<i32, Fault>;

fn status(success: bool) -> i32 {
    i32::from(!success)
}

fn main() {
    turnwise_calculator::set_up();
    abort_on_panic();
    run_command();
}

/// After a panic the machine cannot be trusted, and a new engine takes the runs up from the store. Only a panic under
/// the guard unwinds, and fails its step.
fn abort_on_panic() {
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !turnwise_flow::guard::is_catching() {
            report(panic);
            process::abort();
        }
    }));
}

#[tokio::main(flavor = "current_thread")]
async fn run_command() {
    let command = help::parse::<Cli>(say::fault).command;
    // Without a home there is no log, and a command that needs one says so.
    if let Ok(home) = home::turnwise() {
        log::start(&home);
    }
    rlimit::increase_nofile_limit(OPEN_FILES).or_log("raise the limit on open files");
    let status = dispatch(command).await.unwrap_or_else(|fault| {
        say::fault(&fault);
        1
    });
    // Returning would wait for a thread that still reads standard input.
    process::exit(status)
}

async fn dispatch(command: Command) -> Outcome {
    match command {
        Command::Check(args) => files::check(&args).await,
        Command::Test(args) => cases::test(&args).await,
        Command::Doctor => doctor::check().await,
        Command::Schema => say::out(format!("{:#}", schema::flow_schema())).map(|()| 0),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut help::command::<Cli>(), "turnwise", &mut script);
            say::out(String::from_utf8_lossy(&script)).map(|()| 0)
        }
        Command::Store(command) => {
            if let Some(outcome) = detach::hand_over(&command).await {
                return outcome;
            }
            let engine = home::open(&home::turnwise()?).inspect_err(|fault| tracing::error!("{fault}"))?;
            let outcome = dispatch_on(&engine, *command).await;
            if let Err(fault) = &outcome {
                // Its message may quote an input.
                tracing::warn!("a command failed with {}", fault.code);
            }
            engine.trim_history();
            engine.close().await;
            notices::warn_of_unsent(&engine);
            outcome
        }
    }
}

async fn dispatch_on(engine: &Engine, command: StoreCommand) -> Outcome {
    // A new run reads no other, and DSH first takes up the runs that it can carry on.
    if !matches!(command, StoreCommand::Run(_) | StoreCommand::Serve) {
        engine.coordination.time_out_unowned().await?;
        engine.notices.keep_sending();
    }
    match command {
        StoreCommand::Run(args) => run::start(engine, args).await,
        StoreCommand::Eval(args) => eval::eval(engine, args).await,
        StoreCommand::Resume(args) => run::resume(engine, args).await,
        StoreCommand::Edit(args) => edit::edit(engine, args).await,
        StoreCommand::Fork(args) => run::fork(engine, args).await,
        StoreCommand::Diff(args) => changes::diff(engine, args).await,
        StoreCommand::Undo(args) => changes::undo(engine, args).await,
        StoreCommand::Apply(args) => changes::apply(engine, args).await,
        StoreCommand::Runs(args) => history::runs(engine, args).await,
        StoreCommand::Show(args) => history::show(engine, args).await,
        StoreCommand::Watch(args) => watch::watch(engine, args).await,
        StoreCommand::Pause(args) => stop::pause(engine, args).await,
        StoreCommand::Stop(args) => stop::stop(engine, args).await,
        StoreCommand::Approve(args) => checkpoint::answer(engine, args, true).await,
        StoreCommand::Reject(args) => checkpoint::answer(engine, args, false).await,
        StoreCommand::Go { run, batch } => window::go(engine, run, batch).await,
        StoreCommand::Notices { json } => notices::list(engine, json).await,
        StoreCommand::TestNotice { flow } => notices::test(engine, flow).await,
        StoreCommand::Delete(args) => space::delete(engine, args).await,
        StoreCommand::Cache(command) => cache::run(engine, command).await,
        StoreCommand::Prune(args) => space::prune(engine, args).await,
        StoreCommand::Import(args) => library::import(engine, args).await,
        StoreCommand::Export(args) => library::export(engine, args).await,
        StoreCommand::List { json } => library::list(engine, json).await,
        StoreCommand::Publish(args) => library::publish(engine, args).await,
        StoreCommand::AllowQueues(args) => queues::allow(engine, args).await,
        StoreCommand::AllowSecrets { flow } => library::allow_secrets(engine, &flow).await,
        StoreCommand::Enable(args) => triggers::enable(engine, args).await,
        StoreCommand::Disable { id } => triggers::disable(engine, id).await,
        StoreCommand::Triggers(args) => triggers::list(engine, args).await,
        StoreCommand::Fire(args) => triggers::fire(engine, args).await,
        StoreCommand::Daemon(args) => daemon::run(engine, args).await,
        StoreCommand::Serve => {
            let mut signals = signals::listen()?;
            tokio::select! {
                served = engine.serve_stdio() => served.map(|()| 0),
                never = daemon::fire_beside_dsh(engine) => match never {},
                status = signals.next() => Ok(status),
            }
        }
    }
}
