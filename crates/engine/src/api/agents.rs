//! Fleets, letters, agent trees and failed turns.

use turnwise_machine::{
    RunId, SessionId,
    record::{FailedTurn, Letter, Run},
    wire,
};

use super::SessionInfo;
use crate::methods;

methods! {
    "fleet.get": GetFleet => FleetView,
    "fleet.put": PutMember => Member,
    "fleet.remove": RemoveMember => (),
    "fleet.link": PutLink => FleetLink,
    "fleet.unlink": RemoveLink => (),
    "fleet.stop": StopFleet => FleetStopped,
    "letter.list": ListLetters => Vec<Letter>,
    "letter.retry": RetryLetter => (),
    "letter.drop": DropLetters => usize,
    "message.send": SendMessage => Letter,
    "run.interrupt": InterruptRun => Run,
    "tree.stop": StopTree => (),
    "recovery.list": ListFailedTurns => FailedTurns,
    "recovery.confirm": ConfirmContinue => bool,
    "recovery.dismiss": DismissFailure => (),
}

wire! {
    /// The named sessions of one workspace.
    pub struct Fleet {
        pub members: Vec<Member>,
        pub links: Vec<FleetLink>,
    }

    pub struct Member {
        pub session: SessionId,
        /// What `send` and `wait` call it. Unique in its fleet, or blank.
        pub alias: String,
        pub role: String,
        pub note: String,
        /// Another name that resolves to it, for flows that were imported.
        pub key: Option<String>,
    }

    pub struct FleetLink {
        pub id: String,
        pub from: SessionId,
        pub to: SessionId,
        pub kind: LinkKind,
    }

    #[derive(Copy, Default, Eq)]
    pub enum LinkKind {
        #[default]
        Send,
        Wait,
        Note,
    }

    /// Here and below, `session` picks the fleet: that of its workspace.
    pub struct GetFleet {
        pub session: SessionId,
    }

    pub struct FleetView {
        pub workspace: String,
        pub fleet: Fleet,
        /// Of the members that DSH knows.
        pub sessions: Vec<SessionInfo>,
        /// Every pending and dead letter sent from this workspace, and the latest others; oldest first.
        pub letters: Vec<Letter>,
    }

    /// Adds the member, or replaces the one with its session. A taken alias is refused with `alias-taken`.
    pub struct PutMember {
        pub session: SessionId,
        pub member: Member,
    }

    pub struct RemoveMember {
        pub session: SessionId,
        pub member: SessionId,
    }

    /// A blank id gets a new one. A `send` between members draws its own link.
    pub struct PutLink {
        pub session: SessionId,
        pub link: FleetLink,
    }

    pub struct RemoveLink {
        pub session: SessionId,
        pub id: String,
    }

    /// Pauses a run, and ends its commands and turns instead of letting them finish.
    pub struct InterruptRun {
        pub id: RunId,
    }

    /// In this workspace only: interrupts the runs, drops the pending letters, and stops the members, the countdowns and
    /// what the delivered letters set going.
    pub struct StopFleet {
        pub session: SessionId,
    }

    pub struct FleetStopped {
        pub paused: usize,
        pub dropped: usize,
    }

    /// Every pending letter of the agent tree with this root, and the latest others; oldest first.
    pub struct ListLetters {
        pub root: SessionId,
    }

    pub struct RetryLetter {
        pub id: String,
    }

    /// Answers how many were still waiting.
    pub struct DropLetters {
        pub ids: Vec<String>,
        /// As part of a Stop. A run that is resumed then posts its letters again.
        pub stopped: Option<bool>,
    }

    /// What `agent_message` does. Answers once the letter is on disk.
    pub struct SendMessage {
        pub from: SessionId,
        /// An id, `parent` or `root`.
        pub to: String,
        pub text: String,
    }

    /// Aborts an agent and all below it, and drops the letters and countdowns that would wake them.
    pub struct StopTree {
        pub session: SessionId,
    }

    pub struct ListFailedTurns {}

    pub struct FailedTurns {
        /// Of idle sessions, oldest first, without the dismissed ones.
        pub turns: Vec<FailedTurn>,
        /// The message that continues one.
        pub text: String,
    }

    /// Continues now. Answers false, and sends nothing, if that failure is no longer current.
    pub struct ConfirmContinue {
        pub session: SessionId,
        pub seq: u64,
    }

    /// Hides this failure in every tab, and calls off its countdown.
    pub struct DismissFailure {
        pub session: SessionId,
        pub seq: u64,
    }
}
