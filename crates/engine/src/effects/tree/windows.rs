use std::{
    io,
    process::{ExitStatus, Stdio},
};

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::Command;

use super::Pipes;
use crate::{effects::launch::Launch, log::OrLog};

/// A job object, which Windows itself ends when its last handle closes: on a drop, or when the engine dies.
pub struct Tree {
    child: Box<dyn ChildWrapper>,
}

impl Tree {
    pub fn spawn(launch: &Launch) -> io::Result<(Self, Pipes)> {
        let mut command = Command::new(launch.program());
        command.args(&launch.argv[1..]).env_clear().envs(launch.env()).current_dir(&launch.cwd);
        command.stdin(if launch.stdin.is_some() { Stdio::piped() } else { Stdio::null() });
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()?;
        let pipes = Pipes { stdin: child.stdin().take(), stdout: child.stdout().take(), stderr: child.stderr().take() };
        Ok((Self { child }, pipes))
    }

    /// Waits for the command itself, and not for what it left in the background.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    pub async fn end(&mut self) {
        self.child.start_kill().or_log("end a command");
        self.wait().await.or_log("wait for a command's end");
    }
}
