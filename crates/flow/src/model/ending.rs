use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::StepId;

/// A field of a flow whose step runs when the run is otherwise over. They are listed in the order in which they run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    OnFailure,
    Finally,
}

impl Ending {
    pub const ALL: [Self; 2] = [Self::OnFailure, Self::Finally];

    /// The name of the field, which is also the id of its step.
    pub fn id(self) -> &'static StepId {
        static IDS: LazyLock<[StepId; 2]> = LazyLock::new(|| ["on_failure".into(), "finally".into()]);
        &IDS[self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|ending| ending.id() == name)
    }
}
