//! A flow's `on_failure` and `finally`.
//!
//! A run that would be over is **closing** first: how it will end is put aside in [`Closing`], and it goes on as any
//! run does, so that it can wait, pause and be resumed. But no step of its path starts. It lets what it has cancelled
//! come to an end, the endings of its sub-runs included, then visits its own endings, and then ends as it was to.

use turnwise_flow::{Ending, Fault, OnError, words};

use super::{
    active::{Active, Course, Purpose, UnderWay},
    verdicts::Progress,
};
use crate::{
    RunId, VisitId,
    context::{Context, Signal},
    record::{Closing, RunState, Verdict, Visit, VisitState},
    steps::step_of,
};

impl Active {
    /// Whether it closes before it ends. A run that never started has nothing to clean up.
    pub(super) fn will_close(&self) -> bool {
        self.run().started_at.is_some() && (self.ledger.record.plan.has_endings() || self.has_work_after_run())
    }

    pub fn is_closing(&self) -> bool {
        self.run().closing.is_some()
    }

    pub fn is_stopping(&self) -> bool {
        self.run().closing.as_ref().is_some_and(|closing| closing.state == RunState::Stopped)
    }

    pub(super) fn begin_closing(&mut self, state: RunState) {
        let run = &mut self.ledger.record.run;
        run.closing =
            Some(Closing { state, reason: run.reason.take(), culprit: run.culprit.take(), has_changes: None });
    }

    /// Awaits the sub-runs of cancelled visits, whose endings come before this run's. Gives each with its visit.
    pub(super) fn await_cancelled_sub_runs(&mut self) -> Vec<(VisitId, RunId)> {
        let visits = self.ledger.records().iter().map(|record| &record.visit);
        // One that has succeeded, and has only its stages left, has had its sub-run's result.
        let has_succeeded = |visit: &Visit| matches!(self.verdict(visit.id), Some(Verdict::Done { .. }));
        let cancelled = visits.filter(|visit| visit.state == VisitState::Cancelled && !has_succeeded(visit));
        // A fork's visit may name a sub-run of the past run.
        let own =
            |visit: &Visit| Some((visit.id, visit.sub_run.clone().filter(|run| run.starts_with(&self.run().id))?));
        let sub_runs: Vec<(VisitId, RunId)> = cancelled.filter_map(own).collect();
        for (id, run) in &sub_runs {
            self.await_cancelled(*id, run.clone());
        }
        sub_runs
    }

    /// The visit waits for its sub-run to come to rest, unless it does so already.
    pub fn await_cancelled(&mut self, id: VisitId, sub_run: RunId) {
        let awaited = UnderWay { op: sub_run, purpose: Purpose::SubRun, course: Course::Cancelled, is_queued: false };
        self.under_way.entry(id).or_insert(awaited);
    }

    pub(super) fn close_sub_runs(&mut self, cx: &mut Context) {
        for (id, run) in self.await_cancelled_sub_runs() {
            cx.signals.push_back(Signal::Close { run, caller: self.ledger.reference(id) });
        }
    }

    /// With no visit open: starts the next ending, or ends the run. Says whether there is work now.
    pub(super) fn go_on_closing(&mut self, cx: &mut Context) -> bool {
        self.ledger.set_run_state(RunState::Running, cx.now);
        let Some(Closing { state, culprit, .. }) = self.run().closing.clone().filter(|_| self.under_way.is_empty())
        else {
            return false;
        };
        let unit = self.ledger.unit.clone();
        let is_due = |ending: &Ending| {
            let is_wanted = self.run().only.is_none() && (*ending == Ending::Finally || state == RunState::Error);
            is_wanted && !self.ending_visits().any(|visit| visit.ending == Some(*ending))
        };
        let mut written = Ending::ALL.into_iter().filter_map(|ending| Some((ending, unit.flow.ending(ending)?)));
        if let Some((ending, step)) = written.find(|(ending, _)| is_due(ending)) {
            let after = culprit.map_or_else(|| self.path.results(&self.ledger), |culprit| vec![culprit]);
            let kind = step.action.kind();
            let visit = Visit { step: ending.id().clone(), kind, ending: Some(ending), after, ..Visit::default() };
            let id = self.add_visit(visit, cx);
            self.agenda.add(id);
            return true;
        }
        // An edit has linked further steps to its end in the meantime.
        if state == RunState::Done && !self.path.is_idle() {
            self.withdraw_endings(cx);
            return true;
        }
        if self.wind_up_run(cx) == Progress::Passed {
            self.finish_closing(cx);
        }
        false
    }

    /// An ending that has failed fails a run that was done, and is added to the reason of any other.
    fn finish_closing(&mut self, cx: &Context) {
        let Some(mut closing) = self.ledger.record.run.closing.take() else { return };
        let counts = |visit: &&Visit| {
            let step = step_of(&self.ledger.unit, &self.ledger, visit.id);
            visit.state == VisitState::Failed && step.is_none_or(|step| step.on_error == OnError::Stop)
        };
        for visit in self.ending_visits().filter(counts) {
            let Some(fault) = &visit.error else { continue };
            let ending = &visit.step;
            let why = &fault.message;
            closing.culprit.get_or_insert(visit.id);
            closing.reason = Some(match closing.reason {
                Some(first) => {
                    Fault::new(&first.code, words!(control.ending_failed_too, first = first.message, ending, why))
                }
                None => Fault::new(&fault.code, words!(control.ending_failed, ending, why)),
            });
        }
        if closing.state == RunState::Done && closing.reason.is_some() {
            closing.state = RunState::Error;
            self.ledger.set_run_output(None);
        }
        self.ledger.record.run.reason = closing.reason;
        self.ledger.record.run.culprit = closing.culprit;
        self.ledger.set_run_state(closing.state, cx.now);
    }

    /// The run goes on with its path, so its endings will run anew.
    pub(super) fn withdraw_endings(&mut self, cx: &mut Context) {
        self.ledger.record.run.closing = None;
        for id in self.ending_visits().map(|visit| visit.id).collect::<Vec<_>>() {
            if self.visit(id).state.is_open() {
                self.cancel(id, cx);
            }
            self.ledger.supersede(id);
        }
    }

    /// Those made since the run last went on with its path.
    pub(super) fn ending_visits(&self) -> impl Iterator<Item = &Visit> {
        let visits = self.ledger.records().iter().map(|record| &record.visit);
        visits.filter(|visit| visit.ending.is_some() && visit.superseded.is_none())
    }
}
