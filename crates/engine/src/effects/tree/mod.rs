//! A command together with everything that it starts. Dropping it ends them all.

#[cfg(unix)]
mod session;
#[cfg(unix)]
mod undertaker;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(unix)]
use tokio::net::unix::pipe::{Receiver as ChildStderr, Receiver as ChildStdout, Sender as ChildStdin};
#[cfg(windows)]
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
#[cfg(unix)]
pub use unix::Tree;
#[cfg(windows)]
pub use windows::Tree;

pub struct Pipes {
    pub stdin: Option<ChildStdin>,
    pub stdout: Option<ChildStdout>,
    pub stderr: Option<ChildStderr>,
}
