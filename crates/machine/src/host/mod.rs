//! What the engine asks of DSH and hears from it, declared once. The host half carries these out and holds no policy.

mod notice;
mod operation;
mod outcome;
mod work;

pub use notice::Notice;
pub use operation::*;
pub use outcome::Outcome;
pub use work::*;
