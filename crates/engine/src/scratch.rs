//! Each run's `run.dir`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use turnwise_flow::{Fault, words};
use turnwise_machine::RunId;
use turnwise_store::sha256;

use crate::{
    copy,
    log::{OrLog, unless_absent},
    threads::on_other_thread,
};

/// The name of a run's folder, and of the owner of its snapshots. An id from an imported file must not choose a folder,
/// so an odd one goes by its hash.
pub(crate) fn name(run: &str) -> String {
    let is_plain = !run.is_empty() && run.chars().all(char::is_alphanumeric);
    if is_plain { run.to_owned() } else { sha256(run.as_bytes()) }
}

pub(crate) fn folder(home: &Path, run: &str) -> PathBuf {
    home.join("runs").join(name(run))
}

/// Removes the folders of these runs. Most runs never made theirs.
pub(crate) fn remove(home: &Path, runs: &[RunId]) {
    for run in runs {
        unless_absent(fs::remove_dir_all(folder(home, run))).or_log("remove a run's folder");
    }
}

/// Leaves no part of a copy that fails.
pub(crate) async fn copy(from: PathBuf, to: PathBuf) -> Result<(), Fault> {
    let work = move || {
        let copied = if from.exists() { copy::folder(&from, &to) } else { Ok(()) };
        copied.map_err(|error| {
            unless_absent(fs::remove_dir_all(&to)).or_log("remove a half-made copy of a run's folder");
            Fault::new("no-folder", words!(engine.folder_not_copied, folder = from, error))
        })
    };
    on_other_thread(work).await
}
