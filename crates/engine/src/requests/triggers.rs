//! Arming, disarming and showing triggers. These only write to the store; whichever engine fires them reads it there.

use std::path::Path;

use turnwise_flow::{
    Code, Fault, Json, On, Reference, TriggerKind, Value,
    schedule::{Schedule, zone_of},
    words,
};
use turnwise_machine::record::{Origin, Plan, Run, RunRecord, Workplace};
use turnwise_store::{Armed, Store};

use super::{
    preflight::{check_prices, check_secrets, place_and_model},
    starting::prepare,
};
use crate::{
    Engine, Handler, Topic,
    api::{
        DescribeSchedule, DisableTrigger, EnableTrigger, FireTrigger, Firing, GetRunTrigger, GetTrigger,
        GetTriggerPlace, ListTriggers, Rehearsal, ScheduleView, StartRuns, Target, TriggerDetails, TriggerList,
        TriggerState, TriggerView,
    },
    clock::now,
    jobs::queues,
    triggers::{self, Event, Ledger, Listing, not_armed},
    work_tree::tracks_by_default,
};

const TIMES_SHOWN: usize = 5;
const FIRINGS_SHOWN: u32 = 100;

impl Handler for DescribeSchedule {
    async fn handle(self, _: &Engine) -> Result<ScheduleView, Fault> {
        let now = now();
        let schedule = Schedule::of(&self.on, now)?;
        Ok(ScheduleView {
            words: schedule.as_ref().map(Schedule::words),
            timezone: zone_of(&self.on)?.iana_name().map(str::to_owned),
            next: schedule.iter().flat_map(|schedule| schedule.times_after(now)).take(TIMES_SHOWN).collect(),
        })
    }
}

fn view(store: &Store, armed: Armed) -> Result<TriggerView, Fault> {
    // A schedule that cannot be read here pauses its trigger when it is due, and must not hide the others.
    let schedule = Schedule::of(&armed.on, armed.armed_at).ok().flatten();
    let next = std::iter::successors(armed.next_at, |time| schedule.as_ref()?.after(*time));
    Ok(TriggerView {
        next: next.take(TIMES_SHOWN).collect(),
        schedule: schedule.as_ref().map(Schedule::words),
        last: store.firings(&armed.id, 1)?.pop(),
        id: armed.id,
        flow: armed.run.flow,
        state: armed.state,
        reason: armed.reason,
        on: armed.on,
        cwd: armed.run.place.cwd,
        policy: armed.run.place.policy,
        budget: armed.run.budget,
        inputs: armed.input,
        armed_at: armed.armed_at,
    })
}

impl Handler for ListTriggers {
    const TOPICS: &[Topic] = &[Topic::Triggers];

    async fn handle(self, engine: &Engine) -> Result<TriggerList, Fault> {
        let all = |store: &Store| store.all_armed()?.into_iter().map(|armed| view(store, armed)).collect();
        let triggers: Result<_, Fault> = engine.store.with(all);
        Ok(TriggerList {
            triggers: triggers?,
            has_engine: triggers::has_engine(&engine.peers),
            listening: triggers::listening(&engine.peers),
        })
    }
}

impl Handler for GetTrigger {
    const TOPICS: &[Topic] = &[Topic::Triggers, Topic::Runs, Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<TriggerDetails, Fault> {
        let Some(armed) = engine.store.with(|store| store.armed(&self.id))? else {
            return Ok(TriggerDetails::default());
        };
        Ok(TriggerDetails {
            outdated: armed.state != TriggerState::Off && is_outdated(engine, &armed)?,
            firings: engine.store.with(|store| store.firings(&self.id, self.limit.unwrap_or(FIRINGS_SHOWN)))?,
            trigger: Some(engine.store.with(|store| view(store, armed))?),
        })
    }
}

/// Whether the armed copy is neither the published flow nor its newest draft. A flow that is gone or broken by now is
/// not the one that was armed either.
fn is_outdated(engine: &Engine, armed: &Armed) -> Result<bool, Fault> {
    let flows = |plan: &Plan| plan.units.values().map(|unit| serde_json::json!(unit.written())).collect::<Vec<_>>();
    let fixed = engine.store.with(|store| store.armed_plan(armed))?;
    let cwd = Some(armed.run.place.cwd.as_str());
    let is_armed = |reference: String| {
        engine.library.plan(&Target::Reference(reference), cwd).is_ok_and(|current| flows(&current) == flows(&fixed))
    };
    let newest = || engine.library.load(&armed.id, None, cwd).map(|view| format!("{}@{}", armed.id, view.entry.latest));
    Ok(!is_armed(armed.id.clone()) && !newest().is_ok_and(is_armed))
}

impl Handler for GetTriggerPlace {
    async fn handle(self, engine: &Engine) -> Result<Workplace, Fault> {
        let place = place_and_model(engine, Origin::Cli, None, self.cwd).await?.place;
        let folder = Path::new(&place.cwd);
        if !folder.is_absolute() || !folder.is_dir() {
            return Err(Fault::new("no-folder", words!(arming.no_folder, folder = place.cwd)));
        }
        Ok(Workplace { cwd: place.cwd, policy: place.policy, ..Workplace::default() })
    }
}

impl Handler for GetRunTrigger {
    async fn handle(self, engine: &Engine) -> Result<Option<Json>, Fault> {
        engine.history.record(&self.id)?.trigger.map(Value::into_json).transpose()
    }
}

impl EnableTrigger {
    /// What each run is to begin as. It passes the checks of a start, but for those that need a DSH at this moment.
    async fn first_run(&self, engine: &Engine) -> Result<RunRecord, Fault> {
        let start = StartRuns {
            target: Target::Reference(self.id.clone()),
            inputs: vec![self.inputs.clone().unwrap_or_default()],
            origin: Origin::Cli,
            cwd: self.cwd.clone(),
            budget: self.budget.clone(),
            lift: self.lift.clone(),
            rehearsal: Some(Rehearsal::default()),
            local: self.local,
            ..StartRuns::default()
        };
        let mut record = prepare(engine, start).await?.swap_remove(0);
        record.plan.units.values().try_for_each(|unit| check_secrets(unit))?;
        queues::check_plan(&record.plan, record.run.place.policy.as_ref())?;
        check_prices(engine, &record.run.budget, &record.plan, None)?;
        record.run = Run { origin: Origin::Trigger, dry: false, ..record.run };
        record.run.tracks = tracks_by_default(&record.run, &record.plan);
        record.run.place.profile = None;
        Ok(record)
    }
}

/// With the name of this computer's zone, so that engines with different ones agree.
fn with_fixed_zone(mut on: On) -> Result<On, Fault> {
    if on.schedule.is_some() {
        on.timezone = zone_of(&on)?.iana_name().map(str::to_owned);
    }
    Ok(on)
}

impl Handler for EnableTrigger {
    async fn handle(self, engine: &Engine) -> Result<TriggerView, Fault> {
        let Reference { id, .. } = self.id.parse()?;
        let RunRecord { run, plan, input, .. } = self.first_run(engine).await?;
        if let Some(seen) = self.revision
            && engine.library.load(&id, Some("latest"), Some(&run.place.cwd))?.revision != seen
        {
            return Err(Fault::new(Code::Conflict, words!(arming.changed_since, id)));
        }
        let on = plan.unit(Plan::ROOT).flow.on.clone();
        let on = with_fixed_zone(on.ok_or_else(|| Fault::new("no-trigger", words!(arming.has_no_on, id)))?)?;
        let present = match &on.files {
            Some(pattern) => Listing::of(&run.place.cwd, pattern).await?,
            None => Listing::default(),
        };
        let wanted = Armed { id, on, run, input: input.into_json()?, ..Armed::default() };
        change(engine, |ledger| view(ledger.store, ledger.arm(wanted, &plan, &present)?))
    }
}

impl Handler for DisableTrigger {
    async fn handle(self, engine: &Engine) -> Result<TriggerView, Fault> {
        change(engine, |ledger| view(ledger.store, ledger.disarm(&self.id)?))
    }
}

impl Handler for FireTrigger {
    async fn handle(self, engine: &Engine) -> Result<Firing, Fault> {
        let event = Event::new(TriggerKind::Manual, now(), self.trigger.unwrap_or_default())?;
        change(engine, |ledger| {
            let mut armed = ledger.store.armed(&self.id)?.ok_or_else(|| not_armed(&self.id))?;
            match armed.state {
                TriggerState::On => ledger.fire(&mut armed, event),
                _ => Err(armed.reason.unwrap_or_else(|| not_armed(&self.id))),
            }
        })
    }
}

fn change<T>(engine: &Engine, work: impl FnOnce(&Ledger) -> Result<T, Fault>) -> Result<T, Fault> {
    let result = engine.store.with(|store| store.atomically(|store| work(&Ledger::new(store, &engine.home, now()))))?;
    engine.topics.announce(Topic::Triggers);
    engine.topics.announce(Topic::Runs);
    Ok(result)
}
