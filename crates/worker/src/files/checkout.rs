//! A job's folders on a worker.

use std::{
    mem,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use turnwise_flow::Fault;
use turnwise_snapshots::{JobFolder, JobRequest};

use super::{Files, Returned, Sent, paths::swap_folders};

const MOST_LEFT_BEHIND: usize = 20;

/// No other job has these folders until this is dropped.
pub struct Checkout {
    /// Shared with the thread that works on them, which may outlast its caller.
    held: Arc<Mutex<Held>>,
    folder: PathBuf,
    run_dir: PathBuf,
    needs_setup: bool,
    /// Each folder's path on the engine's machine, and here.
    moves: Vec<(String, String)>,
}

struct Held {
    folder: JobFolder,
    run_dir: Option<JobFolder>,
}

impl Checkout {
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// It is an empty folder if `run.dir` was not sent.
    pub fn run_dir(&self) -> &Path {
        &self.run_dir
    }

    pub fn needs_setup(&self) -> bool {
        self.needs_setup
    }

    pub fn to_worker(&self, text: &str) -> String {
        swap_folders(text, self.moves.iter().map(|(there, here)| (there.as_str(), here.as_str())))
    }

    pub fn to_engine(&self, text: &str) -> String {
        swap_folders(text, self.moves.iter().map(|(there, here)| (here.as_str(), there.as_str())))
    }

    /// They keep Git from answering for a repository that the worker's own folder happens to lie in.
    pub fn variables(&self) -> Vec<(String, String)> {
        let all_folders = self.folder.ancestors().nth(3).unwrap_or(&self.folder);
        vec![("GIT_CEILING_DIRECTORIES".to_owned(), all_folders.to_string_lossy().into_owned())]
    }
}

fn lock(held: &Mutex<Held>) -> MutexGuard<'_, Held> {
    held.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Files {
    /// `setup` stands for the commands that must have run in the folder, and is empty if there are none.
    pub async fn check_out(&self, sent: &Sent, setup: &str) -> Result<Checkout, Fault> {
        self.tidying.note_job();
        // As in an isolated copy, a setup holds for one run. By the next, what it installs may have changed.
        let setup = (!setup.is_empty()).then(|| blake3::hash(format!("{} {setup}", sent.run).as_bytes()).to_string());
        let sent = sent.clone();
        let checking_out = self.transfer(move |snapshots, bucket| {
            let name = sent.folder.path.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or_default();
            let request =
                JobRequest { project: &sent.project, name, parcel: &sent.folder.parcel, setup: setup.as_deref() };
            let folder = snapshots.take_job_folder(bucket, &request)?;
            let run_dir = sent.run_dir.as_ref().map(|run_dir| {
                let project = format!("{} run.dir", sent.project);
                snapshots.take_job_folder(
                    bucket,
                    &JobRequest { project: &project, name: "run", parcel: &run_dir.parcel, setup: None },
                )
            });
            let run_dir = run_dir.transpose()?;
            let both = [(&sent.folder, &folder)].into_iter().chain(sent.run_dir.iter().zip(&run_dir));
            let moves = both.map(|(there, here)| {
                (there.path.trim_end_matches(['/', '\\']).to_owned(), here.path().to_string_lossy().into_owned())
            });
            Ok(Checkout {
                moves: moves.collect(),
                folder: folder.path().to_owned(),
                run_dir: run_dir.as_ref().map_or_else(|| folder.scratch(), |run_dir| Ok(run_dir.path().to_owned()))?,
                needs_setup: folder.needs_setup(),
                held: Arc::new(Mutex::new(Held { folder, run_dir })),
            })
        });
        checking_out.await
    }

    /// What the setup wrote is no part of the job's changes, and stays for the run's later jobs.
    pub async fn finish_setup(&self, checkout: &mut Checkout) -> Result<(), Fault> {
        let held = checkout.held.clone();
        self.transfer(move |_, _| lock(&held).folder.finish_setup()).await?;
        checkout.needs_setup = false;
        Ok(())
    }

    /// Puts what the job has changed into the store. It may be called again if it fails.
    pub async fn collect(&self, checkout: &Checkout) -> Result<Returned, Fault> {
        self.tidying.note_job();
        let held = checkout.held.clone();
        let collecting = self.transfer(move |_, bucket| {
            let held = lock(&held);
            let mut folder = held.folder.send_changes(bucket)?;
            let run_dir = held.run_dir.as_ref().map(|run_dir| run_dir.send_changes(bucket));
            let mut run_dir = run_dir.transpose()?.unwrap_or_default();
            let mut left_behind = mem::take(&mut folder.left_behind);
            left_behind.extend(run_dir.left_behind.drain(..).map(|path| format!("{{run.dir}}/{path}")));
            if left_behind.len() > MOST_LEFT_BEHIND {
                left_behind.truncate(MOST_LEFT_BEHIND);
                left_behind.push("…".to_owned());
            }
            Ok(Returned { folder, run_dir, left_behind })
        });
        collecting.await
    }
}
