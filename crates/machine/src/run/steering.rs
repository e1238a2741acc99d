//! Pausing, stopping and resuming a run, and taking one over from an engine that is gone.

use std::sync::Arc;

use turnwise_flow::Fault;

use super::{Active, flight::Purpose};
use crate::{
    VisitId,
    context::{Context, Signal},
    record::{Hold, Plan, RunState, VisitState},
    timers::Timer,
};

/// Why a run is paused after a crash.
pub fn interrupted() -> Fault {
    Fault::new("interrupted", "The run was interrupted. Resume it to go on; finished steps are kept.")
}

impl Active {
    pub fn pause(&mut self, reason: Fault, cx: &mut Context) {
        if !self.state().is_active() || self.record.run.reason.is_some() {
            return;
        }
        self.set_run_state(RunState::Paused, cx);
        for id in self.open_visits() {
            self.forget_lookup(id, cx);
            match self.flights.get(&id) {
                Some(flight) if flight.purpose == Purpose::SubRun => {
                    cx.signals.push_back(Signal::Pause { run: flight.op.clone(), reason: reason.clone() });
                }
                Some(_) => self.wind_down(id, cx),
                None if self.visit(id).lanes.is_some() => self.schedule(id),
                None if self.visit(id).hold == Some(Hold::Checkpoint) => {}
                None => self.park(id, cx),
            }
        }
        self.record.run.reason = Some(reason);
    }

    /// The visit was cut off, which is no failure: the run pauses.
    pub(super) fn interrupt(&mut self, id: VisitId, reason: Fault, cx: &mut Context) {
        if self.record.run.reason.is_none() {
            self.record.run.culprit = Some(id);
        }
        self.pause(reason, cx);
        self.park(id, cx);
    }

    /// Sets aside a visit that cannot go on now.
    pub(super) fn park(&mut self, id: VisitId, cx: &mut Context) {
        if matches!(self.state(), RunState::Paused | RunState::Queued) {
            self.set_state(id, VisitState::Interrupted, None);
            self.edit(id).deadline = None;
            self.release(id, cx);
        } else {
            self.close(id, VisitState::Cancelled, cx);
        }
    }

    pub(super) fn cancel(&mut self, id: VisitId, cx: &mut Context) {
        for lane in self.lanes_of(id) {
            if self.visit(lane).state.is_open() {
                self.cancel(lane, cx);
            }
        }
        self.abort(id, None, cx);
        // A paused sub-run is not being followed, and would stay paused for ever.
        if let Some(run) = self.visit(id).sub_run.clone().filter(|_| !self.flights.contains_key(&id)) {
            cx.signals.push_back(Signal::Stop { run });
        }
        self.close(id, VisitState::Cancelled, cx);
    }

    /// For a run that has failed.
    pub(super) fn withdraw_if_waiting(&mut self, id: VisitId, cx: &mut Context) {
        let visit = self.visit(id);
        if visit.lanes.is_some() {
            self.schedule(id);
        } else if visit.state != VisitState::Running && !matches!(visit.hold, Some(Hold::Person { .. })) {
            self.cancel(id, cx);
        } else {
            self.wind_down(id, cx);
        }
    }

    pub fn stop(&mut self, cx: &mut Context) {
        if self.state().is_over() {
            return;
        }
        self.set_run_state(RunState::Stopped, cx);
        (self.record.run.reason, self.record.run.culprit) = (None, None);
        self.cancel_all(cx);
    }

    fn cancel_all(&mut self, cx: &mut Context) {
        for id in self.open_visits() {
            if self.visit(id).state.is_open() {
                self.cancel(id, cx);
            }
        }
    }

    /// Readies a paused or finished run to be started again.
    pub fn requeue(&mut self, plan: Option<Arc<Plan>>, cx: &mut Context) -> Result<(), Fault> {
        if self.state() == RunState::Done && !self.rewind_to_failed_lanes() {
            return Err(Fault::new("nothing-to-resume", "The run is done, and none of its items failed."));
        }
        if let Some(plan) = plan.filter(|plan| !Arc::ptr_eq(plan, &self.record.plan)) {
            self.adopt(plan, cx);
        }
        self.set_run_state(RunState::Queued, cx);
        (self.record.run.reason, self.record.run.culprit) = (None, None);
        self.data_changed |= self.record.output.take().is_some();
        let unfinished =
            self.visits.iter().map(|record| &record.visit).filter(|visit| visit.is_on_path() && visit.port.is_none());
        for id in unfinished.map(|visit| visit.id).collect::<Vec<_>>() {
            self.reopen(id, false);
        }
        Ok(())
    }

    /// A failed step's failed lanes run again; those of a step that was only cut off stay failed.
    pub(super) fn reopen(&mut self, id: VisitId, with_failed_lanes: bool) {
        let state = self.visit(id).state;
        self.reopen_lanes(id, with_failed_lanes || state == VisitState::Failed);
        if state.is_open() && state != VisitState::Interrupted {
            return;
        }
        let visit = self.edit(id);
        if let (Some(error), Some(ended_at)) = (visit.error.take(), visit.ended_at.take()) {
            self.note_attempt(id, error, ended_at);
        }
        let visit = self.edit(id);
        (visit.decision, visit.reason) = (None, None);
        if let Some(work) = visit.work.as_mut().filter(|_| state == VisitState::Failed) {
            (work.tries, work.fallbacks, work.compacted) = (0, 0, false);
        }
        self.clear_output(id);
        self.set_state(id, VisitState::Interrupted, None);
    }

    pub(super) fn reopen_lanes(&mut self, id: VisitId, failed_too: bool) {
        for lane in self.lanes_of(id) {
            let state = self.visit(lane).state;
            if state != VisitState::Done && (failed_too || state != VisitState::Failed) {
                self.reopen(lane, false);
            }
        }
    }

    /// Lets a queued run work.
    pub fn start(&mut self, cx: &mut Context) {
        self.set_run_state(RunState::Running, cx);
        for id in self.open_visits() {
            let visit = self.visit(id);
            // A lane that was set aside waits for its group to give it a place.
            if visit.parent.is_none()
                || self.flights.contains_key(&id)
                || visit.lanes.is_some() && !self.is_interrupted(id)
            {
                self.schedule(id);
            }
        }
        self.arm_deadlines(cx);
    }

    pub fn arm_deadlines(&self, cx: &mut Context) {
        for id in &self.open {
            if let Some(deadline) = self.visit(*id).deadline {
                cx.timers.set(Timer::Deadline(self.reference(*id)), deadline);
            }
        }
    }

    /// Nothing is behind the run's open visits any more. Only checkpoints outlast that.
    pub fn orphan(&mut self, cx: &mut Context) {
        for (id, flight) in std::mem::take(&mut self.flights) {
            cx.owners.remove(&flight.op);
            self.forget_open(id, cx);
            match flight.purpose {
                Purpose::SubRun | Purpose::Lookup => {}
                _ => cx.cancel(&flight.op),
            }
            self.release(id, cx);
        }
        self.pending.clear();
        self.is_pending.clear();
        let outlasts = |this: &Self, id| {
            let visit = this.visit(id);
            visit.state == VisitState::Waiting && matches!(visit.hold, None | Some(Hold::Checkpoint))
        };
        let cut: Vec<VisitId> = self.open_visits().into_iter().filter(|id| !outlasts(self, *id)).collect();
        let run = &mut self.record.run;
        // The time since its last commit may be time in which no engine ran.
        run.working_since = None;
        match run.state {
            RunState::Running if run.reason.is_some() => {
                self.cancel_all(cx);
                return self.set_run_state(RunState::Error, cx);
            }
            RunState::Running => run.culprit = cut.first().copied(),
            RunState::Waiting if !cut.is_empty() => run.culprit = cut.first().copied(),
            RunState::Paused => {}
            _ => return self.rejoin_sub_runs(),
        }
        run.reason.get_or_insert_with(interrupted);
        self.set_run_state(RunState::Paused, cx);
        cut.into_iter().for_each(|id| self.park(id, cx));
        self.rejoin_sub_runs();
        let reason = interrupted();
        for flight in self.flights.values() {
            cx.signals.push_back(Signal::Pause { run: flight.op.clone(), reason: reason.clone() });
        }
    }

    fn rejoin_sub_runs(&mut self) {
        for id in self.open_visits() {
            if let Some(sub_run) = self.visit(id).sub_run.clone() {
                self.take_off(id, sub_run, Purpose::SubRun);
            }
        }
    }

    /// Finds out whether interrupted turns and subagents finished after all.
    pub fn reconcile(&mut self, cx: &mut Context) {
        for id in self.open_visits() {
            if !self.flights.contains_key(&id) {
                self.recall(id, cx);
            }
        }
    }

    /// The machine is about to forget the run.
    pub fn unload(&mut self, cx: &mut Context) {
        cx.timers.clear(&Timer::TimeBudget(self.record.run.id.clone()));
        self.open_visits().into_iter().for_each(|id| self.release(id, cx));
    }
}
