//! The folder in which a worker runs a job. It is used again for later jobs of the same project, and is reset by
//! writing only what differs. Of what is ignored, only build caches and the work of the same setup stay.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use turnwise_words::words;

use super::{
    Bucket, Parcel,
    leftovers::{is_cache, seems_written_since, unrecorded},
    moved_out::moved_out,
    slots::Slot,
};
use crate::{
    checkout::Plan,
    copies::write_differences,
    disk::{self, PERMISSIONS},
    error::{At, Error, Result},
    paths::{FilePath, inside, is_safe, native, parent_of, shown},
    record::{Index, Known},
    snapshot::{Change, Notes, Snapshot},
    vault::{Folder, Snapshots, Vault, name_of_folder},
};

const SETUP: &str = "setup";

#[derive(Debug, Clone, Copy)]
pub struct JobRequest<'a> {
    /// Only jobs of the same project get the same folder.
    pub project: &'a str,
    /// The folder's own name, which tools show and some depend on.
    pub name: &'a str,
    pub parcel: &'a Parcel,
    /// Stands for what must have been run in the folder before the job.
    pub setup: Option<&'a str>,
}

/// What a setup did to a folder.
#[derive(Serialize, Deserialize)]
struct Setup {
    key: String,
    change: Change,
    ignored: BTreeSet<FilePath>,
    repositories: BTreeSet<FilePath>,
}

/// No other job has the folder while this lives.
pub struct JobFolder {
    snapshots: Snapshots,
    slot: Slot,
    path: PathBuf,
    /// What was sent, and what the folder held when the job began. They differ by what a setup wrote.
    base: Snapshot,
    start: Snapshot,
    began: SystemTime,
    /// The files that were there when the job began, and the ignored files and folders.
    files: BTreeMap<FilePath, Known>,
    found: BTreeSet<FilePath>,
    wanted_setup: Option<String>,
    setup: Option<Setup>,
}

/// What a job did to its folder.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct JobChanges {
    /// To be fetched in this order. There are none if nothing has changed.
    pub parcels: Vec<Parcel>,
    /// The files that it wrote with the content that they had.
    pub rewritten: Vec<String>,
    /// What it wrote that no snapshot holds.
    pub left_behind: Vec<String>,
}

impl JobChanges {
    pub fn change(&self) -> Option<Change> {
        let last = self.parcels.last()?;
        Some(Change { before: last.base.clone()?, after: last.snapshot.clone() })
    }
}

impl Snapshots {
    /// Fetches what is lacking of a snapshot, and gives a folder that holds it.
    pub fn take_job_folder(&self, bucket: &dyn Bucket, request: &JobRequest) -> Result<JobFolder> {
        let vault = self.open()?;
        let is_one_name = is_safe(request.name.as_bytes()) && !request.name.contains(['/', '\0']);
        let name = if is_one_name { request.name } else { "workspace" };
        let setup_in = |slot: &Path| disk::load::<Setup>(&slot.join(SETUP));
        let suits = |slot: &Path| setup_in(slot).map(|setup| setup.key).as_deref() == request.setup;
        let slot = Slot::take(&vault, &format!("{}/{name}", request.project), suits)?;
        let base = &request.parcel.snapshot;
        // The reset takes away the files that a setup wrote for another snapshot, so it must then run again.
        let setup = setup_in(&slot.folder).filter(|Setup { key, change, .. }| {
            Some(key.as_str()) == request.setup
                && (change.before == *base || change.before.content() == change.after.content())
        });
        let start =
            setup.as_ref().filter(|setup| setup.change.before == *base).map_or(base, |setup| &setup.change.after);
        let mut folder = JobFolder {
            snapshots: self.clone(),
            path: slot.files().join(name),
            slot,
            base: base.clone(),
            start: start.clone(),
            began: SystemTime::now(),
            files: BTreeMap::new(),
            found: BTreeSet::new(),
            wanted_setup: request.setup.map(str::to_owned),
            setup,
        };
        if folder.slot.was_abandoned {
            folder.clear(&vault)?;
        }
        vault.fetch(bucket, request.parcel, &folder.slot.owner(), request.project)?;
        // The last job may have left anything, such as a cache where one of our files belongs.
        if folder.reset(&vault).is_err() {
            folder.clear(&vault)?;
            folder.reset(&vault)?;
        }
        let of_setup = folder.setup.iter().flat_map(|setup| [&setup.change.before, &setup.change.after]);
        vault.keep_only(&folder.slot.owner(), &of_setup.chain([base]).collect::<Vec<_>>())?;
        folder.began = SystemTime::now();
        Ok(folder)
    }
}

impl JobFolder {
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// An empty folder outside this one, which lasts at least as long as the job.
    pub fn scratch(&self) -> Result<PathBuf> {
        let path = self.slot.folder.join("scratch");
        disk::remove_all(&path)?;
        fs::create_dir(&path).at(&path)?;
        Ok(path)
    }

    pub fn needs_setup(&self) -> bool {
        self.wanted_setup.is_some() && self.setup.is_none()
    }

    /// Notes that the folder is set up. What that wrote is no part of the job's change.
    pub fn finish_setup(&mut self) -> Result<()> {
        let Some(key) = self.wanted_setup.clone().filter(|_| self.needs_setup()) else { return Ok(()) };
        let vault = self.snapshots.open()?;
        let (after, index) = self.record(&vault, Vec::new())?;
        self.found = unrecorded(&self.path, &index)?;
        self.files = index.files;
        self.start = after.clone();
        self.began = SystemTime::now();
        let change = Change { before: self.base.clone(), after };
        let setup = Setup { key, change, ignored: self.found.clone(), repositories: index.repositories };
        disk::save(&self.slot.folder.join(SETUP), &setup)?;
        self.setup = Some(setup);
        Ok(())
    }

    /// Puts into the bucket what has changed since the job began.
    pub fn send_changes(&self, bucket: &dyn Bucket) -> Result<JobChanges> {
        let vault = self.snapshots.open()?;
        let (mut after, mut index) = self.record(&vault, Vec::new())?;
        let moved_out = moved_out(&self.path, &self.files, &index.files, &self.ignored_and_written(&index)?);
        if !moved_out.is_empty() {
            (after, index) = self.record(&vault, moved_out)?;
        }
        let left_behind = self.left_behind(&index)?;
        let change = Change { before: self.start.clone(), after };
        // Notes can differ in what no merge would write, such as the permissions of a folder that was there.
        let is_empty = change.before == change.after
            || (change.before.content() == change.after.content() && Plan::new(vault.difference(&change)?).is_empty());
        let mut parcels = Vec::new();
        if !is_empty {
            if self.start != self.base {
                parcels.push(vault.send(bucket, &self.start, Some(&self.base))?);
            }
            parcels.push(vault.send(bucket, &change.after, Some(&self.start))?);
        }
        Ok(JobChanges { parcels, rewritten: self.rewritten(&index), left_behind })
    }

    fn rewritten(&self, index: &Index) -> Vec<String> {
        let is_rewritten = |(path, then): &(&FilePath, &Known)| {
            index
                .files
                .get(*path)
                .is_some_and(|now| now.version == then.version && !now.stamp.is_same_file(&then.stamp))
        };
        self.files.iter().filter(is_rewritten).map(|(path, _)| shown(path)).collect()
    }

    fn ignored_and_written(&self, index: &Index) -> Result<BTreeSet<FilePath>> {
        let mut paths = unrecorded(&self.path, index)?;
        paths.retain(|path| !self.found.contains(path) || seems_written_since(&self.path, path, self.began));
        Ok(paths)
    }

    fn left_behind(&self, index: &Index) -> Result<Vec<String>> {
        let mut paths = self.ignored_and_written(index)?;
        let is_of_setup = |folder: &FilePath| self.setup.as_ref().is_some_and(|it| it.repositories.contains(folder));
        let repositories = index.repositories.iter().filter(|folder| !is_of_setup(folder));
        paths.extend(repositories.map(|folder| [folder, &b".git/"[..]].concat()));
        if self.path.join(".git").exists() {
            paths.insert(b".git/".to_vec());
        }
        Ok(paths.iter().map(|path| shown(path)).collect())
    }

    /// Fails if a job has put a link in the folder's place, which would lead a reset to other files.
    fn hold(&self, vault: &Vault) -> Result<Folder> {
        let folder = vault.hold(&self.path)?;
        if folder.path == self.path { Ok(folder) } else { Err(Error::failed(words!(travel.is_link, path = self.path))) }
    }

    /// Records the files of `also` although they are ignored.
    fn record(&self, vault: &Vault, also: Vec<FilePath>) -> Result<(Snapshot, Index)> {
        let folder = self.hold(vault)?;
        let mut index = Index::load(vault, &folder);
        let mut notes = index.notes_of(vault, &self.start)?;
        notes.forced.extend(also);
        let snapshot = index.record_like(vault, &folder, &notes)?;
        index.check_readable(vault, &self.start, &notes)?;
        index.save(vault, &folder)?;
        vault.keep(&self.slot.owner(), &[&snapshot])?;
        Ok((snapshot, index))
    }

    fn clear(&mut self, vault: &Vault) -> Result<()> {
        self.setup = None;
        self.start = self.base.clone();
        let paths = [self.slot.folder.join(SETUP), Index::path(vault, &name_of_folder(&self.path)), self.slot.files()];
        paths.iter().try_for_each(|path| disk::remove_all(path))
    }

    fn reset(&mut self, vault: &Vault) -> Result<()> {
        if self.setup.is_none() {
            disk::remove_all(&self.slot.folder.join(SETUP))?;
        }
        fs::create_dir_all(&self.path).at(&self.path)?;
        let folder = self.hold(vault)?;
        // Tools look for their settings in the folders above theirs too.
        for beside in disk::entries_of(&self.slot.files())?.iter().filter(|path| **path != self.path) {
            disk::remove_all(beside)?;
        }
        disk::remove_all(&self.path.join(".git"))?;

        let mut index = Index::load(vault, &folder);
        let notes = index.notes_of(vault, &self.start)?;
        let now = index.record_like(vault, &folder, &notes)?;
        let mut unusual_folders: BTreeSet<FilePath> = index.notes.unusual.keys().cloned().collect();
        unusual_folders.extend(notes.unusual.keys().cloned());
        unusual_folders.retain(|path| path.ends_with(b"/") && is_safe(path));
        self.found = self.remove_leftovers(&index)?;
        let repositories = self.setup.as_ref().map(|setup| setup.repositories.clone()).unwrap_or_default();
        write_differences(
            vault,
            &folder,
            &mut index,
            &Change { before: now, after: self.start.clone() },
            &notes,
            &repositories,
        )?;
        self.reset_permissions(vault, &unusual_folders, &notes)?;

        self.files = index.files;

        // A cache would keep a folder that the snapshot does not have, and the job would seem to have made that.
        let is_in_snapshot = |folder: &[u8]| {
            folder.is_empty() || notes.empty.contains(folder) || inside(&self.files, folder).next().is_some()
        };
        match self.found.iter().find(|path| !is_in_snapshot(parent_of(path))) {
            Some(stray) => Err(Error::conflict([stray])),
            None => Ok(()),
        }
    }

    /// Gives those that stay.
    fn remove_leftovers(&self, index: &Index) -> Result<BTreeSet<FilePath>> {
        let is_of_setup = |path: &FilePath| self.setup.as_ref().is_some_and(|setup| setup.ignored.contains(path));
        let (staying, going): (BTreeSet<_>, BTreeSet<_>) = unrecorded(&self.path, index)?
            .into_iter()
            .partition(|path| is_of_setup(path) || is_cache(&self.path, path));
        for path in going {
            disk::remove_all(&self.path.join(native(&path)))?;
        }
        // A job has removed some of what the setup made, so that must run again.
        match self.setup.iter().flat_map(|setup| &setup.ignored).find(|path| !staying.contains(*path)) {
            Some(gone) => Err(Error::conflict([gone])),
            None => Ok(staying),
        }
    }

    /// Writing the differences sets the permissions only of the folders that it makes.
    fn reset_permissions(&self, vault: &Vault, folders: &BTreeSet<FilePath>, notes: &Notes) -> Result<()> {
        for folder in folders {
            let place = self.path.join(native(folder));
            let is_real = disk::has_real_folders(&self.path, folder) && place.is_dir() && !place.is_symlink();
            let mode = notes.unusual.get(folder).map_or(PERMISSIONS & !vault.umask, |mode| mode | 0o700);
            if let Some(permissions) = disk::permissions(mode).filter(|_| is_real) {
                fs::set_permissions(&place, permissions).at(&place)?;
            }
        }
        Ok(())
    }
}
