//! What is asked of a folder that people work in: snapshots, and merges that happen whole or not at all.
//!
//! A merge is worked out in the private repository. Its journal is on disk before the first file is touched, and is
//! removed after the last. Whoever finds a journal puts the files back.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use turnwise_words::words;

use crate::{
    checkout::{Plan, Writer, blocked},
    combine::Combination,
    diff::{ChangedFile, Difference},
    disk,
    error::{At, Error, Result},
    import::import,
    paths::{FilePath, folders_of, from_bytes, inside, shown, to_bytes},
    record::Index,
    sharing::Sharing,
    snapshot::{Change, Edit, Files, Notes, Snapshot},
    vault::{Folder, Snapshots, Vault},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Merged {
    /// The folder before and after the merge. Merging its reverse takes the merge back.
    pub change: Change,
    pub files: Vec<ChangedFile>,
    /// Only a preview has any. Its `change` then leaves out the changes that conflict.
    pub conflicts: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Journal {
    folder: Vec<u8>,
    pub merged: Merged,
}

struct Prepared {
    merged: Merged,
    conflicts: BTreeSet<FilePath>,
    /// The conflicts that are files which the merge would destroy, and which no earlier snapshot holds.
    moved_in: BTreeSet<FilePath>,
    index: Index,
    plan: Plan,
}

impl Snapshots {
    /// Records the files that the folder's rules do not ignore.
    pub fn snapshot(&self, folder: &Path, owner: &str) -> Result<Snapshot> {
        self.take(folder, None, owner)
    }

    /// Records the folder by the ignore rules of `before`. So a file that was ignored then never seems to be new.
    pub fn snapshot_after(&self, folder: &Path, before: &Snapshot, owner: &str) -> Result<Snapshot> {
        self.take(folder, Some(before), owner)
    }

    fn take(&self, folder: &Path, before: Option<&Snapshot>, owner: &str) -> Result<Snapshot> {
        static SNAPSHOTS: Sharing<(PathBuf, PathBuf, Option<Snapshot>), Snapshot> = Sharing::new();
        let vault = self.open()?;
        let question = (vault.root.clone(), folder.to_owned(), before.cloned());
        let snapshot = SNAPSHOTS.ask(question, || vault.record(&vault.hold_whole(folder)?, before))?;
        vault.keep(owner, &[&snapshot])?;
        Ok(snapshot)
    }

    /// What [`merge`](Self::merge) would do now.
    pub fn preview(&self, folder: &Path, changes: &[Change], owner: &str) -> Result<Merged> {
        let vault = self.open()?;
        let folder = vault.hold_whole(folder)?;
        Ok(vault.prepare(&folder, changes, owner)?.merged)
    }

    /// Merges the changes into the folder, in their order. A conflict changes nothing.
    ///
    /// A merge with the `key` of one that has finished is not made again, and gives the same answer.
    pub fn merge(&self, folder: &Path, changes: &[Change], owner: &str, key: Option<&str>) -> Result<Merged> {
        let vault = self.open()?;
        let folder = vault.hold_whole(folder)?;
        let receipt = key.map(|key| vault.receipt_of(owner, key));
        if let Some(Journal { merged, .. }) = receipt.as_deref().and_then(disk::load) {
            return Ok(merged);
        }
        let Prepared { merged, conflicts, moved_in, mut index, plan } = vault.prepare(&folder, changes, owner)?;
        if !moved_in.is_empty() {
            return Err(Error::about("merge-conflict", &moved_in, |files| words!(snapshots.moved_in, files)));
        }
        if !conflicts.is_empty() {
            return Err(Error::conflict(&conflicts));
        }
        if plan.is_empty() {
            return Ok(merged);
        }
        index.is_outdated = true;
        index.has_changed = true;
        index.save(&vault, &folder)?;
        let journal = vault.journal_of(&folder);
        disk::save_durably(&journal, &Journal { folder: to_bytes(&folder.path), merged: merged.clone() })?;
        let written =
            Writer::new(&folder.path, Some(&index.files)).and_then(|mut writer| writer.write(&vault.git, &plan));
        let closed = written.and_then(|()| close(&journal, receipt.as_deref()));
        if let Err(error) = closed {
            vault.roll_back(&folder)?;
            return Err(error);
        }
        Ok(merged)
    }

    /// What the merge with this key did, if it has finished and has changed anything.
    pub fn finished_merge(&self, owner: &str, key: &str) -> Result<Option<Merged>> {
        Ok(disk::load::<Journal>(&self.open()?.receipt_of(owner, key)).map(|journal| journal.merged))
    }

    /// Rolls back the merges that a kill cut short.
    pub fn recover(&self) -> Result<()> {
        let mut outcome = Ok(());
        for path in disk::entries_of(&self.root.join("journals"))? {
            let Some(journal) = disk::load::<Journal>(&path) else { continue };
            let folder = from_bytes(&journal.folder);
            // A folder that is away, as on a disk that is not mounted, is rolled back when it is next used.
            if folder.is_dir() {
                outcome = outcome.and(self.open()?.hold_whole(&folder).map(drop));
            }
        }
        outcome
    }
}

/// Marks a merge as finished. Its journal becomes its receipt, if it is to have one.
fn close(journal: &Path, receipt: Option<&Path>) -> Result<()> {
    match receipt {
        Some(receipt) => fs::rename(journal, receipt).at(receipt)?,
        None => fs::remove_file(journal).at(journal)?,
    }
    for folder in receipt.into_iter().chain([journal]).filter_map(Path::parent) {
        disk::sync_folder(folder);
    }
    Ok(())
}

impl Vault {
    fn journal_of(&self, folder: &Folder) -> PathBuf {
        self.root.join("journals").join(&folder.name)
    }

    fn receipt_of(&self, owner: &str, key: &str) -> PathBuf {
        self.folder_of(owner).join(format!("merged-{}", disk::name_for(key)))
    }

    fn record(&self, folder: &Folder, before: Option<&Snapshot>) -> Result<Snapshot> {
        let mut index = Index::load(self, folder);
        let snapshot = match before {
            None => index.record(self, folder, BTreeSet::new())?,
            Some(before) => {
                let notes = index.notes_of(self, before)?;
                let moved_in = index.moved_in_since(self, before)?;
                let snapshot = index.record_after(self, folder, &notes, moved_in)?;
                index.check_readable(self, before, &notes)?;
                snapshot
            }
        };
        index.save(self, folder)?;
        Ok(snapshot)
    }

    /// Takes a folder, with no half of a merge left in it.
    pub fn hold_whole(&self, folder: &Path) -> Result<Folder> {
        let folder = self.hold(folder)?;
        self.roll_back(&folder)?;
        Ok(folder)
    }

    /// Puts back each file that is as the merge wrote it. One that somebody has changed since is theirs, and stays.
    fn roll_back(&self, folder: &Folder) -> Result<()> {
        let path = self.journal_of(folder);
        let Some(journal) = disk::load::<Journal>(&path) else { return Ok(()) };
        let mut plan = Plan::new(self.difference(&journal.merged.change.reversed())?);
        Writer::new(&folder.path, None)?.remove_temporaries(&plan.edits);
        let mut index = Index::load(self, folder);
        let mut notes = index.notes_of(self, &journal.merged.change.before)?;
        notes.forced.extend(plan.edits.iter().map(|edit| edit.path.clone()));
        index.record_like(self, folder, &notes)?;
        plan.edits.retain(|edit| {
            let now = index.files.get(&edit.path).map(|known| &known.version.blob);
            now == edit.old.as_ref().map(|written| &written.blob) && !is_as_wanted(&index, edit)
        });
        let blocked = blocked(&folder.path, &plan.edits);
        plan.edits.retain(|edit| !blocked.contains(&edit.path));
        Writer::new(&folder.path, Some(&index.files))?.write(&self.git, &plan)?;
        close(&path, None)
    }

    fn prepare(&self, folder: &Folder, changes: &[Change], owner: &str) -> Result<Prepared> {
        let mut differences = self.differences(changes)?;
        // A file that is ignored by now must still be seen, or it would be overwritten or left behind.
        let touched = differences.iter().flat_map(|difference| &difference.edits).map(|edit| edit.path.clone());
        let mut index = Index::load(self, folder);
        let before = index.record(self, folder, touched.collect())?;
        index.save(self, folder)?;

        let files = index.files.iter().map(|(path, known)| (path.clone(), known.version.clone())).collect();
        let mut combination = Combination::new(&self.git, self.umask, before.content(), files);
        let mut moved_in = BTreeSet::new();
        for (change, difference) in changes.iter().zip(&mut differences) {
            for edit in difference.edits.iter_mut().filter(|edit| difference.before.moved_in.contains(&edit.path)) {
                match combination.files.get(&edit.path) {
                    // It has been moved back, which makes room for the file that it had replaced, if any.
                    None => edit.old = None,
                    now if now == edit.new.as_ref() => {}
                    Some(_) => {
                        moved_in.insert(edit.path.clone());
                    }
                }
            }
            combination.add(change.before.content(), &difference.edits)?;
        }
        let edits = combination.edits();
        let notes = notes_after(&index.notes, &differences, &edits, &combination.files);
        let after = if edits.is_empty() && notes == index.notes {
            before.clone()
        } else {
            let ((tree, blob), hashes) = import(&self.git, |script| {
                let (tree, paths) = combination.as_tree();
                let tree = script.commit(None, Some(tree), paths).at("git")?.tree;
                Ok((tree, script.blob(&disk::encode(&notes)).at("git")?))
            })?;
            Snapshot::new(hashes.of(tree), hashes.of(blob))
        };
        self.keep(owner, &[&before, &after])?;

        let mut conflicts = combination.conflicts;
        conflicts.extend(moved_in.iter().cloned());
        conflicts.extend(blocked(&folder.path, &edits));
        let is_unreadable = |path: &FilePath| {
            let skipped = &index.notes.skipped;
            skipped.contains(path) || folders_of(path).any(|folder| skipped.contains(folder))
        };
        conflicts
            .extend(differences.iter().flat_map(|one| &one.edits).map(|edit| edit.path.clone()).filter(is_unreadable));
        let change = Change { before, after };
        let merged = Merged {
            files: if edits.is_empty() { Vec::new() } else { self.changed_files(&change)? },
            change,
            conflicts: conflicts.iter().map(|path| shown(path)).collect(),
        };
        let plan = Plan::new(Difference { edits, before: index.notes.clone(), after: notes });
        Ok(Prepared { merged, conflicts, moved_in, index, plan })
    }
}

fn is_as_wanted(index: &Index, edit: &Edit) -> bool {
    index.files.get(&edit.path).map(|known| &known.version) == edit.new.as_ref()
}

/// The notes of a folder once the differences are merged into it, which makes `edits` and leaves `files`.
fn notes_after(before: &Notes, differences: &[Difference], edits: &[Edit], files: &Files) -> Notes {
    let mut notes = before.clone();
    for edit in edits {
        match &edit.new {
            Some(version) => notes.note_mode(&edit.path, version.mode),
            None => drop(notes.unusual.remove(&edit.path)),
        }
    }
    for Difference { before, after, .. } in differences {
        for gone in before.empty.difference(&after.empty) {
            notes.empty.remove(gone);
        }
        notes.empty.extend(after.empty.difference(&before.empty).cloned());
        let is_new_folder = |path: &FilePath| path.ends_with(b"/") && !before.unusual.contains_key(path);
        notes.unusual.extend(
            after.unusual.iter().filter(|(path, _)| is_new_folder(path)).map(|(path, mode)| (path.clone(), *mode)),
        );
    }
    notes.empty.retain(|folder| inside(files, folder).next().is_none());
    notes
}
