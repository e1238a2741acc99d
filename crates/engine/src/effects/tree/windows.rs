use std::{io, process::ExitStatus};

use process_wrap::tokio::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};
use tokio::process::Command;

/// A job object, which Windows itself ends when its last handle closes: on a drop, or when the engine dies.
pub struct Tree {
    pub child: Box<dyn ChildWrapper>,
}

impl Tree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        Ok(Self { child: CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn()? })
    }

    /// Waits for the command itself, and not for what it left in the background.
    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.inner_mut().wait().await
    }

    pub async fn end(&mut self) {
        let _ = self.child.start_kill();
        let _ = self.wait().await;
    }
}
