//! The state of the files that a result depends on.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, Read},
    path::{Component, Path, PathBuf},
};

use turnwise_flow::{Fault, Sealed, words};
use turnwise_machine::cache::CacheQuery;
use turnwise_snapshots::Snapshot;
use turnwise_tables::Stop;

use super::{
    entry::{not_cached, unreadable},
    environment,
    shelf::Shelf,
};
use crate::{
    effects::{expand, matching_files},
    files::is_executable,
};

/// What DSH reads in each folder that an agent works in.
pub(super) const INSTRUCTION_FILES: [&str; 4] = ["AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md"];
/// How much is read between two looks at whether to stop.
const CHUNK_BYTES: u64 = 16 << 20;
const FINGERPRINT_BYTES: u64 = 1 << 20;

pub(super) struct FileState {
    pub hash: String,
    /// The files that were looked at one by one, as they are named from the folder.
    listed: BTreeSet<PathBuf>,
    /// It stands for every file that is not ignored, too.
    is_whole: bool,
    /// Its step has globs, and they match nothing.
    pub matches_nothing: bool,
}

impl FileState {
    /// `snapshot` is of the query's folder as it is now, if one is at hand.
    pub fn read(shelf: &Shelf, query: &CacheQuery, snapshot: Option<&Snapshot>, stop: &Stop) -> Result<Self, Fault> {
        let folder = Path::new(&query.place.cwd);
        let mut listed = BTreeSet::new();
        for glob in query.globs.iter().flatten() {
            listed.extend(matching(folder, glob, stop)?);
        }
        let matches_nothing = listed.is_empty() && query.globs.as_ref().is_some_and(|globs| !globs.is_empty());
        listed.extend(paths(&query.named_files)?);
        let own_folders = paths(&query.named_folders)?;
        let mut listed: BTreeSet<PathBuf> = listed.iter().map(|path| from_folder(path, folder)).collect();
        if query.has_instructions {
            let parents = listed.iter().filter_map(|path| path.parent()).map(Path::to_owned);
            let folders: BTreeSet<PathBuf> =
                parents.chain(own_folders.iter().cloned()).chain([PathBuf::new()]).collect();
            let folders: BTreeSet<&Path> = folders.iter().flat_map(|folder| folder.ancestors()).collect();
            listed.extend(folders.iter().flat_map(|folder| INSTRUCTION_FILES.map(|name| folder.join(name))));
        }

        let mut hasher = blake3::Hasher::new();
        let is_whole = query.depends_on_all_files();
        if is_whole {
            require_inside(&own_folders, folder)?;
            let snapshot = snapshot.cloned().map_or_else(|| shelf.snapshot(&query.place.cwd, &query.owner), Ok)?;
            hasher.update(snapshot.content().as_bytes());
        }
        if query.sees_environment && !is_whole {
            hasher.update(format!("{:?}", environment::named_in_files(query, &listed)).as_bytes());
        }
        for path in &listed {
            // The name of `flow.dir` is the same in every run, and that of the folder around it is not.
            let name = path.strip_prefix(&query.run_dir).unwrap_or(path);
            if let Some(hash) = hash_of(&folder.join(path), stop)? {
                hasher.update(format!("{name:?} {hash}\n").as_bytes());
            }
        }
        Ok(Self { hash: hasher.finalize().to_string(), listed, is_whole, matches_nothing })
    }

    /// Whether a change to this file of the snapshot changes the hash.
    pub fn covers(&self, path: &str) -> bool {
        self.is_whole || self.listed.contains(Path::new(path))
    }
}

fn paths(written: &[Sealed]) -> Result<Vec<PathBuf>, Fault> {
    written.iter().map(|path| Ok(expand(path, "path", &[])?.to_string().into())).collect()
}

/// One spelling for a file, in whichever copy of the workspace it is.
fn from_folder(path: &Path, folder: &Path) -> PathBuf {
    path.strip_prefix(folder).unwrap_or(path).components().filter(|part| *part != Component::CurDir).collect()
}

/// A snapshot says nothing of work in another folder.
fn require_inside(own_folders: &[PathBuf], folder: &Path) -> Result<(), Fault> {
    let real = |path: &Path| dunce::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    match own_folders.iter().find(|own| !real(&folder.join(own)).starts_with(real(folder))) {
        Some(path) => Err(not_cached(words!(cache.works_elsewhere, path))),
        None => Ok(()),
    }
}

/// The file or all in the folder that has this very name, or else the files that it matches as a glob.
pub(super) fn matching(folder: &Path, glob: &Sealed, stop: &Stop) -> Result<Vec<PathBuf>, Fault> {
    let name = expand(glob, "cache.files", &[])?.to_string();
    match fs::metadata(folder.join(&name)) {
        _ if name.is_empty() => Ok(Vec::new()),
        Ok(found) if found.is_dir() => matching_files(folder, name.into(), "**", stop),
        Ok(_) => Ok(vec![name.into()]),
        Err(_) => matching_files(folder, PathBuf::new(), &name, stop),
    }
}

/// Of a file's content and whether it may be run. `None` if there is no such file.
pub(super) fn hash_of(path: &Path, stop: &Stop) -> Result<Option<String>, Fault> {
    let Some(found) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { return Ok(None) };
    let mut file = File::open(path).map_err(|error| unreadable(path, error))?;
    let mut hasher = blake3::Hasher::new();
    hasher.update(&[u8::from(is_executable(&found))]);
    while io::copy(&mut file.by_ref().take(CHUNK_BYTES), &mut hasher).map_err(|error| unreadable(path, error))? > 0 {
        stop.check()?;
    }
    Ok(Some(hasher.finalize().to_string()))
}

/// Tells one version of a file from another. A large one is known by its size and time, and is not read.
pub(super) fn fingerprint_of(path: &Path, stop: &Stop) -> Result<Option<String>, Fault> {
    match fs::metadata(path) {
        Ok(found) if found.len() > FINGERPRINT_BYTES => {
            Ok(Some(format!("{} {:?}", found.len(), found.modified().ok())))
        }
        _ => hash_of(path, stop),
    }
}
