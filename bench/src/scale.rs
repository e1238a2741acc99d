//! Large jobs, each beside one a tenth of its size.

use std::{path::Path, time::Duration};

use anyhow::Result;

use crate::{
    flows::{self, Job},
    report::{Report, medians, time},
    turnwise::Turnwise,
};

/// How many times as long ten times the work may take.
const LINEAR: f64 = 12.0;
/// The same for work that should not notice, with room for noise.
const FLAT: f64 = 1.5;

pub fn measure(report: &mut Report, turnwise: &Path, rounds: u8) -> Result<()> {
    report.table(&["Job", "Command", "A tenth of it", "Full size", "Ratio", "At most"]);
    let mut row = |job: &str, command: &str, [small, large]: [Duration; 2], most: f64| {
        let ratio = large.div_duration_f64(small);
        let cells =
            [job, &format!("`{command}`"), &time(small), &time(large), &format!("{ratio:.1}"), &most.to_string()];
        report.row(&cells, ratio <= most);
    };
    let empty_stores = || anyhow::Ok([Turnwise::warm(turnwise)?, Turnwise::warm(turnwise)?]);
    let jobs = [
        ("Chain of 9,000 steps", flows::chain as fn(usize) -> Job, 9000),
        ("Fan-out of 9,000 steps", flows::fanout, 9000),
        ("`each` over 10,000 items", flows::each, 10_000),
        ("10 MB from one command to the next", flows::output, 10),
    ];
    for (title, job, size) in jobs {
        let mut stores = empty_stores()?;
        let [small, large] = [job(size / 10), job(size)];
        row(title, "run", medians(rounds, || Ok([stores[0].run(&small)?, stores[1].run(&large)?]))?, LINEAR);
        row("", "show RUN", both(&stores, "show RUN", rounds)?, LINEAR);
        if small.length() < large.length() {
            row("", "check FILE", both(&stores, "check flow.json", rounds)?, LINEAR);
        }
    }

    let commands = |runs| Turnwise::warm(turnwise)?.run(&flows::shell(1).times(runs));
    row("Batch of 5,000 commands", "run --batch", medians(rounds, || Ok([commands(500)?, commands(5000)?]))?, LINEAR);

    let mut stores = empty_stores()?;
    let fill = medians(rounds, || {
        stores = empty_stores()?;
        Ok([stores[0].run(&flows::chain(1).times(10_000))?, stores[1].run(&flows::chain(1).times(100_000))?])
    })?;
    row("Batch of 100,000 runs", "run --batch", fill, LINEAR);
    let one = flows::chain(1);
    row("With 100,000 stored runs", "run", medians(rounds, || Ok([stores[0].run(&one)?, stores[1].run(&one)?]))?, FLAT);
    for command in ["runs", "runs --status error", "show RUN"] {
        row("", command, both(&stores, command, rounds)?, FLAT);
    }
    Ok(())
}

/// Times a command on each store. `RUN` stands for its latest run.
fn both(stores: &[Turnwise; 2], command: &str, rounds: u8) -> Result<[Duration; 2]> {
    let on = |store: &Turnwise| store.time(&command.replace("RUN", &store.last_run).split(' ').collect::<Vec<_>>());
    medians(rounds, || Ok([on(&stores[0])?.0, on(&stores[1])?.0]))
}
