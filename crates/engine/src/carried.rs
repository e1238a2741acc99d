//! The files that travel with a flow: gathering them from its folder, and putting a run's copy in place.
//!
//! Both go through a [`Dir`], so no path and no link leads out of the folder. An agent may have written the flow, and
//! its commands may have written in `run.dir`.

use std::{
    collections::HashSet,
    fs::File,
    io::{self, ErrorKind, Read, Write},
    path::Path,
    sync::Arc,
};

#[cfg(unix)]
use cap_std::fs::OpenOptionsExt;
use cap_std::{
    ambient_authority,
    fs::{Dir, OpenOptions},
};
use turnwise_flow::{CarriedFile, Code, Fault, Files, Flow, Parsed, carried::Wanted, file, limits, words};

use crate::{files, log::unless_absent};

/// A script brings the files of its own kind that lie beside it, which it may import.
const SCRIPTS: [&str; 11] = ["py", "sh", "bash", "js", "mjs", "cjs", "ts", "rb", "pl", "ps1", "psm1"];
/// What tools make is left out of a folder, as is all that is hidden.
const MADE_BY_TOOLS: [&str; 3] = ["node_modules", "target", "__pycache__"];

/// Opens the folder of a flow file that a person has named.
pub fn folder_of(path: &Path) -> io::Result<Dir> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    Dir::open_ambient_dir(path.parent().unwrap_or(&path), ambient_authority())
}

/// Reads a flow's text, and gives the flow the files that it names. Its folder is opened only if it lacks any.
pub fn parse(text: &str, open_folder: impl FnOnce() -> io::Result<Dir>) -> Parsed {
    let mut parsed = file::parse(text);
    let is_lack = |code: &str| code == Code::MissingFile.as_ref();
    let Some(flow) = parsed.flow.as_ref().filter(|_| parsed.problems.iter().any(|problem| is_lack(&problem.code)))
    else {
        return parsed;
    };
    match open_folder().map_err(|error| unreadable(".", &error)).and_then(|folder| gather(flow.clone(), folder)) {
        Ok(files) => file::parse_with(text, Some(files)),
        Err(fault) => {
            parsed.problems.retain(|problem| !is_lack(&problem.code));
            parsed.problems.insert(0, fault.into());
            parsed
        }
    }
}

/// The text of a flow that is whole without its folder.
pub fn whole_text(text: String, open_folder: impl FnOnce() -> io::Result<Dir>) -> Result<String, Fault> {
    if !["text_file", "flow.dir", "include"].iter().any(|word| text.contains(word)) {
        return Ok(text);
    }
    let Some(flow) = file::parse(&text).flow.filter(|flow| !flow.lacking_files().is_empty()) else { return Ok(text) };
    let files = gather(flow, open_folder().map_err(|error| unreadable(".", &error))?)?;
    Ok(file::amend(&text, |flow| flow.files = files))
}

/// What is not in the folder is left for validation to name.
fn gather(mut flow: Flow, folder: Dir) -> Result<Files, Fault> {
    let mut gathering = Gathering {
        folder,
        files: flow.files.clone(),
        brings_only_what_is_named: !flow.include.is_empty(),
        entries_left: limits::CARRIED_FILES,
        bytes_left: limits::CARRIED_BYTES,
        searched_for_scripts: HashSet::new(),
    };
    for prompt in flow.lacking_files().iter().filter(|wanted| wanted.is_prompt) {
        gathering.bring(prompt)?;
    }
    // The prompts may name files too. A folder that holds one of them has not been brought with it.
    let carried = std::mem::replace(&mut flow.files, gathering.files.clone());
    for wanted in flow.wanted_files().iter().filter(|wanted| !wanted.is_prompt && !wanted.is_in(&carried)) {
        gathering.bring(wanted)?;
    }
    Ok(gathering.files)
}

struct Gathering {
    folder: Dir,
    files: Files,
    brings_only_what_is_named: bool,
    /// Folders count too, so that no tree is walked for long.
    entries_left: usize,
    bytes_left: usize,
    /// Folders, each with an extension.
    searched_for_scripts: HashSet<(String, String)>,
}

impl Gathering {
    fn bring(&mut self, wanted: &Wanted) -> Result<(), Fault> {
        for key in wanted.keys() {
            let about = match self.folder.metadata(on_disk(&key)) {
                Err(error) if is_absent(&error) => continue,
                about => about.map_err(|error| unreadable(&key, &error))?,
            };
            return match about.is_dir() {
                _ if wanted.is_prompt => self.add_prompt(&key),
                true if key.is_empty() && self.brings_only_what_is_named => Ok(()),
                true => self.add_folder(&key),
                false => self.add_file(&key).and_then(|()| self.add_scripts_beside(&key)),
            };
        }
        Ok(())
    }

    fn count(&mut self, key: &str) -> Result<(), Fault> {
        self.entries_left = self.entries_left.checked_sub(1).ok_or_else(|| too_large(key))?;
        Ok(())
    }

    fn read(&mut self, key: &str) -> Result<(Vec<u8>, bool), Fault> {
        self.count(key)?;
        let (bytes, executable) = read_plain(&self.folder, Path::new(on_disk(key)), self.bytes_left + 1)
            .map_err(|error| unreadable(key, &error))?;
        self.bytes_left = self.bytes_left.checked_sub(bytes.len()).ok_or_else(|| too_large(key))?;
        Ok((bytes, executable))
    }

    fn add_prompt(&mut self, key: &str) -> Result<(), Fault> {
        let (bytes, _) = self.read(key)?;
        let text = files::read_from(&bytes[..], Path::new(key), limits::CARRIED_BYTES)?.replace("\r\n", "\n");
        Arc::make_mut(&mut self.files).insert(key.to_owned(), CarriedFile::Text(text));
        Ok(())
    }

    fn add_file(&mut self, key: &str) -> Result<(), Fault> {
        if !self.files.contains_key(key) {
            let (bytes, executable) = self.read(key)?;
            Arc::make_mut(&mut self.files).insert(key.to_owned(), CarriedFile::new(bytes, executable));
        }
        Ok(())
    }

    fn add_folder(&mut self, folder: &str) -> Result<(), Fault> {
        self.count(folder)?;
        for key in self.list(folder, |name| !MADE_BY_TOOLS.contains(&name))? {
            let about = self.folder.metadata(&key).map_err(|error| unreadable(&key, &error))?;
            if about.is_dir() {
                self.add_folder(&key)?;
            } else if about.is_file() {
                self.add_file(&key)?;
            }
        }
        Ok(())
    }

    fn add_scripts_beside(&mut self, key: &str) -> Result<(), Fault> {
        let extension = extension_of(key);
        let folder = key.rsplit_once('/').map_or("", |(folder, _)| folder);
        let is_wanted = SCRIPTS.contains(&extension) && !self.brings_only_what_is_named;
        if !is_wanted || !self.searched_for_scripts.insert((folder.to_owned(), extension.to_owned())) {
            return Ok(());
        }
        for key in self.list(folder, |name| extension_of(name) == extension)? {
            if self.folder.is_file(&key) {
                self.add_file(&key)?;
            }
        }
        Ok(())
    }

    /// The keys of a folder's entries that are wanted and not hidden, in order.
    fn list(&self, folder: &str, is_wanted: impl Fn(&str) -> bool) -> Result<Vec<String>, Fault> {
        let mut keys = Vec::new();
        for entry in self.folder.read_dir(on_disk(folder)).map_err(|error| unreadable(folder, &error))? {
            let name = entry.map_err(|error| unreadable(folder, &error))?.file_name();
            let name = name.to_string_lossy();
            if name.starts_with('.') || !is_wanted(&name) {
                continue;
            }
            let key = if folder.is_empty() { name.into_owned() } else { format!("{folder}/{name}") };
            if keys.len() >= limits::CARRIED_FILES {
                return Err(too_large(&key));
            }
            keys.push(key);
        }
        keys.sort();
        Ok(keys)
    }
}

fn extension_of(name: &str) -> &str {
    name.rsplit_once('.').map_or("", |(_, extension)| extension)
}

fn on_disk(key: &str) -> &str {
    if key.is_empty() { "." } else { key }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
}

fn unreadable(path: &str, error: &io::Error) -> Fault {
    Fault::new("unreadable-file", words!(text.file_unreadable, path = on_disk(path), why = error.to_string()))
}

fn too_large(path: &str) -> Fault {
    let files = limits::CARRIED_FILES;
    let size = limits::CARRIED_BYTES >> 20;
    Fault::new("too-large", words!(text.carries_too_much, path = on_disk(path), files, size))
}

/// At most `limit` bytes of a plain file, and whether it can be run.
fn read_plain(folder: &Dir, path: &Path, limit: usize) -> io::Result<(Vec<u8>, bool)> {
    let mut options = OpenOptions::new();
    // Opening a pipe would wait for its writer.
    #[cfg(unix)]
    options.custom_flags(nix::libc::O_NONBLOCK);
    let file: File = folder.open_with(path, options.read(true))?.into_std();
    let about = file.metadata()?;
    if !about.is_file() {
        return Err(if about.is_dir() { ErrorKind::IsADirectory } else { ErrorKind::Unsupported }.into());
    }

    let mut bytes = Vec::new();
    file.take(limit as u64).read_to_end(&mut bytes)?;
    Ok((bytes, files::is_executable(&about)))
}

/// Writes the files into this folder of a run's own. One that is there already is left alone, since it may be running.
pub(crate) fn place(run_dir: &Path, folder: &str, files: &Files) -> io::Result<()> {
    if run_dir.is_symlink() {
        return Err(ErrorKind::NotADirectory.into());
    }
    let root = Dir::open_ambient_dir(run_dir, ambient_authority())?;
    for (key, file) in files.iter() {
        let path = Path::new(folder).join(key);
        let bytes = file.bytes().ok_or(ErrorKind::InvalidData)?;
        if read_plain(&root, &path, bytes.len() + 1).is_ok_and(|(found, _)| found == *bytes) {
            continue;
        }
        root.create_dir_all(path.parent().unwrap_or(&path))?;
        unless_absent(root.remove_file(&path))?;
        let mut options = OpenOptions::new();
        // A command that means to change the flow's own file then fails, and does not change the copy unnoticed.
        #[cfg(unix)]
        options.mode(if file.is_executable() { 0o555 } else { 0o444 });
        root.open_with(&path, options.write(true).create_new(true))?.write_all(&bytes)?;
    }
    Ok(())
}
