//! The files that a run wrote. The engine is in no sandbox, so it follows no link that a confined command could have
//! put in a file's way.

use std::{
    collections::HashSet,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
};

use base64::{Engine as _, prelude::BASE64_STANDARD};
use cap_std::{ambient_authority, fs::Dir};
use turnwise_flow::{Fault, StepId, words};
use turnwise_machine::{
    VisitId,
    record::{CopyState, Policy, Run},
};
use turnwise_store::{Store, StoreError};
use walkdir::WalkDir;

use crate::{
    Engine, Handler,
    api::{FilePart, FileSource, ListFiles, ReadFile, RunFile, RunFiles},
    threads::on_other_thread,
};

const FILES_LISTED: usize = 200;
/// A loop may write one file very often. Past this many writes, the list says that there may be more.
const WRITES_READ: usize = 2_000;
const PART_BYTES: u64 = 4 << 20;

/// A file, and the folder that the way to it must not leave.
struct Located {
    root: PathBuf,
    inside: PathBuf,
    /// It was in a copy of the workspace that may serve other work by now.
    is_given_back: bool,
}

impl Located {
    fn in_scratch(root: &Path, inside: &Path) -> Self {
        Self { root: root.to_owned(), inside: inside.to_owned(), is_given_back: false }
    }

    fn path(&self) -> PathBuf {
        self.root.join(&self.inside)
    }

    fn open(&self) -> io::Result<cap_std::fs::File> {
        let folder = Dir::open_ambient_dir(&self.root, ambient_authority())?;
        if self.is_given_back || !folder.symlink_metadata(&self.inside)?.is_file() {
            return Err(io::ErrorKind::NotFound.into());
        }
        folder.open(&self.inside)
    }

    fn read(&self, offset: u64) -> io::Result<FilePart> {
        let mut file = self.open()?;
        file.seek(SeekFrom::Start(offset))?;
        let mut bytes = Vec::new();
        let length = file.take(PART_BYTES).read_to_end(&mut bytes)? as u64;
        Ok(FilePart { data: BASE64_STANDARD.encode(bytes), next: (length == PART_BYTES).then(|| offset + length) })
    }

    fn describe(&self, run: &Run, source: FileSource, step: Option<StepId>) -> RunFile {
        let path = self.path();
        let mut names =
            [&run.place.dir, &run.place.cwd].into_iter().filter_map(|folder| path.strip_prefix(folder).ok());
        let name = names.next().unwrap_or(&path).display().to_string();
        let bytes = self.open().and_then(|file| file.metadata()).ok().map(|about| about.len());
        RunFile { source, path: path.display().to_string(), name, step, bytes }
    }
}

/// A run's `run.dir`, unless a command has put a link in its place.
fn scratch_of(run: &Run) -> Option<&Path> {
    Some(Path::new(&run.place.dir)).filter(|folder| folder.is_absolute() && !folder.is_symlink())
}

/// The file that a visit wrote, and its step. `writer` is `run` or one of its sub-runs, which share its `run.dir`.
fn written(engine: &Engine, run: &Run, writer: &str, visit: VisitId) -> Result<Option<(Located, StepId)>, Fault> {
    let Some(record) = engine.store.with(|store| store.writing_visit(writer, visit))? else { return Ok(None) };
    let path = record.output.unwrap_or_default().field("path")?.unwrap_or_default().text()?.unwrap_or_default();
    let path = Path::new(&*path);
    let copy = record.visit.place.as_ref().and_then(|place| place.copy.as_ref());
    let is_given_back = match copy.filter(|copy| path.starts_with(&copy.root)) {
        Some(copy) => !engine.store.with(|store| still_has_copy(store, writer, visit, &copy.root))?,
        None => false,
    };
    let policy = record.visit.place.and_then(|place| place.policy).filter(Policy::confines);
    let root = match &policy {
        _ if path.starts_with(&run.place.dir) => scratch_of(run),
        Some(policy) => Some(Path::new(&policy.workspace_root)),
        None => path.parent(),
    };
    let locate = |root: &Path| {
        Some(Located { root: root.to_owned(), inside: path.strip_prefix(root).ok()?.to_owned(), is_given_back })
    };
    Ok(root.filter(|root| root.is_absolute()).and_then(locate).map(|file| (file, record.visit.step)))
}

/// Whether the visit, or whatever around it took the copy at `root`, holds that copy now.
fn still_has_copy(store: &Store, run: &str, visit: VisitId, root: &str) -> Result<bool, StoreError> {
    let Some(visit) = store.visit(run, visit)?.map(|record| record.visit) else { return Ok(false) };
    let isolated = match (visit.isolated, visit.parent) {
        (Some(isolated), _) => Some(isolated),
        (None, Some(group)) => return still_has_copy(store, run, group, root),
        (None, None) => match store.run(run)? {
            Some(Run { parent: Some(call), .. }) => return still_has_copy(store, &call.run, call.visit, root),
            outermost => outermost.and_then(|run| run.isolated),
        },
    };
    let held = isolated.filter(|isolated| isolated.state == CopyState::Ready).and_then(|isolated| isolated.copy);
    Ok(held.is_some_and(|copy| copy.root == root))
}

/// One more than are listed, to tell that there are more.
fn scratch_files(run: &Run) -> Vec<RunFile> {
    let Some(root) = scratch_of(run) else { return Vec::new() };
    let entries = WalkDir::new(root).sort_by_file_name().into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file()).filter_map(|entry| {
        let inside = entry.path().strip_prefix(root).ok()?;
        let source = FileSource::Scratch { run: run.id.clone(), name: inside.to_str()?.to_owned() };
        Some(Located::in_scratch(root, inside).describe(run, source, None))
    });
    files.take(FILES_LISTED + 1).collect()
}

impl Handler for ListFiles {
    async fn handle(self, engine: &Engine) -> Result<RunFiles, Fault> {
        let run = engine.history.find_run(&self.id)?;
        let writes = match self.visit {
            Some(visit) => vec![(run.id.clone(), visit)],
            None => engine.store.with(|store| store.writing_visits(&run.id, WRITES_READ))?,
        };
        let has_unread = writes.len() == WRITES_READ;
        let mut paths = HashSet::new();
        let mut located = Vec::new();
        for (writer, visit) in writes {
            if let Some((file, step)) = written(engine, &run, &writer, visit)?
                && paths.insert(file.path())
            {
                located.push((file, FileSource::Written { run: writer, visit }, step));
            }
            if located.len() > FILES_LISTED {
                break;
            }
        }
        let list = move || {
            let described = located.into_iter().map(|(file, source, step)| file.describe(&run, source, Some(step)));
            let mut files: Vec<RunFile> = described.collect();
            files.sort_by(|one, other| one.name.cmp(&other.name));
            if self.visit.is_none() {
                files.extend(scratch_files(&run).into_iter().filter(|file| !paths.contains(Path::new(&file.path))));
            }
            let more = has_unread || files.len() > FILES_LISTED;
            files.truncate(FILES_LISTED);
            RunFiles { files, more }
        };
        Ok(on_other_thread(list).await)
    }
}

fn locate(engine: &Engine, source: &FileSource) -> Result<Located, Fault> {
    let located = match source {
        FileSource::Written { run, visit } => {
            let run = engine.history.find_run(run)?;
            written(engine, &run, &run.id, *visit)?.map(|(file, _)| file)
        }
        FileSource::Scratch { run, name } => {
            scratch_of(&engine.history.find_run(run)?).map(|root| Located::in_scratch(root, Path::new(name)))
        }
    };
    match located {
        None => Err(Fault::new("not-found", words!(results.no_file))),
        Some(file) if file.is_given_back => Err(Fault::new("unreadable-file", words!(isolation.file_was_in_copy))),
        Some(file) => Ok(file),
    }
}

impl Handler for ReadFile {
    async fn handle(self, engine: &Engine) -> Result<FilePart, Fault> {
        let file = locate(engine, &self.source)?;
        let offset = self.offset;
        let part = on_other_thread(move || {
            file.read(offset).map_err(|error| {
                Fault::new("unreadable-file", words!(results.unreadable, path = file.path(), why = error.to_string()))
            })
        })
        .await;
        // Its copy may have gone to the next item while it was read.
        locate(engine, &self.source)?;
        part
    }
}
