//! The numbered places of a worker's folders: who has one, and which are removed to keep the disk bounded.

use std::{
    fs::{self, File, TryLockError},
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use walkdir::WalkDir;

use crate::{
    disk,
    error::{At, Result},
    record::Index,
    vault::{Snapshots, Vault, name_of_folder},
};

const SLOTS: &str = "jobs";
/// Lies in a slot while it is held. One that is found there was left by a process that died.
const IN_USE: &str = "in-use";

/// A slot that no other thread or process has.
pub struct Slot {
    pub folder: PathBuf,
    /// Whether its last holder died, whose command may have left anything half written.
    pub was_abandoned: bool,
    lock: File,
}

impl Slot {
    /// A free slot of the group, one that `suits` if there is any, or else a new one.
    pub fn take(vault: &Vault, group: &str, suits: impl Fn(&Path) -> bool) -> Result<Self> {
        let _choosing = vault.lock(SLOTS)?;
        let group = disk::name_for(group);
        let numbered = |number: u32| vault.root.join(SLOTS).join(format!("{group}-{number}"));
        let mut folders = disk::entries_of(&vault.root.join(SLOTS))?;
        folders.retain(|folder| owner_of(folder).starts_with(&group));
        folders.sort_by_cached_key(|folder| (!suits(folder), folder.clone()));
        for folder in folders.into_iter().chain((1..).map(numbered)) {
            if let Some(slot) = Self::try_hold(folder)? {
                return Ok(slot);
            }
        }
        unreachable!("some number is free")
    }

    fn try_hold(folder: PathBuf) -> Result<Option<Self>> {
        let path = folder.join("lock");
        let lock = fs::create_dir_all(&folder).and_then(|()| File::create(&path)).at(&path)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error).at(&path),
        }
        let mark = folder.join(IN_USE);
        let was_abandoned = mark.exists();
        File::create(&mark).at(&mark)?;
        Ok(Some(Self { folder, was_abandoned, lock }))
    }

    /// Holds the job's folder, and nothing else.
    pub fn files(&self) -> PathBuf {
        self.folder.join("files")
    }

    /// Of the snapshots that its folder needs.
    pub fn owner(&self) -> String {
        owner_of(&self.folder)
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        // If the mark stays, the next holder only starts afresh.
        fs::remove_file(self.folder.join(IN_USE)).ok();
        // Closing the file would not do while a child that is being started shares it.
        self.lock.unlock().ok();
    }
}

fn owner_of(slot: &Path) -> String {
    slot.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Snapshots {
    /// Frees what no job's folder needs. Then removes the free folders that have been idle too long, and the least
    /// lately used others until all that is kept here fits in `most_bytes`.
    pub fn tidy_job_folders(&self, most_bytes: u64, longest_idle: Duration) -> Result<()> {
        self.collect()?;
        let vault = self.open()?;
        vault.drop_old_lists()?;
        // Taking and leaving a slot both change the time of its folder.
        let last_used = |slot: &Path| fs::metadata(slot).and_then(|found| found.modified()).ok();
        let mut slots = disk::entries_of(&vault.root.join(SLOTS))?;
        slots.sort_by_cached_key(|slot| last_used(slot));
        let mut bytes = bytes_in(&vault.root);
        let mut has_removed = false;
        for slot in slots {
            let idle = last_used(&slot).and_then(|time| SystemTime::now().duration_since(time).ok());
            if bytes <= most_bytes && idle.unwrap_or_default() <= longest_idle {
                break;
            }
            if let Some(freed) = remove_if_free(&vault, slot)? {
                bytes = bytes.saturating_sub(freed);
                has_removed = true;
            }
        }
        drop(vault);
        if has_removed { self.collect() } else { Ok(()) }
    }
}

/// Gives the bytes that it held.
fn remove_if_free(vault: &Vault, folder: PathBuf) -> Result<Option<u64>> {
    let choosing = vault.lock(SLOTS)?;
    let Some(slot) = Slot::try_hold(folder.clone())? else { return Ok(None) };
    for held in disk::entries_of(&slot.files()).unwrap_or_default() {
        disk::remove_all(&Index::path(vault, &name_of_folder(&held)))?;
    }
    disk::remove_all(&vault.folder_of(&slot.owner()))?;
    drop(slot);
    // It is moved away first, so that no job waits for the removal.
    let scratch = vault.scratch()?;
    let moved = scratch.path().join("slot");
    fs::rename(&folder, &moved).at(&folder)?;
    drop(choosing);
    let bytes = bytes_in(&moved);
    disk::remove_all(&moved)?;
    Ok(Some(bytes))
}

fn bytes_in(folder: &Path) -> u64 {
    WalkDir::new(folder).into_iter().flatten().filter_map(|entry| entry.metadata().ok()).map(|found| found.len()).sum()
}
