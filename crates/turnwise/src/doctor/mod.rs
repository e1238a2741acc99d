//! `turnwise doctor`: checks what runs depend on, and says what to do about each fault.

mod dsh;
mod store;

use std::env::consts::{ARCH, OS};

use console::style;

use crate::{Outcome, home, log, say, status};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a check found: that all is well, or a fault.
type Finding = Result<String, Trouble>;

struct Trouble {
    what: String,
    remedy: String,
}

fn trouble(what: impl ToString, remedy: impl ToString) -> Trouble {
    Trouble { what: what.to_string(), remedy: remedy.to_string() }
}

pub async fn check() -> Outcome {
    let home = home::turnwise()?;
    // This comes first, since it makes the folder that the log is in.
    let of_store = store::check(&home);
    let mut report = Report::default();
    report.add("Turnwise", Ok(format!("{VERSION} on {OS} {ARCH}")))?;
    for finding in of_store {
        report.add("Store", finding)?;
    }
    let program = dsh::program().await;
    let plugins = dsh::plugins(&home::dsh()?);
    let can_start_dsh = program.is_ok() && plugins.iter().all(Result::is_ok);
    report.add("DSH", program)?;
    for finding in plugins {
        report.add("Plugin", finding)?;
    }
    if can_start_dsh {
        report.add("Sandbox", dsh::sandbox().await)?;
    } else {
        say::out("- Sandbox: not checked, since that takes DSH and the plugin")?;
    }
    say::out(format!("\nThe log is {}. Send it with any report of a fault.", log::path(&home).display()))?;
    Ok(status(!report.has_fault))
}

#[derive(Default)]
struct Report {
    has_fault: bool,
}

impl Report {
    /// Prints a finding, and logs it too, so that the log tells the whole story.
    fn add(&mut self, subject: &str, finding: Finding) -> Result<(), turnwise_flow::Fault> {
        match finding {
            Ok(well) => {
                tracing::info!("{subject}: {well}");
                say::out(format!("{} {subject}: {}", style("✓").green(), say::plain(&well)))
            }
            Err(Trouble { what, remedy }) => {
                self.has_fault = true;
                tracing::warn!("{subject}: {what}");
                let text = say::indented(&format!("{subject}: {what}\n{remedy}"), "  ");
                say::out(format!("{} {}", style("✗").red(), text.trim_start()))
            }
        }
    }
}
