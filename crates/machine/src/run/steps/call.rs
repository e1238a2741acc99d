//! `call`: a visit that follows its sub-run.

use std::sync::Arc;

use turnwise_flow::{Action, Call, Fault, Port, Value, template, value::Fields};

use crate::{
    VisitId,
    context::{Context, Signal},
    record::{Origin, Place, Run, RunRecord, RunState, VisitState},
    retry::Class,
    run::{Active, flight::Purpose},
};

impl Active {
    pub(super) fn call_inputs(&mut self, id: VisitId, call: &Call) -> Result<Fields, Fault> {
        let given = match &call.inputs {
            Some(inputs) => {
                let mapped = template::mappings(inputs, &self.scope(id))?;
                self.flag_missing(id, mapped.missing);
                mapped.values
            }
            None => Arc::unwrap_or_clone(self.record.input.fields()?.unwrap_or_default()),
        };
        self.set_input(
            id,
            Value::object([("flow", call.flow.as_str().into()), ("inputs", Value::object(given.clone()))]),
        );
        Ok(given)
    }

    pub(super) fn call(&mut self, id: VisitId, action: &Action, call: &Call, cx: &mut Context) -> Result<(), Fault> {
        let same_flow = self.given(id, "flow")? == Some(call.flow.as_str().into());
        if let Some(sub_run) = self.visit(id).sub_run.clone().filter(|_| same_flow) {
            self.take_off(id, sub_run, Purpose::SubRun);
            self.resume_sub_run(id, cx);
            return Ok(());
        }
        let plan = self.record.plan.clone();
        let unknown = || Fault::new("unknown-flow", format!("The run does not have the flow `{}`.", call.flow));
        let unit = plan.units.get(&call.flow).ok_or_else(unknown)?;
        let is_item = self.visit(id).parent.is_some();
        // The caller makes the session, so that its own turns and all its sub-runs' are one conversation.
        if !is_item
            && !self.record.run.dry
            && self.record.run.place.session.is_none()
            && plan.reaches(action, Self::takes_session)
        {
            if self.open_session(id, cx)?.is_none() {
                return Ok(());
            }
            self.set_state(id, VisitState::Running, None);
        }
        self.leave_gate(id, cx);
        let given = self.call_inputs(id, call)?;
        let input = template::check_passed_inputs(&unit.flow.inputs, given)?;

        self.progress(id).ops += 1;
        let count = self.progress(id).ops;
        let caller = &self.record.run;
        let run = Run {
            id: format!("{}-{id}-{count}", caller.id),
            flow: unit.label.clone(),
            origin: Origin::Call,
            place: Place {
                session: caller.place.session.clone().filter(|_| !is_item),
                caller: self.parent_session(),
                ..caller.place.clone()
            },
            parent: Some(self.reference(id)),
            unit: call.flow.clone(),
            dry: caller.dry,
            budget: unit.flow.budget.clone(),
            created_at: cx.now,
            ..Run::default()
        };
        self.edit(id).sub_run = Some(run.id.clone());
        self.take_off(id, run.id.clone(), Purpose::SubRun);
        cx.signals.push_back(Signal::Spawn(Box::new(RunRecord {
            run,
            plan,
            input,
            output: None,
            pins: Arc::default(),
        })));
        Ok(())
    }

    pub(super) fn resume_sub_run(&mut self, id: VisitId, cx: &mut Context) {
        if let Some(run) = self.visit(id).sub_run.clone() {
            self.set_state(id, VisitState::Running, None);
            cx.signals.push_back(Signal::Resume { run, plan: self.record.plan.clone(), caller: self.reference(id) });
        }
    }

    /// Its sub-run was deleted, so it starts another.
    pub fn sub_run_lost(&mut self, id: VisitId) {
        self.flights.remove(&id);
        self.edit(id).sub_run = None;
        self.schedule(id);
    }

    /// Follows the state of the visit's sub-run.
    pub fn follow(&mut self, id: VisitId, sub: &Active, cx: &mut Context) {
        let run = &sub.record.run;
        if self.visit(id).sub_run.as_ref() == Some(&run.id) {
            self.set_asks(id, run.checkpoints.clone(), run.questions.clone());
            if self.visit(id).failed_items != run.failed_items {
                self.edit(id).failed_items = run.failed_items;
            }
        }
        // Once this run is resumed, so is the sub-run about to be: that it is paused or stopped is old news.
        let resuming = self.state() == RunState::Queued || (self.is_going() && self.is_pending.contains(&id));
        if resuming || self.flights.get(&id).is_none_or(|flight| flight.op != run.id) {
            return;
        }
        let awaited = self.is_awaited(id);
        if run.state == RunState::Paused && awaited {
            if self.is_going() {
                self.record.run.culprit = Some(id);
            }
            self.pause(run.reason.clone().unwrap_or_default(), cx);
        }
        let has_failed = !self.is_going() && self.state().is_active() && self.state() != RunState::Queued;
        match run.state {
            RunState::Waiting | RunState::Paused if awaited && has_failed => return self.cancel(id, cx),
            RunState::Running if awaited => return self.set_state(id, VisitState::Running, None),
            RunState::Waiting if awaited => return self.set_state(id, VisitState::Waiting, None),
            _ if !sub.is_at_rest() => return,
            _ => {}
        }
        let abort = self.flights.remove(&id).and_then(|flight| flight.abort);
        match run.state {
            RunState::Done if self.takes_result(id) => self.finish(id, sub.record.output.clone(), Port::Next, cx),
            _ if !awaited => self.release(id, cx),
            RunState::Paused => self.park(id, cx),
            _ => {
                let fault = abort.unwrap_or_else(|| match &run.reason {
                    Some(reason) => Fault::new(&reason.code, format!("In `{}`: {reason}", run.unit)),
                    None => Fault::new("stopped", format!("Its run of `{}` was stopped.", run.unit)),
                });
                self.fail_attempt(id, fault, None, Class::Passing, cx);
            }
        }
    }
}
