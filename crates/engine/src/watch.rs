//! Live queries: a reading request is answered again whenever what it depends on has changed.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};
use turnwise_flow::Fault;

use crate::{
    engine::{Engine, Handler},
    protocol::{Raw, encode},
    topics::Changes,
};

/// About one frame of a page.
const LEAST_GAP: Duration = Duration::from_millis(15);

pub struct Watch<M> {
    engine: Engine,
    request: M,
    changes: Changes,
    last: Option<Raw>,
    /// There is an answer to give without any further change.
    behind: bool,
    not_before: Instant,
}

impl<M: Handler> Watch<M> {
    pub fn new(engine: &Engine, request: M) -> Self {
        let changes = engine.topics.changes(M::TOPICS);
        Self { engine: engine.clone(), request, changes, last: None, behind: true, not_before: Instant::now() }
    }

    /// The first answer, and then each that differs from the one before. Dropping it loses no change.
    pub async fn next(&mut self) -> Result<M::Reply, Fault> {
        loop {
            if !self.behind {
                self.changes.next().await;
                self.behind = true;
                if self.not_before > Instant::now() {
                    sleep_until(self.not_before).await;
                }
            }
            self.changes.catch_up();
            let begun = Instant::now();
            let reply = self.engine.call(self.request.clone()).await?;
            // A costly query may take no more than a fifth of the engine's time.
            self.not_before = begun + LEAST_GAP.max(begun.elapsed() * 5);
            self.behind = self.request.advance(&reply);
            let text = encode(&reply)?;
            if self.last.as_ref().is_none_or(|last| last.get() != text.get()) {
                self.last = Some(text);
                return Ok(reply);
            }
        }
    }
}
