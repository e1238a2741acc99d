//! Starting and resuming a run, and taking one over from an engine that is gone.

use std::sync::Arc;

use super::active::{Active, Agenda, Course, Purpose};
use crate::{
    VisitId,
    context::{Context, Signal},
    effect::Effect,
    history::rewind::on_path,
    record::{Plan, RunState, Unit, VisitState, interrupted},
    timers::Timer,
};

impl Active {
    /// Readies a paused or finished run to be started again. `is_item` says that it is the work of one item.
    pub fn requeue(&mut self, plan: Option<&Arc<Plan>>, is_item: bool, cx: &mut Context) {
        let old = plan.and_then(|plan| self.adopt(plan)).unwrap_or_else(|| self.ledger.unit.clone());
        if self.is_closing() {
            return self.requeue_closing(&old, cx);
        }
        let undone = self.cleaned_up_after();
        self.withdraw_endings(cx);
        self.replace_from(&undone, cx);
        if is_item && self.state() == RunState::Error {
            self.rewind_item(&old, cx);
        }
        let failures = self.failures_behind_fail_steps();
        if !failures.is_empty() {
            self.go_back_to(&failures, cx);
        }
        self.ledger.set_run_state(RunState::Queued, cx.now);
        self.ledger.record.run.resumed_at = Some(cx.now);
        self.ledger.clear_reason();
        self.ledger.set_run_output(None);
        let unfinished = on_path(self.ledger.records()).filter(|visit| visit.port.is_none());
        for id in unfinished.map(|visit| visit.id).collect::<Vec<_>>() {
            if self.is_bypassed(self.visit(id)) {
                self.replace(id, cx);
            } else {
                self.take_up(id, false, cx);
            }
        }
        self.relink(&old);
    }

    /// A run that was paused while it closed goes on with that, and not with its path.
    fn requeue_closing(&mut self, old: &Unit, cx: &mut Context) {
        self.ledger.set_run_state(RunState::Queued, cx.now);
        self.ledger.clear_reason();
        let open = self.ending_visits().filter(|visit| visit.state.is_open());
        for id in open.map(|visit| visit.id).collect::<Vec<_>>() {
            self.take_up(id, false, cx);
        }
        self.relink(old);
    }

    /// Lets a queued run work.
    pub fn start(&mut self, cx: &mut Context) {
        self.ledger.set_run_state(RunState::Running, cx.now);
        for id in self.ledger.open_visits() {
            let visit = self.visit(id);
            let is_working_group = visit.lanes.is_some() && visit.state != VisitState::Interrupted;
            // A lane that was set aside waits for its group to give it a slot.
            if visit.parent.is_none() || self.under_way.contains_key(&id) || is_working_group {
                self.agenda.add(id);
            }
        }
        self.arm_deadlines(cx);
        if self.will_close() {
            self.close_sub_runs(cx);
        }
    }

    /// Nothing is behind the run's open visits any more. Only checkpoints, sleeps and jobs outlast that.
    pub fn orphan(&mut self, cx: &mut Context) {
        for (id, under_way) in std::mem::take(&mut self.under_way) {
            cx.awaiters.remove(&under_way.op);
            self.forget_open_work(id, cx);
            match (under_way.purpose, under_way.course) {
                (Purpose::Job, Course::Free) => cx.effects.push(Effect::LeaveJob { id: under_way.op }),
                (Purpose::Job | Purpose::SubRun | Purpose::LookUp | Purpose::OpenSession, _) => {}
                _ => cx.cancel(&under_way.op),
            }
            self.release(id, cx);
        }
        self.forget_run_stage(cx);
        self.agenda = Agenda::default();
        for id in self.ledger.ids() {
            if self.verdict(id).is_some() {
                self.agenda.add(id);
            }
        }
        // A run that has failed still owes its endings, so it is paused before them.
        if self.state() == RunState::Running && self.run().reason.is_some() && self.will_close() {
            for id in self.ledger.open_visits() {
                self.close(id, VisitState::Cancelled, cx);
            }
            self.begin_closing(RunState::Error);
        }
        let cut: Vec<VisitId> = self.ledger.open_visits().into_iter().filter(|id| !self.outlasts_engine(*id)).collect();
        let run = &mut self.ledger.record.run;
        // The time since its last commit may be time in which no engine ran.
        let cut_at = run.working_since.take().unwrap_or(cx.now);
        match run.state {
            RunState::Running if run.reason.is_some() => {
                self.cancel_all(cx);
                return self.ledger.set_run_state(RunState::Error, cx.now);
            }
            RunState::Running => run.culprit = cut.first().copied(),
            RunState::Waiting if !cut.is_empty() => run.culprit = cut.first().copied(),
            RunState::Paused => {}
            _ => return self.rejoin_sub_runs(),
        }
        run.reason.get_or_insert_with(interrupted);
        self.ledger.set_run_state(RunState::Paused, cx.now);
        for id in cut {
            self.ledger.begin_idle(id, cut_at);
            self.park(id, cx);
        }
        self.rejoin_sub_runs();
        for under_way in self.under_way.values() {
            cx.signals.push_back(Signal::Pause { run: under_way.op.clone(), reason: interrupted() });
        }
    }

    fn rejoin_sub_runs(&mut self) {
        if self.is_closing() && self.state() == RunState::Paused {
            self.await_cancelled_sub_runs();
        }
        for id in self.ledger.open_visits() {
            if let Some(sub_run) = self.visit(id).sub_run.clone().filter(|_| !self.is_decided(id)) {
                self.await_sub_run(id, sub_run);
            }
        }
    }

    /// Finds out whether interrupted turns and subagents finished after all.
    pub fn reconcile(&mut self, cx: &mut Context) {
        for id in self.ledger.open_visits() {
            let is_undone = self.visit(id).tracking.as_ref().is_some_and(|tracking| tracking.undone.is_some());
            if !self.under_way.contains_key(&id) && !is_undone {
                self.recall(id, cx);
            }
        }
    }

    /// The machine is about to forget the run.
    pub fn unload(&mut self, cx: &mut Context) {
        cx.timers.clear(&Timer::TimeBudget(self.run().id.clone()));
        cx.timers.clear(&Timer::Window(self.run().id.clone()));
        for id in self.ledger.open_visits() {
            self.release(id, cx);
        }
        // An answer that a visit still awaits will not reach it now.
        for (id, gate) in std::mem::take(&mut self.gates) {
            cx.leave(&gate, &self.ledger.reference(id));
        }
        for op in self.cancelling.values() {
            cx.awaiters.remove(op);
        }
        self.forget_run_stage(cx);
        let watched = cx.watched.len();
        cx.watched.retain(|visit, _| visit.run != self.run().id);
        if cx.watched.len() < watched {
            cx.left_unrecorded.insert(self.run().place.owner());
        }
    }
}
