//! dsh-pipeline's twelve tools.

use std::sync::LazyLock;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{CallTool, EntryView, ListLibrary, Rival, ShowDraft, Tool},
    guide, shaped,
};
use turnwise_flow::{Fault, Json, Map, Problem, Words, words};
use turnwise_machine::record::Origin;

use super::{
    aborts::Abort,
    caller::{Args, Caller, problem_lines, reply},
    records,
    run_tool::{self, PIPELINE_KEY},
    runs,
};

#[derive(Default, Deserialize)]
#[serde(default)]
struct ToolDefinition {
    description: String,
    changes_library: bool,
    required: Map,
    optional: Map,
}

static DEFINITIONS: LazyLock<IndexMap<String, ToolDefinition>> =
    LazyLock::new(|| serde_json::from_str(include_str!("tools.json")).expect("the definitions are valid"));

/// None while dsh-pipeline is still enabled, since it keeps its own.
pub fn offered(engine: &Engine) -> Vec<Tool> {
    let settings = engine.dsh.hello().unwrap_or_default().configuration.settings;
    if !settings.pipeline_tools || engine.dsh.has_rival(Rival::Pipeline) {
        return Vec::new();
    }
    let tools =
        DEFINITIONS.iter().map(|(name, ToolDefinition { description, changes_library, required, optional })| {
            let properties: Map = required.clone().into_iter().chain(optional.clone()).collect();
            let parameters =
                json!({ "type": "object", "properties": properties, "required": Vec::from_iter(required.keys()) });
            Tool { name: name.clone(), description: description.clone(), parameters, changes_library: *changes_library }
        });
    tools.collect()
}

pub async fn call(engine: &Engine, call: CallTool) -> Result<Json, Fault> {
    let CallTool { name, args, caller, is_subagent, token } = call;
    let abort = Abort::listen(token);
    let mut args: Args = shaped("invalid-arguments", &args).map_err(|fault| fault.within(&name))?;
    args.tell_caller = is_subagent != Some(true);
    let id = args.id().to_owned();
    let fault = match perform(&Caller { engine, origin: Origin::Agent, session: caller }, &name, args, &abort).await {
        Ok(fields) => return Ok(reply(Ok(fields))),
        Err(fault) => fault,
    };
    let remedy = remedy(engine, &fault, &id)?;
    if name == "pipeline_run" {
        let remedy = remedy.map(|remedy| Words::verbatim(format!("\n{remedy}"))).unwrap_or_default();
        return Err(Fault::new(fault.code, fault.message + remedy));
    }
    let mut refusal = reply(Err(fault));
    if let Some(remedy) = remedy {
        refusal["help"] = remedy.into();
    }
    Ok(refusal)
}

/// What an agent can do about a refusal whose words, which are dsh-pipeline's or meant for a person, do not say.
fn remedy(engine: &Engine, fault: &Fault, id: &str) -> Result<Option<String>, Fault> {
    Ok(match &*fault.code {
        "unknown-flow" => {
            let entries = engine.library.entries()?;
            let meant = entries.iter().find(|entry| entry.id != id && entry.name.eq_ignore_ascii_case(id));
            meant.map(|entry| format!("That is its name. Its pipeline_id is {}.", entry.id))
        }
        "invalid-flow" => Some("Mend the flow with pipeline_update, which takes its whole text as `flow`.".to_owned()),
        "invalid-input" => Some("Give the flow's inputs in `inputs`. pipeline_get shows what it declares.".to_owned()),
        _ => None,
    })
}

async fn perform(caller: &Caller<'_>, name: &str, args: Args, abort: &Abort) -> Result<Json, Fault> {
    let engine = caller.engine;
    Ok(match name {
        "pipeline_list" => {
            let entries = engine.call(ListLibrary { cwd: caller.cwd().await? }).await?;
            let rows =
                entries.iter().filter(|entry| records::offered(entry)).map(|entry| records::summary(engine, entry));
            let rows: Vec<Json> = rows.collect::<Result<_, _>>()?;
            json!({ "total": rows.len(), "pipelines": rows })
        }
        "pipeline_get" => {
            let view = caller.view(args.id(), args.version()).await?;
            let mut pipeline = records::detail(engine, &view)?;
            if args.version().is_some() {
                pipeline["requestedVersion"] = records::shown_version(engine, &view)?;
            }
            with_problems(json!({ "pipeline": pipeline }), &view)
        }
        "pipeline_create" => {
            let entry = caller.create(args).await?.entry;
            json!({ "pipeline_id": entry.id, "latest_version": entry.latest })
        }
        "pipeline_update" => {
            let (view, changed) = caller.update(args).await?;
            if let Some(session) = caller.session.clone().filter(|_| changed) {
                engine.call(ShowDraft { session, id: view.entry.id.clone(), shown: true }).await?;
            }
            let fields =
                json!({ "pipeline_id": view.entry.id, "latest_version": view.entry.latest, "changed": changed });
            with_problems(fields, &view)
        }
        "pipeline_publish_version" => {
            let entry = caller.publish(args).await?.entry;
            json!({ "pipeline_id": entry.id, "published_version": entry.published })
        }
        "pipeline_delete" => caller.delete(&args).await.map(|()| json!({ "deleted": true }))?,
        "pipeline_delete_version" => caller.delete_version(&args).await?,
        "pipeline_run" => run_tool::run(caller, args, abort).await?,
        "pipeline_run_status" => Json::from_iter([("run", run_tool::status(caller, &args.run_id).await?)]),
        "pipeline_runs" => {
            let limit = args.limit.map_or(20, |limit| (limit as usize).clamp(1, 100));
            let query = runs::query(args.pipeline_id.filter(|id| !id.is_empty()), None, limit);
            let total = engine.history.count_runs(query.flow.as_deref())?;
            let listed = runs::records(engine, &engine.call(query).await?, PIPELINE_KEY).await?;
            json!({ "queue": runs::queue(engine).await?, "total": total, "runs": listed })
        }
        "pipeline_import_config" => caller.import(&args)?,
        "pipeline_catalog" => {
            let catalog = records::catalog(engine)?;
            json!({ "total": catalog.len(), "catalog": catalog })
        }
        _ => return Err(Fault::new("unknown-tool", words!(requests.unknown_tool, name))),
    })
}

fn with_problems(mut fields: Json, view: &EntryView) -> Json {
    let problems = &view.document.problems;
    if let Some(lines) = problem_lines(problems) {
        fields["problems"] = lines.into();
    }
    if problems.iter().any(Problem::is_error) {
        fields["help"] = guide().into();
    }
    if view.untrusted && !view.secrets.is_empty() {
        fields["note"] =
            "it reads secrets, and gets them only after a person allows this version in the library".into();
    }
    fields
}
