//! What agents and people can do from inside a session: the tools, and `/flow`.

use turnwise_flow::Json;
use turnwise_machine::{SessionId, wire};

use crate::methods;

methods! {
    "tools.list": ListTools => Vec<Tool>,
    "tools.call": CallTool => Json,
    "command.flow": FlowCommand => String,
}

wire! {
    /// The tools to offer under the current settings and rivals, `agent_message` among them.
    pub struct ListTools {}

    pub struct Tool {
        pub name: String,
        pub description: String,
        /// A JSON Schema. The engine checks the arguments.
        pub parameters: Json,
        /// The agent of a step gets such a tool only if its `tools` names it.
        pub changes_library: bool,
    }

    /// The answer is the tool's result. A fault is thrown to the model with its message.
    pub struct CallTool {
        pub name: String,
        pub args: Json,
        pub caller: Option<SessionId>,
    }

    /// `/flow <name> key=value`. The answer is the text to show.
    pub struct FlowCommand {
        pub session: SessionId,
        /// What follows `/flow`.
        pub line: String,
    }
}
