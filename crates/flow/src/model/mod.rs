//! The file format as types. Every field has a default, so a half-drawn step can be stored; validation says what it lacks.

mod amount;
mod cache;
mod condition;
mod defaults;
mod ending;
mod files;
mod isolation;
mod json_schema;
mod links;
mod notify;
mod on;
mod ports;
mod span;
mod survey;
mod tracking;
mod workers;

pub use amount::{Amount, AmountField, Templated};
pub use cache::{Cache, CacheRules};
pub use condition::{Condition, Test};
pub use defaults::StepDefaults;
pub use ending::Ending;
pub use files::{CarriedFile, FileDetails, Files};
use indexmap::IndexMap;
pub use isolation::{CopySetup, Isolation};
pub(crate) use json_schema::WORD_CONDITIONS;
pub(crate) use links::{after_errors, follow_in_order};
pub use notify::{Notify, NotifyEvent, NotifyFormat};
pub use on::{On, Overlap, TriggerKind, Webhook};
pub use ports::{Port, Ports, Targets};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
pub use span::Span;
pub(crate) use survey::Placed;
use ts_rs::TS;
pub(crate) use workers::check_runs_on;
pub use workers::{check_queue_name, is_computed_queue};

use crate::{Action, Json};

pub type StepId = String;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Declares a part of the file format: every field is optional, is left out when it has its default, and no other is allowed.
macro_rules! fields {
    ($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* }) => {
        fields!(@ [$(#[$meta])*] $name [] $($fields)*);
    };
    // TypeScript gets `field?: T` for an `Option<T>` too, rather than `T | null`.
    (@ $meta:tt $name:ident [$($done:tt)*] $(#[$doc:meta])* pub $field:ident: Option<$type:ty>, $($rest:tt)*) => {
        fields!(@ $meta $name [$($done)* $(#[$doc])* #[ts(optional)] $field: Option<$type>,] $($rest)*);
    };
    (@ $meta:tt $name:ident [$($done:tt)*] $(#[$doc:meta])* pub $field:ident: $type:ty, $($rest:tt)*) => {
        fields!(@ $meta $name [$($done)* $(#[$doc])* $field: $type,] $($rest)*);
    };
    (@ [$(#[$meta:meta])*] $name:ident [$($(#[$field_meta:meta])* $field:ident: $type:ty,)*]) => {
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema, ts_rs::TS)]
        #[serde(deny_unknown_fields)]
        $(#[$meta])*
        pub struct $name {
            $($(#[$field_meta])* #[serde(default, skip_serializing_if = "crate::model::is_default")] pub $field: $type,)*
        }
    };
}
pub(crate) use fields;

fields! {
    /// A graph of steps.
    pub struct Flow {
        pub name: String,
        pub description: String,
        /// For finding it in the library.
        pub tags: Vec<String>,
        /// A JSON Schema for each input. One with a `default`, or with `required: false`, is optional.
        pub inputs: IndexMap<String, Json>,
        pub on: Option<On>,
        /// Where a run starts. By default, the first step.
        pub start: Targets,
        /// How many steps work at once.
        pub concurrency: Option<Templated<usize>>,
        /// The most visits that one run may make.
        pub max_steps: Option<u32>,
        /// The most times that one step may call a model in one run.
        pub max_turns: Option<u32>,
        pub budget: Budget,
        pub queue: Queue,
        /// Where to tell a person when a run needs one, pauses or fails.
        pub notify: Option<Notify>,
        /// When model steps may start: `off-peak`, or hours such as `Mon-Fri 22:00-06:00 Asia/Shanghai`.
        pub window: String,
        pub defaults: StepDefaults,
        /// Gives the run a copy of the workspace to work in.
        pub isolate: Isolation,
        /// Files and folders beside the flow that its scripts need.
        pub include: Vec<String>,
        pub steps: IndexMap<StepId, Step>,
        /// What runs when the run has failed. It reads the failure as `error`.
        pub on_failure: Option<Box<Step>>,
        /// What runs last, when the run is done, has failed or was stopped.
        pub finally: Option<Box<Step>>,
        /// The attachments that were uploaded in the editor, in base64 by their SHA-256. An export writes this.
        pub uploads: IndexMap<String, String>,
        /// The files that it carries, by path. They are gathered when the flow is read from a folder.
        pub files: Files,
    }
}

fields! {
    /// What a run may spend before it pauses.
    pub struct Budget {
        pub tokens: Option<u64>,
        /// In the currency of the prices in the settings.
        pub cost: Option<f64>,
        /// Working time: pauses and waits for a person do not count.
        pub time: Option<Span>,
    }
}

fields! {
    /// How queued runs of this flow share their places.
    pub struct Queue {
        /// How many run together.
        pub limit: Option<usize>,
        /// Flows that name the same group count against `limit` together.
        pub group: Option<String>,
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[schemars(transform = json_schema::step)]
pub struct Step {
    // First, so that the ports are taken before the action refuses the fields that it does not know.
    #[serde(flatten)]
    pub ports: Ports,
    #[serde(flatten)]
    pub action: Action,
    #[serde(default, skip_serializing_if = "is_default")]
    pub title: String,
    /// An expression. If it is false, the step is skipped.
    #[serde(default, skip_serializing_if = "is_default")]
    pub when: String,
    /// The position on the canvas.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(optional)]
    pub at: Option<[i32; 2]>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(optional)]
    pub timeout: Option<Templated<Span>>,
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(optional)]
    pub retry: Option<Retry>,
    /// Models to try, in order, when this step's model keeps failing.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fallback: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub on_error: OnError,
    /// Whether its changes to files are recorded. By default, for a model step with tools in a Git repository.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(optional)]
    pub track: Option<bool>,
    /// Takes back the changes of a failed step or attempt. On an `each`, those of a failed item.
    #[serde(default, skip_serializing_if = "is_default")]
    pub undo_on_error: bool,
    /// Reuses a success across runs: on an `each` for each item, and on a `fanout` for each lane.
    #[serde(default, skip_serializing_if = "is_default")]
    pub cache: Cache,
    /// Nothing leads to this step, and that is meant.
    #[serde(default, skip_serializing_if = "is_default")]
    pub detached: bool,
}

impl From<Action> for Step {
    fn from(action: Action) -> Self {
        Self {
            action,
            title: String::new(),
            when: String::new(),
            at: None,
            timeout: None,
            retry: None,
            fallback: Vec::new(),
            on_error: OnError::Stop,
            track: None,
            undo_on_error: false,
            cache: Cache::default(),
            detached: false,
            ports: Ports::default(),
        }
    }
}

fields! {
    /// In a file, a bare number is short for `attempts`.
    #[schemars(transform = json_schema::retry)]
    pub struct Retry {
        /// All tries, the first included.
        pub attempts: Option<u32>,
        /// The first wait. Each later one doubles.
        pub backoff: Option<Templated<Span>>,
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
pub enum OnError {
    #[default]
    Stop,
    Continue,
}
