//! The items and lanes that failed on a run's way. `collect` and `on_error` let a run be done in spite of them.

use turnwise_flow::Json;

use super::{VisitRecord, VisitState};

/// Counts them in a run's visits and in the runs that those called. An item that failed counts once, whatever
/// failed inside it, and what was made anew does not count.
pub fn failed_items(visits: &[VisitRecord]) -> usize {
    let mut counts = vec![false; visits.len()];
    let mut failed = 0;
    for (id, record) in visits.iter().enumerate() {
        let visit = &record.visit;
        counts[id] = match visit.parent {
            Some(parent) => counts[parent as usize] && visit.state == VisitState::Done,
            None => visit.is_on_path(),
        };
        if counts[id] {
            failed += failed_lanes(record) + visit.failed_items.unwrap_or(0);
        }
    }
    failed
}

fn failed_lanes(VisitRecord { visit, output, .. }: &VisitRecord) -> usize {
    let Some(lanes) = visit.lanes else { return 0 };
    // Those that the step's time-out cut off, or kept from starting, are named only in its output.
    let listed = |key: &str| output.as_deref().and_then(|output| output[key].as_array());
    let is_lost = |lane: &&Json| lane["status"] == "failed" || lane["status"] == "timeout";
    let named = listed("failed").map(Vec::len).or(listed("lanes").map(|lanes| lanes.iter().filter(is_lost).count()));
    named.filter(|_| !visit.state.is_open()).unwrap_or(lanes.failed)
}
