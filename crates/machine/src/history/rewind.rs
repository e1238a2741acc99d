//! Which visits follow from which: what edits, forks and retried items go by.

use std::collections::HashSet;

use turnwise_flow::StepId;

use crate::{
    VisitId,
    record::{Run, Unit, Visit, VisitRecord},
};

pub(crate) fn on_path(visits: &[VisitRecord]) -> impl DoubleEndedIterator<Item = &Visit> {
    visits.iter().map(|record| &record.visit).filter(|visit| visit.is_on_path())
}

pub(crate) fn pending_arrivals(visits: &[VisitRecord]) -> Vec<(&Visit, &StepId)> {
    let taken = taken_arrivals(visits);
    let all = on_path(visits).flat_map(|visit| visit.to.iter().map(move |target| (visit, target)));
    all.filter(|(visit, target)| !taken.contains(&(visit.id, *target))).collect()
}

fn taken_arrivals(visits: &[VisitRecord]) -> HashSet<(VisitId, &StepId)> {
    on_path(visits).flat_map(|visit| visit.after.iter().map(|from| (*from, &visit.step))).collect()
}

/// The visits on the path that follow from any of these.
pub(crate) fn downstream(visits: &[VisitRecord], from: &HashSet<VisitId>) -> HashSet<VisitId> {
    let mut later = HashSet::new();
    for visit in on_path(visits) {
        if visit.after.iter().any(|earlier| from.contains(earlier) || later.contains(earlier)) {
            later.insert(visit.id);
        }
    }
    later
}

/// Where control has not moved on from a finished visit, it follows the edited links.
pub(crate) fn retarget(visits: &[VisitRecord], unit: &Unit) -> Vec<(VisitId, Vec<StepId>)> {
    let pending: HashSet<VisitId> = pending_arrivals(visits).into_iter().map(|(visit, _)| visit.id).collect();
    let mut steps_seen = HashSet::new();
    let at_edge =
        |visit: &&Visit| (steps_seen.insert(visit.step.clone()) && visit.to.is_empty()) || pending.contains(&visit.id);
    let targets = |visit: &Visit| Some((visit.id, unit.flow.steps.get(&visit.step)?.ports.get(visit.port?).to_vec()));
    on_path(visits).rev().filter(at_edge).filter_map(targets).collect()
}

/// A run that has begun does not begin again because the flow's start was moved.
pub(crate) fn kept_start(run: &Run, visits: &[VisitRecord], old: &Unit, new: &Unit) -> Vec<StepId> {
    let start = |unit: &Unit| -> Vec<StepId> {
        let name = |index: &usize| unit.flow.steps.get_index(*index).map(|(name, _)| name.clone());
        unit.graph(&[]).start().iter().filter_map(name).collect()
    };
    let has_begun = on_path(visits).any(|visit| visit.port.is_some());
    if run.start.is_empty() && has_begun && start(old) != start(new) { start(old) } else { run.start.clone() }
}
