use super::{End, Failure};
use crate::{OpId, SessionId, record::Tokens, wire};

wire! {
    /// Something that happened in DSH.
    #[serde(tag = "type")]
    pub enum Notice {
        /// The operation's message is in its session's inbox.
        Queued { op: OpId },
        /// The turn that takes the operation's message has begun.
        Began { op: OpId },
        /// One model reply of the operation's turn, or of any subagent below it.
        Used { op: OpId, model: String, tokens: Tokens },
        /// The operation's agent, or one below it, began or ceased to wait for a question or an approval.
        Blocked { op: OpId, session: SessionId, blocked: bool },
        /// Any turn has begun. `op` is set if it took one of our `turn` or `agent` messages.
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
        },
        /// The session's agent has nothing running.
        Idle { session: SessionId },
        /// A person sent the session a message: it reached the inbox, and is not one of ours.
        PersonSpoke { session: SessionId },
    }
}
