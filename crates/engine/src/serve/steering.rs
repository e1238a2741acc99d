//! Pausing, resuming, stopping and answering runs, whichever engine has them.

use std::sync::Arc;

use turnwise_flow::{Fault, file};
use turnwise_machine::{
    Event, overlay,
    record::{Origin, Plan, Run, RunState, VisitRef},
};

use crate::{
    Engine, Handler,
    api::{AnswerCheckpoint, PauseRun, ResumeRun, StopRun, Target},
    protocol::Method,
};

impl Engine {
    /// Applies the event here, or has the run's owner serve the request. Answers with the run once that is on disk.
    async fn steer_run<M: Method<Reply = Run>>(
        &self,
        run: &Run,
        request: &M,
        event: impl FnOnce(&Run) -> Result<Event, Fault>,
    ) -> Result<Run, Fault> {
        let root = self.root_of(run.clone())?;
        if let Some(reply) = self.forward(&root.id, request).await? {
            return Ok(reply);
        }
        self.steer(vec![(root.id.clone(), event(&root)?)])?;
        self.committed().await?;
        self.find_run(&run.id)
    }

    /// The other runs of its batch that a new budget is for.
    pub fn sharing_budget(&self, run: &Run) -> Result<Vec<Run>, Fault> {
        let out_of_budget = |run: &Run| {
            run.state == RunState::Paused && run.reason.as_ref().is_some_and(|reason| reason.code == "budget")
        };
        let mut others = run.batch.as_ref().map_or(Ok(Vec::new()), |batch| self.store(|store| store.batch(batch)))?;
        others.retain(|other| other.id != run.id && (other.state.is_active() || out_of_budget(other)));
        Ok(others)
    }

    /// The plan under which a run goes on: its own, or an edited one.
    fn next_plan(&self, run: &Run, target: Option<&Target>) -> Result<(Arc<Plan>, bool), Fault> {
        let current = self.record(&run.id)?.plan;
        if let Some(target) = target {
            let mut plan = self.plan(target, &run.place.cwd)?;
            // A run that was made from a sub-run knows its flow under that one's key.
            if let Some(root) = plan.units.get(Plan::ROOT).cloned() {
                plan.units.insert(run.unit.clone(), root);
            }
            return Ok((Arc::new(plan), true));
        }
        let edited = match &run.place.session {
            Some(session) if run.origin == Origin::Session => self.session_source(session, &run.id)?,
            _ => None,
        };
        let Some(source) = edited else { return Ok((current, false)) };
        let mut plan = self.plan(&Target::Source(source), &run.place.cwd)?;
        // It keeps the versions of the flows that it was calling already.
        plan.units.extend(
            current.units.iter().filter(|(key, _)| *key != Plan::ROOT).map(|(key, unit)| (key.clone(), unit.clone())),
        );
        Ok((Arc::new(plan), true))
    }
}

impl Handler for PauseRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let reason = Fault::new("paused", "A person paused the run.");
        engine
            .steer_run(&engine.find_run(&self.id)?, &self, |root| Ok(Event::Pause { run: root.id.clone(), reason }))
            .await
    }
}

impl Handler for StopRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let run = engine.find_run(&self.id)?;
        if run.state.is_over() {
            return Ok(run);
        }
        engine.steer_run(&run, &self, |_| Ok(Event::Stop { run: run.id.clone() })).await
    }
}

impl Handler for AnswerCheckpoint {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let run = engine.find_run(&self.id)?;
        let answered =
            engine.store(|store| store.visit(&run.id, self.visit))?.filter(|record| record.visit.kind == "checkpoint");
        if answered.is_some_and(|record| record.visit.decision == Some(self.approve)) {
            return Ok(run);
        }
        let answer = |root: &Run| {
            engine.check_plan(root, &engine.record(&root.id)?.plan)?;
            let checkpoint = VisitRef { run: run.id.clone(), visit: self.visit };
            Ok(Event::Answer { checkpoint, approve: self.approve, values: self.values.clone().unwrap_or_default() })
        };
        engine.steer_run(&run, &self, answer).await
    }
}

impl Handler for ResumeRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let asked = engine.find_run(&self.id)?;
        let root = engine.root_of(asked.clone())?;
        if let Some(reply) = engine.forward(&root.id, &self).await? {
            return Ok(reply);
        }
        let (plan, edited) = engine.next_plan(&root, self.target.as_ref().filter(|_| asked.parent.is_none()))?;
        engine.check_plan(&root, &plan)?;
        if edited {
            let visits = engine.visits_since(&root.id, 0)?.visits;
            let finished = visits.iter().filter(|view| view.visit.port.is_some()).map(|view| &view.visit.step);
            file::check_ids_kept(&engine.unit_of(&root.id)?.flow, &plan.unit(&root.unit).flow, &finished.collect())?;
        }
        engine.check_prices(&overlay(&root.budget, &self.budget.clone().unwrap_or_default()), &plan, None)?;
        let resume = |run: &Run, plan, immediate| {
            (run.id.clone(), Event::Resume { run: run.id.clone(), plan, budget: self.budget.clone(), immediate })
        };
        let mut events = vec![resume(&root, edited.then_some(plan), !self.queued)];
        if self.budget.is_some() {
            events.extend(engine.sharing_budget(&root)?.iter().map(|run| resume(run, None, false)));
        }
        engine.steer(events)?;
        engine.committed().await?;
        engine.find_run(&root.id)
    }
}
