//! The names of things, and time.

/// Milliseconds: since the Unix epoch for a moment, or a length of time.
pub type Millis = u64;
pub type RunId = String;
/// Counts from 0 within a run.
pub type VisitId = u32;
pub type SessionId = String;
/// Names a host operation. For a turn it is also the id of the message.
pub type OpId = String;
