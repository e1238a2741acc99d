//! What the side that hands out jobs needs, beside sending and fetching.

use std::{
    hash::{BuildHasher, RandomState},
    path::Path,
    time::SystemTime,
};

use cap_std::fs::OpenOptions;

use crate::{
    checkout::{Plan, Writer},
    copies::workspace_of,
    disk,
    error::{At, Result},
    ignore::Sources,
    paths::{as_folder, is_safe, native, to_bytes},
    record::Index,
    snapshot::{Change, Edit, Snapshot},
    vault::Snapshots,
};

impl Snapshots {
    /// A name that a workspace shares with its isolated copies, and with no folder of another store.
    pub fn project_of(&self, folder: &Path) -> Result<String> {
        let vault = self.open()?;
        let workspace = workspace_of(&vault, dunce::canonicalize(folder).at(folder)?);
        let path = vault.root.join("identity");
        let _lock = vault.lock("identity")?;
        let identity: u64 = match disk::load(&path) {
            Some(identity) => identity,
            None => {
                let identity = RandomState::new().hash_one(SystemTime::now());
                disk::save(&path, &identity)?;
                identity
            }
        };
        Ok(disk::name_for(disk::encode(&(identity, to_bytes(&workspace)))))
    }

    /// Fails unless Git is there and the folder for snapshots can be written.
    pub fn check(&self) -> Result<()> {
        self.open()?.git.call(&["version"]).map(drop)
    }

    /// Records a folder that is no part of the repository around it, whose rules then do not count.
    pub fn snapshot_alone(&self, folder: &Path, owner: &str) -> Result<Snapshot> {
        let vault = self.open()?;
        let folder = vault.hold_whole(folder)?;
        let mut index = Index::load(&vault, &folder);
        let snapshot = index.record_by(&vault, &folder, &Sources::default(), Default::default())?;
        index.save(&vault, &folder)?;
        vault.keep(owner, &[&snapshot])?;
        Ok(snapshot)
    }

    /// Gives files the present time, as a command does that writes them with the content that they have. The cache and
    /// tools such as `make` go by that.
    pub fn touch(&self, folder: &Path, paths: &[String]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let vault = self.open()?;
        let folder = vault.hold_whole(folder)?;
        let root = disk::confined_to(&folder.path)?;
        let is_plain_file = |path: &&[u8]| {
            is_safe(path)
                && disk::has_real_folders(&folder.path, path)
                && root.symlink_metadata(native(path)).is_ok_and(|found| found.is_file())
        };
        for path in paths.iter().map(String::as_bytes).filter(is_plain_file) {
            // A file that is somebody else's keeps its time.
            let file = root.open_with(native(path), OpenOptions::new().read(true).write(cfg!(windows)));
            file.and_then(|file| file.into_std().set_modified(SystemTime::now())).ok();
        }
        Ok(())
    }

    /// Writes the files that a change adds or alters into `inner`, below `folder`.
    pub fn write_aside(&self, change: &Change, folder: &Path, inner: &Path) -> Result<()> {
        let vault = self.open()?;
        let folder = vault.hold_whole(folder)?;
        let prefix = as_folder(&to_bytes(inner));
        let edits = vault.difference(change)?.edits.into_iter().filter(|edit| edit.new.is_some());
        let moved = edits.map(|edit| Edit { path: [&prefix[..], &edit.path].concat(), old: None, new: edit.new });
        let plan = Plan::of_files(moved.filter(|edit| is_safe(&edit.path)).collect());
        let mut writer = Writer::new(&folder.path, None)?;
        writer.remove_temporaries(&plan.edits);
        writer.write(&vault.git, &plan)
    }
}
