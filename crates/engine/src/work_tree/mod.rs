//! Snapshots of workspaces, and merges into them. Every call works on a thread of its own.

mod copies;
pub(crate) mod intents;
pub(crate) mod net;
mod pairs;
pub(crate) mod policy;
pub(crate) mod records;
mod unfinished;

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};

use intents::{Intent, Noted};
pub(crate) use pairs::{changes_of, pair_of};
use serde_json::json;
use tokio::select;
use turnwise_flow::{Fault, Json, Words, words};
use turnwise_machine::{
    Applied, Finished, WorkTreeJob,
    record::{Plan, Recorded, Run, SnapshotPair},
};
use turnwise_snapshots::{Change, ChangedFile, Error, Snapshots};
use turnwise_store::StoreError;

use crate::{
    store_handle::StoreHandle,
    threads::{cancelled, on_other_thread},
};

/// How many files or entries a message names.
const MOST_NAMED: usize = 10;

pub(crate) struct WorkTree {
    snapshots: Snapshots,
    /// The folder of the undos and applies that are under way.
    intents: PathBuf,
}

pub(crate) fn fault(error: Error) -> Fault {
    Fault::new(error.code, error.message)
}

/// Adds to a conflict which entries of a list have changed its files, so that one of them can be left out.
fn with_sources_of_conflict(entries: &[BTreeSet<String>], error: Error) -> Error {
    if error.code != "merge-conflict" || entries.len() < 2 {
        return error;
    }
    let source = |file: &String| {
        let places = (0..entries.len()).filter(|at| entries[*at].contains(file));
        let places: Vec<String> = places.map(|at| format!("[{at}]")).collect();
        (!places.is_empty()).then(|| words!(changes.changed_by, file = file.as_str(), entries = first_few(places)))
    };
    let sources: Vec<Words> = error.files.iter().filter_map(source).take(MOST_NAMED).collect();
    if sources.is_empty() {
        return error;
    }
    let message = words!(changes.conflict_in_list, conflict = error.message.clone(), sources = Words::clauses(sources));
    Error { message, ..error }
}

/// `a, b, …`
pub(crate) fn first_few(names: Vec<String>) -> Words {
    let more = (names.len() > MOST_NAMED).then(|| "…".to_owned());
    Words::list(names.into_iter().take(MOST_NAMED).chain(more))
}

fn paths(files: Vec<ChangedFile>) -> Vec<String> {
    files.into_iter().map(|file| file.path).collect()
}

/// Whether a new run tracks its model steps by default. A rehearsal makes up `changes` only for a flow that reads them.
pub(crate) fn tracks_by_default(run: &Run, plan: &Plan) -> bool {
    if run.dry {
        return plan.units.values().any(|unit| unit.flow.mentions_changes());
    }
    plan.actions().any(|action| action.has_tools())
        && (plan.unit(&run.unit).flow.isolate.is_on() || turnwise_snapshots::in_repository(Path::new(&run.place.cwd)))
}

impl WorkTree {
    pub fn new(home: &Path) -> Arc<Self> {
        Arc::new(Self { snapshots: Snapshots::new(home), intents: home.join("merging") })
    }

    /// Rolls back the merges that a kill cut short, and marks the records of those that had just finished. It is done
    /// before anything else can look at their files.
    pub fn recover(&self, store: &StoreHandle) -> Result<(), Fault> {
        let rolled_back = self.snapshots.recover().map_err(fault);
        intents::finish_abandoned(&self.intents, &self.snapshots, store).and(rolled_back)
    }

    pub fn note(&self, intent: &Intent) -> Result<Noted, Fault> {
        Ok(intent.note(&self.intents).map_err(StoreError::from)?)
    }

    /// The call goes on to its end even if nobody waits for it any more.
    pub async fn run<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Snapshots) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Fault> {
        let snapshots = self.snapshots.clone();
        on_other_thread(move || call(&snapshots)).await.map_err(fault)
    }

    /// Only a first snapshot can be cancelled, since that of a large folder takes long. Any other job is done whole or
    /// not at all, and its answer says which.
    pub async fn carry_out(&self, job: WorkTreeJob, cancel: impl Future<Output = ()>) -> Finished {
        let can_be_cancelled = matches!(job, WorkTreeJob::Snapshot { .. });
        let answer = select! {
            answer = self.answer(job) => answer,
            () = cancel, if can_be_cancelled => Err(cancelled()),
        };
        match answer {
            Ok(answer) => Finished { output: Some(answer.into()), ..Finished::default() },
            Err(fault) => fault.into(),
        }
    }

    async fn answer(&self, job: WorkTreeJob) -> Result<Json, Fault> {
        match job {
            WorkTreeJob::Copy(job) => self.run(move |snapshots| copies::carry_out(snapshots, job)).await,
            WorkTreeJob::Snapshot { folder, owner } => {
                self.run(move |snapshots| Ok(json!(snapshots.snapshot(Path::new(&folder), &owner)?))).await
            }
            WorkTreeJob::SnapshotAfter { folder, owner, before, earlier } => {
                Ok(json!(self.record(folder, owner, before, earlier).await?))
            }
            WorkTreeJob::Merge { place, owner, changes, entries, key } => {
                let folder = policy::writable_folder(&place)?;
                let merge = move |snapshots: &Snapshots| {
                    snapshots
                        .merge(&folder, &changes_of(&changes)?, &owner, key.as_deref())
                        .map_err(|error| with_sources_of_conflict(&entries, error))
                };
                let merged = self.run(merge).await?;
                Ok(json!(Applied { files: paths(merged.files), change: Some(pair_of(&merged.change)), commit: None }))
            }
            WorkTreeJob::Commit { place, changes, entries, branch, message, outdated } => {
                let folder = policy::folder_to_commit_from(&place)?;
                let commit = move |snapshots: &Snapshots| {
                    let committed = snapshots.commit(&folder, &changes_of(&changes)?, &branch, &message, &outdated);
                    committed.map_err(|error| with_sources_of_conflict(&entries, error))
                };
                let committed = self.run(commit).await?;
                Ok(json!(Applied { files: paths(committed.files), change: None, commit: committed.commit }))
            }
        }
    }

    /// Ends the stretch that began with `before`, if there is one, and lists what it and the earlier ones have changed.
    pub async fn record(
        &self,
        folder: String,
        owner: String,
        before: Option<String>,
        earlier: Vec<SnapshotPair>,
    ) -> Result<Recorded, Fault> {
        self.run(move |snapshots| {
            let mut changes = changes_of(&earlier)?;
            let mut last = None;
            if let Some(before) = before {
                let before = before.parse()?;
                let after = snapshots.snapshot_after(Path::new(&folder), &before, &owner)?;
                last = Some(after.to_string());
                changes.push(Change { before, after });
            }
            Ok(Recorded { after: last, files: paths(net::files(snapshots, &changes)?) })
        })
        .await
    }
}
