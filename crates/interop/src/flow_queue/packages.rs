//! Packages as library flows: reading their files, and `/packages`.

use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{CreateEntry, DeleteEntry, EntryView, LoadSessionFlow, Source},
    files::stem,
    library::FoundFlow,
};
use turnwise_flow::{Code, Fault, Flow, Json, template, words};
use turnwise_machine::Millis;

use super::{
    command::Canvas,
    node::{Body, number, text, unknown_op},
    package::{Package, Variable},
};
use crate::ids::new_id;

/// dsh-flow-queue wrote packages with the ids of our built-in flows, and people may have edited them.
const STOCK: [&str; 2] = ["report-protocol", "superagent-review"];

/// Such a package goes beside the built-in flow in the library, and takes its place in these routes.
fn library_id(id: &str) -> String {
    if STOCK.contains(&id) { format!("{id}-flow-queue") } else { id.to_owned() }
}

/// The flow in a package or a session's graph. Its id is the file's name.
pub fn read(name: &str, json: &Json) -> Result<FoundFlow, Fault> {
    let (package, flow, problems) = Package::read(json)?;
    Ok(FoundFlow {
        id: library_id(&stem(name)),
        name: Some(flow.name.clone()),
        description: Some(flow.description.clone()),
        created_at: number(json, "createdAt").map(|at| at as Millis),
        source: Source::Flow(json!(flow)),
        original: Some(json!(package)),
        problems,
        ..Default::default()
    })
}

/// The highest version as a package, unless it has steps of kinds that a package cannot.
fn package(view: &EntryView) -> Option<(Package, &Flow)> {
    let flow = view.document.flow.as_ref()?;
    let kept = view.original.clone().and_then(|kept| serde_json::from_value::<Package>(kept).ok());
    let is_plain = |package: &Package| {
        !flow.steps.is_empty() && package.graph.nodes.iter().all(|node| !matches!(node.body, Body::Other { .. }))
    };
    Some((kept.or_else(|| Some(Package::of(flow)).filter(is_plain))?, flow))
}

pub fn list(engine: &Engine) -> Result<Json, Fault> {
    let mut rows = Vec::new();
    let entries = engine.library.entries()?;
    let is_replaced = |id: &str| STOCK.contains(&id) && entries.iter().any(|other| other.id == library_id(id));
    for entry in entries.iter().rev().filter(|entry| !is_replaced(&entry.id)) {
        let id = STOCK.into_iter().find(|id| library_id(id) == entry.id).unwrap_or(&entry.id);
        if let Some((Package { vars, size: [nodes, edges], .. }, _)) =
            package(&engine.library.load(&entry.id, None, None)?)
        {
            rows.push(json!({
                "id": id, "name": entry.name, "description": entry.description,
                "createdAt": if entry.builtin { 0 } else { entry.created_at }, "nodes": nodes, "edges": edges, "vars": vars,
            }));
        }
    }
    rows.sort_by_key(|row| std::cmp::Reverse(row["createdAt"].as_u64()));
    Ok(rows.into())
}

/// The package with this id. Other library flows are none of these routes' business.
fn find(engine: &Engine, id: &str) -> Result<Option<EntryView>, Fault> {
    match engine.library.load(&library_id(id), None, None).or_else(|_| engine.library.load(id, None, None)) {
        Err(fault) if fault.is(Code::UnknownFlow) => Ok(None),
        view => Ok(Some(view?).filter(|view| package(view).is_some())),
    }
}

pub async fn perform(engine: &Engine, session: &str, request: &Json) -> Result<Json, Fault> {
    let id = text(request, "id");
    match text(request, "op") {
        "save" => save(Canvas::open(engine, session).await?, request).await,
        "load" => load(engine, session, id, &request["vars"]).await,
        "delete" => {
            if let Some(view) = find(engine, id)? {
                engine.call(DeleteEntry { id: view.entry.id, version: None }).await?;
            }
            Ok(json!({ "id": id }))
        }
        _ => Err(unknown_op(request)),
    }
}

async fn save(canvas: Canvas<'_>, request: &Json) -> Result<Json, Fault> {
    let Canvas { engine, mut flow, graph, .. } = canvas;
    if flow.steps.is_empty() {
        return Err(Fault::new("empty-graph", words!(interop.empty_graph)));
    }
    let mut vars = Variable::read_all(request);
    let mut undeclared = template::variables(&flow);
    undeclared.retain(|name| vars.iter().all(|variable| variable.name != *name));
    vars.extend(undeclared.into_iter().map(|name| Variable::of(&name, flow.inputs.get(&name).unwrap_or(&Json::Null))));
    let package = Package::new(vars, graph);
    package.describe(&mut flow, request);
    let create = CreateEntry {
        id: Some(new_id("pkg_", 16)),
        source: Some(Source::Flow(json!(flow))),
        original: Some(json!(package)),
        name: flow.name,
        ..Default::default()
    };
    let entry = engine.call(create).await?.entry;
    Ok(json!({ "id": entry.id, "name": entry.name }))
}

async fn load(engine: &Engine, session: &str, id: &str, given: &Json) -> Result<Json, Fault> {
    let unknown = || Fault::new("invalid-package", words!(interop.no_package, id));
    let view = find(engine, id)?.ok_or_else(unknown)?;
    let (package, blank) = package(&view).ok_or_else(unknown)?;
    let reference = format!("{}@{}", view.entry.id, view.version);
    let load = LoadSessionFlow { session: session.into(), reference, values: Some(package.values(given)) };
    let canvas = Canvas::of(engine, engine.call(load).await?).await?;
    canvas.save(&canvas.flow, &package.graph.following(blank, &canvas.flow), false).await?;
    Canvas::open(engine, session).await?.state().await
}
