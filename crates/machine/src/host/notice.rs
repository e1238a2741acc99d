use super::{End, Failure};
use crate::{Millis, OpId, SessionId, record::Tokens, wire};

wire! {
    /// Something that happened in DSH.
    #[serde(tag = "type")]
    pub enum Notice {
        /// The operation's message is in its session's inbox.
        Queued { op: OpId },
        /// The turn that takes the operation's message has begun.
        Began { op: OpId },
        /// One model request for the operation has ended: a turn's, a subagent's or a compaction's, failed or not.
        /// `at` is when it was made, which decides its price. By default, now.
        Used { op: OpId, model: String, tokens: Tokens, #[ts(optional)] at: Option<Millis> },
        /// The operation's agent, or one below it, has called a tool. `arguments` is the beginning of their JSON.
        ToolCalled { op: OpId, by_subagent: bool, tool: String, arguments: String },
        /// The operation's agent, or one below it, began or ceased to wait for a question or an approval.
        /// `asked` is the beginning of what it asks.
        Blocked { op: OpId, session: SessionId, blocked: bool, #[ts(optional)] asked: Option<String> },
        /// The operation's work has begun or ceased to be nothing but waiting for slow commands.
        WaitsForCommands { op: OpId, waits: bool },
        /// The operation's turn or command has set a goal going.
        GoalSet { op: OpId, goal: String },
        /// Any turn has begun. `op` is set if an operation caused it.
        TurnStarted { session: SessionId, op: Option<OpId> },
        /// Any turn has ended. For an operation's turn this comes before the reply.
        TurnEnded {
            session: SessionId,
            op: Option<OpId>,
            /// False for forks.
            subagent: bool,
            title: Option<String>,
            seq: u64,
            end: End,
            failure: Option<Failure>,
            /// The `provider/model` of its last request.
            model: Option<String>,
        },
        /// The session's agent has no turn. Told again when something that it set going ends.
        Idle { session: SessionId },
        /// A person has stopped the session. If it had no turn, nothing else tells of that.
        Stopped { session: SessionId },
        /// A person sent the session a message: it reached the inbox, and is not one of ours.
        PersonSpoke { session: SessionId },
    }
}
