//! What isolation takes of more than one run.

use std::collections::BTreeSet;

use super::Machine;
use crate::{
    Effect, RunId,
    copy_jobs::CopyJob,
    record::{RunState, VisitRef},
    work_tree::WorkTreeJob,
};

impl Machine {
    /// A sub-run that is taken up again works where its caller's visit now does, which may be another copy.
    pub(super) fn move_sub_run(&mut self, id: &RunId, caller: &VisitRef) {
        let Some(calling_run) = self.runs.get(&caller.run) else { return };
        if let Some(copy) = calling_run.ledger.copy_for(caller.visit).cloned() {
            self.touch(id, |run, _| run.ledger.record.run.place.move_to(Some(copy)));
        }
    }

    /// Whether it is a sub-run that had ended and left its copy, and that a resume has reopened but not yet reached.
    pub(super) fn awaits_new_copy(&self, id: &RunId) -> bool {
        let Some(run) = self.run(id).filter(|run| run.state == RunState::Paused && run.parent.is_some()) else {
            return false;
        };
        run.place.copy.as_ref().is_some_and(|copy| {
            let holds = |call: &VisitRef| self.runs.get(&call.run).is_none_or(|run| run.holds_copy(call.visit, copy));
            !self.calls_to(id).iter().any(holds)
        })
    }

    /// The batches of those of these runs that are isolated as a whole.
    pub(super) fn batches_with_copies(&self, runs: &[RunId]) -> BTreeSet<String> {
        let runs = runs.iter().filter_map(|id| self.runs.get(id));
        let isolated = runs.filter(|run| !run.run().dry && run.unit().flow.isolate.is_on());
        isolated.filter_map(|run| run.run().batch.clone()).collect()
    }

    /// The runs of a batch share their copies, which are removed once none of those runs is here any more.
    pub(super) fn tidy_batches(&mut self, batches: BTreeSet<String>) {
        for batch in batches {
            if self.roots().all(|run| run.batch.as_ref() != Some(&batch)) {
                let id = format!("turnwise-tidy-{batch}-{}", self.cx.now);
                self.cx
                    .effects
                    .push(Effect::WorkTree { id, job: WorkTreeJob::Copy(CopyJob::TidyBatch { batch }).into() });
            }
        }
    }
}
