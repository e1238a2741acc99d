//! Each run's `run.dir`.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use tokio::task::spawn_blocking;
use turnwise_flow::Fault;
use turnwise_machine::RunId;
use turnwise_store::{private_folder, sha256};

/// An id from an imported file must not choose a folder, so an odd one goes by its hash.
pub(crate) fn folder(home: &Path, run: &str) -> PathBuf {
    let is_plain = !run.is_empty() && run.chars().all(char::is_alphanumeric);
    home.join("runs").join(if is_plain { run.to_owned() } else { sha256(run.as_bytes()) })
}

/// Removes the folders in the background. Most runs never made theirs.
pub(crate) fn remove(home: &Path, runs: &[RunId]) {
    let folders: Vec<_> = runs.iter().map(|run| folder(home, run)).collect();
    spawn_blocking(|| {
        for folder in folders {
            let _ = fs::remove_dir_all(folder);
        }
    });
}

/// Leaves no part of a copy that fails.
pub(crate) async fn copy(from: PathBuf, to: PathBuf) -> Result<(), Fault> {
    let work = move || {
        let copied = if from.exists() { copy_folder(&from, &to, Path::new("")) } else { Ok(()) };
        copied.map_err(|error| {
            let _ = fs::remove_dir_all(&to);
            Fault::new("no-folder", format!("The run's folder {} cannot be copied: {error}", from.display()))
        })
    };
    spawn_blocking(work).await.expect("copying does not panic")
}

/// Copies the folder `inside` of `from`. Links stay links, and one that leads into `from` then leads into `to`.
/// Sockets and pipes belong to processes that have ended.
fn copy_folder(from: &Path, to: &Path, inside: &Path) -> io::Result<()> {
    private_folder(&to.join(inside))?;
    for entry in fs::read_dir(from.join(inside))? {
        let entry = entry?;
        let (kind, inside) = (entry.file_type()?, inside.join(entry.file_name()));
        if kind.is_dir() {
            copy_folder(from, to, &inside)?;
        } else if kind.is_file() {
            fs::copy(entry.path(), to.join(inside))?;
        } else if kind.is_symlink() {
            let target = fs::read_link(entry.path())?;
            let target = target.strip_prefix(from).map_or(target.clone(), |rest| to.join(rest));
            #[cfg(unix)]
            std::os::unix::fs::symlink(target, to.join(inside))?;
            #[cfg(windows)]
            match entry.path().is_dir() {
                true => std::os::windows::fs::symlink_dir(target, to.join(inside))?,
                false => std::os::windows::fs::symlink_file(target, to.join(inside))?,
            }
        }
    }
    Ok(())
}
