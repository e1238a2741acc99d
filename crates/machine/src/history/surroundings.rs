//! What the steps of a block see of the run around them.

use std::sync::Arc;

use indexmap::IndexMap;
use turnwise_flow::{Flow, Scope, StepId, Value, value::Fields};

use crate::Millis;

/// It is not stored: a sub-run is loaded only with its caller, and gets this from it.
pub(crate) struct Surroundings {
    /// What the block's own visit sees.
    pub scope: Scope,
    /// Whether `last` is the output of a step that failed.
    pub last_failed: bool,
    /// By session, the request of the `send` before the block that a `wait` inside it follows.
    pub letters: Fields,
    /// When a run around it was last resumed.
    pub resumed_at: Option<Millis>,
}

/// Values by the ids of outer steps, without those that an id of the block hides.
pub(super) fn visible(outer: &Arc<IndexMap<StepId, Value>>, block: &Flow) -> Arc<IndexMap<StepId, Value>> {
    let mut visible = outer.clone();
    if block.steps.keys().any(|id| outer.contains_key(id)) {
        Arc::make_mut(&mut visible).retain(|id, _| !block.steps.contains_key(id));
    }
    visible
}
