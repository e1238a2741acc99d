//! What the page asks in order to fill in its forms and make its edits.

use turnwise_flow::{Action, Fault, Flow, file, template, words};
use turnwise_machine::{Millis, record::Plan};

use crate::{
    Engine, Handler, Topic,
    api::{CopySteps, Document, ReadSpan, Rename, Source, TakesSession},
};

impl Handler for Rename {
    async fn handle(self, _: &Engine) -> Result<Flow, Fault> {
        let parsed = self.source.parse();
        let Some(mut flow) = parsed.flow else {
            let why = parsed.problems.first().map(|problem| problem.described()).unwrap_or_default();
            return Err(Fault::new("invalid-flow", words!(requests.mend_before_renaming, why)));
        };
        let mut steps = self.steps.unwrap_or_default();
        if let Some(within) = self.within.filter(|within| !within.is_empty()) {
            template::rename_within(&mut flow, &within, &std::mem::take(&mut steps))?;
        }
        template::rename(&mut flow, &steps, &self.inputs.unwrap_or_default())?;
        Ok(flow)
    }
}

impl Handler for CopySteps {
    async fn handle(self, _: &Engine) -> Result<Document, Fault> {
        // Steps with errors can be copied. For what is no flow at all, `runnable` says why.
        let flow = self.source.parse().flow.map_or_else(|| self.source.runnable(), Ok)?;
        Ok(Document::from_source(&Source::Text(file::print(&template::excerpt(&flow, &self.steps)))))
    }
}

impl Handler for TakesSession {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<bool, Fault> {
        let plan = engine.library.plan(&self.target, self.cwd.as_deref())?;
        // An item has a session of its own, so what lies inside an `each` does not count.
        let steps_of = |reference: &str| plan.find(reference).into_iter().flat_map(|unit| unit.flow.own_steps());
        let mut left: Vec<_> = steps_of(Plan::ROOT).collect();
        let mut seen = std::collections::HashSet::new();
        while let Some((_, step)) = left.pop() {
            match &step.action {
                Action::Call(call) if seen.insert(&call.flow) => left.extend(steps_of(&call.flow)),
                Action::Block(block) => left.extend(&block.steps),
                action if action.takes_session() => return Ok(true),
                _ => {}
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
