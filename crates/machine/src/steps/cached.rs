//! Which visits are cached, and what their results depend on.

use std::collections::BTreeMap;

use serde_json::json;
use turnwise_flow::{Action, Context, Fault, Flow, Json, Step, StepKind, Value, words};

use super::{behaviour, site::Site, step_of};
use crate::{
    Millis, VisitId,
    cache::{CacheQuery, Writes},
    history::{Ledger, Path},
    kanban,
    record::{Caching, HandedDown, Plan},
};

/// Why a visit is cached.
#[derive(Clone, Copy)]
pub(crate) enum CacheSource {
    /// The step of this visit, which is the visit itself or its group, says `cache`.
    Step(VisitId),
    HandedDown(HandedDown),
    /// Its run caches every model step.
    Run,
}

impl CacheSource {
    pub fn of(id: VisitId, step: &Step, ledger: &Ledger) -> Option<Self> {
        if step.cache.is_on() && behaviour(&step.action).group().is_none() {
            return Some(Self::Step(id));
        }
        let parent = ledger.visit(id).parent;
        let caches_lanes = |group: &VisitId| step_of(&ledger.unit, ledger, *group).is_some_and(|it| it.cache.is_on());
        if let Some(group) = parent.filter(caches_lanes) {
            return Some(Self::Step(group));
        }
        let is_agent = matches!(step.action, Action::Agent(_));
        let is_bare_judge = is_judge(&step.action) && !step.action.takes_session();
        match handed_down(id, ledger) {
            Some(terms) if is_agent || matches!(step.action, Action::Fetch(_)) => Some(Self::HandedDown(terms)),
            _ => ((is_agent || is_bare_judge) && ledger.run().caching.as_ref()?.models).then_some(Self::Run),
        }
    }

    pub fn ttl(self, ledger: &Ledger) -> Option<Millis> {
        match self {
            Self::Step(id) => {
                let step = step_of(&ledger.unit, ledger, id)?;
                ledger.visit(id).amount(step.cache.ttl()).map(|span| span.millis)
            }
            Self::HandedDown(terms) => terms.ttl,
            Self::Run => None,
        }
    }
}

/// The `cache` that the visit, or a step around it, has left to the steps inside.
fn handed_down(id: VisitId, ledger: &Ledger) -> Option<HandedDown> {
    let of_visit = ledger.enclosing(id).find_map(|visit| visit.cache.as_ref()?.handed_down);
    of_visit.or(ledger.run().caching.as_ref().and_then(|caching| caching.handed_down))
}

/// How the visit's sub-run uses the cache.
pub(crate) fn caching_inside(id: VisitId, ledger: &Ledger, path: &Path) -> Option<Caching> {
    let mut caching = ledger.run().caching.clone().unwrap_or_default();
    caching.handed_down = handed_down(id, ledger);
    if caching.models {
        *caching.sample.get_or_insert_default() += &position(id, ledger, path);
    }
    (caching != Caching::default()).then_some(caching)
}

/// Its step, its round and its item. A flow that did not ask for a cache may count on a new answer for each.
fn position(id: VisitId, ledger: &Ledger, path: &Path) -> String {
    let outermost = ledger.outermost(id);
    let indexes: Vec<usize> = ledger.enclosing(id).filter_map(|visit| visit.index).collect();
    format!("/{}#{}{indexes:?}", outermost.step, path.tally(ledger, outermost.id).turns())
}

/// Whether the steps inside it are better cached one by one. Files are then read and written as ever, which costs
/// little, so each request holds exactly what its result depends on and there is nothing to replay.
pub(crate) fn hands_down(step: &Step, plan: &Plan) -> bool {
    let reaches = |test: fn(&Action) -> bool| plan.reaches(&step.action, test);

    reaches(|action| matches!(action, Action::Read(_) | Action::Write(_)))
        && !reaches(Action::uses_any_file)
        && !reaches(is_judge)
}

fn is_judge(action: &Action) -> bool {
    action.condition().is_some() && action.needs_host()
}

/// All that the visit's result depends on. The run adds where its files are.
pub(crate) fn cache_query(source: CacheSource, site: &mut Site) -> Result<CacheQuery, Fault> {
    let (step, scope) = (site.step, site.scope());
    let plan = site.ledger.record.plan.clone();
    let unit = site.ledger.unit.clone();
    let reaches = |test: fn(&Action) -> bool| plan.reaches(&step.action, test);
    let reviews = reaches(|action| matches!(action, Action::Agent(agent) if agent.verdict));
    if reviews && kanban::given_ticket(&kanban::tickets_in(&scope.input)?).is_some() {
        return Err(Fault::new("not-cached", words!(cache.reads_ticket)));
    }

    let alone = step.as_bare_flow(&unit.flow);
    let called = called_flows(&alone, &plan);
    let mut steps = [&alone].into_iter().chain(called.values()).flat_map(Flow::all_steps);
    if steps.any(|(_, step)| step.action.runs_on_worker() && !step.as_bare_flow(&unit.flow).secrets().is_empty()) {
        return Err(Fault::new("not-cached", words!(queues.secrets_of_worker)));
    }
    let (request, values) = match behaviour(&step.action).describe(site)? {
        Some(resolved) => (json!(resolved), Default::default()),
        None => {
            let unit_of = |key: &String| plan.unit(key);
            let flows = called.iter().map(|(key, flow)| json!([key, flow, unit_of(key).folder, unit_of(key).secrets]));
            let of_run = called.values().map(|flow| flow.values_read_of_run(&scope));
            let values: Result<Vec<Value>, Fault> = [alone.values_read(&scope)].into_iter().chain(of_run).collect();
            (json!([alone, flows.collect::<Json>()]), Value::list(values?))
        }
    };
    let group = site.visit().parent.map(|group| site.ledger.visit(group));
    // The lanes of a fan-out ask the same in order to get different answers.
    let lane = site.visit().index.filter(|_| group.is_some_and(|group| group.kind == StepKind::Fanout));
    let position = matches!(source, CacheSource::Run).then(|| position(site.id, site.ledger, site.path));
    let sample = site.run().caching.as_ref().and_then(|caching| caching.sample.as_ref());
    let mode = site.run().place.policy.as_ref().map(|policy| policy.mode);
    let request = json!([request, step.track, lane, position, sample, mode, unit.secrets]).to_string();

    let globs = match source {
        CacheSource::Step(id) => {
            step_of(&unit, site.ledger, id).map(|it| it.cache_globs(&scope)).transpose()?.flatten()
        }
        _ => None,
    };
    let named = alone.named_paths(&scope);
    let mut called_actions = called.values().flat_map(Flow::all_steps).map(|(_, step)| &step.action);
    let has_unknown_paths = named.has_others || called_actions.any(Action::names_a_file);
    let writes = match (reaches(Action::uses_any_file), reaches(Action::writes_a_file)) {
        (false, false) => Writes::Nothing,
        (false, true) if !has_unknown_paths => Writes::NamedFiles,
        _ => Writes::AnyFile,
    };
    Ok(CacheQuery {
        request,
        values,
        secrets: [&alone].into_iter().chain(called.values()).flat_map(Flow::secrets).collect(),
        has_commands: reaches(|action| matches!(action, Action::Exec(_))),
        sees_environment: reaches(|action| matches!(action, Action::Exec(exec) if exec.queue().is_none())),
        carried: called
            .keys()
            .map(|key| plan.unit(key))
            .chain([unit.clone()])
            .map(|it| it.flow.files.clone())
            .collect(),
        has_tools: reaches(|action| action.uses_any_file() && !matches!(action, Action::Exec(_))),
        has_instructions: reaches(reads_instructions),
        inherits_model: reaches(may_inherit_model),
        session: site.parent_session(),
        globs,
        named_files: named.files,
        named_folders: named.folders,
        reads_any_file: writes == Writes::AnyFile || has_unknown_paths,
        writes,
        run_dir: site.run().place.dir.clone(),
        owner: site.run().place.owner(),
        ..CacheQuery::default()
    })
}

/// The flows that this one calls, at any depth, by their keys in the plan.
fn called_flows(flow: &Flow, plan: &Plan) -> BTreeMap<String, Flow> {
    let mut called = BTreeMap::new();
    let mut left: Vec<String> = flow.calls().into_iter().map(str::to_owned).collect();
    while let Some(key) = left.pop() {
        called.entry(key).or_insert_with_key(|key| {
            let unit = plan.unit(key);
            left.extend(unit.flow.calls().into_iter().map(str::to_owned));
            unit.flow.bare()
        });
    }
    called
}

fn reads_instructions(action: &Action) -> bool {
    match action {
        Action::Agent(agent) => !agent.is_plain_call() && agent.context != Some(Context::Lean),
        Action::Fanout(fanout) => fanout.context != Some(Context::Lean),
        other => other.takes_session(),
    }
}

/// A model that comes from a placeholder may turn out blank.
fn may_inherit_model(action: &Action) -> bool {
    let is_open = |model: &Option<String>| model.as_ref().is_none_or(|name| name.contains('{') || !name.contains('/'));
    match action {
        Action::Agent(agent) => is_open(&agent.model),
        Action::Prompt(prompt) => is_open(&prompt.model),
        Action::Each(_) | Action::Block(_) => false,
        other => other.needs_host() && other.condition().is_none_or(|judge| is_open(&judge.model)),
    }
}

impl Plan {
    /// Refuses a `cache` that cannot hold for what the flows that it calls turn out to do.
    pub fn check_caches(&self) -> Result<(), Fault> {
        let mut is_item = false;
        for (id, step) in self.units.values().flat_map(|unit| unit.flow.all_steps()) {
            if let Some(why) = step.why_not_cached(is_item, &|action, test| self.reaches(action, test)) {
                return Err(Fault::new("not-cacheable", why.within(id)));
            }
            // The step of an `each` comes next.
            is_item = step.body().is_some();
        }
        Ok(())
    }

    /// Whether a run may find all its model steps in the cache, and so never need DSH.
    pub fn may_do_without_dsh(&self) -> bool {
        let mut steps = self.units.values().flat_map(|unit| unit.flow.all_steps());
        // Their sessions are looked for before a run starts.
        let has_letters = self.actions().any(|action| matches!(action, Action::Send(_) | Action::Wait(_)));
        steps.any(|(_, step)| step.cache.is_on()) && !has_letters
    }
}
