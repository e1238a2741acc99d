//! The budget that the runs of a batch share, as one engine sees it.

use std::mem::take;

use turnwise_flow::Budget;

use crate::{
    Millis,
    budget::Spent,
    record::{Batch, BatchUse, Run},
};

/// The stored record of a batch, and what its runs in this engine have used since.
#[derive(Default)]
pub(crate) struct Account {
    pub stored: Batch,
    unsaved: BatchUse,
    /// How many of its runs the machine has.
    pub loaded: usize,
    running: usize,
    /// The time since this moment is not in `unsaved` yet.
    since: Millis,
}

impl Account {
    pub fn spent(&self, now: Millis) -> Spent {
        let mut batch = Batch { id: String::new(), budget: Budget::default(), ..self.stored };
        batch.add(&self.unsaved_at(now));
        Spent::by_batch(&batch)
    }

    fn unsaved_at(&self, now: Millis) -> BatchUse {
        let mut unsaved = self.unsaved.clone();
        if self.running > 0 {
            unsaved.worked_ms += now.saturating_sub(self.since);
            unsaved.until = now;
        }
        unsaved
    }

    fn count_time(&mut self, now: Millis) {
        self.unsaved = self.unsaved_at(now);
        self.since = now;
    }

    pub fn add(&mut self, spent: Spent) {
        self.unsaved.tokens += spent.tokens;
        self.unsaved.cost += spent.cost;
    }

    pub fn slept(&mut self, millis: Millis) {
        self.since += millis;
    }

    /// One of its runs has begun or ceased to run. The batch's clock runs while any of them does.
    pub fn set_running(&mut self, running: bool, now: Millis) {
        self.count_time(now);
        self.running = if running { self.running + 1 } else { self.running.saturating_sub(1) };
    }

    /// What the store is to add to its record, if anything.
    pub fn take_use(&mut self, now: Millis) -> Option<BatchUse> {
        self.count_time(now);
        let used = Some(take(&mut self.unsaved)).filter(|used| used.tokens > 0 || used.worked_ms > 0)?;
        self.stored.add(&used);
        Some(BatchUse { batch: self.stored.id.clone(), ..used })
    }
}

impl Spent {
    pub fn by_batch(batch: &Batch) -> Self {
        Self { tokens: batch.tokens, cost: batch.cost, time: batch.worked_ms }
    }
}

/// The limits that a run of a batch is resumed with, divided into its own and the batch's.
#[derive(Debug, Default, PartialEq)]
pub struct NewLimits {
    pub own: Budget,
    pub shared: Budget,
}

impl NewLimits {
    /// Each given limit replaces the one of its kind that is used up: the run's own, the batch's, or both. If neither
    /// is, it is the batch's, unless only the run has one of that kind.
    pub fn divide(given: &Budget, run: &Run, batch: &Batch) -> Self {
        let own = Spent::by(run, 0).used_up(&run.budget);
        let shared = Spent::by_batch(batch).used_up(&batch.budget);
        let has_budget = batch.budget != Budget::default();
        let [tokens, cost, time] = std::array::from_fn(|kind| match (own[kind], shared[kind]) {
            (Some(true), Some(true)) => Whose::Both,
            (Some(true), _) | (Some(false), None) => Whose::Own,
            (None, None) if !has_budget => Whose::Own,
            _ => Whose::Shared,
        });
        let all_but = |other: Whose| Budget {
            tokens: given.tokens.filter(|_| tokens != other),
            cost: given.cost.filter(|_| cost != other),
            time: given.time.filter(|_| time != other),
        };
        Self { own: all_but(Whose::Shared), shared: all_but(Whose::Own) }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Whose {
    Own,
    Shared,
    Both,
}
