//! Taking runs in, and letting go of them.

use std::collections::HashMap;

use super::Machine;
use crate::{
    Millis, RunId,
    history::Surroundings,
    queue::booking_for,
    record::{Run, RunState, StoredRun, VisitRef},
    run::Active,
    timers::Timer,
    witness::Point,
};

impl Machine {
    fn insert(&mut self, stored: StoredRun) -> RunId {
        let id = stored.record.run.id.clone();
        let point = Point { run: &id, visits: stored.visits.len() };
        let block_visit = stored.record.run.parent.as_ref().filter(|_| stored.record.run.block.is_some());
        let surroundings = block_visit.and_then(|visit| self.surroundings_of(visit));
        let mut run = Box::new(self.witness.watch(point, || Active::new(stored, surroundings)));
        let Run { parent, batch: batch_id, .. } = run.run();
        if let Some(batch) = batch_id.as_ref().and_then(|id| self.batches.get_mut(id)) {
            batch.loaded += 1;
        }
        let caller = parent.as_ref().and_then(|parent| Some((self.runs.get(&parent.run)?, parent.visit)));
        run.in_group = caller.is_some_and(|(caller, visit)| caller.in_group || caller.visit(visit).parent.is_some());
        run.ledger.crowd = caller.and_then(|(caller, visit)| caller.ledger.crowd_of(visit));
        self.runs.insert(id.clone(), run);
        id
    }

    pub(super) fn surroundings_of(&mut self, block: &VisitRef) -> Option<Surroundings> {
        self.runs.get_mut(&block.run)?.surroundings_of(block.visit, &self.cx)
    }

    fn insert_new(&mut self, stored: StoredRun) -> RunId {
        let id = self.insert(stored);
        self.touch(&id, |run, _| run.ledger.mark_all_changed());
        id
    }

    pub(super) fn start(&mut self, stored: StoredRun, immediate: bool) {
        let id = self.insert_new(stored);
        self.enqueue(&id, immediate);
    }

    pub(super) fn start_unqueued(&mut self, stored: StoredRun) {
        let id = self.insert_new(stored);
        self.touch(&id, Active::start);
    }

    pub(super) fn enqueue(&mut self, id: &RunId, immediate: bool) {
        let Some(run) = self.runs.get(id) else { return };
        if self.queue.join(id, booking_for(run.run(), run.unit()), immediate) {
            self.touch(id, Active::start);
        }
    }

    pub(super) fn reach_front(&mut self, id: &RunId) {
        if self.queue.reach_front(id) {
            self.touch(id, Active::start);
        }
    }

    pub(super) fn load(&mut self, family: Vec<StoredRun>) {
        let ids: Vec<RunId> = family.into_iter().map(|stored| self.insert(stored)).collect();
        // A run that was waiting kept its booking, also if it is now found to be interrupted.
        if let Some(root) = ids.first().map(|id| &self.runs[id]).filter(|root| root.state() == RunState::Waiting)
            && let Some(booking) = booking_for(root.run(), root.unit())
        {
            self.queue.hold(booking);
        }
        self.orphan(&ids);
        for id in &ids {
            self.touch(id, |run, cx| run.arm_deadlines(cx));
            self.touch(id, Active::cancel_left_jobs);
            if self.run(id).is_some_and(|run| run.state == RunState::Queued) {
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

    /// For each of these runs that waits at a checkpoint: the first deadline in it or in its sub-runs, if any.
    pub(super) fn first_deadlines(&mut self, runs: &[RunId]) -> Vec<(RunId, Millis)> {
        let mut roots = HashMap::new();
        for root in runs {
            if self.run(root).is_some_and(|run| run.parent.is_none() && !run.checkpoints.is_empty()) {
                for id in self.family(root) {
                    self.runs[&id].arm_deadlines(&mut self.cx);
                    roots.insert(id, root);
                }
            }
        }
        if roots.is_empty() {
            return Vec::new();
        }
        let mut first = HashMap::new();
        // The timers come in the order of their times.
        for (timer, at) in self.cx.timers.iter() {
            if let Timer::Deadline(visit) = timer
                && let Some(root) = roots.get(&visit.run)
            {
                first.entry(RunId::clone(root)).or_insert(at);
            }
        }
        first.into_iter().collect()
    }

    pub(super) fn unload(&mut self, id: &RunId) -> Vec<RunId> {
        // The commands of an abandoned run may still be ending. Its engine gives the booking back once they have.
        if self.abandoned.remove(id) {
            self.queue.forget_booking(id);
        } else {
            self.queue.return_booking(id);
        }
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
            }
        }
        family
    }
}
