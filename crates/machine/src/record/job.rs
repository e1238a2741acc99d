//! A command that a worker runs.

use turnwise_flow::{Fault, Words, words};

use crate::{OpId, wire};

wire! {
    /// The latest try of an `exec` with `runs_on`.
    pub struct Job {
        pub id: OpId,
        pub queue: String,
        pub status: JobStatus,
        /// The worker that has it, or had it.
        pub worker: Option<String>,
        /// Temporal has had it, so it is only ever looked for, and not sent again.
        #[ts(skip)]
        pub has_arrived: bool,
        /// It was asked to end early. If it has, that is no failure of its own.
        #[ts(skip)]
        pub is_called_off: bool,
    }

    /// What was last heard of a job.
    #[derive(Default)]
    #[serde(tag = "is")]
    pub enum JobStatus {
        /// Its id is on disk, and nothing has been heard yet.
        #[default]
        Sending,
        /// It waits for a worker to be free.
        Queued,
        /// It waits, and no worker is listening on its queue.
        NoWorker,
        Working { worker: String },
        /// Temporal or the store of files does not answer. The job may be at work all the same.
        Unreachable { fault: Fault },
        /// It was cancelled while no engine followed it. If it had finished before that, a resume takes its result.
        Cancelled,
        /// The same, where a worker is known to have run its command. What that changed has not come back.
        Unmerged { worker: String, finished: bool },
        /// Its end has been heard, or no longer matters.
        Ended,
    }

    /// The jobs that workers have, or may yet take.
    pub struct OpenJobs {
        pub count: usize,
        /// Why one of them does not get on.
        pub trouble: Option<Words>,
    }
}

impl Job {
    /// Whether the visit goes on with this job, and not with a new one.
    pub fn is_open(&self) -> bool {
        self.status != JobStatus::Ended
    }

    /// Whether a worker may have it, or may yet take it.
    pub fn may_work(&self) -> bool {
        !matches!(self.status, JobStatus::Cancelled | JobStatus::Unmerged { .. } | JobStatus::Ended)
    }

    /// Where it is, or was. `None` if it ended before a worker had it.
    pub fn whereabouts(&self) -> Option<Words> {
        let queue = &self.queue;
        match &self.status {
            JobStatus::Sending | JobStatus::Queued => Some(words!(queues.waits, queue)),
            JobStatus::NoWorker => Some(words!(queues.no_worker, queue)),
            JobStatus::Unreachable { fault } => Some(words!(queues.out_of_reach, queue, fault)),
            JobStatus::Unmerged { worker, finished: true } => Some(words!(queues.finished_unmerged, worker)),
            JobStatus::Unmerged { worker, finished: false } => Some(words!(queues.cut_off_unmerged, worker)),
            _ => self.worker.as_ref().map(|worker| words!(queues.on_worker, worker)),
        }
    }

    pub(crate) fn as_open_jobs(&self) -> Option<OpenJobs> {
        let has_trouble = matches!(self.status, JobStatus::NoWorker | JobStatus::Unreachable { .. });
        self.may_work().then(|| OpenJobs { count: 1, trouble: has_trouble.then(|| self.whereabouts()).flatten() })
    }
}
