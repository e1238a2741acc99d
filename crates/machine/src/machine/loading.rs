//! Taking runs in, and letting go of them.

use std::sync::Arc;

use turnwise_flow::{Budget, Fault};

use super::Machine;
use crate::{
    RunId, Spent,
    budget::Batch,
    record::{Plan, Run, RunState, StoredRun},
    run::Active,
    witness::Point,
};

impl Machine {
    fn insert(&mut self, stored: StoredRun, batch: Spent) -> RunId {
        let id = stored.record.run.id.clone();
        let point = Point { run: &id, visits: stored.visits.len() };
        let mut run = Box::new(self.witness.watch(point, || Active::new(stored)));
        let Run { parent, batch: batch_id, .. } = run.run();
        if let Some(batch_id) = batch_id {
            self.batches.entry(batch_id.clone()).or_insert_with(|| Batch::new(batch)).loaded += 1;
        }
        let caller = parent.as_ref().and_then(|parent| Some((self.runs.get(&parent.run)?, parent.visit)));
        run.in_group = caller.is_some_and(|(caller, visit)| caller.in_group || caller.visit(visit).parent.is_some());
        self.runs.insert(id.clone(), run);
        id
    }

    pub(super) fn start(&mut self, stored: StoredRun, immediate: bool) {
        let id = self.insert(stored, Spent::default());
        self.touch(&id, |run, _| run.ledger.mark_all_changed());
        self.enqueue(&id, immediate);
    }

    fn enqueue(&mut self, id: &RunId, immediate: bool) {
        if immediate {
            self.touch(id, Active::start);
        } else if let Some(run) = self.runs.get(id) {
            self.queue.join(id, run.unit());
        }
    }

    pub(super) fn load(&mut self, family: Vec<StoredRun>, batch: Spent) {
        let ids: Vec<RunId> = family.into_iter().map(|stored| self.insert(stored, batch)).collect();
        self.orphan(&ids);
        for id in &ids {
            if self.touch(id, |run, cx| run.arm_deadlines(cx)).is_some() && self.runs[id].state() == RunState::Queued {
                self.enqueue(id, false);
            }
        }
    }

    /// Callers come first in `family`. Each then hears how its sub-runs stand, from the innermost outwards.
    pub(super) fn orphan(&mut self, family: &[RunId]) {
        for id in family {
            self.touch(id, Active::orphan);
        }
        for id in family.iter().rev() {
            if let Some((id, run)) = self.runs.remove_entry(id) {
                let state = run.state();
                self.put_back(id, run, state, false);
            }
        }
    }

    pub(super) fn resume(
        &mut self,
        id: &RunId,
        plan: Option<Arc<Plan>>,
        budget: Option<&Budget>,
        immediate: bool,
    ) -> Result<(), Fault> {
        let requeued = self.steer(id, |run, cx| {
            if let Some(budget) = budget {
                run.ledger.record.run.budget = crate::overlay(&run.run().budget, budget);
            }
            if run.state().is_active() { Ok(false) } else { run.requeue(plan, cx).map(|()| true) }
        });
        if requeued?? {
            self.abandoned.remove(id);
            self.enqueue(id, immediate);
        }
        Ok(())
    }

    /// The run and its loaded sub-runs, callers first.
    pub(super) fn family(&self, root: &RunId) -> Vec<RunId> {
        let mut family = vec![root.clone()];
        let mut next = 0;
        while let Some(id) = family.get(next) {
            let sub_runs = self.runs.get(id).into_iter().flat_map(|run| run.sub_runs());
            let own: Vec<RunId> =
                sub_runs.filter(|sub| self.runs.contains_key(*sub) && sub.starts_with(id)).cloned().collect();
            family.extend(own);
            next += 1;
        }
        family
    }

    pub(super) fn unload(&mut self, id: &RunId) -> Vec<RunId> {
        let family = self.family(id);
        for id in &family {
            let Some(mut run) = self.runs.remove(id) else { continue };
            run.unload(&mut self.cx);
            self.queue.leave(id);
            self.forecasts.remove(id);
            if let Some(batch_id) = &run.run().batch
                && let Some(batch) = self.batches.get_mut(batch_id)
            {
                batch.loaded -= 1;
                if batch.loaded == 0 {
                    self.batches.remove(batch_id);
                    self.forecasts.remove(batch_id);
                }
            }
        }
        family
    }
}
