//! What a result depends on that only DSH knows. A run that finds all in the cache starts no DSH, so its answers are
//! remembered for as long as DSH and its settings stay as they are.

use std::sync::Arc;

use turnwise_flow::Fault;
use turnwise_machine::SessionId;

use crate::{
    api::{DescribeTools, GetInheritedModels},
    dsh::Dsh,
    protocol::Method,
    store_handle::StoreHandle,
};

/// The kind of the stored documents that hold the answers, by the name of their question.
const KIND: &str = "cache";

pub(super) struct DshFacts {
    store: Arc<StoreHandle>,
    dsh: Arc<Dsh>,
}

impl DshFacts {
    pub fn new(store: &Arc<StoreHandle>, dsh: &Arc<Dsh>) -> Self {
        Self { store: store.clone(), dsh: dsh.clone() }
    }

    /// DSH's default and the session's own model, with their efforts.
    pub async fn models(&self, session: Option<SessionId>) -> Result<String, Fault> {
        let question = GetInheritedModels { session };
        if question.session.is_some() { self.ask(question).await } else { self.recall_or_ask(question).await }
    }

    /// DSH's version, and the preset that gives an agent of the session its tools.
    pub async fn tools(&self, session: Option<SessionId>) -> Result<String, Fault> {
        let question = DescribeTools { session };
        if question.session.is_some() { self.ask(question).await } else { self.recall_or_ask(question).await }
    }

    async fn recall_or_ask<M: Method<Reply = String>>(&self, question: M) -> Result<String, Fault> {
        let Some(on_call) = self.dsh.on_call() else { return self.ask(question).await };
        let setup = blake3::hash(&on_call.setup).to_string();
        let known: Option<[String; 2]> = self.store.with(|store| store.document(KIND, M::NAME))?;
        let known = known.and_then(|[setup_then, answer]| (setup_then == setup).then_some(answer));
        if let Some(answer) = known.clone().filter(|_| self.dsh.is_yet_to_come()) {
            return Ok(answer);
        }
        let answer = self.ask(question).await?;
        if known.as_ref() != Some(&answer) {
            self.store.with(|store| store.put_document(KIND, M::NAME, &[&setup, &answer]))?;
        }
        Ok(answer)
    }

    async fn ask<M: Method>(&self, question: M) -> Result<M::Reply, Fault> {
        self.dsh.summon().await;
        self.dsh.ask(question).await
    }
}
