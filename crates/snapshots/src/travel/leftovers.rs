//! The ignored files in a job's folder, and which of them are build caches.

use std::{collections::BTreeSet, path::Path, time::SystemTime};

use walkdir::WalkDir;

use crate::{
    disk,
    error::Result,
    paths::{FilePath, as_folder, name_of, native, to_bytes},
    record::Index,
};

/// The file by which Cargo, pytest, uv and others mark a folder that they can make again.
const CACHE_MARK: &str = "CACHEDIR.TAG";
const UNMARKED_CACHES: [&[u8]; 3] = [b"node_modules/", b".venv/", b".gradle/"];

/// The outermost files and folders of which the index's snapshot holds nothing, because they are ignored.
pub fn unrecorded(root: &Path, index: &Index) -> Result<BTreeSet<FilePath>> {
    let forced = &index.notes.forced;
    let mut found = BTreeSet::new();
    let mut pending: Vec<FilePath> = index.ignored.iter().cloned().collect();
    while let Some(path) = pending.pop() {
        let holds_forced =
            path.ends_with(b"/") && forced.range(path.clone()..).next().is_some_and(|file| file.starts_with(&path));
        if holds_forced {
            for entry in disk::entries_of(&root.join(native(&path)))? {
                let inner = to_bytes(entry.strip_prefix(root).unwrap_or(&entry));
                pending.push(if entry.is_dir() && !entry.is_symlink() { as_folder(&inner) } else { inner });
            }
        } else if !forced.contains(&path) {
            found.insert(path);
        }
    }
    Ok(found)
}

pub fn is_cache(root: &Path, path: &[u8]) -> bool {
    path.ends_with(b"/")
        && (UNMARKED_CACHES.contains(&name_of(path)) || root.join(native(path)).join(CACHE_MARK).is_file())
}

/// Looks only at the path and at what lies right in it, since a cache may hold very many files.
pub fn seems_written_since(root: &Path, path: &[u8], time: SystemTime) -> bool {
    let entries = WalkDir::new(root.join(native(path))).follow_root_links(false).max_depth(1).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()?.modified().ok()).any(|modified| modified >= time)
}
