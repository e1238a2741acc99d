//! A scripted reply, and its form on each provider's wire.

use std::{collections::BTreeMap, io};

use axum::{
    Json,
    body::Body,
    http::{StatusCode, header},
    response::{AppendHeaders, IntoResponse, Response},
};
use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Provider;

const UNSCRIPTED: &str = "I am a scripted model: I give this answer to everything.";

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Reply {
    /// With no text, reasoning or tool call, the model says that it is scripted.
    pub text: Option<String>,
    /// Thinking that the provider sends apart from the text.
    pub reasoning: Option<String>,
    pub tools: Vec<ToolCall>,
    /// Refuse with this HTTP status, and `body` or else `text` as the message.
    pub status: Option<u16>,
    /// The provider's JSON for an error. Without `status`, it comes in the stream, in place of its end.
    pub body: Option<Value>,
    pub headers: BTreeMap<String, String>,
    /// Seconds, sent with `status`.
    pub retry_after: Option<u32>,
    /// Drop the connection before the stream's end.
    pub cut: bool,
    /// End as if the output limit had been reached. The last tool call then lacks half of its arguments.
    pub max_tokens: bool,
    /// A stream that breaks off reports usage only if this is set.
    pub usage: Option<Usage>,
    /// Send nothing until released.
    pub hold: bool,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolCall {
    pub name: String,
    #[serde(default)]
    pub args: serde_json::Map<String, Value>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Usage {
    pub input: u64,
    pub output: u64,
    pub cache_read: u64,
}

impl Usage {
    const NOTHING: Self = Self { input: 0, output: 0, cache_read: 0 };
}

impl Default for Usage {
    fn default() -> Self {
        Self { input: 10, output: 5, cache_read: 0 }
    }
}

/// The events that carry a reply's content, and those that end it.
type Events = (Vec<String>, Vec<String>);

impl Reply {
    pub fn text(text: &str) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    /// What the provider charges for this reply, and tells the client of.
    pub(super) fn billed(&self) -> Usage {
        match self.usage {
            _ if self.status.is_some() => Usage::NOTHING,
            Some(usage) => usage,
            None if self.breaks_off() => Usage::NOTHING,
            None => Usage::default(),
        }
    }

    pub(super) fn breaks_off(&self) -> bool {
        self.cut || self.body.is_some()
    }

    pub(super) fn render(&self, provider: Provider, id: u64) -> Response {
        let headers = AppendHeaders(self.headers.clone());
        if let Some(status) = self.status {
            let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
            let message = self.text.as_deref().unwrap_or("Scripted failure");
            let body = self.body.clone().unwrap_or_else(|| json!({"type": "error", "error": {"message": message}}));
            let wait = AppendHeaders(self.retry_after.map(|seconds| (header::RETRY_AFTER, seconds)));
            return (status, wait, headers, Json(body)).into_response();
        }
        let (content, ending) = match provider {
            Provider::DeepseekOfficial => self.anthropic_events(id),
            Provider::Mock => self.openai_events(id),
        };
        let body = if self.cut {
            let failure = stream::once(async {
                // Lets the server flush the content first.
                tokio::task::yield_now().await;
                Err(io::Error::other("scripted cut"))
            });
            Body::from_stream(stream::iter([Ok(content.concat())]).chain(failure))
        } else {
            Body::from(content.concat() + &ending.concat())
        };
        ([(header::CONTENT_TYPE, "text/event-stream")], headers, body).into_response()
    }

    fn words(&self) -> Option<&str> {
        let unscripted = self.tools.is_empty() && self.reasoning.is_none();
        self.text.as_deref().or(unscripted.then_some(UNSCRIPTED)).filter(|text| !text.is_empty())
    }

    /// Each tool call as its index, id, name and JSON arguments.
    fn calls(&self, id: u64) -> impl Iterator<Item = (usize, String, &str, String)> {
        self.tools.iter().enumerate().map(move |(index, call)| {
            let mut args = json!(call.args).to_string();
            if self.max_tokens && index + 1 == self.tools.len() {
                args.truncate(args.floor_char_boundary(args.len() / 2));
            }
            (index, format!("call_{id}_{index}"), call.name.as_str(), args)
        })
    }

    fn stop_reason<'a>(&self, [ended, called, limited]: [&'a str; 3]) -> &'a str {
        match (self.max_tokens, self.tools.is_empty()) {
            (true, _) => limited,
            (false, true) => ended,
            (false, false) => called,
        }
    }

    fn anthropic_events(&self, id: u64) -> Events {
        let event = |name: &str, mut data: Value| {
            data["type"] = name.into();
            format!("event: {name}\ndata: {data}\n\n")
        };
        let Usage { input, output, cache_read } = self.billed();
        let usage = json!({"input_tokens": input, "output_tokens": output, "cache_read_input_tokens": cache_read});
        let reasoning = self.reasoning.as_ref().map(|text| {
            (json!({"type": "thinking", "thinking": ""}), json!({"type": "thinking_delta", "thinking": text}))
        });
        let text =
            self.words().map(|text| (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text})));
        let calls = self.calls(id).map(|(_, id, name, args)| {
            (
                json!({"type": "tool_use", "id": id, "name": name, "input": {}}),
                json!({"type": "input_json_delta", "partial_json": args}),
            )
        });
        let message = json!({"id": format!("msg_{id}"), "role": "assistant", "content": [], "usage": usage});
        let mut content = vec![event("message_start", json!({"message": message}))];
        for (index, (block, delta)) in reasoning.into_iter().chain(text).chain(calls).enumerate() {
            content.push(event("content_block_start", json!({"index": index, "content_block": block})));
            content.push(event("content_block_delta", json!({"index": index, "delta": delta})));
            content.push(event("content_block_stop", json!({"index": index})));
        }
        if let Some(error) = &self.body {
            return (content, vec![event("error", error.clone())]);
        }
        let stop = json!({"stop_reason": self.stop_reason(["end_turn", "tool_use", "max_tokens"])});
        (
            content,
            vec![event("message_delta", json!({"delta": stop, "usage": usage})), event("message_stop", json!({}))],
        )
    }

    fn openai_events(&self, id: u64) -> Events {
        let event = |choice: Value, usage: Value| {
            format!("data: {}\n\n", json!({"id": format!("chat_{id}"), "choices": [choice], "usage": usage}))
        };
        let reasoning = self.reasoning.as_ref().map(|text| json!({"reasoning_content": text}));
        let text = self.words().map(|text| json!({"content": text}));
        let calls = self.calls(id).map(|(index, id, name, args)| {
            let function = json!({"name": name, "arguments": args});
            json!({"tool_calls": [{"index": index, "id": id, "type": "function", "function": function}]})
        });
        let deltas = reasoning.into_iter().chain(text).chain(calls);
        let mut content: Vec<_> = deltas.map(|delta| event(json!({"index": 0, "delta": delta}), Value::Null)).collect();
        let Usage { input, output, cache_read } = self.billed();
        let usage = json!({
            "prompt_tokens": input + cache_read,
            "completion_tokens": output,
            "prompt_tokens_details": {"cached_tokens": cache_read},
        });
        if self.breaks_off() {
            content.push(event(json!({"index": 0, "delta": {}}), usage));
            return (content, self.body.iter().map(|error| format!("data: {error}\n\n")).collect());
        }
        let stop =
            json!({"index": 0, "delta": {}, "finish_reason": self.stop_reason(["stop", "tool_calls", "length"])});
        (content, vec![event(stop, usage), "data: [DONE]\n\n".into()])
    }
}
