//! dsh-flow-queue's nodes, read as leniently as it read them.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use turnwise_flow::{Fault, Json, limits, marker, words};
use turnwise_machine::Millis;

const CONDITIONS: [&str; 7] = ["always", "regex", "contains", "marker", "tool-failed", "last-failed", "judge"];

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub id: String,
    #[serde(flatten)]
    pub body: Body,
    pub title: Option<String>,
    pub x: i32,
    pub y: i32,
    pub created_at: Millis,
}

#[skip_serializing_none]
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Body {
    Prompt {
        text: String,
        attachments: Vec<Json>,
        provider: Option<String>,
        model: Option<String>,
        model_label: Option<String>,
        reasoning_effort: Option<String>,
    },
    Model {
        provider: String,
        model: String,
        model_label: String,
        reasoning_effort: Option<String>,
    },
    Command {
        command: String,
    },
    Checkpoint {
        note: String,
    },
    Branch {
        condition: Condition,
    },
    Loop {
        condition: Condition,
        max_iterations: u32,
    },
    Dispatch {
        text: String,
        targets: Vec<Target>,
        collect: String,
        k: usize,
        timeout_ms: Millis,
    },
    Send {
        text: String,
        target_ref: String,
        attach_changes: bool,
    },
    Wait {
        target_ref: String,
        until: String,
        marker: String,
        timeout_ms: Millis,
    },
    /// A step of a kind that only Turnwise has. It can be moved, connected and removed.
    #[serde(untagged)]
    Other {
        kind: String,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Condition {
    #[serde(rename = "type")]
    pub test: String,
    pub value: String,
    pub negate: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub label: String,
    pub provider: String,
    pub model: String,
    pub reasoning_effort: String,
}

/// A text field; anything else counts as blank.
pub fn text<'a>(json: &'a Json, key: &str) -> &'a str {
    json[key].as_str().unwrap_or_default()
}

pub fn items<'a>(json: &'a Json, key: &str) -> &'a [Json] {
    json[key].as_array().map_or(&[], Vec::as_slice)
}

pub fn filled(text: &str) -> Option<String> {
    (!text.trim().is_empty()).then(|| text.to_owned())
}

pub fn number(json: &Json, key: &str) -> Option<f64> {
    json[key].as_f64().or_else(|| text(json, key).trim().parse().ok()).filter(|n| n.is_finite()).map(f64::round)
}

pub fn is_id(id: &str, longest: usize) -> bool {
    (1..=longest).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_' || c == '-')
}

/// The field's value if it is one of these, and else the first.
pub fn one_of(json: &Json, key: &str, choices: &[&str]) -> String {
    choices.iter().find(|choice| json[key] == **choice).unwrap_or(&choices[0]).to_string()
}

impl Node {
    /// `None` if dsh-flow-queue has no such kind. `place` is the `x` and `y` of a node that has none.
    pub fn read(id: String, json: &Json, place: i32) -> Option<Self> {
        Some(Self::with(id, Body::read(json)?, json, place))
    }

    pub fn with(id: String, body: Body, json: &Json, place: i32) -> Self {
        let [x, y] = ["x", "y"].map(|axis| number(json, axis).map_or(place, |at| at as i32));
        let created_at = number(json, "createdAt").unwrap_or_default() as Millis;
        Self { id, body, title: filled(text(json, "title")), x, y, created_at }
    }
}

impl Body {
    pub fn read(json: &Json) -> Option<Self> {
        let string = |key| text(json, key).to_owned();
        let optional = |key| filled(text(json, key));
        let timeout = |default| number(json, "timeoutMs").filter(|ms| *ms > 0.0).map_or(default, |ms| ms as Millis);
        let condition = || {
            let written = &json["condition"];
            let (test, value) = (one_of(written, "type", &CONDITIONS), text(written, "value").to_owned());
            Condition { test, value, negate: written["negate"] == true }
        };
        Some(match text(json, "kind") {
            "prompt" => Self::Prompt {
                text: string("text"),
                attachments: items(json, "attachments").to_vec(),
                provider: optional("provider"),
                model: optional("model"),
                model_label: optional("modelLabel"),
                reasoning_effort: optional("reasoningEffort"),
            },
            "model" => Self::Model {
                provider: string("provider"),
                model: string("model"),
                model_label: string("modelLabel"),
                reasoning_effort: optional("reasoningEffort"),
            },
            "command" => Self::Command { command: string("command") },
            "checkpoint" => Self::Checkpoint { note: string("note") },
            "branch" => Self::Branch { condition: condition() },
            "loop" => Self::Loop {
                condition: condition(),
                max_iterations: number(json, "maxIterations").map_or(limits::DEFAULT_LOOP_MAX, |n| (n as u32).max(1)),
            },
            "dispatch" => {
                let mut targets: Vec<Target> = items(json, "targets").iter().map(Target::read).collect();
                if targets.is_empty() {
                    targets.push(Target { label: "A".into(), ..Target::read(&Json::Null) });
                }
                let collect = one_of(json, "collect", &["all", "k-of-n", "first"]);
                let most = if collect == "first" { 1 } else { targets.len() };
                let k = (number(json, "k").unwrap_or(1.0) as usize).clamp(1, most);
                Self::Dispatch { text: string("text"), targets, collect, k, timeout_ms: timeout(600_000) }
            }
            "send" => Self::Send {
                text: string("text"),
                target_ref: string("targetRef"),
                attach_changes: json["attachChanges"] == true,
            },
            "wait" => Self::Wait {
                target_ref: string("targetRef"),
                until: one_of(json, "until", &["idle", "marker"]),
                marker: filled(text(json, "marker").trim()).unwrap_or_else(|| marker::REPORT.into()),
                timeout_ms: timeout(900_000),
            },
            _ => return None,
        })
    }

    pub fn ports(&self) -> &'static [&'static str] {
        match self {
            Self::Branch { .. } => &["yes", "no"],
            Self::Loop { .. } => &["again", "exit"],
            Self::Other { kind } if kind == "fail" => &[],
            _ => &["next"],
        }
    }

    pub fn condition(&self) -> Option<&Condition> {
        if let Self::Branch { condition } | Self::Loop { condition, .. } = self { Some(condition) } else { None }
    }
}

impl Target {
    fn read(json: &Json) -> Self {
        let [provider, model, reasoning_effort] =
            ["provider", "model", "reasoningEffort"].map(|key| text(json, key).to_owned());
        Self {
            label: filled(text(json, "label").trim()).unwrap_or_else(|| "model".into()),
            provider,
            model,
            reasoning_effort,
        }
    }
}

pub fn unknown_op(request: &Json) -> Fault {
    Fault::new("invalid-command", words!(interop.no_op, op = text(request, "op")))
}
