//! Whose limit has paused a run, and so which one a resume raises.

use turnwise_flow::{Budget, Fault, Span};
use turnwise_machine::{
    Millis, NO_LIMITS, Spent, overlay,
    record::{Batch, Run},
};

use super::batches::batch_of;
use crate::{
    Engine, Handler,
    api::{Limit, ProposeBudget},
};

const MINUTE: Millis = 60_000;

/// For the tokens, the cost and the time in turn.
type Kinds = [bool; 3];

/// The limits that a request sets or lifts, to be laid over a budget.
pub(super) fn given_limits(set: Option<Budget>, lifted: Option<&[Limit]>) -> Budget {
    let is_lifted = |limit| lifted.is_some_and(|lifted| lifted.contains(&limit));
    higher(set.unwrap_or_default(), only(&NO_LIMITS, [Limit::Tokens, Limit::Cost, Limit::Time].map(is_lifted)))
}

fn only(budget: &Budget, [tokens, cost, time]: Kinds) -> Budget {
    Budget {
        tokens: budget.tokens.filter(|_| tokens),
        cost: budget.cost.filter(|_| cost),
        time: budget.time.filter(|_| time),
    }
}

/// For each kind, the higher limit of the two.
fn higher(one: Budget, other: Budget) -> Budget {
    Budget {
        tokens: one.tokens.max(other.tokens),
        cost: one.cost.into_iter().chain(other.cost).reduce(f64::max),
        time: one.time.max(other.time),
    }
}

fn used_up(budget: &Budget, spent: Spent) -> Kinds {
    spent.used_up(budget).map(|reached| reached == Some(true))
}

/// The sub-runs from the outermost run down to `asked`, and those through which a pause has come up to them.
fn sub_runs_involved(engine: &Engine, asked: &Run) -> Result<Vec<Run>, Fault> {
    let mut left = vec![asked.clone()];
    while let Some(caller) = left.last().and_then(|run| run.parent.clone()) {
        left.push(engine.history.find_run(&caller.run)?);
    }
    let mut found: Vec<Run> = Vec::new();
    while let Some(run) = left.pop() {
        let below = engine.store.with(|store| {
            let culprit = run.culprit.map(|visit| store.visit(&run.id, visit)).transpose()?.flatten();
            culprit.and_then(|record| record.visit.sub_run).map(|id| store.run(&id)).transpose()
        })?;
        left.extend(below.flatten());
        if run.parent.is_some() && found.iter().all(|known| known.id != run.id) {
            found.push(run);
        }
    }
    Ok(found)
}

/// The given limits, divided among the budgets that they replace.
pub(super) struct Raised {
    /// For the called flows whose own limits are used up, by their keys in the plan.
    pub called: Vec<(String, Budget)>,
    /// For the outermost run or its batch.
    pub rest: Budget,
}

pub(super) fn divide_with_called_flows(
    engine: &Engine,
    root: &Run,
    asked: &Run,
    given: &Budget,
) -> Result<Raised, Fault> {
    let mut raised = Raised { called: Vec::new(), rest: given.clone() };
    if *given == Budget::default() {
        return Ok(raised);
    }
    for run in sub_runs_involved(engine, asked)? {
        let kinds = used_up(&run.budget, Spent::by(&run, 0));
        let limits = only(given, kinds);
        if limits != Budget::default() {
            raised.called.push((run.unit, limits));
            raised.rest = only(&raised.rest, kinds.map(|is_taken| !is_taken));
        }
    }
    let batch = batch_of(engine, root)?.unwrap_or_default();
    for kinds in [used_up(&root.budget, Spent::by(root, 0)), used_up(&batch.budget, Spent::by_batch(&batch))] {
        raised.rest = higher(raised.rest, only(given, kinds));
    }
    Ok(raised)
}

impl Handler for ProposeBudget {
    async fn handle(self, engine: &Engine) -> Result<Budget, Fault> {
        let asked = engine.history.find_run(&self.id)?;
        let root = engine.history.root_of(asked.clone())?;
        Ok(raised_budget(&root, &batch_of(engine, &root)?.unwrap_or_default(), &sub_runs_involved(engine, &asked)?))
    }
}

/// The limits to resume with. Where a batch has a budget too, only those that were reached, since a limit of one kind
/// may be either's.
fn raised_budget(run: &Run, batch: &Batch, sub_runs: &[Run]) -> Budget {
    let of_runs = sub_runs.iter().chain([run]).map(|run| doubled(&run.budget, Spent::by(run, 0)));
    let reached = of_runs.fold(doubled(&batch.budget, Spent::by_batch(batch)), higher);
    if batch.budget == Budget::default() { overlay(&run.budget, &reached) } else { reached }
}

/// For each limit that was reached, twice what was used.
fn doubled(budget: &Budget, spent: Spent) -> Budget {
    let twice = Budget {
        tokens: Some(spent.tokens.saturating_mul(2)),
        cost: Some(spent.cost * 2.0),
        time: Some(Span { millis: spent.time.div_ceil(MINUTE / 2).saturating_mul(MINUTE) }),
    };
    only(&twice, used_up(budget, spent))
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn only_the_limits_that_were_reached_are_doubled_and_each_goes_back_to_its_owner() {
        let budget = from_value(json!({ "tokens": 100, "cost": 2.0, "time": "50s" })).unwrap();
        let mut run = Run { budget, worked_ms: 10_000, ..Run::default() };
        run.usage.tokens = 130;
        let alone = raised_budget(&run, &Batch::default(), &[]);
        assert_eq!(json!(alone), json!({ "tokens": 260, "cost": 2.0, "time": "50s" }));

        let budget = from_value(json!({ "tokens": 9000, "time": "1m" })).unwrap();
        let batch = Batch { budget, tokens: 500, worked_ms: 60_000, ..Batch::default() };
        let limits = turnwise_machine::NewLimits::divide(&raised_budget(&run, &batch, &[]), &run, &batch);
        assert_eq!(json!([limits.own, limits.shared]), json!([{ "tokens": 260 }, { "time": "2m" }]));
    }
}
