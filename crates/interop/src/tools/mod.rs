//! The tools that agents get: dsh-pipeline's twelve, and `agent_message`. None of them can answer a checkpoint.

mod guide;

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::json;
use turnwise_engine::{
    Engine, Handler, Topic,
    api::{EntryView, ListLibrary, Rival, SendMessage},
};
use turnwise_flow::{Fault, Json, Map, Problem};
use turnwise_machine::record::Origin;

use crate::{
    api::{CallTool, ListTools, Tool},
    pipeline::{
        desk::{Args, Desk, reply, spelled},
        records, runs,
    },
    shaped,
};

const AGENT_MESSAGE: &str = "agent_message";
const PIPELINE_KEY: &str = "pipeline_id";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Definition {
    description: String,
    changes_library: bool,
    required: Map,
    optional: Map,
}

static DEFINITIONS: LazyLock<IndexMap<String, Definition>> =
    LazyLock::new(|| serde_json::from_str(include_str!("definitions.json")).expect("the definitions are valid"));

/// A replaced plugin that is still enabled keeps its tools.
fn offered(engine: &Engine) -> impl Iterator<Item = (&'static String, &'static Definition)> + use<> {
    let configuration = engine.dsh.hello().unwrap_or_default().configuration;
    let pipelines = configuration.settings.pipeline_tools && !configuration.rivals.contains(&Rival::Pipeline);
    let messages = !configuration.rivals.contains(&Rival::ThreeLevelAgent);
    DEFINITIONS.iter().filter(move |(name, _)| if *name == AGENT_MESSAGE { messages } else { pipelines })
}

impl Handler for ListTools {
    const TOPICS: &[Topic] = &[Topic::Status];

    async fn handle(self, engine: &Engine) -> Result<Vec<Tool>, Fault> {
        let tools = offered(engine).map(|(name, Definition { description, changes_library, required, optional })| {
            let properties: Map = required.clone().into_iter().chain(optional.clone()).collect();
            let parameters =
                json!({ "type": "object", "properties": properties, "required": Vec::from_iter(required.keys()) });
            Tool { name: name.clone(), description: description.clone(), parameters, changes_library: *changes_library }
        });
        Ok(tools.collect())
    }
}

impl Definition {
    fn check(&self, args: &Json) -> Result<(), Fault> {
        let known = || self.required.keys().chain(self.optional.keys());
        let mut given = args.as_object().into_iter().flat_map(Map::keys);
        let complaint = if let Some(missing) = self.required.keys().find(|key| args[key].is_null()) {
            format!("`{missing}` is required")
        } else if let Some(odd) = given.find(|key| known().all(|known| known != *key)) {
            format!("there is no argument `{odd}`; the arguments are {}", json!(Vec::from_iter(known())))
        } else {
            return Ok(());
        };
        Err(Fault::new("invalid-arguments", complaint))
    }
}

impl Handler for CallTool {
    async fn handle(self, engine: &Engine) -> Result<Json, Fault> {
        let Some((_, definition)) = offered(engine).find(|(name, _)| **name == self.name) else {
            return Err(Fault::new("unknown-tool", format!("there is no tool `{}`", self.name)));
        };
        let named = |fault: Fault| match fault.message.starts_with(&self.name) {
            true => fault,
            false => Fault::new(fault.code, format!("{}: {}", self.name, fault.message)),
        };
        definition.check(&self.args).map_err(named)?;
        if self.name == AGENT_MESSAGE {
            return message(engine, &self).await.map_err(named);
        }
        let args = shaped("invalid-arguments", &self.args).map_err(named)?;
        let result = perform(&Desk { engine, origin: Origin::Agent, caller: self.caller }, &self.name, args).await;
        match result {
            Err(fault) if self.name == "pipeline_run" => Err(fault),
            result => Ok(reply(result)),
        }
    }
}

async fn message(engine: &Engine, call: &CallTool) -> Result<Json, Fault> {
    #[derive(Deserialize)]
    struct Message {
        agent_id: String,
        message: String,
    }
    let Message { agent_id: to, message: text } = shaped("invalid-arguments", &call.args)?;
    let from = call.caller.clone().ok_or_else(|| Fault::new("no-session", "only an agent can send a message"))?;
    let letter = engine.call(SendMessage { from, to, text }).await?;
    Ok(json!({ "messageId": letter.id, "target": letter.to, "status": "queued" }))
}

async fn perform(desk: &Desk<'_>, name: &str, args: Args) -> Result<Json, Fault> {
    let engine = desk.engine;
    Ok(match name {
        "pipeline_list" => {
            let entries = engine.call(ListLibrary { cwd: desk.cwd().await? }).await?;
            let rows =
                entries.iter().filter(|entry| records::offered(entry)).map(|entry| records::summary(engine, entry));
            let rows: Vec<Json> = rows.collect::<Result<_, _>>()?;
            json!({ "total": rows.len(), "pipelines": rows })
        }
        "pipeline_get" => {
            let view = desk.view(args.id(), args.version()).await?;
            let mut pipeline = records::detail(engine, &view)?;
            if args.version().is_some() {
                pipeline["requestedVersion"] = records::shown_version(engine, &view)?;
            }
            with_problems(json!({ "pipeline": pipeline }), &view)
        }
        "pipeline_create" => {
            let entry = desk.create(args).await?.entry;
            json!({ "pipeline_id": entry.id, "latest_version": entry.latest })
        }
        "pipeline_update" => {
            let (view, changed) = desk.update(args).await?;
            let fields =
                json!({ "pipeline_id": view.entry.id, "latest_version": view.entry.latest, "changed": changed });
            with_problems(fields, &view)
        }
        "pipeline_publish_version" => {
            let entry = desk.publish(args).await?.entry;
            json!({ "pipeline_id": entry.id, "published_version": entry.published })
        }
        "pipeline_delete" => desk.delete(&args).await.map(|()| json!({ "deleted": true }))?,
        "pipeline_delete_version" => desk.delete_version(&args).await?,
        "pipeline_run" => json!({ "run_id": desk.start(args, false).await?.id, "status": "queued", "queued": true }),
        "pipeline_run_status" => {
            let run = runs::record(engine, &args.run_id, PIPELINE_KEY).await?;
            Json::from_iter([("run", run.ok_or_else(|| runs::not_found(&args.run_id))?)])
        }
        "pipeline_runs" => {
            let limit = args.limit.map_or(20, |limit| (limit as usize).clamp(1, 100));
            let query = runs::query(args.pipeline_id.filter(|id| !id.is_empty()), None, limit);
            let total = engine.store.with(|store| store.count_runs(query.flow.as_deref()))?;
            let listed = runs::records(engine, &engine.call(query).await?, PIPELINE_KEY).await?;
            json!({ "queue": runs::queue(engine).await?, "total": total, "runs": listed })
        }
        "pipeline_import_config" => desk.import(&args)?,
        _ => {
            let catalog = records::catalog(engine)?;
            json!({ "total": catalog.len(), "catalog": catalog })
        }
    })
}

fn with_problems(mut fields: Json, view: &EntryView) -> Json {
    let problems = &view.document.problems;
    if let Some(lines) = spelled(problems) {
        fields["problems"] = lines.into();
    }
    if problems.iter().any(Problem::is_error) {
        fields["help"] = guide::guide().into();
    }
    if view.untrusted && !view.secrets.is_empty() {
        fields["note"] =
            "it reads secrets, and gets them only after a person allows this version in the library".into();
    }
    fields
}
