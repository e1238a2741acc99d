//! Flows as documents, and each session's own flow.

use std::{collections::HashMap, sync::Arc};

use turnwise_flow::{Fault, Flow, Json, Problem, Step, StepId};
use turnwise_machine::{
    Millis, RunId, SessionId,
    record::{Pins, Run},
    wire,
};

use crate::methods;

methods! {
    "flow.check": CheckFlow => Document,
    "flow.inputs": ListInputs => Values,
    "blob.put": PutBlob => String,
    "blob.get": GetBlob => String,
    "session.list": ListSessionFlows => Vec<SessionFlowRow>,
    "session.get": GetSessionFlow => SessionFlow,
    "session.save": SaveSessionFlow => SessionFlow,
    "session.load": LoadSessionFlow => SessionFlow,
    "session.start": StartSessionFlow => Run,
    "session.reset": ResetSessionFlow => SessionFlow,
}

/// Inputs, variables or form fields, by name.
pub type Values = serde_json::Map<String, Json>;

wire! {
    /// A flow as someone wrote it: `{text}` or `{flow}`.
    pub enum Source {
        /// YAML or JSON. It is kept as it is, comments included.
        Text(String),
        Flow(#[ts(as = "Flow")] Json),
    }

    /// A flow to run: `{reference}` or `{source}`.
    pub enum Target {
        /// `id`, `id@1.2.0` or `id@latest`, in the library or the workspace's `.turnwise/` folder.
        Reference(String),
        Source(Source),
        /// A flow and those that came with it, by id, which serve the calls that name no version.
        Together { source: Source, beside: HashMap<String, Source> },
        /// For a caller in this process that has read the flow and found no errors. The flows that came with it, by id,
        /// serve the calls that name no version.
        #[serde(skip)]
        Validated(Arc<Flow>, Arc<HashMap<String, Flow>>),
    }

    /// A flow in both forms, with what is wrong with it.
    pub struct Document {
        pub text: String,
        /// Absent when the text cannot be read as a flow.
        pub flow: Option<Flow>,
        pub problems: Vec<Problem>,
        /// Its `{{variables}}`.
        pub variables: Vec<String>,
    }

    /// Converts and validates. Stores nothing.
    pub struct CheckFlow {
        pub source: Source,
        /// The text that a `{flow}` was edited from. Where that has its steps as a list, so has the answer.
        pub like: Option<String>,
    }

    /// A JSON Schema for each input to ask for before a run: those that the flow declares, those that it reads all the
    /// same, and those that it hands on to a flow that needs them.
    pub struct ListInputs {
        pub target: Target,
        /// The folder whose `.turnwise/` flows count.
        pub cwd: Option<String>,
        pub from: Option<StepId>,
    }

    /// Stores a file, given in base64, and answers with its SHA-256.
    pub struct PutBlob {
        pub data: String,
    }

    /// Answers in base64.
    pub struct GetBlob {
        pub blob: String,
    }

    pub struct SessionFlow {
        pub session: SessionId,
        /// Grows with each save; 0 before the first.
        pub revision: u64,
        pub document: Document,
        /// Its latest run, until it is reset.
        pub run: Option<RunId>,
        /// In the answer to a save: why the run that is at work has not taken the flow.
        pub not_applied: Option<Fault>,
        /// What the flow was translated from, for the routes that hand it back. Any later save without one drops it.
        #[ts(skip)]
        pub original: Option<Json>,
    }

    /// The sessions that have a flow, the latest saved first. DSH itself lists no session that has no message.
    pub struct ListSessionFlows {}

    pub struct SessionFlowRow {
        pub session: SessionId,
        pub name: String,
        /// Absent when the text cannot be read as a flow.
        pub first_step: Option<Step>,
        pub steps: usize,
        pub saved_at: Option<Millis>,
    }

    pub struct GetSessionFlow {
        pub session: SessionId,
    }

    /// A faulty flow is kept too. A run that is at work takes a sound one at once, as by `run.edit`.
    pub struct SaveSessionFlow {
        pub session: SessionId,
        /// The revision that was edited. If it is not the latest, the save is refused with `conflict`.
        pub revision: Option<u64>,
        pub source: Source,
        /// Only store it: someone is still typing.
        pub draft: Option<bool>,
        /// The run was at work when the edit was begun. If it is `done` by now, it goes on with the added steps.
        pub go_on: Option<bool>,
        #[ts(skip)]
        pub original: Option<Json>,
    }

    /// Replaces the session's flow with one from the library, and resets it.
    pub struct LoadSessionFlow {
        pub session: SessionId,
        /// `id`, `id@1.2.0` or `id@latest`.
        pub reference: String,
        /// For its `{{variables}}`.
        pub values: Option<Values>,
    }

    /// Starts over. Refused with `run-active` while it is running or waiting; a paused run is stopped.
    pub struct StartSessionFlow {
        pub session: SessionId,
        pub from: Option<StepId>,
        pub inputs: Option<Values>,
        pub rehearsal: Option<Rehearsal>,
        /// As for `run.start`.
        pub local: Option<bool>,
    }

    /// Stops the flow's run and clears it from the canvas. It stays in the history.
    pub struct ResetSessionFlow {
        pub session: SessionId,
    }

    /// Makes a run a dry one. Steps with effects are stubbed unless they are pinned.
    pub struct Rehearsal {
        pub pins: Option<Pins>,
        /// Pin the outputs that this past run's steps with effects gave. `pins` wins over it.
        pub from_run: Option<RunId>,
    }
}

impl Default for Source {
    fn default() -> Self {
        Self::Text(String::new())
    }
}

impl Default for Target {
    fn default() -> Self {
        Self::Reference(String::new())
    }
}
