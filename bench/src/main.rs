//! Prints the tables of docs/performance.md. Every result is checked, and a missed target gives exit status 1.

mod compare;
mod data;
mod flows;
mod idle;
mod paying;
mod peer;
mod prompt;
mod report;
mod scale;
mod scripted;
mod syncs;
mod tables;
mod temporal;
mod terminal;
mod triggers;
mod turnwise;
mod work_tree;
mod workers;

use std::{path::PathBuf, process::ExitCode};

use anyhow::{Context, Result};
use clap::{Parser, ValueEnum};

use crate::report::Report;

#[derive(Parser)]
struct Cli {
    #[arg(long)]
    turnwise: PathBuf,
    #[arg(long)]
    worker: Option<PathBuf>,
    /// A Python that has the packages of peers/requirements.txt
    #[arg(long)]
    python: Option<PathBuf>,
    #[arg(long)]
    dsh: Option<PathBuf>,
    /// The packed plugin
    #[arg(long)]
    tarball: Option<PathBuf>,
    /// How many rounds each median is taken from
    #[arg(long, default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    rounds: u8,
    /// Of `peers`, `data`, `triggers`, `paying`, `tables`, `work-tree` and `workers`, only the rows whose title contains this
    #[arg(long, value_name = "TEXT")]
    only: Option<String>,
    /// For `work-tree`: a repository to clone, in place of one that is made from the sources of our dependencies
    #[arg(long, value_name = "FOLDER")]
    repository: Option<PathBuf>,
    #[arg(default_values = ["peers", "idle", "prompt", "terminal", "paying", "data", "tables", "work-tree", "triggers", "workers", "scale"])]
    parts: Vec<Part>,
}

#[derive(Clone, ValueEnum)]
enum Part {
    Peers,
    Idle,
    Prompt,
    Terminal,
    Paying,
    Data,
    Tables,
    WorkTree,
    Triggers,
    Workers,
    Scale,
}

fn main() -> Result<ExitCode> {
    let cli = Cli::parse();
    let (turnwise, rounds) = (&std::path::absolute(&cli.turnwise)?, cli.rounds);
    let python = || cli.python.as_deref().context("this part needs --python");
    let dsh = || cli.dsh.as_ref().zip(cli.tarball.as_ref()).context("this part needs --dsh and --tarball");
    let mut report = Report { missed: false, only: cli.only.clone().unwrap_or_default() };
    for part in &cli.parts {
        match part {
            Part::Peers => {
                compare::measure(&mut report, turnwise, python()?, rounds)?;
                temporal::measure(&mut report, turnwise, python()?, rounds)?;
            }
            Part::Workers => {
                let worker = std::path::absolute(cli.worker.as_ref().context("this part needs --worker")?)?;
                workers::measure(&mut report, turnwise, &worker, rounds)?;
            }
            Part::Idle => idle::measure(&mut report, turnwise, python()?, rounds)?,
            Part::Triggers => triggers::measure(&mut report, turnwise, rounds)?,
            Part::Scale => scale::measure(&mut report, turnwise, rounds)?,
            Part::Data => data::measure(&mut report, turnwise)?,
            Part::Tables => tables::measure(&mut report, turnwise, rounds)?,
            Part::WorkTree => work_tree::measure(&mut report, turnwise, cli.repository.as_deref(), rounds)?,
            Part::Terminal => {
                let (dsh, tarball) = dsh()?;
                terminal::measure(&mut report, turnwise, dsh, tarball, rounds)?;
            }
            Part::Paying => {
                let (dsh, tarball) = dsh()?;
                paying::measure(&mut report, turnwise, dsh, tarball)?;
            }
            Part::Prompt => {
                let (dsh, tarball) = dsh()?;
                prompt::measure(&mut report, dsh, tarball, rounds)?;
            }
        }
    }
    Ok(if report.missed { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
