//! How a snapshot's files are laid out as objects. Senders and receivers of other versions must agree on all of it.

use serde::{Deserialize, Serialize};

use super::Object;
use crate::{disk, paths::FilePath, snapshot::Version};

/// A larger file has objects of its own, so that it is not sent again when a neighbour changes.
const LARGEST_BUNDLED: u64 = 256 << 10;
const PART_BYTES: u64 = 8 << 20;
/// A bundle ends once it holds this much.
const BUNDLE_BYTES: u64 = 1 << 20;
const FEWEST_IN_A_LIST: usize = 16;
const MOST_IN_A_LIST: usize = 128;
/// Between those two counts, a list ends after one item in this many.
const ENDS_ONE_IN: u8 = 32;

/// The hash and the length of a bundle's list, which is the start of its object.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct BundleId {
    pub hash: [u8; blake3::OUT_LEN],
    pub length: u64,
}

impl BundleId {
    pub fn name(&self) -> String {
        format!("bundles/{}", blake3::Hash::from(self.hash))
    }

    pub fn is_of(&self, list: &[u8]) -> bool {
        blake3::hash(list) == self.hash
    }
}

#[derive(Serialize, Deserialize)]
pub enum List {
    Files(Vec<Entry>),
    Bundles(Vec<BundleId>),
}

/// A file, or with an empty path the snapshot's notes.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub path: FilePath,
    /// With the mode that Git has. A file that is removed from the base has none.
    pub version: Option<Version>,
    pub size: u64,
}

impl Entry {
    pub fn blob(&self) -> &str {
        self.version.as_ref().map_or("", |version| &version.blob)
    }

    pub fn is_large(&self) -> bool {
        self.size > LARGEST_BUNDLED
    }

    /// How many bytes of its bundle are its content.
    pub fn bundled_size(&self) -> u64 {
        if self.is_large() { 0 } else { self.size }
    }

    /// The objects that hold a large file, in order.
    pub fn parts(&self) -> impl Iterator<Item = Object> {
        (0..self.size.div_ceil(PART_BYTES)).map(|number| Object {
            name: format!("parts/{}-{number}", self.blob()),
            size: PART_BYTES.min(self.size - number * PART_BYTES),
        })
    }
}

pub struct Bundle<'a> {
    pub id: BundleId,
    pub list: Vec<u8>,
    pub files: &'a [Entry],
}

impl<'a> Bundle<'a> {
    fn new(list: &List, files: &'a [Entry]) -> Self {
        let list = disk::encode(list);
        Self { id: BundleId { hash: blake3::hash(&list).into(), length: list.len() as u64 }, list, files }
    }

    pub fn object(&self) -> Object {
        Object { name: self.id.name(), size: self.id.length + self.files.iter().map(Entry::bundled_size).sum::<u64>() }
    }
}

/// The bundles of at least one entry, with the top one last.
pub fn bundle(entries: &[Entry]) -> Vec<Bundle<'_>> {
    let groups = cut(entries, |entry| blake3::hash(&entry.path).as_bytes()[0], Entry::bundled_size);
    let mut bundles: Vec<Bundle> =
        groups.iter().map(|files| Bundle::new(&List::Files(files.to_vec()), files)).collect();
    let mut level_start = 0;
    while bundles.len() - level_start > 1 {
        let level: Vec<BundleId> = bundles[level_start..].iter().map(|bundle| bundle.id).collect();
        level_start = bundles.len();
        let groups = cut(&level, |id| id.hash[0], |_| 0);
        bundles.extend(groups.iter().map(|ids| Bundle::new(&List::Bundles(ids.to_vec()), &[])));
    }
    bundles
}

/// The items themselves decide where a group ends, so adding one changes only the groups near it.
fn cut<T>(items: &[T], hash_of: impl Fn(&T) -> u8, size_of: impl Fn(&T) -> u64) -> Vec<&[T]> {
    let mut groups = Vec::new();
    let mut start = 0;
    let mut bytes = 0;
    for (at, item) in items.iter().enumerate() {
        bytes += size_of(item);
        let count = at + 1 - start;
        let is_full = count == MOST_IN_A_LIST || bytes >= BUNDLE_BYTES;
        let may_end = count >= FEWEST_IN_A_LIST && hash_of(item).is_multiple_of(ENDS_ONE_IN);
        if is_full || may_end || at + 1 == items.len() {
            groups.push(&items[start..=at]);
            start = at + 1;
            bytes = 0;
        }
    }
    groups
}
