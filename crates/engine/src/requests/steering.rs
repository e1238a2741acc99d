//! Pausing, resuming, stopping and answering runs, whichever engine has them.

use std::sync::Arc;

use turnwise_flow::{Budget, Fault, file};
use turnwise_machine::{
    Event, overlay,
    record::{Origin, Plan, Run, RunState, VisitRef},
};
use turnwise_store::{is_set_aside, is_unreadable};

use super::{
    batches,
    inputs::check_past_inputs,
    preflight::{check_plan, check_prices},
    sessions::session_source,
};
use crate::{
    Engine, Handler,
    api::{AnswerCheckpoint, PauseRun, ResumeRun, StopRun, Target},
    protocol::Method,
};

/// Applies the event here, or has the run's owner serve the request. Answers with the run once that is on disk.
async fn steer_run<M: Method<Reply = Run>>(
    engine: &Engine,
    run: &Run,
    request: &M,
    event: impl FnOnce(&Run) -> Result<Event, Fault>,
) -> Result<Run, Fault> {
    let root = engine.history.root_of(run.clone())?;
    if let Some(reply) = engine.coordination.forward(&root.id, request).await? {
        return Ok(reply);
    }
    engine.coordination.steer(vec![(root.id.clone(), event(&root)?)])?;
    engine.machine.committed().await?;
    engine.history.find_run(&run.id)
}

/// The plan under which a run goes on: its own, or an edited one.
fn next_plan(engine: &Engine, run: &Run, target: Option<&Target>) -> Result<(Arc<Plan>, bool), Fault> {
    let current = engine.history.record(&run.id)?.plan;
    if let Some(target) = target {
        let mut plan = engine.library.plan(target, Some(&run.place.cwd))?;
        // A run that was made from a sub-run knows its flow under that one's key.
        if let Some(root) = plan.units.get(Plan::ROOT).cloned() {
            plan.units.insert(run.unit.clone(), root);
        }
        return Ok((Arc::new(plan), true));
    }
    let edited = match &run.place.session {
        Some(session) if run.origin == Origin::Session => session_source(engine, session, &run.id)?,
        _ => None,
    };
    let Some(source) = edited else { return Ok((current, false)) };
    let mut plan = engine.library.plan(&Target::Source(source), Some(&run.place.cwd))?;
    // It keeps the versions of the flows that it was calling already.
    plan.units.extend(
        current.units.iter().filter(|(key, _)| *key != Plan::ROOT).map(|(key, unit)| (key.clone(), unit.clone())),
    );
    Ok((Arc::new(plan), true))
}

impl Handler for PauseRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let reason = Fault::new("paused", "A person paused the run.");
        steer_run(engine, &engine.history.find_run(&self.id)?, &self, |root| {
            Ok(Event::Pause { run: root.id.clone(), reason })
        })
        .await
    }
}

impl Handler for StopRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let run = engine.history.find_run(&self.id)?;
        if run.state.is_over() {
            return Ok(run);
        }
        // Any other run is stopped by its owner, which may be holding the store.
        if run.parent.is_none() && is_set_aside(&run) && engine.history.stop_set_aside(&run.id)? {
            return engine.history.find_run(&run.id);
        }
        match steer_run(engine, &run, &self, |_| Ok(Event::Stop { run: run.id.clone() })).await {
            // Trying to load it has only now set it aside.
            Err(fault) if is_unreadable(&fault) && engine.history.stop_set_aside(&run.id)? => {
                engine.history.find_run(&run.id)
            }
            stopped => stopped,
        }
    }
}

impl Handler for AnswerCheckpoint {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let run = engine.history.find_run(&self.id)?;
        let answered = engine
            .store
            .with(|store| store.visit(&run.id, self.visit))?
            .filter(|record| record.visit.kind == turnwise_flow::StepKind::Checkpoint);
        if answered.is_some_and(|record| record.visit.decision == Some(self.approve)) {
            return Ok(run);
        }
        engine.coordination.keep_for_terminal(&engine.history.root_of(run.clone())?)?;
        let answer = |root: &Run| {
            check_plan(engine, root, &engine.history.record(&root.id)?.plan)?;
            let checkpoint = VisitRef { run: run.id.clone(), visit: self.visit };
            Ok(Event::Answer { checkpoint, approve: self.approve, values: self.values.clone().unwrap_or_default() })
        };
        steer_run(engine, &run, &self, answer).await
    }
}

impl Handler for ResumeRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let asked = engine.history.find_run(&self.id)?;
        let root = engine.history.root_of(asked.clone())?;
        engine.coordination.keep_for_terminal(&root)?;
        if let Some(reply) = engine.coordination.forward(&root.id, &self).await? {
            return Ok(reply);
        }
        let (plan, edited) = next_plan(engine, &root, self.target.as_ref().filter(|_| asked.parent.is_none()))?;
        check_plan(engine, &root, &plan)?;
        if edited {
            check_past_inputs(&root, &plan, &engine.history.record(&root.id)?.input)?;
            let visits = engine.history.visits_since(&root.id, 0)?.visits;
            let finished = visits.iter().filter(|view| view.visit.port.is_some()).map(|view| &view.visit.step);
            file::check_ids_kept(
                &engine.history.unit_of(&root.id)?.flow,
                &plan.unit(&root.unit).flow,
                &finished.collect(),
            )?;
        }
        let given = self.budget.unwrap_or_default();
        check_prices(engine, &overlay(&batches::all_limits(engine, &root)?, &given), &plan, None)?;
        let limits = batches::divide(engine, &root, &given)?;
        let (plan, budget) = (edited.then_some(plan), Some(limits.own));
        let resume = Event::Resume { run: root.id.clone(), plan, budget, immediate: !self.queued };
        let mut events = vec![(root.id.clone(), resume)];
        for other in engine.coordination.sharing_budget(&root, &given)? {
            if other.state == RunState::Paused && engine.coordination.may_steer(&other.id)? {
                let resume = Event::Resume { run: other.id.clone(), plan: None, budget: None, immediate: false };
                events.push((other.id, resume));
            }
        }
        if let Some(batch) = root.batch.as_ref().filter(|_| limits.shared != Budget::default()) {
            batches::set_shared_limits(engine, batch, &limits.shared)?;
        }
        engine.coordination.steer(events)?;
        engine.machine.committed().await?;
        engine.history.find_run(&root.id)
    }
}
