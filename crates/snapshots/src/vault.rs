//! The folder beside the store that holds everything, and the locks on it.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use tempfile::TempDir;
use turnwise_words::words;

use crate::{
    disk::{name_for, permissions, permissions_of},
    error::{At, Error, Result},
    git::Git,
    paths::{FilePath, folder_within, to_bytes},
};

/// Outranks any attribute that a file in a snapshot could set.
const NO_ATTRIBUTES: &str = "* -text -ident -filter !eol !working-tree-encoding !diff !merge\n";

/// The snapshots of one store.
#[derive(Debug, Clone)]
pub struct Snapshots {
    pub(crate) root: PathBuf,
}

impl Snapshots {
    /// Touches nothing until it is used.
    pub fn new(store_folder: &Path) -> Self {
        Self { root: store_folder.join("snapshots") }
    }

    /// Nothing is collected while the answer lives.
    pub(crate) fn open(&self) -> Result<Vault> {
        Vault::open(&self.root, File::lock_shared)
    }

    pub(crate) fn open_alone(&self) -> Result<Vault> {
        Vault::open(&self.root, File::lock)
    }
}

pub(crate) struct Vault {
    pub root: PathBuf,
    pub git: Git,
    pub umask: u32,
    _lock: File,
}

impl Vault {
    fn open(root: &Path, lock: fn(&File) -> std::io::Result<()>) -> Result<Self> {
        fs::create_dir_all(root).at(root)?;
        let root = dunce::canonicalize(root).at(root)?;
        let lock = take_lock(&root.join("lock"), lock)?;
        let folder = root.join("git");
        if !folder.exists() {
            create_repository(&root, &folder)?;
        }
        let sample = fs::metadata(folder.join("objects")).at(&folder)?;
        let umask = !permissions_of(&sample) & 0o077;
        Ok(Self { root, git: Git::our_own(folder), umask, _lock: lock })
    }

    /// Waits until no other thread or process has the lock of this name.
    pub fn lock(&self, name: &str) -> Result<File> {
        let locks = self.root.join("locks");
        fs::create_dir_all(&locks).at(&locks)?;
        take_lock(&locks.join(name), File::lock)
    }

    pub fn scratch(&self) -> Result<TempDir> {
        scratch_in(&self.root)
    }

    /// Takes a folder for the caller alone.
    pub fn hold(&self, folder: &Path) -> Result<Folder> {
        let path = dunce::canonicalize(folder).at(folder)?;
        let store = self.root.parent().and_then(|store| folder_within(&path, store));
        if store.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::failed(words!(snapshots.is_the_store, folder)));
        }
        let name = name_of_folder(&path);
        Ok(Folder { _lock: self.lock(&name)?, path, name, store })
    }
}

/// A workspace or a copy, which nobody else of ours works on meanwhile.
pub(crate) struct Folder {
    pub path: PathBuf,
    /// Of its lock, its index and its journal.
    pub name: String,
    /// The store's folder, if it lies in this one. It is never recorded.
    pub store: Option<FilePath>,
    _lock: File,
}

pub(crate) fn name_of_folder(path: &Path) -> String {
    name_for(to_bytes(path))
}

fn take_lock(path: &Path, lock: fn(&File) -> std::io::Result<()>) -> Result<File> {
    let file = File::options().read(true).write(true).create(true).truncate(false).open(path).at(path)?;
    lock(&file).at(path)?;
    Ok(file)
}

fn scratch_in(root: &Path) -> Result<TempDir> {
    let folder = root.join("scratch");
    fs::create_dir_all(&folder).and_then(|()| TempDir::new_in(&folder)).at(&folder)
}

fn create_repository(root: &Path, folder: &Path) -> Result<()> {
    // It will hold files that only their owner may read.
    if let Some(private) = permissions(0o700) {
        fs::set_permissions(root, private).at(root)?;
    }
    let scratch = scratch_in(root)?;
    let made = scratch.path().join("git");
    Git::create(&made, "sha1", None)?.write("info/attributes", NO_ATTRIBUTES)?;
    for name in ["HEAD", "config"] {
        File::options().write(true).open(made.join(name)).and_then(|file| file.sync_all()).at(&made)?;
    }
    match fs::rename(&made, folder) {
        // Another engine was first.
        Err(_) if folder.exists() => Ok(()),
        renamed => renamed.at(folder),
    }
}
