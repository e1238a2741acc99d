//! Live queries: a reading request is answered again whenever what it depends on has changed.

use std::time::Duration;

use tokio::{
    sync::watch,
    time::{Instant, sleep_until},
};
use turnwise_flow::Fault;

use crate::{
    Engine, Handler,
    protocol::{Raw, encode},
};

/// About one frame of a page.
const LEAST_GAP: Duration = Duration::from_millis(15);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Topic {
    Runs,
    Library,
    /// Sessions' own flows.
    Sessions,
    /// Letters and fleets.
    Mail,
    Status,
    /// Sessions' turns. This and the rest are not in the store, and so are no news to other processes.
    Activity,
    Recovery,
    Tails,
}

impl Topic {
    pub(crate) const STORED: &[Self] = &[Self::Runs, Self::Library, Self::Sessions, Self::Mail, Self::Status];
}

/// How often each topic has changed.
#[derive(Default, Clone, Copy)]
pub(crate) struct Versions([u64; Topic::Tails as usize + 1]);

/// Waits for changes to some topics.
pub(crate) struct Changes {
    topics: &'static [Topic],
    versions: watch::Receiver<Versions>,
    seen: Versions,
}

impl Changes {
    pub async fn next(&mut self) {
        let (topics, seen) = (self.topics, self.seen);
        let differs = |now: &Versions| topics.iter().any(|topic| now.0[*topic as usize] != seen.0[*topic as usize]);
        let _ = self.versions.wait_for(differs).await;
        self.catch_up();
    }

    fn catch_up(&mut self) {
        self.seen = *self.versions.borrow();
    }
}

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

impl Engine {
    pub fn watch<M: Handler>(&self, request: M) -> Watch<M> {
        Watch {
            engine: self.clone(),
            request,
            changes: self.changes(M::TOPICS),
            last: None,
            behind: true,
            not_before: Instant::now(),
        }
    }

    pub(crate) fn changes(&self, topics: &'static [Topic]) -> Changes {
        Changes { topics, versions: self.0.versions.subscribe(), seen: *self.0.versions.borrow() }
    }

    /// Tells those who watch, here and in other processes.
    pub fn announce(&self, topic: Topic) {
        self.announce_here(&[topic]);
        if Topic::STORED.contains(&topic) {
            self.0.peers.news.notify_one();
        }
    }

    pub(crate) fn announce_here(&self, topics: &[Topic]) {
        self.0.versions.send_modify(|versions| topics.iter().for_each(|topic| versions.0[*topic as usize] += 1));
    }
}
