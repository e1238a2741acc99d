//! Writes files from snapshots into a folder. It follows no link, and each file is replaced in one move.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs::{self, File},
    io::{self, BufRead, ErrorKind},
    path::{Path, PathBuf},
};

use cap_std::fs::{Dir, OpenOptions, Permissions};
use walkdir::WalkDir;

use crate::{
    diff::Difference,
    disk::{self, LINK, SYNCED_TOGETHER, Stamp},
    error::{At, Error, Result},
    git::{Git, read_blobs},
    paths::{FilePath, folders_of, from_bytes, is_safe, native, parent_of, to_bytes, without_slash},
    record::Known,
    snapshot::{Edit, Notes},
    spelling::Spelling,
};

#[derive(Default)]
pub struct Plan {
    pub edits: Vec<Edit>,
    /// Folders to remove if nothing is left in them.
    emptied: BTreeSet<FilePath>,
    /// Empty folders to make.
    wanted: BTreeSet<FilePath>,
    unusual: BTreeMap<FilePath, u32>,
}

impl Plan {
    pub fn new(Difference { edits, before, after }: Difference) -> Self {
        let deleted = edits.iter().filter(|edit| edit.new.is_none()).map(|edit| parent_of(&edit.path));
        let mut emptied = with_folders_above(deleted.chain(before.empty.difference(&after.empty).map(Vec::as_slice)));
        let written = edits.iter().filter(|edit| edit.new.is_some()).map(|edit| parent_of(&edit.path));
        for staying in with_folders_above(written.chain(after.empty.iter().map(Vec::as_slice))) {
            emptied.remove(&staying);
        }
        let wanted = after.empty.difference(&before.empty).cloned().collect();
        Self { edits, emptied, wanted, unusual: after.unusual }
    }

    pub fn of_files(edits: Vec<Edit>) -> Self {
        Self::new(Difference { edits, before: Notes::default(), after: Notes::default() })
    }

    pub fn is_empty(&self) -> bool {
        self.edits.is_empty() && self.emptied.is_empty() && self.wanted.is_empty()
    }
}

fn with_folders_above<'a>(folders: impl Iterator<Item = &'a [u8]>) -> BTreeSet<FilePath> {
    let distinct: BTreeSet<&[u8]> = folders.filter(|folder| !folder.is_empty()).collect();
    distinct.into_iter().flat_map(|folder| folders_of(folder).chain([folder])).map(<[u8]>::to_vec).collect()
}

/// The paths that cannot be written without harm to something that no snapshot holds, such as an ignored file.
pub fn blocked(root: &Path, edits: &[Edit]) -> BTreeSet<FilePath> {
    let deleted: BTreeSet<&[u8]> = edits.iter().filter(|edit| edit.new.is_none()).map(|edit| &edit.path[..]).collect();
    let is_cleared = |path: FilePath| {
        let is_gone_after = |entry: walkdir::DirEntry| {
            let path = entry.path().strip_prefix(root).map(to_bytes);
            entry.file_type().is_dir() || path.is_ok_and(|path| deleted.contains(&path[..]))
        };
        let entries = WalkDir::new(root.join(native(&path))).follow_root_links(false);
        entries.into_iter().all(|entry| entry.is_ok_and(is_gone_after))
    };
    let mut spelling = Spelling::of(root);
    let mut is_taken = |path: &[u8]| {
        for part in folders_of(path).chain([path]) {
            let found = match fs::symlink_metadata(root.join(native(part))) {
                Ok(found) => found,
                Err(error) => return error.kind() != ErrorKind::NotFound,
            };
            let on_disk = spelling.on_disk(part);
            let leads_on = part != path && found.is_dir() && on_disk.as_deref() == Some(without_slash(part));
            if !leads_on {
                return !on_disk.is_some_and(is_cleared);
            }
        }
        false
    };
    let is_blocked = |edit: &&Edit| !is_safe(&edit.path) || (edit.old.is_none() && is_taken(&edit.path));
    edits.iter().filter(is_blocked).map(|edit| edit.path.clone()).collect()
}

/// A file that is written under another name, and still open. A link has no `file`.
struct Staged<'a> {
    edit: &'a Edit,
    file: Option<File>,
}

/// The name beside a file under which it is written.
fn temporary_for(path: &[u8]) -> PathBuf {
    native(parent_of(path)).join(format!(".turnwise-{}.tmp", disk::name_for(path)))
}

pub struct Writer<'a> {
    place: &'a Path,
    root: Dir,
    /// For a folder that a person works in: its files as they were just recorded. One that has changed since stops the
    /// writing, and all that is written is synced.
    guarded: Option<&'a BTreeMap<FilePath, Known>>,
    /// The folders that are known to be real.
    checked: BTreeSet<FilePath>,
}

impl<'a> Writer<'a> {
    pub fn new(place: &'a Path, guarded: Option<&'a BTreeMap<FilePath, Known>>) -> Result<Self> {
        Ok(Self { place, root: disk::confined_to(place)?, guarded, checked: BTreeSet::new() })
    }

    pub fn write(&mut self, git: &Git, plan: &Plan) -> Result<()> {
        for edit in plan.edits.iter().filter(|edit| edit.new.is_none()) {
            self.check_untouched(edit)?;
            self.root.remove_file(native(&edit.path)).at(self.full(&edit.path))?;
        }
        for folder in plan.emptied.iter().rev() {
            if is_safe(folder) && disk::has_real_folders(self.place, folder) {
                // It stays if it holds anything.
                self.root.remove_dir(native(folder)).ok();
            }
        }
        let written: Vec<_> = plan.edits.iter().filter_map(|edit| Some((edit, edit.new.as_ref()?))).collect();
        let blobs: Vec<&str> = written.iter().map(|(_, version)| version.blob.as_str()).collect();
        let together = if self.guarded.is_some() { SYNCED_TOGETHER } else { 1 };
        let mut staged = Vec::new();
        read_blobs(git, &blobs, |at, content| {
            let (edit, version) = written[at];
            self.make_folders(parent_of(&edit.path), &plan.unusual).at(self.full(&edit.path))?;
            let file = self.stage(&edit.path, version.mode, content).at(self.full(&edit.path))?;
            staged.push(Staged { edit, file });
            if staged.len() == together || at + 1 == written.len() {
                self.put_in_place(std::mem::take(&mut staged))?;
            }
            Ok(())
        })?;
        for folder in plan.wanted.iter().filter(|folder| is_safe(folder)) {
            // An empty folder gives way to whatever has its name.
            self.make_folders(folder, &plan.unusual).ok();
        }
        if self.guarded.is_some() {
            self.sync_folders(&plan.edits)?;
        }
        Ok(())
    }

    fn put_in_place(&self, staged: Vec<Staged>) -> Result<()> {
        if self.guarded.is_some() {
            disk::side_by_side(&staged, |Staged { edit, file }| {
                file.as_ref().map_or(Ok(()), File::sync_all).at(self.full(&edit.path))
            })?;
        }
        for Staged { edit, file } in staged {
            // Windows renames no file that is open.
            drop(file);
            self.check_untouched(edit)?;
            self.move_into_place(&edit.path).at(self.full(&edit.path))?;
        }
        Ok(())
    }

    fn sync_folders(&self, edits: &[Edit]) -> Result<()> {
        let folders: BTreeSet<&[u8]> = edits.iter().map(|edit| parent_of(&edit.path)).collect();
        let folders: Vec<PathBuf> =
            folders.into_iter().map(|path| self.full(path)).filter(|path| path.is_dir()).collect();
        for some in folders.chunks(SYNCED_TOGETHER) {
            disk::side_by_side(some, |folder| {
                disk::sync_folder(folder);
                Ok(())
            })?;
        }
        Ok(())
    }

    /// Writes one file or link that comes from elsewhere.
    pub fn write_one(&mut self, path: &[u8], mode: u32, content: &mut dyn BufRead) -> io::Result<()> {
        self.make_folders(parent_of(path), &BTreeMap::new())?;
        self.stage(path, mode, content)?;
        self.move_into_place(path)
    }

    /// Removes what a write of these edits that was cut short may have left.
    pub fn remove_temporaries(&self, edits: &[Edit]) {
        for edit in edits.iter().filter(|edit| disk::has_real_folders(self.place, &edit.path)) {
            self.root.remove_file(temporary_for(&edit.path)).ok();
        }
    }

    fn full(&self, path: &[u8]) -> PathBuf {
        self.place.join(native(path))
    }

    fn check_untouched(&self, edit: &Edit) -> Result<()> {
        let Some(files) = self.guarded else {
            // Where capitals do not count, two new files can be one, and the second would replace the first.
            let is_taken = edit.old.is_none() && Stamp::at(&self.full(&edit.path)).is_some();
            return if is_taken { Err(Error::conflict([&edit.path])) } else { Ok(()) };
        };
        match (files.get(&edit.path), Stamp::at(&self.full(&edit.path))) {
            (None, None) => Ok(()),
            (Some(known), Some(now)) if known.stamp.is_same_file(&now) => Ok(()),
            _ => Err(Error::conflict([&edit.path])),
        }
    }

    fn make_folders(&mut self, folder: &[u8], unusual: &BTreeMap<FilePath, u32>) -> io::Result<()> {
        for folder in folders_of(folder).chain([folder]) {
            if folder.is_empty() || self.checked.contains(folder) {
                continue;
            }
            let path = native(folder);
            if !self.root.symlink_metadata(&path).is_ok_and(|found| found.is_dir()) {
                self.root.create_dir(&path)?;
                // Its files have yet to be written, so its owner keeps all rights.
                if let Some(permissions) = unusual.get(folder).and_then(|mode| disk::permissions(mode | 0o700)) {
                    self.root.set_permissions(&path, Permissions::from_std(permissions))?;
                }
            }
            self.checked.insert(folder.to_vec());
        }
        Ok(())
    }

    /// Writes the content beside its place, under another name.
    fn stage(&self, path: &[u8], mode: u32, content: &mut dyn BufRead) -> io::Result<Option<File>> {
        let temporary = temporary_for(path);
        if mode == LINK {
            let mut target = Vec::new();
            content.read_to_end(&mut target)?;
            disk::make_link(&self.root, &from_bytes(&target), &temporary)?;
            return Ok(None);
        }
        let mut file = self.root.open_with(&temporary, OpenOptions::new().write(true).create_new(true))?.into_std();
        if let Some(permissions) = disk::permissions(mode) {
            file.set_permissions(permissions)?;
        }
        io::copy(content, &mut file)?;
        Ok(Some(file))
    }

    fn move_into_place(&self, path: &[u8]) -> io::Result<()> {
        let temporary = &temporary_for(path);
        let path = native(path);
        if self.root.rename(temporary, &self.root, &path).is_ok() {
            return Ok(());
        }
        if self.root.symlink_metadata(&path).is_ok_and(|found| found.is_dir()) {
            self.remove_empty_folders(&path)?;
        }
        self.root.rename(temporary, &self.root, &path)
    }

    /// Fails if they hold any file.
    fn remove_empty_folders(&self, folder: &Path) -> io::Result<()> {
        for entry in self.root.read_dir(folder)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                self.remove_empty_folders(&folder.join(entry.file_name()))?;
            }
        }
        self.root.remove_dir(folder)
    }
}
