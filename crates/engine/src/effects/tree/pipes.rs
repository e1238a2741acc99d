//! The standard streams of a command.

#[cfg(unix)]
use tokio::net::unix::pipe::{Receiver as ChildStderr, Receiver as ChildStdout, Sender as ChildStdin};
#[cfg(windows)]
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};

pub struct Pipes {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
}
