//! Giving a run an edited flow, and the inputs that this newly needs.

use std::sync::Arc;

use serde_json::json;
use turnwise_flow::{Fault, Flow, Json, Map, words};
use turnwise_machine::{
    Event, RunId, overlay,
    record::{Origin, Plan, Run, RunRecord, Unit},
};

use super::{
    batches,
    inputs::Inputs,
    preflight::{check_plan, check_prices},
    sessions::{pass_over_session_flow, session_source},
};
use crate::{
    Engine, Handler,
    api::{EditRun, ListNewInputs, Target, Values},
    library::Keep,
    work_tree,
};

/// What a request changes in a run and its sub-runs.
pub(super) struct Edit {
    /// The outermost run, as it is before the edit.
    pub root: RunRecord,
    /// That run's own plan, if nothing has changed it.
    pub plan: Arc<Plan>,
    inputs: Map,
    /// The outermost run was given a flow other than its session's.
    replaces_root: bool,
}

impl Edit {
    /// With no `target`, and if `with_session_flow`, a session's run takes that session's flow as it is now.
    pub fn of(engine: &Engine, asked: &Run, target: Option<&Target>, with_session_flow: bool) -> Result<Self, Fault> {
        if let (Some(step), Some(caller), Some(_)) = (&asked.block, &asked.parent, target) {
            return Err(Fault::new("invalid-request", words!(edits.block_has_no_flow, step, run = caller.run)));
        }
        // An edit builds on the one before it, and the store keeps one revision a commit.
        engine.commits.flush()?;
        let root = engine.history.record(&engine.history.root_of(asked.clone())?.id)?;
        let Run { id, unit, place, origin, .. } = &root.run;
        let edited = |key, target, keep| engine.library.edited_plan(&root, key, target, keep).map(Arc::new);
        let session = place.session.as_ref().filter(|_| *origin == Origin::Session && with_session_flow);
        let source = session.map(|session| session_source(engine, session, id)).transpose()?.flatten();
        let plan = match (target, &source.map(Target::Source)) {
            (Some(target), _) => edited(&asked.unit, target, Keep::StandIns)?,
            (None, Some(source)) => edited(unit, source, Keep::All)?,
            (None, None) => root.plan.clone(),
        };
        if !plan.units.contains_key(&asked.unit) && target.is_some() {
            return Err(Fault::new("nothing-to-resume", words!(edits.left_behind, run = asked.id)));
        }
        Ok(Self { replaces_root: target.is_some() && asked.parent.is_none(), plan, inputs: Map::new(), root })
    }

    /// `None` if the run goes on under the plan that it has.
    pub fn new_plan(&self) -> Option<Arc<Plan>> {
        (!Arc::ptr_eq(&self.plan, &self.root.plan)).then(|| self.plan.clone())
    }

    /// Takes the given inputs, and refuses the edit if one that it needs is still lacking.
    pub fn give(&mut self, engine: &Engine, asked: &Run, mut given: Map) -> Result<(), Fault> {
        if given.is_empty() && self.new_plan().is_none() {
            return Ok(());
        }
        if asked.parent.is_some() && self.plan.units.contains_key(&asked.unit) {
            let wanted = Inputs::of_run(asked, &self.plan)?;
            let past = engine.history.record(&asked.id)?.input;
            let added = wanted.check_added(&self.plan.unit(&asked.unit).flow, &past, std::mem::take(&mut given))?;
            // Its caller does not pass them, and the other runs of its flow need them too.
            for (name, value) in added {
                let mut schema = wanted.schema(&name).and_then(Json::as_object).cloned().unwrap_or_default();
                schema.insert("default".into(), value);
                self.change_flow(&asked.unit, |flow| {
                    flow.inputs.insert(name, json!(schema));
                });
            }
        }
        let RunRecord { run, input, .. } = &self.root;
        self.inputs = Inputs::of_run(run, &self.plan)?.check_added(&self.plan.unit(&run.unit).flow, input, given)?;
        Ok(())
    }

    /// A run whose commands are kept on this machine stays so, whatever flow it is given.
    pub fn settle_queues(&mut self, engine: &Engine, local: Option<bool>) -> Result<(), Fault> {
        engine.library.settle_queues(&mut self.plan, local == Some(true) || self.root.plan.is_local())
    }

    pub fn change_flow(&mut self, key: &str, change: impl FnOnce(&mut Flow)) {
        if let Some(unit) = Arc::make_mut(&mut self.plan).units.get_mut(key) {
            *unit = Arc::new(Unit::changed(unit, change));
        }
    }

    /// Applies the event that brings the edit, then the inputs, then the events for other runs.
    pub async fn apply(self, engine: &Engine, event: Event, others: Vec<(RunId, Event)>) -> Result<Run, Fault> {
        let starts_tracking = !self.root.run.tracks
            && self.new_plan().is_some_and(|plan| work_tree::tracks_by_default(&self.root.run, &plan));
        let Run { id, place, origin, .. } = self.root.run;
        let mut events = vec![(id.clone(), event)];
        if starts_tracking {
            events.push((id.clone(), Event::Track { run: id.clone() }));
        }
        if !self.inputs.is_empty() {
            events.push((id.clone(), Event::AddInputs { run: id.clone(), inputs: self.inputs.into() }));
        }
        events.extend(others);
        engine.coordination.steer(events)?;
        if let Some(session) = place.session.filter(|_| self.replaces_root && origin == Origin::Session) {
            pass_over_session_flow(engine, &session, &id)?;
        }
        engine.machine.committed().await?;
        engine.history.find_run(&id)
    }
}

impl Handler for EditRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let asked = engine.history.find_run(&self.id)?;
        let root = engine.history.root_of(asked.clone())?;
        engine.coordination.keep_for_terminal(&root)?;
        if let Some(reply) = engine.coordination.forward(&root.id, &self).await? {
            return Ok(reply);
        }
        let mut edit = Edit::of(engine, &asked, self.target.as_ref(), true)?;
        edit.give(engine, &asked, self.inputs.unwrap_or_default())?;
        edit.settle_queues(engine, self.local)?;
        check_plan(engine, &root, &edit.plan)?;
        let limits = overlay(&batches::all_limits(engine, &root)?, &edit.plan.unit(&root.unit).flow.budget);
        check_prices(engine, &limits, &edit.plan, None)?;
        let event = Event::Edit { run: root.id, plan: edit.plan.clone() };
        edit.apply(engine, event, Vec::new()).await
    }
}

impl Handler for ListNewInputs {
    async fn handle(self, engine: &Engine) -> Result<Values, Fault> {
        let asked = engine.history.find_run(&self.id)?;
        let edit = Edit::of(engine, &asked, self.target.as_ref(), asked.parent.is_none())?;
        let Some(plan) = edit.new_plan() else { return Ok(Values::new()) };
        let past = engine.history.record(&asked.id)?;
        Ok(Inputs::of_run(&asked, &plan)?.new_since(&Inputs::of_run(&asked, &past.plan)?, &past.input))
    }
}
