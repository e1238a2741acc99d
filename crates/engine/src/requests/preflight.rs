//! What is settled and checked before a run starts, so that it does not fail halfway for a reason known at once.

use std::collections::BTreeSet;

use turnwise_flow::{Action, Budget, Fault, Lanes, Route, Scope, Step, Test, Value, template, words};
use turnwise_machine::{
    SessionId,
    record::{Origin, Place, Plan, Run, Unit},
};

use crate::{Engine, api::GetDefaults, coordination::takes_dsh, dsh::needs_dsh, jobs::queues, work_tree};

/// Where a run works, and the model that its steps inherit there.
pub(super) struct PlaceAndModel {
    pub place: Place,
    pub model: Option<String>,
}

pub(super) async fn place_and_model(
    engine: &Engine,
    origin: Origin,
    caller: Option<SessionId>,
    cwd: Option<String>,
) -> Result<PlaceAndModel, Fault> {
    let place = Place { profile: engine.dsh.profile(), ..Place::default() };
    if let Some(caller) = caller {
        let info = engine.dsh.describe(&caller).await?;
        let place = Place { caller: Some(caller), cwd: info.cwd, policy: Some(info.policy), ..place };
        return Ok(PlaceAndModel { place, model: info.model });
    }
    // Only a person at a terminal runs commands outside a sandbox policy.
    if engine.dsh.is_attached() && (engine.dsh.is_serving() || origin != Origin::Cli) {
        let defaults = engine.dsh.ask(GetDefaults { cwd }).await?;
        return Ok(PlaceAndModel {
            place: Place { cwd: defaults.cwd, policy: Some(defaults.policy), ..place },
            model: defaults.model,
        });
    }
    let here = || std::env::current_dir().map(|here| here.display().to_string()).unwrap_or_default();
    Ok(PlaceAndModel { place: Place { cwd: cwd.unwrap_or_else(here), ..place }, model: None })
}

/// Refuses what this engine cannot or may not run.
pub(super) fn check_plan(engine: &Engine, run: &Run, plan: &Plan) -> Result<(), Fault> {
    if !run.dry {
        plan.units.values().try_for_each(|unit| check_secrets(unit))?;
        queues::check_plan(plan, run.place.policy.as_ref())?;
        work_tree::policy::check_plan(plan, run.place.policy.as_ref())?;
    }
    plan.check_caches()?;
    if takes_dsh(run, plan) && !engine.dsh.is_attached() && !engine.dsh.is_yet_to_come() {
        Err(needs_dsh())
    } else {
        Ok(())
    }
}

pub(super) fn check_prices(
    engine: &Engine,
    budget: &Budget,
    plan: &Plan,
    inherited: Option<&str>,
) -> Result<(), Fault> {
    if budget.cost.is_none() {
        return Ok(());
    }
    let switches = plan.actions().any(|action| matches!(action, Action::Model(_)));
    let steps = plan.units.values().flat_map(|unit| unit.flow.all_steps());
    let models =
        steps.flat_map(|(_, step)| models_of(step)).filter_map(|model| model.or(inherited.filter(|_| !switches)));
    // One that comes from a value is checked when it is about to be used.
    let mut known = models.filter(|model| !model.contains('{')).filter_map(|model| Route::parse(model, None).ok());
    engine.machine.read(|machine| known.try_for_each(|route| machine.settings().require_price(&route.name())))
}

/// Every `send` and `wait` whose target is known from the inputs must have one, or a `send` that creates it.
pub(super) async fn check_targets(engine: &Engine, plan: &Plan, inputs: &[Value], place: &Place) -> Result<(), Fault> {
    let mut named = BTreeSet::new();
    let mut created = BTreeSet::new();
    for (key, unit) in &plan.units {
        let unknown = [Value::default()];
        let inputs = if key == Plan::ROOT { inputs } else { &unknown };
        for (_, step) in unit.flow.all_steps() {
            let (written, names) = match &step.action {
                Action::Send(send) => (&send.to, if send.create { &mut created } else { &mut named }),
                Action::Wait(wait) => (&wait.target, &mut named),
                _ => continue,
            };
            let fill =
                |input: &Value| template::strict(written, &Scope { input: input.clone(), ..Scope::default() }).ok();
            if template::reads_only_input(written) {
                names.extend(inputs.iter().filter_map(fill).map(|name| name.trim().to_owned()));
            } else if matches!(&step.action, Action::Send(send) if send.create) {
                // It may create any name.
                return Ok(());
            }
        }
    }
    for name in named.difference(&created).filter(|name| !name.is_empty()) {
        engine.fleets.require_target(name, &place.cwd).await?;
    }
    Ok(())
}

pub(super) fn check_secrets(unit: &Unit) -> Result<(), Fault> {
    let names = if unit.secrets { Vec::new() } else { unit.flow.secrets() };
    if names.is_empty() {
        return Ok(());
    }
    let flow = unit.label.shown();
    let names = names.join(", ");
    let message = words!(requests.secrets_not_allowed, flow, names);
    Err(Fault::new("secrets-not-allowed", message))
}

/// The models that a step may call. `None` is the inherited one.
fn models_of(step: &Step) -> Vec<Option<&str>> {
    let mut models = match &step.action {
        Action::Prompt(prompt) => vec![prompt.model.as_deref()],
        Action::Agent(agent) => vec![agent.model.as_deref()],
        Action::Model(model) => vec![Some(model.model.as_str())],
        Action::Fanout(fanout) => match &fanout.lanes {
            Lanes::List(lanes) => lanes.iter().map(|lane| lane.model.as_deref()).collect(),
            Lanes::Count(_) => vec![None],
        },
        other => Vec::from_iter(
            other
                .condition()
                .filter(|condition| matches!(condition.test, Test::Judge(_)))
                .map(|judge| judge.model.as_deref()),
        ),
    };
    models.extend(step.fallback.iter().map(|model| Some(model.as_str())));
    models
}
