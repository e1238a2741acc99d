//! Counts a program's disk syncs with strace.

use std::{env, fs, path::Path, process::Command};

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
        let mut command = Command::new(if counter.is_some() { Path::new("strace") } else { program });
        if let Some(Self(log)) = counter {
            command.args(["-f", "--seccomp-bpf", "-e", "trace=fsync,fdatasync", "-o"]).arg(log.path()).arg(program);
        }
        command.env_clear().envs(env::vars_os().filter(|(name, _)| name == "PATH" || name == "SYSTEMROOT"));
        command
    }

    pub fn so_far(&self) -> Result<usize> {
        Ok(fs::read_to_string(&self.0)?.matches("sync(").count())
    }
}
