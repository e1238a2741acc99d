//! What the engine and its `link` child say to each other.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use turnwise_flow::{Code, Fault, Json, Process, Span, words};
use turnwise_machine::{Finished, OpId, Repeat, record::JobStatus};

/// The version of these messages, and of all that a link and a worker exchange. Any change to either needs a new one.
pub const PROTOCOL: u32 = 1;

/// Answered with a [`Greeting`].
pub(super) const HELLO: &str = "link.hello";
/// Takes a [`Follow`]. Answered with how the job [`Ended`], or with null if it was left.
pub(super) const FOLLOW: &str = "job.follow";
/// Takes the id of a job that nobody follows. Answered once the job is known not to be working, with its status if a
/// worker had run it.
pub(super) const CANCEL: &str = "job.cancel";
/// Tells the child of a [`NewWish`].
pub(super) const WISH: &str = "job.wish";
/// Tells the engine of [`News`].
pub(super) const NEWS: &str = "job.news";

/// It keeps this shape in every version.
#[derive(Serialize, Deserialize)]
pub(super) struct Greeting {
    pub protocol: u32,
    pub version: String,
}

/// What a worker is to run.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub process: Process,
    /// The commands that prepare a folder before its first job.
    pub setup: Vec<Process>,
    /// Each of those commands has this long.
    pub timeout: Option<Span>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Job {
    pub id: OpId,
    pub queue: String,
    pub task: Task,
    /// The folder that is sent, and that takes the job's changes.
    pub folder: PathBuf,
    pub is_read_only: bool,
    pub run_dir: PathBuf,
    pub sends_run_dir: bool,
    /// Temporal is known to have had the job.
    pub only_find: bool,
}

/// What the engine wants of a job. A later wish replaces an earlier one only if it stands later in this list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Wish {
    Finish,
    /// Cancel it, unless a worker has begun it.
    WindDown,
    Cancel,
    /// Stop following it, and let it work on.
    Leave,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Follow {
    /// Tells this from an earlier time that the same job was followed.
    pub number: u64,
    pub job: Job,
    pub wish: Wish,
}

#[derive(Serialize, Deserialize)]
pub(super) struct NewWish {
    pub number: u64,
    pub wish: Wish,
}

#[derive(Serialize, Deserialize)]
pub(super) enum News {
    Moved { id: OpId, status: JobStatus },
    Wrote { id: OpId, tail: String },
}

/// How a job's command ended.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Ended {
    pub output: Option<Json>,
    pub fault: Option<Fault>,
    /// The same again cannot succeed.
    pub is_hopeless: bool,
}

impl Ended {
    pub fn hopeless(fault: Fault) -> Self {
        Self { is_hopeless: true, ..fault.into() }
    }
}

impl From<Fault> for Ended {
    fn from(fault: Fault) -> Self {
        Self { fault: Some(fault), ..Self::default() }
    }
}

impl From<Ended> for Finished {
    fn from(ended: Ended) -> Self {
        let repeat = if ended.is_hopeless { Repeat::Never } else { Repeat::AfterBackoff };
        Self { output: ended.output.map(Into::into), fault: ended.fault, repeat }
    }
}

/// For a job that may still be working. The machine keeps it open, and a resume looks for it again.
pub fn unreached(fault: Fault) -> Fault {
    Fault::new(Code::JobUnreached, words!(workers.unreached, fault))
}
