//! A queue, the folders whose flows send jobs to it, and the workers that take them.
#![allow(dead_code)]

use std::{fs::File, path::Path, process::Command, sync::LazyLock, thread};

use tempfile::TempDir;
use turnwise_testkit::servers::{S3, Temporal, Tied};

use crate::support::{Place, TURNWISE, eventually};

/// For the tests that leave the servers alone. Each starts on first use, and ends with this process.
pub static TEMPORAL: LazyLock<Temporal> = LazyLock::new(|| Temporal::start().unwrap());
pub static BUCKET: LazyLock<S3> = LazyLock::new(|| S3::start().unwrap());

pub struct Farm {
    /// No other test has this queue.
    pub queue: String,
    /// What both engines and workers are given.
    pub env: Vec<(&'static str, String)>,
    /// Where files travel, unless they go through S3.
    pub files: TempDir,
}

impl Farm {
    /// On the shared Temporal server.
    pub fn new() -> Self {
        Self::on(&TEMPORAL)
    }

    pub fn on(temporal: &Temporal) -> Self {
        let files = TempDir::new().unwrap();
        let env = vec![
            ("TURNWISE_TEMPORAL", temporal.address()),
            ("TURNWISE_FILES", format!("file://{}", files.path().display())),
        ];
        Self { queue: format!("queue-{}", fastrand::u64(..)), env, files }
    }

    pub fn through(mut self, s3: &S3) -> Self {
        self.env.retain(|(name, _)| *name != "TURNWISE_FILES");
        self.env.extend(s3.env());
        self
    }

    /// An engine's folder with this flow, in which `QUEUE` stands for the queue.
    pub fn place(&self, flow: &str) -> Place {
        let mut place = Place::new(&flow.replace("QUEUE", &self.queue));
        place.env.clone_from(&self.env);
        place
    }

    /// Starts a worker on the queue, with these further arguments. It may not be listening yet.
    pub fn worker(&self, args: &[&str]) -> Worker {
        self.worker_with(args, &[])
    }

    /// The same, with variables that only the worker has.
    pub fn worker_with(&self, args: &[&str], env: &[(&str, &str)]) -> Worker {
        let home = self.place("");
        let mut command = home.program(&worker_program());
        command.args(["--queue", &self.queue]).args(args);
        command.env("HOME", home.path("")).envs(env.iter().copied());
        let log = File::create(home.path("worker.log")).unwrap();
        command.stdout(log.try_clone().unwrap()).stderr(log);
        Worker { process: Tied::spawn(&mut command).unwrap(), command, home }
    }
}

/// Cargo builds it beside `turnwise`.
pub fn worker_program() -> String {
    Path::new(TURNWISE).with_file_name("turnwise-worker").to_str().unwrap().to_owned()
}

/// Killed when it is dropped. If the test has failed, its log is printed.
pub struct Worker {
    pub process: Tied,
    command: Command,
    /// Its working folder and its `HOME`.
    pub home: Place,
}

impl Worker {
    /// All that it has printed.
    pub fn log(&self) -> String {
        self.home.read("worker.log")
    }

    /// Its exit code, once it has ended.
    pub fn finish(&mut self) -> Option<i32> {
        eventually("the end of the worker", || self.process.ended().unwrap()).code()
    }

    /// Starts it again in the same folder, after SIGKILL if it is still running.
    pub fn restart(&mut self) {
        self.process.kill();
        self.process = Tied::spawn(&mut self.command).unwrap();
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("The log of worker {}:\n{:.4000}", self.process.id(), self.log());
        }
    }
}
