//! Keeps a worker's disk and the store from growing for ever.

use std::{env, time::Duration};

use tokio::{
    sync::Notify,
    time::{sleep, timeout},
};
use turnwise_flow::{Fault, words};

use super::{Files, fault};

const DAY: Duration = Duration::from_secs(24 * 3600);
/// Tidying reads the size of every file, and jobs wait while it frees snapshots.
const LEAST_PAUSE: Duration = Duration::from_secs(600);
const LONGEST_IDLE: Duration = DAY.saturating_mul(7);
const SWEPT_AFTER: Duration = DAY.saturating_mul(30);
const USUAL_GIBIBYTES: u64 = 50;
/// A note whose age tells all workers when the store was last swept.
const LAST_SWEEP: &str = "notes/swept";

pub struct Tidying {
    most_bytes: u64,
    jobs: Notify,
}

impl Tidying {
    pub fn from_env() -> Result<Self, Fault> {
        let text = env::var_os("TURNWISE_WORKER_DISK").unwrap_or_default().to_string_lossy().trim().to_owned();
        let gibibytes = if text.is_empty() { Ok(USUAL_GIBIBYTES) } else { text.parse() };
        let gibibytes = gibibytes.map_err(|_| Fault::new("files-setting", words!(travel.bad_disk, text)))?;
        Ok(Self { most_bytes: gibibytes.saturating_mul(1 << 30), jobs: Notify::new() })
    }

    pub fn note_job(&self) {
        self.jobs.notify_one();
    }
}

impl Files {
    /// Tidies at once, then every few minutes while there are jobs, and else once a day. It never ends.
    pub async fn keep_tidy(&self) {
        loop {
            let most_bytes = self.tidying.most_bytes;
            let of_disk = self.transfer(move |snapshots, _| snapshots.tidy_job_folders(most_bytes, LONGEST_IDLE)).await;
            for fault in [of_disk, self.sweep().await].into_iter().filter_map(Result::err) {
                tracing::warn!("{}", words!(travel.not_tidied, fault).local());
            }
            timeout(DAY, self.tidying.jobs.notified()).await.ok();
            sleep(LEAST_PAUSE).await;
        }
    }

    async fn sweep(&self) -> Result<(), Fault> {
        if self.store.find(LAST_SWEEP).await.map_err(fault)?.is_some_and(|last| last.age < DAY) {
            return Ok(());
        }
        self.store.put(LAST_SWEEP, Vec::new()).await.map_err(fault)?;
        self.store.remove_older_than(SWEPT_AFTER).await.map_err(fault)
    }
}
