//! Puts into a bucket the objects of a snapshot that it lacks.

use std::{
    collections::{BTreeMap, HashSet},
    mem,
};

use super::{
    BATCH_BYTES, Bucket, Object, Parcel,
    bundles::{Bundle, Entry, bundle},
    sizes_of,
};
use crate::{
    diff::edits_between,
    disk::FILE,
    error::{At, Error, Result},
    git::read_blobs,
    snapshot::{Snapshot, Version},
    vault::{Snapshots, Vault},
};

impl Snapshots {
    pub fn send(&self, bucket: &dyn Bucket, snapshot: &Snapshot) -> Result<Parcel> {
        self.open()?.send(bucket, snapshot, None)
    }
}

impl Vault {
    pub(super) fn send(&self, bucket: &dyn Bucket, snapshot: &Snapshot, base: Option<&Snapshot>) -> Result<Parcel> {
        let entries = self.entries(snapshot, base)?;
        let bundles = bundle(&entries);
        let large: BTreeMap<&str, &Entry> =
            entries.iter().filter(|entry| entry.is_large()).map(|entry| (entry.blob(), entry)).collect();
        let parts = large.values().flat_map(|entry| entry.parts());
        let objects: Vec<Object> = bundles.iter().map(Bundle::object).chain(parts).collect();
        let verdicts = bucket.lacks(&objects)?;
        let lacking = objects.into_iter().zip(verdicts).filter(|(_, lacks)| *lacks).map(|(object, _)| object.name);

        let mut upload = Upload { vault: self, bucket, lacking: lacking.collect(), batch: Vec::new(), bytes: 0 };
        upload.add_large_files(large.into_values().collect())?;
        upload.add_bundles(&bundles)?;
        upload.flush()?;
        let top = bundles.last().expect("the notes are always listed").id;
        Ok(Parcel { snapshot: snapshot.clone(), base: base.cloned(), top })
    }

    /// The notes, and then all files or those that differ from the base.
    fn entries(&self, snapshot: &Snapshot, base: Option<&Snapshot>) -> Result<Vec<Entry>> {
        let notes = Version { mode: FILE | 0o644, blob: snapshot.notes().to_owned() };
        let mut versions = vec![(Vec::new(), Some(notes))];
        match base {
            Some(base) => {
                let edits = edits_between(&self.git, &[(base.content(), snapshot.content())])?;
                versions.extend(edits.into_iter().flatten().map(|edit| (edit.path, edit.new)));
            }
            None => versions.extend(self.files_of(snapshot)?.into_iter().map(|(path, version)| (path, Some(version)))),
        }
        let blobs: Vec<&str> = versions.iter().filter_map(|(_, version)| Some(&version.as_ref()?.blob[..])).collect();
        let mut sizes = sizes_of(&self.git, &blobs)?.into_iter();
        let entries = versions.into_iter().map(|(path, version)| {
            let size = if version.is_some() { sizes.next().flatten().ok_or_else(Error::missing)? } else { 0 };
            Ok(Entry { path, version, size })
        });
        entries.collect()
    }
}

struct Upload<'a> {
    vault: &'a Vault,
    bucket: &'a dyn Bucket,
    lacking: HashSet<String>,
    batch: Vec<(String, Vec<u8>)>,
    bytes: u64,
}

impl Upload<'_> {
    fn add_large_files(&mut self, mut files: Vec<&Entry>) -> Result<()> {
        files.retain(|file| file.parts().any(|part| self.lacking.contains(&part.name)));
        let blobs: Vec<&str> = files.iter().map(|file| file.blob()).collect();
        let vault = self.vault;
        read_blobs(&vault.git, &blobs, |at, content| {
            for part in files[at].parts() {
                let mut bytes = vec![0; part.size as usize];
                content.read_exact(&mut bytes).at("git")?;
                if self.lacking.contains(&part.name) {
                    self.add(part.name, bytes)?;
                }
            }
            Ok(())
        })
    }

    fn add_bundles(&mut self, bundles: &[Bundle]) -> Result<()> {
        let mut contents: Vec<(&Bundle, &str)> = Vec::new();
        for bundle in bundles {
            let object = bundle.object();
            if !self.lacking.contains(&object.name) {
                continue;
            }
            if object.size == bundle.id.length {
                self.add(object.name, bundle.list.clone())?;
            }
            contents
                .extend(bundle.files.iter().filter(|file| file.bundled_size() > 0).map(|file| (bundle, file.blob())));
        }
        let blobs: Vec<&str> = contents.iter().map(|(_, blob)| *blob).collect();
        let mut bytes = Vec::new();
        let vault = self.vault;
        read_blobs(&vault.git, &blobs, |at, content| {
            let (bundle, _) = contents[at];
            if bytes.is_empty() {
                bytes.extend(&bundle.list);
            }
            content.read_to_end(&mut bytes).at("git")?;
            let is_last = contents.get(at + 1).is_none_or(|(next, _)| next.id != bundle.id);
            if is_last { self.add(bundle.id.name(), mem::take(&mut bytes)) } else { Ok(()) }
        })
    }

    fn add(&mut self, name: String, bytes: Vec<u8>) -> Result<()> {
        self.bytes += bytes.len() as u64;
        self.batch.push((name, bytes));
        if self.bytes >= BATCH_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> Result<()> {
        self.bytes = 0;
        self.bucket.put(mem::take(&mut self.batch))
    }
}
