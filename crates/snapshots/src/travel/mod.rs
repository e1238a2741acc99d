//! Takes snapshots to other machines and back, through a bucket of objects that are named after their content.
//!
//! The sorted files of a snapshot are cut into bundles, at places that their paths decide. A bundle is one object: a
//! list of its files, and then their contents. Lists of bundles lead up to one top list. So any sender makes the same
//! objects of the same files, no snapshot builds on an earlier one, and a receiver reads only the ranges that it lacks.

mod bundles;
mod download;
mod fetch;
mod job_folder;
mod leftovers;
mod moved_out;
mod origin;
mod send;
mod slots;

use std::{io::BufRead, ops::Range};

use serde::{Deserialize, Serialize};
use turnwise_words::words;

pub use job_folder::{JobChanges, JobFolder, JobRequest};

use crate::{
    error::{At, Error, Result},
    git::Git,
    snapshot::Snapshot,
};
use bundles::BundleId;

/// The code of the error for an object that is absent or damaged. Sending its snapshot again mends it.
pub const FILES_MISSING: &str = "files-missing";

/// One call to a bucket moves about this much, which bounds the memory that a transfer takes.
const BATCH_BYTES: u64 = 32 << 20;

/// Where objects are kept. Each call may make its requests side by side, and answers in the order of its arguments.
pub trait Bucket: Sync {
    /// Whether each object must be put: it is absent, or has another size, or will soon expire.
    fn lacks(&self, objects: &[Object]) -> Result<Vec<bool>>;
    /// Each object appears whole or not at all.
    fn put(&self, objects: Vec<(String, Vec<u8>)>) -> Result<()>;
    /// `None` for a piece whose object is absent.
    fn get(&self, pieces: &[Piece]) -> Result<Vec<Option<Vec<u8>>>>;
    fn remove(&self, name: &str) -> Result<()>;
}

#[derive(Debug, Clone)]
pub struct Object {
    pub name: String,
    pub size: u64,
}

/// Some bytes of an object. It is never empty.
#[derive(Debug, Clone)]
pub struct Piece {
    pub name: String,
    pub range: Range<u64>,
}

/// All that a receiver must be told to fetch a snapshot.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parcel {
    pub snapshot: Snapshot,
    /// A snapshot that the receiver has. Only what differs from it was sent.
    pub base: Option<Snapshot>,
    top: BundleId,
}

impl Parcel {
    /// The name of the object from which all others are found.
    pub fn top_object(&self) -> String {
        self.top.name()
    }
}

fn missing(name: &str) -> Error {
    Error::new(FILES_MISSING, words!(travel.missing, name))
}

/// Removes an object that does not match its hash, so that the next sender puts it again.
fn damaged<'a>(bucket: &dyn Bucket, names: impl IntoIterator<Item = &'a str>) -> Error {
    let names: Vec<&str> = names.into_iter().collect();
    let removed = names.iter().try_for_each(|name| bucket.remove(name));
    let name = names.first().copied().unwrap_or_default();
    removed.err().unwrap_or_else(|| Error::new(FILES_MISSING, words!(travel.damaged, name)))
}

/// For a parcel that no sender of ours would make.
fn malformed() -> Error {
    Error::failed(words!(travel.malformed))
}

/// The size of each blob that the repository has.
fn sizes_of(git: &Git, blobs: &[&str]) -> Result<Vec<Option<u64>>> {
    let input: String = blobs.iter().flat_map(|blob| [blob, "\n"]).collect();
    let output = git.call(&["cat-file", "--batch-check=%(objectsize)", "--buffer"])?.given(input.as_bytes())?;
    output.lines().map(|line| Ok(line.at("git")?.parse().ok())).collect()
}
