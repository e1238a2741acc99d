//! Copying a folder so that the copy takes no more room than it does.

use std::{
    collections::HashMap,
    fs::{self, Metadata},
    io,
    path::{Path, PathBuf},
};

use turnwise_store::private_folder;

/// Holes in files stay holes, and names that share a file share its copy. Symbolic links stay links, and one that leads
/// into `from` then leads into `to`. Sockets and pipes are left out, since they belong to processes that have ended.
pub(crate) fn folder(from: &Path, to: &Path) -> io::Result<()> {
    let mut copies: HashMap<FileId, PathBuf> = HashMap::new();
    let mut folders = vec![PathBuf::new()];
    while let Some(folder) = folders.pop() {
        private_folder(&to.join(&folder))?;
        for entry in fs::read_dir(from.join(&folder))? {
            let entry = entry?;
            let about = entry.metadata()?;
            let name = folder.join(entry.file_name());
            let copy = to.join(&name);
            if about.is_dir() {
                folders.push(name);
            } else if about.is_symlink() {
                let target = fs::read_link(entry.path())?;
                let target = target.strip_prefix(from).map_or(target.clone(), |rest| to.join(rest));
                system::symlink(&entry.path(), &target, &copy)?;
            } else if let Some(first) = system::shared_file(&about).and_then(|id| copies.get(&id)) {
                fs::hard_link(first, copy)?;
            } else if about.is_file() {
                system::copy_file(&entry.path(), &about, &copy)?;
                copies.extend(system::shared_file(&about).map(|id| (id, copy)));
            }
        }
    }
    Ok(())
}

/// A device, and a file's number on it.
type FileId = (u64, u64);

#[cfg(unix)]
mod system {
    use std::{
        fs::File,
        io::Read,
        os::unix::fs::{self as unix, MetadataExt},
    };

    use rustix::{
        fs::{SeekFrom, seek},
        io::Errno,
    };

    use super::{FileId, Metadata, Path, fs, io};

    /// The unit in which a file's room on disk is counted.
    const BLOCK_BYTES: u64 = 512;

    pub fn symlink(_original: &Path, target: &Path, copy: &Path) -> io::Result<()> {
        unix::symlink(target, copy)
    }

    /// Which file it is, if it has several names.
    pub fn shared_file(about: &Metadata) -> Option<FileId> {
        (about.nlink() > 1).then(|| (about.dev(), about.ino()))
    }

    pub fn copy_file(original: &Path, about: &Metadata, copy: &Path) -> io::Result<()> {
        if about.blocks() * BLOCK_BYTES >= about.len() {
            return fs::copy(original, copy).map(drop);
        }
        let source = File::open(original)?;
        let mut target = File::create_new(copy)?;
        target.set_len(about.len())?;
        let mut end = 0;
        loop {
            let start = match seek(&source, SeekFrom::Data(end)) {
                // The rest is a hole.
                Err(Errno::NXIO) => return target.set_permissions(about.permissions()),
                found => found?,
            };
            end = seek(&source, SeekFrom::Hole(start))?;
            seek(&source, SeekFrom::Start(start))?;
            seek(&target, SeekFrom::Start(start))?;
            io::copy(&mut (&source).take(end - start), &mut target)?;
        }
    }
}

#[cfg(windows)]
mod system {
    use std::os::windows::fs as windows;

    use super::{FileId, Metadata, Path, fs, io};

    pub fn symlink(original: &Path, target: &Path, copy: &Path) -> io::Result<()> {
        if original.is_dir() { windows::symlink_dir(target, copy) } else { windows::symlink_file(target, copy) }
    }

    /// The standard library does not tell this on Windows, so each name gets a copy of its own.
    pub fn shared_file(_about: &Metadata) -> Option<FileId> {
        None
    }

    pub fn copy_file(original: &Path, _about: &Metadata, copy: &Path) -> io::Result<()> {
        fs::copy(original, copy).map(drop)
    }
}
