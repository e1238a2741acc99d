//! Lending this engine's DSH to the engine of a terminal, for that one's model steps.
//!
//! The borrower keeps its runs. What it would ask of a DSH of its own is passed on from here, and what DSH tells of
//! that work is passed back. Only another engine can borrow, and so only whoever may write beside the store.

use std::{
    collections::{BTreeMap, HashSet},
    env,
    sync::{Arc, Mutex},
    time::Duration,
};

use turnwise_flow::Fault;
use turnwise_machine::{
    OpId, SessionId,
    host::{End, Notice, Operation, Outcome},
    wire,
};
use turnwise_store::sha256;

use crate::{
    api::{Borrower, Cancel, Hello, Operate, ReleaseSessions, Tell},
    dsh::Dsh,
    lock::lock,
    methods,
    protocol::{Answer, Link, Method, Raw, decode_request, encode},
};

/// The variable that sets DSH's default sandbox policy.
const SANDBOX_VARIABLE: &str = "DSH_PERMISSION_MODE";
/// A DSH that is ending cuts its turns off first, and closes the link within this time.
const ENDING: Duration = Duration::from_secs(3);
/// Stands for the borrower as the cause of a turn, in the notices that the lender's own machine gets.
const BORROWERS_TURN: &str = "lent";

methods! {
    @declare
    "loan.begin": BeginLoan => Option<Hello>,
    "loan.end": EndLoan => (),
}

wire! {
    /// Answered with the greeting of the lender's DSH, if that is like the one which the borrower would start.
    pub struct BeginLoan {
        pub version: String,
        pub profile_dir: String,
        /// See [`dsh_variables`].
        pub dsh_variables: BTreeMap<String, String>,
        pub borrower: Borrower,
    }

    pub struct EndLoan {}
}

pub(crate) struct Lending {
    dsh: Arc<Dsh>,
    loans: Mutex<Vec<Loan>>,
}

struct Loan {
    link: Link,
    borrower: Borrower,
    /// Those that are under way.
    operations: HashSet<OpId>,
    /// Those that the borrower works in, writes to or waits for.
    sessions: HashSet<SessionId>,
}

/// A hash of each variable of this process that chooses DSH's account, servers or rights.
pub(crate) fn dsh_variables() -> BTreeMap<String, String> {
    let is_for_dsh = |name: &str| match name.split_once('_') {
        Some(("DSH", "HOME") | ("TURNWISE", _)) => false,
        Some(("DSH" | "DEEPSEEK", _)) => true,
        _ => name.ends_with("_API_KEY") || name.ends_with("_BASE_URL"),
    };
    let all = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    all.filter(|(name, _)| is_for_dsh(name)).map(|(name, value)| (name, sha256(value.as_encoded_bytes()))).collect()
}

impl BeginLoan {
    fn is_served_by(&self, hello: &Hello) -> bool {
        let own = dsh_variables();
        let real = |path: &str| dunce::canonicalize(path).ok();
        self.version == env!("CARGO_PKG_VERSION")
            && real(&self.profile_dir).is_some_and(|wanted| Some(wanted) == real(&hello.profile_dir))
            && self.dsh_variables.iter().all(|(name, hash)| own.get(name) == Some(hash))
            && self.dsh_variables.get(SANDBOX_VARIABLE) == own.get(SANDBOX_VARIABLE)
    }
}

impl Lending {
    pub fn new(dsh: &Arc<Dsh>) -> Arc<Self> {
        Arc::new(Self { dsh: dsh.clone(), loans: Mutex::default() })
    }

    /// Takes a request that the engine has no handler for. `None` if it has nothing to do with a loan. Requests are
    /// passed on at once, so that they reach DSH in their order.
    pub fn serve(self: &Arc<Self>, from: &Link, method: &str, params: &Raw) -> Result<Option<Answer>, Fault> {
        let answered = |reply: Result<Raw, Fault>| -> Answer { Box::pin(async { reply }) };
        if method == BeginLoan::NAME {
            return Ok(Some(answered(encode(&self.begin(from, decode_request(params)?)))));
        }
        if method == EndLoan::NAME {
            self.end(from);
            return Ok(Some(answered(encode(&()))));
        }
        let mut loans = lock(&self.loans);
        let Some(loan) = loans.iter_mut().find(|loan| loan.link.is(from)) else { return Ok(None) };
        if method == Operate::NAME {
            return Ok(Some(self.operate(loan, decode_request(params)?)));
        }
        if method == ReleaseSessions::NAME {
            for session in decode_request::<ReleaseSessions>(params)?.ids {
                loan.sessions.remove(&session);
            }
        }
        Ok(Some(Box::pin(self.dsh.pass_on(method, params))))
    }

    fn begin(&self, link: &Link, request: BeginLoan) -> Option<Hello> {
        let hello = self.dsh.hello().filter(|hello| self.dsh.is_serving() && request.is_served_by(hello))?;
        self.end(link);
        lock(&self.loans).push(Loan {
            link: link.clone(),
            borrower: request.borrower,
            operations: HashSet::new(),
            sessions: HashSet::new(),
        });
        Some(hello)
    }

    /// Nobody is left to meter the borrower's work or to take its results, so it ends as it would with its own DSH.
    pub fn end(&self, link: &Link) {
        for loan in lock(&self.loans).extract_if(.., |loan| loan.link.is(link)) {
            for id in loan.operations {
                self.dsh.notify(&Cancel { id });
            }
            self.dsh.notify(&ReleaseSessions { ids: loan.sessions.into_iter().collect() });
        }
    }

    fn operate(self: &Arc<Self>, loan: &mut Loan, request: Operate) -> Answer {
        let recalled = match &request.operation {
            Operation::Recall { op, .. } => Some(op.clone()),
            _ => None,
        };
        let is_recall = recalled.is_some();
        let ids: Vec<OpId> = recalled.into_iter().chain([request.id.clone()]).collect();
        loan.operations.extend(ids.iter().cloned());
        loan.sessions.extend(session_of(&request.operation).cloned());
        let answer = self.dsh.pass_on(Operate::NAME, &Operate { borrower: Some(loan.borrower.clone()), ..request });
        let lending = self.clone();
        let link = loan.link.clone();
        Box::pin(async move {
            let answer = answer.await;
            // If DSH is ending, the borrower is to find that out first, and go on with another.
            if !is_recall && answer.as_ref().is_ok_and(is_interrupted) {
                tokio::time::sleep(ENDING).await;
            }
            if let Some(loan) = lock(&lending.loans).iter_mut().find(|loan| loan.link.is(&link)) {
                loan.operations.retain(|id| !ids.contains(id));
            }
            answer
        })
    }

    /// The link to the engine whose operation this is, unless that is this engine.
    pub fn borrower_of(&self, op: &str) -> Option<Link> {
        lock(&self.loans).iter().find(|loan| loan.operations.contains(op)).map(|loan| loan.link.clone())
    }

    /// Tells the borrowers whom the notice concerns, and gives it as this engine is to take it.
    pub fn share(&self, mut notice: Notice) -> Notice {
        let mut is_lent = false;
        for loan in lock(&self.loans).iter().filter(|loan| loan.is_concerned_by(&notice)) {
            loan.link.notify(Tell::NAME, &Tell { notice: Some(notice.clone()) });
            is_lent = true;
        }
        // The borrower continues the failed turns of its sessions, so this engine must not do so too.
        if is_lent && let Notice::TurnEnded { op, .. } = &mut notice {
            *op = Some(BORROWERS_TURN.into());
        }
        notice
    }
}

impl Loan {
    fn is_concerned_by(&self, notice: &Notice) -> bool {
        match notice {
            Notice::Queued { op }
            | Notice::Began { op }
            | Notice::Used { op, .. }
            | Notice::ToolCalled { op, .. }
            | Notice::Blocked { op, .. }
            | Notice::WaitsForCommands { op, .. }
            | Notice::GoalSet { op, .. } => self.operations.contains(op),
            Notice::TurnStarted { session, .. }
            | Notice::TurnEnded { session, .. }
            | Notice::Idle { session }
            | Notice::Stopped { session }
            | Notice::PersonSpoke { session } => self.sessions.contains(session),
        }
    }
}

fn session_of(operation: &Operation) -> Option<&SessionId> {
    match operation {
        Operation::Turn(turn) => Some(&turn.session),
        Operation::Agent(agent) => Some(&agent.child),
        Operation::Deliver(parcel) => Some(&parcel.to),
        Operation::Select { session, .. } | Operation::Command { session, .. } | Operation::History { session, .. } => {
            Some(session)
        }
        Operation::Recall { session, .. } => session.as_ref(),
        _ => None,
    }
}

fn is_interrupted(answer: &Raw) -> bool {
    match serde_json::from_str(answer.get()) {
        Ok(Outcome::Worked(report)) => report.end == End::Interrupted,
        Ok(Outcome::Halted { end, .. }) => end == End::Interrupted,
        _ => false,
    }
}
