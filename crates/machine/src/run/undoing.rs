//! `undo_on_error`, and starting over once a visit's changes have been taken back.

use turnwise_flow::{Fault, StepKind, Value, words};

use super::{active::Active, changes::with_changes, verdicts::Progress};
use crate::{
    VisitId,
    context::{Context, Signal},
    event::Finished,
    record::{SnapshotPair, Stage, Tracking, Verdict},
    steps::step_of,
    work_tree::WorkTreeJob,
};

impl Active {
    pub(super) fn undo_on_error(
        &mut self,
        id: VisitId,
        verdict: &Verdict,
        cx: &mut Context,
    ) -> Result<Progress, Fault> {
        let visit = self.visit(id);
        let has_failed = match verdict {
            Verdict::Done { .. } => false,
            Verdict::Failed { .. } | Verdict::TryAgain => true,
            // The time-out of its group has struck.
            Verdict::CutOff => !visit.state.is_open() && visit.error.is_some(),
        };
        let stands = |tracking: &&Tracking| has_failed && tracking.files > 0 && tracking.undone.is_none();
        let Some(tracking) = visit.tracking.as_deref().filter(stands) else { return Ok(Progress::Passed) };
        if !step_of(&self.ledger.unit, &self.ledger, id).is_some_and(|step| self.undoes_on_error(id, &step)) {
            return Ok(Progress::Passed);
        }
        if tracking.together.is_some() {
            return Err(self.note_not_undone(id, Fault::new("changed-together", words!(changes.together))));
        }
        let changes = tracking.pairs().into_iter().rev().map(SnapshotPair::reversed).collect();
        let owner = self.run().place.owner();
        let job =
            WorkTreeJob::Merge { place: self.ledger.workplace(id), owner, changes, entries: Vec::new(), key: None };
        Ok(self.launch_file_stage(id, Stage::UndoOnError, job, cx))
    }

    pub(super) fn undone_on_error(&mut self, id: VisitId, finished: Finished, cx: &mut Context) -> Result<(), Fault> {
        if let Some(fault) = finished.fault {
            return Err(self.note_not_undone(id, fault));
        }
        if let Some(tracking) = &mut self.ledger.edit(id).tracking {
            tracking.undone = Some(cx.now);
        }
        let output = self.ledger.output(id).filter(|_| self.is_decided(id));
        if let Some(changes) = output.map_or(Ok(None), |output| output.field("changes"))? {
            let changes = Value::merge(&[&changes, &Value::object([("undone", serde_json::json!(true).into())])])?;
            let output = with_changes(output, changes)?;
            self.ledger.set_output(id, Some(output))?;
        }
        Ok(())
    }

    /// Adds to the visit's own failure that its changes are still there. Gives the fault that ends its tries.
    fn note_not_undone(&mut self, id: VisitId, why: Fault) -> Fault {
        let add_to = |failure: &Fault| Fault::new(&failure.code, words!(changes.not_undone, failure, why));
        let visit = self.ledger.edit(id);
        let last_attempt = visit.attempts.iter().flatten().next_back();
        let after_attempt = last_attempt.map_or_else(|| why.clone(), |attempt| add_to(&attempt.error));
        let failure = match visit.stages.as_mut().and_then(|stages| stages.verdict.as_mut()) {
            Some(Verdict::Failed { fault }) => Some(fault),
            _ => visit.error.as_mut(),
        };
        if let Some(failure) = failure {
            *failure = add_to(failure);
        }
        after_attempt
    }

    /// What the visit has done is gone from the files, so its conversation, its lanes and its sub-run cannot go on.
    pub(super) fn start_over_if_undone(&mut self, id: VisitId, cx: &mut Context) {
        if self.visit(id).tracking.as_ref().is_none_or(|tracking| tracking.undone.is_none()) {
            return;
        }
        for lane in self.ledger.group(id).lanes.clone() {
            self.replace(lane, cx);
        }
        self.forget_open_work(id, cx);
        self.discard_job(id, cx);
        let visit = self.ledger.edit(id);
        visit.tracking = None;
        visit.failed_items = None;
        if visit.kind == StepKind::Agent || visit.index.is_some() {
            visit.session = None;
        }
        if let Some(work) = &mut visit.work {
            work.open = None;
            work.state = None;
            work.compact = false;
        }
        if let Some(run) = visit.sub_run.take() {
            self.ledger.set_asks(id, Vec::new(), Vec::new());
            self.jobs.set(&mut self.ledger, id, None);
            cx.signals.push_back(Signal::Discard { run, caller: self.ledger.reference(id) });
        }
    }

    /// A person has undone, redone or applied the changes of a visit, or with none those of the whole run.
    pub fn retrack(&mut self, id: Option<VisitId>, tracking: Box<Tracking>) {
        match id {
            Some(id) => self.ledger.edit(id).tracking = Some(tracking),
            None => self.ledger.record.run.tracking = Some(tracking),
        }
    }
}
