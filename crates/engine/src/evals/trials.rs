//! Reading from an eval's runs how each has ended, and what it took.

use std::{collections::VecDeque, ops::AddAssign, sync::Arc};

use tokio::sync::Mutex;
use turnwise_flow::{Fault, Words, words};
use turnwise_machine::{
    Machine, Millis, RunId,
    record::{Run, RunState, Saved, Usage, VisitState},
};
use turnwise_store::{RunStamp, StoredVisit};

use super::harness::{EXPECT, IS_BOOLEAN, JUDGE, OUTPUT};
use crate::{
    Engine,
    api::{Eval, Grade, Spending, Trial},
};

/// Six digits number them.
pub(crate) const MOST_TRIALS: usize = 100_000;
/// Other requests are served between this many reads.
const READS_AT_ONCE: usize = 200;
const EVALS_REMEMBERED: usize = 4;

/// The evals that were read last, newest first. A page asks again at each change, and few runs have changed by then.
static REMEMBERED: Mutex<VecDeque<(String, Arc<Vec<Reading>>)>> = Mutex::const_new(VecDeque::new());

impl Eval {
    /// Trials go case by case, with the variants changing fastest. So wherever a budget ends an eval, the variants
    /// have had the same cases, and at the same time of day.
    pub(crate) fn trial(&self, case: usize, repeat: usize, variant: usize) -> usize {
        (case * self.repeat + repeat) * self.variants.len() + variant
    }

    pub(crate) fn trials(&self) -> usize {
        self.cases * self.repeat * self.variants.len()
    }

    /// The id of a trial's run says which trial it is, whichever other runs have been deleted.
    pub(crate) fn run_id(&self, trial: usize) -> RunId {
        format!("{}{trial:06}", self.id)
    }

    fn trial_of(&self, run: &str) -> Option<usize> {
        run.strip_prefix(&self.id)?.parse().ok().filter(|trial| *trial < self.trials())
    }
}

impl Spending {
    pub(crate) const NOTHING: Self = Self { tokens: 0, cost: Some(0.0) };

    /// What the tokens would cost at that time. With one price list for all, a result that was made in cheaper hours
    /// does not make its variant look cheaper. Nor does a model that has no price.
    fn priced(engine: &Engine, usage: &Usage, at: Millis) -> Self {
        let costs = |machine: &Machine| -> Option<Vec<f64>> {
            usage.models.iter().map(|(model, tokens)| machine.settings().cost(model, *tokens, at)).collect()
        };
        let cost = engine.machine.read(costs).map(|costs| costs.into_iter().fold(0.0, |sum, cost| sum + cost));
        Self { tokens: usage.tokens, cost }
    }

    /// What was charged for them, if all their models have a price.
    fn charged(engine: &Engine, usage: &Usage) -> Self {
        let cost = Self::priced(engine, usage, 0).cost.and(usage.cost.or((usage.tokens == 0).then_some(0.0)));
        Self { tokens: usage.tokens, cost }
    }
}

impl AddAssign for Spending {
    fn add_assign(&mut self, more: Self) {
        self.tokens += more.tokens;
        self.cost = self.cost.zip(more.cost).map(|(own, more)| own + more);
    }
}

/// What the scores need of a trial.
#[derive(Clone, Default)]
pub(crate) struct Reading {
    /// The state and the revision that it was read at. `None` if the run has been deleted.
    pub stamp: Option<(RunState, u64)>,
    pub grade: Grade,
    pub needs_person: bool,
    /// `None` until it has started.
    pub effort: Option<Effort>,
}

#[derive(Clone, Copy)]
pub(crate) struct Effort {
    pub paid: Spending,
    /// With what the hits saved.
    pub spent: Spending,
    pub hits: u32,
    /// With the time that the hits saved.
    pub millis: Millis,
    pub judge: Spending,
}

/// One for each of the eval's trials.
pub(crate) async fn read_all(engine: &Engine, eval: &Eval) -> Result<Arc<Vec<Reading>>, Fault> {
    let mut remembered = REMEMBERED.lock().await;
    let known = remembered.iter().find(|(id, _)| *id == eval.id).map(|(_, known)| known.clone()).unwrap_or_default();
    let mut readings = vec![Reading::default(); eval.trials()];
    let mut reads = 0;
    for RunStamp { id, state, revision } in engine.store.with(|store| store.stamps_of_batch(&eval.id))? {
        let Some(trial) = eval.trial_of(&id) else { continue };
        let stamp = Some((state, revision));
        readings[trial] = match known.get(trial).filter(|known| known.stamp == stamp) {
            Some(known) => known.clone(),
            None if revision == 0 && !state.is_over() => Reading { stamp, ..Reading::default() },
            None => {
                reads += 1;
                if reads % READS_AT_ONCE == 0 {
                    tokio::task::yield_now().await;
                }
                let stored = StoredTrial::read(engine, &id)?;
                stored.map(|stored| Reading { stamp, ..stored.reading(engine, eval.created_at) }).unwrap_or_default()
            }
        };
    }
    let readings = Arc::new(readings);
    remembered.retain(|(id, _)| *id != eval.id);
    remembered.push_front((eval.id.clone(), readings.clone()));
    remembered.truncate(EVALS_REMEMBERED);
    Ok(readings)
}

/// A trial for a person to look at.
pub(crate) fn describe(engine: &Engine, run: RunId) -> Result<Trial, Fault> {
    let Some(stored) = StoredTrial::read(engine, &run)? else { return Ok(Trial { run, ..Trial::default() }) };
    let answered = stored.visit(OUTPUT).filter(|call| call.visit.state == VisitState::Done);
    Ok(Trial {
        run,
        state: Some(stored.run.state),
        grade: stored.grade(),
        flow_run: stored.flow_run.as_ref().map(|run| run.id.clone()),
        output: answered.and_then(|call| call.preview.clone()),
        note: stored.note(),
    })
}

struct StoredTrial {
    run: Run,
    visits: Vec<StoredVisit>,
    flow_run: Option<Run>,
}

impl StoredTrial {
    fn read(engine: &Engine, id: &str) -> Result<Option<Self>, Fault> {
        let Some((run, visits)) = engine.store.with(|store| store.changes(id, 0, usize::MAX))? else { return Ok(None) };
        let mut stored = Self { run, visits, flow_run: None };
        if let Some(sub_run) = stored.visit(OUTPUT).and_then(|call| call.visit.sub_run.clone()) {
            stored.flow_run = engine.store.with(|store| store.run(&sub_run))?;
        }
        Ok(Some(stored))
    }

    fn visit(&self, step: &str) -> Option<&StoredVisit> {
        self.visits.iter().find(|stored| stored.visit.step == step && stored.visit.is_on_path())
    }

    fn grade(&self) -> Grade {
        let said_no = |step| self.visit(step).is_some_and(|check| check.visit.decision != Some(true));
        let has_failed = |step| self.visit(step).is_some_and(|check| self.run.culprit == Some(check.visit.id));
        match self.run.state {
            RunState::Done if said_no(IS_BOOLEAN) => Grade::Raised,
            RunState::Done if said_no(EXPECT) || said_no(JUDGE) => Grade::Wrong,
            RunState::Done => Grade::Passed,
            RunState::Error if has_failed(EXPECT) || has_failed(IS_BOOLEAN) => Grade::Raised,
            RunState::Error if has_failed(JUDGE) => Grade::Unjudged,
            RunState::Error => Grade::Failed,
            _ => Grade::Unfinished,
        }
    }

    fn note(&self) -> Option<Words> {
        let error_of = |step: &str| Some(self.visit(step)?.visit.error.as_ref()?.message.clone());
        let reason_of = |run: &Run| run.reason.as_ref().map(|fault| fault.message.clone());
        match self.grade() {
            Grade::Passed | Grade::Wrong => self.visit(JUDGE)?.visit.reason.clone().map(Words::verbatim),
            Grade::Raised => match error_of(EXPECT).or_else(|| error_of(IS_BOOLEAN)) {
                // The expression is shown as it was written, and not as the harness reads it.
                Some(error) => Some(error.map(|text| text.replace(&format!("up.{OUTPUT}"), OUTPUT))),
                None => Some(words!(evals.not_boolean)),
            },
            Grade::Unjudged => error_of(JUDGE),
            Grade::Failed | Grade::Unfinished => self.flow_run.as_ref().and_then(reason_of).or(reason_of(&self.run)),
        }
    }

    fn reading(&self, engine: &Engine, priced_at: Millis) -> Reading {
        let judged = self.visit(JUDGE).and_then(|judge| judge.visit.usage.clone()).unwrap_or_default();
        let effort = self.flow_run.as_ref().map(|run| {
            let Saved { hits, usage, millis } = run.saved.clone().unwrap_or_default();
            let mut spent = Spending::priced(engine, &run.usage, priced_at);
            spent += Spending::priced(engine, &usage, priced_at);
            Effort {
                paid: Spending::charged(engine, &run.usage),
                spent,
                hits,
                millis: run.worked_ms + millis,
                judge: Spending::charged(engine, &judged),
            }
        });
        let needs_person = self.run.needs_person();
        Reading { stamp: None, grade: self.grade(), needs_person, effort }
    }
}
