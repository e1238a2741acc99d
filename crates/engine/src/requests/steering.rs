//! Pausing, resuming, stopping and answering runs, whichever engine has them.

use turnwise_flow::{Budget, Fault, words};
use turnwise_machine::{
    Event, overlay,
    record::{Run, RunState, VisitRef},
};
use turnwise_store::{is_set_aside, is_unreadable};

use super::{
    batches,
    budgets::{Raised, divide_with_called_flows, given_limits},
    edits::Edit,
    preflight::{check_plan, check_prices},
    stopping::stop_hand_offs,
};
use crate::{
    Engine, Handler,
    api::{AnswerCheckpoint, InterruptRun, PauseRun, ResumeRun, StopRun},
    clock::now,
    protocol::Method,
};

/// Applies the event here, or has the run's owner serve the request. Answers with the run once that is on disk.
pub(super) async fn steer_run<M: Method<Reply = Run>>(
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

impl Handler for PauseRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let pause = |root: &Run| Ok(Event::Pause { run: root.id.clone(), reason: paused_by_person() });
        steer_run(engine, &engine.history.find_run(&self.id)?, &self, pause).await
    }
}

impl Handler for InterruptRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let interrupt = |root: &Run| Ok(Event::Interrupt { run: root.id.clone(), reason: paused_by_person() });
        steer_run(engine, &engine.history.find_run(&self.id)?, &self, interrupt).await
    }
}

fn paused_by_person() -> Fault {
    Fault::new("paused", words!(requests.paused))
}

impl Handler for StopRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let run = engine.history.find_run(&self.id)?;
        // Taking a run up cancels the jobs that an earlier Stop could not reach.
        if run.state.is_over() && run.jobs.is_none() {
            return Ok(run);
        }
        // Any other run is stopped by its owner, which may be holding the store.
        if run.parent.is_none() && is_set_aside(&run) && engine.history.stop_set_aside(&run.id)? {
            return engine.history.find_run(&run.id);
        }
        let stopped_at = now();
        match steer_run(engine, &run, &self, |_| Ok(Event::Stop { run: run.id.clone() })).await {
            // Trying to load it has only now set it aside.
            Err(fault) if is_unreadable(&fault) && engine.history.stop_set_aside(&run.id)? => {
                engine.history.find_run(&run.id)
            }
            Ok(stopped) => stop_hand_offs(engine, &run.id, stopped_at).await.map(|()| stopped),
            Err(fault) => Err(fault),
        }
    }
}

impl Handler for AnswerCheckpoint {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let run = engine.history.find_run(&self.id)?;
        let values = self.values.clone().unwrap_or_default();
        let visit = engine.store.with(|store| store.visit(&run.id, self.visit))?;
        if let Some(repeated) = visit.and_then(|visit| visit.compare_answer(self.approve, &values)) {
            return repeated.map(|()| run);
        }
        engine.coordination.keep_for_terminal(&engine.history.root_of(run.clone())?)?;
        let answer = |root: &Run| {
            check_plan(engine, root, &engine.history.record(&root.id)?.plan)?;
            let checkpoint = VisitRef { run: run.id.clone(), visit: self.visit };
            Ok(Event::Answer { checkpoint, approve: self.approve, values })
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
        let mut edit = Edit::of(engine, &asked, self.target.as_ref(), !root.state.is_active())?;
        edit.give(engine, &asked, self.inputs.unwrap_or_default())?;
        edit.settle_queues(engine, self.local)?;
        check_plan(engine, &root, &edit.plan)?;
        let given = given_limits(self.budget, self.lift.as_deref());
        check_prices(engine, &overlay(&batches::all_limits(engine, &root)?, &given), &edit.plan, None)?;
        let Raised { called, rest } = divide_with_called_flows(engine, &root, &asked, &given)?;
        for (key, limits) in called {
            edit.change_flow(&key, |flow| flow.budget = overlay(&flow.budget, &limits));
        }
        let limits = batches::divide(engine, &root, &rest)?;
        let mut others = Vec::new();
        for other in engine.coordination.sharing_budget(&root, &rest)? {
            if other.state == RunState::Paused && engine.coordination.may_steer(&other.id)? {
                let resume = Event::Resume { run: other.id.clone(), plan: None, budget: None, immediate: false };
                others.push((other.id, resume));
            }
        }
        if let Some(batch) = root.batch.as_ref().filter(|_| limits.shared != Budget::default()) {
            batches::set_shared_limits(engine, batch, &limits.shared)?;
        }
        // A sub-run that has succeeded has nothing of its own to go on with.
        let has_succeeded = asked.state == RunState::Done && asked.failed_items.is_none();
        let run = if has_succeeded { root.id } else { asked.id };
        let resume = Event::Resume { run, plan: edit.new_plan(), budget: Some(limits.own), immediate: !self.queued };
        edit.apply(engine, resume, others).await
    }
}
