//! Deriving a run's state from its visits, and the rewrites that edits and retried items make to them.

use std::{collections::HashSet, sync::Arc};

use turnwise_flow::{Control, StepId};

use super::{Active, Tally};
use crate::{
    VisitId,
    context::Context,
    record::{Plan, RunRecord, Unit, Visit, VisitRecord},
};

impl Active {
    /// An arrival is pending until a visit names it in `after`, so no past decision is made again.
    pub(super) fn rebuild(&mut self) {
        let unit = self.unit.clone();
        let steps = &unit.flow.steps;
        let graph = unit.graph(&self.record.run.start);
        self.control = Control::new(graph.clone());
        self.tallies = vec![Tally::default(); steps.len()];
        (self.up, self.seen, self.groups, self.open, self.sent) = Default::default();
        (self.places, self.visited) = (0, 0);
        (self.record.run.finished, self.record.run.steps) = (0, steps.len());
        for id in 0..self.visits.len() as VisitId {
            self.enter(id);
            self.note_sent(id);
            let visit = self.visit(id);
            match steps.get_index_of(&visit.step).filter(|_| visit.is_on_path()) {
                Some(index) if visit.port.is_some() => self.publish(id, index),
                Some(index) => self.control.occupy(index),
                None => {}
            }
        }
        let only = self.record.run.only.as_ref().and_then(|only| steps.get_index_of(only));
        let wanted = |index: &usize| only.is_none_or(|only| only == *index);
        for index in graph.start().iter().copied().filter(|index| self.tallies[*index].visits == 0).filter(wanted) {
            self.control.arrive(None, index, None);
        }
        for (visit, target) in pending_arrivals(&self.visits) {
            if let Some(index) = steps.get_index_of(target).filter(wanted) {
                self.control.arrive(steps.get_index_of(&visit.step), index, Some(visit.id));
            }
        }
    }

    /// Goes on under an edited flow. Finished visits stand.
    pub(super) fn adopt(&mut self, plan: Arc<Plan>, cx: &mut Context) {
        let Some(unit) = plan.units.get(&self.record.run.unit).cloned() else { return };
        let old = std::mem::replace(&mut self.unit, unit.clone());
        for id in 0..self.visits.len() as VisitId {
            let visit = self.visit(id);
            if !visit.is_on_path() || visit.port.is_some() {
                continue;
            }
            let action = unit.flow.steps.get(&visit.step).map(|step| &step.action);
            let before = old.flow.steps.get(&visit.step).map(|step| &step.action);
            match before.zip(action) {
                Some((before, action)) if super::steps::same_task(before, action) => {
                    if before != action {
                        self.progress(id).not_before = 0;
                    }
                }
                _ => self.supersede(id, cx),
            }
        }
        keep_start(&mut self.record, &self.visits, &old, &unit);
        self.record.run.flow = unit.label.clone();
        if old.flow.budget != unit.flow.budget {
            self.record.run.budget = unit.flow.budget.clone();
        }
        (self.record.plan, self.data_changed) = (plan, true);
        for (id, to) in retarget(&self.visits, &unit) {
            self.edit(id).to = to;
        }
        self.rebuild();
    }

    fn supersede(&mut self, id: VisitId, cx: &mut Context) {
        if self.visit(id).state.is_open() {
            self.cancel(id, cx);
        }
        self.edit(id).superseded = Some(true);
    }

    /// Undoes what followed the steps whose lanes failed, and says whether there were any.
    pub(super) fn rewind_to_failed_lanes(&mut self) -> bool {
        let failed = |visit: &&Visit| self.has_lanes_to_retry(visit.id);
        let groups: HashSet<VisitId> = path(&self.visits).filter(failed).map(|visit| visit.id).collect();
        let later = downstream(&self.visits, &groups);
        for id in &later {
            self.edit(*id).superseded = Some(true);
        }
        for id in groups.difference(&later) {
            let visit = self.edit(*id);
            (visit.port, visit.to) = (None, Vec::new());
            self.reopen(*id, true);
        }
        self.rebuild();
        !groups.is_empty()
    }
}

pub(super) fn path(visits: &[VisitRecord]) -> impl DoubleEndedIterator<Item = &Visit> {
    visits.iter().map(|record| &record.visit).filter(|visit| visit.is_on_path())
}

fn pending_arrivals(visits: &[VisitRecord]) -> Vec<(&Visit, &StepId)> {
    let taken = taken_arrivals(visits);
    let all = path(visits).flat_map(|visit| visit.to.iter().map(move |target| (visit, target)));
    all.filter(|(visit, target)| !taken.contains(&(visit.id, *target))).collect()
}

fn taken_arrivals(visits: &[VisitRecord]) -> HashSet<(VisitId, &StepId)> {
    path(visits).flat_map(|visit| visit.after.iter().map(|from| (*from, &visit.step))).collect()
}

/// The visits on the path that follow from any of these.
pub(super) fn downstream(visits: &[VisitRecord], from: &HashSet<VisitId>) -> HashSet<VisitId> {
    let mut later = HashSet::new();
    for visit in path(visits) {
        if visit.after.iter().any(|earlier| from.contains(earlier) || later.contains(earlier)) {
            later.insert(visit.id);
        }
    }
    later
}

/// Where control has not moved on from a finished visit, it follows the edited links.
pub(super) fn retarget(visits: &[VisitRecord], unit: &Unit) -> Vec<(VisitId, Vec<StepId>)> {
    let pending: HashSet<VisitId> = pending_arrivals(visits).into_iter().map(|(visit, _)| visit.id).collect();
    let mut steps_seen = HashSet::new();
    let at_edge =
        |visit: &&Visit| (steps_seen.insert(visit.step.clone()) && visit.to.is_empty()) || pending.contains(&visit.id);
    let targets = |visit: &Visit| Some((visit.id, unit.flow.steps.get(&visit.step)?.ports.get(visit.port?).to_vec()));
    path(visits).rev().filter(at_edge).filter_map(targets).collect()
}

/// A run that has begun does not begin again because the flow's start was moved.
pub(super) fn keep_start(record: &mut RunRecord, visits: &[VisitRecord], old: &Unit, new: &Unit) {
    let start = |unit: &Unit| -> Vec<StepId> {
        let name = |index: &usize| unit.flow.steps.get_index(*index).map(|(name, _)| name.clone());
        unit.graph(&[]).start().iter().filter_map(name).collect()
    };
    if record.run.start.is_empty() && path(visits).any(|visit| visit.port.is_some()) && start(old) != start(new) {
        record.run.start = start(old);
    }
}
