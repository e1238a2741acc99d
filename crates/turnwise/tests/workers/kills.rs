//! SIGKILL for the engine, a worker and Temporal, each in the middle of 200 jobs. Every command notes its start and
//! its end in a journal outside the run, and what the run reports is checked against that.

use std::{collections::BTreeMap, env, fs::File, thread::sleep, time::Duration};

use serde_json::Value;
use turnwise_testkit::servers::Temporal;

use crate::{
    farm::{BUCKET, Farm, Worker},
    support::{Done, Place, Started, all_end, eventually},
};

/// Two lists of jobs side by side. Only one of them may be tried again.
const FLOW: &str = r#"
steps:
  split: { kind: transform, expr: '{"all": range(ITEMS) | list}', next: [once, retried] }
  once:
    kind: each
    items: up.split.all
    concurrency: 8
    collect: settled
    do: { kind: exec, runs_on: QUEUE, argv: [sh, job.sh, once, "{item}"] }
    next: join
  retried:
    kind: each
    items: up.split.all
    concurrency: 8
    collect: settled
    do: { kind: exec, runs_on: QUEUE, argv: [sh, job.sh, retried, "{item}"], retry: { attempts: 2, backoff: 10ms } }
    next: join
  join: { kind: transform, expr: '{"once": up.once, "retried": up.retried}' }
"#;
const LISTS: [&str; 2] = ["once", "retried"];

/// A job prints what no other execution would. Gates hold one job of each list, and all of the late ones, so that the
/// kill finds jobs finished, at work and not begun, however fast the machine is.
const JOB: &str = r#"
me="$1 $2 $WORKER $$"
echo "start $me" >> "$OUTSIDE/journal"
gate=none
[ "$2" -eq HELD ] && gate=$1
[ "$2" -ge LATE ] && gate=late
until [ $gate = none ] || [ -e "$OUTSIDE/$gate" ]; do sleep 0.2; done
[ -d out ] && echo "$me" > "out/$1-$2"
echo "$me"
echo "end $me" >> "$OUTSIDE/journal"
"#;

/// How many jobs a worker has at once.
const SLOTS: usize = 4;
const HEARTBEAT_SECONDS: u64 = 5;

#[test]
fn a_killed_engine_finds_its_jobs_again_and_merges_each_ones_files_from_s3() {
    let trial = Trial::new(Farm::new().through(&BUCKET));
    trial.place.write("out/.keep", "");
    let (engine, _workers) = trial.run_half_way();
    let run = trial.place.run_that_is("running");
    drop(engine);

    // One held job ends while there is no engine, and the other is still at work when the run is resumed.
    trial.open(&["once", "late"]);
    trial.wait_for_end("once", trial.held);
    let engine = trial.engine(&format!("resume {run} --json"));
    trial.wait_for_end("once", trial.items - 1);
    trial.open(&["retried"]);

    for (job, printed) in trial.each_job_ran_once(engine) {
        assert_eq!(trial.place.read(&format!("out/{job}")).trim(), printed);
    }
}

#[test]
fn a_killed_workers_jobs_are_repeated_only_where_retry_says_so() {
    let trial = Trial::new(with_quick_heartbeat(Farm::new()));
    let (engine, [mut first, _second]) = trial.run_half_way();
    first.process.kill();
    all_end(&LISTS.map(|list| trial.journal().of(list, trial.held)[0].process.clone()).join(" "));
    trial.open(&["once", "retried", "late"]);

    let report = trial.report_of(engine);
    let journal = trial.journal();
    let failures = report["once"]["failed"].as_array().unwrap();
    let mut lost = Vec::new();
    for item in 0..trial.items {
        let tries = journal.of("once", item);
        if let Some(failure) = failures.iter().find(|failure| failure["item"] == item) {
            assert_eq!(failure["error"]["code"], "worker-lost", "{failure}");
            // A job may have been handed to the worker, and not begun.
            assert!(tries.len() <= 1 && tries.iter().all(|tried| tried.worker == "first"), "{tries:?}");
            lost.push(("once", item));
        } else {
            assert_eq!(tries.len(), 1, "{tries:?}");
            tries[0].assert_reported_in(&report);
        }

        match journal.of("retried", item) {
            [only] => only.assert_reported_in(&report),
            [cut_off, again] => {
                assert_eq!([&cut_off.worker, &again.worker], ["first", "second"]);
                again.assert_reported_in(&report);
                lost.push(("retried", item));
            }
            tries => panic!("item {item} was tried as {tries:?}"),
        }
    }
    assert!(LISTS.iter().all(|list| lost.contains(&(*list, trial.held))), "{lost:?}");
    assert!(lost.len() <= SLOTS, "more jobs were lost than the worker had: {lost:?}");
}

#[test]
fn jobs_outlast_a_killed_server_that_stays_down_past_their_heartbeat() {
    let mut temporal = Temporal::start().unwrap();
    let trial = Trial::new(with_quick_heartbeat(Farm::on(&temporal)));
    let (engine, _workers) = trial.run_half_way();
    temporal.kill();

    // One held job ends while there is no server, and the other works all through the outage.
    trial.open(&["once", "late"]);
    trial.wait_for_end("once", trial.held);
    sleep(Duration::from_secs(setting("OUTAGE", HEARTBEAT_SECONDS + 2)));
    temporal.restart().unwrap();
    trial.wait_for_end("once", trial.items - 1);
    trial.open(&["retried"]);

    trial.each_job_ran_once(engine);
}

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |value| value.parse().unwrap())
}

fn with_quick_heartbeat(mut farm: Farm) -> Farm {
    farm.env.push(("TURNWISE_HEARTBEAT", format!("{HEARTBEAT_SECONDS}s")));
    farm
}

struct Trial {
    farm: Farm,
    place: Place,
    /// Has the journal, the gates and what the engine prints.
    outside: Place,
    /// The length of each list.
    items: usize,
    /// The item of each list that waits at a gate of its own.
    held: usize,
}

impl Trial {
    fn new(farm: Farm) -> Self {
        let items = setting("JOBS", 200) as usize / LISTS.len();
        let (held, late) = (items * 4 / 10, items * 7 / 10);
        let place = farm.place(&FLOW.replace("ITEMS", &items.to_string()));
        place.write("job.sh", JOB.replace("HELD", &held.to_string()).replace("LATE", &late.to_string()));
        Self { farm, place, outside: Place::new(""), items, held }
    }

    /// Returns once the first worker has both held jobs, and the second has begun a job.
    fn run_half_way(&self) -> (Started, [Worker; 2]) {
        let first = self.worker("first");
        let engine = self.engine("run flow.yaml --json");
        for list in LISTS {
            self.wait_until("the start of a held job", |journal| !journal.of(list, self.held).is_empty());
        }
        let second = self.worker("second");
        self.wait_until("a job on the second worker", |journal| journal.all().any(|tried| tried.worker == "second"));
        (engine, [first, second])
    }

    /// It prints into files, since nothing reads a pipe while it works.
    fn engine(&self, line: &str) -> Started {
        let file = |name| File::create(self.outside.path(name)).unwrap();
        Started(Some(self.place.command(line).stdout(file("stdout")).stderr(file("stderr")).spawn().unwrap()))
    }

    fn worker(&self, name: &str) -> Worker {
        let outside = self.outside.path("");
        let env = [("WORKER", name), ("OUTSIDE", outside.to_str().unwrap())];
        self.farm.worker_with(&["--name", name, "--jobs", &SLOTS.to_string()], &env)
    }

    fn open(&self, gates: &[&str]) {
        for gate in gates {
            self.outside.write(gate, "");
        }
    }

    fn journal(&self) -> Journal {
        Journal::from_text(&self.outside.read("journal"))
    }

    fn wait_for_end(&self, list: &str, item: usize) {
        let what = format!("the end of item {item} of `{list}`");
        self.wait_until(&what, |journal| journal.of(list, item).iter().any(|tried| tried.has_ended));
    }

    /// Waits for as long as the journal grows, since a busy machine may take minutes for all the jobs.
    fn wait_until(&self, what: &str, holds: impl Fn(&Journal) -> bool) {
        let mut text = self.outside.read("journal");
        while !holds(&Journal::from_text(&text)) {
            text = eventually(what, || Some(self.outside.read("journal")).filter(|now| *now != text));
        }
    }

    fn report_of(&self, engine: Started) -> Value {
        for list in LISTS {
            self.wait_for_end(list, self.items - 1);
        }
        let code = engine.finish().code;
        let done = Done { code, stdout: self.outside.read("stdout"), stderr: self.outside.read("stderr") };
        done.ok().line()["output"].take()
    }

    /// Checks it, and gives what each job printed, by its list and item.
    fn each_job_ran_once(&self, engine: Started) -> Vec<(String, String)> {
        let report = self.report_of(engine);
        let journal = self.journal();
        for list in LISTS {
            assert_eq!(report[list]["failed"], Value::Array(Vec::new()));
            for item in 0..self.items {
                let tries = journal.of(list, item);
                assert_eq!(tries.len(), 1, "item {item} of `{list}` was tried as {tries:?}");
                tries[0].assert_reported_in(&report);
            }
        }
        journal.all().map(|tried| (format!("{}-{}", tried.list, tried.item), tried.printed())).collect()
    }
}

/// Each execution of a command, by its list and item, in the order of their starts.
struct Journal(BTreeMap<(String, usize), Vec<Try>>);

#[derive(Debug)]
struct Try {
    list: String,
    item: usize,
    worker: String,
    process: String,
    has_ended: bool,
}

impl Journal {
    fn from_text(text: &str) -> Self {
        let mut jobs: BTreeMap<_, Vec<Try>> = BTreeMap::new();
        // The last line may be half written.
        for line in text.split_inclusive('\n').filter(|line| line.ends_with('\n')) {
            let [event, list, item, worker, process] = line.split_whitespace().collect::<Vec<_>>()[..] else {
                panic!("the journal has the line {line}");
            };
            let item = item.parse().unwrap();
            let tries = jobs.entry((list.to_owned(), item)).or_default();
            if event == "start" {
                let (list, worker, process) = (list.to_owned(), worker.to_owned(), process.to_owned());
                tries.push(Try { list, item, worker, process, has_ended: false });
            } else {
                tries.iter_mut().rfind(|tried| tried.process == process).unwrap().has_ended = true;
            }
        }
        Self(jobs)
    }

    fn of(&self, list: &str, item: usize) -> &[Try] {
        self.0.get(&(list.to_owned(), item)).map_or(&[], Vec::as_slice)
    }

    fn all(&self) -> impl Iterator<Item = &Try> {
        self.0.values().flatten()
    }
}

impl Try {
    fn printed(&self) -> String {
        format!("{} {} {} {}", self.list, self.item, self.worker, self.process)
    }

    #[track_caller]
    fn assert_reported_in(&self, report: &Value) {
        assert!(self.has_ended, "{self:?}");
        assert_eq!(report[&self.list]["results"][self.item]["output"], self.printed());
    }
}
