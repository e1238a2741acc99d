//! What a visit or a run did to the files.

use std::path::Path;

use super::Place;
use crate::{Millis, wire};

wire! {
    /// The folder before and after some work, as the names of two snapshots.
    #[derive(Eq)]
    pub struct SnapshotPair {
        pub before: String,
        pub after: String,
    }

    /// One period of work. A pause or a failed try ends it, so that what people do in between is no part of it.
    pub struct Stretch {
        pub before: String,
        /// Absent while the work goes on.
        pub after: Option<String>,
        pub began: Millis,
        pub ended: Option<Millis>,
    }

    /// Whose work went on in the same folder at the same time.
    #[derive(Copy, Eq, PartialOrd, Ord)]
    pub enum Together {
        /// Other steps of the same run.
        Steps,
        /// Another run's.
        Runs,
    }

    pub struct Tracking {
        #[ts(skip)]
        pub stretches: Vec<Stretch>,
        /// How many files its finished stretches have changed.
        pub files: usize,
        /// Its changes cannot be told from those of other work.
        pub together: Option<Together>,
        /// When its changes were taken back.
        pub undone: Option<Millis>,
        /// For work in a copy: what a person has changed in the workspace by applying it.
        pub applied: Option<Box<Tracking>>,
        /// Nothing asked for it, so the step goes on if a snapshot cannot be taken.
        #[ts(skip)]
        pub optional: Option<bool>,
        /// It is recorded only so that a fork can leave its changes out, and its output has no `changes`.
        #[ts(skip)]
        pub for_forks: Option<bool>,
    }
}

/// A snapshot after some work, and the paths that all of that work has changed.
#[derive(Debug, serde::Serialize, serde::Deserialize)]
pub struct Recorded {
    pub after: Option<String>,
    pub files: Vec<String>,
}

impl SnapshotPair {
    /// The change that takes this one back.
    pub fn reversed(self) -> Self {
        Self { before: self.after, after: self.before }
    }
}

impl Stretch {
    /// For a change that was made in one go, with nothing else in between.
    pub fn at(SnapshotPair { before, after }: SnapshotPair, now: Millis) -> Self {
        Self { before, after: Some(after), began: now, ended: Some(now) }
    }

    pub fn pair(&self) -> Option<SnapshotPair> {
        Some(SnapshotPair { before: self.before.clone(), after: self.after.clone()? })
    }
}

impl Tracking {
    /// For work that begins now, on the files of this snapshot.
    pub fn begun(before: String, now: Millis) -> Self {
        let mut tracking = Self::default();
        tracking.begin(before, now);
        tracking
    }

    pub fn begin(&mut self, before: String, now: Millis) {
        self.stretches.push(Stretch { before, began: now, ..Stretch::default() });
    }

    /// Its last stretch goes on.
    pub fn reopen(&mut self) {
        if let Some(stretch) = self.stretches.last_mut() {
            stretch.after = None;
            stretch.ended = None;
        }
    }

    /// Takes in the snapshot that ends its open stretch, if it has one.
    pub fn end(&mut self, Recorded { after, files }: &Recorded, now: Millis) {
        if let Some(stretch) = self.stretches.last_mut().filter(|_| after.is_some()) {
            stretch.after.clone_from(after);
            stretch.ended.get_or_insert(now);
        }
        self.files = files.len();
    }

    /// Whether its changes hold those of other work. `with_other_steps` says that the run's other steps are meant too.
    pub fn is_mixed(&self, with_other_steps: bool) -> bool {
        self.together.is_some_and(|together| together == Together::Runs || !with_other_steps)
    }

    /// The stretch that has no second snapshot yet.
    pub fn open_stretch(&self) -> Option<&Stretch> {
        self.stretches.last().filter(|stretch| stretch.after.is_none())
    }

    /// Those of its finished stretches, oldest first.
    pub fn pairs(&self) -> Vec<SnapshotPair> {
        self.stretches.iter().filter_map(Stretch::pair).collect()
    }
}

impl Place {
    /// The name under which the run's snapshots are kept. Like `run.dir`, a sub-run has its caller's.
    pub fn owner(&self) -> String {
        Path::new(&self.dir).file_name().unwrap_or_default().to_string_lossy().into_owned()
    }
}
