//! Tells which files were moved into a folder from where nothing is recorded: an ignored place, or outside it. No
//! earlier snapshot holds them, so an undo must not delete them.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    fs,
    path::Path,
    time::SystemTime,
};

use crate::{
    disk::{self, Stamp},
    paths::{FilePath, folders_of, inside, name_of, native, parent_of, stem_of},
};

/// What the last walk of a folder met.
pub struct LastWalk<'a, T> {
    pub root: &'a Path,
    pub began: SystemTime,
    pub files: &'a BTreeMap<FilePath, T>,
    pub inodes: HashSet<u64>,
    pub empty_folders: &'a BTreeSet<FilePath>,
    /// What it found to be ignored, and the present walk has not.
    pub no_longer_ignored: &'a [FilePath],
    /// Those of its files that are not there any more.
    pub removed: &'a [FilePath],
}

impl<T> LastWalk<'_, T> {
    /// Those of the files that have changed since which were moved in.
    ///
    /// Such a file is older than the walk, which did not meet it. But an editor such as `sed -i` replaces a file with
    /// a new one, and then only its name or its folder can tell.
    pub fn moved_in_among(&self, changed: &[(FilePath, Stamp)]) -> BTreeSet<FilePath> {
        let is_old = |(path, stamp): &&(FilePath, Stamp)| {
            !self.inodes.contains(&stamp.inode) && disk::is_only_name_of_older_file(&self.place_of(path), self.began)
        };
        let mut moved_in: BTreeSet<&FilePath> = changed.iter().filter(is_old).map(|(path, _)| path).collect();
        let added: Vec<&FilePath> =
            changed.iter().map(|(path, _)| path).filter(|path| !self.files.contains_key(*path)).collect();
        moved_in.extend(self.named_like_lost_files(&added));
        moved_in.extend(self.in_old_folders(&added));
        moved_in.into_iter().cloned().collect()
    }

    fn place_of(&self, path: &[u8]) -> std::path::PathBuf {
        self.root.join(native(path))
    }

    /// Those with the name of an ignored file that has left its folder, as `env.txt` has that of `.env`.
    fn named_like_lost_files<'p>(&self, added: &[&'p FilePath]) -> Vec<&'p FilePath> {
        let has_left = |path: &&FilePath| {
            !path.ends_with(b"/")
                && fs::symlink_metadata(self.place_of(path)).is_err()
                && self.place_of(parent_of(path)).is_dir()
        };
        let lost: HashSet<&[u8]> = self.no_longer_ignored.iter().filter(has_left).map(|path| stem_of(path)).collect();
        added.iter().copied().filter(|path| lost.contains(stem_of(path))).collect()
    }

    /// Those in a folder that is older than the walk and was not met by it, unless that is a recorded folder under a
    /// new name.
    fn in_old_folders<'p>(&self, added: &[&'p FilePath]) -> Vec<&'p FilePath> {
        let mut by_new_folder: HashMap<&[u8], Vec<&FilePath>> = HashMap::new();
        for &path in added {
            for folder in folders_of(path).filter(|folder| !self.has_met(folder)) {
                by_new_folder.entry(folder).or_default().push(path);
            }
        }
        let removed: HashSet<&[u8]> = self.removed.iter().map(|path| name_of(path)).collect();
        by_new_folder.retain(|folder, files| {
            let is_renamed = files.iter().any(|path| removed.contains(name_of(path)));
            !is_renamed && disk::is_made_before(&self.place_of(folder), self.began)
        });
        by_new_folder.into_values().flatten().collect()
    }

    fn has_met(&self, folder: &[u8]) -> bool {
        let first_empty = self.empty_folders.range(folder.to_vec()..).next();
        inside(self.files, folder).next().is_some() || first_empty.is_some_and(|empty| empty.starts_with(folder))
    }
}
