//! The life of a visit's operations: start, notices, cancellation and answer.

use turnwise_flow::{Action, Fault, Span};

use super::{Active, steps::still_at_work};
use crate::{
    Effect, Finished, Millis, OpId, Repeat, VisitId,
    answer::Answer,
    context::{Context, Owner, Signal},
    host::{End, Notice, Operation, Outcome},
    record::{Halt, Hold, Tokens, VisitState},
    retry::Class,
    timers::Timer,
};

const STALL: Millis = 30_000;
/// How long a step with no `timeout` waits for its agents' slow commands.
const SLOW_COMMANDS: Span = Span { millis: 30 * 60_000 };

/// The one thing that a visit has under way.
pub(super) struct Flight {
    pub op: OpId,
    pub purpose: Purpose,
    /// We ended it early, so its end is no fault of its own.
    cancelled: bool,
    /// Why, if the attempt is to fail for it. That it succeeded all the same wins over this.
    pub abort: Option<Fault>,
    /// Its message is in the inbox and its turn has not begun.
    queued: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// The step's own turn, subagent, model call or command.
    Main,
    /// What became of an earlier `Main`.
    Recall,
    /// Something that the step needs on its way. It has no effect that would be lost if its answer were.
    Lookup,
    /// A lookup that is worth cancelling, since it keeps a processor busy.
    Calculation,
    Compact,
    /// A command or a request.
    Effect,
    /// `op` is the sub-run's id.
    SubRun,
}

impl Active {
    pub(super) fn next_op(&mut self, id: VisitId) -> OpId {
        self.progress(id).ops += 1;
        let count = self.progress(id).ops;
        format!("turnwise-{}-{id}-{count}", self.record.run.id)
    }

    pub(super) fn take_off(&mut self, id: VisitId, op: OpId, purpose: Purpose) {
        self.flights.insert(id, Flight { op, purpose, cancelled: false, abort: None, queued: false });
    }

    pub(super) fn launch(
        &mut self,
        id: VisitId,
        purpose: Purpose,
        effect: impl FnOnce(OpId) -> Effect,
        cx: &mut Context,
    ) {
        let op = self.next_op(id);
        if purpose == Purpose::Main {
            let work = self.progress(id);
            (work.open, work.counted) = (Some(op.clone()), Default::default());
        }
        cx.owners.insert(op.clone(), Owner::Visit(self.reference(id)));
        self.take_off(id, op.clone(), purpose);
        cx.effects.push(effect(op));
    }

    pub(super) fn operate(&mut self, id: VisitId, purpose: Purpose, operation: Operation, cx: &mut Context) {
        self.launch(id, purpose, |id| Effect::Operate { id, operation }, cx);
    }

    /// Asks what became of an operation that an earlier engine started. Says whether there is one.
    pub(super) fn recall(&mut self, id: VisitId, cx: &mut Context) -> bool {
        let visit = self.visit(id);
        let Some(op) = visit.work.as_ref().and_then(|work| work.open.clone()) else { return false };
        let session = visit.session.clone();
        // No other step's prompt may come between a turn and its continuation.
        if let Some(session) = session.as_ref().filter(|_| Self::takes_session(&self.step(&self.unit, id).action)) {
            self.line_up(id, session, cx);
        }
        // The host goes on telling of it under its own id.
        cx.owners.insert(op.clone(), Owner::Visit(self.reference(id)));
        self.operate(id, Purpose::Recall, Operation::Recall { op, session }, cx);
        if !self.is_going() {
            self.wind_down(id, cx);
        }
        true
    }

    /// Has whatever the visit has under way end early.
    pub(super) fn abort(&mut self, id: VisitId, why: Option<Fault>, cx: &mut Context) {
        let open = self.visit(id).work.as_ref().and_then(|work| work.open.clone());
        let Some(flight) = self.flights.get_mut(&id) else { return };
        (flight.cancelled, flight.abort) = (true, why);
        match flight.purpose {
            Purpose::SubRun => cx.signals.push_back(Signal::Stop { run: flight.op.clone() }),
            Purpose::Recall => open.iter().for_each(|op| cx.cancel(op)),
            Purpose::Lookup | Purpose::Calculation => self.forget_lookup(id, cx),
            _ => cx.cancel(&flight.op),
        }
    }

    /// Lets the visit's model finish what it is doing, but not take up further rounds of a goal.
    pub(super) fn wind_down(&self, id: VisitId, cx: &mut Context) {
        if let Some(op) = self.visit(id).work.as_ref().and_then(|work| work.open.clone()) {
            cx.effects.push(Effect::WindDown { id: op });
        }
    }

    /// Stops listening to the visit's open model operation.
    pub(super) fn forget_open(&self, id: VisitId, cx: &mut Context) {
        if let Some(op) = self.visit(id).work.as_ref().and_then(|work| work.open.as_ref()) {
            cx.owners.remove(op);
        }
    }

    /// The host ends the visit's operation, because a budget forbids its next request.
    pub fn refuse_request(&mut self, id: VisitId, reason: Fault, cx: &mut Context) {
        self.flights.entry(id).and_modify(|flight| flight.cancelled = true);
        self.pause(reason, cx);
    }

    pub(super) fn forget_lookup(&mut self, id: VisitId, cx: &mut Context) {
        let Some(Flight { op, purpose, .. }) = self.flights.get(&id) else { return };
        match purpose {
            Purpose::Lookup => {}
            Purpose::Calculation => cx.cancel(op),
            _ => return,
        }
        cx.owners.remove(op);
        self.flights.remove(&id);
    }

    pub(super) fn land(&mut self, id: VisitId, op: &str, cx: &mut Context) -> Option<Flight> {
        self.flights.get(&id).filter(|flight| flight.op == op)?;
        cx.owners.remove(op);
        if !cx.timers.is_empty() {
            cx.timers.clear(&Timer::Stall(self.reference(id)));
            cx.timers.clear(&Timer::SlowCommands(self.reference(id)));
        }
        self.flights.remove(&id)
    }

    pub fn notice(&mut self, id: VisitId, notice: &Notice, cx: &mut Context) {
        let (reference, state) = (self.reference(id), self.visit(id).state);
        let open = self.visit(id).work.as_ref().and_then(|work| work.open.as_ref());
        match notice {
            // The compaction before a further try is not the open operation.
            Notice::Used { op, model, tokens } if open != Some(op) => return self.spend(id, model, *tokens, cx),
            Notice::Blocked { op, .. } if open != Some(op) => return,
            _ => {}
        }
        let Some(flight) = self.flights.get_mut(&id) else { return };
        match notice {
            Notice::Queued { .. } => {
                flight.queued = true;
                cx.timers.set(Timer::Stall(reference), cx.after(STALL));
            }
            Notice::Idle { .. } if flight.queued => cx.timers.set(Timer::Stall(reference), cx.after(STALL)),
            Notice::Began { .. } => {
                flight.queued = false;
                cx.timers.clear(&Timer::Stall(reference));
            }
            Notice::WaitsForCommands { waits: false, .. } => cx.timers.clear(&Timer::SlowCommands(reference)),
            Notice::WaitsForCommands { .. } => {
                // An item of an `each` is also under the time-out of the whole.
                let mut enclosing = std::iter::successors(Some(id), |id| self.visit(*id).parent);
                if enclosing.all(|id| self.visit(id).deadline.is_none()) {
                    cx.timers.set(Timer::SlowCommands(reference), cx.after(SLOW_COMMANDS.millis));
                }
            }
            Notice::GoalSet { goal, .. } => {
                let work = self.progress(id);
                work.goal = Some(goal.clone());
                work.logged = true;
            }
            Notice::Used { model, tokens, .. } => {
                self.edit(id).model.get_or_insert_with(|| model.clone());
                self.count_use(id, model, *tokens, cx);
            }
            Notice::Blocked { session, blocked: true, .. } if state == VisitState::Running => {
                self.hold(id, Hold::Person { session: session.clone() });
            }
            Notice::Blocked { blocked: false, .. } if state == VisitState::Waiting => {
                self.set_state(id, VisitState::Running, None);
            }
            _ => {}
        }
    }

    fn count_use(&mut self, id: VisitId, model: &str, tokens: Tokens, cx: &mut Context) {
        if tokens.total() > 0 {
            self.progress(id).counted.add(model, tokens, &cx.settings);
            self.spend(id, model, tokens, cx);
        }
    }

    /// Waiting behind someone else's turn is no stall: the timer is set again when the session is idle.
    pub fn stalled(&mut self, id: VisitId, cx: &mut Context) {
        if !self.visit(id).session.as_ref().is_some_and(|session| cx.busy.contains(session)) {
            let message = format!("The session was idle, but began no turn within {} s.", STALL / 1000);
            self.abort(id, Some(Fault::new("no-turn", message)), cx);
        }
    }

    pub fn commands_overdue(&mut self, id: VisitId, cx: &mut Context) {
        let message = format!("It waited {SLOW_COMMANDS} for a command of its agent. Set `timeout` to wait longer.");
        self.abort(id, Some(Fault::new("timeout", message)), cx);
    }

    pub fn timed_out(&mut self, id: VisitId, cx: &mut Context) {
        let unit = self.unit.clone();
        let limit = self.time_limit(&unit, id).map_or(String::new(), |span| format!(" after {span}"));
        let fault = Fault::new("timeout", format!("It timed out{limit}."));
        if self.visit(id).lanes.is_some() {
            return self.close_group(id, Some(fault), cx);
        }
        self.abort(id, Some(fault.clone()), cx);
        match self.visit(id).hold {
            _ if self.flights.contains_key(&id) => {}
            Some(Hold::Checkpoint) => self.fail(id, fault, None, cx),
            _ => self.fail_attempt(id, fault, None, Class::Passing, cx),
        }
    }

    pub fn finished(&mut self, id: VisitId, op: &str, finished: Finished, cx: &mut Context) {
        let Some(flight) = self.land(id, op, cx) else { return };
        let any_status = match &self.step(&self.unit, id).action {
            Action::Exec(exec) => exec.any_status,
            Action::Fetch(fetch) => fetch.any_status,
            _ => false,
        };
        match finished
            .fault
            .filter(|fault| !(any_status && matches!(fault.code.as_str(), "exit-status" | "http-status")))
        {
            None if self.takes_result(id) => self.succeed(id, finished.output.map(Into::into), cx),
            Some(_) if flight.cancelled && flight.abort.is_none() && self.visit(id).state.is_open() => {
                self.schedule(id)
            }
            Some(fault) if self.is_awaited(id) => {
                let class = match finished.repeat {
                    Repeat::AfterBackoff => Class::Passing,
                    Repeat::After(delay) => Class::RateLimit(delay),
                    Repeat::Never => Class::Lasting(Halt::InvalidRequest),
                };
                self.fail_attempt(id, flight.abort.unwrap_or(fault), finished.output.map(Into::into), class, cx);
            }
            _ => self.set_failed_output(id, finished.output.map(Into::into)),
        }
    }

    pub fn answered(&mut self, id: VisitId, op: &str, outcome: Outcome, cx: &mut Context) {
        let Some(flight) = self.land(id, op, cx) else { return };
        if flight.purpose == Purpose::Lookup {
            self.fetched.insert(id, outcome);
            return self.schedule(id);
        }
        let mut answer = Answer::default();
        if flight.purpose != Purpose::Compact {
            self.account_for(id, &outcome, cx);
            answer = self.note_progress(id, &outcome);
            if self.is_whole(id, &outcome, &answer) && self.takes_result(id) {
                return self.complete(id, &outcome, &answer, cx);
            }
        }
        match (flight.purpose, flight.abort, outcome.end) {
            _ if self.visit(id).state == VisitState::Cancelled => self.release(id, cx),
            (_, None, _) if flight.cancelled => self.schedule(id),
            (_, Some(Fault { code, message }), _) => {
                let fault = Fault::new(code, message + &still_at_work(outcome.unfinished()));
                self.fail_attempt(id, fault, None, Class::Passing, cx);
            }
            (Purpose::Compact, _, End::Completed | End::Error) => {
                let work = self.progress(id);
                (work.compact, work.compacted) = (false, true);
                self.schedule(id);
            }
            (_, _, End::Error) => self.model_failed(id, &outcome, &answer, cx),
            (_, _, End::Completed | End::MaxTokens) => self.go_on(id, &outcome, &answer, cx),
            (Purpose::Recall, ..) => self.schedule(id),
            (_, _, End::Stopped) => {
                self.interrupt(id, Fault::new("turn-stopped", "A person stopped the step's turn."), cx)
            }
            _ => self.interrupt(id, super::steering::interrupted(), cx),
        }
    }

    fn account_for(&mut self, id: VisitId, outcome: &Outcome, cx: &mut Context) {
        for (model, used) in outcome.usage.iter().flatten() {
            let counted = self.progress(id).counted.models.get(model).copied().unwrap_or_default();
            self.count_use(id, model, used.beyond(counted), cx);
        }
        if outcome.model.is_some() {
            self.edit(id).model.clone_from(&outcome.model);
        }
        self.forget_open(id, cx);
        self.progress(id).open = None;
        if self.visit(id).kind == "agent" && outcome.logged == Some(true) {
            cx.signals.extend(cx.crowded.pop_front().map(Signal::Wake));
        }
    }

    /// Whether a failure of the visit's operation is the visit's own, and not our doing.
    pub(super) fn is_awaited(&self, id: VisitId) -> bool {
        matches!(self.visit(id).state, VisitState::Running | VisitState::Waiting)
    }

    /// Work that succeeded although it was cancelled is kept, unless what it is a lane of has moved on.
    pub(super) fn takes_result(&self, id: VisitId) -> bool {
        let visit = self.visit(id);
        let moved_on = |parent| matches!(self.visit(parent).state, VisitState::Done | VisitState::Failed);
        visit.superseded.is_none() && !visit.parent.is_some_and(moved_on)
    }
}
