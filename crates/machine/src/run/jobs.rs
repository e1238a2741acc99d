//! A visit's job on a worker: sending it, finding it again, and cancelling one that nobody follows.
//!
//! A job outlives its engine. So it stays open on its visit until its end has been heard, and a visit that is taken up
//! again looks for that job before it would send another.

use turnwise_flow::{Code, Process, Span};

use super::{
    active::{Active, Course, Purpose, UnderWay},
    revisions::Change,
};
use crate::{
    OpId, VisitId,
    context::{Awaiter, Context},
    effect::{Effect, JobOrder},
    event::Finished,
    history::Path,
    record::{Job, JobStatus, VisitState},
};

impl Active {
    pub(super) fn send_job(
        &mut self,
        id: VisitId,
        queue: String,
        process: Process,
        timeout: Option<Span>,
        cx: &mut Context,
    ) {
        // The visit is looked at again when its earlier job has been cancelled.
        if self.cancelling.contains_key(&id) {
            return;
        }
        let job = self.visit(id).open_job().cloned().unwrap_or_else(|| {
            // A visit that is done again counts its operations anew, and Temporal remembers the ids that it has had.
            let op = format!("turnwise-{}-{}", self.ledger.next_id(id), cx.now);
            Job { id: op, queue, ..Job::default() }
        });
        let workplace = self.ledger.workplace(id);
        let order = Box::new(JobOrder {
            visit: self.ledger.reference(id),
            queue: job.queue.clone(),
            process,
            setup: workplace.copy.as_ref().map(|copy| copy.setup.clone()).unwrap_or_default(),
            timeout,
            place: self.run().place.at(workplace),
            only_find: job.has_arrived,
        });
        let op = job.id.clone();
        // It may have finished before it was cancelled, so nothing is known of it until it has been found.
        let status = if job.may_work() { job.status.clone() } else { JobStatus::Sending };
        self.set_job(id, Some(Job { status, ..job }));
        self.make_folder(cx);
        self.launch_as(id, op, Purpose::Job, |id| Effect::Job { id, job: order }, cx);
    }

    pub fn job_moved(&mut self, id: VisitId, op: &str, status: JobStatus) {
        let is_awaited = match status {
            JobStatus::Unmerged { .. } => self.cancelling.contains_key(&id),
            _ => self.follows_job(id),
        };
        let is_news = |job: &&Job| job.id == op && job.status != status && is_awaited;
        let Some(mut job) = self.visit(id).open_job().filter(is_news).cloned() else { return };
        job.has_arrived |= !matches!(status, JobStatus::Sending | JobStatus::Unreachable { .. });
        if let JobStatus::Working { worker } | JobStatus::Unmerged { worker, .. } = &status {
            job.worker = Some(worker.clone());
        }
        self.set_job(id, Some(Job { status, ..job }));
    }

    /// Notes the answer on the job. One that has ended because it was called off costs the visit no try.
    pub(super) fn job_answered(&mut self, id: VisitId, under_way: &mut UnderWay, finished: &Finished) {
        let Some(job) = self.visit(id).open_job().cloned() else { return };
        let (status, is_excused) = match &finished.fault {
            Some(fault) if fault.is(Code::JobUnreached) => {
                (JobStatus::Unreachable { fault: fault.clone() }, !self.ledger.is_going())
            }
            Some(fault) => (JobStatus::Ended, fault.is(Code::Cancelled) || fault.is(Code::JobLost)),
            None => (JobStatus::Ended, false),
        };
        if is_excused && job.is_called_off {
            under_way.course = Course::Cancelled;
        }
        self.set_job(id, Some(Job { status, ..job }));
    }

    /// Cancels the visit's job if nobody follows it. None of its changes are merged.
    pub(super) fn cancel_unfollowed_job(&mut self, id: VisitId, cx: &mut Context) {
        let Some(job) = self.visit(id).job.as_ref().filter(|job| job.may_work()) else { return };
        if self.follows_job(id) || self.cancelling.contains_key(&id) {
            return;
        }
        let op = job.id.clone();
        self.note_called_off(id);
        cx.awaiters.insert(op.clone(), Awaiter::Visit(self.ledger.reference(id)));
        self.cancelling.insert(id, op.clone());
        cx.effects.push(Effect::CancelJob { id: op });
    }

    /// Takes the answer if it is to [`Self::cancel_unfollowed_job`], and says whether it is.
    pub(super) fn job_cancelled(&mut self, id: VisitId, op: &str, finished: &Finished, cx: &mut Context) -> bool {
        if self.cancelling.get(&id).map(OpId::as_str) != Some(op) {
            // The run was let go of and taken up again since. A job's own answer is never empty.
            return self.follows_job(id) && finished.output.is_none() && finished.fault.is_none();
        }
        self.cancelling.remove(&id);
        cx.awaiters.remove(op);
        if let Some(job) = self.visit(id).open_job().filter(|job| job.may_work()).cloned() {
            let status = finished.fault.clone().filter(|fault| !fault.is(Code::Cancelled));
            let status = status.map_or(JobStatus::Cancelled, |fault| JobStatus::Unreachable { fault });
            self.set_job(id, Some(Job { status, ..job }));
        }
        if self.visit(id).state == VisitState::Running {
            self.agenda.add(id);
        }
        true
    }

    /// After an edit. A job for which no worker listens has not begun, so its step begins anew if the edit has changed it.
    pub(super) fn replace_stranded_jobs(&mut self, cx: &mut Context) {
        let mut has_replaced = false;
        for id in Vec::from_iter(self.jobs.visits()) {
            let visit = self.visit(id);
            let is_stranded =
                visit.state.is_open() && visit.open_job().is_some_and(|job| job.status == JobStatus::NoWorker);
            if is_stranded && self.ledger.is_going() && self.change_for(id, cx) != Change::None {
                self.replace(id, cx);
                has_replaced = true;
            }
        }
        if has_replaced {
            self.path = Path::derive(&mut self.ledger);
        }
    }

    /// The visit starts over, and has no use for its job's result.
    pub(super) fn discard_job(&mut self, id: VisitId, cx: &mut Context) {
        if self.visit(id).job.is_some() {
            self.cancel_unfollowed_job(id, cx);
            self.set_job(id, None);
        }
    }

    fn set_job(&mut self, id: VisitId, job: Option<Job>) {
        self.jobs.set(&mut self.ledger, id, job.as_ref().and_then(Job::as_open_jobs));
        self.ledger.edit(id).job = job.map(Box::new);
    }

    pub fn is_cancelling_jobs(&self) -> bool {
        !self.cancelling.is_empty()
    }

    /// An earlier engine ended these visits, and died or could not reach Temporal before their jobs were cancelled.
    pub fn cancel_left_jobs(&mut self, cx: &mut Context) {
        for id in self.ledger.ids() {
            if !self.visit(id).state.is_open() {
                self.cancel_unfollowed_job(id, cx);
            }
        }
    }
}
