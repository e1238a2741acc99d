//! The work that is done after a whole run's own, once its endings are over.

use turnwise_flow::{Fault, Value, words};

use super::{
    active::Active,
    changes::{end_stretch, no_changes, note_recorded, with_changes},
    verdicts::Progress,
};
use crate::{
    OpId,
    context::{Awaiter, Context},
    effect::Effect,
    event::Finished,
    history::admit,
    record::{Closing, CopyState, RunState, Stage, Tracking},
};

impl Active {
    /// Whether the run closes for the sake of this work, even if it has no endings.
    pub(super) fn has_work_after_run(&self) -> bool {
        self.run().tracking.as_deref().and_then(Tracking::open_stretch).is_some() || self.has_copies_to_remove()
    }

    /// It is asked again after each answer, and after a restart.
    pub(super) fn wind_up_run(&mut self, cx: &mut Context) -> Progress {
        if self.run_stage.is_some() {
            return Progress::Pending;
        }
        let lacks_changes = self.lacks_changes();
        // All its steps were skipped, so it never took a copy.
        if lacks_changes && self.run().tracking.is_none() {
            let given = self.give_changes(no_changes());
            self.fail_closing_on(given);
        }
        let run = &mut self.ledger.record.run;
        let is_due = |tracking: &&mut Tracking| lacks_changes || tracking.open_stretch().is_some();
        let Some(tracking) = run.tracking.as_deref_mut().filter(is_due) else {
            return self.remove_copies(cx);
        };
        let job = end_stretch(tracking, run.place.workplace().cwd, run.place.owner(), cx.now);
        self.launch_for_run(Stage::SnapshotAfter, |id| Effect::WorkTree { id, job: job.into() }, cx)
    }

    /// A second Stop ends a run at once. Its copy is recorded and given back afterwards, once nothing works there.
    pub(super) fn wind_up_stopped_run(&mut self, cx: &mut Context) {
        let has_copy = self.run().isolated.as_ref().is_some_and(|isolated| isolated.state != CopyState::Absent);
        if self.state() == RunState::Stopped && has_copy && self.under_way.is_empty() {
            self.wind_up_run(cx);
        }
    }

    fn remove_copies(&mut self, cx: &mut Context) -> Progress {
        if std::mem::take(&mut self.has_removed_copies) || !self.has_copies_to_remove() {
            return Progress::Passed;
        }
        let job = self.giving_run_copy_back();
        self.launch_for_run(Stage::GiveCopyBack, |id| Effect::WorkTree { id, job: job.into() }, cx)
    }

    fn launch_for_run(&mut self, stage: Stage, effect: impl FnOnce(OpId) -> Effect, cx: &mut Context) -> Progress {
        let op = format!("turnwise-{}-{stage:?}-{}", self.run().id, cx.now);
        cx.awaiters.insert(op.clone(), Awaiter::Run(self.run().id.clone()));
        self.run_stage = Some((op.clone(), stage));
        cx.effects.push(effect(op));
        Progress::Pending
    }

    pub fn run_stage_answered(&mut self, finished: Finished, cx: &mut Context) {
        let heard = match self.forget_run_stage(cx) {
            Some(Stage::SnapshotAfter) => self.last_snapshot_taken(finished, cx),
            Some(Stage::GiveCopyBack) => return self.run_copy_given_back(),
            _ => Ok(()),
        };
        self.fail_closing_on(heard);
    }

    /// A fault fails a run that would be done.
    fn fail_closing_on(&mut self, result: Result<(), Fault>) {
        if let (Err(fault), Some(closing)) = (result, self.closing_as_done()) {
            closing.has_changes = Some(true);
            closing.reason = Some(fault);
        }
    }

    fn closing_as_done(&mut self) -> Option<&mut Closing> {
        self.ledger.record.run.closing.as_mut().filter(|closing| closing.state == RunState::Done)
    }

    pub(super) fn forget_run_stage(&mut self, cx: &mut Context) -> Option<Stage> {
        let (op, stage) = self.run_stage.take()?;
        cx.awaiters.remove(&op);
        Some(stage)
    }

    fn last_snapshot_taken(&mut self, finished: Finished, cx: &Context) -> Result<(), Fault> {
        let run = &mut self.ledger.record.run;
        // Nothing more is recorded in this copy, so a run that goes on takes another.
        if let Some(isolated) = run.isolated.as_mut().filter(|isolated| isolated.state == CopyState::Ready) {
            isolated.state = CopyState::GivingBack;
        }
        let Some(tracking) = &mut run.tracking else { return Ok(()) };
        let recorded = finished.read().inspect_err(|_| {
            if tracking.stretches.pop_if(|stretch| stretch.after.is_none()).is_some() {
                run.isolated.get_or_insert_default().is_lost = true;
            }
        })?;
        let changes = note_recorded(tracking, recorded, cx.now);
        self.give_changes(changes)
    }

    /// Only a run that is done has an output.
    fn give_changes(&mut self, changes: Value) -> Result<(), Fault> {
        let Some(closing) = self.closing_as_done() else { return Ok(()) };
        closing.has_changes = Some(true);
        let output = with_changes(self.ledger.record.output.as_ref(), changes)?;
        self.ledger.set_run_output(Some(admit(|| words!(values.run_output), output)?));
        Ok(())
    }

    /// Whether an isolated run is done, and its output is yet to be given its `changes`. Its last stretch may be over
    /// all the same: it was stopped after its last step, and has been resumed with nothing left to do.
    fn lacks_changes(&self) -> bool {
        let run = self.run();
        let is_isolated = run.isolated.as_ref().map_or_else(|| self.run_lacks_copy(), |isolated| !isolated.is_lost);
        let is_due = |closing: &Closing| closing.state == RunState::Done && closing.has_changes.is_none();
        is_isolated && !run.dry && run.closing.as_ref().is_some_and(is_due)
    }
}
