//! A stored result.

use std::{io, path::Path};

use serde::{Deserialize, Serialize};
use turnwise_flow::{Fault, Json, Words, words};
use turnwise_machine::{RunId, cache::Judgement, record::Saved};
use turnwise_snapshots::{Change, Snapshot};

#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    pub run: RunId,
    pub model: Option<String>,
    pub judgement: Option<Judgement>,
    pub cost: Saved,
    /// One value or none, without its `changes`.
    pub output: Vec<Json>,
    pub has_changes: bool,
    /// The folder that it was made in, and its `run.dir`. Its output may name the first, and `flow.dir` in the second.
    pub folder: String,
    pub run_dir: String,
    pub change: Option<Change>,
    /// Each file of that change, with its hash afterwards. A file that was deleted has none.
    pub files: Vec<(String, Option<String>)>,
    /// The files that it wrote and that are no part of that change, each with its fingerprint. No replay
    /// makes them, so a hit needs them as they were left.
    pub products: Vec<(String, String)>,
    /// Its key covers each file of its change, so they are as they were wherever that key is found.
    pub is_self_contained: bool,
}

impl Entry {
    /// Those that the `changes` of the steps inside it name.
    pub fn inner_snapshots(&self) -> Vec<Snapshot> {
        let mut found = Vec::new();
        let mut left: Vec<&Json> = self.output.iter().collect();
        while let Some(value) = left.pop() {
            let changes = value.get("snapshots").and_then(|listed| Vec::<Change>::deserialize(listed).ok());
            found.extend(changes.into_iter().flatten().flat_map(|change| [change.before, change.after]));
            left.extend(value.as_array().into_iter().flatten());
            left.extend(value.as_object().into_iter().flat_map(|fields| fields.values()));
        }
        found
    }

    /// Those, and the two of its own change.
    pub fn all_snapshots(&self) -> Vec<Snapshot> {
        let own = self.change.clone().into_iter().flat_map(|change| [change.before, change.after]);
        own.chain(self.inner_snapshots()).collect()
    }
}

pub(super) fn not_cached(why: Words) -> Fault {
    Fault::new("not-cached", why)
}

pub(super) fn unreadable(path: &Path, error: io::Error) -> Fault {
    not_cached(words!(cache.unreadable, path, error))
}
