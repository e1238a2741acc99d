//! `turnwise doctor`: checks what runs depend on, and says what to do about each fault.

mod dsh;
mod store;

use std::env::consts::{ARCH, OS};

use console::style;

use turnwise_flow::{Words, words};

use crate::{Outcome, home, log, say, status};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// What a check found: that all is well, or a fault.
type Finding = Result<Words, Trouble>;

struct Trouble {
    what: Words,
    remedy: Words,
}

fn trouble(what: Words, remedy: Words) -> Trouble {
    Trouble { what, remedy }
}

pub async fn check() -> Outcome {
    let home = home::turnwise()?;
    // This comes first, since it makes the folder that the log is in.
    let of_store = store::check(&home);
    let mut report = Report::default();
    report.add(Words::verbatim("Turnwise"), Ok(words!(doctor.version, version = VERSION, os = OS, arch = ARCH)))?;
    for finding in of_store {
        report.add(words!(doctor.store), finding)?;
    }
    let program = dsh::program().await;
    let plugins = dsh::plugins(&home::dsh()?);
    let can_start_dsh = program.is_ok() && plugins.iter().all(Result::is_ok);
    report.add(Words::verbatim("DSH"), program)?;
    for finding in plugins {
        report.add(words!(doctor.plugin), finding)?;
    }
    if can_start_dsh {
        report.add(words!(doctor.sandbox), dsh::sandbox().await)?;
    } else {
        say::out(words!(doctor.sandbox_not_checked).local())?;
    }
    say::out(format!("\n{}", words!(doctor.log, path = log::path(&home)).local()))?;
    Ok(status(!report.has_fault))
}

#[derive(Default)]
struct Report {
    has_fault: bool,
}

impl Report {
    /// Prints a finding, and logs it too, so that the log tells the whole story.
    fn add(&mut self, subject: Words, finding: Finding) -> Result<(), turnwise_flow::Fault> {
        match finding {
            Ok(well) => {
                tracing::info!("{subject}: {well}");
                say::out(format!("{} {}", style("✓").green(), say::plain(well.within(subject).local())))
            }
            Err(Trouble { what, remedy }) => {
                self.has_fault = true;
                tracing::warn!("{subject}: {what}");
                let text = say::indented(Words::join([what.within(subject), remedy], "\n").local(), "  ");
                say::out(format!("{} {}", style("✗").red(), text.trim_start()))
            }
        }
    }
}
