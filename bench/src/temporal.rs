//! Turnwise's chain and fan-out beside Temporal's own, whose server syncs its SQLite file as Turnwise does.

use std::{path::Path, time::Duration};

use anyhow::{Result, ensure};
use turnwise_testkit::servers::Temporal;

use crate::{
    flows,
    peer::Peer,
    report::{Report, medians, time},
    syncs::Syncs,
    turnwise::Turnwise,
};

/// Each activity is recorded by the server. Local ones run inside a workflow's task, and are recorded with it.
const KINDS_OF_STEP: [&str; 2] = ["local", "activities"];

struct Workload<'a> {
    python: &'a Path,
    name: &'a str,
    size: usize,
}

pub fn measure(report: &mut Report, turnwise: &Path, python: &Path, rounds: u8) -> Result<()> {
    // Temporal's activities would take too long at the sizes of the other peers.
    let rows = [
        ("Chain of 200, beside Temporal", Workload { python, name: "chain", size: 200 }, flows::chain(200)),
        ("Fan-out of 200, beside Temporal", Workload { python, name: "fanout", size: 200 }, flows::fanout(200)),
    ];
    if !cfg!(unix) || !rows.iter().any(|(title, ..)| report.wants(title)) {
        return Ok(());
    }
    report.table(&["Workload", "Turnwise", "Local activities", "Activities", "The server's syncs a step, for each"]);
    for (title, workload, job) in rows {
        if !report.wants(title) {
            continue;
        }
        let server = Temporal::start()?;
        let [ours, local, activities] = medians(rounds, || {
            let ours = Turnwise::warm(turnwise)?.run(&job)?;
            let [local, activities] = KINDS_OF_STEP.map(|steps| work(&mut workload.peer(&server, steps)?));
            Ok([ours, local?, activities?])
        })?;
        drop(server);
        report.row(&[title, &time(ours), &time(local), &time(activities), &workload.syncs()?], true);
    }
    Ok(())
}

impl Workload<'_> {
    fn peer(&self, server: &Temporal, steps: &str) -> Result<Peer> {
        let mut command = Syncs::command(None, self.python);
        command.env("TEMPORAL_ADDRESS", server.address()).env("STEPS", steps);
        Peer::start_in(command, "temporal", self.name, self.size)
    }

    fn syncs(&self) -> Result<String> {
        let Some(syncs) = Syncs::new()? else { return Ok(String::new()) };
        let server = Temporal::start_under(syncs.tracer())?;
        let mut cells = Vec::new();
        for steps in KINDS_OF_STEP {
            let mut peer = self.peer(&server, steps)?;
            let before = syncs.so_far()?;
            work(&mut peer)?;
            let count = syncs.so_far()? - before;
            // The server cannot be asked for its settings, but one that syncs each commit cannot do with fewer.
            ensure!(steps == "local" || self.name != "chain" || count >= self.size, "Temporal did not sync each step");
            cells.push(format!("{:.2}", count as f64 / self.size as f64));
        }
        Ok(cells.join(", "))
    }
}

fn work(peer: &mut Peer) -> Result<Duration> {
    peer.work_until("@done")
}
