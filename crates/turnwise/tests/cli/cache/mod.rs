//! The cache across runs, with real commands and files and a DSH that the tests play.

mod interruptions;
mod keys;
mod replays;

use std::{
    fs,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{
    played_host::{Host, worked},
    support::{Done, Place, id},
};

const PATCH: &str = ".dsh/profiles/web/cordis.patch.yml";
const SETTINGS: &str = ".dsh/settings.yaml";

/// A workspace without Git, whose commands count their runs with `echo >> $COUNT`.
struct Job {
    place: Place,
    outside: TempDir,
}

impl Job {
    fn new(flow: &str) -> Self {
        let (mut place, outside) = (Place::new(flow), TempDir::new().unwrap());
        place.env.push(("COUNT", outside.path().join("count").display().to_string()));
        Self { place, outside }
    }

    /// Runs the flow, and says how many commands really ran.
    #[track_caller]
    fn run(&self, options: &str) -> (usize, Done) {
        let count = self.outside.path().join("count");
        fs::write(&count, "").unwrap();
        let done = self.place.run(format!("run flow.yaml {options}").trim()).ok();
        (fs::read_to_string(count).unwrap().lines().count(), done)
    }

    #[track_caller]
    fn commands(&self) -> usize {
        self.run("").0
    }

    /// What `show` says of one more run.
    #[track_caller]
    fn shown(&self) -> String {
        self.place.run(&format!("show {}", id(&self.run("--json").1.line()))).ok().stdout
    }
}

/// A DSH whose model gives each request another answer. Its default model is the text of its patch file, and its
/// preset that of its settings.
struct Model {
    host: Host,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Model {
    fn start(place: &Place) -> Self {
        Self::doing(place, || {})
    }

    /// It does this work for each request.
    fn doing(place: &Place, work: impl Fn() + Send + Sync + 'static) -> Self {
        let asked = Arc::new(Mutex::new(Vec::new()));
        let log = asked.clone();
        let [patch, settings] = [PATCH, SETTINGS].map(|name| place.path(name));
        let host = Host::answering(place, move |method, params| {
            let mut log = log.lock().unwrap();
            log.push(method.to_owned());
            let text = format!("\"Answer {}\"", log.len());
            let mut outcome = worked(&text);
            outcome["text"] = text.into();
            outcome["usage"] = json!({ "a/b": { "input": 100, "output": 20 } });
            match (method, params["operation"]["type"].as_str()) {
                ("models.inherited", _) => Some(json!(fs::read_to_string(&patch).unwrap_or_default())),
                ("tools.describe", _) => Some(json!(fs::read_to_string(&settings).unwrap_or_default())),
                ("sandbox.confine", _) => Some(params["argv"].clone()),
                (_, Some("ask")) if params.to_string().contains("Condition:") => {
                    log.push("model".into());
                    outcome["text"] = "NO\nIt is vague.".into();
                    outcome["turns"] = worked("NO\nIt is vague.")["turns"].take();
                    Some(outcome)
                }
                (_, Some("open")) => Some(json!({ "type": "opened", "session": format!("session-{}", log.len()) })),
                (_, Some("ask" | "agent" | "turn")) => {
                    log.push("model".into());
                    work();
                    Some(outcome)
                }
                _ => None,
            }
        });
        Self { host, asked }
    }

    /// How many model requests there were since the last look.
    fn requests(&self) -> usize {
        std::mem::take(&mut *self.asked.lock().unwrap()).iter().filter(|method| *method == "model").count()
    }
}

#[test]
fn a_hit_gives_the_same_output_and_says_what_it_saved() {
    let job = Job::new("steps: [{ id: ask, kind: agent, tools: [], text: Hello, cache: true }]");
    let model = Model::start(&job.place);
    let first = job.run("").1.stdout;
    assert_eq!(model.requests(), 1);

    // No DSH can be started here, and there is none to borrow now.
    drop(model);
    let again = job.run("").1;
    assert_eq!(again.stdout, first);
    assert!(again.stderr.contains("1 from the cache, which saved") && again.stderr.contains("120 tokens"), "{again:?}");
    assert!(job.shown().contains("agent, "));
    let run = id(&job.run("--json").1.line());
    let shown = job.place.run(&format!("show {run} --json")).ok().line();
    assert_eq!([&shown["usage"]["tokens"], &shown["saved"]["usage"]["tokens"]], [0, 120]);
    assert_eq!(shown["visits"][0]["input"], json!({ "text": "Hello" }));
    job.place.run("run flow.yaml --no-cache").fails("dsh");
}

#[test]
fn no_cache_makes_the_result_anew_and_clear_deletes_it() {
    let job = Job::new("steps: [{ kind: exec, command: 'echo >> $COUNT; echo $$', cache: true }]");
    assert_eq!([job.commands(), job.commands()], [1, 0]);
    let (count, fresh) = job.run("--no-cache");
    assert_eq!((count, &job.run("").1.stdout), (1, &fresh.stdout));
    assert!(job.place.run("cache clear").ok().stdout.contains("Deleted 1 result "));
    assert_eq!(job.commands(), 1);
}

#[test]
fn a_result_is_not_reused_past_its_ttl() {
    let job = Job::new("steps: [{ kind: exec, command: echo >> $COUNT, cache: { ttl: '{input.age}' } }]");
    assert_eq!(["-i age=1h", "-i age=2h", "-i age=1ms"].map(|age| job.run(age).0), [1, 0, 1]);
}

#[test]
fn only_the_items_whose_files_have_changed_are_paid_for_again() {
    for (cache, body) in [
        ("{ files: ['{item}'] }", "{ kind: agent, text: 'Review {item}' }"),
        (
            "{ files: ['{{ item }}'] }",
            "[{ kind: prompt, text: 'Review {item}' }, { kind: transform, expr: last.text }]",
        ),
        ("true", "[{ kind: read, path: '{item}' }, { kind: agent, tools: [], text: '{last.text}' }]"),
        (
            "true",
            "[{ kind: read, path: '{item}' }, { kind: agent, tools: [], text: '{last.text}' },
              { kind: write, path: '{item}.out', text: '{last.output}' }]",
        ),
    ] {
        let each = format!("{{ kind: each, items: last.files, cache: {cache}, do: {body} }}");
        let job = Job::new(&format!("steps: [{{ kind: read, glob: 'in/*.txt' }}, {each}]"));
        let model = Model::start(&job.place);
        let requests = || (job.run(""), model.requests()).1;
        for name in ["b", "c[1]", "d 文"] {
            job.place.write(&format!("in/{name}.txt"), name);
        }
        assert_eq!([requests(), requests()], [3, 0], "{body}");
        // The new file moves every other item to another index.
        job.place.write("in/a.txt", "new");
        job.place.write("in/c[1].txt", "changed");
        assert_eq!(requests(), 2, "{body}");
    }
}

#[test]
fn each_lane_of_a_fanout_keeps_its_own_answer() {
    let job = Job::new("steps: [{ kind: fanout, text: Guess, lanes: 2, concurrency: 1, cache: true }]");
    let model = Model::start(&job.place);
    let text = || job.run("--json").1.line()["output"]["text"].clone();
    assert_eq!(text(), text());
    assert_eq!(model.requests(), 2);
}

#[test]
fn failures_rehearsals_and_steps_that_name_the_runs_folder_store_nothing() {
    let job = Job::new("steps: [{ kind: exec, command: echo >> $COUNT, cache: true }]");
    assert_eq!([job.run("--dry-run").0, job.commands()], [0, 1]);
    assert!(!job.run("--dry-run").1.stdout.contains("from the cache"));
    for (step, why) in [
        ("command: 'echo >> $COUNT; false', any_status: true, cache: true", "it failed in part"),
        ("command: 'echo >> $COUNT; touch {run.dir}/a', cache: true", "it names `run.dir`"),
        ("command: echo >> $COUNT, cache: { files: [misspelt/*] }", "matches no file"),
        ("command: echo >> $COUNT, cwd: .., cache: true", "outside the workspace"),
    ] {
        job.place.write("flow.yaml", format!("steps: [{{ kind: exec, {step} }}]"));
        assert!(job.shown().contains(why), "{step}");
        assert_eq!(job.commands(), 1, "{step}");
    }
}

#[test]
fn a_cache_that_would_be_wrong_is_refused() {
    for (step, why) in [
        ("{ kind: prompt, text: Go on, cache: true }", "depends on the conversation"),
        ("{ kind: block, steps: [{ kind: prompt, text: Go on }], cache: true }", "depends on the conversation"),
        ("{ kind: call, flow: chat, cache: true }", "depends on the conversation"),
        (
            "{ kind: each, items: '[1]', do: [{ kind: prompt, text: Hi, cache: true }, { kind: input }] }",
            "conversation",
        ),
        ("{ kind: each, items: '[1]', cache: true, do: { kind: checkpoint } }", "would leave out"),
        ("{ kind: transform, expr: '1', cache: true }", "takes no `cache`"),
    ] {
        let place = Place::new(&format!("steps: [{step}]"));
        place.write("chat.yaml", "steps: [{ kind: prompt, text: Go on }]");
        let _model = Model::start(&place);
        place.run("run flow.yaml").fails(why);
    }
}

#[test]
fn no_secret_is_stored() {
    let mut job = Job::new("steps: [{ kind: exec, command: 'echo >> $COUNT; echo {secret.WORD}', cache: true }]");
    job.place.env.push(("TURNWISE_SECRET_WORD", "kumquat-42".into()));
    assert_eq!([job.commands(), job.commands()], [1, 0]);
    job.place.write("flow.yaml", "steps: [{ kind: exec, command: 'echo {secret.WORD} > token', cache: true }]");
    assert!(job.shown().contains("holds a secret"));
    assert!(job.place.run("cache clear").ok().stdout.contains("Deleted 1 result "));
    for file in ["turnwise.db", "turnwise.db-wal"] {
        let stored = fs::read(job.place.path(".dsh/turnwise").join(file)).unwrap_or_default();
        assert!(!String::from_utf8_lossy(&stored).contains("kumquat"), "{file}");
    }
}

#[test]
fn flows_with_other_rights_share_no_result() {
    const FLOW: &str = "steps: [{ kind: agent, text: Look around, cache: { files: [] } }]";
    let job = Job::new(FLOW);
    job.place.write(".turnwise/cloned.yaml", FLOW);
    let model = Model::start(&job.place);
    let requests = |flow: &str| (job.place.run(&format!("run {flow}")).ok(), model.requests()).1;
    // A flow in the workspace may not read secrets until a person allows it.
    assert_eq!(["flow.yaml", "cloned", "cloned"].map(requests), [1, 1, 0]);

    let cwd = job.place.path("").canonicalize().unwrap();
    let under = |mode: &str| {
        model.host.set_defaults(json!({ "cwd": cwd, "policy": { "mode": mode, "workspaceRoot": cwd } }));
        let start = json!({ "target": { "source": { "text": FLOW } }, "inputs": [{}], "origin": "page" });
        let run = model.host.ask("run.start", start);
        assert_eq!(model.host.ask("run.wait", json!({ "id": run[0]["id"] }))["run"]["state"], "done");
        model.requests()
    };
    assert_eq!(["read-only", "workspace-write", "danger-full-access", "read-only"].map(under), [1, 1, 1, 0]);
}

#[test]
fn a_run_that_caches_every_model_step_keeps_samples_and_rounds_apart() {
    let job = Job::new("");
    let model = Model::start(&job.place);
    let flow = "steps: [{ kind: each, items: '[1, 1]', concurrency: 1, do: [{ kind: agent, tools: [], text: Guess }, { kind: output }] }]";
    let requests = |sample: Value| {
        let caching = json!({ "models": true, "sample": sample });
        let start = json!({ "target": { "source": { "text": flow } }, "inputs": [{}], "caching": caching });
        let run = model.host.ask("run.start", start);
        let run = model.host.ask("run.wait", json!({ "id": run[0]["id"] }))["run"].clone();
        (model.requests(), run["saved"]["hits"].as_u64())
    };
    assert_eq!([json!(null), json!("2"), json!("2")].map(requests), [(2, None), (2, None), (0, Some(2))]);
}

#[test]
fn a_second_eval_reuses_its_judges_verdicts_and_reasons() {
    let job = Job::new("steps: [{ kind: transform, expr: input.thing }]");
    let model = Model::start(&job.place);
    let requests = |cases: &str, statement: &str| {
        job.place.write("cases.csv", cases);
        let line = format!("eval flow.yaml --cases cases.csv --judge {statement} --judge-model a/b");
        let report = job.place.run(&line).fails("less than").stdout;
        assert_eq!(report.matches("It is vague.").count(), 2, "{report}");
        model.requests()
    };
    assert_eq!([requests("thing\na\nb\n", "Good"), requests("thing\na\nb\n", "Good")], [2, 0]);
    assert_eq!([requests("thing\na\nc\n", "Good"), requests("thing\na\nc\n", "Short")], [1, 2]);
}

#[test]
fn a_variable_of_a_ci_job_counts_where_a_script_may_read_it() {
    for (command, cache, runs_again) in [
        ("sh build.sh", "true", 1),
        ("sh build.sh", "{ files: [build.sh] }", 1),
        ("sh {flow.dir}/build.sh", "{ files: [] }", 1),
        ("cat flow.yaml", "{ files: [flow.yaml] }", 0),
    ] {
        let mut job =
            Job::new(&format!("steps: [{{ kind: exec, command: 'echo >> $COUNT; {command}', cache: {cache} }}]"));
        job.place.write("build.sh", "echo $GITHUB_REF_NAME");
        let commands = ["one", "one", "two"].map(|branch| {
            job.place.env.push(("GITHUB_REF_NAME", branch.into()));
            job.commands()
        });
        assert_eq!(commands, [1, 0, runs_again], "{command} with {cache}");
    }
}
