//! A file that is being written. The engine is in no sandbox, so it keeps to the run's policy by itself.

use std::{
    fmt::Display,
    fs::{self, File},
    io,
    path::{Component, Path, PathBuf},
};

use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions},
};
use turnwise_flow::{Fault, Words, effect::Destination, words};

use super::environment::expand;

/// It has another name until it is whole. Dropping it before that leaves nothing behind.
pub struct Draft {
    path: PathBuf,
    folder: Dir,
    name: String,
    pub file: File,
}

/// The full path of a destination that the step's `field` names.
pub fn full_path(destination: &Destination, field: &str) -> Result<PathBuf, Fault> {
    Ok(without_dots(&Path::new(&destination.cwd).join(expand(&destination.path, field, &[])?.to_string())))
}

/// `run.dir`, and the workspace if the run may write there.
pub fn roots(destination: &Destination) -> impl Iterator<Item = &Path> {
    [&destination.scratch].into_iter().chain(&destination.workspace).map(Path::new)
}

pub fn refusal(path: &Path, why: Words) -> Fault {
    Fault::new("save-failed", words!(file_steps.cannot_write, path, why))
}

pub fn failure(path: &Path, error: impl Display) -> Fault {
    refusal(path, Words::verbatim(error.to_string()))
}

impl Draft {
    /// `mark` tells it from the other drafts in its folder. One with the same mark was left by a crash, and is replaced.
    pub fn begin(path: PathBuf, destination: &Destination, mark: impl Display) -> Result<Self, Fault> {
        let is_folder = || refusal(&path, words!(file_steps.is_folder));
        let parent = path.parent().filter(|_| !path.is_dir()).ok_or_else(is_folder)?;
        let scratch = Path::new(&destination.scratch);
        let folder = match roots(destination).find_map(|root| Some((root, parent.strip_prefix(root).ok()?))) {
            // A confined command may be able to put a link in this folder's place.
            Some((root, _)) if root == scratch && scratch.is_symlink() => {
                return Err(refusal(&path, words!(file_steps.run_dir_is_link)));
            }
            Some((root, inside)) => folder_beneath(root, inside),
            None if destination.is_confined => return Err(refusal(&path, words!(file_steps.policy_forbids))),
            None => fs::create_dir_all(parent).and_then(|()| Dir::open_ambient_dir(parent, ambient_authority())),
        };
        let folder = folder.map_err(|error| failure(&path, error))?;
        let old = folder.symlink_metadata(path.file_name().unwrap_or_default()).ok().filter(|old| !old.is_symlink());
        // A device or a pipe would be replaced by a plain file.
        if old.as_ref().is_some_and(|old| !old.is_file()) {
            return Err(refusal(&path, words!(file_steps.is_special)));
        }
        let name = format!(".turnwise-{mark}");
        let _ = folder.remove_file(&name);
        let file = folder.open_with(&name, OpenOptions::new().write(true).create_new(true));
        let file = file.map_err(|error| failure(&path, error))?.into_std();
        let draft = Self { path, folder, name, file };
        if let Some(old) = old {
            draft.take_rights_of(&old).map_err(|error| failure(&draft.path, error))?;
        }
        Ok(draft)
    }

    #[cfg(unix)]
    fn take_rights_of(&self, old: &cap_std::fs::Metadata) -> io::Result<()> {
        use std::os::unix::fs::{PermissionsExt, fchown};

        use cap_std::fs::MetadataExt;
        // Only root may give a file away, and others may choose among their own groups.
        let _ =
            fchown(&self.file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(&self.file, None, Some(old.gid())));
        self.file.set_permissions(fs::Permissions::from_mode(old.mode() & 0o777))
    }

    /// A new file there takes its rights from its folder.
    #[cfg(not(unix))]
    fn take_rights_of(&self, _: &cap_std::fs::Metadata) -> io::Result<()> {
        Ok(())
    }

    /// The path that it will have.
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn path_so_far(&self) -> PathBuf {
        self.path.with_file_name(&self.name)
    }

    /// Puts it in its place, once its content has been synced. A link that has its name is replaced, not followed.
    pub fn finish(self) -> Result<(), Fault> {
        let renamed = self.folder.rename(&self.name, &self.folder, self.path.file_name().unwrap_or_default());
        renamed.map_err(|error| failure(&self.path, error))?;
        // So that the new name outlasts a power cut, where the system can sync a folder.
        let _ = self.folder.open(".").and_then(|folder| folder.sync_all());
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(&self.name);
    }
}

/// Makes and opens a folder, and follows no link that leads out of `root`.
fn folder_beneath(root: &Path, inside: &Path) -> io::Result<Dir> {
    let root = Dir::open_ambient_dir(root, ambient_authority())?;
    if inside.as_os_str().is_empty() {
        return Ok(root);
    }
    root.create_dir_all(inside)?;
    root.open_dir(inside)
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
