//! `cache`: reusing a step's success across runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Span, Step, Templated, fields};
use crate::{Action, StepKind, Words, words};

/// Whether a success is reused across runs, and what it depends on.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema, TS)]
#[serde(untagged)]
pub enum Cache {
    Plain(bool),
    Rules(CacheRules),
}

fields! {
    pub struct CacheRules {
        /// Globs for the files that it depends on. By default a command or an agent with tools depends on all.
        pub files: Option<Vec<String>>,
        /// How old a result may be.
        pub ttl: Option<Templated<Span>>,
    }
}

impl Default for Cache {
    fn default() -> Self {
        Self::Plain(false)
    }
}

impl Cache {
    pub fn is_on(&self) -> bool {
        *self != Self::Plain(false)
    }

    pub fn files(&self) -> Option<&Vec<String>> {
        if let Self::Rules(rules) = self { rules.files.as_ref() } else { None }
    }

    pub fn ttl(&self) -> &Option<Templated<Span>> {
        if let Self::Rules(rules) = self { &rules.ttl } else { &None }
    }
}

/// Says whether a test holds for an action, or for one that it leads to.
pub type Reach<'a> = &'a dyn Fn(&Action, fn(&Action) -> bool) -> bool;

impl Action {
    /// Whether the test holds for this action or for one inside it. Called flows are not looked into.
    pub fn contains(&self, test: fn(&Action) -> bool) -> bool {
        test(self)
            || match self {
                Self::Each(each) => each.body.as_ref().is_some_and(|body| body.action.contains(test)),
                Self::Block(block) => block.steps.values().any(|step| step.action.contains(test)),
                _ => false,
            }
    }

    /// Whether it may read or change any file: it runs a command, or a model with tools.
    pub fn uses_any_file(&self) -> bool {
        match self {
            Self::Agent(agent) => !agent.is_plain_call(),
            Self::Exec(_) | Self::Fanout(_) => true,
            Self::Model(_) => false,
            other => other.takes_session(),
        }
    }
}

impl Step {
    /// Why it cannot have the `cache` that it has. `is_item` says that it is the whole `do` of an `each`.
    pub fn why_not_cached(&self, is_item: bool, reaches: Reach) -> Option<Words> {
        use StepKind::{Agent, Apply, Block, Call, Checkpoint, Each, Exec, Fanout, Fetch, Prompt, Send, Wait};
        if !self.cache.is_on() {
            return None;
        }
        let action = &self.action;
        let has_own_session = is_item || matches!(action, Action::Each(_));
        let is_offered = matches!(action.kind(), Agent | Fanout | Prompt | Exec | Fetch | Each | Call | Block);
        if !has_own_session && reaches(action, Action::takes_session) {
            Some(words!(cache.in_conversation))
        } else if !is_offered {
            Some(words!(cache.not_for_kind, kind = action.kind().to_string()))
        } else if reaches(action, |inner| matches!(inner.kind(), Checkpoint | Send | Wait | Apply)) {
            Some(words!(cache.would_skip))
        } else if reaches(action, |inner| matches!(inner, Action::Agent(agent) if agent.ticket.is_some())) {
            Some(words!(cache.reads_ticket))
        } else if self.body().is_some_and(|body| body.cache.is_on() && body.body().is_none()) {
            Some(words!(cache.said_twice))
        } else {
            None
        }
    }
}
