//! Processes and files that go when this process does, even if it is killed.

use std::{
    io,
    path::PathBuf,
    process::{Child, Command, ExitStatus, Stdio},
};

/// A child process that is killed when this is dropped, or when this process dies.
pub struct Tied {
    child: Child,
    /// There is none once the child has been reaped, since its id may then be another's.
    watcher: Option<Child>,
}

impl Tied {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut tied = Self { child: command.spawn()?, watcher: None };
        tied.watcher = Some(watcher(r#"kill -s KILL "$1""#).arg(tied.id().to_string()).spawn()?);
        Ok(tied)
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// How it ended, if it has.
    pub fn ended(&mut self) -> io::Result<Option<ExitStatus>> {
        let status = self.child.try_wait()?;
        if status.is_some() {
            self.dismiss_watcher();
        }
        Ok(status)
    }

    /// Sends SIGKILL, and waits for the end.
    pub fn kill(&mut self) {
        self.dismiss_watcher();
        kill(&mut self.child);
    }

    fn dismiss_watcher(&mut self) {
        if let Some(mut watcher) = self.watcher.take() {
            kill(&mut watcher);
        }
    }
}

impl Drop for Tied {
    fn drop(&mut self) {
        self.kill();
    }
}

/// Files and folders that are removed when this is dropped, or when this process dies.
pub(super) struct Litter(Child);

impl Litter {
    pub fn new(paths: &[PathBuf]) -> io::Result<Self> {
        // If this process was killed, a server may go on writing for a moment.
        watcher(r#"rm -rf -- "$@" || { sleep 1; rm -rf -- "$@"; }"#).args(paths).spawn().map(Self)
    }
}

impl Drop for Litter {
    fn drop(&mut self) {
        // Waiting closes the watcher's stdin.
        let _ = self.0.wait();
    }
}

/// A shell that runs `script` once its stdin closes, which the system sees to when this process dies.
fn watcher(script: &str) -> Command {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("read -r line; {script}"), "watcher"]);
    shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // In a group of its own, it outlives a Ctrl-C.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut shell, 0);
    shell
}

fn kill(child: &mut Child) {
    let _ = child.kill().and_then(|()| child.wait());
}
