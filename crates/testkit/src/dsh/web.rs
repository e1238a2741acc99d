//! A running DSH web server.

use std::{fs, process::Stdio};

use anyhow::{Context, Result, bail};
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::{
    io::{AsyncBufReadExt, BufReader},
    process::Command,
};

use super::Launcher;

/// DSH is killed when this is dropped.
pub struct Web {
    child: Box<dyn ChildWrapper>,
    /// Logs a browser in.
    pub login_url: String,
}

impl Web {
    /// Runs `dsh web` with `args` and returns once it listens. Its output is appended to `dsh.log` in its home.
    pub async fn start(launcher: &Launcher, args: &[&str]) -> Result<Self> {
        let log_path = launcher.home.join("dsh.log");
        let log = fs::File::options().create(true).append(true).open(&log_path)?;
        let mut command = launcher.command();
        command.arg("web").args(args).stdout(Stdio::piped()).stderr(log.try_clone()?);
        let mut child =
            CommandWrap::from(command).spawn().with_context(|| format!("cannot run {}", launcher.program.display()))?;
        let mut lines = BufReader::new(child.stdout().take().context("DSH has no stdout")?).lines();
        while let Some(line) = lines.next_line().await? {
            if let Some(url) = line.strip_prefix("dsh web: ").filter(|url| url.starts_with("http")) {
                tokio::spawn(
                    async move { tokio::io::copy(&mut lines.into_inner(), &mut tokio::fs::File::from(log)).await },
                );
                return Ok(Self { child, login_url: url.trim().into() });
            }
        }
        bail!("DSH ended before it listened:\n{}", fs::read_to_string(log_path)?)
    }

    pub fn pid(&self) -> Option<u32> {
        self.child.id()
    }

    /// The process id of the engine that this DSH has started, if one is running. Needs `ps`.
    pub async fn engine_pid(&self) -> Result<Option<u32>> {
        let table = Command::new("ps").args(["-A", "-o", "pid=,ppid=,args="]).output().await?.stdout;
        let table = String::from_utf8_lossy(&table);
        let processes = table.lines().filter_map(|line| {
            let mut fields = line.split_whitespace();
            Some((fields.next()?.parse::<u32>().ok()?, fields.next()?.parse::<u32>().ok()?, line))
        });
        let parent =
            |child: &u32| processes.clone().find(|(pid, ..)| pid == child && *pid > 1).map(|(_, parent, _)| parent);
        let mut engines = processes.clone().filter(|(.., line)| line.contains("turnwise serve")).map(|(pid, ..)| pid);
        Ok(engines.rfind(|&pid| std::iter::successors(Some(pid), parent).any(|id| Some(id) == self.pid())))
    }

    /// Asks DSH to shut down, where the platform has a way to ask, and waits for it.
    pub async fn stop(mut self) -> Result<()> {
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            self.child.signal(SIGTERM)?;
        }
        #[cfg(not(unix))]
        self.child.start_kill()?;
        self.wait().await
    }

    /// Kills DSH alone, as a crash would, and waits for it.
    pub async fn kill(mut self) -> Result<()> {
        self.child.start_kill()?;
        self.wait().await
    }

    pub async fn wait(&mut self) -> Result<()> {
        self.child.wait().await?;
        Ok(())
    }
}
