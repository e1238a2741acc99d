//! Jobs on workers, with Temporal, the S3 server, the engine and the workers all on this machine.

use std::{
    fs::{self, File},
    path::Path,
    thread::sleep,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use turnwise_testkit::servers::{S3, Temporal, Tied};

use crate::{
    flows::in_a_row,
    report::{Report, medians, time},
    syncs::Syncs,
    turnwise::{self, Turnwise},
};

const SLEEPERS: usize = 32;
const CHAIN: u32 = 50;
const FILES: usize = 200;
const FILE_BYTES: usize = 100_000;

type Variables = Vec<(&'static str, String)>;

pub fn measure(report: &mut Report, turnwise: &Path, worker: &Path, rounds: u8) -> Result<()> {
    if !cfg!(unix) {
        return Ok(());
    }
    let (temporal, s3, shared) = (Temporal::start()?, S3::start()?, TempDir::new()?);
    let through = |mut env: Variables| {
        env.push(("TURNWISE_TEMPORAL", temporal.address()));
        Bench::new(turnwise, worker, env)
    };
    let in_folder = through(vec![("TURNWISE_FILES", format!("file://{}", shared.path().display()))])?;
    let in_bucket = through(s3.env())?;

    report.table(&["On workers", "Result", "Beside", "Figure", "Target"]);
    in_folder.four_workers(report, rounds)?;
    in_folder.added_time(report, "with files in a folder", "true", rounds)?;
    in_bucket.added_time(report, "with files in S3", "true", rounds)?;
    in_folder.added_time(report, "that each change a file", "echo $$ >> log", rounds)?;
    in_bucket.one_changed_file(report, &s3)
}

struct Bench<'a> {
    store: Turnwise<'a>,
    worker: &'a Path,
    env: Variables,
    /// The workspace.
    work: TempDir,
}

/// It is killed before its folder is removed.
struct Worker {
    _process: Tied,
    _folder: TempDir,
}

impl<'a> Bench<'a> {
    fn new(turnwise: &'a Path, worker: &'a Path, env: Variables) -> Result<Self> {
        let bench = Self { store: Turnwise::warm(turnwise)?, worker, env, work: TempDir::new()? };
        for number in 0..FILES {
            bench.write_noise(number)?;
        }
        Ok(bench)
    }

    fn four_workers(&self, report: &mut Report, rounds: u8) -> Result<()> {
        let title = format!("{SLEEPERS} jobs that sleep 0.5 s on four workers, beside one");
        if !report.wants(&title) {
            return Ok(());
        }
        let queues = ["four", "four", "four", "four", "one"];
        let _workers = queues.iter().map(|queue| self.worker(queue, &[])).collect::<Result<Vec<_>>>()?;
        let sleepers = |queue: &str, count: usize| {
            let job = json!({ "kind": "exec", "argv": ["sleep", "0.5"], "runs_on": queue });
            let all = json!({ "kind": "each", "items": format!("range({count}) | list"), "do": job });
            let (took, output) = self.run(json!({ "all": all }))?;
            let results = output["results"].as_array().into_iter().flatten();
            ensure!(results.filter(|result| result["exitCode"] == 0).count() == count, "wrong results: {output}");
            anyhow::Ok(took)
        };
        // The first job on each worker fetches the workspace.
        sleepers("four", 8)?;
        sleepers("one", 1)?;
        let [four, one] = medians(rounds, || Ok([sleepers("four", SLEEPERS)?, sleepers("one", SLEEPERS)?]))?;
        let ratio = one.div_duration_f64(four);
        report.row(&[&title, &time(four), &time(one), &format!("{ratio:.2} times as fast"), "3.6"], ratio >= 3.6);
        Ok(())
    }

    fn added_time(&self, report: &mut Report, which: &str, command: &str, rounds: u8) -> Result<()> {
        let title = format!("{CHAIN} jobs in a row {which}, beside the same here");
        if !report.wants(&title) {
            return Ok(());
        }
        let queue = which.replace(' ', "-");
        let _worker = self.worker(&queue, &[])?;
        let here = json!({ "kind": "exec", "argv": ["sh", "-c", command] });
        let mut there = here.clone();
        there["runs_on"] = queue.into();
        let chain = |step: &Value, length: u32| {
            let (took, output) = self.run(in_a_row(length as usize, |_| step.clone()))?;
            ensure!(output["exitCode"] == 0, "a wrong result: {output}");
            anyhow::Ok(took)
        };
        chain(&there, 1)?;
        let [there, here] = medians(rounds, || Ok([chain(&there, CHAIN)?, chain(&here, CHAIN)?]))?;
        let (added, limit) = (there.saturating_sub(here) / CHAIN, Duration::from_millis(100));
        report
            .row(&[&title, &time(there), &time(here), &format!("{} a job", time(added)), &time(limit)], added < limit);
        Ok(())
    }

    fn one_changed_file(&self, report: &mut Report, s3: &S3) -> Result<()> {
        let title = format!("Bytes fetched after one of {FILES} files has changed, beside the first job's");
        if !report.wants(&title) {
            return Ok(());
        }
        let (meter, endpoint) = s3.meter()?;
        let _worker = self.worker("metered", &[endpoint])?;
        let fetched_by_a_job = || {
            let before = meter.fetched();
            let check = json!({ "kind": "exec", "command": "cat */* | cksum" });
            let mut there = check.clone();
            there["runs_on"] = "metered".into();
            let (seen, wanted) = (self.run(json!({ "check": there }))?.1, self.run(json!({ "check": check }))?.1);
            ensure!(seen["output"] == wanted["output"], "the worker has other files");
            anyhow::Ok(meter.fetched() - before)
        };
        let first = fetched_by_a_job()?;
        self.write_noise(FILES / 2)?;
        let second = fetched_by_a_job()?;
        let ratio = second as f64 / FILE_BYTES as f64;
        let figure = format!("{ratio:.2} times the file");
        report.row(&[&title, &second.to_string(), &first.to_string(), &figure, "1.25"], ratio <= 1.25);
        Ok(())
    }

    /// Gives that file of the workspace new bytes, which do not compress.
    fn write_noise(&self, number: usize) -> Result<()> {
        let folder = self.work.path().join((number / 20).to_string());
        let mut noise = vec![0; FILE_BYTES];
        fastrand::fill(&mut noise);
        fs::create_dir_all(&folder)?;
        Ok(fs::write(folder.join(number.to_string()), noise)?)
    }

    /// Starts one with a folder of its own, and waits until it listens.
    fn worker(&self, queue: &str, env: &[(&'static str, String)]) -> Result<Worker> {
        let folder = TempDir::new()?;
        let log = folder.path().join("log");
        let mut command = Syncs::command(None, self.worker);
        command.args(["--queue", queue, "--folder"]).arg(folder.path().join("worker"));
        command.envs(self.env.clone()).envs(env.to_vec()).env("HOME", folder.path()).env("TURNWISE_LANG", "en");
        let mut process = Tied::spawn(command.stderr(File::create(&log)?))?;
        let began = Instant::now();
        while !fs::read_to_string(&log)?.contains("is listening") {
            let may_yet = process.ended()?.is_none() && began.elapsed() < Duration::from_secs(60);
            ensure!(may_yet, "a worker did not start: {}", fs::read_to_string(&log)?);
            sleep(Duration::from_millis(20));
        }
        Ok(Worker { _process: process, _folder: folder })
    }

    /// The time of the whole process, and the run's output.
    fn run(&self, steps: Value) -> Result<(Duration, Value)> {
        let flow = self.store.path("flow.json");
        fs::write(&flow, json!({ "steps": steps }).to_string())?;
        let mut command = self.store.command();
        command.current_dir(&self.work).envs(self.env.clone()).env("TURNWISE_WORKER", self.worker);
        let (took, line) = turnwise::time(command.arg("run").arg(flow).arg("--json"))?;
        Ok((took, serde_json::from_str::<Value>(&line)?["output"].take()))
    }
}
