//! How runs and visits use the cache, and what that has saved.

use turnwise_flow::Fault;

use super::Usage;
use crate::{Millis, RunId, wire};

wire! {
    /// How a run uses the cache, beyond what its flow says.
    pub struct Caching {
        /// It reuses nothing. What it makes is still stored.
        pub off: bool,
        /// Every `agent`, lane and judge with `aside` is cached, as if it said `cache: true`.
        pub models: bool,
        /// Runs share results only if they have the same sample.
        pub sample: Option<String>,
        /// For a sub-run whose caller has left its `cache` to the steps inside.
        #[ts(skip)]
        pub handed_down: Option<HandedDown>,
    }

    /// A `cache` that holds for each model call and request inside its step.
    #[derive(Copy)]
    pub struct HandedDown {
        pub ttl: Option<Millis>,
    }

    /// What a visit has had to do with the cache.
    pub struct CacheUse {
        pub state: CacheState,
        /// Why its result is not stored.
        pub why: Option<Fault>,
        /// For a `fanout` or an `each`: how many of its lanes are not stored. `why` is that of the first.
        pub lanes_not_stored: Option<usize>,
        /// For a hit: the run that made the result, and when.
        pub run: Option<RunId>,
        pub made_at: Option<Millis>,
        #[ts(skip)]
        pub key: Option<CacheKey>,
        /// Its changes to files are part of its result.
        #[ts(skip)]
        pub tracks: Option<bool>,
        /// A result is there to be replayed, and that has yet to be tried.
        #[ts(skip)]
        pub has_replay: Option<bool>,
        #[ts(skip)]
        pub handed_down: Option<HandedDown>,
    }

    #[derive(Copy, Default, Eq)]
    pub enum CacheState {
        #[default]
        Looking,
        /// No result can be reused as it is. One may yet be, by replaying its changes.
        Unsure,
        Miss,
        Hit,
        Stored,
        NotStored,
        /// The steps inside it are cached instead.
        Inside,
    }

    #[derive(Eq)]
    pub struct CacheKey {
        /// Of all that the result depends on, but for the files.
        pub request: String,
        pub files: String,
        /// A hash of Git's refs and staged files, for a step that does not depend on them but could change them.
        pub repository: Option<String>,
    }

    /// What the results that came from the cache took when they were made.
    pub struct Saved {
        pub hits: u32,
        pub usage: Usage,
        pub millis: Millis,
    }
}

impl Saved {
    pub(crate) fn add(&mut self, more: &Self) {
        self.hits += more.hits;
        self.millis += more.millis;
        self.usage.tokens += more.usage.tokens;
        for (model, tokens) in &more.usage.models {
            self.usage.models.entry(model.clone()).or_default().add(*tokens);
        }
        if let Some(cost) = more.usage.cost {
            *self.usage.cost.get_or_insert(0.0) += cost;
        }
    }
}
