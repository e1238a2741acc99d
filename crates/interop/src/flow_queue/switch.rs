//! Bringing in the session graphs, fleets and undelivered letters in one of dsh-flow-queue's folders.

use std::path::Path;

use indexmap::IndexMap;
use turnwise_engine::{
    Engine,
    api::{DescribeSessions, Fleet, ImportStatus, ImportedItem, ItemKind, Member, SessionInfo},
    files::stem,
};
use turnwise_flow::{Fault, Json, Problem, Words, validate, words};
use turnwise_machine::{
    Millis,
    record::{Letter, LetterState},
};

use super::{
    command::Canvas,
    fleet,
    graph::{Graph, check_file},
    node::{filled, is_id, items, number, text},
};
use crate::{
    ids::new_id,
    sweep::{Items, Sweep},
};

pub async fn switch_over(sweep: &mut Sweep<'_>, base: &Path) {
    let engine = sweep.engine;
    let graphs = base.join("sessions");
    for file in sweep.folder(&graphs, "json") {
        let items = session(engine, &file.name, &file.text).await;
        sweep.settle(file, items);
    }
    for file in sweep.folder(&base.join("fleet"), "json") {
        let items = fleets(engine, &file.name, &file.text, &graphs).await;
        sweep.settle(file, items);
    }
    for file in sweep.folder(&base.join("outbox"), "jsonl") {
        let items = letters(engine, &file.name, &file.text).await;
        sweep.settle(file, items);
    }
}

fn parse(text: &str) -> Result<Json, Fault> {
    serde_json::from_str(text)
        .map_err(|error| Fault::new("invalid-file", words!(imports.damaged, error = error.to_string())))
}

async fn session(engine: &Engine, name: &str, file: &str) -> Items {
    let json = &parse(file)?;
    let (graph, mut problems) = Graph::read(json)?;
    if graph.nodes.is_empty() && problems.is_empty() {
        return Ok(Vec::new());
    }
    let id = stem(name);
    let flow = graph.to_flow()?;
    let canvas = Canvas::open(engine, &id).await?;
    let status = if canvas.flow == flow {
        ImportStatus::Unchanged
    } else if canvas.flow.steps.is_empty() {
        canvas.save(&flow, &graph, false).await?;
        ImportStatus::Created
    } else {
        let message = words!(imports.session_has_flow);
        return Err(Fault::new("conflict", message));
    };
    let run = &json["run"];
    let note = filled(text(run, "cursor"))
        .filter(|_| !["idle", "done"].contains(&text(run, "state")))
        .map(|cursor| words!(imports.run_had_reached, cursor));
    problems.extend(validate(&flow));
    Ok(vec![ImportedItem { what: ItemKind::SessionFlow, name: id.clone(), id, status, note, problems }])
}

/// A fleet file is named after its workspace in a way that cannot be undone, so the workspace is found by its sessions.
async fn fleets(engine: &Engine, name: &str, file: &str, graphs: &Path) -> Items {
    let json = &parse(file)?;
    check_file(json, 1, "sessions")?;
    let read = |written| {
        let session = text(written, "sessionId").to_owned();
        fleet::described(Member { session, key: filled(text(written, "nodeId")), ..Default::default() }, written)
    };
    let members: Vec<Member> = items(json, "sessions").iter().map(read).collect();
    if members.is_empty() {
        return Ok(Vec::new());
    }
    let with_graphs = graphs.read_dir().into_iter().flatten().flatten().map(|file| stem(file.file_name()));
    let ids =
        members.iter().map(|member| member.session.clone()).chain(with_graphs).filter(|id| is_id(id, 128)).collect();
    let mut known = engine.dsh.ask(DescribeSessions { ids }).await?;
    let is_member = |info: &SessionInfo| members.iter().any(|member| member.session == info.id);
    let fallback = known.iter().find(|info| is_member(info)).cloned();
    known.retain(|info| fleet::key(&info.cwd) == stem(name));
    // Workspaces that shared the file each get their own members, and all get those from elsewhere.
    let shared = known.iter().any(is_member);
    let owners =
        known.iter().filter(|info| !shared || is_member(info)).chain(fallback.iter().filter(|_| known.is_empty()));
    let owners: IndexMap<&str, &SessionInfo> = owners.map(|info| (&*info.cwd, info)).collect();
    if owners.is_empty() {
        return Err(Fault::new("no-session", words!(imports.no_known_session)));
    }
    let mut brought = Vec::new();
    for owner in owners.values() {
        let elsewhere = |member: &&Member| known.iter().any(|info| info.id == member.session && info.cwd != owner.cwd);
        let own: Vec<Member> = members.iter().filter(|member| !elsewhere(member)).cloned().collect();
        let problems = engine.fleets.change(&owner.cwd, |fleet| Ok(join(fleet, &own, items(json, "edges"))))?;
        brought.push(ImportedItem {
            what: ItemKind::Fleet,
            id: owner.cwd.clone(),
            name: owner.cwd.clone(),
            problems,
            ..Default::default()
        });
    }
    Ok(brought)
}

/// Adds members and their edges to a fleet. Those that it has stay as they are.
fn join(fleet: &mut Fleet, members: &[Member], edges: &[Json]) -> Vec<Problem> {
    let mut problems = Vec::new();
    for mut member in members.iter().cloned() {
        if let Some(present) = fleet.members.iter_mut().find(|other| other.session == member.session) {
            present.key = present.key.take().or(member.key);
            continue;
        }
        if !member.alias.is_empty() && fleet.members.iter().any(|other| other.alias == member.alias) {
            let renamed = format!("{}-{}", member.alias, member.session);
            let message = words!(imports.alias_twice, alias = member.alias, renamed);
            problems.push(Problem::warning("alias-taken", message));
            member.alias = renamed;
        }
        fleet.members.push(member);
    }
    for edge in edges {
        match fleet::read_link(filled(text(edge, "id")).unwrap_or_else(|| new_id("fe_", 18)), edge, members) {
            Ok(link) if fleet.links.iter().any(|known| known.id == link.id) => {}
            Ok(link) => fleet.links.push(link),
            Err(fault) => problems.push(Problem::warning("not-imported", words!(imports.edge_left_out, fault))),
        }
    }
    problems
}

/// A letter keeps the request id that it had, by which DSH knows one that did arrive.
fn read_letter(json: &Json, recipient: &str) -> Option<Letter> {
    let dead = json["status"] == "dead";
    let error = json["error"].as_str().or(json["error"]["message"].as_str());
    Some(Letter {
        id: format!("flow-queue-send-{}", filled(text(json, "id"))?),
        state: if dead { LetterState::Dead } else { LetterState::Pending },
        from: filled(text(json, "from")),
        to: filled(text(json, "to")).unwrap_or_else(|| recipient.into()),
        text: json["text"].as_str()?.into(),
        error: dead
            .then(|| Fault::new("not-ready", error.map_or_else(|| words!(imports.letter_given_up), Words::verbatim))),
        created_at: number(json, "createdAt").unwrap_or_default() as Millis,
        ..Default::default()
    })
}

async fn letters(engine: &Engine, name: &str, lines: &str) -> Items {
    let recipient = stem(name);
    let mut waiting = Vec::new();
    for (index, line) in lines.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let damaged = || Fault::new("invalid-file", words!(imports.damaged_letter, line = index + 1));
        let json = parse(line).map_err(|_| damaged())?;
        if json["status"] != "cancelled" {
            waiting.push(read_letter(&json, &recipient).ok_or_else(damaged)?);
        }
    }
    if waiting.is_empty() {
        return Ok(Vec::new());
    }
    let ids: indexmap::IndexSet<String> =
        waiting.iter().flat_map(|letter| letter.from.iter().chain([&letter.to])).cloned().collect();
    let known = engine.dsh.ask(DescribeSessions { ids: ids.into_iter().collect() }).await?;
    for letter in &mut waiting {
        let workspace = letter.from.iter().chain([&letter.to]).find_map(|id| known.iter().find(|info| info.id == *id));
        letter.scope = workspace.map(|info| info.cwd.clone()).unwrap_or_default();
    }
    let note = Some(words!(imports.undelivered, count = waiting.len()));
    for letter in waiting {
        engine.letters.post(letter).await?;
    }
    Ok(vec![ImportedItem {
        what: ItemKind::Letters,
        id: recipient.clone(),
        name: recipient,
        note,
        ..Default::default()
    }])
}
