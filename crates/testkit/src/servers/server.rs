//! What both servers share: a folder, a log, and a process that can be killed and started again.

use std::{
    env,
    ffi::OsStr,
    fs::{self, File},
    path::PathBuf,
    process::{Command, Stdio},
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail};

use super::tied::{Litter, Tied};

const PATIENCE: Duration = Duration::from_secs(120);

/// A server picks some ports of its own, and ends if another process takes one first.
const TRIES: usize = 3;

pub struct Server {
    program: &'static str,
    folder: PathBuf,
    // Fields are dropped in order, so the process ends before its files go.
    process: Option<Tied>,
    _litter: Litter,
}

impl Server {
    /// `litter` is what the program leaves outside its folder.
    pub fn new(program: &'static str, mut litter: Vec<PathBuf>) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix(program).tempdir()?.keep();
        litter.push(folder.clone());
        Ok(Self { program, folder, process: None, _litter: Litter::new(&litter)? })
    }

    /// A program in the server's folder, with none of the user's settings or keys.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", env::var_os("PATH").unwrap_or_default());
        command.env("HOME", &self.folder).env("TMPDIR", &self.folder);
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    /// Runs `command`, and waits until `is_ready`, which is given the log so far.
    pub fn start(&mut self, command: &mut Command, is_ready: impl Fn(&str) -> bool) -> Result<()> {
        self.kill();
        let log_path = self.folder.join("server.log");
        let read_log = || fs::read_to_string(&log_path).unwrap_or_default();
        let began = Instant::now();
        for _ in 0..TRIES {
            let log = File::create(&log_path)?;
            let mut process = Tied::spawn(command.stdout(log.try_clone()?).stderr(log))
                .with_context(|| format!("cannot start `{}`, which `cargo xtask workers` sets up", self.program))?;
            while process.ended()?.is_none() {
                if is_ready(&read_log()) {
                    self.process = Some(process);
                    return Ok(());
                }
                if began.elapsed() > PATIENCE {
                    bail!("`{}` is not ready after {PATIENCE:?}:\n{}", self.program, read_log());
                }
                sleep(Duration::from_millis(50));
            }
        }
        bail!("`{}` ended as it started:\n{}", self.program, read_log())
    }

    pub fn kill(&mut self) {
        self.process = None;
    }
}
