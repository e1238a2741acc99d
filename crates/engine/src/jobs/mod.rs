//! Commands that run on workers. The engine knows nothing of Temporal: it hands each job to one child,
//! `turnwise-worker link`, and passes what the child tells of it on to the machine.
//!
//! What is public here is for that program: its end of the conversation, and the engine's way of running a command.

mod child;
mod child_end;
mod command;
mod following;
mod messages;
pub(crate) mod queues;
pub mod settings;

pub use child_end::{Follower, Teller, serve_engine};
pub use command::run_command;
pub(crate) use following::Jobs;
pub use messages::{Ended, Job, PROTOCOL, Task, Wish, unreached};
pub use settings::refusal;
