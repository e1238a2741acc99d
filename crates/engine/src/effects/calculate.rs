//! Long calculations, each on a thread of its own.

use tokio::{select, sync::Semaphore, task::spawn_blocking};
use turnwise_flow::{Action, Calculated, Condition, Effort, Fault, Operands, Test};

use super::cancelled;

/// Only a few values are built at once, since each may take hundreds of megabytes before it is refused.
static PLACES: Semaphore = Semaphore::const_new(4);

/// One that is cancelled while under way goes on to its limit, unheard.
pub async fn calculate(
    action: Box<Action>,
    operands: Operands,
    cancel: impl Future<Output = ()>,
) -> Result<Calculated, Fault> {
    let work = async {
        // A pattern needs little memory, and on a large text it could keep a place for long.
        let is_pattern = matches!(action.condition(), Some(Condition { test: Test::Regex(_), .. }));
        let place = if is_pattern { None } else { PLACES.acquire().await.ok() };
        let calculate = move || {
            let _place = place;
            action.calculate(&operands, Effort::Full)
        };
        spawn_blocking(calculate).await.expect("calculating does not panic")
    };
    select! {
        biased;
        () = cancel => Err(cancelled("the calculation")),
        result = work => result,
    }
}
