//! How far a visit or a run has come with its copy of the workspace.

use turnwise_flow::Process;

use super::InCopy;
use crate::wire;

wire! {
    #[derive(Copy, Default, Eq)]
    #[serde(tag = "is")]
    pub enum CopyState {
        /// It has none: not yet, or not any more.
        #[default]
        Absent,
        Taking,
        /// This many of its `setup` commands have run.
        SettingUp { done: usize },
        Ready,
        /// From here on the copy may serve other work, so work that goes on takes a new one.
        GivingBack,
    }

    pub struct Isolated {
        pub state: CopyState,
        /// The one that it has, or had last.
        pub copy: Option<InCopy>,
        /// While it takes a copy: the `setup` that this is to have.
        #[ts(skip)]
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub setup: Vec<Process>,
        /// How many it has asked for. Each is held under a name of its own.
        pub taken: u32,
        /// If it is taken up again, it does all its work anew.
        pub starts_over: bool,
        /// What it left in its last copy could not be recorded.
        pub is_lost: bool,
    }
}
