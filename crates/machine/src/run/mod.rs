//! One run that the machine has loaded: what is the same for every kind of step.
//!
//! Each file adds one job to [`Active`], and uses only the files that are listed before it here:
//!
//! 1. `job_tally`, `active`, `tracked`, `changes`: the run's parts, its agenda, and whose changes to files are recorded and how.
//! 2. `operations`, `jobs`, `verdicts`: starting and cancelling what a visit has under way, and putting aside how it ended.
//! 3. `releasing`, `window`: a visit lets go of what it holds, or is held for its window.
//! 4. `whole_run`, `endings`, `halting`: the run pauses, fails or is stopped, and runs its `on_failure` and `finally`.
//! 5. `concluding`, `skipping`: a visit finishes, fails, is tried again or is skipped.
//! 6. `amounts`, `sessions`, `lanes`, `sub_runs`, `rehearsal`: the tasks that take more than one operation.
//! 7. `revisions`: whether an edit has changed what a visit asks for.
//! 8. `tracking`, `undoing` and the other stages, and `stages`: the work that is done before and after a visit's own.
//! 9. `driver`: starts steps, and carries out their tasks.
//! 10. `answers`, `notices`, `clocks`: what comes back, and time.
//! 11. `editing`, `retrying`, `resuming`: the run goes on after an edit, a failure, a pause or a crash.

mod active;
mod amounts;
mod answers;
mod caching;
mod changes;
mod clean_ups;
mod clocks;
mod concluding;
mod driver;
mod editing;
mod endings;
mod fork;
mod fork_session;
mod halting;
mod isolating;
mod job_tally;
mod jobs;
mod lanes;
mod notices;
mod operations;
mod rehearsal;
mod releasing;
mod resuming;
mod retrying;
mod revisions;
mod sessions;
mod skipping;
mod stages;
mod sub_runs;
mod tracked;
mod tracking;
mod undoing;
mod verdicts;
mod whole_run;
mod window;

pub(crate) use active::Active;
pub use fork::{Fork, fork, redone_by};
pub use fork_session::fork_session;
pub use rehearsal::pins_from;
