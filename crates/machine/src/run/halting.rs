//! The run pauses, fails or is stopped.

use turnwise_flow::{Ending, Fault, StepKind, words};

use super::active::{Active, Course, Purpose, UnderWay};
use crate::{
    Millis, SessionId, VisitId,
    context::{Context, Signal},
    host::End,
    record::{Hold, RunState, VisitState},
    steps::Conclusion,
};

impl Active {
    /// Nothing new starts, and work under way finishes.
    pub fn pause(&mut self, reason: Fault, cx: &mut Context) {
        if !self.state().is_active() || self.run().reason.is_some() {
            return;
        }
        self.ledger.set_run_state(RunState::Paused, cx.now);
        for id in self.ledger.open_visits() {
            self.forget_lookup(id, cx);
            match self.under_way.get(&id) {
                Some(under_way) if under_way.purpose == Purpose::SubRun => {
                    cx.signals.push_back(Signal::Pause { run: under_way.op.clone(), reason: reason.clone() });
                }
                Some(_) => self.wind_down(id, cx),
                None if self.visit(id).lanes.is_some() => self.agenda.add(id),
                None if self.visit(id).hold == Some(Hold::Checkpoint) => {}
                None => self.park(id, cx),
            }
        }
        self.ledger.record.run.reason = Some(reason);
    }

    /// The working time of a paused run ends with the last work that was under way.
    pub fn stop_clock_if_idle(&mut self, now: Millis) {
        let works = |id: &VisitId| self.visit(*id).state == VisitState::Running;
        if self.state() == RunState::Paused && !self.under_way.keys().any(works) {
            self.ledger.stop_clock(now);
        }
    }

    /// Pauses, and ends the work under way instead of letting it finish. A resume takes that up again.
    pub fn pause_at_once(&mut self, reason: Fault, cx: &mut Context) {
        self.pause(reason, cx);
        for id in self.ledger.open_visits() {
            let is_own_work = |under_way: &UnderWay| under_way.purpose != Purpose::SubRun;
            if self.under_way.get(&id).is_some_and(is_own_work) {
                self.abort(id, None, cx);
            }
        }
    }

    /// A visit that waits for its next try at a turn in this session, or at a subagent of it.
    pub fn next_try_in(&self, session: &SessionId) -> Option<VisitId> {
        let is_parent = self.run().place.parent_session().as_ref() == Some(session);
        self.ledger.open_visits().into_iter().find(|id| {
            let visit = self.visit(*id);
            let works_there = match visit.kind {
                StepKind::Send | StepKind::Wait => false,
                StepKind::Agent if is_parent => true,
                _ => visit.session.as_ref() == Some(session),
            };
            works_there && matches!(visit.hold, Some(Hold::Retry { .. } | Hold::Capacity))
        })
    }

    /// A person has stopped the visit's session between two tries, which counts as stopping its turn.
    pub fn stop_between_tries(&mut self, id: VisitId, cx: &mut Context) {
        self.conclude(id, Conclusion::cut_off(End::Stopped), cx);
    }

    /// The visit was cut off, which is no failure: the run pauses.
    pub(super) fn interrupt(&mut self, id: VisitId, reason: Fault, cx: &mut Context) {
        if self.run().reason.is_none() {
            self.ledger.record.run.culprit = Some(id);
        }
        self.pause(reason, cx);
        self.park(id, cx);
    }

    /// The host ends the visit's operation, because a budget forbids its next request.
    pub fn refuse_request(&mut self, id: VisitId, reason: Fault, cx: &mut Context) {
        if let Some(under_way) =
            self.under_way.get_mut(&id).filter(|under_way| matches!(under_way.course, Course::Free))
        {
            under_way.course = Course::Cancelled;
        }
        self.pause(reason, cx);
    }

    /// False once the run has failed or was stopped.
    pub(super) fn can_fail(&self) -> bool {
        self.state() == RunState::Paused || (self.state().is_active() && self.run().reason.is_none())
    }

    /// Nothing new starts, waits are withdrawn, and work under way finishes.
    pub(super) fn fail_run(&mut self, id: VisitId, fault: Fault, cx: &mut Context) {
        let reason = Fault::new(&fault.code, words!(runs.in_step, step = self.visit(id).step, fault));
        self.ledger.edit(id).error = Some(fault);
        self.close(id, VisitState::Failed, cx);
        // How a closing run ends is settled when its endings are over.
        if !self.can_fail() || self.is_closing() {
            return;
        }
        let is_held = matches!(self.state(), RunState::Paused | RunState::Queued) && self.run().working_since.is_none();
        let run = &mut self.ledger.record.run;
        let reason_for_pause = run.reason.replace(reason);
        run.culprit = Some(id);
        // It has no place in the queue now, so its endings wait until it goes on.
        if is_held && self.will_close() {
            self.begin_closing(RunState::Error);
            self.ledger.record.run.reason = reason_for_pause;
            return self.cancel_all(cx);
        }
        self.ledger.set_run_state(RunState::Running, cx.now);
        for other in self.ledger.open_visits() {
            let visit = self.visit(other);
            if visit.lanes.is_some() {
                self.agenda.add(other);
            } else if visit.state == VisitState::Running || matches!(visit.hold, Some(Hold::Person { .. })) {
                self.wind_down(other, cx);
            } else {
                self.cancel(other, cx);
            }
        }
    }

    /// Cancels all but its `finally`, which runs before the run has stopped. If the run was paused, that takes a turn
    /// in the queue.
    pub fn stop(&mut self, cx: &mut Context) {
        if self.state().is_over() || self.is_stopping() {
            return;
        }
        if !self.will_close() {
            return self.stop_at_once(cx);
        }
        self.ledger.clear_reason();
        self.ledger.set_run_output(None);
        self.begin_closing(RunState::Stopped);
        for id in self.ledger.open_visits() {
            if self.visit(id).state.is_open() && self.ledger.outermost(id).ending != Some(Ending::Finally) {
                self.cancel(id, cx);
            }
        }
        match self.state() {
            RunState::Paused | RunState::Queued => self.ledger.set_run_state(RunState::Queued, cx.now),
            _ => self.close_sub_runs(cx),
        }
    }

    pub fn stop_at_once(&mut self, cx: &mut Context) {
        if self.state().is_over() {
            return;
        }
        // Its `finally` is ended, but its copy is still recorded and given back.
        let has_finally_ahead = self.unit().flow.finally.is_some()
            && !self.ending_visits().any(|visit| visit.ending == Some(Ending::Finally));
        if self.run().isolated.is_some() && self.is_stopping() && self.ledger.is_going() && !has_finally_ahead {
            return self.cancel_all(cx);
        }
        self.ledger.record.run.closing = None;
        self.ledger.set_run_state(RunState::Stopped, cx.now);
        self.ledger.clear_reason();
        self.cancel_all(cx);
        // No ending will run in their copies now.
        for id in Vec::from_iter(self.sub_runs_in_copies.keys().copied()) {
            self.wake_those_winding_up(id);
        }
    }

    pub(super) fn cancel_all(&mut self, cx: &mut Context) {
        for id in self.ledger.open_visits() {
            // A lane has been cancelled with its step.
            if self.visit(id).state.is_open() {
                self.cancel(id, cx);
            }
        }
    }
}
