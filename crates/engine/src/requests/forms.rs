//! What the page asks in order to fill in its forms and make its edits.

use turnwise_flow::{Action, Budget, Fault, Flow, Span, template};
use turnwise_machine::{
    Millis,
    record::{Plan, Run},
};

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
        Ok(raised_budget(&engine.history.find_run(&self.id)?))
    }
}

/// Twice each limit that was reached, or twice what was used if that is more. A run of a batch has used only a part of
/// the batch's budget, so all its limits count as reached.
fn raised_budget(Run { budget, usage, worked_ms, batch, .. }: &Run) -> Budget {
    let in_batch = batch.is_some();
    let tokens = budget
        .tokens
        .map(|limit| if in_batch || usage.tokens >= limit { limit.max(usage.tokens).saturating_mul(2) } else { limit });
    let paid = usage.cost.unwrap_or(0.0);
    let cost = budget.cost.map(|limit| if in_batch || paid >= limit { limit.max(paid) * 2.0 } else { limit });
    let time = budget.time.map(|limit| {
        let minutes = limit.millis.max(*worked_ms).div_ceil(MINUTE / 2);
        if in_batch || *worked_ms >= limit.millis { Span { millis: minutes.saturating_mul(MINUTE) } } else { limit }
    });
    Budget { tokens, cost, time }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn only_the_limits_that_were_reached_are_doubled_unless_a_batch_shares_them() {
        let budget = from_value(json!({ "tokens": 100, "cost": 2.0, "time": "50s" })).unwrap();
        let mut run = Run { budget, worked_ms: 10_000, ..Run::default() };
        run.usage.tokens = 130;
        assert_eq!(json!(raised_budget(&run)), json!({ "tokens": 260, "cost": 2.0, "time": "50s" }));
        run.batch = Some("batch".into());
        assert_eq!(json!(raised_budget(&run)), json!({ "tokens": 260, "cost": 4.0, "time": "2m" }));
    }
}
