//! A visit that starts a sub-run and follows it.

use std::sync::Arc;

use turnwise_flow::{Action, Fault, Port, Step, StepKind, Value, words};

use super::active::{Active, Course, Purpose};
use crate::{
    RunId, VisitId,
    context::{Context, Signal},
    history::{LETTERS, Ledger, Surroundings},
    record::{Origin, Place, Plan, Run, RunRecord, RunState, VisitState},
    steps::{Conclusion, cached::caching_inside, step_of},
};

impl Active {
    pub(super) fn start_sub_run(&mut self, id: VisitId, step: &Step, key: String, input: Value, cx: &mut Context) {
        let plan = self.plan_for(id, step, &key);
        let is_item = self.visit(id).parent.is_some();
        let copy = self.ledger.workplace(id).copy;
        // The caller makes the session, so that its own turns and all its sub-runs' are one conversation.
        let shares_session = !is_item && copy == self.run().place.copy;
        let lacks_session = shares_session && !self.run().dry && self.run().place.session.is_none();
        if lacks_session && plan.reaches(&step.action, Action::takes_session) && self.session_for(id, cx).is_none() {
            return;
        }
        self.leave_gate(id, cx);
        self.set_running(id);

        let unit = plan.unit(&key);
        let sub_run = self.ledger.next_id(id);
        let is_block = self.visit(id).kind == StepKind::Block;
        let pins = if is_block { self.pins_inside(id).into() } else { Arc::default() };
        let caller = self.run();
        let mut place = Place {
            session: caller.place.session.clone().filter(|_| !is_item),
            caller: caller.place.parent_session(),
            earlier_session: caller.place.earlier_session.clone().filter(|_| !is_item),
            ..caller.place.clone()
        };
        place.move_to(copy);
        let run = Run {
            id: sub_run.clone(),
            flow: unit.label.clone(),
            origin: Origin::Call,
            place,
            parent: Some(self.ledger.reference(id)),
            block: is_block.then(|| self.visit(id).step.clone()),
            unit: key,
            dry: caller.dry,
            tracks: self.tracks_by_default(id),
            caching: caching_inside(id, &self.ledger, &self.path),
            budget: unit.flow.budget.clone(),
            created_at: cx.now,
            ..Run::default()
        };
        self.ledger.edit(id).sub_run = Some(sub_run.clone());
        self.await_sub_run(id, sub_run);
        let record = RunRecord { run, plan, input, output: None, pins, trigger: self.ledger.record.trigger.clone() };
        cx.signals.push_back(Signal::Spawn(Box::new(record)));
    }

    /// The run's plan. A visit that goes on as its step was before an edit adds the block that the step had then.
    fn plan_for(&self, id: VisitId, step: &Step, key: &str) -> Arc<Plan> {
        let visit = self.visit(id);
        let mut plan = self.ledger.record.plan.clone();
        if let Action::Block(block) = &step.action
            && visit.revision != self.run().revision
        {
            Arc::make_mut(&mut plan).units.insert(key.to_owned(), self.unit().earlier_block(&visit.step, block));
        }
        plan
    }

    /// What the steps of the visit's block see. `None` if an edit has removed the step.
    pub fn surroundings_of(&mut self, id: VisitId, cx: &Context) -> Option<Surroundings> {
        let unit = self.ledger.unit.clone();
        let step = step_of(&unit, &self.ledger, id)?;
        Some(self.consult(id, &step, cx, |_, site| site.surroundings()))
    }

    pub(super) fn await_sub_run(&mut self, id: VisitId, sub_run: RunId) {
        // In a dry run, what a called flow gives may be made up. A block tells so itself.
        self.ledger.has_made_up_values |= self.run().dry && self.visit(id).kind != StepKind::Block;
        self.await_answer(id, sub_run, Purpose::SubRun);
    }

    pub(super) fn resume_sub_run(&mut self, id: VisitId, run: RunId, cx: &mut Context) {
        self.leave_window(id, cx);
        self.set_running(id);
        // If it is stopped from now on, that is someone else's doing.
        if let Some(under_way) = self.under_way.get_mut(&id)
            && matches!(under_way.course, Course::Cancelled)
        {
            under_way.course = Course::Free;
        }
        let plan = self.ledger.record.plan.clone();
        cx.signals.push_back(Signal::Resume { run, plan, caller: self.ledger.reference(id) });
    }

    /// Its sub-run was deleted, so it starts another.
    pub fn sub_run_lost(&mut self, id: VisitId) {
        self.under_way.remove(&id);
        self.ledger.edit(id).sub_run = None;
        self.agenda.add(id);
    }

    /// The visit no longer follows its sub-run, as when that is over and no longer loaded.
    pub fn forget_sub_run(&mut self, id: VisitId) {
        if self.under_way.get(&id).is_some_and(|under_way| under_way.purpose == Purpose::SubRun) {
            self.under_way.remove(&id);
            self.wake_those_winding_up(id);
        }
    }

    /// Follows the state of the visit's sub-run.
    pub fn follow(&mut self, id: VisitId, sub: &Active, cx: &mut Context) {
        let run = sub.run();
        self.ledger.has_made_up_values |= sub.ledger.has_made_up_values;
        if self.visit(id).sub_run.as_ref() == Some(&run.id) {
            self.jobs.set(&mut self.ledger, id, run.jobs.clone());
            self.note_sub_run_in_copy(id, run);
            self.ledger.set_asks(id, run.checkpoints.clone(), run.questions.clone());
            if self.visit(id).failed_items != run.failed_items {
                self.ledger.edit(id).failed_items = run.failed_items;
            }
        }
        // Once this run is resumed, so is the sub-run about to be: that it is paused or stopped is old news.
        let is_open = self.visit(id).state.is_open();
        let is_resuming = match self.state() {
            // A cancelled visit still has to let go of a sub-run that has ended.
            RunState::Queued => is_open || !run.state.is_over(),
            _ => is_open && self.ledger.is_going() && self.agenda.has(id),
        };
        if is_resuming || self.under_way.get(&id).is_none_or(|under_way| under_way.op != run.id) {
            return;
        }
        let is_awaited = matches!(self.visit(id).state, VisitState::Running | VisitState::Waiting);
        if run.state == RunState::Paused && (is_awaited || self.is_closing()) {
            if self.ledger.is_going() {
                self.ledger.record.run.culprit = Some(id);
            }
            self.pause(run.reason.clone().unwrap_or_default(), cx);
        }
        let has_failed = !self.ledger.is_going() && self.state().is_active();
        match run.state {
            RunState::Waiting | RunState::Paused if is_awaited && has_failed => self.cancel(id, cx),
            RunState::Running if is_awaited => {
                self.leave_window(id, cx);
                self.set_running(id);
            }
            RunState::Waiting if is_awaited => match run.window_opens {
                Some(opens) => self.hold_for_window(id, opens, cx),
                None => {
                    self.leave_window(id, cx);
                    self.set_state(id, VisitState::Waiting, None);
                }
            },
            _ if sub.is_at_rest() => {
                self.keep_letters(id, sub);
                self.note_giving_up(id, sub);
                self.sub_run_rests(id, &sub.ledger, is_awaited, cx);
            }
            _ => {}
        }
    }

    fn note_sub_run_in_copy(&mut self, id: VisitId, run: &Run) {
        if run.place.copy.is_some() && !run.state.is_over() {
            self.sub_runs_in_copies.insert(id, run.id.clone());
        } else if self.sub_runs_in_copies.remove(&id).is_some() {
            self.wake_those_winding_up(id);
        }
    }

    /// A `wait` after a block follows a `send` inside it, when the block's run is no longer loaded.
    fn keep_letters(&mut self, id: VisitId, sub: &Active) {
        let letters = sub.path.letters_sent(None);
        if sub.run().block.is_some() && !letters.is_empty() {
            self.ledger.set_input(id, Value::object([(LETTERS, Value::object(letters))]));
        }
    }

    /// An item that has given up starts over when it is retried.
    fn note_giving_up(&mut self, id: VisitId, sub: &Active) {
        let is_isolated_item = self.visit(id).isolated.is_some() && self.visit(id).parent.is_some();
        if is_isolated_item && let Some(isolated) = &mut self.ledger.edit(id).isolated {
            isolated.starts_over = sub.state() == RunState::Error && sub.has_given_up();
        }
    }

    fn sub_run_rests(&mut self, id: VisitId, ledger: &Ledger, is_awaited: bool, cx: &mut Context) {
        let sub = &ledger.record;
        let course = self.under_way.remove(&id).map(|under_way| under_way.course);
        let fault = match (sub.run.state, course, &sub.run.reason) {
            (RunState::Done, ..) if self.takes_result(id) => {
                return self.conclude(id, Conclusion::Finish { output: sub.output.clone(), port: Port::Next }, cx);
            }
            _ if !is_awaited => return self.release(id, cx),
            (RunState::Paused, ..) => return self.park(id, cx),
            // This run stopped it, and has been resumed since.
            (_, Some(Course::Cancelled), _) => return self.agenda.add(id),
            (_, Some(Course::Aborted(fault)), _) => fault,
            (_, _, reason) if sub.run.block.is_some() => {
                reason.clone().unwrap_or_else(|| Fault::new("stopped", words!(control.block_stopped)))
            }
            (_, _, Some(reason)) => Fault::new(&reason.code, words!(runs.in_flow, flow = sub.run.unit, reason)),
            (_, _, None) => Fault::new("stopped", words!(runs.sub_run_stopped, flow = sub.run.unit)),
        };
        // A block fails with the output of its step that failed.
        let output = sub.run.culprit.filter(|_| sub.run.block.is_some()).and_then(|culprit| ledger.output(culprit));
        self.conclude(id, Conclusion::setback(fault, output.cloned()), cx);
    }
}
