//! A pool of isolated copies for each owner. Each copy has a numbered slot, whose files say who holds it and what is in
//! it, so a restart finds everything again.

mod included;
mod own_repository;
mod reset;

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use turnwise_words::words;

use crate::{
    disk,
    error::{At, Error, Result},
    paths::{from_bytes, to_bytes},
    record::Index,
    repository::Repository,
    snapshot::{Change, Snapshot},
    vault::{Snapshots, Vault, name_of_folder},
};
use reset::Contents;
pub(crate) use reset::write_differences;

#[derive(Debug, Clone, Copy)]
pub struct CopyRequest<'a> {
    pub workspace: &'a Path,
    /// A snapshot of the workspace, which the copy is to hold.
    pub base: &'a Snapshot,
    pub owner: &'a str,
    /// Only copies of the same owner, workspace and pool stand in for each other.
    pub pool: &'a str,
    /// Who works in the copy. Asking again for the same holder gives the same copy, untouched.
    pub holder: &'a str,
    /// The path of an earlier copy, to use if nobody holds it.
    pub prefer: Option<&'a Path>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct IsolatedCopy {
    pub path: PathBuf,
    /// What it held when its holder began.
    pub start: Snapshot,
    /// Until [`Snapshots::finish_setup`] is called for this copy.
    pub needs_setup: bool,
}

/// Changed only under the lock of the owner's pool.
#[derive(Serialize, Deserialize)]
struct Claim {
    workspace: Vec<u8>,
    pool: String,
    holder: Option<String>,
    /// Counts the holders. The copy is ready once its contents have the same turn.
    turn: u64,
    /// What the last holder left in it, if that is known.
    left: Option<Snapshot>,
}

struct Slot {
    folder: PathBuf,
    claim: Claim,
}

impl Slot {
    /// The copy has the workspace's name, which tools show and some depend on.
    fn path(&self) -> PathBuf {
        let workspace = from_bytes(&self.claim.workspace);
        self.folder.join("files").join(workspace.file_name().unwrap_or("workspace".as_ref()))
    }

    fn save_claim(&self) -> Result<()> {
        disk::save(&self.folder.join("claim"), &self.claim)
    }

    fn contents(&self) -> Option<Contents> {
        disk::load(&self.folder.join("contents"))
    }

    fn ready(&self) -> Option<IsolatedCopy> {
        let contents = self.contents().filter(|contents| contents.turn == self.claim.turn)?;
        Some(IsolatedCopy { path: self.path(), start: contents.start, needs_setup: contents.setup.is_none() })
    }
}

/// One owner's slots, which nobody else claims or removes meanwhile.
struct Pool {
    folder: PathBuf,
    slots: Vec<Slot>,
    _lock: File,
}

impl Pool {
    fn open(vault: &Vault, owner: &str) -> Result<Self> {
        let name = disk::name_for(owner);
        let lock = vault.lock(&format!("copies-{name}"))?;
        let folder = vault.root.join("copies").join(name);
        let mut folders = disk::entries_of(&folder)?;
        folders.sort();
        let slots =
            folders.into_iter().filter_map(|folder| Some(Slot { claim: disk::load(&folder.join("claim"))?, folder }));
        Ok(Self { slots: slots.collect(), folder, _lock: lock })
    }

    fn held_by(self, holder: &str) -> Option<Slot> {
        self.slots.into_iter().find(|slot| slot.claim.holder.as_deref() == Some(holder))
    }

    fn claim(mut self, request: &CopyRequest, workspace: Vec<u8>) -> Result<Slot> {
        if let Some(at) = self.slots.iter().position(|slot| slot.claim.holder.as_deref() == Some(request.holder)) {
            return Ok(self.slots.swap_remove(at));
        }
        let fits = |slot: &Slot| {
            slot.claim.holder.is_none() && slot.claim.workspace == workspace && slot.claim.pool == request.pool
        };
        let is_absent = |folder: &PathBuf| self.slots.iter().all(|slot| slot.folder != *folder);
        let preferred = request.prefer.and_then(|path| path.ancestors().nth(2));
        let preferred = preferred.filter(|folder| folder.parent() == Some(&self.folder)).map(Path::to_owned);
        let is_usable =
            |folder: &PathBuf| is_absent(folder) || self.slots.iter().any(|slot| slot.folder == *folder && fits(slot));
        let folder = preferred
            .filter(is_usable)
            .or_else(|| self.slots.iter().find(|slot| fits(slot)).map(|slot| slot.folder.clone()))
            .or_else(|| (1..).map(|number: u64| self.folder.join(number.to_string())).find(is_absent))
            .expect("some number is free");
        let (turn, left) = match self.slots.iter().find(|slot| slot.folder == folder) {
            Some(slot) => (slot.claim.turn + 1, slot.claim.left.clone()),
            None => {
                // A removal may have been cut short.
                disk::remove_all(&folder)?;
                (1, None)
            }
        };
        disk::save(&self.folder.join("name"), &request.owner)?;
        let claim =
            Claim { workspace, pool: request.pool.to_owned(), holder: Some(request.holder.to_owned()), turn, left };
        let slot = Slot { folder, claim };
        slot.save_claim()?;
        Ok(slot)
    }
}

impl Snapshots {
    /// Gives the holder a copy: the one that it has, or else a free one that is reset, or else a new one.
    pub fn take_copy(&self, request: &CopyRequest) -> Result<IsolatedCopy> {
        let vault = self.open()?;
        let workspace = dunce::canonicalize(request.workspace).at(request.workspace)?;
        vault.keep(request.owner, &[])?;
        let slot = Pool::open(&vault, request.owner)?.claim(request, to_bytes(&workspace))?;
        if slot.ready().is_none() {
            fs::create_dir_all(slot.path()).at(slot.path())?;
        }
        let copy = vault.hold_whole(&slot.path())?;
        if let Some(ready) = slot.ready() {
            return Ok(ready);
        }
        let reset =
            reset::Reset { vault: &vault, slot: &slot.folder, copy: &copy, workspace: &workspace, base: request.base };
        // If a reset is cut short, the next one finds no contents, and starts afresh.
        let earlier = slot.contents();
        disk::remove_all(&slot.folder.join("contents"))?;
        let contents = Contents { turn: slot.claim.turn, ..reset.run(earlier, slot.claim.left.as_ref())? };
        vault.keep(request.owner, &[request.base])?;
        disk::save(&slot.folder.join("contents"), &contents)?;
        slot.ready().ok_or_else(no_copy)
    }

    /// Notes that a copy is set up. What that changed is no part of its holder's change, and stays for later holders.
    pub fn finish_setup(&self, owner: &str, holder: &str) -> Result<IsolatedCopy> {
        let vault = self.open()?;
        let slot = Pool::open(&vault, owner)?.held_by(holder).ok_or_else(no_copy)?;
        let copy = vault.hold_whole(&slot.path())?;
        let mut contents = slot.contents().ok_or_else(no_copy)?;
        if contents.setup.is_none() {
            let mut index = Index::load(&vault, &copy);
            let notes = index.notes_of(&vault, &contents.start)?;
            let after = index.record_like(&vault, &copy, &notes)?;
            index.save(&vault, &copy)?;
            vault.keep(owner, &[&after])?;
            contents.setup = Some(Change { before: contents.start, after: after.clone() });
            contents.start = after;
            contents.repositories = index.repositories;
            disk::save(&slot.folder.join("contents"), &contents)?;
        }
        slot.ready().ok_or_else(no_copy)
    }

    /// What Git in a copy of this workspace reads outside the copy. A link is left out.
    pub fn borrowed_from(&self, workspace: &Path) -> Result<Vec<PathBuf>> {
        let workspace = dunce::canonicalize(workspace).at(workspace)?;
        let mut paths = vec![self.open()?.git.folder.join("objects")];
        if let Some(repository) = Repository::around(&workspace) {
            let common = dunce::canonicalize(&repository.common).at(&repository.common)?;
            paths.extend(["objects", "config"].map(|name| common.join(name)));
        }
        paths.retain(|path| path.exists() && !path.is_symlink());
        Ok(paths)
    }

    pub fn find_copy(&self, owner: &str, holder: &str) -> Result<Option<IsolatedCopy>> {
        let slot = self.pool_of(owner)?.and_then(|(_vault, pool)| pool.held_by(holder));
        Ok(slot.and_then(|slot| slot.ready()))
    }

    /// Lets the next holder have the copy.
    pub fn return_copy(&self, owner: &str, holder: &str) -> Result<()> {
        self.return_recorded_copy(owner, holder, None)
    }

    /// The same. If `last` was taken of the copy when all work in it had ended, the reset need not look for changes,
    /// which halves the cost of an item.
    pub fn return_recorded_copy(&self, owner: &str, holder: &str, last: Option<&Snapshot>) -> Result<()> {
        let Some((_vault, mut pool)) = self.pool_of(owner)? else { return Ok(()) };
        for slot in pool.slots.iter_mut().filter(|slot| slot.claim.holder.as_deref() == Some(holder)) {
            slot.claim.holder = None;
            slot.claim.left = last.cloned();
            slot.save_claim()?;
        }
        Ok(())
    }

    pub fn copy_owners(&self) -> Result<Vec<String>> {
        let pools = disk::entries_of(&self.root.join("copies"))?;
        Ok(pools.iter().filter_map(|pool| disk::load(&pool.join("name"))).collect())
    }

    pub fn copy_holders(&self, owner: &str) -> Result<Vec<String>> {
        let slots = self.pool_of(owner)?.map(|(_vault, pool)| pool.slots).unwrap_or_default();
        Ok(slots.into_iter().filter_map(|slot| slot.claim.holder).collect())
    }

    pub fn remove_free_copies(&self, owner: &str) -> Result<()> {
        self.remove_slots(owner, |slot| slot.claim.holder.is_none())
    }

    /// Removes the free copies if there are far more than could soon be of use.
    pub fn remove_surplus_copies(&self, owner: &str) -> Result<()> {
        const SPARE: usize = 8;
        let slots = self.pool_of(owner)?.map(|(_vault, pool)| pool.slots).unwrap_or_default();
        let held = slots.iter().filter(|slot| slot.claim.holder.is_some()).count();
        if slots.len() > 2 * held + SPARE { self.remove_free_copies(owner) } else { Ok(()) }
    }

    /// Removes those that are held too.
    pub fn remove_copies(&self, owner: &str) -> Result<()> {
        self.remove_slots(owner, |_| true)
    }

    fn remove_slots(&self, owner: &str, is_removed: impl Fn(&Slot) -> bool) -> Result<()> {
        let Some((vault, pool)) = self.pool_of(owner)? else { return Ok(()) };
        for slot in pool.slots.iter().filter(|slot| is_removed(slot)) {
            let name = name_of_folder(&slot.path());
            let _copy = vault.lock(&name)?;
            let records =
                [slot.folder.join("claim"), Index::path(&vault, &name), vault.root.join("journals").join(&name)];
            for path in records.iter().chain([&slot.folder]) {
                disk::remove_all(path)?;
            }
        }
        if pool.slots.iter().all(is_removed) { disk::remove_all(&pool.folder) } else { Ok(()) }
    }

    /// `None` if the owner has no copies, which costs one look at the disk.
    fn pool_of(&self, owner: &str) -> Result<Option<(Vault, Pool)>> {
        if !self.root.join("copies").join(disk::name_for(owner)).exists() {
            return Ok(None);
        }
        let vault = self.open()?;
        let pool = Pool::open(&vault, owner)?;
        Ok(Some((vault, pool)))
    }
}

/// The workspace that a folder is a copy of, or a copy of a copy of. Any other folder is its own.
pub(crate) fn workspace_of(vault: &Vault, folder: PathBuf) -> PathBuf {
    let slot = folder.ancestors().nth(2).filter(|slot| slot.starts_with(vault.root.join("copies")));
    match slot.and_then(|slot| disk::load::<Claim>(&slot.join("claim"))) {
        Some(claim) => workspace_of(vault, from_bytes(&claim.workspace)),
        None => folder,
    }
}

fn no_copy() -> Error {
    Error::failed(words!(snapshots.no_copy))
}
