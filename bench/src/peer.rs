//! A LangGraph, DBOS or Temporal worker from `peers/`. It reports when it is ready, and works when it is told to.

use std::{
    io::{BufRead, BufReader, Write},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::syncs::Syncs;

pub const PEERS: [&str; 2] = ["langgraph", "dbos"];

pub struct Peer {
    pub child: Child,
    output: BufReader<ChildStdout>,
    /// From its start to its first result.
    pub start_up: Duration,
    _folder: TempDir,
}

impl Peer {
    pub fn start(python: &Path, name: &str, workload: &str, size: usize, syncs: Option<&Syncs>) -> Result<Self> {
        Self::start_in(Syncs::command(syncs, python), name, workload, size)
    }

    /// `command` starts Python.
    pub fn start_in(mut command: Command, name: &str, workload: &str, size: usize) -> Result<Self> {
        let folder = TempDir::new()?;
        command.arg(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("peers/peer_{name}.py")));
        command.args([workload, &size.to_string()]).arg(folder.path());
        command.envs([("DO_NOT_TRACK", "1"), ("LANGSMITH_TRACING", "false"), ("PYTHONDONTWRITEBYTECODE", "1")]);
        command.env("HOME", folder.path()).current_dir(&folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        let start = Instant::now();
        let mut child = command.spawn().with_context(|| format!("cannot start {name}"))?;
        let output = BufReader::new(child.stdout.take().context("it has no stdout")?);
        let mut peer = Self { child, output, start_up: Duration::ZERO, _folder: folder };
        peer.until("@ready")?;
        peer.start_up = start.elapsed();
        Ok(peer)
    }

    pub fn work(&mut self) -> Result<Duration> {
        // It also says how its store was kept: in WAL mode, and with `synchronous` at 2, which is FULL.
        self.work_until("@done ['wal', 2]")
    }

    pub fn work_until(&mut self, word: &str) -> Result<Duration> {
        let start = Instant::now();
        writeln!(self.child.stdin.as_ref().context("it has no stdin")?)?;
        self.until(word)?;
        Ok(start.elapsed())
    }

    fn until(&mut self, word: &str) -> Result<()> {
        let said = (&mut self.output).lines().map_while(Result::ok).find(|line| line.starts_with('@'));
        ensure!(said.as_deref() == Some(word), "a peer failed: it said {said:?} in place of {word}");
        Ok(())
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        // Waiting closes its stdin, which ends it.
        self.child.wait().expect("the peer is a child of this process");
    }
}
