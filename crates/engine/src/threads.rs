//! Work that would hold up the runs, which share one thread.

use std::pin::pin;

use tokio::{select, task::spawn_blocking};
use turnwise_flow::{Fault, words};
use turnwise_tables::Stop;

/// The work goes on to its end even if nobody waits for it any more.
pub(crate) async fn on_other_thread<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    spawn_blocking(work).await.expect("a panic ends the process")
}

/// As [`on_other_thread`], for work that looks at `stop`. Once `cancel` resolves, it is asked to stop and is still
/// waited for, since only the work knows how far it has come.
pub(crate) async fn until_stopped<T: Send + 'static>(
    stop: &Stop,
    cancel: impl Future<Output = ()>,
    work: impl FnOnce() -> T + Send + 'static,
) -> T {
    let mut working = pin!(on_other_thread(work));
    select! {
    biased;
    result = &mut working => return result,
    () = cancel => stop.ask(),
    }
    working.await
}

pub(crate) fn cancelled() -> Fault {
    Fault::new("cancelled", words!(tables.cancelled))
}
