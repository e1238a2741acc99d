//! Listing, showing and comparing.

use similar::{ChangeTag, TextDiff};
use turnwise_flow::{Fault, Json, words};
use turnwise_store::{FlowRecord, VersionRecord};

use super::{
    records::{Library, existing, unknown_flow},
    versions::{self, current, find, highest, published},
    workspace,
};
use crate::api::{Change, Diff, DiffLine, Entry, EntryKind, EntryView, ListLibrary, Version};

/// After this long, a comparison settles for a longer list of changes.
const DIFF_TIME: std::time::Duration = std::time::Duration::from_millis(200);

fn entry(flow: &FlowRecord) -> Entry {
    Entry {
        id: flow.id.clone(),
        name: flow.name.clone(),
        description: flow.description.clone(),
        kind: if flow.combined { EntryKind::Combined } else { EntryKind::Atomic },
        tags: flow.tags.clone(),
        latest: highest(flow).number.clone(),
        published: published(flow).map(|version| version.number.clone()),
        steps: highest(flow).steps,
        file: None,
        builtin: flow.builtin,
        created_at: flow.created_at,
        updated_at: flow.updated_at,
    }
}

fn version(record: &VersionRecord) -> Version {
    let VersionRecord { number, changelog, steps, untrusted, created_at, published_at, .. } = record.clone();
    Version { version: number, published_at, changelog, steps, untrusted, created_at }
}

impl Library {
    /// The library's own flows, oldest first.
    pub fn entries(&self) -> Result<Vec<Entry>, Fault> {
        Ok(self.read(|store| store.flows())?.iter().map(entry).collect())
    }

    /// A flow's versions, highest first. A workspace's file has none.
    pub fn versions(&self, id: &str) -> Result<Vec<Version>, Fault> {
        Ok(self.read(|store| store.flow(id))?.iter().flat_map(|flow| &flow.versions).map(version).collect())
    }

    /// What a version was translated from, if anything. Its text is not parsed.
    pub fn original(&self, id: &str, number: &str) -> Result<Option<Json>, Fault> {
        if number.is_empty() {
            return Ok(None);
        }
        Ok(self.read(|store| store.content(id, number))?.original)
    }

    /// A library flow, or else a workspace's, with the problems of its own text only.
    /// With no `number` it is the highest version, and with `latest` the one that a run would take.
    pub fn load(&self, id: &str, number: Option<&str>, cwd: Option<&str>) -> Result<EntryView, Fault> {
        self.read(|store| -> Result<EntryView, Fault> {
            let Some(flow) = store.flow(id)? else {
                let file = workspace::find(cwd, id).ok_or_else(|| unknown_flow(id))?;
                if let Some(number) = number.filter(|number| !matches!(*number, "" | "latest")) {
                    let message = words!(library.file_has_no_versions, id, number, path = file.path);
                    return Err(Fault::new("unknown-version", message));
                }
                let entry = file.entry();
                let revision = file.revision();
                let untrusted = !file.is_allowed(store)?;
                return Ok(EntryView { entry, revision, untrusted, document: file.document, ..EntryView::default() });
            };
            let chosen = match number {
                None => highest(&flow),
                Some("latest") => current(&flow),
                Some(number) => find(&flow, number)?,
            };
            let content = store.content(id, &chosen.number)?;
            Ok(EntryView {
                entry: entry(&flow),
                versions: flow.versions.iter().map(version).collect(),
                version: chosen.number.clone(),
                document: versions::document(&content),
                secrets: Vec::new(),
                untrusted: chosen.untrusted,
                revision: flow.revision,
                original: content.original,
            })
        })
    }

    pub(crate) fn list(&self, request: ListLibrary) -> Result<Vec<Entry>, Fault> {
        let mut entries = self.entries()?;
        workspace::list(request.cwd.as_deref(), &mut entries);
        Ok(entries)
    }

    pub(crate) fn diff(&self, request: Diff) -> Result<Vec<DiffLine>, Fault> {
        let text = |number: &str| {
            self.read(|store| -> Result<String, Fault> {
                let text = store.content(&request.id, &find(&existing(store, &request.id)?, number)?.number)?.text;
                Ok(text.trim_start_matches('\u{FEFF}').to_owned())
            })
        };
        let (from, to) = (text(&request.from)?, text(&request.to)?);
        let (from, to): (Vec<&str>, Vec<&str>) = (from.lines().collect(), to.lines().collect());
        let diff = TextDiff::configure().timeout(DIFF_TIME).diff_slices(&from, &to);
        let lines = diff.iter_all_changes().map(|line| DiffLine {
            change: match line.tag() {
                ChangeTag::Equal => Change::Same,
                ChangeTag::Insert => Change::Added,
                ChangeTag::Delete => Change::Removed,
            },
            text: line.value().to_owned(),
        });
        Ok(lines.collect())
    }
}
