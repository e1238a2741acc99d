//! Bringing flows in from files. Each call stores everything or nothing, and the same call again changes nothing.

use std::collections::HashSet;

use turnwise_flow::{Fault, Json, Problem, Words, words};
use turnwise_machine::Millis;
use turnwise_store::{FlowRecord, Store, VersionRecord};

use super::{
    records::Library,
    uploads,
    versions::{self, Draft, new_version, raise, save},
};
use crate::{
    api::{EntryKind, ImportStatus, Release, Source},
    clock::now,
};

/// A flow as a file has it.
#[derive(Debug, Clone, Default)]
pub struct FoundFlow {
    pub id: String,
    /// Where these three are absent, a flow that is already here keeps its own.
    pub name: Option<String>,
    pub description: Option<String>,
    pub tags: Option<Vec<String>>,
    /// For a new flow only.
    pub kind: EntryKind,
    pub created_at: Option<Millis>,
    pub source: Source,
    /// What `source` was translated from, and what that translation found wrong.
    pub original: Option<Json>,
    pub problems: Vec<Problem>,
    pub publish: bool,
    pub changelog: String,
    /// Change nothing if the highest version here is a draft that differs.
    pub yield_to_draft: bool,
    pub by_agent: bool,
    /// Its numbered versions, when it comes from another library. They stand in for `source`.
    pub history: Vec<FoundVersion>,
}

impl FoundFlow {
    /// The flow in a file of our own format.
    pub fn written(id: &str, text: &str) -> Self {
        let source = Source::Text(text.to_owned());
        let flow = source.parse().flow.unwrap_or_default();
        let [name, description] = [flow.name, flow.description].map(|text| Some(text).filter(|text| !text.is_empty()));
        let tags = Some(flow.tags).filter(|tags| !tags.is_empty());
        Self { id: id.to_owned(), name, description, tags, source, ..Self::default() }
    }
}

#[derive(Debug, Clone, Default)]
pub struct FoundVersion {
    pub number: String,
    pub source: Source,
    pub original: Option<Json>,
    pub problems: Vec<Problem>,
    pub changelog: String,
    pub created_at: Millis,
    pub published_at: Option<Millis>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct ImportedFlow {
    pub id: String,
    pub status: ImportStatus,
    pub note: Option<Words>,
}

impl Library {
    pub fn import(&self, flows: Vec<FoundFlow>) -> Result<Vec<ImportedFlow>, Fault> {
        let mut ids = HashSet::new();
        if let Some(twin) = flows.iter().find(|flow| !ids.insert(&flow.id)) {
            return Err(Fault::new("id-taken", words!(imports.id_twice, id = twin.id)));
        }
        self.change(|store| flows.into_iter().map(|found| bring(store, found)).collect())
    }
}

pub(super) fn bring(store: &Store, found: FoundFlow) -> Result<ImportedFlow, Fault> {
    let before = store.flow(&found.id)?;
    let mut flow = match &before {
        Some(flow) => flow.clone(),
        None => FlowRecord {
            combined: found.kind == EntryKind::Combined,
            created_at: found.created_at.unwrap_or_else(now),
            ..versions::new_flow(&found.id)?
        },
    };
    let mut notes = Vec::new();
    let rewritten = if found.history.is_empty() {
        let draft = Draft::new(&found.source, found.original.clone(), found.problems.clone())?;
        let top = flow.versions.first().cloned();
        let stored = top.as_ref().map(|top| store.content(&flow.id, &top.number)).transpose()?;
        let differs = !stored.is_some_and(|stored| draft.repeats(&stored));
        let number = match top {
            None => versions::FIRST.to_owned(),
            Some(top) if !differs => top.number,
            Some(top) if top.published_at.is_some() => raise(&top.number, Release::Patch),
            Some(top) if found.yield_to_draft => {
                let note = words!(imports.draft_kept, number = top.number);
                return Ok(ImportedFlow { id: found.id, status: ImportStatus::Unchanged, note: Some(note) });
            }
            Some(top) if top.imported => top.number,
            Some(top) => {
                notes.push(words!(imports.draft_kept_below, number = top.number));
                raise(&top.number, Release::Patch)
            }
        };
        if differs {
            let version = VersionRecord {
                changelog: found.changelog,
                untrusted: found.by_agent,
                imported: true,
                published_at: found.publish.then(now),
                ..new_version(number)
            };
            draft.write(store, &mut flow, version)?;
        } else {
            // An earlier import may have had the same text without them.
            uploads::keep(store, &draft.uploads)?;
        }
        differs
    } else {
        merge(store, &mut flow, found.history, &mut notes)?;
        false
    };
    flow.name = found.name.filter(|name| !name.trim().is_empty()).unwrap_or(flow.name);
    flow.description = found.description.unwrap_or(flow.description);
    flow.tags = found.tags.unwrap_or(flow.tags);
    let status = match before {
        None => ImportStatus::Created,
        Some(before) if rewritten || before != flow => ImportStatus::Updated,
        Some(_) => ImportStatus::Unchanged,
    };
    if status != ImportStatus::Unchanged {
        save(store, &mut flow)?;
    }
    Ok(ImportedFlow { id: found.id, status, note: (!notes.is_empty()).then(|| Words::clauses(notes)) })
}

/// Adds the versions that the flow lacks. Where two claim one number, a published one keeps it.
fn merge(
    store: &Store,
    flow: &mut FlowRecord,
    mut history: Vec<FoundVersion>,
    notes: &mut Vec<Words>,
) -> Result<(), Fault> {
    if let Some(odd) = history.iter().find(|version| version.number.parse::<semver::Version>().is_err()) {
        let message = words!(imports.odd_version, id = flow.id, number = odd.number);
        return Err(Fault::new("invalid-file", message));
    }
    let claimed: HashSet<String> = history.iter().map(|version| version.number.clone()).collect();
    let top = claimed.iter().map(|number| versions::parse(number)).max();
    history.sort_by_key(|version| version.published_at.is_none());
    for found in history {
        let draft = Draft::new(&found.source, found.original, found.problems)?;
        // The twin of the highest version holds the newest edits, so it goes above; any other goes just below.
        let above = (top == Some(versions::parse(&found.number))).then(|| raise(&found.number, Release::Patch));
        let spares = (1..).map(|count| format!("{}-copy.{count}", found.number));
        for number in [found.number.clone()].into_iter().chain(above).chain(spares) {
            let renumbered = number != found.number;
            let published_at = found.published_at.filter(|_| !renumbered);
            match flow.versions.iter_mut().find(|version| version.number == number) {
                Some(held) if draft.repeats(&store.content(&flow.id, &number)?) => {
                    held.published_at = held.published_at.or(published_at);
                }
                Some(_) => continue,
                None if renumbered && claimed.contains(&number) => continue,
                None => {
                    if renumbered {
                        notes.push(words!(imports.renumbered, old = found.number, number));
                    }
                    let changelog = found.changelog.clone();
                    let created_at = found.created_at;
                    let version = VersionRecord { changelog, created_at, published_at, ..new_version(number) };
                    // Nothing tells who wrote it, and agents could.
                    draft.write(store, flow, VersionRecord { untrusted: true, ..version })?;
                }
            }
            break;
        }
    }
    Ok(())
}
