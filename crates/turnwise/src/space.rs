//! `delete` and `prune`.

use indicatif::HumanBytes;
use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{DeleteRuns, GetRunData, PruneStore, Pruned, StopRun, WaitForRun},
};
use turnwise_flow::{Fault, words};

use crate::{Outcome, args, queues, say};

pub async fn delete(engine: &Engine, args: args::Delete) -> Outcome {
    // Every run is looked at first, so that a mistake deletes nothing.
    let mut ids = Vec::new();
    let mut with_jobs = Vec::new();
    for id in args.runs {
        let run = engine.call(GetRunData { id }).await?.run;
        if let Some(parent) = &run.parent {
            let message = words!(terminal.deleted_with_caller, id = run.id, caller = parent.run);
            return Err(Fault::new("invalid-request", message));
        }
        if run.state.is_active() {
            let message = words!(terminal.stop_first, id = run.id, state = say::name(run.state));
            return Err(Fault::new("run-active", message));
        }
        with_jobs.extend(run.jobs.map(|_| run.id.clone()));
        ids.push(run.id);
    }
    for id in with_jobs {
        engine.call(StopRun { id: id.clone() }).await?;
        if let Some(jobs) = engine.call(WaitForRun { id: id.clone() }).await?.run.jobs {
            say::note(say::plain(words!(queues.not_cancelled, id, jobs = queues::summary(&jobs)).local()));
        }
    }
    let states = serde_json::from_value(json!(args.status)).expect("the arguments take only states");
    let deleted = engine.call(DeleteRuns { ids: Some(ids), states: Some(states) }).await?;
    match args.format.json {
        true => say::json(&json!({ "runs": deleted }))?,
        false => say::note(words!(terminal.deleted, runs = deleted).local()),
    }
    Ok(0)
}

pub async fn prune(engine: &Engine, args: args::Prune) -> Outcome {
    let pruned = engine.call(PruneStore { keep: args.keep }).await?;
    if args.format.json {
        return say::json(&pruned).map(|()| 0);
    }
    let Pruned { runs, attachments, bytes_before, bytes } = pruned;
    let (before, after) = (HumanBytes(bytes_before).to_string(), HumanBytes(bytes).to_string());
    say::note(words!(terminal.pruned, runs, attachments, before, after).local());
    Ok(0)
}
