//! Showing and allowing the queues that a flow names.

use std::sync::Arc;

use turnwise_flow::Fault;

use super::edits::Edit;
use crate::{
    Engine, Handler,
    api::{AllowQueues, FlowQueues, GetSessionFlow, ListQueues, Source, Target},
};

impl Handler for ListQueues {
    async fn handle(self, engine: &Engine) -> Result<Vec<FlowQueues>, Fault> {
        let plan = match &self.run {
            Some(id) => {
                let run = engine.history.find_run(id)?;
                Edit::of(engine, &run, self.target.as_ref(), self.with_session_flow == Some(true))?.plan
            }
            None => {
                let cwd = match (self.cwd, &self.session) {
                    (None, Some(session)) => engine.dsh.workspace(session).await?,
                    (cwd, _) => cwd,
                };
                let target = match self.target {
                    Some(target) => target,
                    None => {
                        let flow = engine.call(GetSessionFlow { session: self.session.unwrap_or_default() }).await?;
                        Target::Source(Source::Text(flow.document.text))
                    }
                };
                Arc::new(engine.library.plan(&target, cwd.as_deref())?)
            }
        };
        engine.library.queues_of(&plan)
    }
}

impl Handler for AllowQueues {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        engine.library.allow_queues(self)
    }
}
