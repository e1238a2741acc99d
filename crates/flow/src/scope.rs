use std::sync::Arc;

use indexmap::IndexMap;

use crate::{Shared, StepId};

/// The values that a step sees. Cloning it copies no data.
#[derive(Debug, Clone, Default)]
pub struct Scope {
    pub input: Shared,
    /// Each step's latest output.
    pub up: Arc<IndexMap<StepId, Shared>>,
    pub last: Shared,
    pub run_id: Arc<str>,
    pub run_dir: Arc<str>,
    /// `index` and `item`, inside an `each`.
    pub item: Option<(usize, Shared)>,
}
