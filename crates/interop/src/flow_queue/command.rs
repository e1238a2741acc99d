//! `POST /command`: editing and running a session's flow.

use base64::{Engine as _, prelude::BASE64_STANDARD};
use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{
        AnswerCheckpoint, GetRunData, GetSessionFlow, PauseRun, PutBlob, ResetSessionFlow, ResumeRun, SaveSessionFlow,
        SessionFlow, Source, StartSessionFlow, StopRun,
    },
    now,
};
use turnwise_flow::{Code, Fault, Flow, Json, words};
use turnwise_machine::record::{Run, RunState, VisitRef};

use super::{
    graph::Graph,
    node::{filled, text},
    to_flow::BLOB,
};

/// A session's flow, and the graph that the routes show for it.
pub struct Canvas<'a> {
    pub engine: &'a Engine,
    pub session: String,
    pub revision: u64,
    pub flow: Flow,
    pub graph: Graph,
    pub run: Option<Run>,
}

impl<'a> Canvas<'a> {
    pub async fn open(engine: &'a Engine, session: &str) -> Result<Self, Fault> {
        Self::of(engine, engine.call(GetSessionFlow { session: session.into() }).await?).await
    }

    pub async fn of(engine: &'a Engine, held: SessionFlow) -> Result<Self, Fault> {
        let SessionFlow { session, revision, document, run, original, .. } = held;
        let unreadable = || Fault::new("invalid-flow", words!(interop.unreadable_flow));
        let flow =
            document.flow.or_else(|| document.text.trim().is_empty().then(Flow::default)).ok_or_else(unreadable)?;
        let graph = original.and_then(|kept| serde_json::from_value(kept).ok()).unwrap_or_else(|| Graph::of(&flow));
        let run = match run {
            Some(id) => Some(engine.call(GetRunData { id }).await?.run),
            None => None,
        };
        Ok(Self { engine, session, revision, flow, graph, run })
    }

    /// Answers why the run that is at work has not taken the flow, if it has not.
    pub async fn save(&self, flow: &Flow, graph: &Graph, go_on: bool) -> Result<Option<Fault>, Fault> {
        let save = SaveSessionFlow {
            session: self.session.clone(),
            revision: Some(self.revision),
            source: Source::Flow(json!(flow)),
            draft: None,
            go_on: Some(go_on || self.run.as_ref().is_some_and(|run| run.state.is_active())),
            original: Some(json!(graph)),
        };
        Ok(self.engine.call(save).await?.not_applied)
    }

    /// Refuses to remove a node that is at work. With no `id`, that is any node.
    fn check_removable(&self, id: Option<&str>) -> Result<(), Fault> {
        let Some(run) = self.run.as_ref().filter(|run| run.state.is_active()) else { return Ok(()) };
        let visits = self.engine.history.visits_since(&run.id, 0)?.visits.into_iter().map(|view| view.visit);
        match visits.filter(|visit| visit.state.is_open()).find(|visit| id.is_none_or(|id| id == visit.step)) {
            Some(visit) => Err(Fault::new("run-active", words!(edits.node_at_work, node = visit.step))),
            None => Ok(()),
        }
    }

    async fn reset(&self) -> Result<(), Fault> {
        self.engine.call(ResetSessionFlow { session: self.session.clone() }).await.map(drop)
    }

    async fn start(&self, from: Option<&str>) -> Result<(), Fault> {
        if self.flow.steps.is_empty() {
            return Err(Fault::new("empty-graph", words!(interop.empty_graph)));
        }
        let start =
            StartSessionFlow { session: self.session.clone(), from: from.map(str::to_owned), ..Default::default() };
        self.engine.call(start).await.map(drop)
    }

    async fn resume(&self) -> Result<(), Fault> {
        let Some(run) = self.run.as_ref().filter(|run| !matches!(run.state, RunState::Done | RunState::Stopped)) else {
            return self.start(None).await;
        };
        if !run.state.is_active() {
            self.engine.call(ResumeRun { id: run.id.clone(), ..Default::default() }).await?;
        } else if let Some(checkpoint) = run.checkpoints.first() {
            let VisitRef { run: id, visit } = checkpoint.clone();
            self.engine.call(AnswerCheckpoint { id, visit, approve: true, values: None }).await?;
        }
        Ok(())
    }

    /// Carries out an op that changes the graph.
    async fn edit(&self, request: &Json) -> Result<Applied, Fault> {
        let mut graph = self.graph.clone();
        let id = text(request, "id");
        let node = match text(request, "op") {
            "graph.clear" => {
                self.check_removable(None)?;
                self.reset().await?;
                self.save(&Flow::default(), &Graph::default(), false).await?;
                return Ok(Applied::default());
            }
            "node.remove" => {
                self.check_removable(Some(id))?;
                graph.edit(request, now())?
            }
            "node.attach" => {
                let attachments = graph.attachments(id)?;
                attachments.push(upload(self.engine, request).await?);
                Some(id.to_owned())
            }
            _ => graph.edit(request, now())?,
        };
        let flow = graph.applied(&self.graph, &self.flow)?;
        Ok(Applied { node, not_applied: self.save(&flow, &graph, request["goOn"] == true).await? })
    }
}

/// What the reply to an op has beside the state.
#[derive(Default)]
struct Applied {
    /// The node to show.
    node: Option<String>,
    not_applied: Option<Fault>,
}

pub async fn perform(engine: &Engine, session: &str, request: &Json) -> Result<Json, Fault> {
    let Applied { node, not_applied } = loop {
        match apply(Canvas::open(engine, session).await?, request).await {
            // Another request saved in between. These ops name no revision, so each applies to the latest.
            Err(fault) if fault.is(Code::Conflict) => {}
            result => break result?,
        }
    };
    let state = Canvas::open(engine, session).await?.state().await?;
    let node = node.and_then(|id| state["nodes"].as_array()?.iter().find(|node| node["id"] == id).cloned());
    let not_applied = not_applied.map(|fault| json!({ "code": fault.code, "message": fault.message.as_str() }));
    let fields = [("node", node), ("state", Some(state)), ("notApplied", not_applied)];
    Ok(fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
}

async fn apply(mut canvas: Canvas<'_>, request: &Json) -> Result<Applied, Fault> {
    let engine = canvas.engine;
    let id = text(request, "id");
    let run_if = |wanted: fn(&Run) -> bool| canvas.run.as_ref().filter(|run| wanted(run)).map(|run| run.id.clone());
    match text(request, "op") {
        "graph.reset" => canvas.reset().await?,
        "run.start" => {
            if let Some(id) = run_if(|run| run.state.is_active()) {
                engine.call(StopRun { id }).await?;
            }
            canvas.start(Some(id).filter(|id| canvas.flow.steps.contains_key(*id))).await?;
        }
        "run.from" => {
            canvas.graph.node(id)?;
            canvas.start(Some(id)).await?;
        }
        "run.pause" => {
            if let Some(id) = run_if(|run| run.state.is_active() && run.checkpoints.is_empty()) {
                engine.call(PauseRun { id }).await?;
            }
        }
        "run.resume" => canvas.resume().await?,
        "run.stop" => {
            if let Some(id) = run_if(|run| !run.state.is_over()) {
                engine.call(StopRun { id }).await?;
            }
        }
        _ => return canvas.edit(request).await,
    }
    Ok(Applied::default())
}

/// Stores the file of a `node.attach`, and gives the attachment.
async fn upload(engine: &Engine, request: &Json) -> Result<Json, Fault> {
    let data = text(request, "data");
    let bytes = BASE64_STANDARD.decode(data).ok().filter(|bytes| !bytes.is_empty());
    let bytes = bytes.ok_or_else(|| Fault::new("invalid-attachment", words!(interop.not_base64)))?.len();
    let id = format!("{BLOB}{}", engine.call(PutBlob { data: data.into() }).await?);
    let name = filled(text(request, "name"));
    if request["kind"] != "image" {
        let name = name.unwrap_or_else(|| "file".into());
        return Ok(json!({ "type": "file", "attachment": { "attachmentId": id, "name": name, "bytes": bytes } }));
    }
    let media_type = request["mediaType"].as_str().unwrap_or("image/png");
    let name = name.unwrap_or_else(|| media_type.replace('/', "."));
    Ok(
        json!({ "type": "image", "attachment": { "attachmentId": id, "name": name, "bytes": bytes, "mediaType": media_type } }),
    )
}
