//! Listing, showing and comparing.

use similar::{ChangeTag, TextDiff};
use turnwise_flow::{Fault, Flow, Json};
use turnwise_store::{FlowRecord, VersionRecord};

use super::{
    existing,
    resolve::call_problems,
    unknown_flow,
    versions::{self, current, find, highest, published},
    workspace,
};
use crate::{
    Engine, Handler, Topic,
    api::{Change, Diff, DiffLine, Entry, EntryKind, EntryView, GetEntry, ListLibrary, Version},
};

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

/// The library's own flows, oldest first.
pub fn entries(engine: &Engine) -> Result<Vec<Entry>, Fault> {
    Ok(engine.store(|store| store.flows())?.iter().map(entry).collect())
}

/// A flow's versions, highest first. A workspace's file has none.
pub fn history(engine: &Engine, id: &str) -> Result<Vec<Version>, Fault> {
    Ok(engine.store(|store| store.flow(id))?.iter().flat_map(|flow| &flow.versions).map(version).collect())
}

/// What a version was translated from, if anything. Its text is not parsed.
pub fn original(engine: &Engine, id: &str, number: &str) -> Result<Option<Json>, Fault> {
    if number.is_empty() {
        return Ok(None);
    }
    Ok(engine.store(|store| store.content(id, number))?.original)
}

/// A library flow, or else a workspace's, with the problems of its own text only.
/// With no `number` it is the highest version, and with `latest` the one that a run would take.
pub fn load(engine: &Engine, id: &str, number: Option<&str>, cwd: Option<&str>) -> Result<EntryView, Fault> {
    engine.store(|store| -> Result<EntryView, Fault> {
        let Some(flow) = store.flow(id)? else {
            let file = workspace::find(cwd, id).ok_or_else(|| unknown_flow(id))?;
            if let Some(number) = number.filter(|number| !matches!(*number, "" | "latest")) {
                let message = format!("there is no `{id}@{number}`: {} is a file, and has no versions", file.path);
                return Err(Fault::new("unknown-version", message));
            }
            let (entry, revision, untrusted) = (file.entry(), file.revision(), !file.is_allowed(store)?);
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

/// As [`load`], with the secrets that it reads and the problems of its calls.
pub fn view(engine: &Engine, id: &str, number: Option<&str>, cwd: Option<&str>) -> Result<EntryView, Fault> {
    let mut view = load(engine, id, number, cwd)?;
    view.secrets = view.document.flow.iter().flat_map(Flow::secrets).collect();
    let problems = call_problems(engine, &view, cwd);
    view.document.problems.extend(problems);
    view.document.problems.sort_by_key(|problem| problem.severity);
    Ok(view)
}

impl Handler for ListLibrary {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<Vec<Entry>, Fault> {
        let mut entries = entries(engine)?;
        workspace::list(self.cwd.as_deref(), &mut entries);
        Ok(entries)
    }
}

impl Handler for GetEntry {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        view(engine, &self.id, self.version.as_deref(), self.cwd.as_deref())
    }
}

impl Handler for Diff {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<Vec<DiffLine>, Fault> {
        let text = |number: &str| {
            engine.store(|store| -> Result<String, Fault> {
                let text = store.content(&self.id, &find(&existing(store, &self.id)?, number)?.number)?.text;
                Ok(text.trim_start_matches('\u{FEFF}').to_owned())
            })
        };
        let (from, to) = (text(&self.from)?, text(&self.to)?);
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
