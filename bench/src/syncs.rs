//! Counts a program's disk syncs with strace.

use std::{env, ffi::OsString, fs, path::Path, process::Command};

use anyhow::Result;
use tempfile::NamedTempFile;

pub struct Syncs(NamedTempFile);

impl Syncs {
    /// `None` where there is no strace.
    pub fn new() -> Result<Option<Self>> {
        Ok(cfg!(target_os = "linux").then(NamedTempFile::new).transpose()?.map(Self))
    }

    /// The program, under strace if there is a counter, and without the caller's environment.
    pub fn command(counter: Option<&Self>, program: &Path) -> Command {
        let mut line = counter.map(Self::tracer).unwrap_or_default();
        line.push(program.into());
        let mut command = Command::new(&line[0]);
        command.args(&line[1..]);
        command.env_clear().envs(env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
        command
    }

    /// What goes before a command line to count its syncs. With `-D` the program keeps the process that was started.
    pub fn tracer(&self) -> Vec<OsString> {
        let words = ["strace", "-D", "-f", "--seccomp-bpf", "-e", "trace=fsync,fdatasync", "-o"];
        words.into_iter().map(OsString::from).chain([self.0.path().into()]).collect()
    }

    pub fn so_far(&self) -> Result<usize> {
        Ok(fs::read_to_string(&self.0)?.matches("sync(").count())
    }
}
