//! Runs a blocking call of `turnwise-snapshots`, and makes its requests to the store.

use std::{
    collections::HashSet,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::{runtime::Handle, select, sync::watch, task::spawn_blocking};
use turnwise_flow::{Fault, words};
use turnwise_snapshots::{Bucket, Object, Piece, Result, Snapshots};

use super::{
    Files, fault,
    store::{Store, error},
};

const REQUESTS_AT_ONCE: usize = 16;
/// An object that is needed is written anew at this age, long before a sweep would take it.
const RENEWED_AFTER: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Transfer {
    store: Store,
    runtime: Handle,
    /// Closes when nobody waits for the call any more.
    caller: watch::Receiver<()>,
    /// The objects that the store is known to have, which are not asked about.
    present: Mutex<HashSet<String>>,
}

impl Files {
    /// If the future is dropped, the call fails at its next request.
    pub(super) async fn transfer<T: Send + 'static>(
        &self,
        call: impl FnOnce(&Snapshots, &Transfer) -> Result<T> + Send + 'static,
    ) -> std::result::Result<T, Fault> {
        let permit = self.transfers.clone().acquire_owned().await.expect("the semaphore is never closed");
        let (_waiting, caller) = watch::channel(());
        let transfer =
            Transfer { store: self.store.clone(), runtime: Handle::current(), caller, present: Mutex::default() };
        let snapshots = self.snapshots.clone();
        let work = move || {
            let _permit = permit;
            call(&snapshots, &transfer)
        };
        spawn_blocking(work).await.expect("a transfer does not panic").map_err(fault)
    }
}

impl Transfer {
    pub fn present(&self) -> MutexGuard<'_, HashSet<String>> {
        self.present.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn all<T>(&self, requests: impl IntoIterator<Item = impl Future<Output = Result<T>>>) -> Result<Vec<T>> {
        let mut caller = self.caller.clone();
        self.runtime.block_on(async {
            select! {
                biased;
                _ = caller.changed() => Err(error("cancelled", words!(travel.cancelled))),
                answers = stream::iter(requests).buffered(REQUESTS_AT_ONCE).try_collect() => answers,
            }
        })
    }
}

impl Bucket for Transfer {
    fn lacks(&self, objects: &[Object]) -> Result<Vec<bool>> {
        self.all(objects.iter().map(|object| async move {
            if self.present().contains(&object.name) {
                return Ok(false);
            }
            let found = self.store.find(&object.name).await?;
            let is_there = found.is_some_and(|found| found.size == object.size && found.age < RENEWED_AFTER);
            if is_there {
                self.present().insert(object.name.clone());
            }
            Ok(!is_there)
        }))
    }

    fn put(&self, objects: Vec<(String, Vec<u8>)>) -> Result<()> {
        let puts = objects.into_iter().map(|(name, bytes)| async move {
            self.store.put(&name, bytes).await?;
            self.present().insert(name);
            Ok(())
        });
        self.all(puts).map(drop)
    }

    fn get(&self, pieces: &[Piece]) -> Result<Vec<Option<Vec<u8>>>> {
        self.all(pieces.iter().map(|piece| self.store.get_range(&piece.name, piece.range.clone())))
    }

    fn remove(&self, name: &str) -> Result<()> {
        self.all([self.store.remove(name)]).map(drop)
    }
}
