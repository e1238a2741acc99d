//! What the host half reports of a step's work: its turns, and what they set going.

use super::{End, Failure};
use crate::{SessionId, wire};

wire! {
    /// What holds for a step's turn and for all that it sets going.
    pub struct Terms {
        /// Ask `budget.check` before each model request; if refused, end as `cancelled`.
        pub metered: bool,
        /// `run.dir`, which its agents' commands may write.
        pub dir: String,
        /// A goal that an earlier try left unfinished. Its rounds are to go on.
        pub goal: Option<String>,
    }

    /// The answer to `budget.check`.
    #[derive(Copy, Eq)]
    pub enum Allowance {
        Go,
        /// The requests under way may use what is left. Ask again when one has ended.
        Wait,
        Stop,
    }

    pub struct PastTurn {
        pub end: End,
        pub failure: Option<Failure>,
        pub entries: Vec<Utterance>,
        /// For `history`: it is no part of the work that the letter set going.
        pub foreign: bool,
    }

    /// Something that a model was told or said.
    #[serde(tag = "type")]
    pub enum Utterance {
        /// From a person, Turnwise or a goal, or else from another agent.
        Message { id: String, from: Option<SessionId> },
        SubagentEnded { from: SessionId },
        JobEnded,
        /// `cut` by the length limit, or by an abort.
        Reply { text: String, calls_tools: bool, cut: bool },
    }

    /// Something that a turn set going, and that has not come to its end.
    #[serde(tag = "type")]
    pub enum Unfinished {
        Subagent { id: SessionId },
        /// A slow command, or a workflow of DSH's own.
        Job { label: String },
        Goal { id: String, state: GoalState, reason: Option<String> },
        /// The model asked to leave plan mode, and was not allowed to.
        Plan,
    }

    #[derive(Copy, Eq)]
    pub enum GoalState {
        /// A failure, a pause or a restart has ended its rounds.
        Active,
        Blocked,
        /// Paused or cleared.
        Stopped,
    }
}
