//! `delete` and `prune`.

use indicatif::HumanBytes;
use serde_json::json;
use turnwise_engine::{
    Engine,
    api::{DeleteRuns, GetRunData, PruneStore, Pruned},
};
use turnwise_flow::Fault;

use crate::{Outcome, args, say};

pub async fn delete(engine: &Engine, args: args::Delete) -> Outcome {
    // Every run is looked at first, so that a mistake deletes nothing.
    let mut ids = Vec::new();
    for id in args.runs {
        let run = engine.call(GetRunData { id }).await?.run;
        if let Some(parent) = &run.parent {
            let message = format!("run {} was called by run {}, and is deleted with that one", run.id, parent.run);
            return Err(Fault::new("invalid-request", message));
        }
        if run.state.is_active() {
            let message =
                format!("run {0} is {1}; stop it first with `turnwise stop {0}`", run.id, say::word(run.state));
            return Err(Fault::new("run-active", message));
        }
        ids.push(run.id);
    }
    let states = serde_json::from_value(json!(args.status)).expect("the arguments take only states");
    let deleted = engine.call(DeleteRuns { ids: Some(ids), states: Some(states) }).await?;
    match args.format.json {
        true => say::json(&json!({ "runs": deleted }))?,
        false => say::note(format_args!("Deleted {}.", say::count(deleted, "run"))),
    }
    Ok(0)
}

pub async fn prune(engine: &Engine, args: args::Prune) -> Outcome {
    let pruned = engine.call(PruneStore { keep: args.keep }).await?;
    if args.format.json {
        return say::json(&pruned).map(|()| 0);
    }
    let Pruned { runs, attachments, bytes_before, bytes } = pruned;
    say::note(format_args!(
        "Deleted {} and {}. The store took {} and now takes {}.",
        say::count(runs, "run"),
        say::count(attachments, "attachment"),
        HumanBytes(bytes_before),
        HumanBytes(bytes),
    ));
    Ok(0)
}
