//! Real DSH with the plugin installed and the scripted model, for `turnwise` to start or to borrow.

use std::{path::Path, process::Command, time::Duration};

use anyhow::Result;
use tempfile::TempDir;
use tokio::{
    runtime::{self, Runtime},
    task::spawn_blocking,
};
use turnwise_testkit::{dsh::Launcher, model::Model};

use crate::turnwise;

pub struct Scripted {
    pub runtime: Runtime,
    pub model: Model,
    pub launcher: Launcher,
    /// DSH's home is in it.
    pub folder: TempDir,
}

impl Scripted {
    pub fn install(dsh: &Path, tarball: &Path) -> Result<Self> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let folder = TempDir::new()?;
        let model = Model::default();
        let launcher = Launcher::new(dsh, &folder.path().join("home"), Some(&runtime.block_on(model.listen())?))?;
        runtime.block_on(launcher.install("web", tarball))?;
        Ok(Self { runtime, model, launcher, folder })
    }

    /// `turnwise`, with this DSH and its home.
    pub fn command(&self, turnwise: &Path) -> Command {
        let mut command = Command::new(turnwise);
        command.envs(&self.launcher.env).env_remove("TURNWISE_HOME").env("TURNWISE_DSH", &self.launcher.program);
        command
    }

    /// As [`turnwise::time`], while this thread serves the model.
    pub fn time(&self, mut command: Command) -> Result<(Duration, String)> {
        self.runtime.block_on(async { spawn_blocking(move || turnwise::time(&mut command)).await })?
    }
}
