//! A visit lets go of what it holds: when it ends, is cancelled, or is set aside. It may be opened again.

use super::active::{Active, Purpose};
use crate::{
    VisitId,
    context::{Context, Signal},
    record::{RunState, Visit, VisitState},
    steps::step_of,
    timers::Timer,
};

impl Active {
    pub(super) fn clear_timers(&self, id: VisitId, cx: &mut Context) {
        if !cx.timers.is_empty() {
            for timer in [Timer::Deadline, Timer::Wake, Timer::Alarm, Timer::Stall, Timer::SlowCommands] {
                cx.timers.clear(&timer(self.ledger.reference(id)));
            }
        }
    }

    /// Gives up all that the visit holds, but for an operation whose answer is still to come.
    pub(super) fn release(&mut self, id: VisitId, cx: &mut Context) {
        self.clear_timers(id, cx);
        self.let_through.remove(&id);
        self.calculations.remove(&id);
        if let Some(session) = &self.visit(id).session {
            cx.unfollow(session, &self.ledger.reference(id));
        }
        if !self.under_way.contains_key(&id) {
            self.leave_gate(id, cx);
        }
        self.wake_those_winding_up(id);
    }

    pub(super) fn leave_gate(&mut self, id: VisitId, cx: &mut Context) {
        if let Some(gate) = self.gates.remove(&id) {
            cx.leave(&gate, &self.ledger.reference(id));
        }
    }

    pub(super) fn close(&mut self, id: VisitId, state: VisitState, cx: &mut Context) {
        // There may be work now, and a run that is stored as `waiting` is taken to have none.
        if self.state() == RunState::Waiting {
            self.ledger.set_run_state(RunState::Running, cx.now);
        }
        self.set_state(id, state, None);
        self.ledger.end_idle(id, cx.now);
        let visit = self.ledger.edit(id);
        visit.ended_at = Some(cx.now);
        visit.deadline = None;
        self.cancel_unfollowed_job(id, cx);
        self.note_cut_off(id);
        self.release(id, cx);
        self.path.note_closed(&self.ledger, id);
    }

    /// Sets aside a visit that cannot go on now.
    pub(super) fn park(&mut self, id: VisitId, cx: &mut Context) {
        if matches!(self.state(), RunState::Paused | RunState::Queued) {
            self.set_state(id, VisitState::Interrupted, None);
            self.ledger.edit(id).deadline = None;
            self.ledger.begin_idle(id, cx.now);
            self.note_cut_off(id);
            self.release(id, cx);
        } else {
            self.close(id, VisitState::Cancelled, cx);
        }
    }

    pub(super) fn cancel(&mut self, id: VisitId, cx: &mut Context) {
        for lane in self.open_lanes(id) {
            self.cancel(lane, cx);
        }
        self.abort(id, None, cx);
        // A paused sub-run is not being followed, and would stay paused for ever.
        let is_followed = self.under_way.get(&id).is_some_and(|under_way| under_way.purpose == Purpose::SubRun);
        if let Some(run) = self.visit(id).sub_run.clone().filter(|_| !is_followed) {
            cx.signals.push_back(Signal::Stop { run });
        }
        self.close(id, VisitState::Cancelled, cx);
    }

    /// A visit on the path is made anew by the arrivals that it gives back. A lane gets its successor here.
    pub(super) fn replace(&mut self, id: VisitId, cx: &mut Context) {
        if self.visit(id).state.is_open() {
            self.cancel(id, cx);
        }
        self.ledger.supersede(id);
        let Visit { step, parent, index, .. } = self.visit(id).clone();
        let Some(group) = parent else { return };
        self.ledger.record.run.has_replaced_lanes = true;
        let state = VisitState::Interrupted;
        let successor = Visit { step, parent, index, state, idle_since: Some(cx.now), ..Visit::default() };
        let successor = self.add_visit(successor, cx);
        let kind = step_of(&self.ledger.unit, &self.ledger, successor).map(|step| step.action.kind());
        self.ledger.edit(successor).kind = kind.unwrap_or_default();
        self.ledger.count_lanes(group);
    }

    pub(super) fn open_lanes(&self, id: VisitId) -> Vec<VisitId> {
        self.ledger.group(id).lanes.iter().copied().filter(|lane| self.visit(*lane).state.is_open()).collect()
    }

    /// A failed step's failed lanes run again; those of a step that was only cut off stay failed.
    pub(super) fn reopen(&mut self, id: VisitId, with_failed_lanes: bool) {
        let state = self.visit(id).state;
        if !self.is_decided(id) {
            self.reopen_lanes(id, with_failed_lanes || state == VisitState::Failed);
        }
        if state.is_open() && state != VisitState::Interrupted {
            return;
        }
        let error = self.ledger.edit(id).error.take();
        if let Some(ended_at) = self.ledger.edit(id).ended_at.take() {
            self.ledger.begin_idle(id, ended_at);
            if let Some(error) = error {
                self.ledger.note_attempt(id, error, ended_at);
            }
        }
        let visit = self.ledger.edit(id);
        visit.port = None;
        visit.to.clear();
        visit.decision = None;
        visit.reason = None;
        if let Some(work) = visit.work.as_mut().filter(|_| state == VisitState::Failed) {
            work.tries = 0;
            work.fallbacks = 0;
            work.compacted = false;
        }
        // A fork's visit may name a sub-run of the past run, which is not this run's to follow or to stop.
        if self.visit(id).sub_run.as_ref().is_some_and(|sub_run| !sub_run.starts_with(&self.run().id)) {
            self.ledger.edit(id).sub_run = None;
        }
        if !self.is_decided(id) {
            self.ledger.clear_output(id);
        }
        self.set_state(id, VisitState::Interrupted, None);
    }

    pub(super) fn reopen_lanes(&mut self, id: VisitId, failed_too: bool) {
        for lane in self.ledger.group(id).lanes.clone() {
            let state = self.visit(lane).state;
            if state != VisitState::Done && (failed_too || state != VisitState::Failed) {
                self.reopen(lane, false);
            }
        }
    }
}
