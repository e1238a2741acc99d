use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumDiscriminants, IntoStaticStr};
use ts_rs::TS;

use super::{Condition, Exec, Fetch, Port, Step, StepId, fields};
use crate::Json;

/// What a step does.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS, EnumDiscriminants)]
#[serde(tag = "kind", rename_all = "lowercase")]
#[strum_discriminants(name(StepKind), doc = "The kind of a step, without its fields.")]
#[strum_discriminants(derive(Default, Serialize, Deserialize, TS, Display, IntoStaticStr))]
#[strum_discriminants(serde(rename_all = "lowercase"), strum(serialize_all = "lowercase"))]
pub enum Action {
    #[strum_discriminants(default)]
    Prompt(Prompt),
    Model(Model),
    Command(Command),
    Branch(Branch),
    Loop(Loop),
    Fail(Fail),
    Checkpoint(Checkpoint),
    Fanout(Fanout),
    Send(SendLetter),
    Wait(Wait),
    Input(Input),
    Output(Output),
    Exec(Exec),
    Fetch(Fetch),
    Transform(Transform),
    Agent(Agent),
    Call(Call),
    Each(Each),
}

impl StepKind {
    /// As it is written in a file.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl Action {
    pub fn kind(&self) -> StepKind {
        self.into()
    }

    /// Its ports, in the order that the control rule walks them.
    pub fn ports(&self) -> &'static [Port] {
        match self {
            Self::Branch(_) => &[Port::Then, Port::Else, Port::Error],
            Self::Loop(_) => &[Port::Again, Port::Exit, Port::Exhausted, Port::Error],
            Self::Checkpoint(_) => &[Port::Next, Port::Reject, Port::Error],
            Self::Fail(_) => &[],
            _ => &[Port::Next, Port::Error],
        }
    }

    pub fn condition(&self) -> Option<&Condition> {
        match self {
            Self::Branch(branch) => branch.condition.as_ref(),
            Self::Loop(repeat) => repeat.until.as_ref(),
            _ => None,
        }
    }
}

fields! {
    /// One turn in the run's session.
    pub struct Prompt {
        pub text: String,
        pub attachments: Vec<Attachment>,
        /// `provider/model`, for this turn only.
        pub model: Option<String>,
        pub effort: Option<String>,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(untagged)]
pub enum Attachment {
    /// A file, read when the step runs. Takes placeholders.
    Path(String),
    /// A file in Turnwise's store, by its SHA-256.
    Blob { name: String, blob: String },
    /// A file that DSH already holds, by DSH's own content part.
    Held { name: String, held: Json },
}

fields! {
    /// Switches the session's model for the turns that follow.
    pub struct Model {
        pub model: String,
        pub effort: Option<String>,
    }
}

fields! {
    /// Runs a DSH slash command.
    pub struct Command {
        pub command: String,
    }
}

fields! {
    pub struct Branch {
        #[serde(rename = "if")]
        pub condition: Option<Condition>,
    }
}

fields! {
    pub struct Loop {
        /// Leave when this holds. Without it, the loop makes `max` rounds.
        pub until: Option<Condition>,
        /// How often `again` may be taken.
        pub max: Option<u32>,
    }
}

fields! {
    /// Ends the run as `error`.
    pub struct Fail {
        pub message: String,
    }
}

fields! {
    /// Waits for a person.
    pub struct Checkpoint {
        pub note: String,
        /// Upstream output to show, such as `{last.text}`.
        pub show: String,
        /// A JSON Schema for each field to ask for.
        pub form: IndexMap<String, Json>,
    }
}

fields! {
    /// Gives one prompt to several subagents.
    pub struct Fanout {
        pub text: String,
        pub lanes: Lanes,
        pub concurrency: Option<usize>,
        pub collect: Collect,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(untagged)]
pub enum Lanes {
    Count(usize),
    List(Vec<Lane>),
}

impl Lanes {
    pub fn count(&self) -> usize {
        match self {
            Self::Count(count) => *count,
            Self::List(lanes) => lanes.len(),
        }
    }
}

impl Default for Lanes {
    fn default() -> Self {
        Self::Count(1)
    }
}

fields! {
    pub struct Lane {
        pub label: String,
        pub model: Option<String>,
        pub effort: Option<String>,
    }
}

/// How many lanes or items must succeed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Collect {
    #[default]
    All,
    /// Wait for all; one success is enough.
    Settled,
    First,
    #[serde(untagged)]
    Count(usize),
}

fields! {
    /// Posts a letter to another session.
    pub struct SendLetter {
        /// A fleet alias or a session id.
        pub to: String,
        pub text: String,
        /// List the files that this run changed.
        pub changes: bool,
        /// Make a worker session under this alias if the fleet has none.
        pub create: bool,
    }
}

fields! {
    /// Waits for another session's reply.
    pub struct Wait {
        #[serde(rename = "for")]
        pub target: String,
        /// Wait for this text instead of for the end of the turn.
        pub marker: Option<String>,
        /// The marker counts in the middle of a line too.
        pub anywhere: bool,
    }
}

fields! {
    /// The run's inputs, or some of them.
    pub struct Input {
        pub keys: Option<Vec<String>>,
    }
}

fields! {
    /// Sets the run's output.
    pub struct Output {
        /// The steps whose outputs are merged; later ones win. By default, `last`.
        pub from: Vec<StepId>,
        pub pick: Option<Vec<String>>,
    }
}

fields! {
    /// Makes a value from other values.
    pub struct Transform {
        pub expr: Option<String>,
        /// Keys whose values are taken as written, with no placeholders.
        pub constants: IndexMap<String, Json>,
        /// Keys and their values: a path such as `up.get.json`, or any value with placeholders.
        pub mappings: IndexMap<String, Json>,
        /// Text for the key `output`.
        pub template: Option<String>,
    }
}

fields! {
    /// Gives a task to a fresh subagent.
    pub struct Agent {
        pub text: String,
        pub model: Option<String>,
        pub effort: Option<String>,
        pub max_tokens: Option<u32>,
        pub persona: Option<String>,
        /// The tools it may use. An empty list makes it a plain model call.
        pub tools: Option<Vec<String>>,
        pub context: Context,
        /// Its name in the agent tree.
        pub label: Option<String>,
        /// A JSON Schema that the reply must meet; the value becomes `data`.
        pub schema: Option<Json>,
        /// How often a reply that misses the schema is sent back.
        pub repairs: Option<u32>,
        /// Pass only if the reply ends with `REVIEW_VERDICT: {"ok": true}`.
        pub verdict: bool,
        /// The kanban ticket whose previous review is carried forward.
        pub ticket: Option<String>,
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum Context {
    /// Without the workspace's instructions, skills and other text that DSH adds.
    #[default]
    Lean,
    Full,
}

fields! {
    /// Runs a library flow.
    pub struct Call {
        /// `id`, `id@1.2.0` or `id@latest`.
        pub flow: String,
        /// Written like a transform's `mappings`. Without it, this run's inputs are passed on.
        pub inputs: Option<IndexMap<String, Json>>,
    }
}

fields! {
    /// Runs one step for each item of a list.
    pub struct Each {
        /// An expression that gives the list.
        pub items: String,
        #[serde(rename = "do")]
        pub body: Option<Box<Step>>,
        pub concurrency: Option<usize>,
        pub collect: Collect,
    }
}
