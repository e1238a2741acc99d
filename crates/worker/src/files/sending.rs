//! Sends the folders of a job, and remembers for a while what the store has.

use std::{
    collections::{HashMap, HashSet},
    fs, mem,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use tokio::sync::Mutex as AsyncMutex;
use turnwise_flow::{Fault, words};
use turnwise_snapshots::{Parcel, Snapshot};

use super::{Files, Sent, SentFolder, fault, store::error};

/// After this long the store is asked again about each object.
const REMEMBERED_FOR: Duration = Duration::from_secs(600);

/// Where a job's files come from, and where its changes go.
#[derive(Debug, Clone)]
pub struct Origin {
    /// The workspace, or the isolated copy that the step works in.
    pub folder: PathBuf,
    pub run_dir: PathBuf,
    /// Whether the command names `run.dir`, which then travels too.
    pub sends_run_dir: bool,
    /// Whether the run may not change `folder`.
    pub is_read_only: bool,
}

impl Origin {
    /// Snapshots are kept under the name of the run's folder, and are freed with it.
    pub(super) fn owner(&self) -> String {
        self.run_dir.file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// A sandboxed command may have put a link in its place, to reach other files through us.
    pub(super) fn make_run_dir(&self) -> turnwise_snapshots::Result<&Path> {
        let path = &self.run_dir;
        if path.is_symlink() {
            return Err(error("snapshot-failed", words!(travel.is_link, path)));
        }
        fs::create_dir_all(path).map_err(|why| error("snapshot-failed", words!(snapshots.file_failed, path, why)))?;
        Ok(path)
    }
}

/// By project. The jobs of one project send one after another, so what they share is sent once.
#[derive(Default)]
pub struct Memories(Mutex<HashMap<String, Arc<AsyncMutex<Memory>>>>);

#[derive(Default)]
struct Memory {
    since: Option<Instant>,
    objects: HashSet<String>,
    parcels: HashMap<Snapshot, Parcel>,
    /// An object that was sent. If it is gone, the store has been emptied.
    witness: Option<String>,
}

impl Memories {
    fn of(&self, project: &str) -> Arc<AsyncMutex<Memory>> {
        let is_old = |memory: &Memory| memory.since.is_none_or(|since| since.elapsed() > REMEMBERED_FOR);
        let mut memories = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        memories.retain(|_, memory| Arc::strong_count(memory) > 1 || !memory.try_lock().is_ok_and(|it| is_old(&it)));
        memories.entry(project.to_owned()).or_default().clone()
    }
}

impl Files {
    /// Records the job's folders, and puts into the store what it lacks of them.
    pub async fn send(&self, origin: &Origin) -> Result<Sent, Fault> {
        let from = origin.clone();
        let recording = self.transfer(move |snapshots, _| {
            let folder = snapshots.snapshot(&from.folder, &from.owner())?;
            let run_dir = from.sends_run_dir.then(|| snapshots.snapshot_alone(from.make_run_dir()?, &from.owner()));
            Ok((snapshots.project_of(&from.folder)?, folder, run_dir.transpose()?))
        });
        let (project, folder, run_dir) = recording.await?;

        let memory = self.memories.of(&project);
        let witness = memory.lock().await.witness.clone();
        if let Some(witness) = witness
            && self.store.find(&witness).await.map_err(fault)?.is_none()
        {
            let mut memory = memory.lock().await;
            // Another job may have noticed first.
            if memory.witness == Some(witness) {
                *memory = Memory::default();
            }
        }
        let at = |path: &Path, parcel| SentFolder { path: path.to_string_lossy().into_owned(), parcel };
        let folder = at(&origin.folder, self.send_snapshot(&memory, folder).await?);
        let run_dir = match run_dir {
            Some(snapshot) => Some(at(&origin.run_dir, self.send_snapshot(&memory, snapshot).await?)),
            None => None,
        };
        Ok(Sent { project, run: origin.owner(), folder, run_dir })
    }

    /// Puts back whatever the store has lost of what was sent.
    pub async fn send_again(&self, sent: &Sent) -> Result<(), Fault> {
        let memory = self.memories.of(&sent.project);
        *memory.lock().await = Memory::default();
        for folder in [&sent.folder].into_iter().chain(&sent.run_dir) {
            self.send_snapshot(&memory, folder.parcel.snapshot.clone()).await?;
        }
        Ok(())
    }

    async fn send_snapshot(&self, memory: &Arc<AsyncMutex<Memory>>, snapshot: Snapshot) -> Result<Parcel, Fault> {
        let mut memory = memory.clone().lock_owned().await;
        if memory.since.is_none_or(|since| since.elapsed() > REMEMBERED_FOR) {
            *memory = Memory { since: Some(Instant::now()), ..Memory::default() };
        }
        if let Some(parcel) = memory.parcels.get(&snapshot) {
            return Ok(parcel.clone());
        }
        let sending = self.transfer(move |snapshots, transfer| {
            *transfer.present() = mem::take(&mut memory.objects);
            let parcel = snapshots.send(transfer, &snapshot)?;
            memory.objects = mem::take(&mut transfer.present());
            memory.witness = Some(parcel.top_object());
            memory.parcels.insert(snapshot, parcel.clone());
            Ok(parcel)
        });
        sending.await
    }
}
