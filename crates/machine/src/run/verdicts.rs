//! How a visit's work has ended is put aside until the stages after the work have passed. `stages.rs` runs those.

use super::active::{Active, Purpose};
use crate::{
    OpId, RunId, VisitId,
    context::Context,
    effect::Effect,
    record::{Stage, Stages, Verdict},
    work_tree::WorkTreeJob,
};

/// What a stage makes of a visit.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Progress {
    Passed,
    /// It has started an operation, or has held or concluded the visit.
    Pending,
}

impl Active {
    /// Starts an effect that is answered with `Event::Finished`. From now on the stages after the work are due too.
    pub(super) fn launch_stage(
        &mut self,
        id: VisitId,
        stage: Stage,
        effect: impl FnOnce(OpId) -> Effect,
        cx: &mut Context,
    ) -> Progress {
        self.ledger.edit(id).stages.get_or_insert_default();
        self.launch(id, Purpose::Stage(stage), effect, cx);
        Progress::Pending
    }

    pub(super) fn launch_file_stage(
        &mut self,
        id: VisitId,
        stage: Stage,
        job: WorkTreeJob,
        cx: &mut Context,
    ) -> Progress {
        self.launch_stage(id, stage, |id| Effect::WorkTree { id, job: job.into() }, cx)
    }

    pub fn has_stage_under_way(&self) -> bool {
        self.under_way.values().any(|under_way| matches!(under_way.purpose, Purpose::Stage(_)))
    }

    pub(super) fn verdict(&self, id: VisitId) -> Option<&Verdict> {
        self.visit(id).stages.as_ref()?.verdict.as_ref()
    }

    /// Whether the visit's own work has succeeded or failed, and only its stages are left.
    pub(super) fn is_decided(&self, id: VisitId) -> bool {
        self.visit(id).stages.as_deref().is_some_and(Stages::is_decided)
    }

    pub(super) fn put_aside(&mut self, id: VisitId, verdict: Verdict) {
        self.ledger.edit(id).stages = Some(Stages::after(verdict));
        self.agenda.add(id);
    }

    /// The visit has been set aside or cancelled. A verdict that its work has reached stands.
    pub(super) fn note_cut_off(&mut self, id: VisitId) {
        if self.visit(id).stages.is_some() && matches!(self.verdict(id), None | Some(Verdict::CutOff)) {
            self.ledger.edit(id).stages = Some(Stages::after(Verdict::CutOff));
        }
    }

    /// Whether the visit has a verdict, and neither it nor a lane of it can still change a file.
    pub(super) fn may_wind_up(&self, id: VisitId) -> bool {
        let Some(verdict) = self.verdict(id) else { return false };
        // Work that an earlier engine started may still go on in DSH, until it has been recalled.
        let awaits_recall =
            *verdict == Verdict::CutOff && self.visit(id).state.is_open() && self.open_work(id).is_some();
        let is_inside = |other: &VisitId| self.is_within(*other, id);
        let works = match self.visit(id).lanes {
            Some(_) => self.under_way.keys().any(is_inside),
            None => self.under_way.contains_key(&id),
        };
        !awaits_recall && !works && !self.keeps_copy_for_endings(id)
    }

    /// Whether the visit was cancelled, and a sub-run has yet to run its endings in the visit's copy. One that is paused
    /// does so when this run closes, at the latest.
    fn keeps_copy_for_endings(&self, id: VisitId) -> bool {
        let visit = self.visit(id);
        let is_inside = |(caller, sub_run): (&VisitId, &RunId)| {
            self.is_within(*caller, id) && self.visit(*caller).sub_run.as_ref() == Some(sub_run)
        };
        visit.isolated.is_some()
            && !visit.state.is_open()
            && !self.state().is_over()
            && self.sub_runs_in_copies.iter().any(is_inside)
            && self.will_close()
    }

    /// The visit has come to rest, which it or a step around it may have waited for.
    pub(super) fn wake_those_winding_up(&mut self, id: VisitId) {
        let mut next = Some(id);
        while let Some(id) = next {
            if self.may_wind_up(id) {
                self.agenda.add(id);
            }
            next = self.visit(id).parent;
        }
    }
}
