//! The routes under `/flow-queue/api`.

use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{CatalogKind, GetCatalog},
};
use turnwise_flow::{Code, Fault, Json, Map, words};

use super::{
    command::{self, Canvas},
    fleet,
    node::{is_id, text},
    packages,
};
use crate::api::{HandleRoute, RouteReply};

/// The codes that blame the request. Any other fault is the route's own failure.
const REFUSALS: [&str; 14] = [
    "invalid-json",
    "invalid-session",
    "invalid-command",
    "invalid-node",
    "invalid-port",
    "invalid-edge",
    "invalid-package",
    "invalid-attachment",
    "invalid-flow",
    "invalid-input",
    "no-target",
    "empty-graph",
    "run-active",
    "fleet-duplicate",
];
const MENTIONED_FILES: usize = 20;

pub async fn answer(engine: &Engine, name: &str, request: &HandleRoute) -> RouteReply {
    let refuse = |status, code: &str, message: String| RouteReply {
        status,
        body: json!({ "ok": false, "error": { "code": code, "message": message } }),
    };
    let (methods, failure): (&[&str], _) = match name {
        "state" => (&["GET", "HEAD"], "state-failed"),
        "models" => (&["GET", "HEAD"], "catalog-failed"),
        "mention" => (&["GET", "HEAD"], "mention-failed"),
        "command" => (&["POST"], "command-failed"),
        "packages" => (&["GET", "HEAD", "POST"], "package-failed"),
        "fleet" => (&["GET", "HEAD", "POST"], "fleet-failed"),
        _ => return refuse(404, "not-found", format!("there is no route `{name}`")),
    };
    if !methods.contains(&&*request.method) {
        return refuse(405, "method-error", format!("`{name}` takes {}", methods.join(" or ")));
    }
    match perform(engine, name, request).await {
        Ok(value) => RouteReply { status: 200, body: json!({ "ok": true, "value": value }) },
        Err(fault) if fault.is(Code::NoSession) => refuse(400, "invalid-session", fault.message.to_string()),
        Err(fault) if REFUSALS.contains(&&*fault.code) => refuse(400, &fault.code, fault.message.to_string()),
        Err(fault) => refuse(500, failure, fault.message.to_string()),
    }
}

async fn perform(engine: &Engine, name: &str, request: &HandleRoute) -> Result<Json, Fault> {
    let posted = request.method == "POST";
    let fields: Map = if posted {
        serde_json::from_str(request.body.trim_start_matches('\u{FEFF}')).map_err(|error| {
            Fault::new("invalid-json", words!(interop.body_not_an_object, error = error.to_string()))
        })?
    } else {
        let (_, query) = request.url.split_once('?').unwrap_or_default();
        url::form_urlencoded::parse(query.as_bytes()).map(|(key, value)| (key.into_owned(), json!(value))).collect()
    };
    let fields = &Json::Object(fields);
    let session = || {
        let refusal = || Fault::new("invalid-session", words!(interop.invalid_session));
        Some(text(fields, "sessionId")).filter(|id| is_id(id, 128)).ok_or_else(refusal)
    };
    match (name, posted) {
        ("state", _) => Canvas::open(engine, session()?).await?.state().await,
        ("models", _) => engine.dsh.ask(GetCatalog { of: CatalogKind::Models, ..Default::default() }).await,
        ("mention", _) => mention(engine, session()?, fields).await,
        ("command", _) => command::perform(engine, session()?, fields).await,
        ("packages", false) => packages::list(engine),
        ("packages", true) => packages::perform(engine, session()?, fields).await,
        (_, false) => fleet::show(engine, session()?).await,
        (_, true) => fleet::perform(engine, session()?, fields).await,
    }
}

async fn mention(engine: &Engine, session: &str, fields: &Json) -> Result<Json, Fault> {
    let list = async |of, key: &str, wanted: &[&str]| {
        let query = Some(text(fields, "query").to_owned());
        let catalog = engine.dsh.ask(GetCatalog { of, session: Some(session.into()), query }).await?;
        let rows = catalog.get(key).unwrap_or(&catalog).as_array().into_iter().flatten();
        Ok::<Vec<Json>, Fault>(rows.map(|row| wanted.iter().map(|key| (*key, row[key].clone())).collect()).collect())
    };
    if fields["kind"] == "file" {
        let mut files = list(CatalogKind::Files, "files", &["path", "kind"]).await?;
        files.truncate(MENTIONED_FILES);
        return Ok(json!({ "files": files }));
    }
    let mut commands = list(CatalogKind::Commands, "commands", &["name", "description"]).await?;
    let mut skills = list(CatalogKind::Skills, "skills", &["name", "description"]).await?;
    // DSH lists only the skills that a person may invoke.
    for skill in &mut skills {
        skill["userInvocable"] = json!(true);
    }
    for rows in [&mut commands, &mut skills] {
        rows.sort_by(|one, other| text(one, "name").cmp(text(other, "name")));
    }
    Ok(json!({ "commands": commands, "skills": skills }))
}
