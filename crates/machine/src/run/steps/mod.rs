//! What each kind of step does. `perform` may be called again at any time: it looks at how far the visit has come.

mod agent;
mod calculation;
mod call;
mod checkpoint;
mod continuing;
mod data;
mod decide;
mod group;
mod letters;
mod model;
mod rehearsal;
mod session;

use std::{borrow::Cow, mem::discriminant};

pub(super) use continuing::still_at_work;
pub(super) use group::Group;
pub use rehearsal::pins_from;
use turnwise_flow::{Action, Fault, Scope, Span, Step, template};

use super::{Active, Around, flight::Purpose};
use crate::{
    Effect, VisitId,
    context::Context,
    record::{Hold, Unit, VisitState},
    timers::Timer,
};

const FETCH_TIMEOUT: Span = Span { millis: 60_000 };

impl Active {
    pub(super) fn perform(&mut self, id: VisitId, around: &mut Around, cx: &mut Context) {
        let visit = self.visit(id);
        if !visit.state.is_open() {
            return;
        }
        if let Some(purpose) = self.flights.get(&id).map(|flight| flight.purpose) {
            return self.rejoin(id, purpose, cx);
        }
        if !self.is_going() {
            match visit.hold {
                _ if visit.lanes.is_some() => self.wind_down_group(id, cx),
                Some(Hold::Checkpoint) => {}
                _ => self.park(id, cx),
            }
            return;
        }
        if let Some(at) = visit.work.as_ref().map(|work| work.not_before).filter(|at| *at > cx.now) {
            return self.sleep(id, Hold::Retry { at }, at, cx);
        }
        if self.is_interrupted(id)
            || matches!(visit.hold, Some(Hold::Retry { .. } | Hold::Capacity | Hold::Person { .. }))
        {
            self.set_state(id, VisitState::Running, None);
        }
        if self.recall(id, cx) {
            return;
        }
        let unit = self.unit.clone();
        let step = self.step(&unit, id);
        // A turn's time counts from when it has the session.
        if !Self::takes_session(&step.action) {
            self.start_clock(id, cx);
        }
        if let Err(fault) = self.act(id, &step, around, cx).or_else(|fault| self.work_out_text(id, &step, fault, cx)) {
            self.fail(id, fault, None, cx);
        }
    }

    fn act(&mut self, id: VisitId, step: &Step, around: &mut Around, cx: &mut Context) -> Result<(), Fault> {
        if self.record.run.dry && self.rehearse(id, step, cx)? {
            return Ok(());
        }
        match &step.action {
            Action::Prompt(prompt) => self.prompt(id, step, prompt, around, cx),
            Action::Model(model) => self.select_model(id, model, cx),
            Action::Command(command) => self.command(id, step, command, around, cx),
            Action::Branch(_) | Action::Loop(_) => self.test(id, step, around, cx),
            Action::Fail(fail) => Err(Fault::new("failed", self.prose(id, &fail.message, &self.scope(id))?)),
            Action::Checkpoint(checkpoint) => self.checkpoint(id, checkpoint),
            Action::Fanout(_) | Action::Each(_) => self.tend_group(id, step, cx),
            Action::Send(send) => self.send(id, send, around, cx),
            Action::Wait(wait) => self.wait(id, wait, around, cx),
            Action::Input(input) => self.input(id, input, cx),
            Action::Output(output) => self.output(id, output, cx),
            Action::Transform(_) => self.transform(id, &step.action, cx),
            Action::Exec(exec) => self.exec(id, exec, cx),
            Action::Fetch(fetch) => self.fetch(id, fetch, cx),
            Action::Agent(agent) => self.agent(id, step, agent, around, cx),
            Action::Call(call) => self.call(id, &step.action, call, cx),
        }
    }

    /// The visit was woken while it has something under way.
    fn rejoin(&mut self, id: VisitId, purpose: Purpose, cx: &mut Context) {
        match purpose {
            _ if !self.is_going() => {}
            Purpose::SubRun => self.resume_sub_run(id, cx),
            // What a `wait` has asked for may be out of date already.
            Purpose::Lookup if self.visit(id).hold == Some(Hold::Reply) => {
                self.forget_lookup(id, cx);
                self.schedule(id);
            }
            _ if self.is_interrupted(id) => self.set_state(id, VisitState::Running, None),
            _ => {}
        }
    }

    /// The step that a visit runs. For a lane or an item, that is the one inside its group.
    pub(super) fn step<'a>(&self, unit: &'a Unit, id: VisitId) -> Cow<'a, Step> {
        let visit = self.visit(id);
        let step = match visit.parent.zip(visit.index) {
            None => unit.flow.steps.get(&visit.step).map(Cow::Borrowed),
            Some((parent, index)) => match self.step(unit, parent) {
                Cow::Borrowed(group) => group::lane_step(&visit.step, group, index),
                Cow::Owned(_) => None,
            },
        };
        // Only a visit that an edit has replaced has no step, and nothing is done for it any more.
        step.unwrap_or_else(|| Cow::Owned(Action::Fail(Default::default()).into()))
    }

    pub(super) fn time_limit(&self, unit: &Unit, id: VisitId) -> Option<Span> {
        let step = self.step(unit, id);
        step.timeout.or(matches!(step.action, Action::Fetch(_)).then_some(FETCH_TIMEOUT))
    }

    fn start_clock(&mut self, id: VisitId, cx: &mut Context) {
        if let (None, Some(limit)) = (self.visit(id).deadline, self.time_limit(&self.unit, id)) {
            self.edit(id).deadline = Some(cx.after(limit.millis));
            cx.timers.set(Timer::Deadline(self.reference(id)), cx.after(limit.millis));
        }
    }

    /// Fills text that people or models read. What a dry run has no value for stays as written and is flagged.
    fn prose(&mut self, id: VisitId, text: &str, scope: &Scope) -> Result<String, Fault> {
        let filled = template::prose(text, scope)?;
        if !filled.missing.is_empty() {
            let mut missing = self.edit(id).missing.take().unwrap_or_default();
            missing.extend(filled.missing);
            missing.sort();
            missing.dedup();
            self.flag_missing(id, missing);
        }
        Ok(filled.text)
    }

    fn make_folder(&mut self, cx: &mut Context) {
        if !std::mem::replace(&mut self.has_folder, true) {
            cx.effects.push(Effect::MakeFolder { path: self.record.run.place.dir.clone() });
        }
    }
}

fn nothing_to_send() -> Fault {
    Fault::new("empty-prompt", "There is nothing to send: its text is blank.")
}

/// Whether an unfinished visit may go on under the edited step, keeping what it has done.
pub(super) fn same_task(before: &Action, after: &Action) -> bool {
    match (before, after) {
        (Action::Prompt(old), Action::Prompt(new)) => (&old.text, &old.attachments) == (&new.text, &new.attachments),
        (Action::Agent(old), Action::Agent(new)) => old.text == new.text,
        (Action::Fanout(old), Action::Fanout(new)) => old.text == new.text && old.lanes.count() == new.lanes.count(),
        (Action::Call(old), Action::Call(new)) => old.inputs == new.inputs,
        (Action::Each(old), Action::Each(new)) => {
            let kind = |each: &turnwise_flow::Each| each.body.as_ref().map(|body| discriminant(&body.action));
            old.items == new.items && kind(old) == kind(new)
        }
        (Action::Checkpoint(_) | Action::Send(_) | Action::Wait(_), _) => before == after,
        _ => discriminant(before) == discriminant(after),
    }
}
