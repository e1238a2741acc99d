use std::{
    collections::{HashMap, HashSet},
    thread,
    time::Duration,
};

use serde_json::json;

use super::*;
use crate::support::number_in_environment;

#[test]
fn a_delivery_needs_the_secret_and_is_data_within_limits() {
    let place = place("on: { webhook: { secret: HOOK } }\nsteps: [{ kind: transform, expr: trigger }]");
    place.run("enable job").ok();
    let daemon = Daemon::start(&place);
    let trigger_of = |(status, answer): (u16, Value)| {
        assert_eq!(status, 202, "{answer}");
        let show = format!("show {} --json", answer["run"].as_str().unwrap());
        eventually("its end", || Some(place.run(&show).lines().pop()?["output"].take()).filter(Value::is_object))
    };
    // What `openssl dgst -sha256 -hmac` gives for this secret and `Hello, World!`.
    let signed = "X-Hub-Signature-256: sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    let trigger = trigger_of(daemon.post(&[signed, "X-GitHub-Event: ping"], "Hello, World!"));
    assert_eq!((&trigger["kind"], &trigger["body"]), (&json!("webhook"), &json!("Hello, World!")));
    assert_eq!(trigger["headers"], json!({ "host": "test", "content-length": "13", "x-github-event": "ping" }));
    let trigger = trigger_of(daemon.post(&[BEARER, JSON], "\u{FEFF}{\"a\": \"{secret.HOOK} {{ 1 + 1 }}\"}"));
    assert_eq!(trigger["body"], json!({ "a": "{secret.HOOK} {{ 1 + 1 }}" }));
    assert!(!trigger.to_string().contains("Everybody"));

    let large = vec![b'x'; (5 << 20) + 1];
    let chunked = [format!("{:x}\r\n", large.len()).as_bytes(), &large, b"\r\n0\r\n\r\n"].concat();
    let deep = "[".repeat(100) + &"]".repeat(100);
    for (status, headers, body) in [
        (401, &[][..], &b""[..]),
        (401, &["Authorization: Bearer "], b""),
        (401, &["Authorization: Bearer It's a Secret"], b""),
        (401, &[signed], b"Hello, World?"),
        (400, &[BEARER, JSON], b"{"),
        (400, &[BEARER], b"\xff"),
        (413, &[BEARER, JSON], deep.as_bytes()),
        (413, &[BEARER], &large),
        (413, &[BEARER, "Transfer-Encoding: chunked"], &chunked),
    ] {
        assert_eq!(daemon.post(headers, body).0, status, "{headers:?}");
    }
    assert_eq!(post(&daemon.address, "other", &[BEARER], b"").unwrap().0, 404);
    assert_eq!(outcomes(&place), ["done", "done"]);

    for key in ["Idempotency-Key: 1", "X-GitHub-Delivery: 2"] {
        assert_eq!(daemon.post(&[BEARER, key], ""), daemon.post(&[BEARER, key], ""));
    }
    assert_eq!(firings(&place).len(), 4);
}

#[test]
fn an_empty_secret_opens_nothing() {
    let mut place = armed("webhook: { secret: HOOK }", "true");
    place.env.push(("TURNWISE_SECRET_HOOK", String::new()));
    let (status, answer) = Daemon::start(&place).post(&["Authorization: Bearer "], "");
    assert_eq!((status, &answer["error"]["code"]), (503, &json!("missing-secret")));
}

/// Three deliveries, the later two while the first one's run works.
fn overlapping(overlap: &str, meanwhile: [&str; 3], in_the_end: [&str; 3]) -> String {
    let place = armed(&format!("webhook: {{ secret: HOOK }}, {overlap}"), GATED);
    let daemon = Daemon::start(&place);
    daemon.deliver("1");
    place.written("started");
    for body in ["2", "3"] {
        assert_eq!(daemon.post(&[BEARER], body).0, if overlap.contains("skip") { 200 } else { 202 });
    }
    await_outcomes(&place, &meanwhile);
    place.write("go", "");
    await_outcomes(&place, &in_the_end);
    place.read("started")
}

#[test]
fn each_overlap_does_what_it_says() {
    assert_eq!(overlapping("", ["running", "queued", "queued"], ["done"; 3]), "1\n2\n3\n");
    assert_eq!(overlapping("overlap: skip", ["running", "overlap", "overlap"], ["done", "overlap", "overlap"]), "1\n");
    assert_eq!(overlapping("overlap: allow", ["running"; 3], ["done"; 3]).len(), 6);
    let replaced = overlapping("overlap: replace", ["stopped", "stopped", "running"], ["stopped", "stopped", "done"]);
    assert!(replaced.ends_with("3\n"));
}

#[test]
fn queued_runs_outlast_a_kill_and_are_paused_by_disable() {
    let place = armed("webhook: { secret: HOOK }", GATED);
    let daemon = Daemon::start(&place);
    let runs = ["1", "2", "3", "4"].map(|body| daemon.deliver(body));
    place.written("started");
    drop(daemon);
    place.run(&format!("stop {}", runs[2])).ok();
    let _daemon = Daemon::start(&place);
    await_outcomes(&place, &["paused", "running", "stopped", "queued"]);
    place.run("disable job").ok();
    place.write("go", "");
    await_outcomes(&place, &["paused", "done", "stopped", "paused"]);
    place.run(&format!("resume {}", runs[3])).ok();
    assert_eq!(place.read("started"), "1\n2\n4\n");
}

/// One of several senders. Those with keys send a delivery again until it is acknowledged.
struct Sender {
    name: usize,
    sent: usize,
    /// By body, the run that was named.
    acknowledged: HashMap<String, String>,
}

impl Sender {
    fn send_until_cut_off(&mut self, address: &str) {
        let has_keys = self.name > 0;
        loop {
            let body = format!("{}-{}", self.name, self.sent);
            let key = if has_keys { format!("Idempotency-Key: {body}") } else { "Accept: */*".into() };
            let answer = post(address, "job", &[BEARER, &key], body.as_bytes());
            self.sent += usize::from(answer.is_ok() || !has_keys);
            let Ok((status, answer)) = answer else { return };
            assert_eq!(status, 202, "{answer}");
            self.acknowledged.insert(body, answer["run"].as_str().unwrap().to_owned());
        }
    }
}

#[test]
fn kills_during_deliveries_lose_and_double_nothing() {
    let kills = number_in_environment("KILLS", 6);
    let mut rng = fastrand::Rng::with_seed(number_in_environment("SEED", 1));
    let place = armed("webhook: { secret: HOOK }, overlap: allow", "echo {trigger.body} >> log");
    let mut senders: Vec<_> = (0..3).map(|name| Sender { name, sent: 0, acknowledged: HashMap::new() }).collect();
    for _ in 0..kills {
        let daemon = Daemon::start(&place);
        // So that the kill falls among deliveries, however slow the start is.
        daemon.post(&[BEARER, "Idempotency-Key: ready"], "ready");
        let Daemon { process, address } = daemon;
        thread::scope(|scope| {
            for sender in &mut senders {
                scope.spawn(|| sender.send_until_cut_off(&address));
            }
            thread::sleep(Duration::from_micros(rng.u64(..100_000)));
            drop(process);
        });
    }

    let _daemon = Daemon::start(&place);
    let store = place.store();
    let mut query =
        store.prepare("SELECT trigger_value ->> 'body', id, state FROM runs JOIN run_data ON run = seq").unwrap();
    let runs = eventually("the end of every run", || {
        let rows = query.query_map([], |row| Ok([row.get(0)?, row.get(1)?, row.get(2)?])).unwrap();
        let runs: Vec<[String; 3]> = rows.map(Result::unwrap).collect();
        runs.iter().all(|[_, _, state]| state == "done" || state == "paused").then_some(runs)
    });
    let by_body: HashMap<_, _> = runs.iter().map(|[body, id, _]| (body, id)).collect();
    assert_eq!(by_body.len(), runs.len(), "a delivery has started two runs");
    let acknowledged: Vec<_> = senders.iter().flat_map(|sender| &sender.acknowledged).collect();
    for (body, run) in &acknowledged {
        assert_eq!(by_body.get(body), Some(run), "{body}");
    }
    let log = place.read("log");
    let ran: HashSet<&str> = log.lines().collect();
    assert_eq!(ran.len(), log.lines().count(), "a command has run twice");
    let done: Vec<_> = runs.iter().filter(|[_, _, state]| state == "done").collect();
    assert!(done.iter().all(|[body, ..]| ran.contains(body.as_str())));
    assert!(firings(&place).len() <= 1000);
    println!("{kills} kills: {} acknowledged, {} runs, {} done", acknowledged.len(), runs.len(), done.len());
}
