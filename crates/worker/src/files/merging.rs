//! Brings a job's changes into the folders that it was sent from.

use std::path::Path;

use turnwise_flow::{Fault, Words, words};
use turnwise_snapshots::{Bucket, Error, JobChanges, Result, Snapshots};

use super::{Files, Origin, Returned, store::error};

/// In `run.dir`. It holds the files of the jobs whose changes could not be merged.
const UNMERGED: &str = "unmerged";

impl Files {
    /// Merging the same job's changes again does nothing.
    pub async fn merge(&self, origin: &Origin, job: &str, returned: &Returned) -> std::result::Result<(), Fault> {
        if [&returned.folder, &returned.run_dir].iter().all(|changes| **changes == JobChanges::default()) {
            return Ok(());
        }
        let origin = origin.clone();
        let job = job.to_owned();
        let returned = returned.clone();
        let merging = self.transfer(move |snapshots, bucket| {
            let merging = Merging { snapshots, bucket, origin: &origin };
            let of_folder = merging.merge(&returned.folder, &origin.folder, origin.is_read_only, &job);
            if !origin.sends_run_dir {
                return of_folder;
            }
            let name = format!("{job}-run-dir");
            let of_run_dir = merging.merge(&returned.run_dir, origin.make_run_dir()?, false, &name);
            let (error, more) = match (of_folder, of_run_dir) {
                (Ok(()), Ok(())) => return Ok(()),
                (Err(error), Err(second)) => (error, Some(second.message)),
                (Err(error), Ok(())) => (error, was_merged(&returned.run_dir, &origin.run_dir)),
                (Ok(()), Err(error)) => (error, was_merged(&returned.folder, &origin.folder)),
            };
            Err(Error { message: Words::join([error.message].into_iter().chain(more), "\n"), ..error })
        });
        merging.await
    }
}

fn was_merged(changes: &JobChanges, folder: &Path) -> Option<Words> {
    changes.change().map(|_| words!(travel.others_merged, folder))
}

struct Merging<'a> {
    snapshots: &'a Snapshots,
    bucket: &'a dyn Bucket,
    origin: &'a Origin,
}

impl Merging<'_> {
    /// `name` is this merge's alone.
    fn merge(&self, changes: &JobChanges, folder: &Path, is_read_only: bool, name: &str) -> Result<()> {
        if !is_read_only {
            self.snapshots.touch(folder, &changes.rewritten)?;
        }
        let Some(change) = changes.change() else { return Ok(()) };
        let owner = self.origin.owner();
        let key = format!("job {name}");
        if self.snapshots.finished_merge(&owner, &key)?.is_some() {
            return Ok(());
        }
        for parcel in &changes.parcels {
            let fetched = self.snapshots.fetch(self.bucket, parcel, &owner);
            fetched.map_err(|error| Error { message: words!(travel.unfetched, why = error.message), ..error })?;
        }
        let refusal = if is_read_only {
            error("read-only", words!(travel.read_only))
        } else {
            match self.snapshots.merge(folder, std::slice::from_ref(&change), &owner, Some(&key)) {
                Ok(_) => return Ok(()),
                Err(refusal) => refusal,
            }
        };
        let inner = Path::new(UNMERGED).join(name);
        let written =
            self.origin.make_run_dir().and_then(|run_dir| self.snapshots.write_aside(&change, run_dir, &inner));
        let why = &refusal.message;
        let message = match written {
            Ok(()) => words!(travel.unmerged, folder, why, place = self.origin.run_dir.join(inner)),
            Err(other) => words!(travel.unmerged_and_unwritten, folder, why, other = other.message),
        };
        Err(Error { message, ..refusal })
    }
}
