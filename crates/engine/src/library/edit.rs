//! Making, changing, publishing and deleting flows.

use turnwise_flow::{Fault, Flow, Reference, file};
use turnwise_store::{FlowRecord, Store, VersionRecord};

use super::{
    change, check_revision, existing,
    read::view,
    unknown_flow,
    versions::{self, Draft, find, highest, new_version, published, raise, save},
    workspace,
};
use crate::{
    Engine, Handler,
    api::{AllowSecrets, CreateEntry, DeleteEntry, EntryKind, EntryView, Publish, Release, Source, UpdateEntry},
    now,
};

impl Handler for CreateEntry {
    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        let name = checked_name(&self.name)?;
        let blank = || Source::Text(file::print(&Flow { name: name.clone(), ..Flow::default() }));
        let draft = Draft::new(&self.source.unwrap_or_else(blank), self.original, self.problems)?;
        let id = change(engine, |store| {
            let id = match self.id {
                Some(id) if store.flow(&id)?.is_some() => {
                    return Err(Fault::new("id-taken", format!("the library already has a flow `{id}`")));
                }
                Some(id) => id,
                None => free_id(store, &name)?,
            };
            let described = || draft.flow.as_ref().map(|flow| flow.description.clone());
            let mut flow = FlowRecord {
                name,
                description: self.description.or_else(described).unwrap_or_default(),
                combined: self.kind == Some(EntryKind::Combined),
                tags: self.tags.unwrap_or_default(),
                ..versions::new_flow(&id)?
            };
            draft.write(
                store,
                &mut flow,
                VersionRecord { untrusted: self.by_agent, ..new_version(versions::FIRST) },
            )?;
            save(store, &mut flow)?;
            Ok(id)
        })?;
        view(engine, &id, None, None)
    }
}

fn checked_name(name: &str) -> Result<String, Fault> {
    let name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    name.ok_or_else(|| Fault::new("missing-field", "a flow needs a name"))
}

/// The name in lower case with hyphens, and a number if that is taken.
fn free_id(store: &Store, name: &str) -> Result<String, Fault> {
    let name: String = name.to_lowercase().chars().take(60).collect();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "flow".to_owned() } else { words.join("-") };
    let (mut id, mut count) = (stem.clone(), 1);
    while store.flow(&id)?.is_some() {
        count += 1;
        id = format!("{stem}-{count}");
    }
    Ok(id)
}

impl Handler for UpdateEntry {
    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        let draft = self.source.as_ref().map(|source| Draft::new(source, self.original, self.problems)).transpose()?;
        let drawn = matches!(self.source, Some(Source::Flow(_)));
        change(engine, |store| {
            let mut flow = existing(store, &self.id)?;
            check_revision(&flow.name, self.revision, flow.revision)?;
            let before = flow.clone();
            flow.name = self.name.as_deref().map_or(Ok(flow.name), checked_name)?;
            flow.description = self.description.unwrap_or(flow.description);
            flow.combined = self.kind.map_or(flow.combined, |kind| kind == EntryKind::Combined);
            flow.tags = self.tags.unwrap_or(flow.tags);
            let rewritten = draft.map_or(Ok(false), |draft| rewrite(store, &mut flow, &draft, drawn, self.by_agent))?;
            if rewritten || flow != before { save(store, &mut flow) } else { Ok(()) }
        })?;
        view(engine, &self.id, None, None)
    }
}

/// Edits the highest version if it is a draft, and else opens one. Answers whether there was anything to write.
fn rewrite(store: &Store, flow: &mut FlowRecord, draft: &Draft, drawn: bool, by_agent: bool) -> Result<bool, Fault> {
    let top = highest(flow).clone();
    let stored = store.content(&flow.id, &top.number)?;
    // The canvas sends a flow without its comments, and must not wipe them by saving nothing new.
    let redrawn = || file::parse(&stored.text).flow.is_some_and(|old| file::print(&old) == draft.content.text);
    if draft.repeats(&stored) || (drawn && draft.content.original.is_none() && redrawn()) {
        return Ok(false);
    }
    // Moving a card is no review, so a person's edit does not clear the mark.
    let untrusted = by_agent || top.untrusted;
    let version = if top.published_at.is_some() { new_version(raise(&top.number, Release::Patch)) } else { top };
    draft.write(store, flow, VersionRecord { untrusted, imported: false, ..version })?;
    Ok(true)
}

impl Handler for Publish {
    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        let number = change(engine, |store| {
            let mut flow = existing(store, &self.id)?;
            let source = self.version.as_ref().map_or(Ok(highest(&flow)), |number| find(&flow, number))?.clone();
            let is_draft = source.published_at.is_none();
            let number = match self.version {
                Some(_) if !is_draft => return Ok(source.number),
                Some(_) => source.number.clone(),
                None => next_number(&flow, self.release.unwrap_or_default()),
            };
            let content = store.content(&flow.id, &source.number)?;
            versions::runnable(&versions::document(&content), &flow.name)?;
            if number != source.number {
                store.put_content(&flow.id, &number, &content)?;
                if is_draft && !self.keep_draft && callers(store, &flow.id, Some(&source.number))?.is_empty() {
                    remove(store, &mut flow, &source.number)?;
                }
            }
            let changelog = self.changelog.unwrap_or(if is_draft { source.changelog } else { String::new() });
            let version = VersionRecord { number: number.clone(), changelog, published_at: Some(now()), ..source };
            versions::place(&mut flow, version);
            save(store, &mut flow)?;
            Ok(number)
        })?;
        view(engine, &self.id, Some(&number), None)
    }
}

/// Never below the highest draft, whose content it takes.
fn next_number(flow: &FlowRecord, release: Release) -> String {
    let top = &highest(flow).number;
    let raised = raise(published(flow).map_or(top, |version| &version.number), release);
    if versions::parse(&raised) < versions::parse(top) { top.clone() } else { raised }
}

fn remove(store: &Store, flow: &mut FlowRecord, number: &str) -> Result<(), Fault> {
    flow.versions.retain(|version| version.number != number);
    Ok(store.delete_content(&flow.id, number)?)
}

/// The other flows that call this one, or that name this version of it.
fn callers(store: &Store, id: &str, number: Option<&str>) -> Result<Vec<String>, Fault> {
    let names_it = |written: &String| {
        written.parse::<Reference>().is_ok_and(|reference| {
            reference.id == id && number.is_none_or(|number| reference.version == Some(versions::parse(number)))
        })
    };
    let others = store.flows()?.into_iter().filter(|flow| flow.id != id);
    let callers = others.filter_map(|flow| {
        let version = flow.versions.iter().find(|version| version.calls.iter().any(names_it))?;
        Some(format!("`{}` ({}@{})", flow.name, flow.id, version.number))
    });
    Ok(callers.collect())
}

impl Handler for DeleteEntry {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        change(engine, |store| {
            let mut flow = existing(store, &self.id)?;
            let version = self.version.as_ref().map(|number| find(&flow, number).cloned()).transpose()?;
            let name = version.as_ref().map_or(flow.id.clone(), |version| format!("{}@{}", flow.id, version.number));
            let refuse = |code, why: &str| Err(Fault::new(code, format!("`{name}` cannot be deleted: {why}")));
            let callers = callers(store, &flow.id, version.as_ref().map(|version| &*version.number))?;
            match version {
                Some(VersionRecord { published_at: Some(_), .. }) => refuse("version-published", "it is published"),
                Some(_) if flow.versions.len() == 1 => refuse("last-version", "it is the flow's only version"),
                _ if !callers.is_empty() => refuse("flow-in-use", &format!("it is called by {}", callers.join(", "))),
                Some(version) => remove(store, &mut flow, &version.number).and_then(|()| save(store, &mut flow)),
                None => Ok(store.delete_flow(&flow.id)?),
            }
        })
    }
}

impl Handler for AllowSecrets {
    async fn handle(self, engine: &Engine) -> Result<EntryView, Fault> {
        let cwd = self.cwd.as_deref();
        change(engine, |store| {
            let Some(mut flow) = store.flow(&self.id)? else {
                let file = workspace::find(cwd, &self.id).ok_or_else(|| unknown_flow(&self.id))?;
                check_revision(&file.path, self.revision, file.revision())?;
                return file.allow(store);
            };
            check_revision(&flow.name, self.revision, flow.revision)?;
            let version = VersionRecord { untrusted: false, ..find(&flow, &self.version)?.clone() };
            versions::place(&mut flow, version);
            save(store, &mut flow)
        })?;
        view(engine, &self.id, Some(&self.version), cwd)
    }
}
