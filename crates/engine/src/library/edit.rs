//! Making, changing, publishing and deleting flows.

use turnwise_flow::{Fault, Flow, Reference, Words, file, words};
use turnwise_store::{FlowRecord, Store, VersionRecord};

use super::{
    published_calls,
    records::{Library, check_revision, existing, unknown_flow},
    versions::{self, Draft, find, highest, new_version, published, raise, save},
    workspace,
};
use crate::{
    api::{AllowSecrets, CreateEntry, DeleteEntry, EntryKind, EntryView, Publish, Release, Source, UpdateEntry},
    clock::now,
    ids::numbered,
};

impl Library {
    pub(crate) fn create(&self, request: CreateEntry) -> Result<EntryView, Fault> {
        let name = checked_name(&request.name)?;
        let blank = || Source::Text(file::print(&Flow { name: name.clone(), ..Flow::default() }));
        let draft = Draft::new(&request.source.unwrap_or_else(blank), request.original, request.problems)?;
        let id = self.change(|store| {
            let id = match request.id {
                Some(id) if store.flow(&id)?.is_some() => {
                    return Err(Fault::new("id-taken", words!(library.id_taken, id)));
                }
                Some(id) => id,
                None => free_id(store, &name)?,
            };
            let described = || draft.flow.as_ref().map(|flow| flow.description.clone());
            let tagged = || draft.flow.as_ref().map(|flow| flow.tags.clone());
            let mut flow = FlowRecord {
                name,
                description: request.description.or_else(described).unwrap_or_default(),
                combined: request.kind == Some(EntryKind::Combined),
                tags: request.tags.or_else(tagged).unwrap_or_default(),
                ..versions::new_flow(&id)?
            };
            draft.write(
                store,
                &mut flow,
                VersionRecord { untrusted: request.by_agent, ..new_version(versions::FIRST) },
            )?;
            save(store, &mut flow)?;
            Ok(id)
        })?;
        self.view(&id, None, None)
    }

    pub(crate) fn update(&self, request: UpdateEntry) -> Result<EntryView, Fault> {
        let draft =
            request.source.as_ref().map(|source| Draft::new(source, request.original, request.problems)).transpose()?;
        let drawn = matches!(request.source, Some(Source::Flow(_)));
        self.change(|store| {
            let mut flow = existing(store, &request.id)?;
            check_revision(&flow.name, request.revision, flow.revision)?;
            let before = flow.clone();
            flow.name = request.name.as_deref().map_or(Ok(flow.name), checked_name)?;
            flow.description = request.description.unwrap_or(flow.description);
            flow.combined = request.kind.map_or(flow.combined, |kind| kind == EntryKind::Combined);
            flow.tags = request.tags.unwrap_or(flow.tags);
            let rewritten =
                draft.map_or(Ok(false), |draft| rewrite(store, &mut flow, &draft, drawn, request.by_agent))?;
            if rewritten || flow != before { save(store, &mut flow) } else { Ok(()) }
        })?;
        self.view(&request.id, None, None)
    }

    pub(crate) fn publish(&self, request: Publish) -> Result<EntryView, Fault> {
        let number = self.change(|store| {
            let mut flow = existing(store, &request.id)?;
            let source = request.version.as_ref().map_or(Ok(highest(&flow)), |number| find(&flow, number))?.clone();
            let is_draft = source.published_at.is_none();
            let number = match request.version {
                Some(_) if !is_draft => return Ok(source.number),
                Some(_) => source.number.clone(),
                None => next_number(&flow, request.release.unwrap_or_default()),
            };
            let content = store.content(&flow.id, &source.number)?;
            versions::runnable(&versions::document(&content), &flow.name)?;
            published_calls::check(store, &flow.id, &source)?;
            if number != source.number {
                store.put_content(&flow.id, &number, &content)?;
                if is_draft && !request.keep_draft && callers(store, &flow.id, Some(&source.number))?.is_empty() {
                    remove(store, &mut flow, &source.number)?;
                }
            }
            let changelog = request.changelog.unwrap_or(if is_draft { source.changelog } else { String::new() });
            let version = VersionRecord { number: number.clone(), changelog, published_at: Some(now()), ..source };
            versions::place(&mut flow, version);
            save(store, &mut flow)?;
            Ok(number)
        })?;
        self.view(&request.id, Some(&number), None)
    }

    pub(crate) fn delete(&self, request: DeleteEntry) -> Result<(), Fault> {
        self.change(|store| {
            let mut flow = match existing(store, &request.id) {
                Err(fault) if turnwise_store::is_unreadable(&fault) && request.version.is_none() => {
                    return Ok(store.delete_flow(&request.id)?);
                }
                flow => flow?,
            };
            let version = request.version.as_ref().map(|number| find(&flow, number).cloned()).transpose()?;
            let name = version.as_ref().map_or(flow.id.clone(), |version| format!("{}@{}", flow.id, version.number));
            let refuse = |code, why: Words| Err(Fault::new(code, words!(library.cannot_delete, name, why)));
            let callers = callers(store, &flow.id, version.as_ref().map(|version| &*version.number))?;
            match version {
                Some(VersionRecord { published_at: Some(_), .. }) => {
                    refuse("version-published", words!(library.is_published))
                }
                Some(_) if flow.versions.len() == 1 => refuse("last-version", words!(library.only_version)),
                _ if !callers.is_empty() => {
                    refuse("flow-in-use", words!(library.called_by, callers = callers.join(", ")))
                }
                Some(version) => remove(store, &mut flow, &version.number).and_then(|()| save(store, &mut flow)),
                None => Ok(store.delete_flow(&flow.id)?),
            }
        })
    }

    pub(crate) fn allow_secrets(&self, request: AllowSecrets) -> Result<EntryView, Fault> {
        let cwd = request.cwd.as_deref();
        self.change(|store| {
            let Some(mut flow) = store.flow(&request.id)? else {
                let file = workspace::find(cwd, &request.id).ok_or_else(|| unknown_flow(&request.id))?;
                check_revision(&file.path, request.revision, file.revision())?;
                return file.allow(store);
            };
            check_revision(&flow.name, request.revision, flow.revision)?;
            let version = VersionRecord { untrusted: false, ..find(&flow, &request.version)?.clone() };
            versions::place(&mut flow, version);
            save(store, &mut flow)
        })?;
        self.view(&request.id, Some(&request.version), cwd)
    }
}

fn checked_name(name: &str) -> Result<String, Fault> {
    let name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    name.ok_or_else(|| Fault::new("missing-field", words!(library.needs_name)))
}

/// The name in lower case with hyphens, and a number if that is taken.
fn free_id(store: &Store, name: &str) -> Result<String, Fault> {
    let name: String = name.to_lowercase().chars().take(60).collect();
    let words: Vec<&str> = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem = if words.is_empty() { "flow".to_owned() } else { words.join("-") };
    for id in numbered(&stem) {
        if store.flow(&id)?.is_none() {
            return Ok(id);
        }
    }
    unreachable!("the numbers have no end")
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
    // A person's edit may only have moved a card, so an agent's version stays untrusted.
    let untrusted = by_agent || top.untrusted;
    let version = if top.published_at.is_some() { new_version(raise(&top.number, Release::Patch)) } else { top };
    draft.write(store, flow, VersionRecord { untrusted, imported: false, ..version })?;
    Ok(true)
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
