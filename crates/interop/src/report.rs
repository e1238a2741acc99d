//! The one report of what the switch-over brought in.

use turnwise_engine::{Engine, Topic};
use turnwise_flow::Fault;

use crate::api::SwitchReport;

/// The kind of note that holds it.
const REPORT: &str = "switch-report";

pub fn report(engine: &Engine) -> Result<SwitchReport, Fault> {
    Ok(engine.notes.get(REPORT, "")?.unwrap_or_default())
}

pub fn save_report(engine: &Engine, report: &SwitchReport) -> Result<(), Fault> {
    engine.notes.put(REPORT, "", report)?;
    engine.topics.announce(Topic::Status);
    Ok(())
}
