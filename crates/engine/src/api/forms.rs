//! What the page asks in order to fill in its forms and make its edits. None of these stores anything.

use turnwise_flow::{Budget, Flow, Span, StepId, template::NewNames};
use turnwise_machine::{Millis, RunId, wire};

use super::flows::{Document, Source, Target};
use crate::methods;

methods! {
    "flow.rename": Rename => Flow,
    "flow.excerpt": CopySteps => Document,
    "flow.takesSession": TakesSession => bool,
    "span.read": ReadSpan => Millis,
    "run.raisedBudget": ProposeBudget => Budget,
}

wire! {
    /// The flow with new names for these steps and inputs, in every place that names them. A name that placeholders
    /// cannot read is refused with `invalid-id`, and one in use with `id-taken`.
    pub struct Rename {
        pub source: Source,
        pub steps: Option<NewNames>,
        /// For steps inside a block: the ids around them, from the outside in.
        pub within: Option<Vec<StepId>>,
        pub inputs: Option<NewNames>,
    }

    /// These steps as a flow of their own, with the links between them and the inputs that they read.
    pub struct CopySteps {
        pub source: Source,
        pub steps: Vec<StepId>,
    }

    /// Whether a run of this flow works in its session, itself or through the flows that it calls.
    pub struct TakesSession {
        pub target: Target,
        /// The folder whose `.turnwise/` flows count.
        pub cwd: Option<String>,
    }

    /// A length of time in milliseconds.
    pub struct ReadSpan {
        pub span: Option<Span>,
    }

    /// The run's budget with the limits that it has reached doubled.
    pub struct ProposeBudget {
        pub id: RunId,
    }
}
