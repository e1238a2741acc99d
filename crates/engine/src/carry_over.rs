//! Giving a fork the values of the run that it comes from.

use std::sync::Arc;

use turnwise_flow::{Fault, Value, value::Replacement};
use turnwise_machine::record::StoredRun;

use crate::{now, store_handle::StoreHandle, threads::on_other_thread};

/// Rewritten values stay in memory until they are stored, which is done once they come to this size.
const BATCH_BYTES: u64 = 2 << 20;

/// Values that name the past run's folder are made to name the fork's copy of it. All large values are stored for the
/// fork, so the past run may be deleted from then on.
pub(crate) async fn values(store: &Arc<StoreHandle>, mut fork: StoredRun, past_dir: &str) -> Result<StoredRun, Fault> {
    let mut replacement = Replacement::new(past_dir.to_owned(), fork.record.run.place.dir.clone());
    let store = store.clone();
    let id = fork.record.run.id.clone();
    let keep = move |values: &[Value]| store.with(|store| store.keep_for(&id, values, now()));
    let work = move || {
        let mut batch = Vec::new();
        let mut rewritten_bytes = 0;
        for value in fork.values_mut() {
            if let Some(rewritten) = replacement.apply(value)? {
                rewritten_bytes += rewritten.outline().size;
                *value = rewritten;
            }
            if value.as_small().is_none() {
                batch.push(value.clone());
            }
            if rewritten_bytes > BATCH_BYTES {
                keep(&std::mem::take(&mut batch))?;
                rewritten_bytes = 0;
            }
        }
        if !batch.is_empty() {
            keep(&batch)?;
        }
        Ok(fork)
    };
    on_other_thread(work).await
}
