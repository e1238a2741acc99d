//! The files that match a pattern, which is followed one name at a time, as a shell does.

use std::{
    collections::BTreeSet,
    fs,
    path::{Component, Path, PathBuf},
};

use globset::GlobBuilder;
use serde_json::json;
use turnwise_flow::{Fault, Json, Sealed, effect::Reading, limits, words};
use turnwise_tables::Stop;

use super::read::failure;
use crate::effects::environment::expand;

/// The paths begin as the step's `path` and pattern do, so they are relative if those are.
pub(super) fn list(reading: &Reading, pattern: &Sealed, stop: &Stop) -> Result<Json, Fault> {
    let start = PathBuf::from(expand(&reading.path, "path", &[])?.to_string());
    let pattern = expand(pattern, "glob", &[])?.to_string();
    let cwd = Path::new(&reading.cwd);
    let folder = cwd.join(&start);
    fs::read_dir(&folder).map_err(|error| failure(&folder, &error))?;
    let files = matching_files(cwd, start, &pattern, stop)?.into_iter().map(|path| {
        let not_unicode = || Fault::new("not-text", words!(file_steps.name_not_unicode, path));
        path.to_str().map(Json::from).ok_or_else(not_unicode)
    });
    Ok(json!({ "files": files.collect::<Result<Vec<_>, _>>()? }))
}

/// In order. Each path begins with `start`. On Windows too its names are joined by `/`, which a worker on any system
/// understands.
pub fn matching_files(cwd: &Path, start: PathBuf, pattern: &str, stop: &Stop) -> Result<Vec<PathBuf>, Fault> {
    let search = Search { cwd, stop };
    let mut parts: Vec<Component> = Path::new(pattern).components().filter(|part| *part != Component::CurDir).collect();
    if parts.last().is_some_and(|last| last.as_os_str() == "**") {
        parts.push(Component::Normal("*".as_ref()));
    }
    let mut found = BTreeSet::from([start]);
    for part in parts {
        found = match part.as_os_str().to_str().unwrap_or_default() {
            "**" => search.with_folders_below(found)?,
            name if name.contains(['*', '?', '[', '{']) && matches!(part, Component::Normal(_)) => {
                search.matching(&found, name)?
            }
            _ => found.iter().map(|folder| folder.join(part)).collect(),
        };
    }
    Ok(found.into_iter().filter(|path| cwd.join(path).is_file()).map(with_slashes).collect())
}

fn with_slashes(path: PathBuf) -> PathBuf {
    match path.to_str() {
        // After this prefix, Windows takes no `/`.
        Some(text) if cfg!(windows) && !text.starts_with(r"\\?\") => text.replace('\\', "/").into(),
        _ => path,
    }
}

struct Search<'a> {
    cwd: &'a Path,
    stop: &'a Stop,
}

impl Search<'_> {
    /// A path that is not a folder has no entries.
    fn entries(&self, folder: &Path) -> Result<Vec<fs::DirEntry>, Fault> {
        self.stop.check()?;
        let folder = self.cwd.join(folder);
        if !folder.is_dir() {
            return Ok(Vec::new());
        }
        fs::read_dir(&folder).and_then(Iterator::collect).map_err(|error| failure(&folder, &error))
    }

    /// Hidden folders are left out, and links are not followed.
    fn with_folders_below(&self, mut found: BTreeSet<PathBuf>) -> Result<BTreeSet<PathBuf>, Fault> {
        let mut to_enter: Vec<PathBuf> = found.iter().cloned().collect();
        while let Some(folder) = to_enter.pop() {
            for entry in self.entries(&folder)? {
                let path = folder.join(entry.file_name());
                if !is_hidden(&entry) && entry.file_type().is_ok_and(|kind| kind.is_dir()) && found.insert(path.clone())
                {
                    to_enter.push(path);
                }
            }
            check_count(&found)?;
        }
        Ok(found)
    }

    /// A hidden name matches only a pattern that begins with its dot.
    fn matching(&self, folders: &BTreeSet<PathBuf>, pattern: &str) -> Result<BTreeSet<PathBuf>, Fault> {
        let glob = GlobBuilder::new(pattern).backslash_escape(false).empty_alternates(true).build();
        let invalid = |error: globset::Error| words!(file_steps.bad_glob, pattern, why = error.kind().to_string());
        let matcher = glob.map_err(|error| Fault::new("invalid-value", invalid(error)))?.compile_matcher();
        let mut found = BTreeSet::new();
        for folder in folders {
            for entry in self.entries(folder)? {
                if (pattern.starts_with('.') || !is_hidden(&entry)) && matcher.is_match(entry.file_name()) {
                    found.insert(folder.join(entry.file_name()));
                }
            }
            check_count(&found)?;
        }
        Ok(found)
    }
}

fn is_hidden(entry: &fs::DirEntry) -> bool {
    entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn check_count(found: &BTreeSet<PathBuf>) -> Result<(), Fault> {
    if found.len() > limits::LISTED_FILES {
        return Err(Fault::new("too-large", words!(file_steps.too_many_files, most = limits::LISTED_FILES)));
    }
    Ok(())
}
