//! `command`: a slash command in the run's session.

use serde_json::json;
use turnwise_flow::{Command, Fault, Value, words};

use super::{
    conversation::{Conversation, ReportRules, Via},
    kind::Kind,
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};
use crate::{
    host::{Operation, RunTurn},
    record::Origin,
};

const VIA: Via = Via::Session { inherits: false };

impl Kind for Command {
    /// The command's line.
    type Request = String;
    type State = Conversation;

    fn resolve(&self, _: &Conversation, site: &mut Site) -> Result<String, Fault> {
        let line = format!("/{}", site.strict(&self.command)?.trim().trim_start_matches('/'));
        if line == "/" {
            return Err(Fault::new("invalid-command", words!(steps.no_command)));
        }
        check_command(&line, site)?;
        Ok(line)
    }

    fn show(line: &String) -> Option<Value> {
        Some(json!({ "command": line }).into())
    }

    fn carry_out(
        &self,
        line: String,
        state: &mut Conversation,
        site: &mut Site,
        outside: &Outside,
    ) -> Result<Task, Fault> {
        // Running it again would double the conversation or the goal that it has begun.
        if state.has_begun() {
            let turn = RunTurn { choice: VIA.choose(None, None, site)?, ..RunTurn::default() };
            return Ok(state.turn(turn, site, outside));
        }
        let session = site.visit().session.clone().unwrap_or_default();
        Ok(Task::Work(Operation::Command { session, line, terms: Some(state.terms(site, outside)) }))
    }

    fn on(&self, event: Event, state: &mut Conversation, site: &mut Site) -> Result<Conclusion, Fault> {
        let rules = ReportRules { via: VIA, length_limit: None, output: |text| json!({ "text": text }) };
        Ok(state.hear_plainly(event, &rules, site))
    }

    fn has_sent(state: &Conversation) -> bool {
        state.has_begun()
    }

    fn serves(before: &String, edited: &String) -> bool {
        before == edited
    }
}

/// A library flow may be an agent's work, and must not widen the rights that it was started with, nor start a run that
/// would pass for a person's.
pub(super) fn check_command(line: &str, site: &Site) -> Result<(), Fault> {
    let widens = command_name(line).is_some_and(|name| matches!(&*name.to_lowercase(), "permission" | "flow"));
    if widens && site.run().origin != Origin::Session {
        return Err(Fault::new("command-refused", words!(steps.command_refused)));
    }
    Ok(())
}

pub(super) fn command_name(text: &str) -> Option<&str> {
    text.trim_start().strip_prefix('/')?.split_whitespace().next()
}
