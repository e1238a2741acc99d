//! What passes between the engine and the host half only.

use std::collections::BTreeMap;

use turnwise_flow::{Json, Words};
use turnwise_machine::{
    Millis, OpId, SessionId, Settings,
    host::{Allowance, ForkSession, Notice, OpenSession, Operation, Outcome},
    record::Policy,
    wire,
};

use crate::{methods, protocol::rivals::Rival, questions};

methods! {
    "host.hello": Hello => Welcome,
    "host.configure": Configure => (),
    "host.notice": Tell => (),
    "host.warn": Warn => (),
    "budget.check": CheckBudget => Allowance,
    "agent.place": PlaceAgent => AgentPlace,
    "status.get": GetStatus => Status,
    "page.seen": PageSeen => (),
}

questions! {
    "operate": Operate => Outcome,
    "cancel": Cancel => (),
    "work.windDown": WindDown => (),
    "sessions.open": OpenSession => SessionId,
    "sessions.fork": ForkSession => SessionId,
    "sessions.release": ReleaseSessions => (),
    "sessions.describe": DescribeSessions => Vec<SessionInfo>,
    "sessions.stop": StopSessions => (),
    "defaults.get": GetDefaults => Defaults,
    "models.inherited": GetInheritedModels => String,
    "tools.describe": DescribeTools => String,
    "sandbox.confine": Confine => Vec<String>,
    "ticket.comment": CommentOnTicket => (),
    "catalog.get": GetCatalog => Json,
}

wire! {
    /// The host half's first request. It makes this link the engine's way to DSH.
    pub struct Hello {
        pub profile: String,
        pub profile_dir: String,
        pub dsh_home: String,
        pub configuration: Configure,
    }

    pub struct Welcome {
        pub version: String,
    }

    /// Sent again whenever any of it changes.
    pub struct Configure {
        pub settings: Settings,
        /// The user's language preference, if one is saved.
        pub language: Option<String>,
        /// Where DSH serves its page, if it does.
        pub address: Option<String>,
        /// Those of the five replaced plugins that are enabled.
        pub rivals: Vec<Rival>,
        /// Features that this DSH cannot offer.
        pub unavailable: Vec<Unavailable>,
    }

    pub struct Unavailable {
        pub feature: String,
        pub reason: Words,
    }

    /// Sent as a notification, in order.
    pub struct Tell {
        pub notice: Option<Notice>,
    }

    /// Something went wrong in the host half, and belongs in the log.
    pub struct Warn {
        pub message: String,
    }

    /// May this operation make another request, to this `provider/model`?
    pub struct CheckBudget {
        pub op: OpId,
        pub model: String,
        /// The operation of each request that was let through and has not ended.
        pub under_way: Vec<OpId>,
    }

    /// Asked just before a subagent starts, since its parent's policy may have changed during the run.
    pub struct PlaceAgent {
        /// The run's policy. If absent, the parent's.
        pub wanted: Option<Policy>,
        pub parent: Policy,
    }

    pub struct AgentPlace {
        pub policy: Policy,
        /// If not, it works under a hidden anchor.
        pub under_parent: bool,
    }

    pub struct GetStatus {}

    pub struct Status {
        pub version: String,
        /// The folder of the store.
        pub home: String,
        pub rivals: Vec<Rival>,
        pub unavailable: Vec<Unavailable>,
    }

    /// A page reports its language, which picks the continue message when no preference is saved.
    pub struct PageSeen {
        pub language: String,
        /// Where the browser has it from, for the links in notices.
        pub address: Option<String>,
    }

    /// A terminal's engine that has borrowed this DSH.
    pub struct Borrower {
        pub id: String,
        /// The terminal's environment without its credentials, for the commands of its agents.
        pub variables: BTreeMap<String, String>,
    }

    pub struct Cancel {
        pub id: OpId,
    }

    /// Let the operation finish what is under way, and start no further round of its goal.
    pub struct WindDown {
        pub id: OpId,
    }

    /// No run has work left in these. Those that an `open` operation made are archived and unloaded once nothing uses
    /// them. One that `sessions.open` made is a lasting one, like a person's.
    pub struct ReleaseSessions {
        pub ids: Vec<SessionId>,
    }

    /// Wakes nobody. Unknown ids are left out of the answer.
    pub struct DescribeSessions {
        pub ids: Vec<SessionId>,
    }

    pub struct SessionInfo {
        pub id: SessionId,
        pub title: Option<String>,
        pub cwd: String,
        /// Its sandbox policy now.
        pub policy: Policy,
        /// The `provider/model` of its next turn.
        pub model: Option<String>,
        /// Its parent, its grandparent and so on up to the root. Empty unless it is a subagent; a fork is not one.
        pub ancestors: Vec<SessionId>,
        pub activity: Activity,
        pub tokens: Option<u64>,
        pub last_turn_end_at: Option<Millis>,
    }

    #[derive(Copy, Default, Eq)]
    pub enum Activity {
        Running,
        Idle,
        /// Not loaded.
        #[default]
        Offline,
    }

    /// Stop turns, subagents, slow commands and goal rounds, and tell `stopped` where a countdown is to be called off.
    pub struct StopSessions {
        /// All that these sessions and the subagents below them are doing.
        pub ids: Vec<SessionId>,
        /// In each of these sessions, only what the letters with these ids have set going.
        pub letters: BTreeMap<SessionId, Vec<String>>,
    }

    /// What a run with no calling session gets.
    pub struct GetDefaults {
        /// If absent, DSH's own choice.
        pub cwd: Option<String>,
    }

    pub struct Defaults {
        pub cwd: String,
        pub policy: Policy,
        pub model: Option<String>,
    }

    /// Answered with a text that names DSH's default model and the session's own, with their efforts. Wakes nobody.
    pub struct GetInheritedModels {
        pub session: Option<SessionId>,
    }

    /// Answered with a text that names DSH's version and the preset of an agent in that session. Wakes nobody.
    pub struct DescribeTools {
        pub session: Option<SessionId>,
    }

    /// Wrap a command so that it runs under the policy and may also write to `scratch`. Fails with
    /// `sandbox-unavailable`. Never asked for full access.
    pub struct Confine {
        pub argv: Vec<String>,
        pub policy: Policy,
        pub scratch: String,
        /// Files and folders that the sandbox must not hide.
        pub readable: Vec<String>,
    }

    /// Through the kanban service, under either naming.
    pub struct CommentOnTicket {
        pub id: String,
        pub text: String,
    }

    /// One of DSH's own lists, as DSH gives it.
    pub struct GetCatalog {
        pub of: CatalogKind,
        pub session: Option<SessionId>,
        pub query: Option<String>,
    }

    #[derive(Copy, Default)]
    pub enum CatalogKind {
        #[default]
        Models,
        Commands,
        Skills,
        Files,
    }
}

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize, ts_rs::TS)]
pub struct Operate {
    pub id: OpId,
    pub operation: Operation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[ts(optional)]
    pub borrower: Option<Borrower>,
}
