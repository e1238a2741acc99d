//! The flows in a workspace's `.turnwise/` folder. They are read anew each time, and finding one never runs it.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use cap_std::{ambient_authority, fs::Dir};
use turnwise_flow::{Fault, limits};
use turnwise_machine::Millis;
use turnwise_store::Store;

use crate::{
    api::{Document, Entry, Source},
    carried,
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

/// The file with this name, with or without its extension. Its text has the files that it names, so a person who allows
/// it secrets allows those too.
pub fn find(cwd: Option<&str>, id: &str) -> Option<FlowFile> {
    let path = paths(cwd).into_iter().find(|path| stem(path) == id || file_name(path) == id)?;
    let workspace = cwd?;
    // Opened from the workspace, so that a link in the folder's place leads nowhere else.
    let open_folder = || Dir::open_ambient_dir(workspace, ambient_authority())?.open_dir(FOLDER);
    let text = files::read(&path, limits::FILE_BYTES).and_then(|text| carried::whole_text(text, open_folder));
    Some(FlowFile::new(id.to_owned(), &path, text))
}

/// Adds the workspace's flows. One whose id is taken goes by its whole file name.
pub fn list(cwd: Option<&str>, entries: &mut Vec<Entry>) {
    for path in paths(cwd) {
        let id = Some(stem(&path)).filter(|id| entries.iter().all(|entry| entry.id != *id));
        let text = files::read(&path, limits::FILE_BYTES);
        entries.push(FlowFile::new(id.unwrap_or_else(|| file_name(&path)), &path, text).entry());
    }
}

impl FlowFile {
    fn new(id: String, path: &Path, text: Result<String, Fault>) -> Self {
        let document = text.map_or_else(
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
