//! What a wide job costs in real DSH, counted by the scripted model: run again, under a provider's prefix cache, and
//! under its limit on concurrent requests.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
    sync::Arc,
    time::Duration,
};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;
use turnwise_testkit::model::{Filter, Request, Service, shared_length};

use crate::{
    report::{Report, time},
    scripted::Scripted,
};

const ITEMS: usize = 200;
const CHANGED: usize = 5;
const UNCHANGED_TIME: Duration = Duration::from_secs(2);
const SHARED_BYTES: usize = 8 * 1024;
const OWN_BYTES: usize = 1024;
/// As the scripted model counts.
const TOKEN_BYTES: usize = 4;
const WIDTH: usize = 64;
const LIMIT: usize = 10;

pub fn measure(report: &mut Report, program: &Path, dsh: &Path, tarball: &Path) -> Result<()> {
    let bench = Bench { scripted: Scripted::install(dsh, tarball)?, program: program.into() };
    let agents = [("agents with tools", Value::Null), ("bare model calls", json!([]))];

    report.table(&["Requests of a 200-file job", "At first", "After 5 changes", "Unchanged", "Its time", "At most"]);
    let review = json!({ "kind": "agent", "text": "Review {item}" });
    run_again(report, &bench, "Each file reviewed by an agent", json!({ "do": review }))?;
    let edit = json!({ "kind": "exec", "command": "echo reviewed >> {item}" });
    run_again(report, &bench, "Each edited in a copy, and applied", json!({ "isolate": true, "do": [review, edit] }))?;

    report.table(&["Tokens of 200 items", "Their own", "Shared", "Added after each task", "Fresh", "At most"]);
    for (name, tools) in &agents {
        shared_prefix(report, &bench, name, tools)?;
    }
    report.table(&["64 wide under a limit of 10", "Requests", "Refused", "Failed items", "At most"]);
    for (name, tools) in &agents {
        limited(report, &bench, name, tools)?;
    }
    Ok(())
}

fn run_again(report: &mut Report, bench: &Bench, title: &str, mut each: Value) -> Result<()> {
    if !report.wants(title) {
        return Ok(());
    }
    let folder = bench.workspace()?;
    let file = |index: usize| folder.path().join(format!("notes/{index}.txt"));
    fs::create_dir(folder.path().join("notes"))?;
    for index in 0..ITEMS {
        fs::write(file(index), format!("Note {index}\n"))?;
    }
    let applies = each["isolate"] == true;
    each["id"] = "all".into();
    each["kind"] = "each".into();
    each["items"] = "last.files".into();
    each["cache"] = json!({ "files": ["{item}"] });
    let mut steps = vec![json!({ "kind": "read", "glob": "notes/*.txt" }), each];
    steps.extend(applies.then(|| json!({ "kind": "apply", "changes": "up.all.results" })));

    let first = bench.run(&folder, &steps, Service::default())?.requests.len();
    for index in 0..CHANGED {
        fs::write(file(index * 37), "Changed\n")?;
    }
    let changed = bench.run(&folder, &steps, Service::default())?.requests.len();
    let Ran { requests, took, .. } = bench.run(&folder, &steps, Service::default())?;
    if applies {
        ensure!(fs::read_to_string(file(0))? == "Changed\nreviewed\n", "a changed file was not edited once");
        ensure!(fs::read_to_string(file(1))? == "Note 1\nreviewed\n", "an unchanged file was not edited once");
    }
    let [first_cell, changed_cell, unchanged] = [first, changed, requests.len()].map(|count| count.to_string());
    let target = format!("{CHANGED}, none, {}", time(UNCHANGED_TIME));
    let met = first == ITEMS && changed == CHANGED && requests.is_empty() && took <= UNCHANGED_TIME;
    report.row(&[title, &first_cell, &changed_cell, &unchanged, &time(took), &target], met);
    Ok(())
}

fn shared_prefix(report: &mut Report, bench: &Bench, name: &str, tools: &Value) -> Result<()> {
    let title = format!("8 KB shared by {name}");
    if !report.wants(&title) {
        return Ok(());
    }
    let folder = bench.workspace()?;
    let filler = |words: &str, bytes| words.chars().cycle().take(bytes).collect::<String>();
    fs::write(folder.path().join("AGENTS.md"), filler("Keep to the house style. ", 2048))?;
    let ticket = |index| filler(&format!("{index}: the printer is on fire. "), OWN_BYTES);
    fs::write(folder.path().join("tickets.json"), json!((0..ITEMS).map(ticket).collect::<Vec<_>>()).to_string())?;
    let text = filler("Weigh each line before you give the ticket a team. ", SHARED_BYTES) + "{item}";
    let agent = json!({ "kind": "agent", "tools": tools, "text": text, "schema": { "type": "object" } });
    let steps = [
        json!({ "kind": "read", "path": "tickets.json" }),
        json!({ "kind": "each", "items": "last.data", "do": without_nulls(agent) }),
    ];
    let Ran { requests, .. } =
        bench.run(&folder, &steps, Service { prefix_cache: true, latency_ms: 200, limit: None })?;
    ensure!(requests.len() == ITEMS, "{} requests were made", requests.len());

    let texts: Vec<String> = requests.iter().map(|request| request.as_read()).collect();
    let shared = texts.iter().map(|text| shared_length(text.as_bytes(), texts[0].as_bytes())).min().unwrap_or(0);
    let added = texts[0].len() - shared - OWN_BYTES;
    let [own, shared, added] = [ITEMS * OWN_BYTES, shared, added].map(|bytes| bytes / TOKEN_BYTES);
    let fresh = requests.iter().filter_map(|request| request.billed).map(|billed| billed.input as usize).sum();
    let target = own * 3 / 2 + shared;
    let [own, shared, added, fresh_cell, target_cell] = [own, shared, added, fresh, target].map(|n| n.to_string());
    report.row(&[&title, &own, &shared, &added, &fresh_cell, &target_cell], fresh <= target);
    Ok(())
}

fn limited(report: &mut Report, bench: &Bench, name: &str, tools: &Value) -> Result<()> {
    let title = format!("{ITEMS} {name}");
    if !report.wants(&title) {
        return Ok(());
    }
    let agent = without_nulls(json!({ "kind": "agent", "tools": tools, "text": "Ticket {item}" }));
    let items = format!("range({ITEMS}) | list");
    let each = json!({ "kind": "each", "items": items, "concurrency": WIDTH, "collect": "settled", "do": agent });
    let service = Service { limit: Some(LIMIT), latency_ms: 1000, prefix_cache: false };
    let Ran { requests, output, .. } = bench.run(&bench.workspace()?, &[each], service)?;
    let refused = requests.iter().filter(|request| request.billed.is_some_and(|billed| billed.input == 0)).count();
    let failed = output["failed"].as_array().map_or(ITEMS, Vec::len);
    let [requests, refused, failed_cell] = [requests.len(), refused, failed].map(|count| count.to_string());
    report.row(&[&title, &requests, &refused, &failed_cell, "none failed"], failed == 0);
    Ok(())
}

fn without_nulls(mut step: Value) -> Value {
    if let Some(fields) = step.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    step
}

struct Bench {
    scripted: Scripted,
    program: PathBuf,
}

struct Ran {
    requests: Vec<Arc<Request>>,
    output: Value,
    took: Duration,
}

impl Bench {
    fn workspace(&self) -> Result<TempDir> {
        let folder = TempDir::new()?;
        ensure!(Command::new("git").args(["init", "-q"]).current_dir(&folder).status()?.success(), "git init failed");
        Ok(folder)
    }

    /// Runs the steps from the terminal, against a model that has seen nothing yet.
    fn run(&self, workspace: &TempDir, steps: &[Value], service: Service) -> Result<Ran> {
        let Scripted { runtime, model, folder, .. } = &self.scripted;
        model.reset();
        model.serve_as(service);
        model.always_say("{}");
        let flow = folder.path().join("flow.json");
        fs::write(&flow, json!({ "steps": steps }).to_string())?;
        let mut command = self.scripted.command(&self.program);
        command.arg("run").arg(flow).arg("--json").current_dir(workspace);
        let (took, printed) = self.scripted.time(command)?;
        let output = serde_json::from_str::<Value>(&printed)?["output"].take();
        Ok(Ran { requests: runtime.block_on(model.requests(&Filter::default(), 0)), output, took })
    }
}
