//! What each step of a run has spent, as its flow reads that in `usage`.

use std::{collections::HashMap, sync::Arc};

use indexmap::IndexMap;
use serde_json::json;
use turnwise_flow::{StepId, Value};

use crate::record::{Tokens, Usage};

#[derive(Default)]
pub(crate) struct Meter {
    sums: HashMap<StepId, Sum>,
    /// For the steps that have spent anything.
    pub by_step: Arc<IndexMap<StepId, Value>>,
}

#[derive(Default)]
struct Sum {
    tokens: Tokens,
    /// Of the models that have a price.
    cost: Option<f64>,
}

impl Meter {
    /// A meter that also shows what the steps around a block had spent when it began.
    pub fn showing(outer: Arc<IndexMap<StepId, Value>>) -> Self {
        Self { sums: HashMap::new(), by_step: outer }
    }

    pub fn add(&mut self, step: &StepId, usage: &Usage) {
        let Sum { tokens, cost } = self.sums.entry(step.clone()).or_default();
        for more in usage.models.values() {
            tokens.add(*more);
        }
        if let Some(more) = usage.cost {
            *cost.get_or_insert(0.0) += more;
        }
        let Tokens { input, output, cached } = *tokens;
        let shown =
            json!({ "tokens": tokens.total(), "cost": cost, "input": input, "output": output, "cached": cached });
        Arc::make_mut(&mut self.by_step).insert(step.clone(), shown.into());
    }
}
