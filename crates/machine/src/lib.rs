//! The pure state machine for runs, mailboxes and failed turns. No I/O, clock or async.

mod answer;
mod budget;
mod context;
mod effect;
mod event;
mod forecast;
mod history;
pub mod host;
mod machine;
mod mail;
mod queue;
pub mod record;
mod recovery;
mod retry;
mod run;
mod settings;
mod steps;
mod timers;
mod witness;

pub use budget::{Spent, overlay};
pub use effect::{Address, Commit, Effect, RunChange, VisitChange};
pub use event::{Event, Finished, Repeat};
pub use machine::Machine;
pub use record::interrupted;
pub use run::{Fork, fork, pins_from};
pub use settings::{Price, Settings};
pub use witness::{Point, Witness};

/// Milliseconds: since the Unix epoch for a moment, or a length of time.
pub type Millis = u64;
pub type RunId = String;
/// Counts from 0 within a run.
pub type VisitId = u32;
pub type SessionId = String;
/// Names a host operation. For a turn it is also the id of the message.
pub type OpId = String;

/// Declares types that are stored or sent as JSON, with TypeScript twins. An absent field has its default.
#[macro_export]
macro_rules! wire {
    () => {};
    ($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* } $($rest:tt)*) => {
        #[serde_with::skip_serializing_none]
        #[derive(Debug, Clone, Default, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        #[serde(rename_all = "camelCase", default)]
        #[ts(optional_fields)]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }
        $crate::wire!($($rest)*);
    };
    ($(#[$meta:meta])* pub enum $name:ident $body:tt $($rest:tt)*) => {
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        #[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
        $(#[$meta])*
        pub enum $name $body
        $crate::wire!($($rest)*);
    };
}
