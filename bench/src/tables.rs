//! A table of 100,000 rows that is read, mapped and written. Needs Linux, for GNU `time`.

use std::{fmt::Write, fs, path::Path, time::Duration};

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{
    report::{Report, time},
    turnwise::Turnwise,
};

const ROWS: usize = 100_000;
const MOST_TIME: Duration = Duration::from_secs(2);
const MOST_MEGABYTES: f64 = 300.0;

pub fn measure(report: &mut Report, turnwise: &Path, rounds: u8) -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Ok(());
    }
    report.table(&["100,000 rows of 5 columns", "Time", "Peak memory", "At most"]);
    let each = json!({
        "kind": "each",
        "items": "last.rows",
        "do": { "kind": "transform", "expr": r#"{"total": item.count | int * 3}"# },
    });
    let transform =
        json!({ "kind": "transform", "expr": r#"{"rows": last.rows | rejectattr("count", "eq", "0") | list}"# });
    let mapped = format!("{},{}", row(ROWS - 1), (ROWS - 1) % 10 * 3);
    for (title, step, format, rows, last_row) in [
        ("CSV, a `transform` that filters, CSV", &transform, "csv", ROWS / 10 * 9, row(ROWS - 1)),
        ("CSV, an `each` that adds a column, CSV", &each, "csv", ROWS, mapped.clone()),
        ("xlsx, the same `each`, xlsx", &each, "xlsx", ROWS, mapped),
    ] {
        if !report.wants(title) {
            continue;
        }
        let (from, to) = (format!("in.{format}"), format!("out.{format}"));
        let mut measured = Vec::new();
        for _ in 0..rounds {
            let store = Turnwise::warm(turnwise)?;
            fs::write(store.path("table.csv"), table()?)?;
            run(&store, "table.csv", None, &from)?;
            measured.push(run(&store, &from, Some(step), &to)?);
            run(&store, &to, None, "result.csv")?;
            let result = fs::read_to_string(store.path("result.csv"))?;
            ensure!(result.lines().count() == rows + 1 && result.lines().last() == Some(&last_row), "a wrong table");
        }
        measured.sort();
        let (took, bytes) = measured[measured.len() / 2];
        let megabytes = bytes as f64 / 1e6;
        let most = format!("{}, {MOST_MEGABYTES} MB", time(MOST_TIME));
        let cells = [title, &time(took), &format!("{megabytes:.0} MB"), &most];
        report.row(&cells, took <= MOST_TIME && megabytes <= MOST_MEGABYTES);
    }
    Ok(())
}

fn row(index: usize) -> String {
    format!(
        "{index:07},Customer {index},2024-03-{:02},{},\"Order {index} came late, and its box was open\"",
        index % 28 + 1,
        index % 10
    )
}

fn table() -> Result<String> {
    let mut text = "id,name,date,count,note\n".to_owned();
    for index in 0..ROWS {
        writeln!(text, "{}", row(index))?;
    }
    Ok(text)
}

/// Reads one file and writes another, with a step between them. Gives the time and the peak memory.
fn run(store: &Turnwise, from: &str, step: Option<&Value>, to: &str) -> Result<(Duration, u64)> {
    let read = json!({ "kind": "read", "path": from });
    let write = json!({ "kind": "write", "path": to, "rows": "last.rows" });
    let steps: Vec<&Value> = [Some(&read), step, Some(&write)].into_iter().flatten().collect();
    fs::write(store.path("table.json"), json!({ "steps": steps }).to_string())?;
    store.time_and_memory(&["run", "table.json"])
}
