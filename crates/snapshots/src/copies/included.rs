//! Brings the ignored files that `.worktreeinclude` names into a copy.

use std::{
    fs::File,
    io::{self, BufReader},
};

use cap_std::fs::{Dir, OpenOptions};

use super::reset::Reset;
use crate::{
    checkout::Writer,
    disk::{self, LINK, Stamp},
    error::{At, Result},
    git::fields,
    ignore,
    paths::{FilePath, folder_within, is_safe, native, to_bytes},
    snapshot::{Notes, Snapshot},
};

const LIST: &str = ".worktreeinclude";

pub fn bring(reset: &Reset, notes: &Notes) -> Result<()> {
    if !reset.workspace.join(LIST).is_file() {
        return Ok(());
    }
    // Finding them means going through all that is ignored, so it is done once for a base.
    let record = reset.slot.join("included");
    let paths = match disk::load::<(Snapshot, Vec<FilePath>)>(&record) {
        Some((base, paths)) if base == *reset.base => paths,
        _ => {
            let paths = find(reset, notes)?;
            disk::save(&record, &(reset.base, &paths))?;
            paths
        }
    };
    let source = disk::confined_to(reset.workspace)?;
    let target = disk::confined_to(&reset.copy.path)?;
    let mut writer = Writer::new(&reset.copy.path, None)?;
    for path in paths {
        let name = native(&path);
        let Some(stamp) = Stamp::at(&reset.workspace.join(&name)) else { continue };
        let is_same =
            |copied: Stamp| (copied.mode, copied.size, copied.modified) == (stamp.mode, stamp.size, stamp.modified);
        if !Stamp::at(&reset.copy.path.join(&name)).is_some_and(is_same) {
            copy(&source, &target, &mut writer, &path, stamp.mode).at(reset.workspace.join(name))?;
        }
    }
    Ok(())
}

/// A file keeps its time, by which it is known to be unchanged the next time.
fn copy(source: &Dir, target: &Dir, writer: &mut Writer, path: &[u8], mode: u32) -> io::Result<()> {
    let name = native(path);
    if mode == LINK {
        return writer.write_one(path, mode, &mut &to_bytes(&source.read_link_contents(name)?)[..]);
    }
    let file: File = source.open(&name)?.into_std();
    let modified = file.metadata()?.modified()?;
    writer.write_one(path, mode, &mut BufReader::new(file))?;
    // Windows sets a time only on a file that is open for writing.
    let written = target.open_with(name, OpenOptions::new().read(true).write(cfg!(windows)))?;
    // Where this is not allowed, the file is copied again for the next holder.
    written.into_std().set_modified(modified).ok();
    Ok(())
}

fn find(reset: &Reset, notes: &Notes) -> Result<Vec<FilePath>> {
    let git = reset.vault.git.working_in(reset.workspace);
    let output = git.call(&["ls-files", "-z", "--others", "--ignored", "--exclude-from", LIST])?.run()?;
    let mut paths = Vec::new();
    for path in fields(&output) {
        // Git names a repository inside the workspace as a whole.
        if path.ends_with(b"/") {
            paths.extend(disk::files_under(reset.workspace, path));
        } else {
            paths.push(path.to_vec());
        }
    }
    let store = reset.vault.root.parent().and_then(|store| folder_within(reset.workspace, store));
    paths.retain(|path| {
        is_safe(path) && !notes.forced.contains(path) && !store.as_ref().is_some_and(|store| path.starts_with(store))
    });
    let ignored = ignore::ignored(reset.vault, &notes.rules, &paths.iter().collect::<Vec<_>>())?;
    Ok(paths.into_iter().zip(ignored).filter(|(_, is_ignored)| *is_ignored).map(|(path, _)| path).collect())
}
