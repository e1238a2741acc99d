//! Editing and resuming a run together with its sub-runs.

use std::sync::Arc;

use turnwise_flow::{Budget, Fault, Value, words};

use super::Machine;
use crate::{
    RunId, VisitId,
    record::{Plan, RunState, VisitRef},
};

impl Machine {
    /// The calls that lead to a run, from the innermost outwards.
    pub(super) fn calls_to(&self, id: &str) -> Vec<VisitRef> {
        let caller_of = |id: &str| self.run(id)?.parent.clone();
        std::iter::successors(caller_of(id), |call| caller_of(&call.run)).collect()
    }

    /// The outermost run that this one is part of, and its state.
    fn root_of(&self, id: &RunId) -> Result<(RunId, RunState), Fault> {
        let root = self.calls_to(id).pop().map_or_else(|| id.clone(), |call| call.run);
        // A sub-run is loaded for as long as its caller may go on with it.
        let state = self.run(&root).ok_or_else(|| left_behind(id))?.state;
        Ok((root, state))
    }

    fn check_edit(&self, root: &RunId, plan: &Arc<Plan>, at_work: bool) -> Result<(), Fault> {
        for id in self.family(root) {
            let run = &self.runs[&id];
            run.check_edit(plan, &self.key_in(&id, plan), at_work && run.state().is_active())?;
        }
        Ok(())
    }

    /// The key of the run's flow in an edited plan. That of a block follows the ids of the steps around it.
    fn key_in(&self, id: &RunId, plan: &Arc<Plan>) -> String {
        let run = &self.runs[id];
        match run.block_visit().filter(|_| !run.has_plan(plan)) {
            None => run.run().unit.clone(),
            Some(block) => {
                let outer = self.key_in(&block.run, plan);
                Plan::block_key(&outer, &self.runs[&block.run].step_id_in(block.visit, plan, &outer))
            }
        }
    }

    /// Has a run take an edited plan with no pause. It may have come to its end just before.
    pub(super) fn edit(&mut self, id: &RunId, plan: &Arc<Plan>) -> Result<(), Fault> {
        let (root, state) = self.root_of(id)?;
        if state == RunState::Done {
            if !self.runs[&root].is_extended_by(plan) {
                return Err(Fault::new("nothing-to-resume", words!(edits.done_before_edit)));
            }
            self.check_edit(&root, plan, false)?;
            self.go_on(&root, Some(plan), true);
            return Ok(());
        }
        if !state.is_active() {
            return Err(Fault::new("not-running", words!(edits.not_running)));
        }
        self.check_edit(&root, plan, true)?;
        for id in self.family(&root) {
            // Any other gets the plan from its caller when it is resumed.
            if self.runs[&id].state().is_active() {
                self.give_plan(&id, plan);
            }
        }
        self.window_may_open(&root);
        Ok(())
    }

    /// Resumes the outermost run, so that the given one goes on. Nothing has changed if this is refused.
    pub(super) fn resume(
        &mut self,
        id: &RunId,
        plan: Option<&Arc<Plan>>,
        budget: Option<&Budget>,
        immediate: bool,
    ) -> Result<(), Fault> {
        let (root, state) = self.root_of(id)?;
        if !state.is_active() {
            if let Some(plan) = plan {
                self.check_edit(&root, plan, false)?;
            }
            self.go_back(id, plan)?;
            self.go_on(&root, plan, immediate);
        } else if self.runs[id].state().is_over() {
            return Err(Fault::new("run-active", words!(edits.caller_at_work, run = id)));
        } else if let Some(plan) = plan {
            self.edit(&root, plan)?;
        }
        if let Some(budget) = budget {
            self.touch(&root, |run, _| run.ledger.record.run.budget = crate::overlay(&run.run().budget, budget));
        }
        Ok(())
    }

    /// Reopens the failed items of a run that is done, and the calls that lead to a run that is over.
    fn go_back(&mut self, id: &RunId, plan: Option<&Arc<Plan>>) -> Result<(), Fault> {
        let (run, calls) = (&self.runs[id], self.calls_to(id));
        if !run.state().is_over() {
            return Ok(());
        }
        // An ending runs anew, as a whole, when its run is resumed.
        let is_in_ending = |call: &VisitRef| self.runs[&call.run].ledger.outermost(call.visit).ending.is_some();
        let is_ending_done = run.state() == RunState::Done && calls.iter().any(is_in_ending);
        if is_ending_done || calls.iter().any(|call| self.runs[&call.run].is_replaced(call.visit)) {
            return Err(left_behind(id));
        }
        let is_done = run.state() == RunState::Done;
        if is_done && self.with_failed_items(id).is_empty() && !plan.is_some_and(|plan| run.is_extended_by(plan)) {
            return Err(Fault::new("nothing-to-resume", words!(edits.nothing_to_resume)));
        }
        for VisitRef { run, visit } in calls.into_iter().rev() {
            self.go_back_to(&run, &[visit], plan);
            // An edit has changed the call, which starts over with another sub-run.
            if self.runs[&run].is_replaced(visit) {
                return Ok(());
            }
        }
        if is_done {
            self.retry_failed_items(id, plan);
        }
        Ok(())
    }

    fn go_back_to(&mut self, id: &RunId, visits: &[VisitId], plan: Option<&Arc<Plan>>) {
        if let Some(plan) = plan {
            self.give_plan(id, plan);
        }
        self.touch(id, |run, cx| run.go_back_to(visits, cx));
    }

    fn give_plan(&mut self, id: &RunId, plan: &Arc<Plan>) {
        self.refresh_surroundings(id, plan);
        self.touch(id, |run, cx| run.edit(plan, cx));
    }

    fn with_failed_items(&self, id: &RunId) -> Vec<VisitId> {
        // A sub-run that is not here was deleted, or is that of a fork's past run. Its call starts another.
        self.runs[id].with_failed_items(|sub| !self.is_sub_run_of(id, sub) || !self.with_failed_items(sub).is_empty())
    }

    fn is_sub_run_of(&self, caller: &RunId, id: &RunId) -> bool {
        self.run(id).and_then(|run| run.parent.as_ref()).is_some_and(|call| call.run == *caller)
    }

    fn retry_failed_items(&mut self, id: &RunId, plan: Option<&Arc<Plan>>) {
        let visits = self.with_failed_items(id);
        self.go_back_to(id, &visits, plan);
        let run = &self.runs[id];
        let sub_runs = visits.into_iter().filter(|visit| !run.is_replaced(*visit));
        let sub_runs = sub_runs.filter_map(|visit| run.visit(visit).sub_run.clone());
        for sub_run in sub_runs.filter(|sub_run| self.is_sub_run_of(id, sub_run)).collect::<Vec<_>>() {
            self.retry_failed_items(&sub_run, plan);
        }
    }

    /// Has a run that is not at work go on from where it stands.
    pub(super) fn go_on(&mut self, id: &RunId, plan: Option<&Arc<Plan>>, immediate: bool) {
        if let Some(plan) = plan {
            self.refresh_surroundings(id, plan);
        }
        let call = self.run(id).and_then(|run| run.parent.as_ref());
        let is_item = call.is_some_and(|call| self.runs[&call.run].visit(call.visit).parent.is_some());
        self.touch(id, |run, cx| run.requeue(plan, is_item, cx));
        self.abandoned.remove(id);
        self.enqueue(id, immediate);
    }

    /// Shows the run of a block how its caller stands now, which may have given the block another id.
    fn refresh_surroundings(&mut self, id: &RunId, plan: &Arc<Plan>) {
        let block_visit = self.runs.get(id).and_then(|run| run.block_visit().cloned());
        if let Some(surroundings) = block_visit.and_then(|visit| self.surroundings_of(&visit)) {
            let key = Some(self.key_in(id, plan)).filter(|key| plan.find(key).is_some());
            self.touch(id, |run, _| run.set_surroundings(surroundings, key));
        }
    }

    pub(super) fn track(&mut self, root: &RunId) {
        for id in self.family(root) {
            let call = self.runs[&id].run().parent.as_ref();
            let tracks = call.is_none_or(|call| self.runs[&call.run].tracks_by_default(call.visit));
            self.touch(&id, |run, _| run.ledger.record.run.tracks = tracks);
        }
    }

    pub(super) fn add_inputs(&mut self, id: &RunId, inputs: &Value) -> Result<(), Fault> {
        for sub_run in self.steer(id, |run, _| run.add_inputs(inputs))?? {
            if self.is_sub_run_of(id, &sub_run) {
                self.add_inputs(&sub_run, inputs)?;
            }
        }
        Ok(())
    }
}

fn left_behind(run: &RunId) -> Fault {
    Fault::new("nothing-to-resume", words!(edits.left_behind, run))
}
