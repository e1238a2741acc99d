//! An engine whose DSH is played by the test.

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

use crate::support::{Place, Started};

/// Every session exists, and operations, cancels and transcripts wait for the test's answer.
pub struct Host {
    _engine: Started,
    input: Arc<Mutex<ChildStdin>>,
    defaults: Arc<Mutex<Value>>,
    replies: Receiver<Value>,
    operations: Receiver<Value>,
}

fn send(input: &Mutex<ChildStdin>, message: Value) {
    // The engine may be gone by the end of the test.
    let _ = writeln!(input.lock().unwrap(), "{message}");
}

impl Host {
    pub fn start(place: &Place) -> Self {
        Self::answering(place, |_, _| None)
    }

    /// It answers at once where `answer` gives a result for a method and its parameters.
    pub fn answering(place: &Place, answer: impl Fn(&str, &Value) -> Option<Value> + Send + 'static) -> Self {
        let defaults = Arc::new(Mutex::new(json!({})));
        let given_defaults = defaults.clone();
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
                    Some("defaults.get") => given_defaults.lock().unwrap().clone(),
                    Some(method) if let Some(result) = answer(method, &message["params"]) => result,
                    method => {
                        let _ = match method {
                            None => reply.send(message),
                            Some("operate" | "cancel" | "sessions.transcript") => operation.send(message),
                            Some(_) => Ok(()),
                        };
                        continue;
                    }
                };
                send(&answers, json!({ "id": message["id"], "result": result }));
            }
        });
        let host = Self { _engine: engine, input, defaults, replies, operations };
        place.write(".dsh/profiles/web/node_modules/dsh-turnwise/package.json", "{}");
        host.ask(
            "host.hello",
            json!({ "profile": "web", "dshHome": place.path(".dsh"), "profileDir": place.path(".dsh/profiles/web") }),
        );
        host
    }

    pub fn ask(&self, method: &str, params: Value) -> Value {
        let reply = self.reply_to(method, params);
        reply.get("result").unwrap_or_else(|| panic!("{reply}")).clone()
    }

    /// The whole reply, with its `result` or its `error`.
    pub fn reply_to(&self, method: &str, params: Value) -> Value {
        send(&self.input, json!({ "id": 1, "method": method, "params": params }));
        self.replies.recv_timeout(Duration::from_secs(60)).unwrap()
    }

    /// The folder and the policy of a run with no session.
    pub fn set_defaults(&self, defaults: Value) {
        *self.defaults.lock().unwrap() = defaults;
    }

    pub fn tell(&self, notice: Value) {
        send(&self.input, json!({ "method": "host.notice", "params": { "notice": notice } }));
    }

    /// The next request of this method. Those of other methods before it are passed over.
    pub fn next(&self, method: &str) -> Value {
        let mut requests = std::iter::repeat_with(|| self.operations.recv_timeout(Duration::from_secs(60)).unwrap());
        requests.find(|request| request["method"] == method).unwrap()
    }

    pub fn next_operation(&self, kind: &str) -> Value {
        let request = self.next("operate");
        assert_eq!(request["params"]["operation"]["type"], kind);
        request
    }

    pub fn answer(&self, request: &Value, outcome: Value) {
        send(&self.input, json!({ "id": request["id"], "result": outcome }));
    }
}

/// The outcome of work that ended with this reply.
pub fn worked(text: &str) -> Value {
    let reply = json!({ "type": "reply", "text": text, "callsTools": false, "cut": false });
    json!({ "type": "worked", "end": "completed", "logged": true, "turns": [{ "end": "completed", "entries": [reply] }] })
}
