//! `ctx.get('pipeline')`, through which other plugins run flows. The kanban gate is one of them.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError},
};

use futures_util::future::{Either, select};
use serde_json::json;
use tokio::sync::Notify;
use turnwise_engine::{
    Engine, Handler,
    api::{CommentOnTicket, RunData, StopRun, WaitForRun},
};
use turnwise_flow::{Fault, Json, Words, words};
use turnwise_machine::{
    kanban,
    record::{Origin, RunState},
};

use super::{
    caller::{Args, Caller},
    records, runs,
};
use crate::{
    api::{AbortService, CallService},
    shape::shaped,
};

/// The kanban board's own limit.
const COMMENT_CHARS: usize = 2000;

/// The `run` calls under way, by token.
fn aborts() -> MutexGuard<'static, HashMap<String, Arc<Notify>>> {
    static ABORTS: LazyLock<Mutex<HashMap<String, Arc<Notify>>>> = LazyLock::new(Mutex::default);
    ABORTS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Handler for AbortService {
    async fn handle(self, _: &Engine) -> Result<(), Fault> {
        if let Some(abort) = aborts().get(&self.token) {
            abort.notify_one();
        }
        Ok(())
    }
}

impl Handler for CallService {
    async fn handle(self, engine: &Engine) -> Result<Json, Fault> {
        let caller = Caller { engine, origin: Origin::Plugin, session: self.caller };
        let arg = |at: usize| self.args.get(at).unwrap_or(&Json::Null);
        let id = arg(0).as_str().unwrap_or_default();
        let run_args =
            || shaped("invalid-arguments", &json!({ "pipeline_id": id, "inputs": arg(1), "version": arg(2) }));
        match &*self.method {
            "list" => Ok(engine
                .library
                .entries()?
                .iter()
                .filter(|entry| records::offered(entry))
                .map(records::heading)
                .collect()),
            "catalog" => Ok(records::catalog(engine)?.into()),
            "get" => or_null(caller.view(id, None).await.and_then(|view| records::stored(engine, &view))),
            "getPublished" => {
                let number = arg(1).as_str().filter(|number| !number.is_empty()).unwrap_or("latest");
                or_null(caller.view(id, Some(number)).await.and_then(|view| records::shown_version(engine, &view)))
            }
            "status" => Ok(runs::record(engine, id, "pipelineId").await?.into()),
            "runAsync" => Ok(json!({ "runId": caller.start(run_args()?, false).await?.id, "status": "queued" })),
            "run" => {
                // Registered before anything is awaited, so that no abort comes too early.
                let abort = Arc::new(Notify::new());
                if let Some(token) = &self.token {
                    aborts().insert(token.clone(), abort.clone());
                }
                let result = async { run(&caller, run_args()?, &abort).await }.await;
                if let Some(token) = &self.token {
                    aborts().remove(token);
                }
                // The gate passes any answer that has no `error`.
                Ok(result.unwrap_or_else(|fault| json!({ "error": fault.message.as_str() })))
            }
            other => Err(Fault::new("unknown-method", words!(interop.no_method, other))),
        }
    }
}

fn or_null(result: Result<Json, Fault>) -> Result<Json, Fault> {
    match result {
        Err(fault) if matches!(&*fault.code, "unknown-flow" | "unknown-version") => Ok(Json::Null),
        other => other,
    }
}

/// The output of a run that ends `done`. Anything else is a fault.
async fn run(caller: &Caller<'_>, args: Args, abort: &Notify) -> Result<Json, Fault> {
    let engine = caller.engine;
    let id = caller.start(args, true).await?.id;
    let (aborted, ended) = (pin!(abort.notified()), pin!(engine.call(WaitForRun { id: id.clone() })));
    let Either::Right((ended, _)) = select(aborted, ended).await else {
        engine.call(StopRun { id }).await?;
        return Err(Fault::new("stopped", words!(interop.cancelled_by_caller)));
    };
    let RunData { run, input, output } = ended?;
    if run.state == RunState::Done {
        let output = output.unwrap_or_default().into_json()?;
        return Ok(if output.is_object() { output } else { json!({ "output": output }) });
    }
    let mut error = runs::error(engine, &run).await?.unwrap_or_else(|| "the run did not finish".to_owned());
    let ticket = kanban::given_ticket(&kanban::tickets_in(&input)?);
    if let Some(id) = ticket.filter(|_| error.contains(kanban::FAILED)) {
        let text = error.chars().take(COMMENT_CHARS).collect();
        if let Err(fault) = engine.dsh.ask(CommentOnTicket { id, text }).await {
            error += &format!(" (this was not added to the ticket: {fault})");
        }
    }
    Err(Fault::new("failed", Words::verbatim(error)))
}
