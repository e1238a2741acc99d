//! What the machine has the store keep. A machine is rebuilt from these records alone.

mod batch;
mod caching;
mod end_letter;
mod failures;
mod isolated;
mod job;
mod letter;
mod place;
mod plan;
mod run;
mod stage;
mod tracking;
mod usage;
mod visit;

pub use batch::*;
pub use caching::*;
pub use failures::failed_items;
pub use isolated::*;
pub use job::*;
pub use letter::*;
pub use place::*;
pub use plan::*;
pub use run::*;
pub use stage::*;
pub use tracking::*;
pub use usage::*;
pub use visit::*;

pub use crate::settings::Delivery;
