//! What the page asks in order to fill in its forms and make its edits.

use turnwise_flow::{Action, Budget, Fault, Flow, Span, template};
use turnwise_machine::{
    Millis, Spent, overlay,
    record::{Batch, Plan, Run},
};

use super::batches::batch_of;
use crate::{
    Engine, Handler, Topic,
    api::{ProposeBudget, ReadSpan, Rename, TakesSession},
};

const MINUTE: Millis = 60_000;

impl Handler for Rename {
    async fn handle(self, _: &Engine) -> Result<Flow, Fault> {
        let parsed = self.source.parse();
        let Some(mut flow) = parsed.flow else {
            let why = parsed.problems.first().map(ToString::to_string).unwrap_or_default();
            return Err(Fault::new("invalid-flow", format!("Mend this before renaming: {why}")));
        };
        template::rename(&mut flow, &self.steps.unwrap_or_default(), &self.inputs.unwrap_or_default())?;
        Ok(flow)
    }
}

impl Handler for TakesSession {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<bool, Fault> {
        let plan = engine.library.plan(&self.target, self.cwd.as_deref())?;
        // An item has a session of its own, so what lies inside an `each` does not count.
        let mut left = vec![Plan::ROOT];
        let mut seen = std::collections::HashSet::new();
        while let Some(unit) = left.pop().map(|reference| plan.units.get(reference)) {
            for step in unit.iter().flat_map(|unit| unit.flow.steps.values()) {
                match &step.action {
                    Action::Call(call) if seen.insert(&call.flow) => left.push(&call.flow),
                    action if action.takes_session() => return Ok(true),
                    _ => {}
                }
            }
        }
        Ok(false)
    }
}

impl Handler for ReadSpan {
    async fn handle(self, _: &Engine) -> Result<Millis, Fault> {
        Ok(self.span.map_or(0, |span| span.millis))
    }
}

impl Handler for ProposeBudget {
    async fn handle(self, engine: &Engine) -> Result<Budget, Fault> {
        let run = engine.history.find_run(&self.id)?;
        Ok(raised_budget(&run, &batch_of(engine, &run)?.unwrap_or_default()))
    }
}

/// The limits to resume with. Where a batch has a budget too, only those that were reached, since a limit of one kind
/// may be either's.
fn raised_budget(run: &Run, batch: &Batch) -> Budget {
    let own = doubled(&run.budget, Spent::by(run, 0));
    if batch.budget == Budget::default() {
        return overlay(&run.budget, &own);
    }
    let shared = doubled(&batch.budget, Spent::by_batch(batch));
    Budget {
        tokens: own.tokens.max(shared.tokens),
        cost: own.cost.into_iter().chain(shared.cost).reduce(f64::max),
        time: own.time.into_iter().chain(shared.time).max_by_key(|time| time.millis),
    }
}

/// For each limit that was reached, twice what was used.
fn doubled(budget: &Budget, spent: Spent) -> Budget {
    let [tokens, cost, time] = spent.used_up(budget).map(|reached| reached == Some(true));
    Budget {
        tokens: tokens.then(|| spent.tokens.saturating_mul(2)),
        cost: cost.then_some(spent.cost * 2.0),
        time: time.then(|| Span { millis: spent.time.div_ceil(MINUTE / 2).saturating_mul(MINUTE) }),
    }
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
        let alone = raised_budget(&run, &Batch::default());
        assert_eq!(json!(alone), json!({ "tokens": 260, "cost": 2.0, "time": "50s" }));

        let budget = from_value(json!({ "tokens": 9000, "time": "1m" })).unwrap();
        let batch = Batch { budget, tokens: 500, worked_ms: 60_000, ..Batch::default() };
        let limits = turnwise_machine::NewLimits::divide(&raised_budget(&run, &batch), &run, &batch);
        assert_eq!(json!([limits.own, limits.shared]), json!([{ "tokens": 260 }, { "time": "2m" }]));
    }
}
