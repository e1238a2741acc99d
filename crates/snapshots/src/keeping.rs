//! Who needs which snapshots, and freeing the rest.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    path::{Path, PathBuf},
};

use walkdir::WalkDir;

use crate::{
    disk,
    error::{At, Result},
    merge::Journal,
    record::Index,
    snapshot::Snapshot,
    vault::{Snapshots, Vault},
};

/// Packs are rewritten once there are this many, or once this share of the disk holds what nobody needs.
const MOST_PACKS: usize = 50;
const MOST_WASTE: f64 = 0.2;

impl Snapshots {
    /// Keeps snapshots for one more owner. It fails if they are gone.
    pub fn keep(&self, owner: &str, snapshots: &[&Snapshot]) -> Result<()> {
        if snapshots.is_empty() {
            return Ok(());
        }
        let vault = self.open()?;
        vault.require(snapshots)?;
        vault.keep(owner, snapshots)
    }

    /// Keeps all of one owner's snapshots for another too, as a fork needs.
    pub fn share(&self, from: &str, to: &str) -> Result<()> {
        let folder = self.root.join("owners").join(disk::name_for(from));
        if !folder.exists() {
            return Ok(());
        }
        let vault = self.open()?;
        vault.keep(to, &marks_in(&folder)?.iter().collect::<Vec<_>>())
    }

    pub fn owners(&self) -> Result<Vec<String>> {
        let folders = disk::entries_of(&self.root.join("owners"))?;
        Ok(folders.iter().filter_map(|folder| disk::load(&folder.join("name"))).collect())
    }

    /// Lets go of an owner's snapshots and removes its copies. It says whether there was anything to let go of.
    pub fn release(&self, owner: &str) -> Result<bool> {
        let folder = self.root.join("owners").join(disk::name_for(owner));
        if !folder.exists() {
            return Ok(false);
        }
        self.remove_copies(owner)?;
        let _vault = self.open()?;
        disk::remove_all(&folder)?;
        Ok(true)
    }

    /// Frees the disk of the snapshots that no owner keeps. It waits for all other calls, and they wait for it.
    pub fn collect(&self) -> Result<()> {
        if !self.root.exists() {
            return Ok(());
        }
        let vault = self.open_alone()?;
        let kept = vault.kept()?;
        for path in disk::entries_of(&vault.root.join("indexes"))? {
            let snapshot = disk::load::<Index>(&path).and_then(|index| index.snapshot);
            if !snapshot.is_some_and(|snapshot| kept.contains(&snapshot)) {
                disk::remove_all(&path)?;
            }
        }
        vault.remove_leftovers()?;
        let roots: BTreeSet<&str> = kept.iter().flat_map(|snapshot| [snapshot.content(), snapshot.notes()]).collect();
        let refs: String = roots.iter().map(|hash| format!("{hash} refs/kept/{hash}\n")).collect();
        vault.git.write("packed-refs", refs)?;
        vault.git.call(&["prune", "--expire=now"])?.run()?;
        if vault.is_wasteful()? {
            vault.git.call(&["repack", "-a", "-d", "-q", "-n", "--no-write-bitmap-index"])?.run()?;
        }
        Ok(())
    }
}

fn marks_in(owner: &Path) -> Result<Vec<Snapshot>> {
    Ok(disk::entries_of(owner)?.iter().filter_map(|mark| mark.file_name()?.to_str()?.parse().ok()).collect())
}

impl Vault {
    pub fn folder_of(&self, owner: &str) -> PathBuf {
        self.root.join("owners").join(disk::name_for(owner))
    }

    /// An owner has an empty file for each of its snapshots.
    pub fn keep(&self, owner: &str, snapshots: &[&Snapshot]) -> Result<()> {
        let folder = self.folder_of(owner);
        if !folder.join("name").exists() {
            disk::save_durably(&folder.join("name"), &owner)?;
        }
        let marks = snapshots.iter().map(|snapshot| folder.join(snapshot.to_string()));
        let new: Vec<PathBuf> = marks.filter(|mark| !mark.exists()).collect();
        for mark in &new {
            File::create(mark).at(mark)?;
        }
        if !new.is_empty() {
            disk::sync_folder(&folder);
        }
        Ok(())
    }

    pub fn is_kept(&self, owner: &str, snapshot: &Snapshot) -> bool {
        self.folder_of(owner).join(snapshot.to_string()).exists()
    }

    /// Lets go of all the owner's snapshots but these.
    pub fn keep_only(&self, owner: &str, snapshots: &[&Snapshot]) -> Result<()> {
        let folder = self.folder_of(owner);
        for other in marks_in(&folder)?.iter().filter(|mark| !snapshots.contains(mark)) {
            disk::remove_all(&folder.join(other.to_string()))?;
        }
        Ok(())
    }

    fn kept(&self) -> Result<BTreeSet<Snapshot>> {
        let mut kept = BTreeSet::new();
        for owner in disk::entries_of(&self.root.join("owners"))? {
            kept.extend(marks_in(&owner)?);
        }
        for path in disk::entries_of(&self.root.join("journals"))? {
            if let Some(Journal { merged, .. }) = disk::load(&path) {
                kept.extend([merged.change.before, merged.change.after]);
            }
        }
        Ok(kept)
    }

    /// Removes what calls that were killed have left, and the locks, which nobody holds now.
    fn remove_leftovers(&self) -> Result<()> {
        let mut leftovers = vec![self.root.join("scratch"), self.root.join("locks")];
        let in_packs = disk::entries_of(&self.git.folder.join("objects/pack"))?;
        leftovers.extend(in_packs.into_iter().filter(|path| path.extension().is_some_and(|end| end == "keep")));
        let is_report =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"fast_import"));
        leftovers.extend(disk::entries_of(&self.git.folder)?.into_iter().filter(is_report));
        leftovers.iter().try_for_each(|path| disk::remove_all(path))
    }

    fn is_wasteful(&self) -> Result<bool> {
        let needed = self.git.call(&["rev-list", "--objects", "--all", "--disk-usage"])?.line()?;
        let mut packs = 0;
        let mut used = 0;
        for entry in WalkDir::new(self.git.folder.join("objects")).into_iter().flatten() {
            let extension = entry.path().extension();
            let is_pack = extension.is_some_and(|end| end == "pack");
            packs += usize::from(is_pack);
            if entry.file_type().is_file() && (is_pack || extension.is_none()) {
                used += fs::metadata(entry.path()).map_or(0, |found| found.len());
            }
        }
        Ok(packs > MOST_PACKS || needed.parse::<f64>().unwrap_or(0.0) < used as f64 * (1.0 - MOST_WASTE))
    }
}
