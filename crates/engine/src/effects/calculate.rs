//! Long calculations. Each has a thread of its own, which waits while a calculator does the heavy parts.

use tokio::{select, sync::Semaphore, task::spawn_blocking};
use turnwise_calculator::Cancellation;
use turnwise_flow::{Action, Calculated, Effort, Fault, Operands, words};

use super::faults::cancelled;

/// Only a few are worked out at once, since each may take hundreds of megabytes before it is refused.
static PERMITS: Semaphore = Semaphore::const_new(4);

pub async fn calculate(
    action: Box<Action>,
    operands: Operands,
    cancel: impl Future<Output = ()>,
) -> Result<Calculated, Fault> {
    let cancellation = Cancellation::default();
    let work = async {
        let permit = PERMITS.acquire().await.ok();
        let cancellation = cancellation.clone();
        let calculate = move || {
            let _permit = permit;
            cancellation.covering(|| action.calculate(&operands, Effort::Full))
        };
        spawn_blocking(calculate).await.expect("a panic in a calculation is caught within it")
    };
    select! {
        biased;
        () = cancel => {
            cancellation.cancel();
            Err(cancelled(words!(expressions.calculation_cancelled)))
        }
        result = work => result,
    }
}
