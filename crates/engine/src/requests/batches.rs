//! The record of a start that makes several runs or carries a key, and the budget that its runs share.

use serde_json::json;
use turnwise_flow::{Budget, Fault, Words, words};
use turnwise_machine::{
    Event, NewLimits, overlay,
    record::{Batch, FlowLabel, Run},
};
use turnwise_store::{KeyedStart, StartKey, sha256};

use crate::{
    Engine, Handler, Topic,
    api::{GetBatch, Values},
};

const KEY_BYTES: usize = 1_000;

pub(super) fn start_key(key: String, flow: &FlowLabel, inputs: Vec<Values>) -> Result<StartKey, Fault> {
    if key.trim().is_empty() || key.len() > KEY_BYTES {
        return Err(Fault::new("invalid-request", words!(requests.invalid_key, key_bytes = KEY_BYTES)));
    }
    let mut request = json!([flow.id_or_name(), inputs]);
    request.sort_all_objects();
    Ok(StartKey { key, request: sha256(request.to_string().as_bytes()) })
}

/// Notes a new batch, whose runs must be given to the machine before anything is awaited. If an earlier start has its
/// key, this notes nothing and gives that start's runs.
pub(super) async fn open(engine: &Engine, batch: &Batch, key: Option<&StartKey>) -> Result<Option<Vec<Run>>, Fault> {
    let me = &engine.peers.id;
    let mut changes = engine.topics.changes(&[Topic::Runs]);
    loop {
        if key.is_some() {
            // The earlier start's engine may have been killed, before or after it wrote the runs.
            engine.coordination.reap()?;
        }
        let earlier = engine.store.with(|store| {
            store.atomically(|store| {
                let earlier = key.map(|key| store.keyed_start(&key.key)).transpose()?.flatten();
                if earlier.is_none() {
                    store.open_batch(batch, key, me)?;
                }
                if !engine.dsh.is_serving() {
                    store.keep_from_trimming(me, earlier.as_ref().map_or(&batch.id, |earlier| &earlier.batch.id))?;
                }
                Ok::<_, Fault>(earlier)
            })
        })?;
        match earlier.zip(key) {
            Some((earlier, _)) if earlier.is_pending => changes.next().await,
            Some((earlier, key)) => return runs_of(earlier, key).map(Some),
            None => {
                engine.machine.tell(Event::Batch(batch.clone()));
                return Ok(None);
            }
        }
    }
}

fn runs_of(earlier: KeyedStart, StartKey { key, request }: &StartKey) -> Result<Vec<Run>, Fault> {
    let refusal = |why: Words| Fault::new("key-used", words!(requests.key_used, key, why));
    if earlier.request != *request {
        Err(refusal(words!(requests.key_used_otherwise)))
    } else if earlier.runs.len() < earlier.batch.size {
        Err(refusal(words!(requests.key_used_long_ago)))
    } else {
        Ok(earlier.runs)
    }
}

pub(super) fn batch_of(engine: &Engine, run: &Run) -> Result<Option<Batch>, Fault> {
    Ok(run.batch.as_ref().map(|id| engine.store.with(|store| store.batch(id))).transpose()?.flatten())
}

/// The run's own limits, and its batch's where it has none.
pub(super) fn all_limits(engine: &Engine, run: &Run) -> Result<Budget, Fault> {
    Ok(overlay(&batch_of(engine, run)?.unwrap_or_default().budget, &run.budget))
}

/// Whose limits the given ones become when the run is resumed with them.
pub(super) fn divide(engine: &Engine, run: &Run, given: &Budget) -> Result<NewLimits, Fault> {
    Ok(NewLimits::divide(given, run, &batch_of(engine, run)?.unwrap_or_default()))
}

pub(super) fn set_shared_limits(engine: &Engine, batch: &str, limits: &Budget) -> Result<(), Fault> {
    engine.store.with(|store| store.change_batch(batch, |batch| batch.budget = overlay(&batch.budget, limits)))?;
    engine.quotas.read_budgets()?;
    engine.topics.announce(Topic::Runs);
    Ok(())
}

impl Handler for GetBatch {
    const TOPICS: &[Topic] = &[Topic::Runs];

    async fn handle(self, engine: &Engine) -> Result<Batch, Fault> {
        let missing = || Fault::new("not-found", words!(requests.no_batch, id = self.id));
        engine.store.with(|store| store.batch(&self.id))?.ok_or_else(missing)
    }
}
