use turnwise_flow::Budget;

use crate::{Millis, RunId, wire};

wire! {
    /// The runs of one start that made several, or that carried a key.
    pub struct Batch {
        pub id: String,
        /// How many runs it began with.
        pub size: usize,
        /// For all its runs together. What they spend is counted only if it has a limit.
        pub budget: Budget,
        pub tokens: u64,
        pub cost: f64,
        /// The time in which any of its runs was running, up to `countedUntil`.
        pub worked_ms: Millis,
        pub counted_until: Millis,
    }
}

/// What the runs of a batch have used in one engine since its last commit.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct BatchUse {
    pub batch: String,
    pub tokens: u64,
    pub cost: f64,
    pub worked_ms: Millis,
    /// When that work ended.
    pub until: Millis,
}

impl Batch {
    /// Time in which two engines both worked counts once.
    pub fn add(&mut self, used: &BatchUse) {
        self.tokens += used.tokens;
        self.cost += used.cost;
        self.worked_ms += used.worked_ms.min(used.until.saturating_sub(self.counted_until));
        self.counted_until = self.counted_until.max(used.until);
    }
}

/// A run's place in the line of a flow with a `queue` limit. The lines are in the store, for all engines together.
#[derive(Debug, Clone, PartialEq)]
pub struct Booking {
    pub run: RunId,
    pub line: String,
    pub limit: usize,
}

#[derive(Debug, Clone, PartialEq)]
pub enum BookingChange {
    /// The run goes to the end of the line, unless it is in that line already.
    Take(Booking),
    Return(RunId),
}
