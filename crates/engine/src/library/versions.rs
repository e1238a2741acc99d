//! A flow's versions: their numbers, their order, and writing one.

use std::cmp::Reverse;

use semver::Version;
use turnwise_flow::{Fault, Flow, Json, Problem, file, limits, words};
use turnwise_store::{Content, FlowRecord, Store, VersionRecord};

use super::uploads;
use crate::{
    api::{Document, Release, Source},
    clock::now,
};

pub const FIRST: &str = "0.1.0";
const ID_BYTES: usize = 400;

/// Content on its way into a version.
pub struct Draft {
    pub content: Content,
    pub flow: Option<Flow>,
    /// What its text had under `uploads`. The store keeps these apart from the text.
    pub uploads: Vec<Vec<u8>>,
}

impl Draft {
    pub fn new(source: &Source, original: Option<Json>, problems: Vec<Problem>) -> Result<Self, Fault> {
        let Document { mut text, flow, .. } = Document::from_source(source);
        if text.len() > limits::FILE_BYTES {
            return Err(Fault::new("too-large", words!(library.flow_too_large, limit = limits::FILE_BYTES >> 20)));
        }
        original.iter().try_for_each(|original| limits::check_value(|| words!(values.flow), original))?;
        let uploads = flow.as_ref().map(uploads::unpack).transpose()?.unwrap_or_default();
        if !uploads.is_empty() {
            text = file::amend(&text, |flow| flow.uploads.clear());
        }
        Ok(Self { content: Content { text, original, problems }, flow, uploads })
    }

    /// Whether it says nothing new. A translation is judged by what it was made from.
    pub fn repeats(&self, stored: &Content) -> bool {
        match (&self.content.original, &stored.original) {
            (Some(new), Some(old)) => new == old,
            _ => self.content.text == stored.text,
        }
    }

    /// Makes it the content of this version, new or not.
    pub fn write(&self, store: &Store, flow: &mut FlowRecord, version: VersionRecord) -> Result<(), Fault> {
        uploads::keep(store, &self.uploads)?;
        store.put_content(&flow.id, &version.number, &self.content)?;
        let steps = self.flow.as_ref().map_or(0, |flow| flow.steps.len());
        let calls = self.flow.iter().flat_map(Flow::calls).map(str::to_owned).collect();
        place(flow, VersionRecord { steps, calls, ..version });
        Ok(())
    }
}

/// A flow with no versions yet.
pub fn new_flow(id: &str) -> Result<FlowRecord, Fault> {
    if id.is_empty() || id != id.trim() || id.len() > ID_BYTES || id.contains(char::is_control) {
        return Err(Fault::new("invalid-id", words!(library.invalid_id, id = format!("{id:?}"), id_bytes = ID_BYTES)));
    }
    Ok(FlowRecord { id: id.to_owned(), name: id.to_owned(), created_at: now(), ..FlowRecord::default() })
}

pub fn new_version(number: impl Into<String>) -> VersionRecord {
    VersionRecord { number: number.into(), created_at: now(), ..VersionRecord::default() }
}

pub fn save(store: &Store, flow: &mut FlowRecord) -> Result<(), Fault> {
    flow.revision += 1;
    flow.updated_at = now();
    Ok(store.put_flow(flow)?)
}

/// Adds a version, or replaces the one with its number.
pub fn place(flow: &mut FlowRecord, version: VersionRecord) {
    flow.versions.retain(|other| other.number != version.number);
    flow.versions.push(version);
    flow.versions.sort_by_cached_key(|version| Reverse(parse(&version.number)));
}

/// Only valid numbers are stored.
pub fn parse(number: &str) -> Version {
    number.parse().unwrap_or(Version::new(0, 0, 0))
}

pub fn raise(number: &str, release: Release) -> String {
    let Version { major, minor, patch, .. } = parse(number);
    let raised = match release {
        Release::Patch => Version::new(major, minor, patch.saturating_add(1)),
        Release::Minor => Version::new(major, minor.saturating_add(1), 0),
        Release::Major => Version::new(major.saturating_add(1), 0, 0),
    };
    raised.to_string()
}

/// A stored flow always has a version.
pub fn highest(flow: &FlowRecord) -> &VersionRecord {
    &flow.versions[0]
}

pub fn published(flow: &FlowRecord) -> Option<&VersionRecord> {
    flow.versions.iter().find(|version| version.published_at.is_some())
}

/// What `latest` means in a reference.
pub fn current(flow: &FlowRecord) -> &VersionRecord {
    published(flow).unwrap_or(highest(flow))
}

pub fn find<'a>(flow: &'a FlowRecord, number: &str) -> Result<&'a VersionRecord, Fault> {
    flow.versions.iter().find(|version| version.number == number.trim()).ok_or_else(|| {
        let known: Vec<&str> = flow.versions.iter().take(10).map(|version| &*version.number).collect();
        let message = words!(library.unknown_version, id = flow.id, number, known = known.join(", "));
        Fault::new("unknown-version", message)
    })
}

/// A version's text read as a flow, with the problems of its translation.
pub fn document(content: &Content) -> Document {
    let mut document = Document::from_source(&Source::Text(content.text.clone()));
    document.problems.splice(0..0, content.problems.iter().cloned());
    document
}

/// The flow, or else why it cannot run, under its name.
pub fn runnable(document: &Document, name: &str) -> Result<Flow, Fault> {
    document.runnable().cloned().map_err(|fault| fault.within(format!("`{name}`")))
}
