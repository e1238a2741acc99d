//! One pass over old files. A file that came in is left alone until it changes; one that did not is tried again.

use std::{
    fs,
    path::{Path, PathBuf},
};

use sha2::{Digest, Sha256};
use turnwise_engine::{
    Engine,
    api::{Imported, ImportedItem},
    files::{read, unreadable},
    now,
};
use turnwise_flow::{Fault, limits};

use crate::{
    api::SwitchReport,
    report::{report, save_report},
};

/// The kind of note that holds, by path, the digest of what came in.
const TAKEN: &str = "switch-file";

/// dsh-pipeline keeps its run history in the same file as its flows.
pub const FILE_BYTES: usize = 8 * limits::FILE_BYTES;

/// What came in from one file.
pub(crate) type Items = Result<Vec<ImportedItem>, Fault>;

pub(crate) struct OldFile {
    pub name: String,
    pub text: String,
    pub path: String,
    digest: Vec<u8>,
}

pub(crate) struct Sweep<'a> {
    pub engine: &'a Engine,
    files: Vec<Imported>,
}

impl<'a> Sweep<'a> {
    pub fn new(engine: &'a Engine) -> Self {
        Self { engine, files: Vec::new() }
    }

    pub fn note(&mut self, file: String, result: Items) {
        self.files.push(Imported::new(file, result));
    }

    /// The new or changed files with this extension.
    pub fn folder(&mut self, folder: &Path, extension: &str) -> Vec<OldFile> {
        let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut paths: Vec<PathBuf> =
            self.readable(folder, listed.map_err(|error| unreadable(folder, error))).unwrap_or_default();
        paths.retain(|path| path.extension().is_some_and(|found| found == extension) && path.is_file());
        paths.sort();
        paths.iter().filter_map(|path| self.file(path)).collect()
    }

    /// The file, if it is new or changed.
    pub fn file(&mut self, path: &Path) -> Option<OldFile> {
        let text = self.readable(path, read(path, FILE_BYTES))?;
        let name = path.file_name()?.to_string_lossy().into_owned();
        let path = path.display().to_string();
        let digest = Sha256::digest(&text).to_vec();
        let taken = self.engine.notes.get::<Vec<u8>>(TAKEN, &path);
        (!taken.is_ok_and(|taken| taken.as_ref() == Some(&digest))).then_some(OldFile { name, text, path, digest })
    }

    /// Records what came of a file.
    pub fn settle(&mut self, file: OldFile, items: Items) {
        let remember = || self.engine.notes.put(TAKEN, &file.path, &file.digest);
        let items = items.and_then(|items| remember().map(|()| items));
        self.note(file.path, items);
    }

    /// Nothing is wrong with a path that does not exist.
    fn readable<T>(&mut self, path: &Path, result: Result<T, Fault>) -> Option<T> {
        if let Some(fault) = result.as_ref().err().filter(|_| path.try_exists().unwrap_or(true)) {
            self.note(path.display().to_string(), Err(fault.clone()));
        }
        result.ok()
    }

    /// Adds what is news to the report. Only news brings back a report that was dismissed.
    pub fn finish(mut self) -> Result<(), Fault> {
        let mut listed = report(self.engine)?.files;
        self.engine.library.recheck(&mut self.files);
        self.files.retain(|file| !listed.contains(file) && (file.refused.is_some() || !file.items.is_empty()));
        if self.files.is_empty() {
            return Ok(());
        }
        listed.retain(|old| self.files.iter().all(|new| new.file != old.file));
        listed.extend(self.files);
        save_report(self.engine, &SwitchReport { at: Some(now()), files: listed, dismissed: false })
    }
}
