//! The flows in a workspace's `.turnwise/` folder. They are read anew each time, and finding one never runs it.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use turnwise_flow::{Fault, limits};
use turnwise_machine::Millis;
use turnwise_store::Store;

use crate::{
    api::{Document, Entry, Source},
    files::{self, has_flow_extension, is_cases, stem},
};

const FOLDER: &str = ".turnwise";
/// The kind of stored document that holds, by path, the text that a person allowed to read secrets.
const ALLOWED: &str = "allowed-file";

pub struct FlowFile {
    pub id: String,
    pub path: String,
    pub document: Document,
    changed_at: Millis,
}

/// By name. A folder that is missing or closed to us has none.
fn paths(cwd: Option<&str>) -> Vec<PathBuf> {
    let entries = cwd.and_then(|cwd| fs::read_dir(Path::new(cwd).join(FOLDER)).ok()).into_iter().flatten().flatten();
    let is_flow =
        |path: &PathBuf| has_flow_extension(path) && !is_cases(path) && !stem(path).starts_with('.') && path.is_file();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_flow).collect();
    paths.sort();
    paths
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The file with this name, with or without its extension.
pub fn find(cwd: Option<&str>, id: &str) -> Option<FlowFile> {
    let path = paths(cwd).into_iter().find(|path| stem(path) == id || file_name(path) == id)?;
    Some(FlowFile::read(id.to_owned(), &path))
}

/// Adds the workspace's flows. One whose id is taken goes by its whole file name.
pub fn list(cwd: Option<&str>, entries: &mut Vec<Entry>) {
    for path in paths(cwd) {
        let id = Some(stem(&path)).filter(|id| entries.iter().all(|entry| entry.id != *id));
        entries.push(FlowFile::read(id.unwrap_or_else(|| file_name(&path)), &path).entry());
    }
}

impl FlowFile {
    fn read(id: String, path: &Path) -> Self {
        let document = files::read(path, limits::FILE_BYTES).map_or_else(
            |fault| Document { problems: vec![fault.into()], ..Document::default() },
            |text| Document::from_source(&Source::Text(text)),
        );
        let changed = fs::metadata(path).and_then(|about| about.modified()).unwrap_or(UNIX_EPOCH);
        let changed_at = changed.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis;
        Self { id, path: path.to_string_lossy().into_owned(), document, changed_at }
    }

    pub fn entry(&self) -> Entry {
        let flow = self.document.flow.as_ref();
        let name = flow.map(|flow| &flow.name).filter(|name| !name.trim().is_empty());
        Entry {
            id: self.id.clone(),
            name: name.unwrap_or(&self.id).clone(),
            description: flow.map(|flow| flow.description.clone()).unwrap_or_default(),
            tags: flow.map(|flow| flow.tags.clone()).unwrap_or_default(),
            steps: flow.map_or(0, |flow| flow.steps.len()),
            file: Some(self.path.clone()),
            created_at: self.changed_at,
            updated_at: self.changed_at,
            ..Entry::default()
        }
    }

    /// Changes with the text, and fits a JavaScript number.
    pub fn revision(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        self.document.text.hash(&mut hasher);
        hasher.finish() >> 11
    }

    /// An agent or a cloned repository can put any file here, so only the very text that a person allowed is trusted.
    pub fn is_allowed(&self, store: &Store) -> Result<bool, Fault> {
        Ok(store.document::<String>(ALLOWED, &self.path)?.is_some_and(|text| text == self.document.text))
    }

    pub fn allow(&self, store: &Store) -> Result<(), Fault> {
        Ok(store.put_document(ALLOWED, &self.path, &self.document.text)?)
    }
}
