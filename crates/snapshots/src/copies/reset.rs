//! Makes a copy hold a snapshot, by writing only what differs. Ignored files stay, and so do build caches.

use std::{
    collections::BTreeSet,
    fs,
    path::Path,
    thread,
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

use super::{included, own_repository};
use crate::{
    checkout::{Plan, Writer, blocked},
    disk::{self, Stamp},
    error::{At, Error, Result},
    paths::{FilePath, native},
    record::{Index, Known},
    snapshot::{Change, Notes, Snapshot},
    vault::{Folder, Vault},
};

/// Waiting until the stamp of a larger file vouches for it is quicker than reading it again in the next snapshot.
const SLOW_TO_READ: u64 = 2 << 20;
const UNTIL_SETTLED: Duration = Duration::from_millis(30);

/// Changed only under the lock of the copy.
#[derive(Serialize, Deserialize)]
pub struct Contents {
    pub turn: u64,
    pub start: Snapshot,
    /// What the copy's setup changed, once it has run.
    pub setup: Option<Change>,
    /// The repositories that the setup made inside the copy.
    pub repositories: BTreeSet<FilePath>,
}

pub struct Reset<'a> {
    pub vault: &'a Vault,
    pub slot: &'a Path,
    pub copy: &'a Folder,
    pub workspace: &'a Path,
    pub base: &'a Snapshot,
}

impl Reset<'_> {
    pub fn run(&self, earlier: Option<Contents>, left: Option<&Snapshot>) -> Result<Contents> {
        let new = || Contents { turn: 0, start: self.base.clone(), setup: None, repositories: BTreeSet::new() };
        if let Some(earlier) = earlier {
            let contents = match &earlier.setup {
                Some(setup) if setup.before == *self.base => Contents { start: setup.after.clone(), ..earlier },
                Some(setup) if setup.before.content() == setup.after.content() => {
                    Contents { start: self.base.clone(), ..earlier }
                }
                // The reset takes away what the setup wrote, so it must run again.
                _ => new(),
            };
            // The last holder may have left anything, such as an ignored file where one of ours belongs.
            if self.fill(&contents, left).is_ok() {
                return Ok(contents);
            }
        }
        self.clear()?;
        let contents = new();
        self.fill(&contents, None)?;
        Ok(contents)
    }

    fn clear(&self) -> Result<()> {
        let records = [self.slot.join("git-source"), Index::path(self.vault, &self.copy.name)];
        for path in records.iter().chain([&self.copy.path]) {
            disk::remove_all(path)?;
        }
        fs::create_dir_all(&self.copy.path).at(&self.copy.path)
    }

    fn fill(&self, contents: &Contents, left: Option<&Snapshot>) -> Result<()> {
        let notes = self.write_files(contents, left)?;
        included::bring(self, &notes)?;
        own_repository::renew(self, &notes)
    }

    fn write_files(&self, contents: &Contents, left: Option<&Snapshot>) -> Result<Notes> {
        let Self { vault, copy, .. } = *self;
        let mut index = Index::load(vault, copy);
        let notes = index.notes_of(vault, &contents.start)?;
        let is_current = index.snapshot.as_ref() == left && !index.is_outdated;
        let now = match left {
            Some(left) if is_current && index.notes.rules == notes.rules && index.notes.forced == notes.forced => {
                left.clone()
            }
            _ => index.record_like(vault, copy, &notes)?,
        };
        let change = Change { before: now, after: contents.start.clone() };
        write_differences(vault, copy, &mut index, &change, &notes, &contents.repositories)?;
        Ok(notes)
    }
}

/// Takes a folder that nobody else writes from the snapshot that its index has to another, whose notes are `notes`.
/// Of the repositories inside it, only those in `repositories` stay.
pub fn write_differences(
    vault: &Vault,
    copy: &Folder,
    index: &mut Index,
    change: &Change,
    notes: &Notes,
    repositories: &BTreeSet<FilePath>,
) -> Result<()> {
    if index.notes.skipped != notes.skipped {
        return Err(Error::conflict(&index.notes.skipped));
    }
    for repository in index.repositories.difference(repositories) {
        disk::remove_all(&copy.path.join(native(repository)).join(".git"))?;
    }
    index.repositories.retain(|repository| repositories.contains(repository));
    if change.before != change.after {
        let plan = Plan::new(vault.difference(change)?);
        let blocked = blocked(&copy.path, &plan.edits);
        if !blocked.is_empty() {
            return Err(Error::conflict(&blocked));
        }
        Writer::new(&copy.path, None)?.write(&vault.git, &plan)?;
        let mut written = Vec::new();
        for edit in plan.edits {
            let Some(version) = edit.new else {
                index.files.remove(&edit.path);
                continue;
            };
            let stamp = Stamp::at(&copy.path.join(native(&edit.path))).ok_or_else(|| Error::conflict([&edit.path]))?;
            written.push((edit.path, version, stamp));
        }
        if written.iter().any(|(_, _, stamp)| stamp.size > SLOW_TO_READ && !stamp.is_settled(SystemTime::now())) {
            thread::sleep(UNTIL_SETTLED);
        }
        // Nobody else writes here yet, so what was written need not be read back.
        let now = SystemTime::now();
        for (path, version, stamp) in written {
            index.files.insert(path, Known { version, stamp, is_settled: stamp.is_settled(now) });
        }
        index.snapshot = Some(change.after.clone());
        index.notes = notes.clone();
        index.has_changed = true;
    }
    index.save(vault, copy)
}
