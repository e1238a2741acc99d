//! New runs: from a flow, from a past run's inputs, or from a past run's results.

use std::sync::Arc;

use turnwise_flow::{Code, Fault, Isolation, Json, Map, TriggerKind, Value, limits, trigger, words};
use turnwise_machine::{
    Event, Fork, fork_session, overlay, pins_from,
    record::{Batch, Origin, Pins, Plan, Run, RunRecord, StoredRun, Unit},
};
use turnwise_store::Store;

use super::{
    batches,
    budgets::given_limits,
    inputs::Inputs,
    preflight::{PlaceAndModel, check_plan, check_prices, check_targets, place_and_model},
    undoing::{changes_in_copy_of_fork, undo_before_fork},
};
use crate::{
    Engine, Handler,
    api::{ForkRun, Rehearsal, RunAgain, StartRuns},
    carry_over,
    clock::now,
    ids::random_id,
    library::Keep,
    scratch,
    work_tree::tracks_by_default,
};

/// Checks everything, and makes the runs without starting them.
pub(super) async fn prepare(engine: &Engine, request: StartRuns) -> Result<Vec<RunRecord>, Fault> {
    let PlaceAndModel { mut place, model } =
        place_and_model(engine, request.origin, request.caller, request.cwd).await?;
    place.session = place.caller.clone().filter(|_| request.in_session == Some(true));
    let mut plan = Arc::new(engine.library.plan(&request.target, Some(&place.cwd))?);
    engine.library.settle_queues(&mut plan, request.local == Some(true))?;
    let unit = root_unit(&plan, Plan::ROOT)?;
    if let Some(from) = request.from.as_ref().filter(|from| !unit.flow.steps.contains_key(*from)) {
        return Err(Fault::new("not-found", words!(requests.no_step, from)));
    }
    let wanted = Inputs::of(&plan, request.from.as_slice())?;
    let several = request.inputs.len() > 1;
    let check = |(index, given)| {
        let input = Json::Object(wanted.check_new(&unit.flow, given).map_err(|fault| match several {
            true => Fault::new(fault.code, words!(requests.in_batch, number = index + 1, why = fault.message)),
            false => fault,
        })?);
        limits::check_value(|| words!(values.input), &input).map(|()| Value::from(input))
    };
    let inputs: Vec<Value> = request.inputs.into_iter().enumerate().map(check).collect::<Result<_, Fault>>()?;
    let lifted = given_limits(None, request.lift.as_deref());
    let given = given_limits(request.budget, request.lift.as_deref());
    let all_limits = overlay(&unit.flow.budget, &given);
    let mut run = Run {
        flow: unit.label.clone(),
        origin: request.origin,
        start: request.from.into_iter().collect(),
        dry: request.rehearsal.is_some(),
        tells: place.caller.clone().filter(|_| request.tell_caller),
        ignores_window: request.now.filter(|now| *now),
        caching: request.caching,
        budget: if several { overlay(&unit.flow.budget, &lifted) } else { all_limits.clone() },
        place,
        ..Run::default()
    };
    run.tracks = tracks_by_default(&run, &plan);
    check_plan(engine, &run, &plan)?;
    if !run.dry {
        check_prices(engine, &all_limits, &plan, model.as_deref())?;
        check_targets(engine, &plan, &inputs, &run.place).await?;
    }
    let past = request.rehearsal.as_ref().and_then(|rehearsal| rehearsal.from_run.as_ref());
    let trigger = match (request.trigger, past) {
        (None, Some(past)) => engine.history.record(past)?.trigger.map(Value::into_json).transpose()?.map(Value::from),
        (None, None) if unit.flow.on.is_none() => None,
        (given, _) => Some(trigger::value(TriggerKind::Manual, now(), given.unwrap_or_default())?),
    };
    let pins =
        Arc::new(request.rehearsal.map(|rehearsal| pins(engine, rehearsal, unit)).transpose()?.unwrap_or_default());
    // In order, a large batch goes through the store's index of ids page by page.
    let mut ids: Vec<_> = inputs.iter().map(|_| random_id()).collect();
    ids.sort_unstable();
    let record = |(id, input)| RunRecord {
        run: with_time_and_folder(engine, Run { id, ..run.clone() }),
        plan: plan.clone(),
        input,
        output: None,
        pins: pins.clone(),
        trigger: trigger.clone(),
    };
    Ok(ids.into_iter().zip(inputs).map(record).collect())
}

/// Gives a new run its time and its folder.
fn with_time_and_folder(engine: &Engine, mut run: Run) -> Run {
    run.created_at = now();
    run.place.dir = engine.history.scratch_folder(&run.id);
    run
}

fn pins(engine: &Engine, rehearsal: Rehearsal, unit: &Unit) -> Result<Pins, Fault> {
    let given = rehearsal.pins.unwrap_or_default();
    if let Some(step) = given.keys().find(|step| unit.flow.owners_of(step).next().is_none()) {
        return Err(Fault::new("not-found", words!(requests.pin_without_step, step)));
    }
    let mut pins = rehearsal
        .from_run
        .map(|id| engine.history.stored(&id, Store::load))
        .transpose()?
        .map(|past| pins_from(&past.visits))
        .transpose()?
        .unwrap_or_default();
    // A past block is pinned as a whole, which would hide the pins that are given for its steps.
    for owner in given.keys().flat_map(|step| unit.flow.owners_of(step)) {
        pins.shift_remove(owner);
    }
    pins.extend(given);
    Ok(pins)
}

/// Which limits of the queue a new run waits for.
#[derive(Clone, Copy)]
pub(super) enum WaitsFor {
    /// Its flow's `queue` limit, and the setting `maxRuns`.
    AllLimits,
    /// Only its flow's limit: a person is waiting for the run.
    FlowLimit,
    Nothing,
}

/// Answers once they are on disk.
pub(super) async fn launch(engine: &Engine, runs: Vec<StoredRun>, waits: WaitsFor) -> Result<Vec<Run>, Fault> {
    let mut started = Vec::new();
    for run in runs.into_iter().map(Box::new) {
        let id = run.record.run.id.clone();
        engine.machine.apply(match waits {
            WaitsFor::AllLimits => Event::Start { run, immediate: false },
            WaitsFor::FlowLimit => Event::Start { run, immediate: true },
            WaitsFor::Nothing => Event::StartUnqueued(run),
        })?;
        started.extend(engine.machine.read(|machine| machine.run(&id).cloned()));
    }
    engine.machine.committed().await.map(|()| started)
}

pub(super) async fn launch_one(engine: &Engine, run: StoredRun, waits: WaitsFor) -> Result<Run, Fault> {
    Ok(launch(engine, vec![run], waits).await?.swap_remove(0))
}

/// A new run like a past one. It keeps that one's policy, and has its batch's limits to itself.
fn new_run_like(engine: &Engine, past: &RunRecord) -> Result<RunRecord, Fault> {
    if let Some((step, caller)) = past.run.block.as_ref().zip(past.run.parent.as_ref()) {
        return Err(Fault::new("invalid-request", words!(control.block_is_no_flow, step, run = caller.run)));
    }
    let budget = batches::all_limits(engine, &past.run)?;
    let Run { flow, origin, place, unit, dry, start, caching, .. } = past.run.clone();
    let origin = if matches!(origin, Origin::Session | Origin::Call | Origin::Trigger) { Origin::Page } else { origin };
    let mut run = with_time_and_folder(
        engine,
        Run { id: random_id(), flow, origin, place, unit, dry, budget, start, caching, ..Run::default() },
    );
    run.place.profile = engine.dsh.profile();
    let mut record = RunRecord { run, output: None, ..past.clone() };
    // The past run's copy is gone or serves other work, and what ran in a copy must not run in the workspace now.
    if record.run.place.copy.take().is_some() && !record.plan.unit(&record.run.unit).flow.isolate.is_on() {
        let isolated = record.plan.unit(&record.run.unit).changed(|flow| flow.isolate = Isolation::on());
        Arc::make_mut(&mut record.plan).units.insert(record.run.unit.clone(), isolated.into());
    }
    Ok(record)
}

/// Refuses to go on from a past run under a plan that needs an input which is neither that run's nor given.
fn add_inputs(record: &mut RunRecord, given: Map) -> Result<(), Fault> {
    let RunRecord { run, plan, input, .. } = record;
    let added = Inputs::of_run(run, plan)?.check_added(&plan.unit(&run.unit).flow, input, given)?;
    if !added.is_empty() {
        *input = Value::merge(&[input, &added.into()])?;
    }
    Ok(())
}

fn root_unit<'a>(plan: &'a Plan, key: &str) -> Result<&'a Unit, Fault> {
    plan.units.get(key).map(|unit| &**unit).ok_or_else(|| Fault::new("unknown-flow", words!(requests.flow_not_kept)))
}

impl Handler for StartRuns {
    async fn handle(self, engine: &Engine) -> Result<Vec<Run>, Fault> {
        let waits = if self.immediate == Some(true) { WaitsFor::Nothing } else { WaitsFor::AllLimits };
        let keyed = self.key.clone().filter(|_| self.rehearsal.is_none()).map(|key| (key, self.inputs.clone()));
        let shared = self.budget.clone().filter(|_| self.inputs.len() > 1).unwrap_or_default();
        let mut runs = prepare(engine, self).await?;
        let Some(first) = runs.first() else { return Ok(Vec::new()) };
        let key = keyed.map(|(key, inputs)| batches::start_key(key, &first.run.flow, inputs)).transpose()?;
        if runs.len() > 1 || key.is_some() {
            let batch = Batch { id: random_id(), size: runs.len(), budget: shared, ..Batch::default() };
            if let Some(earlier) = batches::open(engine, &batch, key.as_ref()).await? {
                return Ok(earlier);
            }
            for record in &mut runs {
                record.run.batch = Some(batch.id.clone());
            }
        }
        launch(engine, runs.into_iter().map(StoredRun::from).collect(), waits).await
    }
}

impl Handler for RunAgain {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        let mut record = new_run_like(engine, &engine.history.record(&self.id)?)?;
        let local = self.local == Some(true) || record.plan.is_local();
        engine.library.settle_queues(&mut record.plan, local)?;
        if self.dry == Some(true) {
            record.run.dry = true;
            record.pins = pins_from(&engine.history.stored(&self.id, Store::load)?.visits)?.into();
        }
        let place = &mut record.run.place;
        let sessions = [place.session.take(), place.earlier_session.take()];
        place.session = place.caller.clone().filter(|_| sessions.contains(&place.caller));
        // It is a new run, so it has the rights that a new run would get now.
        if engine.dsh.is_serving() {
            place.policy = place_and_model(engine, Origin::Page, place.caller.clone(), Some(place.cwd.clone()))
                .await?
                .place
                .policy;
        }
        record.run.tracks = tracks_by_default(&record.run, &record.plan);
        check_plan(engine, &record.run, &record.plan)?;
        add_inputs(&mut record, Map::new())?;
        let values: Vec<Value> = [&record.input].into_iter().chain(&record.trigger).cloned().collect();
        if values.iter().any(|value| value.as_small().is_none()) {
            engine.store.with(|store| store.keep_for(&record.run.id, &values, now()))?;
        }
        launch_one(engine, record.into(), WaitsFor::AllLimits).await
    }
}

impl Handler for ForkRun {
    async fn handle(self, engine: &Engine) -> Result<Run, Fault> {
        if let Some(dsh) = engine.coordination.dsh_of(&engine.history.find_run(&self.id)?) {
            return engine.peers.link_to(&dsh).await?.ask_engine(&self).await;
        }
        let past = engine.history.stored(&self.id, Store::load)?;
        let mut record = new_run_like(engine, &past.record)?;
        let run = &mut record.run;
        run.caching = self.caching.clone().or(run.caching.take());
        run.forked_from = Some(past.record.run.id.clone());
        run.only = (self.only == Some(true)).then(|| self.step.clone());
        if let Some(target) = &self.target {
            record.plan = Arc::new(engine.library.edited_plan(&past.record, &run.unit, target, Keep::StandIns)?);
            run.flow = record.plan.unit(&run.unit).label.clone();
        }
        engine.library.settle_queues(&mut record.plan, self.local == Some(true) || past.record.plan.is_local())?;
        if self.target.is_some() || self.inputs.is_some() {
            add_inputs(&mut record, self.inputs.unwrap_or_default())?;
        }
        if let Some(output) = &self.output {
            limits::check_value(|| words!(values.output), output)?;
        }
        record.run.tracks = tracks_by_default(&record.run, &record.plan);
        check_plan(engine, &record.run, &record.plan)?;
        let point = Fork { step: self.step, visit: self.visit, output: self.output };
        let undo = undo_before_fork(engine, &past, &point, self.files).await?;
        record.run.tracking = changes_in_copy_of_fork(engine, &past, &point, self.files).await?;
        // An edit that takes `isolate` away does not move the kept steps' files into the workspace.
        record.run.isolated = record.run.tracking.as_ref().map(|_| Box::default());
        let fork = turnwise_machine::fork(&past, record, point)?;
        let mut fork = carry_over::values(&engine.store, fork, &past.record.run.place.dir).await?;
        scratch::copy(past.record.run.place.dir.clone().into(), fork.record.run.place.dir.clone().into()).await?;
        if let Some(copy) = fork_session(&past, &fork)? {
            match engine.dsh.ask(copy).await {
                Ok(session) => fork.record.run.place.session = Some(session),
                // The past run's session has been deleted. A step that needs it says so.
                Err(fault) if fault.is(Code::NoSession) => {}
                Err(fault) => return Err(fault),
            }
        }
        let [past_owner, owner] = [&past, &fork].map(|run| run.record.run.place.owner());
        engine.work_tree.run(move |snapshots| snapshots.share(&past_owner, &owner)).await?;
        if let Some(undo) = undo {
            undo.carry_out(engine).await?;
        }
        launch_one(engine, fork, WaitsFor::FlowLimit).await
    }
}
