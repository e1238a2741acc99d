//! `/fleet`: a workspace's fleet in dsh-flow-queue's shape.

use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{
        FleetLink, FleetView, GetFleet, LinkKind, Member, PutLink, PutMember, RemoveLink, RemoveMember, RetryLetter,
        StopFleet,
    },
    now,
};
use turnwise_flow::{Code, Fault, Json, words};
use turnwise_machine::{
    Millis,
    record::{LetterKind, LetterState},
};

use super::node::{is_id, text, unknown_op};
use crate::ids::new_id;

/// The kind of stored document that holds, by workspace, when its count of sends was last reset.
const HOPS_RESET: &str = "flow-queue-hops-reset";

/// The name of a workspace's fleet file. Many workspaces can share one.
pub fn key(workspace: &str) -> String {
    let clean =
        |unit: u16| char::from_u32(unit.into()).filter(|c| c.is_ascii_alphanumeric() || *c == '-').unwrap_or('_');
    workspace.encode_utf16().take(120).map(clean).collect()
}

/// A member that was not added through these routes goes by its session id, which is a valid target too.
fn node_id(member: &Member) -> &str {
    member.key.as_ref().unwrap_or(&member.session)
}

fn member_json(member: &Member) -> Json {
    json!({ "nodeId": node_id(member), "sessionId": member.session, "alias": member.alias, "role": member.role, "note": member.note })
}

fn link_json(link: &FleetLink, members: &[Member]) -> Json {
    let [from, to] =
        [&link.from, &link.to].map(|end| members.iter().find(|member| member.session == *end).map_or(&**end, node_id));
    json!({ "id": link.id, "from": from, "to": to, "kind": link.kind })
}

/// The member with the alias, role and note that `json` gives.
pub fn described(mut member: Member, json: &Json) -> Member {
    for (key, field) in [("alias", &mut member.alias), ("role", &mut member.role), ("note", &mut member.note)] {
        if let Some(text) = json[key].as_str() {
            *field = text.trim().to_owned();
        }
    }
    member
}

fn find<'a>(members: &'a [Member], id: &str) -> Result<&'a Member, Fault> {
    let member = members.iter().find(|member| node_id(member) == id);
    member.ok_or_else(|| Fault::new("invalid-node", words!(interop.no_member, id)))
}

pub fn read_link(id: String, json: &Json, members: &[Member]) -> Result<FleetLink, Fault> {
    let [from, to] = ["from", "to"].map(|end| find(members, text(json, end)).map(|member| member.session.clone()));
    let kind = serde_json::from_value::<LinkKind>(json["kind"].clone()).unwrap_or_default();
    Ok(FleetLink { id, from: from?, to: to?, kind })
}

pub async fn show(engine: &Engine, session: &str) -> Result<Json, Fault> {
    let FleetView { workspace, fleet, sessions, letters } =
        match engine.call(GetFleet { session: session.into() }).await {
            Err(fault) if fault.is(Code::NoSession) => FleetView { workspace: "default".into(), ..Default::default() },
            view => view?,
        };
    let reset: Millis = engine.notes.get(HOPS_RESET, &workspace)?.unwrap_or_default();
    let hops = letters.iter().filter(|letter| letter.kind == LetterKind::Send && letter.created_at > reset).count();
    let with_status = fleet.members.iter().map(|member| {
        let info = sessions.iter().find(|info| info.id == member.session).cloned().unwrap_or_default();
        let count =
            |state| letters.iter().filter(|letter| letter.to == member.session && letter.state == state).count();
        let mut row = member_json(member);
        row["agentStatus"] = json!(info.activity);
        row["lastTurnEndAt"] = json!(info.last_turn_end_at);
        row["outbox"] = json!({ "pending": count(LetterState::Pending), "dead": count(LetterState::Dead) });
        if let Some(tokens) = info.tokens {
            row["contextTokens"] = json!(tokens);
        }
        row
    });
    Ok(json!({
        "fleet": {
            "version": 1, "key": key(&workspace), "sessions": Json::from_iter(fleet.members.iter().map(member_json)),
            "edges": Json::from_iter(fleet.links.iter().map(|link| link_json(link, &fleet.members))), "hops": hops,
        },
        "sessions": Json::from_iter(with_status),
        "maxHops": engine.preferences.settings().max_hops,
    }))
}

pub async fn perform(engine: &Engine, session: &str, request: &Json) -> Result<Json, Fault> {
    let session = session.to_owned();
    let FleetView { workspace, fleet, letters, .. } = engine.call(GetFleet { session: session.clone() }).await?;
    let target = text(request, "targetSessionId");
    let node = text(request, "nodeId");
    let put = async |member: Member| match engine
        .call(PutMember { session: session.clone(), member: described(member, request) })
        .await
    {
        Err(fault) if fault.is(Code::AliasTaken) => Err(Fault::new("fleet-duplicate", fault.message)),
        member => Ok(json!({ "session": member_json(&member?) })),
    };
    match text(request, "op") {
        "session.add" | "outbox.retry" if !is_id(target, 128) => {
            Err(Fault::new("invalid-session", words!(interop.invalid_target)))
        }
        "session.add" if fleet.members.iter().any(|member| member.session == target) => {
            Err(Fault::new("fleet-duplicate", words!(interop.already_member, target)))
        }
        "session.add" => {
            put(Member { session: target.into(), key: Some(new_id("fs_", 18)), ..Default::default() }).await
        }
        "session.update" => put(find(&fleet.members, node)?.clone()).await,
        "session.remove" => {
            engine.call(RemoveMember { session, member: find(&fleet.members, node)?.session.clone() }).await?;
            Ok(json!({ "removed": node }))
        }
        "edge.add" => {
            let link = read_link(new_id("fe_", 18), request, &fleet.members)?;
            if link.from == link.to {
                return Err(Fault::new("invalid-edge", words!(interop.member_to_itself)));
            }
            Ok(json!({ "edge": link_json(&engine.call(PutLink { session, link }).await?, &fleet.members) }))
        }
        "edge.remove" => {
            engine.call(RemoveLink { session, id: text(request, "id").into() }).await?;
            Ok(json!({ "removed": request["id"] }))
        }
        "reset-hops" => {
            engine.notes.put(HOPS_RESET, &workspace, &now())?;
            Ok(json!({ "hops": 0 }))
        }
        "outbox.retry" => {
            let dead: Vec<_> =
                letters.into_iter().filter(|letter| letter.to == target && letter.state == LetterState::Dead).collect();
            for letter in &dead {
                engine.call(RetryLetter { id: letter.id.clone() }).await?;
            }
            Ok(json!({ "revived": dead.len() }))
        }
        "stop" => {
            let stopped = engine.call(StopFleet { session }).await?;
            Ok(json!({ "paused": stopped.paused, "cleared": stopped.dropped }))
        }
        _ => Err(unknown_op(request)),
    }
}
