//! `turnwise run` of one model step, with a real DSH that it starts and ends, and with one that is up. The model answers at once.

use std::{fs, path::Path, time::Duration};

use anyhow::{Result, ensure};
use turnwise_testkit::dsh::Web;

use crate::{
    report::{Report, medians, time},
    scripted::Scripted,
};

const TARGET: Duration = Duration::from_secs(1);
const BORROWED_TARGET: Duration = Duration::from_millis(150);
/// Runs before the timed ones in a DSH that is up, which has by then compiled its hot paths as one in use has.
const WARM_UP: u8 = 5;

pub fn measure(report: &mut Report, program: &Path, dsh: &Path, tarball: &Path, rounds: u8) -> Result<()> {
    let scripted = Scripted::install(dsh, tarball)?;
    let Scripted { runtime, model, launcher, folder } = &scripted;
    model.always_say("Done.");
    fs::write(folder.path().join("flow.yaml"), "steps: { ask: { kind: agent, tools: [], text: Say it } }")?;

    let round = |dsh_to_start: &Path| {
        let mut command = scripted.command(program);
        command.args(["run", "flow.yaml"]).current_dir(folder).env("TURNWISE_DSH", dsh_to_start);
        let (took, printed) = scripted.time(command)?;
        ensure!(printed == "Done.\n", "turnwise gave a wrong result: {printed:.500}");
        Ok([took])
    };
    // The first run makes the store, DSH's `sdk` profile and the cache of its code.
    round(dsh)?;
    let [took] = medians(rounds, || round(dsh))?;

    let web = runtime.block_on(Web::start(launcher, &["--no-open", "--port", "0"]))?;
    // With no DSH to start, a run that does not borrow fails.
    let borrowing = || round(Path::new("no-dsh-here"));
    medians(WARM_UP, borrowing)?;
    let [borrowed] = medians(rounds, borrowing)?;
    runtime.block_on(web.stop())?;

    report.table(&["From the terminal", "Time", "At most"]);
    report.row(&["One model step, with DSH's start and end", &time(took), &time(TARGET)], took <= TARGET);
    let cells = ["One model step, where DSH is up", &time(borrowed), &time(BORROWED_TARGET)];
    report.row(&cells, borrowed <= BORROWED_TARGET);
    Ok(())
}
