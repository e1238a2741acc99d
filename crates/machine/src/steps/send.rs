//! `send`: a letter to another session.

use serde::{Deserialize, Serialize};
use serde_json::json;
use turnwise_flow::{Fault, SendLetter, StepKind, Value, words};

use super::{
    conversation::nothing_to_send,
    kind::Kind,
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};
use crate::{
    SessionId,
    effect::Address,
    host::{Operation, Outcome},
    record::Letter,
};

#[derive(PartialEq)]
pub(super) struct Request {
    /// An alias or a session id.
    name: String,
    /// Once it is known, the session that the name means.
    to: Option<SessionId>,
    text: String,
    letter: String,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    /// The list of changed files, once it has been made.
    changes: Option<String>,
}

impl Kind for SendLetter {
    type Request = Request;
    type State = State;

    fn resolve(&self, state: &State, site: &mut Site) -> Result<Request, Fault> {
        let mut text = site.prose(&self.text)?.trim().to_owned();
        if let Some(changes) = &state.changes {
            text = format!("{text}\n\n{changes}");
        }
        if text.is_empty() && !self.changes {
            return Err(nothing_to_send());
        }
        let letter = format!("turnwise-{}-{}", site.run().id, site.id);
        Ok(Request { name: target_name(&self.to, site)?, to: site.visit().session.clone(), text, letter })
    }

    fn show(Request { to, text, letter, .. }: &Request) -> Option<Value> {
        let shown = to
            .as_ref()
            .map_or_else(|| json!({ "text": text }), |to| json!({ "text": text, "to": to, "letter": letter }));
        Some(shown.into())
    }

    fn carry_out(&self, request: Request, state: &mut State, site: &mut Site, _: &Outside) -> Result<Task, Fault> {
        let Request { name, to, text, letter: id } = request;
        Ok(match to {
            None => Task::Address(Address { name, create: self.create, sends: true, run: site.run().id.clone() }),
            Some(_) if self.changes && state.changes.is_none() => {
                Task::LookUp(Operation::Changes { sessions: own_sessions(site), since: site.run().created_at })
            }
            Some(to) => Task::Send(letter(id, to, text, site)),
        })
    }

    fn on(&self, event: Event, state: &mut State, site: &mut Site) -> Result<Conclusion, Fault> {
        let Event::Found(outcome) = event else { return Ok(Conclusion::Unchanged) };
        match site.visit().session {
            None => site.notes().session = Some(outcome.into_session()?),
            Some(_) => state.changes = Some(describe_changes(outcome, site)),
        }
        Ok(Conclusion::Again)
    }

    fn serves(before: &Request, edited: &Request) -> bool {
        before == edited
    }
}

pub(super) fn target_name(written: &str, site: &Site) -> Result<String, Fault> {
    let name = site.strict(written)?.trim().to_owned();
    if name.is_empty() { Err(Fault::new("no-target", words!(steps.no_target))) } else { Ok(name) }
}

pub(super) fn letter(id: String, to: SessionId, text: String, site: &Site) -> Letter {
    let run = site.run();
    let scope = run.place.cwd.clone();
    Letter { id, from: site.parent_session(), to, text, scope, run: Some(run.id.clone()), ..Letter::default() }
}

/// The `letter` (its id) or the `text` in the request of a finished `send`, if there is one.
pub(super) fn part_of(send: Option<Value>, key: &str) -> Result<Option<String>, Fault> {
    let part = send.unwrap_or_default().field(key)?.unwrap_or_default().text()?;
    Ok(part.map(|part| part.to_string()))
}

fn own_sessions(site: &Site) -> Vec<SessionId> {
    let visits = site.ledger.records().iter().map(|record| &record.visit);
    let own = visits.filter(|visit| !matches!(visit.kind, StepKind::Send | StepKind::Wait));
    let mut sessions: Vec<_> = own.filter_map(|visit| visit.session.clone()).collect();
    sessions.extend(site.run().place.session.clone());
    sessions.sort();
    sessions.dedup();
    sessions
}

fn describe_changes(outcome: Outcome, site: &Site) -> String {
    let (files, whole, listed) = match outcome {
        Outcome::Changes { files, shell_seen } => (files, shell_seen, true),
        _ => (Vec::new(), false, false),
    };
    let method = match (files.is_empty(), whole) {
        (true, _) => "handoff-only",
        (false, true) => "observed",
        (false, false) => "intent-only",
    };
    let session = site.parent_session().unwrap_or_default();
    let mut lines = vec![format!(r#"<flow-changes method="{method}" session="{session}" count="{}">"#, files.len())];
    // A file's name must not be able to add a line.
    lines.extend(files.iter().map(|file| format!("- {}", file.replace(['\n', '\r'], " "))));
    let ran_commands =
        site.ledger.records().iter().any(|record| matches!(record.visit.kind, StepKind::Exec | StepKind::Call));
    let notes = [
        (!listed, "The changed files could not be listed."),
        (!whole, "Files that the agents' shell commands wrote could not be seen."),
        (ran_commands, "Files that `exec` steps or called flows wrote could not be seen."),
    ];
    lines.extend(notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| (*note).to_owned()));
    lines.push("</flow-changes>".into());
    lines.join("\n")
}
