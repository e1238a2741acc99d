//! Starting and cancelling what a visit has under way.

use turnwise_flow::Fault;

use super::active::{Active, Course, Purpose, UnderWay};
use crate::{
    OpId, VisitId,
    context::{Awaiter, Context, Signal},
    effect::Effect,
    host::Operation,
    record::Usage,
    timers::Timer,
};

impl Active {
    pub(super) fn await_answer(&mut self, id: VisitId, op: OpId, purpose: Purpose) {
        self.under_way.insert(id, UnderWay { op, purpose, course: Course::Free, is_queued: false });
    }

    pub(super) fn launch(
        &mut self,
        id: VisitId,
        purpose: Purpose,
        effect: impl FnOnce(OpId) -> Effect,
        cx: &mut Context,
    ) {
        let op = format!("turnwise-{}", self.ledger.next_id(id));
        if purpose == Purpose::Work {
            let work = self.ledger.work(id);
            work.open = Some(op.clone());
            work.counted = Usage::default();
        }
        self.launch_as(id, op, purpose, effect, cx);
    }

    pub(super) fn launch_as(
        &mut self,
        id: VisitId,
        op: OpId,
        purpose: Purpose,
        effect: impl FnOnce(OpId) -> Effect,
        cx: &mut Context,
    ) {
        cx.awaiters.insert(op.clone(), Awaiter::Visit(self.ledger.reference(id)));
        self.await_answer(id, op.clone(), purpose);
        cx.effects.push(effect(op));
        if !cx.watched.is_empty() {
            cx.signals.push_back(Signal::Works(self.ledger.reference(id)));
        }
    }

    pub(super) fn operate(&mut self, id: VisitId, purpose: Purpose, operation: Operation, cx: &mut Context) {
        self.launch(id, purpose, |id| Effect::Operate { id, operation }, cx);
    }

    /// The visit's `Work` whose end is not known yet. It may be an earlier engine's.
    pub(super) fn open_work(&self, id: VisitId) -> Option<&OpId> {
        self.visit(id).work.as_ref()?.open.as_ref()
    }

    pub(super) fn follows_job(&self, id: VisitId) -> bool {
        self.under_way.get(&id).is_some_and(|under_way| under_way.purpose == Purpose::Job)
    }

    pub(super) fn note_called_off(&mut self, id: VisitId) {
        if let Some(job) = &mut self.ledger.edit(id).job {
            job.is_called_off = true;
        }
    }

    /// Has whatever the visit has under way end early. With a fault, the attempt then fails.
    pub(super) fn abort(&mut self, id: VisitId, fault: Option<Fault>, cx: &mut Context) {
        let open = self.open_work(id).cloned();
        if self.follows_job(id) {
            self.note_called_off(id);
        }
        let Some(under_way) = self.under_way.get_mut(&id) else { return };
        under_way.course = fault.map_or(Course::Cancelled, Course::Aborted);
        match (under_way.purpose, open) {
            (Purpose::SubRun, _) => cx.signals.push_back(Signal::Stop { run: under_way.op.clone() }),
            (Purpose::Stage(stage), _) if stage.is_after() => {}
            (Purpose::Recall, Some(recalled)) => cx.cancel(&recalled),
            (Purpose::LookUp | Purpose::OpenSession | Purpose::Calculation, _) => self.forget_lookup(id, cx),
            _ => cx.cancel(&under_way.op),
        }
    }

    /// Lets the visit's model finish what it is doing, but not take up further rounds of a goal. A job that no worker
    /// has begun is withdrawn.
    pub(super) fn wind_down(&mut self, id: VisitId, cx: &mut Context) {
        if let Some(job) = self.visit(id).open_job().filter(|job| job.worker.is_none() && self.follows_job(id)) {
            cx.effects.push(Effect::WindDown { id: job.id.clone() });
            self.note_called_off(id);
        }
        if let Some(op) = self.open_work(id) {
            cx.effects.push(Effect::WindDown { id: op.clone() });
        }
    }

    /// Stops listening to the visit's open `Work`.
    pub(super) fn forget_open_work(&self, id: VisitId, cx: &mut Context) {
        if let Some(op) = self.open_work(id) {
            cx.awaiters.remove(op);
        }
    }

    /// Stops waiting for an answer that can be asked for again.
    pub(super) fn forget_lookup(&mut self, id: VisitId, cx: &mut Context) {
        let Some(UnderWay { op, purpose, .. }) = self.under_way.get(&id) else { return };
        match purpose {
            Purpose::LookUp | Purpose::OpenSession => {}
            // It keeps a processor busy.
            Purpose::Calculation => cx.cancel(op),
            _ => return,
        }
        cx.awaiters.remove(op);
        self.under_way.remove(&id);
    }

    /// The operation that an answer is for. `None` for an answer that is late or repeated.
    pub(super) fn take_answered(&mut self, id: VisitId, op: &str, cx: &mut Context) -> Option<UnderWay> {
        if self.under_way.get(&id)?.op != op {
            return None;
        }
        cx.awaiters.remove(op);
        if !cx.timers.is_empty() {
            cx.timers.clear(&Timer::Stall(self.ledger.reference(id)));
            cx.timers.clear(&Timer::SlowCommands(self.ledger.reference(id)));
        }
        self.under_way.remove(&id)
    }

    pub(super) fn make_folder(&mut self, cx: &mut Context) {
        if !self.has_folder {
            self.has_folder = true;
            cx.effects.push(Effect::MakeFolder { path: self.run().place.dir.clone(), files: None });
        }
    }

    /// Has the files of `flow.dir` put in place: once after the run is loaded, and again when an edit changes them.
    pub(super) fn place_files(&mut self, cx: &mut Context) {
        let unit = &self.ledger.unit;
        if let Some(folder) = unit.folder.as_ref().filter(|_| unit.folder != self.placed_folder) {
            let files = Some((folder.clone(), unit.flow.files.clone()));
            cx.effects.push(Effect::MakeFolder { path: self.run().place.dir.clone(), files });
            self.placed_folder.clone_from(&unit.folder);
        }
    }
}
