//! `turnwise run` of one model step, for which it starts and ends real DSH. The model answers at once.

use std::{fs, path::Path, process::Command, time::Duration};

use anyhow::{Result, ensure};
use tempfile::TempDir;
use tokio::{runtime, task::spawn_blocking};
use turnwise_testkit::{
    dsh::Launcher,
    model::{Filter, Model, Reply, Rule},
};

use crate::{
    report::{Report, medians, time},
    turnwise,
};

const TARGET: Duration = Duration::from_secs(1);

pub fn measure(report: &mut Report, program: &Path, dsh: &Path, tarball: &Path, rounds: u8) -> Result<()> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let folder = TempDir::new()?;
    let model = Model::default();
    model.script(Rule { name: None, when: Filter::default(), replies: [Reply::text("Done.")].into(), repeat: true });
    let launcher = Launcher::new(dsh, &folder.path().join("home"), Some(&runtime.block_on(model.listen())?))?;
    runtime.block_on(launcher.install("web", tarball))?;
    fs::write(folder.path().join("flow.yaml"), "steps: { ask: { kind: agent, tools: [], text: Say it } }")?;

    let round = || {
        let mut command = Command::new(program);
        command.args(["run", "flow.yaml"]).current_dir(&folder);
        command.envs(&launcher.env).env_remove("TURNWISE_HOME").env("TURNWISE_DSH", dsh);
        // This thread serves the model meanwhile.
        let (took, printed) =
            runtime.block_on(async { spawn_blocking(move || turnwise::time(&mut command)).await })??;
        ensure!(printed == "Done.\n", "turnwise gave a wrong result: {printed:.500}");
        Ok([took])
    };
    // The first run makes the store and DSH's `sdk` profile.
    round()?;
    let [took] = medians(rounds, round)?;
    report.table(&["From the terminal", "Time", "At most"]);
    report.row(&["One model step, with DSH's start and end", &time(took), &time(TARGET)], took <= TARGET);
    Ok(())
}
