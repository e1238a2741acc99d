//! Review gates: what the reviewer is told, and the verdict that it must end with.

use serde::{Deserialize, Serialize};

use crate::{Fault, Json, Words, reply, template, words};

const MARKER: &str = "REVIEW_VERDICT";

macro_rules! demand {
    () => {
        "End your reply with one line, and write nothing after it. To pass the work:\n\
         REVIEW_VERDICT: {\"ok\": true}\n\
         To send it back:\n\
         REVIEW_VERDICT: {\"ok\": false, \"issues\": [{\"file\": \"path\", \"location\": \"line\", \"message\": \"what is wrong\"}]}"
    };
}

/// Asks for the verdict line. Add it to a persona that does not.
pub const DEMAND: &str = demand!();
pub const PERSONA: &str = concat!(
    "You are an independent reviewer. Check the work against its task by reading the real files, and change nothing. \
     Report only faults that you have confirmed.\n\n",
    demand!()
);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Verdict {
    pub ok: bool,
    pub issues: Vec<Issue>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    pub file: String,
    pub location: String,
    pub message: String,
}

impl Issue {
    fn read(written: &Json) -> Option<Self> {
        let field = |name: &str| written.get(name).filter(|value| !value.is_null()).map(template::print);
        let text = |name: &str| field(name).unwrap_or_default().into_owned();
        let message = written.as_str().map_or_else(|| text("message"), str::to_owned);
        let issue = Self { file: text("file"), location: text("location"), message };
        (!issue.line().is_empty()).then_some(issue)
    }

    fn line(&self) -> String {
        let colon = if self.file.is_empty() || self.location.is_empty() { "" } else { ":" };
        format!("{}{colon}{} {}", self.file, self.location, self.message).trim().to_owned()
    }
}

impl Verdict {
    pub fn fault(&self) -> Option<Fault> {
        if self.ok {
            return None;
        }
        let issues: Vec<String> = self.issues.iter().map(Issue::line).collect();
        let why = if issues.is_empty() { words!(replies.no_issue, marker = MARKER) } else { Words::clauses(issues) };
        Some(Fault::new("review-failed", words!(replies.review_failed, why)))
    }
}

/// The message for a reviewer whose reply had no verdict.
pub fn ask_again() -> String {
    format!("Your reply did not end with a verdict that can be read. Give it again. {DEMAND}")
}

/// The verdict of an answer and the remarks after it. A remark that gives none leaves it standing.
pub fn read_latest(replies: &[&str]) -> Result<Verdict, Fault> {
    let latest = replies.iter().rfind(|reply| reply.contains(MARKER)).or(replies.last());
    read(&reply::without_any_reasoning(latest.unwrap_or(&"")))
}

/// A reply without its verdict, which is not to be taken for its data.
pub fn before_verdict(reply: &str) -> &str {
    reply.rsplit_once(MARKER).map_or(reply, |(before, _)| before)
}

/// The verdict that ends a reply. Anything else, such as a verdict with more text after it, is no verdict.
pub fn read(reply: &str) -> Result<Verdict, Fault> {
    // An issue may quote the marker, so the last one need not be where the verdict starts.
    const QUOTES: usize = 64;
    let verdict = reply.rmatch_indices(MARKER).take(QUOTES).find_map(|(at, _)| closing(&reply[at + MARKER.len()..]));
    verdict.ok_or_else(|| {
        let reply = reply.trim_end();
        let tail = &reply[reply.char_indices().nth_back(199).map_or(0, |(at, _)| at)..];
        let why = words!(replies.no_verdict, marker = MARKER, tail);
        Fault::new("no-verdict", words!(replies.review_failed, why))
    })
}

fn closing(after_marker: &str) -> Option<Verdict> {
    let markup = |c: char| c.is_whitespace() || c == '`' || c == '*';
    let text = after_marker.trim_start_matches(markup).strip_prefix([':', '：'])?.trim_matches(markup);
    let written: Json = serde_json::from_str(text.strip_prefix("json").unwrap_or(text)).ok()?;
    let issues = written["issues"].as_array().into_iter().flatten().filter_map(Issue::read).collect();
    Some(Verdict { ok: written["ok"].as_bool()?, issues })
}
