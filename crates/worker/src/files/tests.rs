//! An engine's side and a worker's, with a folder as the store between them.

use std::{fs, path::PathBuf};

use futures_util::future::try_join_all;
use tempfile::TempDir;

use super::{Files, MISSING, Origin, Returned};

struct Sides {
    home: TempDir,
    origin: Origin,
    engine: Files,
    worker: Files,
}

impl Sides {
    fn new() -> Self {
        let home = TempDir::new().unwrap();
        let url = url::Url::from_file_path(home.path().join("store")).unwrap();
        let [engine, worker] =
            ["engine", "worker"].map(|name| Files::open(url.as_str(), &home.path().join(name)).unwrap());
        let origin = Origin {
            folder: home.path().join("work"),
            run_dir: home.path().join("engine/runs/run"),
            sends_run_dir: false,
            is_read_only: false,
        };
        fs::create_dir(&origin.folder).unwrap();
        fs::write(origin.folder.join("a"), "old").unwrap();
        Self { home, origin, engine, worker }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Of a job that changes `a`, and writes `b` in `run.dir`.
    async fn changes(&self) -> Returned {
        let sent = self.engine.send(&self.origin).await.unwrap();
        let checkout = self.worker.check_out(&sent, "").await.unwrap();
        fs::write(checkout.folder().join("a"), "new").unwrap();
        fs::write(checkout.run_dir().join("b"), "made").unwrap();
        self.worker.collect(&checkout).await.unwrap()
    }
}

#[tokio::test]
async fn a_result_is_merged_once_even_if_its_files_have_changed_and_the_store_is_gone() {
    let sides = Sides::new();
    let returned = sides.changes().await;
    sides.engine.merge(&sides.origin, "job", &returned).await.unwrap();
    assert_eq!(sides.read("work/a"), "new");
    fs::write(sides.path("work/a"), "old").unwrap();
    fs::remove_dir_all(sides.path("store")).unwrap();
    sides.engine.merge(&sides.origin, "job", &returned).await.unwrap();
    assert_eq!(sides.read("work/a"), "old");
}

#[tokio::test]
async fn changes_that_the_store_has_lost_are_said_to_be_those_of_a_job_that_has_run() {
    let sides = Sides::new();
    let returned = sides.changes().await;
    fs::remove_dir_all(sides.path("store")).unwrap();
    let fault = sides.engine.merge(&sides.origin, "job", &returned).await.unwrap_err();
    assert!(fault.code == MISSING && fault.message.contains("the job has run"), "{fault}");
}

#[tokio::test]
async fn a_read_only_run_gets_only_what_was_written_in_run_dir() {
    let mut sides = Sides::new();
    sides.origin.is_read_only = true;
    sides.origin.sends_run_dir = true;
    let fault = sides.engine.merge(&sides.origin, "job", &sides.changes().await).await.unwrap_err();
    assert_eq!(fault.code, "read-only");
    assert!(fault.message.contains("runs/run were merged"), "{fault}");
    let files = ["work/a", "engine/runs/run/b", "engine/runs/run/unmerged/job/a"];
    assert_eq!(files.map(|name| sides.read(name)), ["old", "made", "new"]);
}

#[tokio::test]
async fn many_jobs_share_one_sending_and_an_emptied_store_is_noticed() {
    let sides = Sides::new();
    let all = try_join_all((0..20).map(|_| sides.engine.send(&sides.origin))).await.unwrap();
    assert!(all.iter().all(|sent| *sent == all[0]));
    assert_eq!(fs::read_dir(sides.path("store/turnwise-files/bundles")).unwrap().count(), 1);

    fs::remove_dir_all(sides.path("store")).unwrap();
    assert_eq!(sides.worker.check_out(&all[0], "").await.err().unwrap().code, MISSING);
    let sent = sides.engine.send(&sides.origin).await.unwrap();
    assert!(sides.worker.check_out(&sent, "").await.unwrap().folder().join("a").exists());
}

#[cfg(unix)]
#[tokio::test]
async fn nothing_is_sent_of_too_large_a_folder_or_through_a_link_in_place_of_run_dir() {
    let mut sides = Sides::new();
    sides.origin.sends_run_dir = true;
    fs::create_dir_all(sides.path("engine/runs")).unwrap();
    std::os::unix::fs::symlink(sides.path("work"), &sides.origin.run_dir).unwrap();
    assert!(sides.engine.send(&sides.origin).await.unwrap_err().message.contains("link"));
    fs::File::create(sides.path("work/sparse")).unwrap().set_len(3 << 30).unwrap();
    assert_eq!(sides.engine.send(&sides.origin).await.unwrap_err().code, "workspace-too-large");
    assert!(!sides.path("store/turnwise-files/bundles").exists());
}

#[tokio::test]
async fn a_note_is_created_once_and_is_checked_when_it_is_read() {
    let sides = Sides::new();
    assert!(sides.worker.create_note("claim", b"first".to_vec()).await.unwrap());
    assert!(!sides.engine.create_note("claim", b"second".to_vec()).await.unwrap());
    assert_eq!(sides.engine.note("claim").await.unwrap().unwrap(), b"first");
    fs::write(sides.path("store/turnwise-files/notes/claim"), "fir").unwrap();
    assert_eq!(sides.engine.note("claim").await.unwrap_err().code, MISSING);
}
