use std::process::Command;

use anyhow::Result;

use super::{port::Port, server::Server};

/// Temporal's development server, on a database file that is synced as Turnwise's store is.
pub struct Temporal {
    server: Server,
    port: Port,
}

impl Temporal {
    pub fn start() -> Result<Self> {
        let mut temporal = Self { server: Server::new("temporal", Vec::new())?, port: Port::reserve()? };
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
        self.server.start(&mut command, |log| log.contains("Server: "))
    }

    /// Temporal's own command line, pointed at this server.
    pub fn cli(&self) -> Command {
        let mut command = self.command();
        command.env("TEMPORAL_ADDRESS", self.address());
        command
    }

    /// There is none while it is down.
    pub fn process_id(&self) -> Option<u32> {
        self.server.process_id()
    }

    fn command(&self) -> Command {
        let mut command = self.server.command();
        command.env("TEMPORAL_VERSION_CHECK_DISABLED", "1");
        command
    }
}
