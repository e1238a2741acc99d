//! `turnwise` on a store of its own, timed as a whole process.

use std::{
    fs,
    path::Path,
    process::Command,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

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
        let mut command = Syncs::command(self.syncs, self.program);
        command.current_dir(&self.folder).env("TURNWISE_HOME", self.folder.path().join("home"));
        command
    }

    pub fn time(&self, args: &[&str]) -> Result<(Duration, String)> {
        let start = Instant::now();
        let done = self.command().args(args).output()?;
        let took = start.elapsed();
        ensure!(done.status.success(), "turnwise {args:?} failed: {:.500}", String::from_utf8_lossy(&done.stderr));
        Ok((took, String::from_utf8(done.stdout)?))
    }

    pub fn run(&mut self, job: &Job) -> Result<Duration> {
        fs::write(self.folder.path().join("flow.json"), job.flow.to_string())?;
        fs::write(self.folder.path().join("batch.jsonl"), "{\"n\": 0}\n".repeat(job.runs))?;
        let (took, lines) = self.time(&["run", "flow.json", "--batch", "batch.jsonl", "--json"])?;
        ensure!(lines.lines().count() == job.runs, "turnwise left out runs");
        for line in lines.lines() {
            let result: Value = serde_json::from_str(line)?;
            ensure!(result["output"][job.wanted.0] == job.wanted.1, "turnwise gave a wrong result: {line:.500}");
            self.last_run = result["id"].as_str().context("a run has no id")?.to_owned();
        }
        Ok(took)
    }
}
