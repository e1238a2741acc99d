//! How providers fail. The statuses are those of each provider's page on errors, and the messages are shortened.

use serde_json::{Value, json};

use super::habit::Dice;
use crate::model::{Provider, Reply};

#[derive(Clone, Copy)]
enum Shape {
    /// With the error's type.
    Anthropic(&'static str),
    /// With the error's type and code. DeepSeek's own API has this shape too.
    OpenAi(&'static str, Option<&'static str>),
    /// Its code is the status.
    OpenRouter,
}

#[derive(Clone, Copy)]
pub struct Error {
    status: u16,
    shape: Shape,
    pub message: &'static str,
}

const fn deepseek(status: u16, message: &'static str) -> Error {
    Error { status, shape: Shape::OpenAi("unknown_error", None), message }
}

const fn anthropic(status: u16, kind: &'static str, message: &'static str) -> Error {
    Error { status, shape: Shape::Anthropic(kind), message }
}

const fn openai(status: u16, kind: &'static str, code: Option<&'static str>, message: &'static str) -> Error {
    Error { status, shape: Shape::OpenAi(kind, code), message }
}

const fn openrouter(status: u16, message: &'static str) -> Error {
    Error { status, shape: Shape::OpenRouter, message }
}

const OVERLOADED: Error = anthropic(529, "overloaded_error", "Overloaded");
const NO_BALANCE: Error = openai(402, "unknown_error", Some("invalid_request_error"), "Insufficient Balance");
const MODEL_DOWN: Error = openrouter(502, "Provider returned error");

/// DeepSeek's adapter speaks Anthropic's protocol, so it meets the errors of both.
const DEEPSEEK_PASSING: &[Error] = &[
    deepseek(429, "Rate Limit Reached"),
    deepseek(500, "Server Error"),
    deepseek(503, "Server Overloaded"),
    anthropic(429, "rate_limit_error", "Rate limit hit"),
    anthropic(500, "api_error", "Internal error"),
    OVERLOADED,
];

const DEEPSEEK_LASTING: &[Error] = &[
    deepseek(400, "Invalid Format"),
    deepseek(401, "Authentication Fails"),
    NO_BALANCE,
    deepseek(422, "Invalid Parameters"),
    anthropic(402, "billing_error", "Billing problem"),
    anthropic(403, "permission_error", "No permission for this resource"),
    anthropic(404, "not_found_error", "Resource not found"),
    anthropic(413, "request_too_large", "Request exceeds the maximum size"),
];

const PI_AI_PASSING: &[Error] = &[
    openai(429, "rate_limit_error", Some("slow_down"), "Rate limit reached for requests"),
    openai(500, "server_error", None, "The server had an error"),
    openai(503, "service_unavailable_error", Some("server_is_overloaded"), "The engine is currently overloaded"),
    openrouter(408, "Request timed out"),
    openrouter(429, "Rate limited"),
    openrouter(503, "No available model provider"),
    MODEL_DOWN,
];

const PI_AI_LASTING: &[Error] = &[
    openai(401, "invalid_request_error", Some("invalid_api_key"), "Incorrect API key provided"),
    openai(
        403,
        "request_forbidden",
        Some("unsupported_country_region_territory"),
        "Country, region, or territory not supported",
    ),
    openai(404, "invalid_request_error", Some("model_not_found"), "The model does not exist"),
    openai(429, "insufficient_quota", Some("insufficient_quota"), "You exceeded your current quota"),
    openrouter(400, "Bad Request"),
    openrouter(402, "Insufficient credits"),
    openrouter(404, "No endpoints found"),
    NO_BALANCE,
    deepseek(422, "Invalid Parameters"),
];

impl Error {
    pub fn passing(provider: Provider, dice: &mut Dice) -> Self {
        dice.pick(match provider {
            Provider::DeepseekOfficial => DEEPSEEK_PASSING,
            Provider::Mock => PI_AI_PASSING,
        })
    }

    pub fn lasting(provider: Provider, dice: &mut Dice) -> Self {
        dice.pick(match provider {
            Provider::DeepseekOfficial => DEEPSEEK_LASTING,
            Provider::Mock => PI_AI_LASTING,
        })
    }

    pub fn full_context(provider: Provider) -> Self {
        const MESSAGE: &str = "This model's maximum context length is 131072 tokens";
        match provider {
            Provider::DeepseekOfficial => openai(400, "invalid_request_error", None, MESSAGE),
            Provider::Mock => openai(400, "invalid_request_error", Some("context_length_exceeded"), MESSAGE),
        }
    }

    /// The error that comes inside a stream, when the status has already said 200.
    pub fn in_stream(provider: Provider) -> Value {
        match provider {
            Provider::DeepseekOfficial => OVERLOADED.body(),
            Provider::Mock => MODEL_DOWN.body(),
        }
    }

    pub fn reply(self) -> Reply {
        let states_reset = self.status == 429 && !matches!(self.shape, Shape::OpenAi(..));
        Reply {
            status: Some(self.status),
            body: Some(self.body()),
            retry_after: states_reset.then_some(1),
            ..Reply::default()
        }
    }

    fn body(self) -> Value {
        let Self { status, shape, message } = self;
        match shape {
            Shape::Anthropic(kind) => json!({"type": "error", "error": {"type": kind, "message": message}}),
            Shape::OpenAi(kind, code) => {
                json!({"error": {"message": message, "type": kind, "param": null, "code": code}})
            }
            Shape::OpenRouter => json!({"error": {"code": status, "message": message}}),
        }
    }
}
