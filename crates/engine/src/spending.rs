//! Saying what was spent.

use turnwise_flow::{Words, words};
use turnwise_machine::cost_text;

/// Such as `120 tokens costing 0.0012`.
pub fn tokens_and_cost(tokens: u64, cost: Option<f64>) -> Words {
    let cost = cost.map(|cost| words!(progress.costing, cost = cost_text(cost))).unwrap_or_default();
    words!(progress.tokens, tokens, cost)
}
