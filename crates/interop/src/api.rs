//! The requests through which tools, routes, the `pipeline` service and imports reach this crate.

pub use turnwise_engine::api::ImportStatus;
use turnwise_engine::methods;
use turnwise_flow::{Fault, Json, Problem};
use turnwise_machine::{Millis, SessionId, wire};

methods! {
    "tools.list": ListTools => Vec<Tool>,
    "tools.call": CallTool => Json,
    "service.call": CallService => Json,
    "service.abort": AbortService => (),
    "command.flow": FlowCommand => String,
    "route.handle": HandleRoute => RouteReply,
    "import.files": ImportFiles => Vec<Imported>,
    "switch.run": SwitchOver => Json,
    "switch.report": GetSwitchReport => SwitchReport,
    "switch.dismiss": DismissSwitchReport => (),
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

    /// A method of `ctx.get('pipeline')`. A fault rejects.
    pub struct CallService {
        pub method: String,
        /// Its arguments in order, without `opts`.
        pub args: Vec<Json>,
        pub caller: Option<SessionId>,
        /// Names this call for `service.abort`.
        pub token: Option<String>,
    }

    /// The caller's signal fired: stop the run that the call started.
    pub struct AbortService {
        pub token: String,
    }

    /// `/flow <name> key=value`. The answer is the text to show.
    pub struct FlowCommand {
        pub session: SessionId,
        /// What follows `/flow`.
        pub line: String,
    }

    /// A request under `/flow-queue/api` or `/pipeline-api` that has passed DSH's login.
    pub struct HandleRoute {
        pub method: String,
        /// The path and the query.
        pub url: String,
        pub body: String,
    }

    pub struct RouteReply {
        pub status: u16,
        pub body: Json,
    }

    /// Brings flow files, flow-queue's packages and graphs, and dsh-pipeline's files into the library. Each file comes
    /// in whole or not at all, and a second time changes nothing.
    pub struct ImportFiles {
        pub files: Vec<ImportFile>,
    }

    pub struct ImportFile {
        pub name: String,
        pub text: String,
    }

    pub struct Imported {
        pub file: String,
        /// Why it did not come in.
        pub refused: Option<Fault>,
        pub items: Vec<ImportedItem>,
    }

    pub struct ImportedItem {
        pub what: ItemKind,
        pub id: String,
        pub name: String,
        pub status: ImportStatus,
        pub note: Option<String>,
        pub problems: Vec<Problem>,
    }

    #[derive(Copy, Default, Eq)]
    pub enum ItemKind {
        #[default]
        Flow,
        SessionFlow,
        Fleet,
        Letters,
        Runs,
        Settings,
    }

    /// Sent after each `host.hello`: brings in what the five plugins left and has not come in yet. Answers with the
    /// settings that the host half should save (an object, empty after the first time).
    pub struct SwitchOver {
        /// The `config` of the old plugins' rows in this profile, by row id.
        pub old_settings: Json,
    }

    pub struct GetSwitchReport {}

    pub struct SwitchReport {
        pub at: Option<Millis>,
        pub files: Vec<Imported>,
        pub dismissed: bool,
    }

    pub struct DismissSwitchReport {}
}
