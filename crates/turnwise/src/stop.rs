//! `pause` and `stop`, for a run or its whole batch. `stop` stays for a `finally` that no other process would run.

use turnwise_engine::{
    Engine,
    api::{PauseRun, StopRun, WaitForRun},
};
use turnwise_flow::{Action, Fault, words};
use turnwise_machine::record::{Run, RunState};

use crate::{
    Outcome,
    args::{OutputFormat, Steer},
    follow::follow,
    history, queues, say,
};

pub async fn pause(engine: &Engine, args: Steer) -> Outcome {
    for run in chosen(engine, &args, RunState::is_active)? {
        history::acknowledge(engine, engine.call(PauseRun { id: run.id }).await?, args.format).await?;
    }
    Ok(0)
}

pub async fn stop(engine: &Engine, args: Steer) -> Outcome {
    let mut ending_here = Vec::new();
    let mut needs_host = false;
    for run in chosen(engine, &args, |state| !state.is_over())? {
        let is_stopping = run.closing.as_ref().is_some_and(|closing| closing.state == RunState::Stopped);
        let stays_here = !run.state.is_over() && !is_stopping && !engine.coordination.is_elsewhere(&run)?;
        // A run that cannot be read is stopped all the same.
        let plan = stays_here.then(|| engine.history.record(&run.id).ok()).flatten().map(|record| record.plan);
        match plan.filter(|plan| plan.has_endings()) {
            Some(plan) => {
                let mut last_steps = plan.units.values().filter_map(|unit| unit.flow.finally.as_ref());
                needs_host |= !run.dry && last_steps.any(|step| plan.reaches(&step.action, Action::needs_host));
                ending_here.push(run);
            }
            None => stop_at_once(engine, run, stays_here, args.format).await?,
        }
    }
    if ending_here.is_empty() { Ok(0) } else { stop_and_follow(engine, &ending_here, needs_host, args.format).await }
}

/// The run that is named, or those of its batch whose state `fits`. Queued ones come first, or each would start as
/// soon as one before it had made room.
fn chosen(engine: &Engine, args: &Steer, fits: impl Fn(RunState) -> bool) -> Result<Vec<Run>, Fault> {
    if !args.batch {
        return Ok(vec![engine.history.find_run(&args.run)?]);
    }
    let mut runs = engine.history.batch_around(&args.run)?;
    runs.retain(|run| fits(run.state));
    runs.sort_by_key(|run| run.state != RunState::Queued);
    if runs.is_empty() {
        say::note(words!(long_runs.batch_at_rest).local());
    }
    Ok(runs)
}

async fn stop_at_once(engine: &Engine, run: Run, stays_here: bool, format: OutputFormat) -> Result<(), Fault> {
    let mut run = engine.call(StopRun { id: run.id }).await?;
    // Nobody else would take the last snapshots of its steps. Whether its jobs have ended is known only afterwards.
    if stays_here || (run.jobs.is_some() && run.closing.is_none()) {
        run = engine.call(WaitForRun { id: run.id.clone() }).await.map_or(run, |ended| ended.run);
    }
    if run.closing.is_some() && !format.json {
        say::note(words!(control.stopping, run = run.id).local());
        return Ok(());
    }
    if let Some(left) = queues::left_working(&run) {
        say::note(say::indented(left.local(), "").trim_end());
    }
    history::acknowledge(engine, run, format).await.map(drop)
}

async fn stop_and_follow(engine: &Engine, runs: &[Run], needs_host: bool, format: OutputFormat) -> Outcome {
    let stop_all = async {
        let mut stopping = Vec::new();
        for run in runs {
            stopping.push(engine.call(StopRun { id: run.id.clone() }).await?);
        }
        Ok(stopping)
    };
    let status = follow(engine, needs_host, format, stop_all).await?;
    for run in runs {
        let ended = engine.history.find_run(&run.id)?;
        if ended.state != RunState::Stopped || ended.reason.is_some() {
            return Ok(status);
        }
    }
    Ok(0)
}
