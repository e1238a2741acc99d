//! The command line and its help.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, builder::PossibleValuesParser};
use turnwise_flow::{Budget, Span};

/// Run agent workflows that you can draw, trust and resume
#[derive(Parser)]
#[command(
    name = "turnwise",
    version,
    after_help = "\
Examples:
  turnwise run fix.yaml --input task='Make the tests pass'
  turnwise run fix.yaml --input task=anything --dry-run
  turnwise runs --status error
  turnwise resume RUN

Wherever a run is named, a unique beginning of its id will do.

Environment:
  TURNWISE_HOME         The store's folder [default: turnwise in the DSH home]
  TURNWISE_SECRET_NAME  The value of {secret.NAME}
  TURNWISE_DSH          The DSH program, for model steps [default: dsh on PATH]"
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Store(Box<StoreCommand>),
    /// Find the mistakes in flow files without running them
    Check(Files),
    /// Check flows against the cases beside them, with dry runs
    #[command(after_help = "\
The cases for NAME.yaml are in NAME.test.yaml:

  gives up on a red build:
    inputs: { task: Fix it }
    pins: { test: { error: red } }
    expect: { status: error, error: Still red }")]
    Test(Test),
    /// Check DSH, its sandbox, the plugin and the store, and say what to do about any fault
    Doctor,
    /// Print the JSON Schema of a flow file, for editors
    Schema,
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  source <(turnwise completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Subcommand)]
pub enum StoreCommand {
    /// Run a flow. Exits with 0 only if every run is done
    #[command(after_help = "\
Examples:
  turnwise run review.yaml --input base=main
  turnwise run summarize@1.2.0 --batch videos.jsonl --json --max-tokens 500000
  turnwise run review.yaml --dry-run --pins pins.yaml")]
    Run(Run),
    /// List runs, newest first
    Runs(Runs),
    /// Show a run's path, or all that one step was given and gave
    Show(Show),
    /// Go on with a paused, failed or stopped run, or retry a finished run's failed items
    #[command(
        after_help = "Examples:\n  turnwise resume RUN --max-tokens 2000000\n  turnwise resume RUN --flow fixed.yaml"
    )]
    Resume(Resume),
    /// Give a run that is at work an edited flow, for the steps that have not started
    #[command(after_help = "Example:\n  turnwise edit RUN longer.yaml")]
    Edit(Edit),
    /// Start a new run from a step of a past one, keeping the results before it
    #[command(after_help = "\
Examples:
  turnwise fork RUN summarize --flow edited.yaml
  turnwise fork RUN summarize --only
  turnwise fork RUN transcribe --output corrected.json")]
    Fork(Fork),
    /// Let a run's work under way finish, and start nothing new
    Pause(Steer),
    /// Stop a run and its commands, whichever process runs it
    Stop(Steer),
    /// Approve the checkpoint that a run waits at
    #[command(after_help = "Example:\n  turnwise approve RUN --field version=1.4.0")]
    Approve(Answer),
    /// Reject the checkpoint that a run waits at
    Reject(Answer),
    /// Delete runs, with their values and folders
    #[command(after_help = "Examples:\n  turnwise delete RUN\n  turnwise delete --status error,stopped")]
    Delete(Delete),
    /// Delete old runs and unused attachments, and shrink the store
    Prune(Prune),
    /// Add flow files, or dsh-flow-queue's and dsh-pipeline's files, to the library
    Import(Files),
    /// Print a library flow as a file
    Export(Export),
    /// List the library, and the flows in ./.turnwise
    List {
        /// Print one JSON object a line
        #[arg(long)]
        json: bool,
    },
    /// Publish a library flow's draft as a version that never changes
    Publish(Publish),
    /// Let a flow that an agent wrote, or one in ./.turnwise, read its secrets
    AllowSecrets {
        #[arg(value_name = "ID[@VERSION]")]
        flow: String,
    },
    /// Be the engine of the DSH plugin, on standard input and output
    Serve,
}

#[derive(Args)]
pub struct Run {
    /// A flow file, a folder that holds one, or a library flow
    #[arg(value_name = "FILE|ID[@VERSION]", value_hint = clap::ValueHint::AnyPath)]
    pub flow: String,
    /// Set an input. The value is text unless the input's schema asks for something else
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub input: Vec<(String, String)>,
    /// Read inputs from a JSON or YAML file, or from standard input with -
    #[arg(long, value_name = "FILE")]
    pub inputs: Option<PathBuf>,
    /// Make one run for each row of a CSV, TSV, xlsx or JSON Lines file, or of standard input with -
    #[arg(long, value_name = "FILE")]
    pub batch: Option<PathBuf>,
    /// Start only once under this key. The same command again reports the runs of the first
    #[arg(long, value_name = "KEY")]
    pub key: Option<String>,
    /// Choose among several flows in the file or folder
    #[arg(long, value_name = "ID")]
    pub pick: Option<String>,
    /// Start at this step
    #[arg(long, value_name = "STEP")]
    pub from: Option<String>,
    #[command(flatten)]
    pub format: Format,
    /// Show each prompt and command and the path taken, and call no model, command or server
    #[arg(long, help_heading = "Rehearsal")]
    pub dry_run: bool,
    /// Take steps' outputs from this file
    #[arg(long, value_name = "FILE", requires = "dry_run", help_heading = "Rehearsal")]
    pub pins: Option<PathBuf>,
    /// Take steps' outputs, and inputs that are not given, from this past run
    #[arg(long, value_name = "RUN", requires = "dry_run", help_heading = "Rehearsal")]
    pub from_run: Option<String>,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub table: crate::batch::Table,
}

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print one line a run: {"id", "status", "output", "error"}
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Budget (at a limit the run pauses; a batch shares one)")]
pub struct Limits {
    /// Tokens in and out, of all models
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    /// Cost, by the prices in the settings
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    max_cost: Option<f64>,
    /// Working time, such as 90s or 2h
    #[arg(long, value_name = "TIME")]
    max_time: Option<Span>,
}

impl Limits {
    pub fn budget(&self) -> Option<Budget> {
        let budget = Budget { tokens: self.max_tokens, cost: self.max_cost, time: self.max_time };
        (budget != Budget::default()).then_some(budget)
    }
}

#[derive(Args)]
pub struct Steer {
    pub run: String,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Resume {
    #[arg(required = true, value_name = "RUN")]
    pub runs: Vec<String>,
    /// Adopt this edited flow for the unfinished steps
    #[arg(long, value_name = "FILE|ID", value_hint = clap::ValueHint::AnyPath)]
    pub flow: Option<String>,
    #[command(flatten)]
    pub inputs: NewInputs,
    #[command(flatten)]
    pub format: Format,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args)]
pub struct Edit {
    pub run: String,
    /// The edited flow
    #[arg(value_name = "FILE|ID", value_hint = clap::ValueHint::AnyPath)]
    pub flow: String,
    #[command(flatten)]
    pub inputs: NewInputs,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct NewInputs {
    /// Set an input that the edited flow newly takes
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub input: Vec<(String, String)>,
    /// Read such inputs from a JSON or YAML file, or from standard input with -
    #[arg(long, value_name = "FILE")]
    pub inputs: Option<PathBuf>,
}

#[derive(Args)]
pub struct Fork {
    pub run: String,
    pub step: String,
    /// Which visit of the step, by its number in `turnwise show` [default: the last]
    #[arg(long, value_name = "N")]
    pub visit: Option<u32>,
    /// Use this edited flow
    #[arg(long, value_name = "FILE|ID", value_hint = clap::ValueHint::AnyPath)]
    pub flow: Option<String>,
    #[command(flatten)]
    pub inputs: NewInputs,
    /// Take the JSON or YAML in this file as the step's output, and run only what follows
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Run this one step alone
    #[arg(long, conflicts_with = "output")]
    pub only: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Delete {
    #[arg(value_name = "RUN", required_unless_present = "status", conflicts_with = "status")]
    pub runs: Vec<String>,
    /// Every run in these states
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(["done", "error", "stopped"]))]
    pub status: Vec<String>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Prune {
    /// How many of the newest runs to keep, in place of the `history` setting. Unfinished runs always stay
    #[arg(long, value_name = "N")]
    pub keep: Option<usize>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Runs {
    /// Only runs of this library flow
    #[arg(long, value_name = "ID")]
    pub flow: Option<String>,
    /// Only runs in these states
    #[arg(long, value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(["queued", "running", "waiting", "paused", "done", "error", "stopped"]))]
    pub status: Vec<String>,
    /// How many to list
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
    pub limit: usize,
    /// Only runs older than this one
    #[arg(long, value_name = "RUN")]
    pub before: Option<String>,
    /// Print one JSON object a line
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Show {
    pub run: String,
    /// Show only this step's visits, in full
    pub step: Option<String>,
    /// Print one JSON object, with each visit's input and output
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Answer {
    pub run: String,
    /// Fill in a field of the checkpoint's form
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub field: Vec<(String, String)>,
    /// Which checkpoint, by its number in `turnwise show`, when several wait
    #[arg(long, value_name = "N")]
    pub visit: Option<u32>,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Args)]
pub struct Files {
    /// Files, or folders of them
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// Print one JSON object a file
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Test {
    /// Flow files, case files, or folders of them
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Export {
    #[arg(value_name = "ID[@VERSION]")]
    pub flow: String,
    /// Print JSON, and not the text as it was written
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Publish {
    pub id: String,
    /// Raise the middle number, and not the last
    #[arg(long, conflicts_with = "major")]
    pub minor: bool,
    /// Raise the first number
    #[arg(long)]
    pub major: bool,
    /// Say what changed
    #[arg(short, long, value_name = "TEXT")]
    pub message: Option<String>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').filter(|(key, _)| !key.trim().is_empty()).ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

fn amount(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|amount: &f64| amount.is_finite() && *amount >= 0.0).ok_or("write a number such as 2.50")
}
