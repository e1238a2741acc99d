//! Starts the steps that are ready, and carries out the tasks that they name.

use turnwise_flow::{Action, Fault, Step, limits, words};

use super::{
    active::{Active, Purpose},
    verdicts::Progress,
};
use crate::{
    VisitId,
    context::{Awaiter, Context},
    effect::Effect,
    history::admit,
    host::Operation,
    record::{Hold, RunState, Visit, VisitState},
    steps::{Conclusion, Outside, Task, step_of, time_limit},
    timers::Timer,
};

impl Active {
    /// Does one small piece of work. Says whether there was any.
    pub fn work(&mut self, outside: &mut Outside, cx: &mut Context) -> bool {
        // It may have been resumed since its Stop, and must not work in the copy that it is leaving.
        if self.run_stage.is_some() && !self.is_closing() {
            return false;
        }
        if let Some(id) = self.agenda.take() {
            self.attend(id, outside, cx);
            return true;
        }
        // A `concurrency` that cannot be filled fails the run at its next step.
        let width = self.width();
        if self.ledger.is_going()
            && !self.is_closing()
            && self.ledger.slots_taken() < *width.as_ref().unwrap_or(&1)
            && let Some((index, after)) = self.path.next_ready()
        {
            let (name, step) = self.unit().flow.steps.get_index(index).expect("control only names steps of its flow");
            let id =
                self.add_visit(Visit { step: name.clone(), kind: step.action.kind(), after, ..Visit::default() }, cx);
            self.ledger.set_run_state(RunState::Running, cx.now);
            match width.and_then(|_| self.check_visit_limits(id, index)) {
                Ok(()) => self.attend(id, outside, cx),
                Err(fault) => self.fail_run(id, fault, cx),
            }
            return true;
        }
        self.update_run_state(cx)
    }

    /// With nothing left to start: notes whether the run works, waits or is over. Says whether it has work after all.
    fn update_run_state(&mut self, cx: &mut Context) -> bool {
        if !matches!(self.state(), RunState::Running | RunState::Waiting) {
            self.wind_up_stopped_run(cx);
            return false;
        }
        let state = match (self.run().reason.is_some(), self.ledger.has_open_visits()) {
            (_, false) if self.is_closing() => return self.go_on_closing(cx),
            (true, false) => RunState::Error,
            (false, false) => self.set_output(),
            (false, true) if !self.ledger.has_work_under_way() => RunState::Waiting,
            (_, true) => RunState::Running,
        };
        if state.is_over() && self.will_close() {
            self.begin_closing(state);
            self.close_sub_runs(cx);
            return true;
        }
        self.ledger.set_run_state(state, cx.now);
        false
    }

    /// Gives the state that the run ends in.
    fn set_output(&mut self) -> RunState {
        match self.path.run_output(&self.ledger).map(|output| admit(|| words!(values.run_output), output)).transpose() {
            Ok(output) => {
                self.ledger.set_run_output(output);
                RunState::Done
            }
            Err(fault) => {
                self.ledger.record.run.reason = Some(fault);
                RunState::Error
            }
        }
    }

    /// These limits end a cycle that would never end.
    fn check_visit_limits(&self, id: VisitId, index: usize) -> Result<(), Fault> {
        let flow = &self.unit().flow;
        let max_steps = flow.max_steps.unwrap_or(limits::DEFAULT_MAX_STEPS);
        if self.path.length > max_steps {
            let message = words!(runs.too_many_visits, max_steps);
            return Err(Fault::new("step-budget", message));
        }
        let visits = self.path.tally(&self.ledger, id).turns();
        let calls_model = || self.ledger.record.plan.reaches(&flow.steps[index].action, Action::needs_host);
        if visits <= flow.max_turns.unwrap_or(limits::DEFAULT_MAX_TURNS) || !calls_model() {
            return Ok(());
        }
        // A loop that asks for more rounds than the default means it.
        let latest = |name: &String| self.ledger.records().iter().rfind(|record| record.visit.step == *name);
        let rounds = flow.steps.iter().filter_map(|(name, step)| match &step.action {
            Action::Loop(repeat) => match repeat.max.as_ref()?.plain() {
                Some(max) => Some(*max),
                None => latest(name)?.visit.amount(&repeat.max),
            },
            _ => None,
        });
        let max_turns = flow
            .max_turns
            .unwrap_or_else(|| rounds.max().unwrap_or(0).saturating_add(1).max(limits::DEFAULT_MAX_TURNS));
        if visits <= max_turns {
            return Ok(());
        }
        let message = words!(runs.too_many_turns, max_turns);
        Err(Fault::new("turn-budget", message))
    }

    /// What the visit waits for may have come.
    pub fn wake(&mut self, id: VisitId, cx: &mut Context) {
        // What a `wait` has asked for is out of date.
        if self.visit(id).hold == Some(Hold::Reply) {
            self.forget_lookup(id, cx);
        }
        self.agenda.add(id);
    }

    /// Takes a visit as far as it can go now. It may be called at any time.
    fn attend(&mut self, id: VisitId, outside: &mut Outside, cx: &mut Context) {
        if self.wind_up(id, cx) || !self.visit(id).state.is_open() {
            return;
        }
        if self.ledger.is_going() {
            self.ledger.end_idle(id, cx.now);
            self.let_stages_precede_sub_run(id);
            self.catch_up(id, cx);
        }
        let unit = self.ledger.unit.clone();
        let Some(step) = step_of(&unit, &self.ledger, id) else { return };
        let visit = self.visit(id);
        if self.under_way.contains_key(&id) {
            return self.rejoin(id, cx);
        }
        if !self.ledger.is_going() {
            return match visit.hold {
                _ if visit.lanes.is_some() => self.tend_lanes(id, &step, cx),
                Some(Hold::Checkpoint) => {}
                _ => self.park(id, cx),
            };
        }
        if let Some(at) = visit.work.as_ref().map(|work| work.not_before).filter(|at| *at > cx.now) {
            return self.wait_until(id, Hold::Retry { at }, at, cx);
        }
        let has_waited = matches!(visit.hold, Some(Hold::Retry { .. } | Hold::Capacity | Hold::Person { .. }));
        if has_waited || visit.state == VisitState::Interrupted {
            self.set_running(id);
        }
        self.start_over_if_undone(id, cx);
        if self.recall(id, cx) || !self.passes_when(id, &step, cx) {
            return;
        }
        self.place_files(cx);
        match self.fill_amounts(id, &step, cx) {
            Ok(true) => {}
            Ok(false) => return,
            Err(fault) => return self.fail(id, fault, None, cx),
        }
        match self.prepare(id, &step, cx) {
            Ok(Progress::Passed) => {}
            Ok(Progress::Pending) => return,
            Err(fault) => {
                return self.work_out(id, &step, fault, cx).unwrap_or_else(|fault| self.fail(id, fault, None, cx));
            }
        }
        // A turn's time counts from when it has the session, and a job's is kept by its worker.
        if !step.action.takes_session() && !step.action.runs_on_worker() {
            self.start_clock(id, &step, cx);
        }
        if let Err(fault) = self.advance(id, &step, outside, cx).or_else(|fault| self.work_out(id, &step, fault, cx)) {
            self.fail(id, fault, None, cx);
        }
    }

    /// A visit with stages or in a copy that was set aside passes its stages before it follows its sub-run again.
    pub(super) fn let_stages_precede_sub_run(&mut self, id: VisitId) {
        let visit = self.visit(id);
        if (visit.stages.is_some() || self.ledger.copy_for(id).is_some()) && visit.state == VisitState::Interrupted {
            self.forget_sub_run(id);
        }
    }

    /// The visit was woken while it has something under way.
    fn rejoin(&mut self, id: VisitId, cx: &mut Context) {
        match self.under_way.get(&id).filter(|_| self.ledger.is_going()) {
            Some(under_way) if under_way.purpose == Purpose::SubRun => {
                self.resume_sub_run(id, under_way.op.clone(), cx)
            }
            Some(_) if self.visit(id).state == VisitState::Interrupted => self.set_running(id),
            _ => {}
        }
    }

    /// Asks what became of work that an earlier engine started. Says whether there is any.
    pub(super) fn recall(&mut self, id: VisitId, cx: &mut Context) -> bool {
        let Some(op) = self.open_work(id).cloned() else { return false };
        let session = self.visit(id).session.clone();
        let has_turn = step_of(&self.ledger.unit, &self.ledger, id).is_some_and(|step| step.action.takes_session());
        // No other step's prompt may come between a turn and its continuation.
        if let Some(session) = session.as_ref().filter(|_| has_turn) {
            self.line_up(id, session, cx);
        }
        // The host goes on telling of it under its own id.
        cx.awaiters.insert(op.clone(), Awaiter::Visit(self.ledger.reference(id)));
        self.operate(id, Purpose::Recall, Operation::Recall { op, session }, cx);
        if !self.ledger.is_going() {
            self.wind_down(id, cx);
        }
        true
    }

    fn start_clock(&mut self, id: VisitId, step: &Step, cx: &mut Context) {
        if let (None, Some(limit)) = (self.visit(id).deadline, time_limit(step, self.visit(id))) {
            let deadline = cx.after(limit.millis);
            self.ledger.edit(id).deadline = Some(deadline);
            cx.timers.set(Timer::Deadline(self.ledger.reference(id)), deadline);
        }
    }

    fn advance(&mut self, id: VisitId, step: &Step, outside: &mut Outside, cx: &mut Context) -> Result<(), Fault> {
        if self.visit(id).lanes.is_some() {
            self.tend_lanes(id, step, cx);
        } else if let Some(sub_run) = self.visit(id).sub_run.clone() {
            self.await_sub_run(id, sub_run.clone());
            self.resume_sub_run(id, sub_run, cx);
        } else {
            let was_rehearsed = self.run().dry && self.rehearse(id, step, cx)?;
            if !was_rehearsed {
                let task = self.consult(id, step, cx, |kind, site| kind.begin(site, outside))?;
                self.carry_out(id, step, task, outside, cx)?;
            }
        }
        Ok(())
    }

    fn carry_out(
        &mut self,
        id: VisitId,
        step: &Step,
        task: Task,
        outside: &mut Outside,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        match task {
            Task::Conclude(conclusion) => self.conclude(id, conclusion, cx),
            Task::TakeSession => {
                if self.take_session(id, cx) {
                    self.start_clock(id, step, cx);
                    let task = self.consult(id, step, cx, |kind, site| {
                        site.has_session = true;
                        kind.begin(site, outside)
                    })?;
                    self.carry_out(id, step, task, outside, cx)?;
                }
            }
            // Switching a session's model costs nothing.
            Task::Work(operation @ Operation::Select { .. }) => self.operate(id, Purpose::Work, operation, cx),
            Task::Work(operation) => match outside.budget_refusal.clone() {
                Some(reason) => self.interrupt(id, reason, cx),
                None => {
                    self.make_folder(cx);
                    self.operate(id, Purpose::Work, operation, cx);
                }
            },
            Task::Compact(operation) => self.operate(id, Purpose::Compact, operation, cx),
            Task::LookUp(operation) => self.operate(id, Purpose::LookUp, operation, cx),
            Task::Address(address) => self.launch(id, Purpose::LookUp, |id| Effect::Address { id, address }, cx),
            Task::Exec(process) => {
                let visit = self.ledger.reference(id);
                let workplace = self.ledger.workplace(id);
                let place = self.run().place.at(workplace);
                self.make_folder(cx);
                self.launch(id, Purpose::Effect, |id| Effect::Exec { id, visit, process, place }, cx);
            }
            Task::Job { queue, process } => self.send_job(id, queue, process, time_limit(step, self.visit(id)), cx),
            Task::Fetch(request) => {
                if request.save_to.is_some() {
                    self.make_folder(cx);
                }
                self.launch(id, Purpose::Effect, |id| Effect::Fetch { id, request }, cx);
            }
            Task::File(job) => {
                if matches!(*job, turnwise_flow::effect::FileJob::Write(_)) {
                    self.make_folder(cx);
                }
                let visit = self.ledger.reference(id);
                self.launch(id, Purpose::Effect, |id| Effect::File { id, visit, job }, cx);
            }
            Task::WorkTree(job) => self.launch(id, Purpose::Effect, |id| Effect::WorkTree { id, job }, cx),
            Task::AskPerson => self.hold(id, Hold::Checkpoint),
            Task::Sleep { until } => {
                self.hold(id, Hold::Sleep { until });
                cx.timers.set(Timer::Alarm(self.ledger.reference(id)), until);
            }
            Task::Send(letter) => match outside.mail.post(letter, cx) {
                Ok(()) => self.conclude(id, Conclusion::passed(), cx),
                Err(fault) => self.conclude(id, Conclusion::setback(fault, None), cx),
            },
            Task::Listen { session, letter, lookup } => {
                self.hold(id, Hold::Reply);
                cx.followers.entry(session).or_default().insert(self.ledger.reference(id));
                if let Some(letter) = letter {
                    outside.mail.post(*letter, cx)?;
                }
                if let Some(lookup) = lookup {
                    self.operate(id, Purpose::LookUp, lookup, cx);
                }
            }
            Task::Lanes(total) => {
                self.ledger.plan_lanes(id, total)?;
                self.tend_lanes(id, step, cx);
            }
            Task::SubRun { unit, input } => self.start_sub_run(id, step, unit, input, cx),
        }
        Ok(())
    }

    /// The step could not be resolved. If that may only be for lack of effort, its expressions are worked out away from
    /// the machine, so that they stall no other run, and it is then resolved again.
    fn work_out(&mut self, id: VisitId, step: &Step, fault: Fault, cx: &mut Context) -> Result<(), Fault> {
        if !fault.is_for_lack_of_effort() {
            return Err(fault);
        }
        if let Some(earlier) = self.calculations.remove(&id) {
            return Err(earlier.err().unwrap_or(fault));
        }
        let operands = self.consult(id, step, cx, |_, site| site.operands());
        let own = step.action.calculates().then(|| step.action.clone());
        let action = Box::new(own.or_else(|| step.expressions_in_text(&operands.scope)).ok_or(fault)?);
        self.launch(id, Purpose::Calculation, |id| Effect::Calculate { id, action, operands }, cx);
        Ok(())
    }
}
