//! Flow files on disk: which they are, and their text.

use std::{
    fs::{File, Metadata},
    io::Read,
    path::Path,
};

use turnwise_flow::{Argument, Fault, words};

pub const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

/// `NAME.test.yaml` holds the cases for the flow `NAME.yaml`.
pub fn is_cases(path: &Path) -> bool {
    path.with_extension("").extension().is_some_and(|extension| extension == "test")
}

pub fn has_flow_extension(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|extension| found.eq_ignore_ascii_case(extension)))
}

/// False for YAML or JSON that is plainly something else, such as a `package.json`. A broken file may be a flow.
pub fn may_be_flow(text: &str) -> bool {
    let has_steps = |value: turnwise_flow::Json| ["steps", "nodes"].iter().any(|key| value.get(key).is_some());
    turnwise_flow::file::read_value(text).map_or(true, has_steps)
}

/// A file's name without its folder and extension: the id of the flow in it.
pub fn stem(path: impl AsRef<Path>) -> String {
    path.as_ref().file_stem().unwrap_or_default().to_string_lossy().trim().to_owned()
}

pub fn read(path: &Path, limit: usize) -> Result<String, Fault> {
    read_from(File::open(path).map_err(|error| unreadable(path, error))?, path, limit)
}

/// UTF-8, or UTF-16 with a byte order mark. `path` names it in errors.
pub fn read_from(source: impl Read, path: &Path, limit: usize) -> Result<String, Fault> {
    match encoding_rs::UTF_8.decode(&read_bytes(source, path, limit)?) {
        (text, _, false) => Ok(text.into_owned()),
        (text, ..) => {
            let line = text.lines().take_while(|line| !line.contains(char::REPLACEMENT_CHARACTER)).count() + 1;
            Err(unreadable(path, words!(files.not_utf8, line)))
        }
    }
}

/// Refused if it has more than `limit` bytes. `path` names it in errors.
pub fn read_bytes(source: impl Read, path: &Path, limit: usize) -> Result<Vec<u8>, Fault> {
    let mut bytes = Vec::new();
    source.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|error| unreadable(path, error))?;
    if bytes.len() > limit {
        return Err(Fault::new("too-large", words!(files.named_too_large, path, limit = limit >> 20)));
    }
    Ok(bytes)
}

#[cfg(unix)]
pub(crate) fn is_executable(file: &Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o100 != 0
}

#[cfg(not(unix))]
pub(crate) fn is_executable(_: &Metadata) -> bool {
    false
}

pub fn unreadable(path: &Path, why: impl Argument) -> Fault {
    Fault::new("unreadable-file", words!(files.unreadable, path, why))
}
