//! How a job's files travel: its folder goes out and its changes come back, through the store at `TURNWISE_FILES`.
//!
//! `turnwise-snapshots` decides what is sent and writes the folders. This module gives it the store, and runs its
//! blocking calls on threads of their own.

mod checkout;
mod merging;
mod paths;
mod sending;
mod store;
#[cfg(test)]
mod tests;
mod tidying;
mod transfer;

use std::{path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use tokio::sync::Semaphore;
use turnwise_flow::{Fault, words};
use turnwise_snapshots::{Error, JobChanges, Parcel, Snapshots};

pub use checkout::Checkout;
pub use sending::Origin;
pub use turnwise_snapshots::FILES_MISSING as MISSING;

use sending::Memories;
use store::Store;
use tidying::Tidying;

/// Each transfer takes a thread, and memory for one batch.
const MOST_TRANSFERS: usize = 16;

/// The files of one process. Its clones share what it has learnt about the store.
#[derive(Clone)]
pub struct Files {
    store: Store,
    snapshots: Snapshots,
    transfers: Arc<Semaphore>,
    memories: Arc<Memories>,
    tidying: Arc<Tidying>,
}

/// What a worker is told of a job's files.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sent {
    project: String,
    run: String,
    folder: SentFolder,
    run_dir: Option<SentFolder>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct SentFolder {
    /// On the engine's machine.
    path: String,
    parcel: Parcel,
}

/// What a worker tells of a job's changes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Returned {
    folder: JobChanges,
    run_dir: JobChanges,
    /// The first of the ignored paths that the job wrote, which do not come back.
    pub left_behind: Vec<String>,
}

impl Files {
    /// `home` is the engine's store folder, or a worker's own. No request is made yet.
    pub fn open(url: &str, home: &Path) -> Result<Self, Fault> {
        Ok(Self {
            store: Store::open(url).map_err(fault)?,
            snapshots: Snapshots::new(home),
            transfers: Arc::new(Semaphore::new(MOST_TRANSFERS)),
            memories: Arc::default(),
            tidying: Arc::new(Tidying::from_env()?),
        })
    }

    /// Fails unless the store can be written and Git is there.
    pub async fn check(&self) -> Result<(), Fault> {
        self.put_note("check", Vec::new()).await?;
        self.transfer(|snapshots, _| snapshots.check()).await
    }

    /// Keeps a value under a name, in place of any earlier one.
    pub async fn put_note(&self, name: &str, value: Vec<u8>) -> Result<(), Fault> {
        self.store.put(&format!("notes/{name}"), with_checksum(value)).await.map_err(fault)
    }

    /// Keeps a value under a name, unless that is taken. Of all who ask at once, one is told `true`.
    pub async fn create_note(&self, name: &str, value: Vec<u8>) -> Result<bool, Fault> {
        self.store.create(&format!("notes/{name}"), with_checksum(value)).await.map_err(fault)
    }

    pub async fn note(&self, name: &str) -> Result<Option<Vec<u8>>, Fault> {
        let name = format!("notes/{name}");
        let Some(mut value) = self.store.get(&name).await.map_err(fault)? else { return Ok(None) };
        let checksum = value.split_off(value.len().saturating_sub(blake3::OUT_LEN));
        if blake3::hash(&value) == checksum[..] {
            return Ok(Some(value));
        }
        Err(Fault::new(MISSING, words!(travel.damaged, name)))
    }
}

fn with_checksum(mut value: Vec<u8>) -> Vec<u8> {
    let checksum = blake3::hash(&value);
    value.extend(checksum.as_bytes());
    value
}

fn fault(error: Error) -> Fault {
    Fault::new(error.code, error.message)
}
