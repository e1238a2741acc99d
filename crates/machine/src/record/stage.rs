//! How far a visit has come in the work that is done before and after its own.

use turnwise_flow::{Fault, Port};

use crate::wire;

wire! {
    /// A piece of work around a visit's own.
    #[derive(Copy, Eq)]
    pub enum Stage {
        TakeCopy,
        SetUpCopy,
        LaneBase,
        GiveCopyBack,
        CacheLookUp,
        SnapshotBefore,
        CacheReplay,
        CacheStore,
        SnapshotAfter,
        UndoOnError,
    }

    /// How a visit's own work has ended. It takes effect once the stages after the work have passed.
    pub enum Verdict {
        /// The visit has its output already.
        Done { port: Port },
        Failed { fault: Fault },
        /// An attempt has failed, and another follows.
        TryAgain,
        /// If the visit is open, it goes on when its run does. Otherwise it was cancelled.
        CutOff,
    }

    /// A visit has this from its first stage that starts an operation until its last stage has passed.
    pub struct Stages {
        /// Absent while its own work goes on.
        pub verdict: Option<Verdict>,
        /// The output that came with this verdict has been given its `changes`.
        pub has_changes: Option<bool>,
        /// How many of the stages after the work have passed for that verdict.
        #[serde(skip)]
        pub passed: usize,
    }
}

impl Stages {
    pub(crate) fn after(verdict: Verdict) -> Box<Self> {
        Box::new(Self { verdict: Some(verdict), ..Self::default() })
    }

    /// Whether the visit's own work has succeeded or failed, so that it is not taken up again.
    pub fn is_decided(&self) -> bool {
        matches!(self.verdict, Some(Verdict::Done { .. } | Verdict::Failed { .. }))
    }
}

impl Stage {
    /// Whether it comes after the visit's own work. Such a stage is never cancelled.
    pub fn is_after(self) -> bool {
        matches!(self, Self::GiveCopyBack | Self::SnapshotAfter | Self::CacheStore | Self::UndoOnError)
    }
}
