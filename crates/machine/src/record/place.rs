use turnwise_flow::Process;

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
        /// If the run is isolated: the copy that its steps work in. `cwd` and `policy` stay those of the workspace.
        pub copy: Option<InCopy>,
        /// The session that `session` begins as a copy of. A session can write only where it was made, so a run that
        /// goes into a copy of the workspace needs a new one.
        pub earlier_session: Option<SessionId>,
    }

    /// Where a visit works, and with what rights.
    pub struct Workplace {
        pub cwd: String,
        pub policy: Option<Policy>,
        /// If `cwd` is in a copy of the workspace.
        pub copy: Option<InCopy>,
    }

    /// A copy of the workspace.
    pub struct InCopy {
        pub root: String,
        /// The user's own folder, also if this is a copy of a copy.
        pub of: String,
        /// What Git in the copy reads elsewhere, which a sandbox must not hide.
        pub borrowed: Vec<String>,
        /// Its `setup` commands, as a worker is to run them.
        #[ts(skip)]
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub setup: Vec<Process>,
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
        self.session.as_ref().or(self.earlier_session.as_ref()).or(self.caller.as_ref()).cloned()
    }

    /// Where its steps work, unless they are isolated themselves.
    pub fn workplace(&self) -> Workplace {
        match &self.copy {
            Some(copy) => self.workplace_in(copy.clone()),
            None => Workplace { cwd: self.cwd.clone(), policy: self.policy.clone(), copy: None },
        }
    }

    /// The place of one of the run's commands.
    pub(crate) fn at(&self, Workplace { cwd, policy, copy }: Workplace) -> Self {
        Self { cwd, policy, copy, ..self.clone() }
    }

    /// The run's rights hold for the copy in place of the workspace.
    pub(crate) fn workplace_in(&self, copy: InCopy) -> Workplace {
        let policy = self.policy.as_ref().map(|policy| Policy { mode: policy.mode, workspace_root: copy.root.clone() });
        Workplace { cwd: copy.root.clone(), policy, copy: Some(copy) }
    }

    /// From now on the run works in this copy, or with none in the workspace. Its conversation goes on in a new session.
    pub fn move_to(&mut self, copy: Option<InCopy>) {
        if self.copy != copy {
            self.copy = copy;
            self.earlier_session = self.session.take().or(self.earlier_session.take());
        }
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
