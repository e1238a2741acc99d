//! What differs between systems, and this crate's own small files.

use std::{
    fs::{self, File, Metadata},
    io::{self, ErrorKind, Write},
    path::Path,
    thread,
    time::{SystemTime, UNIX_EPOCH},
};

use cap_std::{ambient_authority, fs::Dir};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use walkdir::WalkDir;

use crate::{
    error::{At, Result},
    paths::{FilePath, folders_of, native, to_bytes},
};

pub const FILE: u32 = 0o100_000;
pub const LINK: u32 = 0o120_000;
pub const PERMISSIONS: u32 = 0o777;
const SECOND: i64 = 1_000_000_000;

/// What the system says of a file or a link. While it stays the same, so does the content.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    /// [`LINK`], or [`FILE`] and the permissions.
    pub mode: u32,
    pub size: u64,
    pub modified: i64,
    changed: i64,
    pub inode: u64,
}

impl Stamp {
    /// Folders, pipes and the like have none.
    pub fn of(metadata: &Metadata) -> Option<Self> {
        let mode = match metadata.file_type() {
            kind if kind.is_symlink() => LINK,
            kind if kind.is_file() => FILE | permissions_of(metadata),
            _ => return None,
        };
        let modified = metadata.modified().map_or(0, nanoseconds);
        #[cfg(unix)]
        let (changed, inode) = {
            use std::os::unix::fs::MetadataExt;
            (metadata.ctime().saturating_mul(SECOND).saturating_add(metadata.ctime_nsec()), metadata.ino())
        };
        // A copy keeps the time of its last write, but is created anew.
        #[cfg(not(unix))]
        let (changed, inode) = (modified.max(metadata.created().map_or(0, nanoseconds)), 0);
        Some(Self { mode, size: metadata.len(), modified, changed, inode })
    }

    pub fn at(path: &Path) -> Option<Self> {
        Self::of(&fs::symlink_metadata(path).ok()?)
    }

    pub fn has_changed_since(&self, time: SystemTime) -> bool {
        self.changed >= nanoseconds(time)
    }

    /// Whether any write after `time` must change the stamp.
    pub fn is_settled(&self, time: SystemTime) -> bool {
        is_surely_before(self.changed, time)
    }

    /// Leaves out the time of change, which moves when another name of the same file is removed.
    pub fn is_same_file(&self, other: &Self) -> bool {
        *self == Self { changed: self.changed, ..*other }
    }
}

/// A file system's clock moves in ticks, of up to two seconds on those that keep no fractions.
fn is_surely_before(on_disk: i64, time: SystemTime) -> bool {
    let tick = if on_disk % SECOND == 0 { 2 * SECOND } else { SECOND / 40 };
    on_disk.saturating_add(tick) < nanoseconds(time)
}

/// Not every system can tell when a file or a folder was made, and the answer is then no.
pub fn is_made_before(path: &Path, time: SystemTime) -> bool {
    let made = fs::symlink_metadata(path).and_then(|found| found.created()).map_or(0, nanoseconds);
    made != 0 && is_surely_before(made, time)
}

/// Whether this is the only name of a file that was made before `time`.
#[cfg(unix)]
pub fn is_only_name_of_older_file(path: &Path, time: SystemTime) -> bool {
    is_made_before(path, time)
        && fs::symlink_metadata(path).is_ok_and(|found| std::os::unix::fs::MetadataExt::nlink(&found) == 1)
}

#[cfg(not(unix))]
pub fn is_only_name_of_older_file(_: &Path, _: SystemTime) -> bool {
    false
}

pub fn nanoseconds(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |span| span.as_nanos() as i64)
}

#[cfg(unix)]
pub fn permissions_of(metadata: &Metadata) -> u32 {
    std::os::unix::fs::MetadataExt::mode(metadata) & PERMISSIONS
}

#[cfg(not(unix))]
pub fn permissions_of(metadata: &Metadata) -> u32 {
    if metadata.is_dir() { 0o755 } else { 0o644 }
}

/// `None` where the system has no such permissions.
pub fn permissions(mode: u32) -> Option<fs::Permissions> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::PermissionsExt::from_mode(mode & PERMISSIONS));
    #[cfg(not(unix))]
    return {
        let _ = mode;
        None
    };
}

pub fn make_link(root: &Dir, target: &Path, link: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return root.symlink_contents(target, link);
    // Windows has one kind of link for files and another for folders.
    #[cfg(not(unix))]
    return match root.is_dir(link.with_file_name("").join(target)) {
        true => root.symlink_dir(target, link),
        false => root.symlink_file(target, link),
    };
}

/// No path that is opened through the answer leads out of the folder.
pub fn confined_to(folder: &Path) -> Result<Dir> {
    Dir::open_ambient_dir(folder, ambient_authority()).at(folder)
}

/// Whether all that leads to a path are folders, and none is a link.
pub fn has_real_folders(root: &Path, path: &[u8]) -> bool {
    folders_of(path).all(|folder| fs::symlink_metadata(root.join(native(folder))).is_ok_and(|found| found.is_dir()))
}

/// The content of a plain file, and nothing for anything else: a pipe would never end.
pub fn read_plain(path: &Path) -> Vec<u8> {
    if path.is_file() { fs::read(path).unwrap_or_default() } else { Vec::new() }
}

/// The same for a file in a working tree, where Git follows no link.
pub fn read_unless_link(path: &Path) -> Vec<u8> {
    if path.is_symlink() { Vec::new() } else { read_plain(path) }
}

/// Removes whatever is there, read-only folders too.
pub fn remove_all(path: &Path) -> Result<()> {
    let Ok(found) = fs::symlink_metadata(path) else { return Ok(()) };
    if !found.is_dir() {
        return fs::remove_file(path).at(path);
    }
    if fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    open_up(path);
    fs::remove_dir_all(path).at(path)
}

fn open_up(folder: &Path) {
    if let Some(all) = permissions(0o700) {
        // The removal that follows reports what is still in the way.
        fs::set_permissions(folder, all).ok();
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            open_up(&entry.path());
        }
    }
}

/// What is in a folder, which need not exist.
pub fn entries_of(folder: &Path) -> Result<Vec<std::path::PathBuf>> {
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect()).at(folder),
    }
}

/// Makes the names in a folder outlast a loss of power, where the system can.
pub fn sync_folder(folder: &Path) {
    File::open(folder).and_then(|folder| folder.sync_all()).ok();
}

/// How many files are synced at once.
pub const SYNCED_TOGETHER: usize = 32;

/// Calls `sync` for each item on a thread of its own, since syncs that wait together share one write to the disk.
pub fn side_by_side<T: Sync>(items: &[T], sync: impl Fn(&T) -> Result<()> + Sync) -> Result<()> {
    let Some((first, others)) = items.split_first() else { return Ok(()) };
    thread::scope(|scope| {
        let threads: Vec<_> = others.iter().map(|item| scope.spawn(|| sync(item))).collect();
        sync(first)?;
        threads.into_iter().try_for_each(|thread| thread.join().expect("a sync does not panic"))
    })
}

/// A short name for a file that stands for any text.
pub fn name_for(text: impl AsRef<[u8]>) -> String {
    blake3::hash(text.as_ref()).to_hex()[..20].to_owned()
}

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(value).expect("these records hold only what postcard can write")
}

/// Replaces a record's file in one move. The record follows its checksum.
pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    write_record(path, value, false).at(path)
}

pub fn save_durably(path: &Path, value: &impl Serialize) -> Result<()> {
    write_record(path, value, true).at(path)
}

fn write_record(path: &Path, value: &impl Serialize, is_durable: bool) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let bytes = encode(value);
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(blake3::hash(&bytes).as_bytes())?;
    file.write_all(&bytes)?;
    if is_durable {
        file.as_file().sync_all()?;
    }
    file.persist(path)?;
    if is_durable {
        sync_folder(folder);
    }
    Ok(())
}

/// `None` if the file is absent or not whole.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (checksum, record) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    if blake3::hash(record) != *checksum {
        return None;
    }
    postcard::from_bytes(record).ok()
}

/// The files at or below `path`, as they are named from `root`. No link is followed.
pub fn files_under(root: &Path, path: &[u8]) -> Vec<FilePath> {
    let entries = WalkDir::new(root.join(native(path))).follow_root_links(false).into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.filter_map(|entry| entry.path().strip_prefix(root).ok().map(to_bytes)).collect()
}
