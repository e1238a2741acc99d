//! Markdown tables, printed row by row.

use std::time::Duration;

use anyhow::Result;

pub struct Report {
    pub missed: bool,
    /// What a row's title must contain.
    pub only: String,
}

impl Report {
    pub fn wants(&self, title: &str) -> bool {
        title.contains(&self.only)
    }

    pub fn table(&self, heads: &[&str]) {
        println!("\n| {} |\n|{}", heads.join(" | "), "---|".repeat(heads.len()));
    }

    /// The last cell is the target.
    pub fn row(&mut self, cells: &[&str], met: bool) {
        self.missed |= !met;
        println!("| {}{} |", cells.join(" | "), if met { "" } else { " (missed)" });
    }
}

/// The median of each of several times. They are taken by turns, so that a slow spell hits all alike.
pub fn medians<const N: usize>(rounds: u8, mut round: impl FnMut() -> Result<[Duration; N]>) -> Result<[Duration; N]> {
    let rounds = (0..rounds).map(|_| round()).collect::<Result<Vec<_>>>()?;
    Ok(std::array::from_fn(|index| median(rounds.iter().map(|round| round[index]))))
}

pub fn median<T: Ord + Copy>(values: impl Iterator<Item = T>) -> T {
    let mut values: Vec<_> = values.collect();
    values.sort_unstable();
    values[values.len() / 2]
}

pub fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ ..0.1 => format!("{:.1} ms", seconds * 1000.0),
        seconds @ ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        seconds => format!("{seconds:.2} s"),
    }
}
