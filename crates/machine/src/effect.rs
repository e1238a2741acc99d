//! What the machine hands out: records to commit, and then effects to carry out.

use std::sync::Arc;

use turnwise_flow::{Action, Files, Operands, Process, Request, Span, effect::FileJob};

use crate::{
    Millis, News, OpId, RunId, SessionId,
    cache::CacheJob,
    host::Operation,
    record::{BatchUse, BookingChange, Countdown, Letter, Place, RunRecord, VisitRecord, VisitRef},
    work_tree::WorkTreeJob,
};

/// No effect may start before the records beside it are on disk.
#[derive(Debug, Default)]
pub struct Commit {
    pub runs: Vec<RunChange>,
    pub letters: Vec<Letter>,
    /// Runs that the machine has let go of. Any engine may take them up.
    pub released: Vec<RunId>,
    /// Sessions in which no run has work left.
    pub sessions_done_with: Vec<SessionId>,
    /// For each released run that has one: when its first step times out.
    pub deadlines: Vec<(RunId, Millis)>,
    pub bookings: Vec<BookingChange>,
    pub batches: Vec<BatchUse>,
    pub failed_turns_changed: bool,
    /// For each session whose failed turn has changed, the countdown that it has now.
    pub countdowns: Vec<(SessionId, Option<Countdown>)>,
    pub effects: Vec<Effect>,
}

#[derive(Debug)]
pub struct RunChange {
    pub news: Option<News>,
    pub record: RunRecord,
    /// Its plan, input or output changed too.
    pub with_data: bool,
    pub visits: Vec<VisitChange>,
}

#[derive(Debug)]
pub struct VisitChange {
    pub record: Arc<VisitRecord>,
    /// Its input or output changed too.
    pub with_data: bool,
}

#[derive(Debug)]
pub enum Effect {
    /// Answered with `Event::Answered`.
    Operate { id: OpId, operation: Operation },
    /// Answered with `Event::Answered`, in `session`.
    Address { id: OpId, address: Address },
    /// Answered with `Event::Finished`.
    Exec { id: OpId, visit: VisitRef, process: Process, place: Place },
    /// Has a worker run a command, and merges its changes. Followed by `Event::JobMoved`, and answered with
    /// `Event::Finished`.
    Job { id: OpId, job: Box<JobOrder> },
    /// Cancels a job that is not being followed, and merges nothing. Answered with `Event::Finished`, after an
    /// `Event::JobMoved` if a worker had run it.
    CancelJob { id: OpId },
    /// Stops following a job, which goes on. Its answer no longer comes.
    LeaveJob { id: OpId },
    /// Answered with `Event::Finished`.
    Fetch { id: OpId, request: Request },
    /// Answered with `Event::Finished`.
    File { id: OpId, visit: VisitRef, job: Box<FileJob> },
    /// Answered with `Event::Finished`.
    WorkTree { id: OpId, job: Box<WorkTreeJob> },
    /// Answered with `Event::Finished`.
    Cache { id: OpId, job: Box<CacheJob> },
    /// What would take the machine too long to work out. Answered with `Event::Calculated`.
    Calculate { id: OpId, action: Box<Action>, operands: Operands },
    /// Ends any of the above early. Its answer still comes.
    Cancel { id: OpId },
    /// Lets a step's work finish what is under way, with no further round of its goal. A job is cancelled unless a
    /// worker has begun it.
    WindDown { id: OpId },
    MakeFolder {
        path: String,
        /// A folder inside it, and the files that this is to hold.
        files: Option<(String, Files)>,
    },
}

/// A command for a worker.
#[derive(Debug)]
pub struct JobOrder {
    pub visit: VisitRef,
    pub queue: String,
    pub process: Process,
    /// The commands that prepare an isolated copy. What they make there does not travel, so the worker runs them too.
    pub setup: Vec<Process>,
    /// The worker keeps to it, counting from when it starts the command.
    pub timeout: Option<Span>,
    pub place: Place,
    /// Temporal has had the job. If it no longer knows the id, the job may have run, and is not started again.
    pub only_find: bool,
}

/// Find the session that a `send` or a `wait` means.
#[derive(Debug)]
pub struct Address {
    /// A fleet alias or a session id.
    pub name: String,
    pub create: bool,
    /// It is for a `send`, and not a `wait`.
    pub sends: bool,
    pub run: RunId,
}
