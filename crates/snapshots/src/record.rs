//! Takes snapshots. Each folder has an index of its last one, so only the files that have changed since are read.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, ErrorKind, Read},
    path::PathBuf,
    time::SystemTime,
};

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};
use turnwise_words::words;

use crate::{
    disk::{self, LINK, PERMISSIONS, Stamp},
    error::{At, Error, Result},
    ignore::Sources,
    import::{Content, Mark, Script, import},
    moved_in::LastWalk,
    paths::{FilePath, inside, native, to_bytes},
    snapshot::{Notes, Rules, Snapshot, Version, is_same_to_git},
    spelling::Spelling,
    vault::{Folder, Vault},
    walk::{Earlier, Found, RulesFrom, Walk, is_gone},
};

/// A file up to this size is read whole, so it may be rewritten meanwhile. A larger one is streamed.
const READ_WHOLE: u64 = 8 << 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Known {
    pub version: Version,
    pub stamp: Stamp,
    /// Whether the stamp vouches for the content.
    pub is_settled: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Index {
    pub snapshot: Option<Snapshot>,
    pub notes: Notes,
    #[serde(with = "by_path")]
    pub files: BTreeMap<FilePath, Known>,
    pub ignored: BTreeSet<FilePath>,
    tracked: TrackedButIgnored,
    /// The repositories inside the folder.
    pub repositories: BTreeSet<FilePath>,
    /// Whether a merge has written to the folder since the snapshot.
    pub is_outdated: bool,
    /// The files that were moved here from a place that is not recorded, each with what its path held before.
    /// Any snapshot may be the one to notice.
    moved_in: BTreeMap<FilePath, Option<Version>>,
    /// When the last walk began. It is kept as the time of the index's file, which spares rewriting that.
    #[serde(skip)]
    walked: Option<SystemTime>,
    #[serde(skip)]
    pub has_changed: bool,
}

#[derive(Default, Serialize, Deserialize)]
struct TrackedButIgnored {
    /// Of the rules and of Git's own indexes, at the time when Git was asked.
    checksum: String,
    files: Vec<FilePath>,
}

/// What a snapshot's notes take from elsewhere than its walk.
struct Terms {
    forced: BTreeSet<FilePath>,
    umask: u32,
    /// Only a second snapshot notes the files that were moved in. These are the ones that are known already.
    moved_in: Option<BTreeSet<FilePath>>,
}

impl Earlier for Index {
    fn rules(&self) -> &Rules {
        &self.notes.rules
    }

    fn was_ignored(&self, path: &[u8]) -> Option<bool> {
        let is_unforced = |file: &[u8]| !self.notes.forced.contains(file);
        let was_recorded = match path.ends_with(b"/") {
            true => inside(&self.files, path).any(|file| is_unforced(file)) || self.notes.empty.contains(path),
            false => self.files.contains_key(path) && is_unforced(path),
        };
        if was_recorded { Some(false) } else { self.ignored.contains(path).then_some(true) }
    }
}

impl Index {
    pub fn path(vault: &Vault, folder_name: &str) -> PathBuf {
        vault.root.join("indexes").join(folder_name)
    }

    pub fn load(vault: &Vault, folder: &Folder) -> Self {
        let path = Self::path(vault, &folder.name);
        let walked = fs::metadata(&path).and_then(|found| found.modified()).ok();
        disk::load::<Self>(&path).map(|index| Self { walked, ..index }).unwrap_or_default()
    }

    pub fn save(&self, vault: &Vault, folder: &Folder) -> Result<()> {
        let path = Self::path(vault, &folder.name);
        if self.has_changed {
            disk::save(&path, self)?;
        }
        let Some(walked) = self.walked else { return Ok(()) };
        File::options().write(true).open(&path).and_then(|file| file.set_modified(walked)).at(&path)
    }

    /// Records the folder by the rules that it has now, and the files of `also` whatever those say.
    pub fn record(&mut self, vault: &Vault, folder: &Folder, also: BTreeSet<FilePath>) -> Result<Snapshot> {
        self.record_by(vault, folder, &Sources::of(vault, &folder.path)?, also)
    }

    /// The same, with the rules from outside the folder given.
    pub fn record_by(
        &mut self,
        vault: &Vault,
        folder: &Folder,
        sources: &Sources,
        also: BTreeSet<FilePath>,
    ) -> Result<Snapshot> {
        let began = SystemTime::now();
        let found = Walk { vault, folder, rules: RulesFrom::Disk(sources), earlier: self }.run()?;
        self.learn_tracked(folder, sources, &found)?;
        let forced = also.into_iter().chain(self.tracked.files.iter().cloned()).collect();
        let umask = commonest_umask(&found.files).unwrap_or(vault.umask);
        self.update(vault, folder, found, Terms { forced, umask, moved_in: None }, began)
    }

    /// Records the folder by the rules of an earlier snapshot.
    pub fn record_like(&mut self, vault: &Vault, folder: &Folder, earlier: &Notes) -> Result<Snapshot> {
        self.record_after(vault, folder, earlier, BTreeSet::new())
    }

    /// The same. `moved_in` has the files that snapshots in between have seen being moved in.
    pub fn record_after(
        &mut self,
        vault: &Vault,
        folder: &Folder,
        earlier: &Notes,
        moved_in: BTreeSet<FilePath>,
    ) -> Result<Snapshot> {
        let began = SystemTime::now();
        let found = Walk { vault, folder, rules: RulesFrom::Snapshot(earlier), earlier: self }.run()?;
        let terms = Terms { forced: earlier.forced.clone(), umask: earlier.umask, moved_in: Some(moved_in) };
        self.update(vault, folder, found, terms, began)
    }

    /// The files that were seen being moved in after an earlier snapshot.
    pub fn moved_in_since(&self, vault: &Vault, earlier: &Snapshot) -> Result<BTreeSet<FilePath>> {
        if self.moved_in.is_empty() || self.snapshot.as_ref() == Some(earlier) {
            return Ok(BTreeSet::new());
        }
        let files = vault.files_of(earlier)?;
        let later = self.moved_in.iter().filter(|(path, replaced)| {
            files.get(*path).is_none_or(|then| is_same_to_git(Some(then), replaced.as_ref()))
        });
        Ok(later.map(|(path, _)| path.clone()).collect())
    }

    fn learn_tracked(&mut self, folder: &Folder, sources: &Sources, found: &Found) -> Result<()> {
        let repositories = sources.repository.iter().chain(found.repositories.values());
        let stamps: Vec<_> = repositories.map(|repository| repository.index_stamp()).collect();
        let checksum = disk::name_for(disk::encode(&(&found.rules, stamps)));
        if checksum == self.tracked.checksum {
            return Ok(());
        }
        let mut files = match &sources.repository {
            Some(repository) => repository.tracked_but_ignored(&folder.path)?,
            None => Vec::new(),
        };
        for (path, repository) in &found.repositories {
            // A broken repository among the files, such as a test's sample, tracks nothing.
            let tracked = repository.tracked_but_ignored(&repository.top).unwrap_or_default();
            files.extend(tracked.iter().map(|file| [&path[..], file].concat()));
        }
        self.tracked = TrackedButIgnored { checksum, files };
        self.has_changed = true;
        Ok(())
    }

    fn update(
        &mut self,
        vault: &Vault,
        folder: &Folder,
        found: Found,
        terms: Terms,
        began: SystemTime,
    ) -> Result<Snapshot> {
        let Terms { forced, umask, moved_in } = terms;
        let Found { rules, mut files, folders, empty, ignored, skipped, repositories } = found;
        files.sort_unstable_by(|one, other| one.0.cmp(&other.0));
        add_unwalked(&mut files, folder, forced.difference(&skipped));

        let mut notes = Notes { rules, forced, skipped, empty, umask, ..Notes::default() };
        notes.unusual.extend(folders.into_iter().filter(|(_, permissions)| *permissions != PERMISSIONS & !vault.umask));
        for (path, stamp) in &files {
            notes.note_mode(path, self.mode_of(path, stamp));
        }
        let repositories = repositories.into_keys().collect();
        self.has_changed |= self.is_outdated || self.ignored != ignored || self.repositories != repositories;
        self.is_outdated = false;
        self.repositories = repositories;
        let no_longer_ignored: Vec<FilePath> = self.ignored.difference(&ignored).cloned().collect();
        self.ignored = ignored;

        let (stale, mut removed) = self.compare(files);
        // Nothing in a copy is the user's only one.
        let may_have_moved_in = !stale.is_empty() && !folder.path.starts_with(&vault.root);
        let last_walk = self.walked.filter(|_| may_have_moved_in).map(|began| LastWalk {
            root: &folder.path,
            began,
            files: &self.files,
            inodes: self.files.values().map(|known| known.stamp.inode).collect(),
            empty_folders: &self.notes.empty,
            no_longer_ignored: &no_longer_ignored,
            removed: &removed,
        });
        let newly_moved_in = last_walk.map(|walk| walk.moved_in_among(&stale)).unwrap_or_default();
        self.walked = Some(began);
        if let Some(known) = moved_in {
            notes.moved_in = &known | &newly_moved_in;
        }
        if let Some(snapshot) = &self.snapshot
            && stale.is_empty()
            && removed.is_empty()
            && notes == self.notes
        {
            return Ok(snapshot.clone());
        }
        let root = disk::confined_to(&folder.path)?;
        let last = self.snapshot.as_ref().map(Snapshot::content);
        let ((read, tree, notes_blob), hashes) = import(&vault.git, |script| {
            let mut read = Vec::new();
            for (path, stamp) in stale {
                match store(script, &root, &path, &stamp) {
                    Ok(blob) => read.push((path, stamp, blob)),
                    Err(error) if is_gone(&error) || error.kind() == ErrorKind::PermissionDenied => {
                        if !is_gone(&error) {
                            notes.skipped.insert(path.clone());
                        }
                        notes.unusual.remove(&path);
                        removed.push(path);
                    }
                    Err(error) => return Err(error).at(folder.path.join(native(&path))),
                }
            }
            let notes_blob = script.blob(&disk::encode(&notes)).at("git")?;
            let written = read
                .iter()
                .map(|(path, stamp, blob)| (path, Content::New { mode: self.mode_of(path, stamp), blob: *blob }));
            let paths = removed.iter().map(|path| (path, Content::Absent)).chain(written);
            let tree = script.commit(None, last, paths).at("git")?.tree;
            Ok((read, tree, notes_blob))
        })?;

        for path in &removed {
            self.files.remove(path);
            self.moved_in.remove(path);
        }
        for (path, stamp, blob) in read {
            let version = Version { mode: self.mode_of(&path, &stamp), blob: hashes.of(blob).to_owned() };
            let former = self.files.get(&path);
            if newly_moved_in.contains(&path) && former.is_none_or(|former| former.version != version) {
                self.moved_in.insert(path.clone(), former.map(|former| former.version.clone()));
            } else if self.moved_in.get(&path).is_some_and(|replaced| replaced.as_ref() == Some(&version)) {
                // The file that it had replaced is back.
                self.moved_in.remove(&path);
            }
            self.files.insert(path, Known { version, stamp, is_settled: stamp.is_settled(began) });
        }
        let snapshot = Snapshot::new(hashes.of(tree), hashes.of(notes_blob));
        self.snapshot = Some(snapshot.clone());
        self.notes = notes;
        self.has_changed = true;
        Ok(snapshot)
    }

    /// Windows has no permissions, so there a file that was checked out keeps those that it came with.
    fn mode_of(&self, path: &[u8], stamp: &Stamp) -> u32 {
        if cfg!(unix) || stamp.mode == LINK {
            return stamp.mode;
        }
        self.files.get(path).map(|known| known.version.mode).filter(|&mode| mode != LINK).unwrap_or(stamp.mode)
    }

    /// Of the files that are there, in order, those that must be read; and the known files that are not there.
    fn compare(&self, files: Vec<(FilePath, Stamp)>) -> (Vec<(FilePath, Stamp)>, Vec<FilePath>) {
        let mut stale = Vec::new();
        let mut removed = Vec::new();
        let mut known = self.files.iter().peekable();
        for (path, stamp) in files {
            while let Some((gone, _)) = known.next_if(|(other, _)| **other < path) {
                removed.push(gone.clone());
            }
            let same = known.next_if(|(other, _)| **other == path);
            if !same.is_some_and(|(_, known)| known.is_settled && known.stamp == stamp) {
                stale.push((path, stamp));
            }
        }
        removed.extend(known.map(|(gone, _)| gone.clone()));
        (stale, removed)
    }

    /// The notes of a snapshot, which is most often this index's own.
    pub fn notes_of(&self, vault: &Vault, snapshot: &Snapshot) -> Result<Notes> {
        match &self.snapshot {
            Some(own) if own.notes() == snapshot.notes() => Ok(self.notes.clone()),
            _ => vault.notes(&[snapshot])?.pop().ok_or_else(Error::missing),
        }
    }

    /// Fails if files of an earlier snapshot can no longer be read. They would be taken for deleted.
    pub fn check_readable(&self, vault: &Vault, earlier: &Snapshot, notes: &Notes) -> Result<()> {
        if self.notes.skipped == notes.skipped {
            return Ok(());
        }
        let files = vault.files_of(earlier)?;
        let is_lost = |path: &&FilePath| {
            files.contains_key(*path) || (path.ends_with(b"/") && inside(&files, path).next().is_some())
        };
        let lost: Vec<&FilePath> = self.notes.skipped.iter().filter(is_lost).collect();
        if lost.is_empty() {
            return Ok(());
        }
        Err(Error::about("snapshot-failed", lost, |files| words!(snapshots.unreadable, files)))
    }
}

/// Adds those of the `wanted` files that exist and that the walk passed over. `files` stays in order.
fn add_unwalked<'a>(files: &mut Vec<(FilePath, Stamp)>, folder: &Folder, wanted: impl Iterator<Item = &'a FilePath>) {
    let walked = files.len();
    let mut spelling = Spelling::of(&folder.path);
    for path in wanted {
        if files[..walked].binary_search_by(|(other, _)| other.cmp(path)).is_err()
            && disk::has_real_folders(&folder.path, path)
            && let Some(stamp) = Stamp::at(&folder.path.join(native(path)))
            && spelling.is_exact(path)
        {
            files.push((path.clone(), stamp));
        }
    }
    if files.len() > walked {
        files.sort_unstable_by(|one, other| one.0.cmp(&other.0));
    }
}

/// Taken from the files, so that few of them need a note even on a disk that shows all of them as writable by anyone.
fn commonest_umask(files: &[(FilePath, Stamp)]) -> Option<u32> {
    let mut counts = BTreeMap::<u32, usize>::new();
    for (_, stamp) in files.iter().filter(|(_, stamp)| stamp.mode != LINK) {
        let lacking = !stamp.mode & 0o066;
        // Who may not read a file may not run it either.
        *counts.entry(lacking | (lacking & 0o044) >> 2).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).map(|(umask, _)| umask)
}

fn store(script: &mut Script, root: &Dir, path: &[u8], stamp: &Stamp) -> io::Result<Mark> {
    if stamp.mode == LINK {
        return script.blob(&to_bytes(&root.read_link_contents(native(path))?));
    }
    let mut file = root.open(native(path))?;
    if stamp.size > READ_WHOLE {
        return script.streamed_blob(file.metadata()?.len(), file);
    }
    let mut bytes = Vec::with_capacity(stamp.size as usize);
    file.read_to_end(&mut bytes)?;
    script.blob(&bytes)
}

/// Left to itself, serde would take a path byte by byte and build the map entry by entry, which is most of the time
/// that an index takes to load.
mod by_path {
    use serde::{Deserializer, Serializer};

    use super::{BTreeMap, Deserialize, FilePath, Known, Serialize};

    struct Whole<'a>(&'a [u8]);

    impl Serialize for Whole<'_> {
        fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
            out.serialize_bytes(self.0)
        }
    }

    pub fn serialize<S: Serializer>(files: &BTreeMap<FilePath, Known>, out: S) -> Result<S::Ok, S::Error> {
        out.collect_seq(files.iter().map(|(path, known)| (Whole(path), known)))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<FilePath, Known>, D::Error> {
        let files = Vec::<(&[u8], Known)>::deserialize(from)?;
        Ok(files.into_iter().map(|(path, known)| (path.to_vec(), known)).collect())
    }
}
