//! Which queues of workers a flow may use.

use turnwise_machine::{RunId, SessionId, wire};

use super::flows::Target;
use crate::methods;

methods! {
    "queues.list": ListQueues => Vec<FlowQueues>,
    "queues.allow": AllowQueues => (),
}

wire! {
    /// The flows that name a queue, among a flow and those that it calls.
    pub struct ListQueues {
        /// By default, the flow of `run`, or else that of `session`.
        pub target: Option<Target>,
        /// The run that is to go on, or to be forked.
        pub run: Option<RunId>,
        /// As when it is resumed, a session's run takes that session's flow as it is now.
        pub with_session_flow: Option<bool>,
        pub session: Option<SessionId>,
        /// By default, the folder of `session`.
        pub cwd: Option<String>,
    }

    pub struct FlowQueues {
        pub name: String,
        /// The flow, for a person to read.
        pub text: String,
        /// Stands for exactly these steps and files.
        pub key: String,
        /// The queues that it names.
        pub named: Vec<String>,
        /// Each `runs_on` that has a placeholder, as it is written.
        pub computed: Vec<String>,
        pub allowed: Vec<String>,
    }

    /// A person lets a flow use these queues too, also in a sandbox, until its steps or files change. No tool leads here.
    pub struct AllowQueues {
        pub key: String,
        pub queues: Vec<String>,
    }
}
