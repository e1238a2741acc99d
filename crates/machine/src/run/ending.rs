//! How a visit ends, or is tried again.

use std::sync::Arc;

use turnwise_flow::{Action, Fault, OnError, Port, Step, Value};

use super::Active;
use crate::{
    Millis, VisitId,
    context::Context,
    record::{Attempt, Hold, RunState, VisitState},
    retry::{self, Class, FIRST_BACKOFF, Tries},
    timers::Timer,
};

const DEFAULT_ATTEMPTS: u32 = 3;

impl Active {
    pub(super) fn succeed(&mut self, id: VisitId, output: Option<Value>, cx: &mut Context) {
        self.finish(id, output, Port::Next, cx);
    }

    pub(super) fn finish(&mut self, id: VisitId, output: Option<Value>, port: Port, cx: &mut Context) {
        match output.map(|output| self.set_output(id, output)) {
            Some(Ok(())) => {}
            Some(Err(fault)) => return self.fail(id, fault, None, cx),
            None => self.clear_output(id),
        }
        let visit = self.edit(id);
        (visit.error, visit.work) = (None, None);
        self.close(id, VisitState::Done, cx);
        self.fire(id, port);
    }

    /// The attempt failed. Tries again if the policy allows, and otherwise fails the visit.
    pub(super) fn fail_attempt(
        &mut self,
        id: VisitId,
        fault: Fault,
        output: Option<Value>,
        class: Class,
        cx: &mut Context,
    ) {
        let unit = self.unit.clone();
        let step = self.step(&unit, id);
        let work = self.progress(id).clone();
        let fallback =
            retry::next_fallback(Self::fallbacks(&step, cx), work.fallbacks, self.visit(id).model.as_deref());
        let tries = Tries {
            made: work.tries,
            cap: self.cap_on_tries(&step, &fault, cx),
            backoff: step.retry.as_ref().and_then(|retry| retry.backoff).map_or(FIRST_BACKOFF, |span| span.millis),
            fallback: fallback.filter(|_| fault.code == TURN_ERROR),
            can_compact: Self::takes_session(&step.action) && !work.compacted,
        };
        match retry::decide(class, &tries) {
            Ok(next) if self.can_fail() => {
                self.note_attempt(id, fault, cx.now);
                self.edit(id).deadline = None;
                let work = self.progress(id);
                work.tries += 1;
                work.fallbacks = next.fallback.unwrap_or(work.fallbacks);
                (work.compact, work.not_before) = (next.compact, cx.after(next.delay));
                cx.timers.clear(&Timer::Deadline(self.reference(id)));
                self.reopen_lanes(id, true);
                self.schedule(id);
            }
            _ if class.is_account() && (self.in_group || self.visit(id).parent.is_some()) => {
                self.edit(id).error = Some(fault.clone());
                self.interrupt(id, Fault::new("account", format!("{fault} Mend that, then resume.")), cx);
            }
            _ => self.fail(id, fault, output, cx),
        }
    }

    pub(super) fn note_attempt(&mut self, id: VisitId, error: Fault, ended_at: Millis) {
        let visit = self.edit(id);
        let attempt = Attempt { error, model: visit.model.take(), ended_at };
        visit.attempts.get_or_insert_default().push(attempt);
    }

    fn cap_on_tries(&self, step: &Step, fault: &Fault, cx: &Context) -> u32 {
        let is_continued = Self::takes_session(&step.action) && cx.settings.auto_continue && !cx.rival_continues;
        match &step.retry {
            _ if self.record.run.dry => 0,
            Some(retry) => retry.attempts.unwrap_or(DEFAULT_ATTEMPTS).saturating_sub(1),
            None if fault.code != TURN_ERROR => 0,
            None if Self::is_bare_call(&step.action) || is_continued => {
                cx.settings.max_continues.max(step.fallback.len() as u32)
            }
            None => step.fallback.len() as u32,
        }
    }

    pub(super) fn sleep(&mut self, id: VisitId, hold: Hold, until: Millis, cx: &mut Context) {
        if self.is_going() {
            self.hold(id, hold);
            cx.timers.set(Timer::Wake(self.reference(id)), until);
        } else {
            self.park(id, cx);
        }
    }

    pub(super) fn fail(&mut self, id: VisitId, fault: Fault, output: Option<Value>, cx: &mut Context) {
        let unit = self.unit.clone();
        let step = self.step(&unit, id);
        let port = match &step.action {
            _ if self.visit(id).parent.is_some() => None,
            Action::Fail(_) => None,
            _ if !step.ports.error.is_empty() => Some(Port::Error),
            _ if step.on_error == OnError::Stop => None,
            Action::Branch(_) => Some(Port::Else),
            // Where there is an `exhausted` link, `exit` means that `until` held.
            Action::Loop(_) if !step.ports.exhausted.is_empty() => Some(Port::Exhausted),
            Action::Loop(_) => Some(Port::Exit),
            _ => Some(Port::Next),
        };
        self.set_failed_output(id, output);
        if port.is_none() && self.visit(id).parent.is_none() {
            return self.fail_run(id, fault, cx);
        }
        self.edit(id).error = Some(fault);
        self.close(id, VisitState::Failed, cx);
        if let Some(port) = port {
            self.fire(id, port);
        }
    }

    /// Nothing new starts, waits are withdrawn, and work under way finishes.
    pub(super) fn fail_run(&mut self, id: VisitId, fault: Fault, cx: &mut Context) {
        self.edit(id).error = Some(fault);
        self.close(id, VisitState::Failed, cx);
        if self.can_fail() {
            self.blame(id, cx);
        }
    }

    /// False once the run has failed or was stopped.
    fn can_fail(&self) -> bool {
        self.state() == RunState::Paused || (self.state().is_active() && self.record.run.reason.is_none())
    }

    fn blame(&mut self, id: VisitId, cx: &mut Context) {
        let visit = self.visit(id);
        let reason =
            visit.error.as_ref().map(|fault| Fault::new(&fault.code, format!("Step `{}`: {fault}", visit.step)));
        (self.record.run.reason, self.record.run.culprit) = (reason, Some(id));
        self.set_run_state(RunState::Running, cx);
        for other in self.open_visits() {
            self.withdraw_if_waiting(other, cx);
        }
    }

    /// Gives up all that the visit holds, but for an operation whose answer is still to come.
    pub(super) fn release(&mut self, id: VisitId, cx: &mut Context) {
        if !cx.timers.is_empty() {
            for timer in [Timer::Deadline, Timer::Wake, Timer::Stall, Timer::SlowCommands] {
                cx.timers.clear(&timer(self.reference(id)));
            }
        }
        self.fetched.remove(&id);
        self.results.remove(&id);
        if let Some(session) = &self.visit(id).session {
            cx.unfollow(session, &self.reference(id));
        }
        if !self.flights.contains_key(&id) {
            self.leave_gate(id, cx);
        }
    }

    pub(super) fn close(&mut self, id: VisitId, state: VisitState, cx: &mut Context) {
        // There may be work now, and a run that is stored as `waiting` is taken to have none.
        if self.state() == RunState::Waiting {
            self.set_run_state(RunState::Running, cx);
        }
        self.set_state(id, state, None);
        let visit = self.edit(id);
        (visit.ended_at, visit.deadline) = (Some(cx.now), None);
        self.release(id, cx);
        self.note_sent(id);
    }

    fn fire(&mut self, id: VisitId, port: Port) {
        let unit = self.unit.clone();
        let visit = self.visit(id);
        let Some((index, _, step)) = unit.flow.steps.get_full(&visit.step).filter(|_| visit.parent.is_none()) else {
            return;
        };
        let to = if self.record.run.only.is_some() { Vec::new() } else { step.ports.get(port).to_vec() };
        for target in to.iter().filter_map(|target| unit.flow.steps.get_index_of(target)) {
            self.control.arrive(Some(index), target, Some(id));
        }
        self.control.finish(index);
        let visit = self.edit(id);
        (visit.port, visit.to) = (Some(port), to);
        self.publish(id, index);
    }

    /// Makes a finished visit its step's latest.
    pub(super) fn publish(&mut self, id: VisitId, index: usize) {
        if self.tallies[index].latest.replace(id).is_none() {
            self.record.run.finished += 1;
        }
        let record = &self.visits[id as usize];
        let up = Arc::make_mut(&mut self.up);
        match &record.output {
            Some(output) => drop(up.insert(record.visit.step.clone(), output.clone())),
            None if up.contains_key(&record.visit.step) => drop(up.shift_remove(&record.visit.step)),
            None => {}
        }
    }
}

/// The code of a model call that the provider failed.
pub(super) const TURN_ERROR: &str = "turn-error";
