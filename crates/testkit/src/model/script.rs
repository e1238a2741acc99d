//! Which reply a request gets.

use std::collections::VecDeque;

use serde::Deserialize;

use super::{Purpose, Reply, Request};

/// Matches a request when every field that is set does. Texts match as substrings.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Filter {
    pub prompt: Option<String>,
    pub latest: Option<String>,
    pub anywhere: Option<String>,
    pub system: Option<String>,
    pub model: Option<String>,
    pub session: Option<String>,
    /// Only requests that the rule of this name answered.
    pub rule: Option<String>,
    /// Only requests with a greater id.
    pub after: u64,
    pub purpose: Option<Purpose>,
    /// Requests for a session's title match only with this, or with that `purpose`.
    pub with_titles: bool,
}

impl Filter {
    pub(super) fn matches(&self, request: &Request) -> bool {
        let within = |part: &Option<String>, text: &str| part.as_ref().is_none_or(|part| text.contains(part));
        let equals = |wanted: &Option<String>, actual: Option<&String>| wanted.is_none() || wanted.as_ref() == actual;
        let has_purpose = match self.purpose {
            Some(purpose) => purpose == request.purpose,
            None => self.with_titles || request.purpose != Purpose::Title,
        };
        request.id > self.after
            && has_purpose
            && equals(&self.model, Some(&request.model))
            && equals(&self.session, request.session.as_ref())
            && equals(&self.rule, request.rule.as_ref())
            && within(&self.prompt, &request.prompt)
            && within(&self.latest, &request.latest)
            && within(&self.system, &request.system)
            && (within(&self.anywhere, &request.system)
                || request.messages.iter().any(|message| within(&self.anywhere, &message.text)))
    }
}

/// Gives its replies to matching requests, one each and in order, and then stops matching.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub name: Option<String>,
    pub when: Filter,
    pub replies: VecDeque<Reply>,
    /// Keep giving the last reply instead of stopping.
    pub repeat: bool,
}

pub(super) fn next_reply(rules: &mut [Rule], request: &mut Request) -> Option<Reply> {
    let rule = rules.iter_mut().rfind(|rule| !rule.replies.is_empty() && rule.when.matches(request))?;
    request.rule.clone_from(&rule.name);
    if rule.repeat && rule.replies.len() == 1 {
        return rule.replies.front().cloned();
    }
    rule.replies.pop_front()
}
