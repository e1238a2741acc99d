//! The same work in Turnwise, LangGraph and DBOS, all on SQLite with `synchronous=FULL`.

use std::{path::Path, time::Duration};

use anyhow::Result;

use crate::{
    flows::{self, Job},
    peer::{PEERS, Peer},
    report::{Report, medians, time},
    syncs::Syncs,
    turnwise::Turnwise,
};

struct Workload<'a> {
    turnwise: &'a Path,
    python: &'a Path,
    /// Its name and size for the peers.
    name: &'a str,
    size: usize,
    /// The steps that all three must make, by which the syncs are divided.
    steps: usize,
    job: Job,
}

pub fn measure(report: &mut Report, turnwise: &Path, python: &Path, rounds: u8) -> Result<()> {
    report.table(&[
        "Workload",
        "Turnwise",
        "LangGraph",
        "DBOS",
        "Syncs a step, in that order",
        "Times faster",
        "Target",
    ]);
    for (title, name, size, steps, job, target) in [
        ("Chain of 1,000 transforms", "chain", 1000, 1000, flows::chain(1000), 20.0),
        ("200 runs of 10 steps", "runs", 200, 2000, flows::chain(10).times(200), 20.0),
        ("Fan-out of 500 and a join", "fanout", 500, 502, flows::fanout(500), 10.0),
        ("Loop of 1,000 rounds", "loop", 1000, 1000, flows::rounds(1000), 20.0),
        ("300 calls of a flow of 2 steps", "calls", 300, 600, flows::calls(300), 20.0),
        ("`each` over 1,000 items", "each", 1000, 1000, flows::each(1000), 20.0),
        ("100 KB along 500 steps", "value", 500, 500, flows::carried(100_000, 500), 20.0),
        ("Chain of 300 `sh -c true`", "shell", 300, 300, flows::shell(300), 2.0),
        ("Cold start to first result", "cold", 1, 1, flows::chain(1), 20.0),
    ] {
        if !report.wants(title) {
            continue;
        }
        let workload = Workload { turnwise, python, name, size, steps, job };
        let [ours, langgraph, dbos] = medians(rounds, || workload.times())?;
        let ratio = langgraph.min(dbos).div_duration_f64(ours);
        let (syncs, faster, wanted) = (workload.syncs()?, format!("{ratio:.1}"), target.to_string());
        report.row(&[title, &time(ours), &time(langgraph), &time(dbos), &syncs, &faster, &wanted], ratio >= target);
    }
    Ok(())
}

impl Workload<'_> {
    fn times(&self) -> Result<[Duration; 3]> {
        let cold = self.name == "cold";
        let ours = if cold { Turnwise::cold(self.turnwise) } else { Turnwise::warm(self.turnwise) }?.run(&self.job)?;
        let [langgraph, dbos] = PEERS.map(|name| {
            let mut peer = Peer::start(self.python, name, self.name, self.size, None)?;
            if cold { Ok(peer.start_up) } else { peer.work() }
        });
        Ok([ours, langgraph?, dbos?])
    }

    fn syncs(&self) -> Result<String> {
        let Some(syncs) = Syncs::new()?.filter(|_| self.name != "cold") else { return Ok(String::new()) };
        let mut turnwise = Turnwise::warm(self.turnwise)?;
        turnwise.syncs = Some(&syncs);
        turnwise.run(&self.job)?;
        let mut cells = vec![format!("{:.3}", syncs.so_far()? as f64 / self.steps as f64)];
        for name in PEERS {
            let mut peer = Peer::start(self.python, name, self.name, self.size, Some(&syncs))?;
            let before = syncs.so_far()?;
            peer.work()?;
            cells.push(format!("{:.2}", (syncs.so_far()? - before) as f64 / self.steps as f64));
        }
        Ok(cells.join(", "))
    }
}
