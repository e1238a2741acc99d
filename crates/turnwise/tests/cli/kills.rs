//! SIGKILL for the engine at random moments. `KILLS` sets how many, and `SEED` picks the moments.

use std::{
    collections::{BTreeMap, HashMap},
    fs::{self, File},
    io::{BufRead, BufReader, Lines, Write},
    process::{ChildStdin, ChildStdout, Stdio},
    thread::sleep,
    time::Duration,
};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{Place, Started, eventually, id, number_in_environment};

/// Each command notes that it ran, and gives an output that no other execution would.
const FLOW: &str = r#"
steps:
  first: { kind: exec, command: 'echo first >> {run.id}; echo $$', next: [left, right] }
  left: { kind: exec, command: 'echo left >> {run.id}; echo $$', next: join }
  right: { kind: exec, command: 'echo right >> {run.id}; echo $$', next: join }
  join: { kind: transform, expr: 'up.left.output ~ "+" ~ up.right.output', next: final }
  final: { kind: exec, command: 'echo final >> {run.id}; echo $$' }
"#;
const COMMANDS: [&str; 4] = ["first", "left", "right", "final"];
const KILLS_PER_STORE: u64 = 20;
const RUNS_AT_ONCE: usize = 3;

#[test]
fn a_killed_engine_loses_nothing_acknowledged_and_repeats_no_finished_command() {
    let kills = number_in_environment("KILLS", KILLS_PER_STORE);
    let mut rng = Rng::with_seed(number_in_environment("SEED", 1));
    let (mut runs, mut cut_off) = (0, 0);
    for _ in 0..kills.div_ceil(KILLS_PER_STORE) {
        let mut witness = Witness { place: Place::new(FLOW), runs: BTreeMap::new() };
        for _ in 0..KILLS_PER_STORE {
            witness.work_until_killed(&mut rng);
        }
        witness.finish_and_check();
        runs += witness.runs.len();
        cut_off += witness.runs.values().flat_map(|run| run.resumes.values()).sum::<usize>();
    }
    println!("{kills} kills, {runs} runs, {cut_off} commands cut off and resumed");
    assert!(cut_off > 0, "no kill struck a command");
}

#[test]
fn runs_are_paused_even_if_the_dead_engines_lock_is_let_go_late() {
    let place = Place::new("steps: { a: { kind: exec, command: 'echo > started; sleep 600' } }");
    let killed = place.start("run flow.yaml");
    place.written("started");
    let files = fs::read_dir(place.path(".dsh/turnwise/engines")).unwrap().map(|entry| entry.unwrap().path());
    let locks: Vec<_> = files.filter(|path| path.extension().is_some_and(|end| end == "lock")).collect();
    drop(killed);
    let lingering = File::open(&locks[0]).unwrap();
    lingering.lock().unwrap();

    let mut engine = Engine::start(&place);
    assert_eq!(engine.runs(&["running"]).len(), 1);
    lingering.unlock().unwrap();
    engine.wait_until_none_is_left_running();
    assert_eq!(engine.runs(&["paused"]).len(), 1);
}

/// Drives engines, and remembers what they have told it.
struct Witness {
    place: Place,
    runs: BTreeMap<String, Told>,
}

#[derive(Default)]
struct Told {
    done: bool,
    finished: HashMap<String, Value>,
    /// How often each step was asked to run again.
    resumes: HashMap<String, usize>,
}

impl Witness {
    fn work_until_killed(&mut self, rng: &mut Rng) {
        let mut engine = Engine::start(&self.place);
        // With no rounds, the kill strikes while the engine opens its store or recovers.
        for round in 0..rng.usize(0..6) {
            if round == 0 {
                engine.wait_until_none_is_left_running();
            }
            if self.advance(&mut engine) < RUNS_AT_ONCE {
                let started = engine.call("run.start", self.new_run());
                self.runs.insert(id(&started[0]), Told::default());
            }
        }
        if rng.bool() {
            engine.send("run.start", self.new_run());
        }
        sleep(Duration::from_micros(rng.u64(0..15_000)));
    }

    fn new_run(&self) -> Value {
        json!({"target": {"source": {"text": FLOW}}, "inputs": [{}], "origin": "cli", "cwd": self.place.path("")})
    }

    /// Checks the unfinished runs, resumes those that are paused, and says how many there were.
    fn advance(&mut self, engine: &mut Engine) -> usize {
        for unacknowledged in engine.runs(&["queued", "running", "paused"]) {
            self.runs.entry(unacknowledged).or_default();
        }
        let unfinished: Vec<_> = self.runs.iter().filter(|(_, told)| !told.done).map(|(id, _)| id.clone()).collect();
        unfinished.iter().for_each(|run| self.look_at(engine, run));
        unfinished.len()
    }

    fn look_at(&mut self, engine: &mut Engine, run: &str) {
        let executed = self.place.read(run);
        let answer = engine.call("run.get", json!({"id": run}));
        let visits = answer["visits"].as_array().unwrap();
        let visit = |step: &str| visits.iter().find(|visit| visit["step"] == step);
        let steps_that_are = |state: &'static str| {
            let visits = visits.iter().filter(move |visit| visit["state"] == state);
            visits.map(|visit| (visit["step"].as_str().unwrap().to_owned(), visit.clone()))
        };
        let told = self.runs.get_mut(run).unwrap();
        for step in executed.lines() {
            assert!(visit(step).is_some(), "`{step}` ran without a record: {answer}");
        }
        for (step, finished) in &told.finished {
            assert_eq!(visit(step), Some(finished), "a finished step has changed");
        }
        told.finished.extend(steps_that_are("done"));
        match answer["run"]["state"].as_str().unwrap() {
            "done" => told.done = true,
            "queued" | "running" if !told.done => {}
            "paused" if !told.done => {
                steps_that_are("interrupted").for_each(|(step, _)| *told.resumes.entry(step).or_default() += 1);
                engine.call("run.resume", json!({"id": run}));
            }
            _ => panic!("the run went wrong: {answer}"),
        }
    }

    fn finish_and_check(&mut self) {
        let mut engine = Engine::start(&self.place);
        eventually("the end of every run", || (self.advance(&mut engine) == 0).then_some(()));
        for run in self.runs.keys().cloned().collect::<Vec<_>>() {
            self.look_at(&mut engine, &run);
            let (executed, told) = (self.place.read(&run), &self.runs[&run]);
            for step in COMMANDS {
                let times = executed.lines().filter(|line| *line == step).count();
                let asked = 1 + told.resumes.get(step).unwrap_or(&0);
                assert!((1..=asked).contains(&times), "`{step}` was asked for {asked} times and ran {times} times");
            }
            let output = |step: &str| told.finished[step]["preview"].as_str().unwrap().trim();
            assert_eq!(output("join"), format!("{}+{}", output("left"), output("right")));
        }
        let store = self.place.store();
        assert_eq!(store.pragma_query_value(None, "integrity_check", |row| row.get::<_, String>(0)).unwrap(), "ok");
    }
}

/// `turnwise serve`. Dropping it sends SIGKILL, before its stdin closes.
struct Engine {
    _process: Started,
    requests: ChildStdin,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Engine {
    fn start(place: &Place) -> Self {
        let mut child = place.command("serve").stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        let (requests, replies) = (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        Self { _process: Started(Some(child)), requests, replies }
    }

    fn send(&mut self, method: &str, params: Value) {
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        self.requests.write_all(format!("{request}\n").as_bytes()).unwrap();
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let mut reply: Value = serde_json::from_str(&self.replies.next().unwrap().unwrap()).unwrap();
        assert!(reply.get("result").is_some(), "{method}: {reply}");
        reply["result"].take()
    }

    fn wait_until_none_is_left_running(&mut self) {
        eventually("the pause of the dead engine's runs", || self.runs(&["running"]).is_empty().then_some(()));
    }

    fn runs(&mut self, states: &[&str]) -> Vec<String> {
        self.call("run.list", json!({"states": states})).as_array().unwrap().iter().map(id).collect()
    }
}
