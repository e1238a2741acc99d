//! Tells which ignored files hold what a job has deleted. Were only the deletion to come back, that would be lost.

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    path::Path,
};

use super::leftovers::is_cache;
use crate::{
    disk::{self, Stamp},
    paths::{FilePath, folders_of, inside, name_of, native, parent_of, stem_of},
    record::Known,
};

/// Those of the files in `ignored` that a deleted file was moved or copied to, or that stand where a deleted file or
/// folder stood and are named after it, as `a.txt.gz` is after `a.txt`.
pub fn moved_out(
    root: &Path,
    before: &BTreeMap<FilePath, Known>,
    after: &BTreeMap<FilePath, Known>,
    ignored: &BTreeSet<FilePath>,
) -> Vec<FilePath> {
    let deleted: Vec<(&FilePath, &Known)> = before.iter().filter(|(path, _)| !after.contains_key(*path)).collect();
    if deleted.is_empty() {
        return Vec::new();
    }
    let identity = |stamp: &Stamp| (stamp.inode, stamp.modified, stamp.size);
    let mut identities = HashSet::new();
    let mut names_and_sizes = HashSet::new();
    let mut places = HashSet::new();
    for (path, known) in deleted {
        identities.insert(identity(&known.stamp));
        names_and_sizes.insert((name_of(path), known.stamp.size));
        let emptied_folders = folders_of(path).filter(|folder| inside(after, folder).next().is_none());
        places.extend(emptied_folders.chain([&path[..]]).map(place_of));
    }
    let holds_deleted = |path: &FilePath| {
        let is_moved = |stamp: Stamp| {
            identities.contains(&identity(&stamp)) || names_and_sizes.contains(&(name_of(path), stamp.size))
        };
        places.contains(&place_of(path)) || Stamp::at(&root.join(native(path))).is_some_and(is_moved)
    };
    let outside_caches = ignored.iter().filter(|path| !is_cache(root, path));
    outside_caches.flat_map(|path| disk::files_under(root, path)).filter(holds_deleted).collect()
}

fn place_of(path: &[u8]) -> (&[u8], &[u8]) {
    (parent_of(path), stem_of(path))
}
