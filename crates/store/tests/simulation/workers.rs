//! Temporal and its workers. A job goes on whether or not an engine follows it.

use std::collections::BTreeMap;

use turnwise_machine::{
    Effect, Event, Finished, JobOrder, OpId,
    record::{JobStatus, VisitRef},
};

use crate::{
    flows::HANG,
    host::{Answer, Job, fault},
    world::World,
};

const WORKER: &str = "worker";

/// All jobs that were sent or withdrawn, by id.
pub type Temporal = BTreeMap<OpId, Remote>;

pub struct Remote {
    visit: VisitRef,
    has_started: bool,
    end: Option<Finished>,
}

impl World<'_> {
    /// Takes one of an engine's effects a little further, and tells the engine.
    pub fn advance_remote_job(&mut self, index: usize, job: Job) {
        let status = self.move_remote_job(&job);
        let engine = &mut self.engines[index];
        let finished = match status {
            _ if matches!(job.effect, Effect::CancelJob { .. }) => {
                if let Remote { has_started: true, end: Some(end), .. } = &self.temporal[&job.id] {
                    let status = JobStatus::Unmerged { worker: WORKER.into(), finished: end.fault.is_none() };
                    engine.tell(self.now, Event::JobMoved { id: job.id.clone(), status });
                }
                Finished::default()
            }
            Some(status) => {
                engine.tell(self.now, Event::JobMoved { id: job.id.clone(), status });
                return engine.jobs.push(job);
            }
            None => self.temporal[&job.id].end.clone().unwrap(),
        };
        engine.answer(self.now, job.id, Answer::Command(finished));
    }

    /// Its engine has crashed. It may never have been sent, or may go on to its end unheard.
    pub fn leave_remote_job(&mut self, job: &Job) {
        for _ in 0..self.rng.usize(..4) {
            self.move_remote_job(job);
        }
    }

    /// Gives the job's status, or `None` once it has ended.
    fn move_remote_job(&mut self, job: &Job) -> Option<JobStatus> {
        let unstarted = || Remote { visit: job.visit(), has_started: false, end: None };
        let Effect::Job { job: order, .. } = &job.effect else {
            let remote = self.temporal.entry(job.id.clone()).or_insert_with(unstarted);
            remote.end.get_or_insert_with(|| fault("cancelled").into());
            return None;
        };
        let Some(remote) = self.temporal.get(&job.id) else {
            assert!(!order.only_find, "{} is looked for, and was never sent", job.id);
            self.check_new_job(job);
            self.temporal.insert(job.id.clone(), unstarted());
            return Some(if self.rng.bool() { JobStatus::Queued } else { JobStatus::NoWorker });
        };
        let end = match remote.has_started {
            _ if remote.end.is_some() => return None,
            false if job.is_cancelled || job.is_wound_down => Some(fault("cancelled").into()),
            false => None,
            true if job.is_cancelled && self.rng.bool() => Some(fault("cancelled").into()),
            true => Some(self.end_of(order)),
        };
        let remote = self.temporal.get_mut(&job.id).unwrap();
        remote.has_started |= end.is_none();
        remote.end = end;
        remote.has_started.then(|| JobStatus::Working { worker: WORKER.into() })
    }

    fn end_of(&mut self, order: &JobOrder) -> Finished {
        if order.process.shown.starts_with(HANG) {
            assert!(order.timeout.is_some(), "the worker is not told of the time-out");
            return fault("timeout").into();
        }
        if !self.is_determined && self.rng.usize(..10) == 0 {
            return fault("worker-lost").into();
        }
        self.host.run_command(&order.process, false)
    }

    /// No job starts twice: a visit sends another only once its last has ended without success. A success may be thrown
    /// away only if the time-out of a step around it has struck, or an edit has come between.
    fn check_new_job(&self, job: &Job) {
        let (id, visit) = (&job.id, job.visit());
        assert_eq!(self.committed.visit(&visit).job.as_ref().map(|job| &job.id), Some(id), "{id} is not on disk");
        for (earlier, remote) in self.temporal.iter().filter(|(_, remote)| remote.visit == visit) {
            let end = remote.end.as_ref().unwrap_or_else(|| panic!("{id} is sent while {earlier} may work"));
            assert!(end.fault.is_some() || !self.is_determined, "{id} does again what {earlier} has finished");
        }
    }

    /// A crash may keep a job from being cancelled. Its visit must then say that it may be at work.
    pub fn check_remote_jobs(&self) {
        for (id, remote) in self.temporal.iter().filter(|(_, remote)| remote.end.is_none()) {
            let job = self.committed.visit(&remote.visit).job.as_ref();
            assert!(job.is_some_and(|job| job.id == *id && job.may_work() && job.is_called_off), "{id} is forgotten");
        }
    }
}
