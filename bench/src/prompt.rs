//! `prompt` steps in real DSH: a chain of them beside the same messages in DSH's own queue, and many as the items of an
//! `each`. The model answers at once.

use std::{
    fs,
    path::Path,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, ensure};
use reqwest::{Client, Url, header, redirect::Policy};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::{
    runtime,
    time::{sleep, timeout},
};
use turnwise_testkit::{
    dsh::{Launcher, Web},
    model::{Filter, Model, Reply, Rule},
};

use crate::{
    flows,
    report::{Report, medians, time},
};

const TURNS: usize = 100;
const TARGET: f64 = 1.25;
const ITEMS: usize = 1000;
/// How much longer a late item may take than an early one.
const GROWTH: f64 = 1.25;

pub fn measure(report: &mut Report, program: &Path, tarball: &Path, rounds: u8) -> Result<()> {
    let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
    let (dsh, web) = runtime.block_on(Dsh::start(program, tarball))?;
    let round = || runtime.block_on(async { Ok([dsh.turn_time(true).await?, dsh.turn_time(false).await?]) });
    // Lets Node compile its hot paths.
    round()?;
    let [ours, own] = medians(rounds, round)?;
    let [early, late] = runtime.block_on(dsh.item_times())?;
    let open = runtime.block_on(files_left_open(&web))?;
    runtime.block_on(web.stop())?;

    let ratio = ours.div_duration_f64(own);
    report.table(&["In real DSH", "A `prompt` step", "DSH's own queued turn", "Ratio", "At most"]);
    let cells = ["One turn", &time(ours), &time(own), &format!("{ratio:.2}"), &TARGET.to_string()];
    report.row(&cells, ratio <= TARGET);

    let growth = late.div_duration_f64(early);
    report.table(&["In real DSH", "Second tenth, each", "Last tenth, each", "Ratio", "Files left open", "At most"]);
    let (title, target) = (format!("{ITEMS} `prompt` items"), format!("{GROWTH}, and none"));
    let cells = [&*title, &time(early), &time(late), &format!("{growth:.2}"), &open.to_string(), &target];
    report.row(&cells, growth <= GROWTH && open == 0);
    Ok(())
}

/// The files of runs' sessions that DSH has open, once it has had ten seconds to close them.
async fn files_left_open(web: &Web) -> Result<usize> {
    let descriptors = format!("/proc/{}/fd", web.pid().context("DSH has ended")?);
    let deadline = Instant::now() + Duration::from_secs(10);
    loop {
        let files = fs::read_dir(&descriptors)?.flatten().flat_map(|entry| fs::read_link(entry.path()));
        let open = files.filter(|file| file.to_string_lossy().contains("session-turnwise-")).count();
        if open == 0 || Instant::now() > deadline {
            return Ok(open);
        }
        sleep(Duration::from_millis(100)).await;
    }
}

struct Dsh {
    model: Model,
    client: Client,
    url: Url,
    cookie: String,
    folder: TempDir,
}

impl Dsh {
    async fn start(program: &Path, tarball: &Path) -> Result<(Self, Web)> {
        let (model, folder) = (Model::default(), TempDir::new()?);
        let launcher = Launcher::new(program, &folder.path().join("home"), Some(&model.listen().await?))?;
        launcher.install("web", tarball).await?;
        let web = Web::start(&launcher, &["--no-open", "--port", "0"]).await?;
        #[allow(deprecated, reason = "the client needs a provider even for plain HTTP, and the engine builds this one")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder().no_proxy().redirect(Policy::none()).build()?;
        let login = client.get(&web.login_url).send().await?;
        let cookie = login.headers().get(header::SET_COOKIE).context("DSH set no cookie")?.to_str()?;
        let cookie = cookie.split(';').next().unwrap_or_default().to_owned();
        Ok((Self { model, client, url: web.login_url.parse()?, cookie, folder }, web))
    }

    async fn rpc(&self, method: &str, request: Value) -> Result<Value> {
        let body = json!({ "type": "client-request", "rpcId": "1", "method": method, "payload": { "args": { "request": request } } });
        let post = self.client.post(self.url.join(&format!("/api/{method}"))?).header(header::COOKIE, &self.cookie);
        let mut reply: Value = post.json(&body).send().await?.error_for_status()?.json().await?;
        ensure!(reply["result"]["ok"] == true && reply["result"]["value"]["ok"] != false, "{method} failed: {reply}");
        Ok(reply["result"]["value"].take())
    }

    /// The time that an item takes in the second tenth of an `each`, when DSH has warmed up, and in the last.
    async fn item_times(&self) -> Result<[Duration; 2]> {
        let workspace = TempDir::new_in(&self.folder)?.keep();
        self.model.reset();
        self.model.always_say("Done.");
        let items: Vec<usize> = (0..ITEMS).collect();
        let each = json!({ "kind": "each", "items": "input.items", "do": { "kind": "prompt", "text": "Task {item}" } });
        let flow = json!({ "inputs": { "items": { "type": "array" } }, "steps": { "all": each } });
        let target = json!({ "source": { "flow": flow } });
        let start = json!({ "target": target, "inputs": [{ "items": items }], "origin": "page", "cwd": workspace });
        let started = self.rpc("turnwise/call", json!({ "method": "run.start", "params": start })).await?;
        let wait = json!({ "method": "run.wait", "params": { "id": started["value"][0]["id"] } });
        let ended = self.rpc("turnwise/call", wait).await?;
        ensure!(ended["value"]["run"]["state"] == "done", "the run did not finish: {}", ended["value"]["run"]);

        let requests = self.model.requests(&Filter::default(), ITEMS).await;
        let tenth = ITEMS / 10;
        let each_until =
            |last: usize| Duration::from_millis(requests[last].at - requests[last - tenth].at) / tenth as u32;
        Ok([each_until(2 * tenth), each_until(ITEMS - 1)])
    }

    /// The time from one request to the next in a fresh session. The first is held until all the rest are lined up.
    async fn turn_time(&self, as_flow: bool) -> Result<Duration> {
        let workspace = TempDir::new_in(&self.folder)?.keep();
        let session = self.rpc("session/create", json!({ "cwd": workspace })).await?["sessionId"].take();
        let filter = Filter { session: session.as_str().map(str::to_owned), ..Filter::default() };
        let replies = [Reply { hold: true, ..Reply::text("Done.") }, Reply::text("Done.")].into();
        self.model.reset();
        self.model.script(Rule { name: None, when: Filter::default(), replies, repeat: true });

        let text = |index| format!("Task {index}");
        if as_flow {
            let steps = flows::in_a_row(TURNS + 1, |index| json!({ "kind": "prompt", "text": text(index) }));
            let save = json!({ "session": session, "source": { "flow": { "steps": steps } } });
            self.rpc("turnwise/call", json!({ "method": "session.save", "params": save })).await?;
            self.rpc("turnwise/call", json!({ "method": "session.start", "params": { "session": session } })).await?;
        } else {
            for index in 0..=TURNS {
                let content = json!([{ "type": "text", "text": text(index) }]);
                let message =
                    json!({ "requestId": text(index), "sessionId": session, "mode": "queue", "content": content });
                self.rpc("session/prompt", message).await?;
            }
        }
        let requests = |count| timeout(Duration::from_secs(300), self.model.requests(&filter, count));
        let first = requests(1).await?[0].id;
        let start = Instant::now();
        self.model.release(first, None);
        let all = requests(TURNS + 1).await?;
        let took = start.elapsed();
        ensure!(all[TURNS].prompt.contains(&text(TURNS)), "the turns came out of order");
        Ok(took / TURNS as u32)
    }
}
