//! `turnwise` on a store of its own, measured as a whole process.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::{flows::Job, syncs::Syncs};

pub struct Turnwise<'a> {
    program: &'a Path,
    folder: TempDir,
    pub syncs: Option<&'a Syncs>,
    pub last_run: String,
}

impl<'a> Turnwise<'a> {
    /// Its store is made by the first command.
    pub fn cold(program: &'a Path) -> Result<Self> {
        Ok(Self { program, folder: TempDir::new()?, syncs: None, last_run: String::new() })
    }

    pub fn warm(program: &'a Path) -> Result<Self> {
        let mut this = Self::cold(program)?;
        this.run(&crate::flows::chain(1))?;
        Ok(this)
    }

    pub fn command(&self) -> Command {
        self.in_folder(Syncs::command(self.syncs, self.program))
    }

    fn in_folder(&self, mut command: Command) -> Command {
        command.current_dir(&self.folder).env("TURNWISE_HOME", self.folder.path().join("home"));
        command
    }

    pub fn time(&self, args: &[&str]) -> Result<(Duration, String)> {
        time(self.command().args(args))
    }

    pub fn run(&mut self, job: &Job) -> Result<Duration> {
        self.run_with(self.command(), job)
    }

    /// The most memory that was resident during the job, in bytes, by GNU `time`.
    pub fn peak_memory(&mut self, job: &Job) -> Result<u64> {
        self.run_with(self.watched(), job)?;
        self.last_peak()
    }

    /// As [`Self::time`] and [`Self::peak_memory`] together.
    pub fn time_and_memory(&self, args: &[&str]) -> Result<(Duration, u64)> {
        let (took, _) = time(self.watched().args(args))?;
        Ok((took, self.last_peak()?))
    }

    fn watched(&self) -> Command {
        let mut command = self.in_folder(Syncs::command(None, Path::new("time")));
        command.args(["--format", "%M", "--output"]).arg(self.path("peak")).arg(self.program);
        command
    }

    fn last_peak(&self) -> Result<u64> {
        Ok(fs::read_to_string(self.path("peak"))?.trim().parse::<u64>()? * 1024)
    }

    /// A file in its working folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The size of all files in the Turnwise home.
    pub fn stored_bytes(&self) -> Result<u64> {
        bytes_in(&self.folder.path().join("home"))
    }

    fn run_with(&mut self, mut command: Command, job: &Job) -> Result<Duration> {
        let folder = self.folder.path();
        fs::write(folder.join("flow.json"), job.flow.to_string())?;
        fs::write(folder.join("batch.jsonl"), format!("{}\n", job.input).repeat(job.runs))?;
        if let Some(called) = &job.called {
            fs::create_dir_all(folder.join(".turnwise"))?;
            fs::write(folder.join(".turnwise/called.json"), called.to_string())?;
        }
        let (took, lines) = time(command.args(["run", "flow.json", "--batch", "batch.jsonl", "--json"]))?;
        ensure!(lines.lines().count() == job.runs, "turnwise left out runs");
        let wanted = job.wanted.as_object().context("a job wants fields")?;
        for line in lines.lines() {
            let result: Value = serde_json::from_str(line)?;
            let is_right = wanted.iter().all(|(field, value)| result["output"][field] == *value);
            ensure!(is_right, "turnwise gave a wrong result: {line:.500}");
            self.last_run = result["id"].as_str().context("a run has no id")?.to_owned();
        }
        Ok(took)
    }
}

/// How long a command takes, and what it prints. It must succeed.
pub fn time(command: &mut Command) -> Result<(Duration, String)> {
    let start = Instant::now();
    let done = command.output().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let took = start.elapsed();
    let args: Vec<_> = command.get_args().collect();
    ensure!(done.status.success(), "turnwise {args:?} failed: {:.500}", String::from_utf8_lossy(&done.stderr));
    Ok((took, String::from_utf8(done.stdout)?))
}

fn bytes_in(folder: &Path) -> Result<u64> {
    let mut bytes = 0;
    for entry in WalkDir::new(folder) {
        let about = entry?.metadata()?;
        if !about.is_dir() {
            bytes += about.len();
        }
    }
    Ok(bytes)
}
