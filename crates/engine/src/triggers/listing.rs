//! The files that match a trigger's pattern at one moment.

use std::{
    fs::{self, Metadata},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use turnwise_flow::Fault;
use turnwise_machine::Millis;
use turnwise_tables::Stop;

use crate::{effects::matching_files, threads::on_other_thread};

#[derive(Default)]
pub(crate) struct Listing {
    /// In the order of their paths.
    pub files: Vec<File>,
}

#[derive(Clone)]
pub(crate) struct File {
    /// As the pattern begins, so it is relative if that is.
    pub path: PathBuf,
    /// The path as text.
    pub name: String,
    /// It differs once the file has been written to.
    pub stamp: String,
    /// When it was last written, or put in its place.
    pub changed_at: Millis,
}

impl Listing {
    pub async fn of(cwd: &str, pattern: &str) -> Result<Self, Fault> {
        let (cwd, pattern) = (PathBuf::from(cwd), pattern.to_owned());
        let list = move || {
            let paths = matching_files(&cwd, PathBuf::new(), &pattern, &Stop::default())?;
            Ok(Self { files: paths.into_iter().filter_map(|path| File::at(&cwd, path)).collect() })
        };
        on_other_thread(list).await
    }
}

impl File {
    /// `None` if it is gone.
    pub fn at(cwd: &Path, path: PathBuf) -> Option<Self> {
        let about = fs::metadata(cwd.join(&path)).ok()?;
        let written = about.modified().ok()?.duration_since(UNIX_EPOCH).unwrap_or_default();
        Some(Self {
            name: path.to_string_lossy().into_owned(),
            stamp: format!("{} {}", about.len(), written.as_nanos()),
            changed_at: changed_at(&about),
            path,
        })
    }
}

/// A copy or a move can keep the time of a file's last write, but not this one.
#[cfg(unix)]
fn changed_at(about: &Metadata) -> Millis {
    use std::os::unix::fs::MetadataExt;
    (about.ctime() * 1000 + about.ctime_nsec() / 1_000_000).try_into().unwrap_or(0)
}

#[cfg(not(unix))]
fn changed_at(about: &Metadata) -> Millis {
    let latest = about.modified().ok().max(about.created().ok()).unwrap_or(UNIX_EPOCH);
    latest.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as Millis
}
