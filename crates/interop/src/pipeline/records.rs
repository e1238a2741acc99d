//! Library flows in the shapes that dsh-pipeline gives out.

use std::cmp::Reverse;

use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{Entry, EntryView, Version},
};
use turnwise_flow::{Fault, Json};

use super::{
    fields::{iso, without_absent},
    nodes::{Definition, Node},
};

/// The nodes that a version was made from. A flow that has none gets an outline of its steps.
fn definition(engine: &Engine, id: &str, number: &str) -> Result<Definition, Fault> {
    if let Some(definition) = Definition::from_original(engine.library.original(id, number)?.as_ref()) {
        return Ok(definition);
    }
    let steps = engine.library.load(id, Some(number), None)?.document.flow.unwrap_or_default().steps;
    let nodes = steps.into_iter().map(|(id, step)| {
        let title = if step.title.is_empty() { id.clone() } else { step.title };
        Node { id, title, kind: step.action.kind().to_string(), ..Node::default() }
    });
    Ok(Definition::new(nodes.collect(), None))
}

fn node_count(engine: &Engine, id: &str, number: &str, steps: usize) -> Result<usize, Fault> {
    let definition = Definition::from_original(engine.library.original(id, number)?.as_ref());
    Ok(definition.map_or(steps, |definition| definition.nodes.len()))
}

pub fn version(engine: &Engine, id: &str, version: &Version) -> Result<Json, Fault> {
    let Definition { nodes, input_schema } = definition(engine, id, &version.version)?;
    let record = json!({
        "version": version.version, "nodes": nodes, "inputSchema": input_schema, "changelog": version.changelog,
        "published": version.published_at.is_some(), "publishedAt": version.published_at.map(iso),
        "createdAt": iso(version.created_at),
    });
    Ok(without_absent(record, &["inputSchema", "publishedAt"]))
}

/// The version that a view shows. A workspace's file has none.
pub fn shown_version(engine: &Engine, view: &EntryView) -> Result<Json, Fault> {
    let shown = view.versions.iter().find(|held| held.version == view.version);
    shown.map_or(Ok(Json::Null), |shown| version(engine, &view.entry.id, shown))
}

/// As the service lists it.
pub fn heading(entry: &Entry) -> Json {
    json!({
        "id": entry.id, "name": entry.name, "description": entry.description, "kind": entry.kind, "tags": entry.tags,
        "latestVersion": entry.latest, "publishedVersion": entry.published,
    })
}

/// As the store has it.
pub fn stored(engine: &Engine, view: &EntryView) -> Result<Json, Fault> {
    let mut record = heading(&view.entry);
    record["versions"] =
        view.versions.iter().map(|held| version(engine, &view.entry.id, held)).collect::<Result<_, _>>()?;
    record["createdAt"] = iso(view.entry.created_at).into();
    record["updatedAt"] = iso(view.entry.updated_at).into();
    Ok(record)
}

/// As the tools list it.
pub fn summary(engine: &Engine, entry: &Entry) -> Result<Json, Fault> {
    let record = json!({
        "id": entry.id, "name": entry.name, "description": entry.description, "kind": entry.kind, "tags": entry.tags,
        "latest_version": entry.latest, "published_version": entry.published,
        "version_count": engine.library.versions(&entry.id)?.len(),
        "node_count": node_count(engine, &entry.id, &entry.latest, entry.steps)?,
        "createdAt": iso(entry.created_at), "updatedAt": iso(entry.updated_at), "file": entry.file,
    });
    Ok(without_absent(record, &["file"]))
}

/// As `pipeline_get` gives it: every version in outline, and the nodes of the latest in full.
pub fn detail(engine: &Engine, view: &EntryView) -> Result<Json, Fault> {
    let versions = view.versions.iter().map(|held| {
        let mut record = version(engine, &view.entry.id, held)?;
        let nodes = record["nodes"].as_array_mut().expect("a version has nodes");
        if held.version != view.entry.latest {
            for node in nodes.iter_mut().filter_map(Json::as_object_mut) {
                node.shift_remove("config");
            }
        }
        record["nodeCount"] = nodes.len().into();
        Ok(record)
    });
    let mut record = summary(engine, &view.entry)?;
    record["versions"] = versions.collect::<Result<_, Fault>>()?;
    record["flow"] = view.document.text.clone().into();
    Ok(record)
}

/// The built-in flows need a person and a session, so they are not offered as pipelines.
pub fn offered(entry: &Entry) -> bool {
    !entry.builtin
}

/// Every published version, newest first.
pub fn catalog(engine: &Engine) -> Result<Vec<Json>, Fault> {
    let mut rows = Vec::new();
    for entry in engine.library.entries()?.into_iter().filter(offered) {
        for Version { version, published_at, steps, .. } in engine.library.versions(&entry.id)? {
            let Some(at) = published_at else { continue };
            let row = json!({
                "pipelineId": entry.id, "name": entry.name, "kind": entry.kind, "version": version,
                "nodeCount": node_count(engine, &entry.id, &version, steps)?, "publishedAt": iso(at),
            });
            rows.push((at, row));
        }
    }
    rows.sort_by_key(|(at, _)| Reverse(*at));
    Ok(rows.into_iter().map(|(_, row)| row).collect())
}
