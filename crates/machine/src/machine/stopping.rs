//! Stopping a run, whose `finally` and those of its sub-runs come first.

use turnwise_flow::Fault;

use super::Machine;
use crate::{
    RunId,
    record::{Run, RunState, VisitRef, interrupted},
    run::Active,
};

impl Machine {
    /// A person's Stop. The first lets `finally` run, and a second ends that too.
    pub(super) fn stop(&mut self, id: &RunId) -> Result<(), Fault> {
        if self.steer(id, |run, _| run.is_stopping())? {
            self.stop_at_once(id);
        } else {
            self.begin_stopping(id);
        }
        Ok(())
    }

    fn stop_at_once(&mut self, id: &RunId) {
        for id in self.family(id) {
            self.touch(&id, Active::stop_at_once);
        }
    }

    /// Cancels the run's steps and lets its `finally` run. Asking again does no harm.
    pub(super) fn begin_stopping(&mut self, id: &RunId) {
        // It has done nothing since its `finally` last ran, and its copy may be another item's by now.
        if self.awaits_new_copy(id) {
            return self.stop_at_once(id);
        }
        self.touch(id, Active::stop);
        if self.run(id).is_none_or(|run| run.state != RunState::Queued) {
            return;
        }
        let calls = self.calls_to(id);
        let works = |run: &Run| matches!(run.state, RunState::Running | RunState::Waiting);
        // A sub-run works in its caller's place in the queue, so its `finally` waits until the caller goes on.
        if !calls.iter().all(|call| self.run(&call.run).is_some_and(works)) {
            return self.touch(id, |run, cx| run.pause(interrupted(), cx));
        }
        if let Some(call) = calls.first() {
            self.touch(&call.run, |run, _| run.await_cancelled(call.visit, id.clone()));
        }
        self.abandoned.remove(id);
        self.enqueue(id, true);
    }

    /// Ends a sub-run that its caller no longer names, and lets go of it.
    pub(super) fn discard(&mut self, id: &RunId, caller: &VisitRef) {
        if self.run(id).is_some_and(|run| run.parent.as_ref() == Some(caller)) {
            self.stop_at_once(id);
            self.abandoned.insert(id.clone());
        }
    }

    /// Sees to it that a cancelled sub-run comes to its end, and that its caller hears of that.
    pub(super) fn close_sub_run(&mut self, id: &RunId, caller: &VisitRef) {
        let Some(run) = self.runs.get(id) else {
            return self.touch(&caller.run, |run, _| run.forget_sub_run(caller.visit));
        };
        if run.state() == RunState::Paused && run.is_stopping() {
            self.go_on(id, None, true);
        } else {
            self.begin_stopping(id);
        }
    }
}
