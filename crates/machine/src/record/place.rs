use crate::{SessionId, wire};

wire! {
    /// Where a run works, and with what rights. It keeps them whoever resumes it.
    pub struct Place {
        /// The session of its `prompt`, `model` and `command` steps. If absent, a fresh one is made when needed.
        pub session: Option<SessionId>,
        /// The session that started it: the parent of its subagents, and whose dock shows it.
        pub caller: Option<SessionId>,
        pub cwd: String,
        /// The DSH profile; absent for a run from the terminal.
        pub profile: Option<String>,
        /// Absent for a run from the terminal, whose commands have the user's own rights.
        pub policy: Option<Policy>,
        /// `run.dir`.
        pub dir: String,
    }

    /// Where a visit works, and with what rights.
    pub struct Workplace {
        pub cwd: String,
        pub policy: Option<Policy>,
    }

    /// DSH's sandbox policy.
    pub struct Policy {
        pub mode: SandboxMode,
        pub workspace_root: String,
    }

    /// From narrow to wide.
    #[derive(Copy, Default, Eq, PartialOrd, Ord)]
    pub enum SandboxMode {
        #[default]
        #[serde(rename = "read-only")]
        ReadOnly,
        #[serde(rename = "workspace-write")]
        WorkspaceWrite,
        #[serde(rename = "danger-full-access")]
        FullAccess,
    }
}

impl Place {
    /// The session whose subagents the run's are, and whose model they inherit.
    pub(crate) fn parent_session(&self) -> Option<SessionId> {
        self.session.clone().or_else(|| self.caller.clone())
    }
}

impl Policy {
    /// Whether it keeps a command from writing anywhere it likes.
    pub fn confines(&self) -> bool {
        self.mode != SandboxMode::FullAccess
    }

    /// Whether a command under `other` can write only where one under this can.
    pub fn covers(&self, other: &Self) -> bool {
        other.mode <= self.mode
            && (self.mode == SandboxMode::FullAccess
                || other.mode == SandboxMode::ReadOnly
                || other.workspace_root == self.workspace_root)
    }
}
