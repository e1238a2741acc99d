//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, builder::PossibleValuesParser};
use turnwise_flow::{Budget, Span, words};

use crate::help::described;

#[derive(Parser)]
#[command(about = described(|| words!(help.about)))]
#[command(
    name = "turnwise",
    version,
    after_help = described(|| words!(help.main_examples))
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    #[command(flatten)]
    Store(Box<StoreCommand>),
    #[command(about = described(|| words!(help.check)))]
    Check(Files),
    #[command(about = described(|| words!(help.test)))]
    #[command(after_help = described(|| words!(help.test_examples)))]
    Test(Test),
    #[command(about = described(|| words!(help.doctor)))]
    Doctor,
    #[command(about = described(|| words!(help.schema)))]
    Schema,
    #[command(about = described(|| words!(help.completions)))]
    #[command(after_help = described(|| words!(help.completions_examples)))]
    Completions {
        #[arg(help = described(|| words!(help.shell)))]
        shell: clap_complete::Shell,
    },
}

#[derive(Subcommand)]
pub enum StoreCommand {
    #[command(about = described(|| words!(help.run)))]
    #[command(after_help = described(|| words!(help.run_examples)))]
    Run(Run),
    #[command(about = described(|| words!(evals.help)))]
    #[command(after_help = described(|| words!(evals.help_examples)))]
    Eval(crate::eval::Eval),
    #[command(about = described(|| words!(help.runs)))]
    Runs(Runs),
    #[command(about = described(|| words!(help.show)))]
    Show(Show),
    #[command(about = described(|| words!(long_runs.help_watch)))]
    Watch(Steer),
    #[command(about = described(|| words!(help.resume)))]
    #[command(
        after_help = described(|| words!(help.resume_examples))
    )]
    Resume(Resume),
    #[command(about = described(|| words!(help.edit)))]
    #[command(after_help = described(|| words!(help.edit_examples)))]
    Edit(Edit),
    #[command(about = described(|| words!(help.fork)))]
    #[command(after_help = described(|| words!(help.fork_examples)))]
    Fork(Fork),
    #[command(about = described(|| words!(changes.help_diff)))]
    Diff(crate::changes::Diff),
    #[command(about = described(|| words!(changes.help_undo)))]
    Undo(crate::changes::Undo),
    #[command(about = described(|| words!(changes.help_apply)))]
    Apply(crate::changes::Merge),
    #[command(about = described(|| words!(help.pause)))]
    Pause(Steer),
    #[command(about = described(|| words!(help.stop)))]
    Stop(Steer),
    #[command(about = described(|| words!(help.approve)))]
    #[command(after_help = described(|| words!(help.approve_examples)))]
    Approve(Answer),
    #[command(about = described(|| words!(help.reject)))]
    Reject(Answer),
    #[command(about = described(|| words!(window.help_go)))]
    Go {
        #[arg(help = described(|| words!(help.run_id)))]
        run: String,
        #[arg(help = described(|| words!(window.help_batch)))]
        #[arg(long)]
        batch: bool,
    },
    #[command(about = described(|| words!(notices.help_list)))]
    Notices {
        #[arg(help = described(|| words!(help.json_lines)))]
        #[arg(long)]
        json: bool,
    },
    #[command(about = described(|| words!(notices.help_test)))]
    TestNotice {
        #[arg(help = described(|| words!(help.flow)))]
        #[arg(value_name = "FILE|ID[@VERSION]", value_hint = clap::ValueHint::AnyPath)]
        flow: Option<String>,
    },
    #[command(about = described(|| words!(help.delete)))]
    #[command(after_help = described(|| words!(help.delete_examples)))]
    Delete(Delete),
    #[command(about = described(|| words!(help.prune)))]
    Prune(Prune),
    #[command(subcommand, about = described(|| words!(cache.help)))]
    Cache(crate::cache::Command),
    #[command(about = described(|| words!(help.import)))]
    Import(Files),
    #[command(about = described(|| words!(help.export)))]
    Export(Export),
    #[command(about = described(|| words!(help.list)))]
    List {
        #[arg(help = described(|| words!(help.json_lines)))]
        #[arg(long)]
        json: bool,
    },
    #[command(about = described(|| words!(help.publish)))]
    Publish(Publish),
    #[command(about = described(|| words!(help.allow_secrets)))]
    AllowSecrets {
        #[arg(help = described(|| words!(help.library_flow)))]
        #[arg(value_name = "ID[@VERSION]")]
        flow: String,
    },
    #[command(about = described(|| words!(queues.help_allow)))]
    AllowQueues(crate::queues::Allow),
    #[command(about = described(|| words!(trigger_help.enable)))]
    Enable(crate::triggers::Enable),
    #[command(about = described(|| words!(trigger_help.disable)))]
    Disable {
        #[arg(help = described(|| words!(help.library_flow)))]
        id: String,
    },
    #[command(about = described(|| words!(trigger_help.triggers)))]
    Triggers(crate::triggers::List),
    #[command(about = described(|| words!(trigger_help.fire)))]
    Fire(crate::triggers::Fire),
    #[command(about = described(|| words!(trigger_help.daemon)))]
    Daemon(crate::daemon::Daemon),
    #[command(about = described(|| words!(help.serve)))]
    Serve,
}

#[derive(Args)]
pub struct Run {
    #[arg(help = described(|| words!(help.flow)))]
    #[arg(value_name = "FILE|ID[@VERSION]", value_hint = clap::ValueHint::AnyPath)]
    pub flow: String,
    #[arg(help = described(|| words!(help.input)))]
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub input: Vec<(String, String)>,
    #[arg(help = described(|| words!(help.inputs)))]
    #[arg(long, value_name = "FILE")]
    pub inputs: Option<PathBuf>,
    #[arg(help = described(|| words!(help.batch)))]
    #[arg(long, value_name = "FILE")]
    pub batch: Option<PathBuf>,
    #[arg(help = described(|| words!(help.key)))]
    #[arg(long, value_name = "KEY")]
    pub key: Option<String>,
    #[arg(help = described(|| words!(help.pick)))]
    #[arg(long, value_name = "ID")]
    pub pick: Option<String>,
    #[arg(help = described(|| words!(help.from)))]
    #[arg(long, value_name = "STEP")]
    pub from: Option<String>,
    #[command(flatten)]
    pub cache: crate::cache::Options,
    #[command(flatten)]
    pub given: crate::triggers::GivenTrigger,
    #[arg(help = described(|| words!(window.help_now)))]
    #[arg(long)]
    pub now: bool,
    #[command(flatten)]
    pub workers: crate::queues::Local,
    #[command(flatten)]
    pub detach: crate::detach::Detach,
    #[command(flatten)]
    pub format: OutputFormat,
    #[arg(help = described(|| words!(help.dry_run)))]
    #[arg(long, conflicts_with = "detach", help_heading = described(|| words!(help.rehearsal_heading)))]
    pub dry_run: bool,
    #[arg(help = described(|| words!(help.pins)))]
    #[arg(long, value_name = "FILE", requires = "dry_run", help_heading = described(|| words!(help.rehearsal_heading)))]
    pub pins: Option<PathBuf>,
    #[arg(help = described(|| words!(help.from_run)))]
    #[arg(long, value_name = "RUN", requires = "dry_run", help_heading = described(|| words!(help.rehearsal_heading)))]
    pub from_run: Option<String>,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    pub table: crate::batch::TableOptions,
}

#[derive(Args, Clone, Copy)]
pub struct OutputFormat {
    #[arg(help = described(|| words!(help.json_run)))]
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
#[command(next_help_heading = described(|| words!(help.budget_heading)))]
pub struct Limits {
    #[arg(help = described(|| words!(help.max_tokens)))]
    #[arg(long, value_name = "N")]
    max_tokens: Option<u64>,
    #[arg(help = described(|| words!(help.max_cost)))]
    #[arg(long, value_name = "AMOUNT", value_parser = amount)]
    max_cost: Option<f64>,
    #[arg(help = described(|| words!(help.max_time)))]
    #[arg(long, value_name = "TIME", value_parser = span)]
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
    #[arg(help = described(|| words!(help.run_id)))]
    pub run: String,
    #[arg(help = described(|| words!(window.help_batch)))]
    #[arg(long)]
    pub batch: bool,
    #[command(flatten)]
    pub format: OutputFormat,
}

#[derive(Args)]
pub struct Resume {
    #[arg(help = described(|| words!(help.run_id)))]
    #[arg(required = true, value_name = "RUN")]
    pub runs: Vec<String>,
    #[command(flatten)]
    pub detach: crate::detach::Detach,
    #[command(flatten)]
    pub workers: crate::queues::Local,
    #[arg(help = described(|| words!(help.resume_flow)))]
    #[arg(long, value_name = "FILE|ID", value_hint = clap::ValueHint::AnyPath)]
    pub flow: Option<String>,
    #[command(flatten)]
    pub inputs: NewInputs,
    #[command(flatten)]
    pub format: OutputFormat,
    #[command(flatten)]
    pub limits: Limits,
}

#[derive(Args)]
pub struct Edit {
    #[arg(help = described(|| words!(help.run_id)))]
    pub run: String,
    #[arg(help = described(|| words!(help.edited_flow)))]
    #[arg(value_name = "FILE|ID", value_hint = clap::ValueHint::AnyPath)]
    pub flow: String,
    #[command(flatten)]
    pub inputs: NewInputs,
    #[command(flatten)]
    pub workers: crate::queues::Local,
    #[command(flatten)]
    pub format: OutputFormat,
}

#[derive(Args)]
pub struct NewInputs {
    #[arg(help = described(|| words!(help.new_input)))]
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub input: Vec<(String, String)>,
    #[arg(help = described(|| words!(help.new_inputs)))]
    #[arg(long, value_name = "FILE")]
    pub inputs: Option<PathBuf>,
}

#[derive(Args)]
pub struct Fork {
    #[arg(help = described(|| words!(help.run_id)))]
    pub run: String,
    #[arg(help = described(|| words!(help.fork_step)))]
    pub step: String,
    #[arg(help = described(|| words!(help.fork_visit)))]
    #[arg(long, value_name = "N")]
    pub visit: Option<u32>,
    #[arg(help = described(|| words!(help.fork_flow)))]
    #[arg(long, value_name = "FILE|ID", value_hint = clap::ValueHint::AnyPath)]
    pub flow: Option<String>,
    #[command(flatten)]
    pub inputs: NewInputs,
    #[arg(help = described(|| words!(help.fork_output)))]
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    #[arg(help = described(|| words!(help.fork_only)))]
    #[arg(long, conflicts_with = "output")]
    pub only: bool,
    #[command(flatten)]
    pub cache: crate::cache::Options,
    #[arg(help = described(|| words!(changes.help_files)))]
    #[arg(long, value_parser = PossibleValuesParser::new(["restore", "keep"]))]
    pub files: Option<String>,
    #[command(flatten)]
    pub workers: crate::queues::Local,
    #[command(flatten)]
    pub detach: crate::detach::Detach,
    #[command(flatten)]
    pub format: OutputFormat,
}

#[derive(Args)]
pub struct Delete {
    #[arg(help = described(|| words!(help.run_id)))]
    #[arg(value_name = "RUN", required_unless_present = "status", conflicts_with = "status")]
    pub runs: Vec<String>,
    #[arg(help = described(|| words!(help.delete_status)))]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(["done", "error", "stopped"]))]
    pub status: Vec<String>,
    #[command(flatten)]
    pub format: OutputFormat,
}

#[derive(Args)]
pub struct Prune {
    #[arg(help = described(|| words!(help.keep)))]
    #[arg(long, value_name = "N")]
    pub keep: Option<usize>,
    #[command(flatten)]
    pub format: OutputFormat,
}

#[derive(Args)]
pub struct Runs {
    #[arg(help = described(|| words!(help.runs_flow)))]
    #[arg(long, value_name = "ID")]
    pub flow: Option<String>,
    #[arg(help = described(|| words!(help.runs_status)))]
    #[arg(long, value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(["queued", "running", "waiting", "paused", "done", "error", "stopped"]))]
    pub status: Vec<String>,
    #[arg(help = described(|| words!(help.limit)))]
    #[arg(short = 'n', long, value_name = "N", default_value_t = 50)]
    pub limit: usize,
    #[arg(help = described(|| words!(help.before)))]
    #[arg(long, value_name = "RUN")]
    pub before: Option<String>,
    #[arg(help = described(|| words!(help.json_lines)))]
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Show {
    #[arg(help = described(|| words!(help.run_id)))]
    pub run: String,
    #[arg(help = described(|| words!(help.show_step)))]
    pub step: Option<String>,
    #[arg(help = described(|| words!(long_runs.help_transcript)))]
    #[arg(long, requires = "step")]
    pub transcript: bool,
    #[arg(help = described(|| words!(help.show_json)))]
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Answer {
    #[arg(help = described(|| words!(help.run_id)))]
    pub run: String,
    #[arg(help = described(|| words!(help.field)))]
    #[arg(short, long, value_name = "KEY=VALUE", value_parser = assignment)]
    pub field: Vec<(String, String)>,
    #[arg(help = described(|| words!(help.answer_visit)))]
    #[arg(long, value_name = "N")]
    pub visit: Option<u32>,
    #[command(flatten)]
    pub format: OutputFormat,
}

#[derive(Args)]
pub struct Files {
    #[arg(help = described(|| words!(help.files)))]
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    #[arg(help = described(|| words!(help.json_files)))]
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Test {
    #[arg(help = described(|| words!(help.test_paths)))]
    #[arg(value_name = "PATH", default_value = ".")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Export {
    #[arg(help = described(|| words!(help.library_flow)))]
    #[arg(value_name = "ID[@VERSION]")]
    pub flow: String,
    #[arg(help = described(|| words!(help.export_json)))]
    #[arg(long)]
    pub json: bool,
}

#[derive(Args)]
pub struct Publish {
    #[arg(help = described(|| words!(help.library_flow)))]
    pub id: String,
    #[arg(help = described(|| words!(help.minor)))]
    #[arg(long, conflicts_with = "major")]
    pub minor: bool,
    #[arg(help = described(|| words!(help.major)))]
    #[arg(long)]
    pub major: bool,
    #[arg(help = described(|| words!(help.changelog)))]
    #[arg(short, long, value_name = "TEXT")]
    pub message: Option<String>,
}

pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.trim().is_empty())
        .ok_or_else(|| words!(help.not_an_assignment).to_local())?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

fn amount(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|amount: &f64| amount.is_finite() && *amount >= 0.0)
        .ok_or_else(|| words!(help.not_an_amount).to_local())
}

fn span(text: &str) -> Result<Span, String> {
    text.parse::<Span>().map_err(|fault| fault.message.to_local())
}
