//! `edit`: gives a run that is at work an edited flow.

use turnwise_engine::{
    Engine,
    api::{EditRun, GetRunData},
};
use turnwise_flow::{Words, words};
use turnwise_machine::record::RunState;

use crate::{Outcome, args, follow::follow, history, run::Edited, say};

pub async fn edit(engine: &Engine, args: args::Edit) -> Outcome {
    let run = engine.call(GetRunData { id: args.run }).await?.run;
    let edited =
        Edited::read(engine, std::slice::from_ref(&run.id), Some(&args.flow), &args.inputs, args.workers).await?;
    let local = Some(args.workers.local);
    let request = EditRun { id: run.id.clone(), target: edited.target, inputs: edited.inputs, local };
    let root = engine.history.root_of(run.clone())?;
    if !engine.coordination.is_elsewhere(&root)? && (root.state == RunState::Done || edited.needs_host) {
        // Nobody else would carry the run on.
        return follow(engine, edited.needs_host, args.format, async { Ok(vec![engine.call(request).await?]) }).await;
    }
    let root = engine.call(request).await?;
    let revision = engine.call(GetRunData { id: run.id.clone() }).await?.run.revision;
    let visits = engine.history.visits_since(&run.id, 0)?.visits;
    let behind =
        visits.iter().map(|view| &view.visit).filter(|visit| visit.state.is_open() && visit.revision != revision);
    let steps: Vec<String> = behind.map(|visit| format!("`{}`", visit.step)).collect();
    if !steps.is_empty() {
        say::note(say::plain(words!(edits.under_way, steps = Words::list(steps)).local()));
    }
    history::acknowledge(engine, root, args.format).await
}
