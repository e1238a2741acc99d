//! A loopback server that stands in for each chat service, and refuses what that service's documentation rules out.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
    time::{Duration, Instant, SystemTime, UNIX_EPOCH},
};

use axum::{
    Router,
    extract::{Path, Query},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::support::eventually;

/// The part of a channel's URL that lets its holder post.
pub const TOKEN: &str = "t0ken-of-the-channel";
pub const KEY: &str = "SEC-signing-key";

type Fields = HashMap<String, String>;

/// What to do with the next post, in place of taking it.
pub enum Mishap {
    Answer(u16, String),
    RetryAfter(u32),
    Hang,
}

#[derive(Debug, Clone)]
pub struct Posted {
    /// What a person would read.
    pub text: String,
    pub body: Value,
    at: Instant,
}

#[derive(Default)]
pub struct Log {
    pub taken: Vec<Posted>,
    /// The answers to the posts that broke a rule.
    pub refused: Vec<String>,
    /// The `Idempotency-Key` of every post, or a blank.
    pub tries: Vec<String>,
    pub mishaps: VecDeque<Mishap>,
}

pub struct Channels {
    base: String,
    pub log: Arc<Mutex<Log>>,
}

impl Channels {
    pub fn start() -> Self {
        let log = Arc::new(Mutex::new(Log::default()));
        let shared = log.clone();
        let serve = move |Path(format): Path<String>, Query(query): Query<Fields>, headers: HeaderMap, body: String| {
            let response = answer(&mut shared.lock().unwrap(), &format, &query, &headers, &body);
            async {
                match response {
                    Some(response) => response,
                    None => std::future::pending().await,
                }
            }
        };
        let base = crate::server::serve(Router::new().route(&format!("/{{format}}/{TOKEN}"), post(serve)));
        Self { base, log }
    }

    pub fn url(&self, format: &str) -> String {
        format!("{}/{format}/{TOKEN}", self.base)
    }

    pub fn next(&self, mishap: Mishap) {
        self.log.lock().unwrap().mishaps.push_back(mishap);
    }

    pub fn tries(&self) -> Vec<String> {
        self.log.lock().unwrap().tries.clone()
    }

    /// What it has taken so far. Nothing may have broken a rule.
    #[track_caller]
    pub fn taken(&self) -> Vec<Posted> {
        let log = self.log.lock().unwrap();
        assert_eq!(log.refused, [""; 0]);
        log.taken.clone()
    }

    #[track_caller]
    pub fn once_it_has(&self, count: usize) -> Vec<Posted> {
        eventually("a notice", || Some(self.taken()).filter(|taken| taken.len() >= count))
    }
}

/// `None` if it is never to answer.
fn answer(log: &mut Log, format: &str, query: &Fields, headers: &HeaderMap, body: &str) -> Option<Response> {
    let header = |name: &str| headers.get(name).map_or("", |value| value.to_str().unwrap());
    log.tries.push(header("idempotency-key").to_owned());
    let status = |code| StatusCode::from_u16(code).unwrap();
    match log.mishaps.pop_front() {
        Some(Mishap::Answer(code, said)) => return Some((status(code), said).into_response()),
        Some(Mishap::RetryAfter(seconds)) => {
            return Some((status(429), [("retry-after", seconds.to_string())]).into_response());
        }
        Some(Mishap::Hang) => return None,
        None => {}
    }
    let within = |seconds| log.taken.iter().filter(|post| post.at.elapsed() < Duration::from_secs(seconds)).count();
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let text_at = |pointer: &str| json.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    let field = |name: &str| query.get(name).cloned().unwrap_or_default();
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap();
    let is_json = header("content-type").starts_with("application/json");
    let plain = |code: u16, said: &str| (code, said.to_owned());
    let coded = |name: &str, code: i64| (200, json!({ name: code }).to_string());

    let (text, success, rules) = match format {
        "json" => {
            let digest: String = sign(KEY, body).iter().map(|byte| format!("{byte:02x}")).collect();
            let is_signed = header("x-hub-signature-256") == format!("sha256={digest}");
            (text_at("/text"), plain(204, ""), vec![(is_json, plain(415, "")), (is_signed, plain(401, "signature"))])
        }
        "slack" => {
            let text = text_at("/text");
            let rules = vec![
                (is_json && !text.is_empty(), plain(400, "no_text")),
                (text.chars().count() <= 40_000, plain(400, "msg_too_long")),
                (json["mrkdwn"] == false, plain(400, "markup would be read")),
                (within(1) < 1, plain(429, "rate_limited")),
            ];
            (text, plain(200, "ok"), rules)
        }
        "feishu" => {
            let time = text_at("/timestamp");
            let is_fresh = time.parse().is_ok_and(|time| now.as_secs().abs_diff(time) < 3_600);
            let is_signed = text_at("/sign") == BASE64_STANDARD.encode(sign(&format!("{time}\n{KEY}"), ""));
            let rules = vec![
                (is_json && json["msg_type"] == "post" && body.len() <= 20_000, coded("code", 9_499)),
                (is_fresh && is_signed, coded("code", 19_021)),
                (within(1) < 5 && within(60) < 100, coded("code", 11_232)),
            ];
            let parts = ["title", "content/0/0/text"].map(|part| text_at(&format!("/content/post/zh_cn/{part}")));
            (parts.join("\n"), coded("code", 0), rules)
        }
        "dingtalk" => {
            let time = field("timestamp");
            let is_fresh = time.parse().is_ok_and(|time| now.as_millis().abs_diff(time) < 3_600_000);
            let is_signed = field("sign") == BASE64_STANDARD.encode(sign(KEY, &format!("{time}\n{KEY}")));
            let rules = vec![
                (is_json && json["msgtype"] == "text", coded("errcode", 43_004)),
                (is_fresh && is_signed, coded("errcode", 310_000)),
                (body.len() <= 20_000, coded("errcode", 460_101)),
                (within(60) < 20, coded("errcode", 410_100)),
            ];
            (text_at("/text/content"), coded("errcode", 0), rules)
        }
        "wecom" => {
            let text = text_at("/text/content");
            let rules = vec![
                (is_json && json["msgtype"] == "text", coded("errcode", 40_058)),
                (text.len() <= 2_048, coded("errcode", 45_002)),
                (within(60) < 20, coded("errcode", 45_009)),
            ];
            (text, coded("errcode", 0), rules)
        }
        _ => {
            let rules = vec![
                (header("authorization") == format!("Bearer {KEY}"), plain(403, "forbidden")),
                (body.len() < 4_096 && field("title").len() <= 1_024, plain(413, "it would be an attachment")),
                (within(300) < 60, plain(429, "limit reached")),
            ];
            (format!("{}\n{body}", field("title")), plain(200, r#"{"event":"message"}"#), rules)
        }
    };
    let (code, said) = match rules.into_iter().find(|(is_kept, _)| !is_kept) {
        Some((_, refusal)) => {
            log.refused.push(format!("{format}: {refusal:?}"));
            refusal
        }
        None => {
            log.taken.push(Posted { text, body: json, at: Instant::now() });
            success
        }
    };
    Some((status(code), said).into_response())
}

fn sign(key: &str, text: &str) -> Vec<u8> {
    Hmac::<sha2::Sha256>::new_from_slice(key.as_bytes()).unwrap().chain_update(text).finalize().into_bytes().to_vec()
}
