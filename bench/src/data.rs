//! What large values cost in memory and on disk. Needs Linux, for GNU `time`.

use std::path::Path;

use anyhow::Result;

use crate::{flows, report::Report, turnwise::Turnwise};

const MB: usize = 1_000_000;

pub fn measure(report: &mut Report, turnwise: &Path) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    report.table(&["Job", "Peak memory", "Stored", "At most"]);
    for (title, job, most_memory, most_stored) in [
        ("1 MB along 1,000 steps", flows::carried(MB, 1000), 60.0, 10.0),
        ("1 MB into 1,000 calls", flows::inherited(MB, 1000), 60.0, 10.0),
        // They print 200 MB, and 1.2 times that may be stored.
        ("10,000 commands that print 20 KB each", flows::printing(10_000, 20_000), 150.0, 240.0),
        ("A loop that appends 3,000 records", flows::appending(3000), 100.0, 30.0),
    ] {
        if !report.wants(title) {
            continue;
        }
        let mut store = Turnwise::cold(turnwise)?;
        let memory = store.peak_memory(&job)? as f64 / MB as f64;
        let stored = store.stored_bytes()? as f64 / MB as f64;
        let most = format!("{most_memory} MB, {most_stored} MB");
        let met = memory <= most_memory && stored <= most_stored;
        report.row(&[title, &format!("{memory:.0} MB"), &format!("{stored:.1} MB"), &most], met);
    }
    Ok(())
}
