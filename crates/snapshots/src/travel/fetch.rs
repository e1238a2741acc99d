//! Takes from a bucket what the repository lacks of a snapshot. Nothing in a bucket is trusted: each list is checked
//! against its hash, and Git works out the hash of each file and of the tree.

use std::{
    collections::{HashMap, HashSet},
    fs::{self, File},
    io::{self, Read},
    ops::Range,
    path::PathBuf,
    time::SystemTime,
};

use turnwise_words::words;

use super::{
    Bucket, Parcel, Piece,
    bundles::{BundleId, Entry, List},
    damaged,
    download::{Download, get_whole},
    malformed, sizes_of,
};
use crate::{
    disk::{self, FILE, LINK},
    error::{At, Error, Result},
    import::{Content, Mark, import},
    paths::is_safe,
    snapshot::Snapshot,
    vault::{Snapshots, Vault},
};

/// No snapshot of ours comes near these. They keep a false list from filling the memory or the disk.
const LONGEST_LIST: u64 = 1 << 20;
const MOST_LISTED_BYTES: u64 = 1 << 30;
const MOST_BYTES: u64 = 32 << 30;

const SLOW_TO_COMPRESS: u64 = 8 << 20;
const LISTS_AT_ONCE: usize = 256;
const MOST_LISTS_KEPT: usize = 30_000;
/// Files that lie this close in a bundle are read with one request.
const WIDEST_GAP: u64 = 8 << 10;

/// An entry, and where its content lies unless it is large.
struct Located {
    entry: Entry,
    bundle: BundleId,
    range: Range<u64>,
}

/// A file whose content is next in a download, after `gap` bytes of others.
struct Wanted<'a> {
    file: &'a Located,
    gap: u64,
}

impl Snapshots {
    /// Makes the parcel's snapshot one of the owner's.
    pub fn fetch(&self, bucket: &dyn Bucket, parcel: &Parcel, owner: &str) -> Result<()> {
        self.open()?.fetch(bucket, parcel, owner, owner)
    }
}

impl Vault {
    /// Fetches of the same `line` wait for each other, so that what they share is fetched once.
    pub(super) fn fetch(&self, bucket: &dyn Bucket, parcel: &Parcel, owner: &str, line: &str) -> Result<()> {
        if self.is_kept(owner, &parcel.snapshot) {
            return Ok(());
        }
        let _line = self.lock(&format!("fetch-{}", disk::name_for(line)))?;
        if self.require(&[&parcel.snapshot]).is_err() {
            let files = self.read_lists(bucket, parcel)?;
            check(&files, &parcel.snapshot)?;
            self.store(bucket, parcel, &files)?;
        }
        self.keep(owner, &[&parcel.snapshot])
    }

    fn read_lists(&self, bucket: &dyn Bucket, parcel: &Parcel) -> Result<Vec<Located>> {
        let mut files = Vec::new();
        let mut unread = vec![parcel.top];
        let mut listed_bytes = 0;
        while !unread.is_empty() {
            let ids = unread.split_off(unread.len().saturating_sub(LISTS_AT_ONCE));
            if ids.iter().any(|id| !(1..=LONGEST_LIST).contains(&id.length)) {
                return Err(malformed());
            }
            listed_bytes += ids.iter().map(|id| id.length).sum::<u64>();
            if listed_bytes > MOST_LISTED_BYTES {
                return Err(malformed());
            }
            // The lists of a change are never asked for again.
            for (id, list) in self.lists(bucket, ids, parcel.base.is_none())? {
                match postcard::from_bytes(&list).map_err(|_| malformed())? {
                    List::Bundles(inner) => unread.extend(inner),
                    List::Files(entries) => {
                        let mut start = id.length;
                        for entry in entries {
                            let range = start..start + entry.bundled_size();
                            start = range.end;
                            files.push(Located { entry, bundle: id, range });
                        }
                    }
                }
            }
        }
        // Git builds a tree fastest in order.
        files.sort_by(|one, other| one.entry.path.cmp(&other.entry.path));
        Ok(files)
    }

    /// From the disk where they were fetched before, and else from the bucket.
    fn lists(&self, bucket: &dyn Bucket, ids: Vec<BundleId>, are_kept: bool) -> Result<Vec<(BundleId, Vec<u8>)>> {
        let mut lists = Vec::new();
        let mut absent = Vec::new();
        for id in ids {
            let path = self.root.join(id.name());
            match fs::read(&path) {
                Ok(list) if id.is_of(&list) => {
                    // Its time only decides which lists are dropped first.
                    File::options().write(true).open(path).and_then(|file| file.set_modified(SystemTime::now())).ok();
                    lists.push((id, list));
                }
                _ => absent.push(id),
            }
        }
        let pieces: Vec<Piece> = absent.iter().map(|id| Piece { name: id.name(), range: 0..id.length }).collect();
        for (id, list) in absent.into_iter().zip(get_whole(bucket, &pieces)?) {
            if !id.is_of(&list) {
                return Err(damaged(bucket, [id.name().as_str()]));
            }
            if are_kept {
                let path = self.root.join(id.name());
                fs::create_dir_all(self.folder_of_lists()).and_then(|()| fs::write(&path, &list)).at(&path)?;
            }
            lists.push((id, list));
        }
        Ok(lists)
    }

    fn folder_of_lists(&self) -> PathBuf {
        self.root.join("bundles")
    }

    pub(super) fn drop_old_lists(&self) -> Result<()> {
        let mut lists = disk::entries_of(&self.folder_of_lists())?;
        lists.sort_by_cached_key(|list| fs::metadata(list).and_then(|found| found.modified()).ok());
        lists.iter().rev().skip(MOST_LISTS_KEPT).try_for_each(|list| disk::remove_all(list))
    }

    /// Gives Git the contents that it lacks, and has it build the tree.
    fn store(&self, bucket: &dyn Bucket, parcel: &Parcel, files: &[Located]) -> Result<()> {
        let (wanted, pieces) = plan_download(self.lacking(files)?);
        let mut git = self.git.clone();
        // Git would compress a few files twice, first into a pack and then one by one.
        if wanted.iter().any(|wanted| wanted.file.entry.size > SLOW_TO_COMPRESS) {
            git = git.with("fastimport.unpackLimit", "0");
        }
        let ((marks, tree), hashes) = import(&git, |script| {
            let mut download = Download::new(bucket, &pieces);
            let mut marks: HashMap<&str, Mark> = HashMap::new();
            for Wanted { file, gap } in &wanted {
                let stored = io::copy(&mut download.by_ref().take(*gap), &mut io::sink())
                    .and_then(|_| script.streamed_blob(file.entry.size, &mut download));
                let mark = stored.at("git").map_err(|error| download.failure.take().unwrap_or(error))?;
                marks.insert(file.entry.blob(), mark);
            }
            let entries = files.iter().map(|file| &file.entry).filter(|entry| !entry.path.is_empty());
            let paths = entries.map(|entry| match (&entry.version, marks.get(entry.blob())) {
                (Some(version), Some(&blob)) => (&entry.path, Content::New { mode: version.mode, blob }),
                (version, _) => (&entry.path, version.as_ref().into()),
            });
            let tree = script.commit(None, parcel.base.as_ref().map(Snapshot::content), paths).at("git")?.tree;
            Ok((marks, tree))
        })?;
        for Wanted { file, .. } in &wanted {
            if hashes.of(marks[file.entry.blob()]) != file.entry.blob() {
                return Err(damaged(bucket, pieces_of(file).iter().map(|piece| piece.name.as_str())));
            }
        }
        if hashes.of(tree) == parcel.snapshot.content() { Ok(()) } else { Err(malformed()) }
    }

    /// One file for each content that the repository does not have.
    fn lacking<'a>(&self, files: &'a [Located]) -> Result<Vec<&'a Located>> {
        let mut seen = HashSet::new();
        let distinct: Vec<&Located> =
            files.iter().filter(|file| file.entry.version.is_some() && seen.insert(file.entry.blob())).collect();
        let sizes = sizes_of(&self.git, &distinct.iter().map(|file| file.entry.blob()).collect::<Vec<_>>())?;
        Ok(distinct.into_iter().zip(sizes).filter(|(_, size)| size.is_none()).map(|(file, _)| file).collect())
    }
}

/// Refuses whatever a snapshot of a folder could not hold.
fn check(files: &[Located], snapshot: &Snapshot) -> Result<()> {
    let Some((notes, others)) = files.split_first() else { return Err(malformed()) };
    let is_sound = |entry: &Entry| {
        entry.version.as_ref().is_none_or(|version| {
            let is_hash = version.blob.len() == snapshot.notes().len()
                && version.blob.bytes().all(|byte| byte.is_ascii_hexdigit());
            is_hash && [FILE | 0o644, FILE | 0o755, LINK].contains(&version.mode)
        })
    };
    let bytes = files.iter().fold(0, |bytes: u64, file| bytes.saturating_add(file.entry.size));
    let has_notes = notes.entry.path.is_empty() && notes.entry.blob() == snapshot.notes();
    if !has_notes || bytes > MOST_BYTES || !files.iter().all(|file| is_sound(&file.entry)) {
        return Err(malformed());
    }
    let paths = others.iter().map(|file| &file.entry.path);
    let refused: Vec<_> = paths.filter(|path| !is_safe(path) || path.ends_with(b"/") || path.contains(&0)).collect();
    if refused.is_empty() {
        return Ok(());
    }
    Err(Error::about("snapshot-failed", refused, |files| words!(travel.unsafe_paths, files)))
}

fn pieces_of(file: &Located) -> Vec<Piece> {
    if file.entry.is_large() {
        return file.entry.parts().map(|part| Piece { name: part.name, range: 0..part.size }).collect();
    }
    if file.range.is_empty() {
        return Vec::new();
    }
    vec![Piece { name: file.bundle.name(), range: file.range.clone() }]
}

/// The pieces that hold these files, with neighbours joined, and the order in which the files will arrive.
fn plan_download(mut files: Vec<&Located>) -> (Vec<Wanted<'_>>, Vec<Piece>) {
    files.sort_by_key(|file| file.entry.is_large());
    let mut wanted = Vec::new();
    let mut pieces: Vec<Piece> = Vec::new();
    for file in files {
        let mut gap = 0;
        for piece in pieces_of(file) {
            match pieces.last_mut() {
                Some(last)
                    if last.name == piece.name
                        && (last.range.end..=last.range.end + WIDEST_GAP).contains(&piece.range.start) =>
                {
                    gap = piece.range.start - last.range.end;
                    last.range.end = piece.range.end;
                }
                _ => pieces.push(piece),
            }
        }
        wanted.push(Wanted { file, gap });
    }
    (wanted, pieces)
}
