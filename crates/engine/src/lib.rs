//! The engine runs flows. It gives events to the state machine, writes what changed to the store, and only then carries
//! out the effects. It needs a current-thread Tokio runtime.
//!
//! An [`Engine`] assembles the parts below and hands each request to its [`Handler`]. Each part owns its state, and uses
//! only parts that come before it in this list:
//!
//! - [`Topics`] tells those who watch that something has changed.
//! - [`Library`] keeps named flows and their versions, and makes the plan that a run starts with.
//! - [`History`] reads, imports and deletes stored runs.
//! - [`Notes`] keeps small records for code outside the engine, which cannot reach the store.
//! - [`Dsh`] is the link to DSH, which may be absent.
//! - [`Peers`] finds the other engines that use the same store, and links to them.
//! - `Lending` passes a terminal's model steps on to this engine's DSH, and `ToolCalls` keeps what agents last called.
//! - [`Preferences`], [`Fleets`] and [`Letters`] keep the settings, the named sessions and the mail between sessions.
//! - [`Quotas`] holds runs to the `queue` limits and batch budgets that all engines on the store share.
//! - `Cache` finds and stores the results that are reused across runs.
//! - `Pacer` says when each model request of a wide step may go.
//! - [`Notices`] tells people of their runs, through the channels that flows and the settings name.
//! - `Jobs` hands commands to workers, through the program `turnwise-worker`.
//! - `Executors` carry out effects: commands, HTTP requests, long calculations and what is asked of DSH.
//! - `CommitLoop` lets the machine work, commits, and passes the effects to the executors.
//! - [`Coordination`] settles which engine has which run.
//!
//! A [`Translator`] adds the files and tools of other plugins. The engine works without one.
//!
//! The requests are declared in [`api`]. DSH sends them as JSON, and a program that links this crate calls them directly:
//!
//! ```
//! use turnwise_engine::{Engine, api::*, protocol::Registry};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let home = tempfile::tempdir()?;
//! let engine = Engine::open(home.path(), Registry::default())?;
//!
//! let flow = Source::Text("steps: [{ kind: transform, expr: 6 * 7 }]".into());
//! let start = StartRuns { target: Target::Source(flow), inputs: vec![Values::new()], ..Default::default() };
//! let run = engine.call(start).await?.remove(0);
//!
//! let finished = engine.call(WaitForRun { id: run.id }).await?;
//! assert_eq!(serde_json::to_string(&finished.output)?, "42");
//! engine.close().await;
//! # Ok(())
//! # }
//! ```

pub mod api;
mod borrowing;
mod cache;
pub mod carried;
mod carry_over;
mod clock;
mod commit_loop;
mod conversation;
mod coordination;
mod copy;
mod documents;
mod dsh;
mod effects;
mod engine;
mod evals;
mod executors;
pub mod files;
mod fleets;
mod guide;
mod history;
mod ids;
pub mod jobs;
mod lending;
mod letters;
pub mod library;
mod lock;
mod log;
mod machine_handle;
mod notes;
mod notices;
mod pacing;
mod peers;
mod pins;
mod preferences;
pub mod protocol;
mod quotas;
mod reading;
mod requests;
mod scratch;
mod signature;
mod sleep_watch;
mod spending;
mod store_handle;
mod threads;
mod tool_calls;
mod topics;
mod triggers;
mod watch;
mod work_tree;

pub use clock::now;
pub use coordination::Coordination;
pub use dsh::{Dsh, OnCall};
pub use engine::{Engine, Handler, Translator};
pub use fleets::Fleets;
pub use guide::guide;
pub use history::History;
pub use letters::Letters;
pub use library::Library;
pub use log::OrLog;
pub use notes::Notes;
pub use notices::Notices;
pub use peers::{Invitation, Peers};
pub use pins::WrittenPins;
pub use preferences::Preferences;
pub use quotas::Quotas;
pub use reading::{shaped, typed_input};
pub use requests::register;
pub use spending::tokens_and_cost;
pub use topics::{Topic, Topics};
pub use triggers::Triggers;
pub use turnwise_store::is_unreadable;
pub use watch::Watch;
