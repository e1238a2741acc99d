//! `ctx.get('pipeline')`, through which other plugins run flows. The kanban gate is one of them.

use serde_json::json;
use turnwise_engine::{
    Engine, Handler,
    api::{CommentOnTicket, RunData, WaitForRun},
    shaped,
};
use turnwise_flow::{Fault, Json, Words, words};
use turnwise_machine::{
    kanban,
    record::{Origin, RunState},
};

use super::{
    aborts::Abort,
    caller::{Args, Caller},
    records,
    routes::PIPELINE_KEY,
    runs,
};
use crate::api::CallService;

/// The kanban board's own limit.
const COMMENT_CHARS: usize = 2000;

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
            "status" => Ok(runs::record(engine, id, PIPELINE_KEY).await?.into()),
            "runAsync" => Ok(json!({ "runId": caller.start(run_args()?, false).await?.id, "status": "queued" })),
            "run" => {
                let abort = Abort::listen(self.token);
                let result = async { run(&caller, run_args()?, &abort).await }.await;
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
async fn run(caller: &Caller<'_>, args: Args, abort: &Abort) -> Result<Json, Fault> {
    let engine = caller.engine;
    let id = caller.start(args, true).await?.id;
    let RunData { run, input, output } = abort.guard(engine, &id, engine.call(WaitForRun { id: id.clone() })).await?;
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
