//! Where results are kept: their rows in the store, and the snapshots that they need.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use turnwise_flow::{Fault, limits};
use turnwise_snapshots::{Snapshot, Snapshots};
use turnwise_store::CacheRow;

use crate::{clock::now, store_handle::StoreHandle, work_tree};

/// Adding up the sizes reads every row, so it is done only after this much has been stored.
const TRIM_AFTER_BYTES: u64 = limits::CACHE_BYTES / 100;

pub(super) struct Shelf {
    store: Arc<StoreHandle>,
    pub snapshots: Snapshots,
    untrimmed_bytes: AtomicU64,
}

impl Shelf {
    pub fn new(home: &Path, store: &Arc<StoreHandle>) -> Self {
        let untrimmed_bytes = AtomicU64::new(TRIM_AFTER_BYTES);
        Self { store: store.clone(), snapshots: Snapshots::new(home), untrimmed_bytes }
    }

    pub fn find(&self, key: &str) -> Result<Option<CacheRow>, Fault> {
        Ok(self.store.with(|store| store.cached(key, now()))?)
    }

    pub fn put(&self, row: &CacheRow, snapshots: &[Snapshot]) -> Result<(), Fault> {
        self.keep(&owner_of(&row.id), snapshots)?;
        self.release(&self.store.with(|store| store.put_cached(row))?)?;
        if self.untrimmed_bytes.fetch_add(row.bytes, Ordering::Relaxed) + row.bytes > TRIM_AFTER_BYTES {
            self.untrimmed_bytes.store(0, Ordering::Relaxed);
            self.trim(limits::CACHE_BYTES)?;
        }
        Ok(())
    }

    pub fn keep(&self, owner: &str, snapshots: &[Snapshot]) -> Result<(), Fault> {
        self.snapshots.keep(owner, &Vec::from_iter(snapshots)).map_err(work_tree::fault)
    }

    /// Answers how many results went.
    pub fn trim(&self, bytes: u64) -> Result<usize, Fault> {
        let ids = self.store.with(|store| store.trim_cache(bytes))?;
        if self.release(&ids)? {
            self.snapshots.collect().map_err(work_tree::fault)?;
        }
        Ok(ids.len())
    }

    /// Says whether any of them had snapshots.
    fn release(&self, ids: &[String]) -> Result<bool, Fault> {
        let mut any = false;
        for id in ids {
            any |= self.snapshots.release(&owner_of(id)).map_err(work_tree::fault)?;
        }
        Ok(any)
    }

    pub fn snapshot(&self, folder: &str, owner: &str) -> Result<Snapshot, Fault> {
        self.snapshots.snapshot(Path::new(folder), owner).map_err(work_tree::fault)
    }
}

/// The name under which a result keeps its snapshots.
fn owner_of(id: &str) -> String {
    format!("cache:{id}")
}
