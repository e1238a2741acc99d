//! The stages that record what a visit does to the files.

use turnwise_flow::{Fault, Step};

use super::{
    active::{Active, Purpose},
    changes::{end_stretch, note_recorded, with_changes},
    tracked::Wish,
    verdicts::Progress,
};
use crate::{
    VisitId,
    context::{Context, Signal},
    event::Finished,
    record::{Stage, Together, Tracking, Verdict, Visit, VisitRef},
    steps::step_of,
    work_tree::WorkTreeJob,
};

/// Faults that every later snapshot of the same folder would meet too.
const LASTING: [&str; 2] = ["git-missing", "workspace-too-large"];

impl Active {
    /// A dry run takes no snapshots, and makes up the `changes` of a visit that has a record.
    pub(super) fn rehearse_tracking(&mut self, id: VisitId, step: &Step) {
        if self.visit(id).tracking.is_none() && self.tracking_wish(id, step) != Wish::No {
            self.ledger.edit(id).tracking = Some(Box::default());
        }
    }

    pub(super) fn snapshot_before(&mut self, id: VisitId, step: &Step, cx: &mut Context) -> Result<Progress, Fault> {
        if self.visit(id).tracking.as_deref().and_then(Tracking::open_stretch).is_some() {
            self.watch_folder(id, cx);
            return Ok(Progress::Passed);
        }
        let wish = self.tracking_wish(id, step);
        if wish == Wish::No {
            return Ok(Progress::Passed);
        }
        // What the steps ahead of it in the session do is no part of its changes.
        if step.action.takes_session() && self.visit(id).index.is_none() && !self.take_session(id, cx) {
            return Ok(Progress::Pending);
        }
        let tracking = self.ledger.edit(id).tracking.get_or_insert_default();
        tracking.optional = (wish == Wish::IfPossible).then_some(true);
        tracking.for_forks = (wish == Wish::ForForks).then_some(true);
        self.watch_folder(id, cx);
        let job = WorkTreeJob::Snapshot { folder: self.ledger.workplace(id).cwd, owner: self.run().place.owner() };
        Ok(self.launch_file_stage(id, Stage::SnapshotBefore, job, cx))
    }

    pub(super) fn snapshot_before_taken(
        &mut self,
        id: VisitId,
        finished: Finished,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        match finished.read() {
            Ok(before) => self.ledger.edit(id).tracking.get_or_insert_default().begin(before, cx.now),
            // It is asked for again if the visit goes on.
            Err(fault) if fault.code == "cancelled" => {
                cx.watched.remove(&self.ledger.reference(id));
            }
            Err(fault) => self.give_up_tracking(id, fault, cx)?,
        }
        Ok(())
    }

    pub(super) fn snapshot_after(
        &mut self,
        id: VisitId,
        verdict: &Verdict,
        cx: &mut Context,
    ) -> Result<Progress, Fault> {
        let visit = self.visit(id);
        // Nobody else works in its copy during a pause, and an agent of its own may not have stopped yet.
        if visit.isolated.is_some() && *verdict == Verdict::CutOff && visit.state.is_open() {
            return Ok(Progress::Passed);
        }
        if !visit.tracking.as_ref().is_some_and(|tracking| tracking.open_stretch().is_some() || lacks_changes(visit)) {
            return Ok(Progress::Passed);
        }
        let folder = self.ledger.workplace(id).cwd;
        let owner = self.run().place.owner();
        let job = end_stretch(self.ledger.edit(id).tracking.get_or_insert_default(), folder, owner, cx.now);
        Ok(self.launch_file_stage(id, Stage::SnapshotAfter, job, cx))
    }

    pub(super) fn snapshot_after_taken(
        &mut self,
        id: VisitId,
        finished: Finished,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        cx.watched.remove(&self.ledger.reference(id));
        let is_decided = self.is_decided(id);
        let Some(tracking) = &mut self.ledger.edit(id).tracking else { return Ok(()) };
        let changes = match finished.read() {
            Ok(recorded) => note_recorded(tracking, recorded, cx.now),
            // The stretch stays open, and goes on if the visit does.
            Err(fault) if tracking.optional.is_none() => return Err(fault),
            Err(fault) => {
                tracking.stretches.retain(|stretch| stretch.after.is_some());
                return self.give_up_tracking(id, fault, cx);
            }
        };
        if is_decided {
            let shows_changes = tracking.for_forks.is_none();
            self.ledger.edit(id).stages.get_or_insert_default().has_changes = Some(true);
            if shows_changes {
                let output = with_changes(self.ledger.output(id), changes)?;
                self.ledger.set_output(id, Some(output))?;
            }
        }
        Ok(())
    }

    /// A snapshot could not be taken. Fails if the visit needs it.
    fn give_up_tracking(&mut self, id: VisitId, fault: Fault, cx: &mut Context) -> Result<(), Fault> {
        cx.watched.remove(&self.ledger.reference(id));
        let visit = self.ledger.edit(id);
        let is_optional = visit.tracking.as_ref().is_some_and(|tracking| tracking.optional.is_some());
        visit.tracking.take_if(|tracking| tracking.stretches.is_empty());
        if !is_optional {
            return Err(fault);
        }
        let is_lasting = LASTING.contains(&fault.code.as_str());
        visit.untracked = Some(fault);
        if is_lasting {
            self.ledger.record.run.tracks = false;
        }
        Ok(())
    }

    /// From now on, other work in the visit's folder is noted on it.
    fn watch_folder(&mut self, id: VisitId, cx: &mut Context) {
        let visit = self.ledger.reference(id);
        if !cx.watched.contains_key(&visit) {
            cx.watched.insert(visit.clone(), self.ledger.workplace(id).cwd);
            cx.signals.push_back(Signal::Watch(visit));
        }
    }

    /// The folder whose files the visit's operation may be changing.
    pub fn folder_written_by(&self, id: VisitId) -> Option<&str> {
        let writes = match self.under_way.get(&id)?.purpose {
            Purpose::Work | Purpose::Recall | Purpose::Effect | Purpose::Job => {
                step_of(&self.ledger.unit, &self.ledger, id)?.action.may_change_files()
            }
            purpose => matches!(purpose, Purpose::Stage(Stage::UndoOnError | Stage::CacheReplay)),
        };
        let place = &self.run().place;
        let of_run = place.copy.as_ref().map_or(&place.cwd, |copy| &copy.root);
        writes.then(|| self.visit(id).place.as_ref().map_or(of_run, |place| &place.cwd).as_str())
    }

    pub fn writers_in(&self, folder: &str) -> Vec<VisitRef> {
        let writers = self.under_way.keys().filter(|id| self.folder_written_by(**id) == Some(folder));
        writers.map(|id| self.ledger.reference(*id)).collect()
    }

    /// Whether the visit is `outer`, or a lane of it at any depth.
    pub fn is_within(&self, id: VisitId, outer: VisitId) -> bool {
        self.enclosing(id).any(|visit| visit.id == outer)
    }

    pub fn note_together(&mut self, id: VisitId, together: Together) {
        let is_news = self.visit(id).tracking.as_ref().is_some_and(|tracking| tracking.together < Some(together));
        if is_news {
            self.ledger.edit(id).tracking.get_or_insert_default().together = Some(together);
        }
    }
}

/// Whether the visit's work has ended, and its output is yet to be given its `changes`. Its last stretch may be over
/// all the same: an engine that closes ends it before the work is known to have finished.
fn lacks_changes(visit: &Visit) -> bool {
    let is_due = visit.stages.as_ref().is_some_and(|stages| stages.is_decided() && stages.has_changes.is_none());
    // A hit of the cache has brought its own, in a copy that has no folder.
    let has_no_folder =
        visit.place.as_ref().and_then(|place| place.copy.as_ref()).is_some_and(|copy| copy.root.is_empty());
    is_due && visit.untracked.is_none() && !has_no_folder
}
