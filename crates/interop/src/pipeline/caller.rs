//! What the tools, the routes and the service all do, with dsh-pipeline's arguments and error texts.

use serde::Deserialize;
use serde_json::json;
use turnwise_engine::{
    Engine, WrittenPins,
    api::{
        CreateEntry, DeleteEntry, DescribeSessions, EditRun, EntryView, GetRunData, ImportStatus, ItemKind, Publish,
        Rehearsal, Release, ResumeRun, Source, StartRuns, Target, UpdateEntry, Values,
    },
};
use turnwise_flow::{Fault, Json, Problem, Reference, Words, words};
use turnwise_machine::{
    SessionId,
    record::{Origin, Run, RunState},
};

use super::{
    compile::Translation,
    fields::without_absent,
    file,
    nodes::{Definition, Node},
};
use crate::ids::new_id;

/// The arguments of every tool and route.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Args {
    pub pipeline_id: Option<String>,
    pub version: Option<String>,
    pub name: Option<String>,
    pub kind: Option<String>,
    pub description: Option<String>,
    pub tags: Option<Vec<String>>,
    pub nodes: Option<Vec<Node>>,
    #[serde(alias = "inputSchema")]
    pub input_schema: Option<Json>,
    pub flow: Option<String>,
    pub release: Option<Release>,
    pub changelog: Option<String>,
    pub inputs: Option<Values>,
    /// The id of a run that is to go on, in place of a new one.
    pub resume: Option<String>,
    pub dry_run: Option<bool>,
    pub pins: Option<WrittenPins>,
    pub wait: Option<bool>,
    /// The caller is to get a letter when the run has ended.
    #[serde(skip)]
    pub tell_caller: bool,
    pub config: Json,
    pub run_id: String,
    pub limit: Option<f64>,
    pub statuses: Vec<String>,
}

impl Args {
    pub fn id(&self) -> &str {
        self.pipeline_id.as_deref().unwrap_or_default()
    }

    pub fn resumed(&self) -> Option<String> {
        self.resume.clone().filter(|id| !id.trim().is_empty())
    }

    pub fn version(&self) -> Option<&str> {
        self.version.as_deref().map(str::trim).filter(|number| !number.is_empty())
    }
}

/// An agent, a plugin or a page that asks for something.
pub struct Caller<'a> {
    pub engine: &'a Engine,
    pub origin: Origin,
    pub session: Option<SessionId>,
}

impl Caller<'_> {
    fn by_agent(&self) -> bool {
        self.origin == Origin::Agent
    }

    pub async fn cwd(&self) -> Result<Option<String>, Fault> {
        let Some(session) = &self.session else { return Ok(None) };
        self.engine.dsh.workspace(session).await
    }

    pub async fn view(&self, id: &str, number: Option<&str>) -> Result<EntryView, Fault> {
        self.engine.library.view(id, number, self.cwd().await?.as_deref()).map_err(|fault| match &*fault.code {
            "unknown-flow" => Fault::new(fault.code, words!(interop.no_pipeline, id)),
            "unknown-version" => {
                Fault::new(fault.code, words!(interop.no_version, number = number.unwrap_or_default()))
            }
            _ => fault,
        })
    }

    async fn changeable(&self, id: &str, number: Option<&str>) -> Result<EntryView, Fault> {
        let view = self.view(id, number).await?;
        match &view.entry.file {
            Some(path) => Err(Fault::new("unknown-flow", words!(interop.is_a_file, id, path))),
            None => Ok(view),
        }
    }

    fn check_name_is_free(&self, name: &str) -> Result<(), Fault> {
        let taken = self.engine.library.entries()?.iter().any(|entry| entry.name == name.trim());
        if taken { Err(file::duplicate_name(name)) } else { Ok(()) }
    }

    pub async fn create(&self, args: Args) -> Result<EntryView, Fault> {
        let name = args.name.unwrap_or_default();
        self.check_name_is_free(&name)?;
        let Translation { source, original, problems } =
            Definition::blank().translate(name.trim(), args.description.as_deref().unwrap_or_default());
        let create = CreateEntry {
            id: Some(new_id("p", 12)),
            name,
            description: args.description,
            kind: Some(file::kind(args.kind.as_deref())),
            tags: args.tags,
            source: Some(source),
            original,
            problems,
            by_agent: self.by_agent(),
        };
        self.engine.call(create).await
    }

    /// Also answers whether anything changed.
    pub async fn update(&self, args: Args) -> Result<(EntryView, bool), Fault> {
        let before = self.changeable(args.id(), None).await?;
        let name = args.name.filter(|name| !name.trim().is_empty() && name.trim() != before.entry.name);
        if let Some(name) = &name {
            self.check_name_is_free(name)?;
        }
        let held = Definition::from_original(before.original.as_ref());
        let refuse = |message: Words| Err(Fault::new("invalid-arguments", message));
        let translate = |definition: Definition| {
            let description = args.description.as_ref().unwrap_or(&before.entry.description);
            Some(definition.translate(name.as_ref().unwrap_or(&before.entry.name), description))
        };
        let content = match (args.flow, args.nodes, args.input_schema, held) {
            (None, None, None, _) => None,
            (Some(text), None, None, _) => {
                Some(Translation { source: Source::Text(text), original: None, problems: Vec::new() })
            }
            (Some(_), ..) => return refuse(words!(interop.flow_alone)),
            (None, Some(nodes), schema, held) => {
                translate(Definition::new(nodes, schema.or(held.and_then(|held| held.input_schema))))
            }
            (None, None, input_schema, Some(held)) => translate(Definition { input_schema, ..held }),
            (None, None, Some(_), None) => {
                return refuse(words!(interop.inputs_in_flow));
            }
        };
        let mut update = UpdateEntry {
            id: before.entry.id,
            revision: Some(before.revision),
            name,
            description: args.description,
            tags: args.tags,
            by_agent: self.by_agent(),
            ..UpdateEntry::default()
        };
        if let Some(Translation { source, original, problems }) = content {
            update = UpdateEntry { source: Some(source), original, problems, ..update };
        }
        let after = self.engine.call(update).await?;
        let changed = after.revision != before.revision;
        Ok((after, changed))
    }

    pub async fn publish(&self, args: Args) -> Result<EntryView, Fault> {
        let view = self.changeable(args.id(), args.version()).await?;
        let version = args.version().map(|_| view.version);
        let Args { release, changelog, .. } = args;
        self.engine.call(Publish { id: view.entry.id, release, version, changelog, keep_draft: true }).await
    }

    pub async fn delete(&self, args: &Args) -> Result<(), Fault> {
        let id = self.changeable(args.id(), None).await?.entry.id;
        self.engine.call(DeleteEntry { id, version: None }).await
    }

    pub async fn delete_version(&self, args: &Args) -> Result<Json, Fault> {
        let EntryView { entry, version, .. } =
            self.changeable(args.id(), Some(args.version().unwrap_or_default())).await?;
        self.engine.call(DeleteEntry { id: entry.id.clone(), version: Some(version.clone()) }).await?;
        let latest = self.view(&entry.id, None).await?.entry.latest;
        Ok(json!({ "pipeline_id": entry.id, "deleted_version": version, "latest_version": latest }))
    }

    pub fn import(&self, args: &Args) -> Result<Json, Fault> {
        let items = file::import(self.engine, &args.config, self.by_agent(), &mut file::Taken::default())?;
        let rows = items.into_iter().filter(|item| item.what == ItemKind::Flow).map(|item| {
            let status = if item.status == ImportStatus::Created { "created" } else { "updated" };
            let row =
                json!({ "id": item.id, "status": status, "note": item.note.as_deref(), "problems": problem_lines(&item.problems) });
            without_absent(row, &["note", "problems"])
        });
        Ok(json!({ "imported": rows.collect::<Json>() }))
    }

    async fn target(&self, args: &Args) -> Result<Target, Fault> {
        let view = self.view(args.id(), Some(args.version().unwrap_or("latest"))).await?;
        Ok(Target::Reference(Reference { id: view.entry.id, version: view.version.parse().ok() }.to_string()))
    }

    /// Starts a run, or has the one that `resume` names go on under the pipeline as it is now.
    pub async fn run(&self, args: Args) -> Result<Run, Fault> {
        if args.pins.is_some() && args.dry_run != Some(true) {
            return Err(Fault::new("invalid-arguments", words!(chat.pins_need_dry_run)));
        }
        if args.resumed().is_some() && args.dry_run == Some(true) {
            return Err(Fault::new("invalid-arguments", words!(chat.dry_run_is_new)));
        }
        let Some(id) = args.resumed() else {
            return self.start(args, false).await;
        };
        let run = self.engine.call(GetRunData { id }).await?.run;
        let root = self.engine.history.root_of(run.clone())?;
        if root.origin != self.origin || root.place.caller != self.session || run.flow.id.as_deref() != Some(args.id())
        {
            return Err(Fault::new("invalid-arguments", words!(edits.not_yours, run = run.id)));
        }
        self.check_rights(&root).await?;
        let target = Some(self.target(&args).await?);
        let inputs = args.inputs;
        match root.state {
            RunState::Paused | RunState::Stopped => {
                Err(Fault::new("person-required", words!(edits.needs_person, run = root.id)))
            }
            RunState::Done | RunState::Error => {
                self.engine.call(ResumeRun { id: run.id, target, inputs, queued: true, ..ResumeRun::default() }).await
            }
            _ => self.engine.call(EditRun { id: run.id, target, inputs, local: None }).await,
        }
    }

    /// A run keeps its sandbox policy, so a session whose own has been narrowed since may not give it new steps.
    async fn check_rights(&self, run: &Run) -> Result<(), Fault> {
        let Some(session) = &self.session else { return Ok(()) };
        let now = self.engine.dsh.ask(DescribeSessions { ids: vec![session.clone()] }).await?.pop();
        if now.zip(run.place.policy.as_ref()).is_some_and(|(now, had)| now.policy.covers(had)) {
            return Ok(());
        }
        Err(Fault::new("person-required", words!(edits.wider_policy, run = run.id)))
    }

    /// With `immediate` the run passes the queue, as a rehearsal does.
    pub async fn start(&self, args: Args, immediate: bool) -> Result<Run, Fault> {
        let is_dry = args.dry_run == Some(true);
        let start = StartRuns {
            target: self.target(&args).await?,
            inputs: vec![args.inputs.unwrap_or_default()],
            origin: self.origin,
            caller: self.session.clone(),
            immediate: Some(immediate || is_dry),
            rehearsal: is_dry.then(|| Rehearsal { pins: args.pins.map(Into::into), from_run: None }),
            tell_caller: args.tell_caller && !is_dry,
            ..StartRuns::default()
        };
        Ok(self.engine.call(start).await?.remove(0))
    }
}

/// One line for each problem, if there are any.
pub fn problem_lines(problems: &[Problem]) -> Option<Vec<String>> {
    let line = |problem: &Problem| {
        let severity = if problem.is_error() { "error" } else { "warning" };
        let place = problem.line.map(|line| format!(" at line {line}")).unwrap_or_default();
        format!("{severity}{place}: {problem}")
    };
    (!problems.is_empty()).then(|| problems.iter().map(line).collect())
}

/// `{ok: true, ...fields}`, or `{ok: false, error}`.
pub fn reply(result: Result<Json, Fault>) -> Json {
    match result {
        Ok(Json::Object(fields)) => [("ok".to_owned(), true.into())].into_iter().chain(fields).collect(),
        Ok(_) => json!({ "ok": true }),
        Err(fault) => json!({ "ok": false, "error": fault.message.as_str() }),
    }
}
