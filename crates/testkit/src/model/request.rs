//! One view of a model request, whichever wire format it came in.

use std::time::{SystemTime, UNIX_EPOCH};

use axum::http::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Usage;

/// How the user-role texts start that DSH adds to a conversation by itself.
const CONTEXT_OPENINGS: [&str; 4] = ["[model changed", "Current runtime context", "Time sampled", "<system-reminder>"];

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Provider {
    /// Speaks Anthropic Messages.
    DeepseekOfficial,
    /// Speaks OpenAI chat completions.
    Mock,
}

/// Why DSH asks.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Purpose {
    Work,
    Title,
    Compaction,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    /// Counts up in order of arrival.
    pub id: u64,
    /// When it came, in milliseconds since 1970.
    pub at: u64,
    /// The name of the rule, or the mark of the untidy model, that answered.
    pub rule: Option<String>,
    /// What the provider has charged and told the client of. None until the request is answered.
    pub billed: Option<Usage>,
    pub purpose: Purpose,
    pub provider: Provider,
    pub model: String,
    pub effort: Option<String>,
    pub max_tokens: Option<u64>,
    pub session: Option<String>,
    pub system: String,
    /// The user's last words, which stay the same through a turn's tool steps.
    pub prompt: String,
    /// The user's words and the tool results since the model last spoke.
    pub latest: String,
    pub messages: Vec<Message>,
    /// The names of the tools on offer.
    pub tools: Vec<String>,
    /// Not kept for an untidy model, whose long runs would fill the memory.
    #[serde(skip)]
    pub body: Value,
}

/// One block of the conversation.
#[derive(Clone, Serialize)]
pub struct Message {
    /// `user`, `context` (DSH's own words in the user's role), `image`, `assistant`, `call` or `result`.
    pub role: &'static str,
    pub text: String,
}

impl Request {
    pub(super) fn read(provider: Provider, headers: &HeaderMap, body: Value) -> Self {
        let (system, rest): (Vec<_>, Vec<_>) = items(&body["messages"])
            .partition(|message| matches!(message["role"].as_str(), Some("system" | "developer")));
        let system = [&body["system"]].into_iter().chain(system.iter().map(|message| &message["content"]));
        let system: String = system.map(text).collect();
        let messages: Vec<_> = rest.into_iter().flat_map(blocks).collect();
        let mut stretches = messages.rsplit(|message| matches!(message.role, "assistant" | "call"));
        let either = |first: &Value, second: &Value| first.as_str().or(second.as_str()).map(String::from);
        let session = headers.get("x-deepseek-harness-session-id").and_then(|id| id.to_str().ok());
        Self {
            id: 0,
            at: SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64),
            rule: None,
            billed: None,
            purpose: purpose(&system, &messages),
            provider,
            model: text(&body["model"]),
            effort: either(&body["output_config"]["effort"], &body["reasoning_effort"]),
            max_tokens: body["max_tokens"].as_u64().or(body["max_completion_tokens"].as_u64()),
            session: either(&session.into(), &body["prompt_cache_key"]),
            system,
            prompt: stretches
                .clone()
                .map(|stretch| words(stretch, &["user"]))
                .find(|words| !words.is_empty())
                .unwrap_or_default(),
            latest: words(stretches.next().unwrap_or_default(), &["user", "result"]),
            tools: items(&body["tools"]).filter_map(|tool| either(&tool["name"], &tool["function"]["name"])).collect(),
            messages,
            body,
        }
    }
}

fn purpose(system: &str, messages: &[Message]) -> Purpose {
    if system.starts_with("Create a concise title") {
        Purpose::Title
    } else if messages.last().is_some_and(|message| message.text.starts_with("You are now acting as a compaction")) {
        Purpose::Compaction
    } else {
        Purpose::Work
    }
}

fn blocks(message: &Value) -> Vec<Message> {
    let said = |text: String| {
        let role = match message["role"].as_str() {
            Some("assistant") => "assistant",
            Some("tool") => "result",
            _ if CONTEXT_OPENINGS.iter().any(|opening| text.starts_with(opening)) => "context",
            _ => "user",
        };
        Message { role, text }
    };
    let call = |name, arguments| Message { role: "call", text: format!("{} {arguments}", text(name)) };
    let parts = items(&message["content"]).filter_map(|block| match block["type"].as_str()? {
        "text" => Some(said(text(&block["text"]))),
        "tool_use" => Some(call(&block["name"], block["input"].to_string())),
        "tool_result" => Some(Message { role: "result", text: text(&block["content"]) }),
        "image" | "image_url" => Some(Message { role: "image", text: String::new() }),
        _ => None,
    });
    let calls =
        items(&message["tool_calls"]).map(|it| call(&it["function"]["name"], text(&it["function"]["arguments"])));
    message["content"].as_str().map(|text| said(text.into())).into_iter().chain(parts).chain(calls).collect()
}

fn words(stretch: &[Message], roles: &[&str]) -> String {
    let texts = stretch.iter().filter(|message| roles.contains(&message.role)).map(|message| message.text.as_str());
    texts.collect::<Vec<_>>().join("\n")
}

/// The text of a string or of a list of text blocks.
fn text(content: &Value) -> String {
    content.as_str().into_iter().chain(items(content).filter_map(|block| block["text"].as_str())).collect()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
