//! Finds the files that were written after some time, which two snapshots do not show if Git ignores a file or if it was
//! given the content that it had.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::SystemTime,
};

use walkdir::{DirEntry, WalkDir};

use crate::{
    disk::Stamp,
    error::{At, Result},
    paths::{is_git_folder, native},
    sharing::Sharing,
    snapshot::Snapshot,
    vault::Snapshots,
};

type Stamps = Arc<[(PathBuf, Stamp)]>;

/// By store and folder.
static WALKS: Sharing<(PathBuf, PathBuf), Stamps> = Sharing::new();

impl Snapshots {
    /// As they are named from the folder. Ignored files count, unless only those of a snapshot are asked about.
    pub fn written_since(&self, folder: &Path, time: SystemTime, among: Option<&Snapshot>) -> Result<Vec<PathBuf>> {
        let vault = self.open()?;
        let folder = dunce::canonicalize(folder).at(folder)?;
        let is_written = |path: &PathBuf| Stamp::at(&folder.join(path)).is_some_and(|it| it.has_changed_since(time));
        if let Some(snapshot) = among {
            return Ok(vault.files_of(snapshot)?.keys().map(|path| native(path)).filter(is_written).collect());
        }
        let store = vault.root.parent();
        let files = WALKS.ask((vault.root.clone(), folder.clone()), || Ok(all_files(&folder, store)))?;
        Ok(files.iter().filter(|(_, stamp)| stamp.has_changed_since(time)).map(|(path, _)| path.clone()).collect())
    }
}

/// What cannot be listed is left out, as it is of a snapshot.
fn all_files(folder: &Path, store: Option<&Path>) -> Stamps {
    let entries = WalkDir::new(folder)
        .into_iter()
        .filter_entry(|entry| !is_git_folder(entry.file_name().as_encoded_bytes()) && Some(entry.path()) != store);
    let stamped =
        |entry: DirEntry| Some((entry.path().strip_prefix(folder).ok()?.to_owned(), Stamp::at(entry.path())?));
    entries.flatten().filter_map(stamped).collect()
}
