//! A run and its letters, on two engines that each have a DSH.

use std::{
    io::{BufRead, BufReader, Write},
    process::ChildStdin,
    sync::{
        Arc, Mutex,
        mpsc::{Receiver, channel},
    },
    thread,
    time::Duration,
};

use serde_json::{Value, json};

use crate::support::{Place, Started, eventually};

/// An engine whose DSH is played by the test. Every session exists, and operations wait for the test's answer.
struct Host {
    _engine: Started,
    input: Arc<Mutex<ChildStdin>>,
    replies: Receiver<Value>,
    operations: Receiver<Value>,
}

fn send(input: &Mutex<ChildStdin>, message: Value) {
    // The engine may be gone by the end of the test.
    let _ = writeln!(input.lock().unwrap(), "{message}");
}

impl Host {
    fn start(place: &Place) -> Self {
        let mut engine = place.serve();
        let child = engine.0.as_mut().unwrap();
        let input = Arc::new(Mutex::new(child.stdin.take().unwrap()));
        let output = BufReader::new(child.stdout.take().unwrap());
        let (reply, replies) = channel();
        let (operation, operations) = channel();
        let answers = input.clone();
        thread::spawn(move || {
            for message in output.lines().map_while(|line| serde_json::from_str::<Value>(&line.ok()?).ok()) {
                let result = match message["method"].as_str() {
                    Some("sessions.describe") => json!([{ "id": message["params"]["ids"][0] }]),
                    Some("defaults.get") => json!({}),
                    method => {
                        let _ = match method {
                            None => reply.send(message),
                            Some("operate") => operation.send(message),
                            Some(_) => Ok(()),
                        };
                        continue;
                    }
                };
                send(&answers, json!({ "id": message["id"], "result": result }));
            }
        });
        let host = Self { _engine: engine, input, replies, operations };
        host.ask("host.hello", json!({ "profile": "web" }));
        host
    }

    fn ask(&self, method: &str, params: Value) -> Value {
        send(&self.input, json!({ "id": 1, "method": method, "params": params }));
        let reply = self.replies.recv_timeout(Duration::from_secs(60)).unwrap();
        reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    fn next_operation(&self, kind: &str) -> Value {
        let request = self.operations.recv_timeout(Duration::from_secs(60)).unwrap();
        assert_eq!(request["params"]["operation"]["type"], kind);
        request
    }

    fn answer(&self, request: &Value, outcome: Value) {
        send(&self.input, json!({ "id": request["id"], "result": outcome }));
    }
}

#[test]
fn a_run_that_is_resumed_elsewhere_goes_on_where_its_letter_is() {
    let place = Place::new("");
    let (courier, other) = (Host::start(&place), Host::start(&place));
    let flow = json!({ "steps": [{ "kind": "send", "to": "w", "text": "Review" }, { "kind": "wait", "for": "w" }] });
    let started = courier.ask("run.start", json!({ "target": { "source": { "flow": flow } }, "inputs": [{}] }));
    let run = json!({ "id": started[0]["id"] });
    let delivery = courier.next_operation("deliver");
    eventually("the wait", || (courier.ask("run.data", run.clone())["run"]["state"] == "waiting").then_some(()));
    courier.ask("run.pause", run.clone());
    courier.ask("run.wait", run.clone());

    other.ask("run.resume", run.clone());
    let letter = &delivery["params"]["operation"]["letters"][0]["id"];
    courier.answer(&delivery, json!({ "type": "delivered", "letters": [letter], "failure": null }));
    let reply = json!({ "type": "reply", "text": "Fine", "callsTools": false, "cut": false });
    let history = json!({ "type": "history", "idle": true, "turns": [{ "end": "completed", "entries": [reply] }] });
    courier.answer(&courier.next_operation("history"), history);
    assert_eq!(other.ask("run.wait", run)["output"]["text"], "Fine");
}
