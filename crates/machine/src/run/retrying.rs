//! Which visits are taken up again when a run is resumed, and whether each goes on or starts over.

use std::{
    cell::LazyCell,
    collections::{BTreeSet, HashSet},
};

use turnwise_flow::{Code, Graph, Port, StepId, StepKind};

use super::{active::Active, revisions::Change};
use crate::{
    RunId, VisitId,
    context::Context,
    history::{
        Path,
        rewind::{downstream, on_path},
    },
    record::{RunState, Unit, Visit, VisitState, interrupted},
    steps::{behaviour, step_as_of, step_of},
};

impl Active {
    /// Has a visit go on as the flow now is. If its request has changed, it is replaced.
    pub(super) fn take_up(&mut self, id: VisitId, with_failed_lanes: bool, cx: &mut Context) {
        // Its work is over, and only the stages after that are left.
        if self.is_decided(id) {
            return self.reopen(id, false);
        }
        if self.needs_clean_copy(id) {
            return self.replace(id, cx);
        }
        match self.change_for(id, cx) {
            Change::Request => return self.replace(id, cx),
            // The edit may have mended what it was waiting to try again.
            Change::Compatible => self.ledger.work(id).not_before = 0,
            Change::None => {}
        }
        self.catch_up(id, cx);
        let with_failed_lanes = with_failed_lanes || self.visit(id).state == VisitState::Failed;
        for lane in self.ledger.group(id).lanes.clone() {
            let goes_on = match self.visit(lane).state {
                VisitState::Done => false,
                VisitState::Failed => with_failed_lanes || self.change_for(lane, cx) != Change::None,
                _ => true,
            };
            if goes_on {
                self.take_up(lane, false, cx);
            }
        }
        self.reopen(id, false);
    }

    /// Whether the visit is isolated, has ended, and has to do all its work again. It then leaves its files behind too.
    fn needs_clean_copy(&self, id: VisitId) -> bool {
        let visit = self.visit(id);
        let Some(isolated) = visit.isolated.as_ref().filter(|_| !visit.state.is_open()) else { return false };
        let first_action = |revision| {
            let step = step_as_of(revision, self.unit(), &self.ledger, id)?;
            let block = step.block()?;
            let first = block.start.first().map_or(block.steps.values().next(), |first| block.steps.get(first));
            Some(first?.action.clone())
        };
        let has_new_beginning = || first_action(visit.revision) != first_action(self.revision_due(id));
        isolated.starts_over
            || isolated.is_lost
            || (visit.kind == StepKind::Block && visit.state == VisitState::Failed && has_new_beginning())
    }

    /// Whether the visit failed with no result to keep, and an edit has led its arrivals to another step.
    pub(super) fn is_bypassed(&self, visit: &Visit) -> bool {
        let has_results = visit.sub_run.is_some() || self.ledger.group(visit.id).done > 0;
        if visit.state != VisitState::Failed || has_results {
            return false;
        }
        let steps = &self.unit().flow.steps;
        if visit.after.is_empty() {
            let graph = self.unit().graph(&self.run().start);
            return steps.get_index_of(&visit.step).is_some_and(|index| !graph.start().contains(&index));
        }
        visit.after.iter().map(|earlier| self.visit(*earlier)).any(|earlier| {
            let link = steps.get(&earlier.step).zip(earlier.port);
            link.is_some_and(|(step, port)| !step.ports.get(port).contains(&visit.step))
        })
    }

    /// Takes up visits that may have ended, and the steps around them. What followed from those is undone. A run that
    /// was over is left paused, for whoever resumes it.
    pub fn go_back_to(&mut self, ids: &[VisitId], cx: &mut Context) {
        self.withdraw_endings(cx);
        let outermost: HashSet<VisitId> = ids.iter().map(|id| self.ledger.outermost(*id).id).collect();
        let mut later = Vec::from_iter(downstream(self.ledger.records(), &outermost));
        later.sort_unstable();
        for id in later {
            self.replace(id, cx);
        }
        for &id in ids {
            let around: Vec<VisitId> = self.enclosing(id).map(|visit| visit.id).collect();
            for visit in around.into_iter().rev() {
                if !self.is_replaced(visit) && (visit == id || !self.visit(visit).state.is_open()) {
                    self.take_up(visit, visit == id, cx);
                }
            }
        }
        self.path = Path::derive(&mut self.ledger);
        if self.state().is_over() {
            self.ledger.set_run_state(RunState::Paused, cx.now);
            self.ledger.record.run.reason.get_or_insert_with(interrupted);
        }
    }

    /// The visits whose lanes failed, and those with failed items in a sub-run that `can_retry` them.
    pub fn with_failed_items(&self, can_retry: impl Fn(&RunId) -> bool) -> Vec<VisitId> {
        let has_failed_below =
            |visit: &Visit| visit.failed_items.is_some() && visit.sub_run.as_ref().is_some_and(&can_retry);
        let mut found = Vec::new();
        let mut left: Vec<&Visit> = on_path(self.ledger.records()).collect();
        while let Some(visit) = left.pop() {
            if self.has_lanes_to_retry(visit) || has_failed_below(visit) {
                found.push(visit.id);
            }
            let lanes = self.ledger.group(visit.id).lanes.iter().map(|lane| self.visit(*lane));
            left.extend(lanes.filter(|lane| lane.state == VisitState::Done));
        }
        found.sort_unstable();
        found
    }

    /// Whether lanes failed or timed out where the step did not end early on the others.
    fn has_lanes_to_retry(&self, visit: &Visit) -> bool {
        let ended_early = || {
            let step = step_of(&self.ledger.unit, &self.ledger, visit.id);
            step.is_some_and(|step| behaviour(&step.action).group().is_some_and(|group| group.rule().ends_early()))
        };
        visit.lanes.is_some_and(|lanes| lanes.done < lanes.total)
            && (visit.state == VisitState::Failed || !ended_early())
    }

    /// A failed item cannot be forked, so a resume takes back those of its finished steps that no longer stand: all of
    /// them if it gave up, and else those from the first that an edit has changed. `old` is the flow that it had.
    pub(super) fn rewind_item(&mut self, old: &Unit, cx: &mut Context) {
        let has_given_up = self.has_given_up();
        // The edit reaches an unfinished step anyway, and its earlier rounds stand. So do a called flow's results.
        let unfinished = on_path(self.ledger.records()).filter(|visit| visit.port.is_none());
        let unfinished: HashSet<&StepId> = unfinished.map(|visit| &visit.step).collect();
        let is_edited = |id: &StepId| {
            let [before, now] = [old, self.unit()].map(|unit| unit.flow.steps.get(id).map(|step| &step.action));
            self.run().block.is_some() && !unfinished.contains(id) && before != now
        };
        let is_void = |visit: &&Visit| has_given_up || is_edited(&visit.step);
        let void: HashSet<VisitId> = on_path(self.ledger.records()).filter(is_void).map(|visit| visit.id).collect();
        self.replace_from(&void, cx);
    }

    /// Replaces these visits of the path, and all that followed from them.
    pub(super) fn replace_from(&mut self, void: &HashSet<VisitId>, cx: &mut Context) {
        let later = downstream(self.ledger.records(), void);
        for id in void.iter().copied().chain(later).collect::<BTreeSet<_>>() {
            self.replace(id, cx);
        }
    }

    /// Whether the run ended at a `fail` step, with no failed step to go on at. One that other steps have dealt with
    /// does not count, since they may have undone the work before it.
    pub(super) fn has_given_up(&self) -> bool {
        let ends_run =
            |visit: &Visit| visit.port.is_none() && visit.error.as_ref().is_some_and(|error| error.is(Code::Failed));
        if !on_path(self.ledger.records()).any(ends_run) {
            return false;
        }
        let failures = HashSet::from_iter(self.failures_behind_fail_steps());
        let has_acted = |id: &VisitId| {
            let visit = self.visit(*id);
            visit.skipped != Some(true)
                && !matches!(visit.kind, StepKind::Fail | StepKind::Branch | StepKind::Transform)
        };
        failures.is_empty() || downstream(self.ledger.records(), &failures).iter().any(has_acted)
    }

    /// The failed visits that led to a `fail` step. To try that step again by itself could only fail again.
    pub(super) fn failures_behind_fail_steps(&self) -> Vec<VisitId> {
        let flow = &self.unit().flow;
        let ordinary = LazyCell::new(|| Graph::through(flow, &self.run().start, |port| port != Port::Error));
        let only_handles_errors =
            |visit: &Visit| !flow.steps.get_index_of(&visit.step).is_some_and(|index| ordinary.reaches(index));
        let has_failed = |visit: &Visit| visit.state == VisitState::Failed;
        let decides = |visit: &Visit| visit.decision.is_some() || visit.skipped.is_some();
        let gives_up = |visit: &&Visit| {
            let is_fail = flow.steps.get(&visit.step).is_some_and(|step| step.action.kind() == StepKind::Fail);
            let holds_fail =
                visit.sub_run.is_some() && visit.error.as_ref().is_some_and(|error| error.is(Code::Failed));
            let has_ended_run = has_failed(visit) && visit.port.is_none() && !self.is_bypassed(visit);
            has_ended_run && (is_fail || (holds_fail && only_handles_errors(visit)))
        };
        // With each visit, whether control was bound to fail once it had come there.
        let ends = on_path(self.ledger.records()).filter(gives_up);
        let mut left: Vec<(&Visit, bool)> = ends.map(|visit| (visit, !decides(visit))).collect();
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        while let Some((visit, is_bound)) = left.pop() {
            for earlier in visit.after.iter().filter(|id| seen.insert(**id)).map(|id| self.visit(*id)) {
                let is_bound = is_bound && !decides(earlier);
                let weighs_failure = decides(earlier) && earlier.after.iter().any(|id| has_failed(self.visit(*id)));
                if has_failed(earlier) && !only_handles_errors(earlier) {
                    let is_cause = earlier.port == Some(Port::Error) || visit.kind == StepKind::Fail || decides(visit);
                    found.extend(is_cause.then_some(earlier.id));
                } else if is_bound || weighs_failure || only_handles_errors(earlier) {
                    left.push((earlier, is_bound));
                }
            }
        }
        found.sort_unstable();
        found
    }
}
