use std::{ffi::OsString, process::Command};

use anyhow::Result;

use super::{port::Port, server::Server};

const SETTINGS: [&str; 2] = [
    // A shard reads its tasks at most 20 times a second. A cluster has hundreds of shards, but this server has one.
    "history.transferProcessorMaxPollRPS=1000",
    // It lets a worker take the activities of its own workflows without a poll, as the benchmark's peer does.
    "system.enableActivityEagerExecution=true",
];

/// Temporal's development server, on a database file that is synced as Turnwise's store is.
pub struct Temporal {
    server: Server,
    port: Port,
    /// The start of its command line.
    program: Vec<OsString>,
}

impl Temporal {
    pub fn start() -> Result<Self> {
        Self::start_under(Vec::new())
    }

    /// `wrapper` is a command line, such as a tracer's, whose process becomes the program that follows it.
    pub fn start_under(wrapper: Vec<OsString>) -> Result<Self> {
        let program = wrapper.into_iter().chain(["temporal".into()]).collect();
        let mut temporal = Self { server: Server::new("temporal", Vec::new())?, port: Port::reserve()?, program };
        temporal.restart()?;
        Ok(temporal)
    }

    /// The value for `TURNWISE_TEMPORAL`.
    pub fn address(&self) -> String {
        format!("127.0.0.1:{}", self.port.number)
    }

    /// Sends SIGKILL.
    pub fn kill(&mut self) {
        self.server.kill();
    }

    /// Starts it again at the same address and on the same database, after a kill if it is still running.
    pub fn restart(&mut self) -> Result<()> {
        let mut command = self.command();
        command.args(["server", "start-dev", "--headless", "--db-filename", "temporal.db"]);
        command.args(["--ip", "127.0.0.1", "--port", &self.port.number.to_string()]);
        command.args(["--sqlite-pragma", "journal_mode=WAL", "--sqlite-pragma", "synchronous=FULL"]);
        command.args(SETTINGS.into_iter().flat_map(|setting| ["--dynamic-config-value", setting]));
        self.server.start(&mut command, |log| log.contains("Server: "))
    }

    /// Temporal's own command line, pointed at this server.
    pub fn cli(&self) -> Command {
        let mut command = self.command();
        command.env("TEMPORAL_ADDRESS", self.address());
        command
    }

    fn command(&self) -> Command {
        let mut command = self.server.command(&self.program[0]);
        command.args(&self.program[1..]).env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
        command
    }
}
