//! What follows from a step's [`Conclusion`]: its visit finishes, fails, or is tried again.

use turnwise_flow::{Fault, OnError, Port, Step, Value, words};

use super::{active::Active, changes::with_made_up_changes};
use crate::{
    Millis, VisitId,
    context::Context,
    record::{Hold, Verdict, VisitState, Work},
    retry::{self, FIRST_BACKOFF, NextTry, Tries},
    steps::{Conclusion, Setback, behaviour, step_of},
    timers::Timer,
};

const DEFAULT_ATTEMPTS: u32 = 3;
/// Room is also made by agents that we did not start, and nothing tells us of those.
const CAPACITY_RECHECK: Millis = 2_000;

impl Active {
    pub(super) fn conclude(&mut self, id: VisitId, conclusion: Conclusion, cx: &mut Context) {
        match conclusion {
            Conclusion::Unchanged => {}
            Conclusion::Again => self.agenda.add(id),
            Conclusion::Finish { output, port } => self.finish(id, output, port, cx),
            Conclusion::Setback(setback) => self.fail_attempt(id, setback, cx),
            Conclusion::Fail { fault, output } => self.fail(id, fault, output, cx),
            Conclusion::Interrupt(reason) => self.interrupt(id, reason, cx),
            Conclusion::Crowded => {
                let reference = self.ledger.reference(id);
                if !cx.crowded.contains(&reference) {
                    cx.crowded.push_back(reference);
                }
                self.wait_until(id, Hold::Capacity, cx.after(CAPACITY_RECHECK), cx);
            }
        }
    }

    pub(super) fn wait_until(&mut self, id: VisitId, hold: Hold, until: Millis, cx: &mut Context) {
        if self.ledger.is_going() {
            self.let_through.remove(&id);
            self.hold(id, hold);
            cx.timers.set(Timer::Wake(self.ledger.reference(id)), until);
        } else {
            self.park(id, cx);
        }
    }

    fn finish(&mut self, id: VisitId, output: Option<Value>, port: Port, cx: &mut Context) {
        let output = self.as_rehearsed(id, output);
        if let Err(fault) = self.ledger.set_output(id, output) {
            return self.fail(id, fault, None, cx);
        }
        if !self.defer(id, || Verdict::Done { port }, cx) {
            self.succeed(id, port, cx);
        }
    }

    /// In a dry run, the output of a visit that would be tracked gets `changes` here.
    fn as_rehearsed(&self, id: VisitId, output: Option<Value>) -> Option<Value> {
        if self.run().dry && self.visit(id).tracking.is_some() {
            return Some(with_made_up_changes(output.as_ref()).unwrap_or_else(Value::unreadable));
        }
        output
    }

    /// If the visit has stages, those after its work come before its verdict takes effect. Says whether it has.
    fn defer(&mut self, id: VisitId, verdict: impl FnOnce() -> Verdict, cx: &mut Context) -> bool {
        // A visit that was stopped has passed its stages, and may yet get the result of the work that they recorded.
        let was_tracked = self.visit(id).tracking.is_some() && !self.run().dry;
        if self.visit(id).stages.is_none() && !was_tracked {
            return false;
        }
        self.ledger.edit(id).deadline = None;
        self.clear_timers(id, cx);
        if self.visit(id).state == VisitState::Waiting {
            self.set_running(id);
        }
        self.put_aside(id, verdict());
        true
    }

    /// The visit has its output already.
    pub(super) fn succeed(&mut self, id: VisitId, port: Port, cx: &mut Context) {
        let visit = self.ledger.edit(id);
        visit.error = None;
        // Items that failed may be retried, and are then compared with the step that they ran.
        let has_earlier_steps = visit.work.as_ref().is_some_and(|work| !work.earlier.is_empty());
        if !has_earlier_steps || visit.lanes.is_none() {
            // If its failed items are retried, its new operations must not have the ids of its old ones.
            let may_be_retried = visit.lanes.is_some() || visit.failed_items.is_some();
            let ops = visit.work.take().map(|work| work.ops).filter(|ops| *ops > 0 && may_be_retried);
            visit.work = ops.map(|ops| Work { ops, ..Work::default() }.into());
        }
        self.close(id, VisitState::Done, cx);
        self.path.fire(&mut self.ledger, id, port);
    }

    /// Tries again if the policy allows, and otherwise fails the visit.
    fn fail_attempt(&mut self, id: VisitId, setback: Setback, cx: &mut Context) {
        let next = self.next_try(id, &setback).filter(|_| self.can_fail());
        let Setback { fault, output, class, .. } = setback;
        if let Some(next) = next {
            self.ledger.note_attempt(id, fault, cx.now);
            self.ledger.edit(id).deadline = None;
            let work = self.ledger.work(id);
            work.tries += 1;
            work.fallbacks = next.fallback.unwrap_or(work.fallbacks);
            work.compact = next.compact;
            work.not_before = cx.after(next.delay);
            cx.timers.clear(&Timer::Deadline(self.ledger.reference(id)));
            self.reopen_lanes(id, true);
            self.defer(id, || Verdict::TryAgain, cx);
            self.agenda.add(id);
        } else if class.is_account() && (self.in_group || self.visit(id).parent.is_some()) {
            // Every other item would fail in the same way.
            let reason = Fault::new("account", words!(runs.mend_and_resume, fault));
            self.ledger.edit(id).error = Some(fault);
            self.interrupt(id, reason, cx);
        } else {
            self.fail(id, fault, output, cx);
        }
    }

    fn next_try(&self, id: VisitId, Setback { class, remedies, .. }: &Setback) -> Option<NextTry> {
        let step = step_of(&self.ledger.unit, &self.ledger, id).filter(|_| !self.run().dry)?;
        let visit = self.visit(id);
        let work = visit.work.as_ref();
        let fallbacks_taken = work.map_or(0, |work| work.fallbacks);
        let retry = step.retry.as_ref();
        let tries = Tries {
            made: work.map_or(0, |work| work.tries),
            cap: retry.map_or(remedies.tries, |retry| retry.attempts.unwrap_or(DEFAULT_ATTEMPTS).saturating_sub(1)),
            backoff: retry.and_then(|retry| visit.amount(&retry.backoff)).map_or(FIRST_BACKOFF, |span| span.millis),
            fallback: retry::next_fallback(&remedies.fallbacks, fallbacks_taken, visit.model.as_deref()),
            can_compact: remedies.can_compact && !work.is_some_and(|work| work.compacted),
        };
        retry::decide(*class, &tries).ok()
    }

    pub(super) fn fail(&mut self, id: VisitId, fault: Fault, output: Option<Value>, cx: &mut Context) {
        let output = self.as_rehearsed(id, output);
        self.ledger.set_failed_output(id, output);
        if !self.defer(id, || Verdict::Failed { fault: fault.clone() }, cx) {
            self.close_as_failed(id, fault, cx);
        }
    }

    /// The visit has its output already.
    pub(super) fn close_as_failed(&mut self, id: VisitId, fault: Fault, cx: &mut Context) {
        let is_lane = self.visit(id).parent.is_some();
        let port = step_of(&self.ledger.unit, &self.ledger, id).and_then(|step| port_after_failure(&step));
        if port.is_none() && !is_lane {
            return self.fail_run(id, fault, cx);
        }
        self.ledger.edit(id).error = Some(fault);
        self.close(id, VisitState::Failed, cx);
        if let Some(port) = port {
            self.path.fire(&mut self.ledger, id, port);
        }
    }
}

/// `None` if the step's failure is the run's.
fn port_after_failure(step: &Step) -> Option<Port> {
    if !step.action.ports().contains(&Port::Error) {
        None
    } else if !step.ports.error.is_empty() {
        Some(Port::Error)
    } else {
        (step.on_error == OnError::Continue).then(|| behaviour(&step.action).carries_on_by(&step.ports))
    }
}
