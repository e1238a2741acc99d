//! `send` and `wait`.

use serde_json::json;
use turnwise_flow::{Fault, Json, SendLetter, Wait, marker, template};

use super::continuing::{GO_ON, still_at_work};
use crate::{
    Address, Effect, Millis, SessionId, VisitId,
    answer::Answer,
    context::Context,
    host::{End, Operation, Outcome, Unfinished},
    record::{Hold, Letter, VisitState},
    recovery::CONTINUE_PREFIX,
    retry::Class,
    run::{Active, Around, flight::Purpose},
};

impl Active {
    pub(in crate::run) fn note_sent(&mut self, id: VisitId) {
        let visit = &self.visits[id as usize].visit;
        if let (VisitState::Done, "send", Some(session)) = (visit.state, visit.kind.as_str(), &visit.session) {
            self.sent.insert(session.clone(), id);
        }
    }

    /// The session that a name means. `None` while it is being looked up.
    fn target(
        &mut self,
        id: VisitId,
        name: &str,
        send: Option<&SendLetter>,
        cx: &mut Context,
    ) -> Result<Option<SessionId>, Fault> {
        if self.visit(id).session.is_none() {
            if let Some(answer) = self.fetched.remove(&id) {
                self.edit(id).session = Some(answer.into_session()?);
            } else {
                let name = template::strict(name, &self.scope(id))?.trim().to_owned();
                if name.is_empty() {
                    return Err(Fault::new("no-target", "It names no session."));
                }
                let create = send.is_some_and(|send| send.create);
                let address = Address { name, create, sends: send.is_some(), run: self.record.run.id.clone() };
                self.launch(id, Purpose::Lookup, |id| Effect::Address { id, address }, cx);
            }
        }
        Ok(self.visit(id).session.clone())
    }

    pub(super) fn send(
        &mut self,
        id: VisitId,
        send: &SendLetter,
        around: &mut Around,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        let Some(to) = self.target(id, &send.to, Some(send), cx)? else { return Ok(()) };
        let mut text = self.prose(id, &send.text, &self.scope(id))?.trim().to_owned();
        if send.changes {
            let Some(changes) = self.fetched.remove(&id) else {
                let since = self.record.run.created_at;
                self.operate(id, Purpose::Lookup, Operation::Changes { sessions: self.own_sessions(), since }, cx);
                return Ok(());
            };
            let ran_commands = self.visits.iter().any(|record| matches!(record.visit.kind.as_str(), "exec" | "call"));
            text = format!("{text}\n\n{}", describe_changes(self.parent_session(), changes, ran_commands));
        }
        if text.is_empty() {
            return Err(super::nothing_to_send());
        }
        let letter = self.letter(format!("turnwise-{}-{id}", self.record.run.id), to, text);
        self.set_input(id, json!({ "text": letter.text, "to": letter.to, "letter": letter.id }));
        // The letter and the end of the step are one commit, so it is sent exactly once.
        match around.mail.post(letter, cx) {
            Ok(()) => self.succeed(id, None, cx),
            Err(fault) => self.fail_attempt(id, fault, None, Class::Passing, cx),
        }
        Ok(())
    }

    fn letter(&self, id: String, to: SessionId, text: String) -> Letter {
        let run = &self.record.run;
        let (from, scope) = (self.parent_session(), run.place.cwd.clone());
        Letter { id, from, to, text, scope, run: Some(run.id.clone()), ..Letter::default() }
    }

    fn own_sessions(&self) -> Vec<SessionId> {
        let own = self
            .visits
            .iter()
            .map(|record| &record.visit)
            .filter(|visit| !matches!(visit.kind.as_str(), "send" | "wait"));
        let mut sessions: Vec<_> =
            own.filter_map(|visit| visit.session.clone()).chain(self.record.run.place.session.clone()).collect();
        sessions.sort();
        sessions.dedup();
        sessions
    }

    pub(super) fn wait(
        &mut self,
        id: VisitId,
        wait: &Wait,
        around: &mut Around,
        cx: &mut Context,
    ) -> Result<(), Fault> {
        let Some(session) = self.target(id, &wait.target, None, cx)? else { return Ok(()) };
        let marker = match wait.marker.as_deref().map(str::trim) {
            None => None,
            Some("") => Some(marker::REPORT.to_owned()),
            Some(marker) => Some(self.prose(id, marker, &self.scope(id))?),
        };
        let (letter, since) = self.counts_from(id, &session);
        self.hold(id, Hold::Reply);
        cx.followers.entry(session.clone()).or_default().insert(self.reference(id));
        let Some(history) = self.fetched.remove(&id) else {
            // A letter that is still ours has been taken by no turn; its end wakes this step.
            if !letter.as_ref().is_some_and(|letter| around.mail.holds(&session, letter)) {
                self.set_input(id, json!({ "for": session, "marker": marker }));
                self.operate(id, Purpose::Lookup, Operation::History { session, letter, since }, cx);
            }
            return Ok(());
        };
        if let Some(failure) = history.failure {
            return Err(failure.fault());
        }
        let continuing = around.recovery.is_continuing(&session);
        match awaited_reply(&history, letter.is_some(), marker.as_deref(), wait.anywhere, continuing)? {
            Awaited::NotYet => {}
            Awaited::Reply(reply) => {
                let mut output = json!({ "text": reply });
                if let Some(state) = marker::report_state(&reply) {
                    output["state"] = Json::String(state);
                }
                self.succeed(id, Some(output.into()), cx);
            }
            // Only the turn of the run's own letter is the run's to continue.
            Awaited::Cut { start, times } => match letter.filter(|_| times <= cx.settings.max_continues as usize) {
                Some(letter) => {
                    let rest = self.letter(format!("{CONTINUE_PREFIX}{letter}-{times}"), session, GO_ON.into());
                    if !around.mail.holds(&rest.to, &rest.id) {
                        around.mail.post(rest, cx)?;
                    }
                }
                None => {
                    let fault =
                        Fault::new("reply-cut", "The reply that it waited for was cut off at the length limit.");
                    self.fail(id, fault, Some(json!({ "text": start }).into()), cx);
                }
            },
        }
        Ok(())
    }

    /// The letter whose turn a wait follows; or, with none, the time after which turns count.
    fn counts_from(&self, id: VisitId, session: &str) -> (Option<String>, Millis) {
        let visit = self.visit(id);
        let index = self.unit.flow.steps.get_index_of(&visit.step).filter(|_| visit.parent.is_none());
        let earlier = index.and_then(|index| self.tallies[index].latest).map(|earlier| self.visit(earlier));
        // In a loop with no new letter, the reply that ended the last round is an old one.
        let used =
            earlier.filter(|earlier| earlier.state == VisitState::Done && earlier.session.as_deref() == Some(session));
        let send = self.sent.get(session).filter(|send| used.is_none_or(|used| used.id < **send));
        let letter = send.and_then(|send| Some(self.given(*send, "letter").ok()??.as_small()?.as_str()?.to_owned()));
        (letter, used.and_then(|used| used.ended_at).unwrap_or(visit.started_at))
    }
}

enum Awaited {
    NotYet,
    Reply(String),
    /// The reply has broken off this many times.
    Cut {
        start: String,
        times: usize,
    },
}

/// What has come of the work that a wait follows. It has ended by the same rule as a step's own.
fn awaited_reply(
    history: &Outcome,
    after_letter: bool,
    marker: Option<&str>,
    anywhere: bool,
    continuing: bool,
) -> Result<Awaited, Fault> {
    let (turns, idle) = (history.turns.as_deref().unwrap_or_default(), history.idle == Some(true));
    let has = |text: &str, marker: &str| if anywhere { text.contains(marker) } else { marker::is_in(text, marker) };
    if let Some(marked) = marker.and_then(|marker| Answer::find(turns, |text| has(text, marker))) {
        return Ok(Awaited::Reply(marked));
    }
    let own = || turns.iter().filter(|turn| !turn.foreign);
    let Some(turn) = own().next_back() else {
        let lost = Fault::new("letter-dropped", "The letter that it follows was dropped before it arrived.");
        return if after_letter && idle { Err(lost) } else { Ok(Awaited::NotYet) };
    };
    // With no letter, only the marker tells which turn is meant.
    if !idle || (!after_letter && marker.is_some()) {
        return Ok(Awaited::NotYet);
    }
    let (answer, left) = (Answer::of_turns(own()), history.unfinished());
    match turn.end {
        End::Error if continuing && turns.last().is_some_and(|last| !last.foreign) => Ok(Awaited::NotYet),
        End::Error => {
            let cause = turn
                .failure
                .as_ref()
                .map_or(String::new(), |failure| format!(" {}: {}", failure.code, failure.message));
            Err(Fault::new("target-failed", format!("The turn that it waited for ended in an error.{cause}")))
        }
        End::MaxTokens => {
            Ok(Awaited::Cut { start: answer.text(), times: own().filter(|turn| turn.end == End::MaxTokens).count() })
        }
        End::Completed if left.is_empty() && marker.is_some() => Ok(Awaited::NotYet),
        End::Completed if left.is_empty() => Ok(Awaited::Reply(answer.text())),
        _ => Err(left.iter().find_map(Unfinished::fault).unwrap_or_else(|| {
            Fault::new("target-stopped", format!("The work that it waited for was stopped.{}", still_at_work(left)))
        })),
    }
}

fn describe_changes(session: Option<SessionId>, changes: Outcome, ran_commands: bool) -> String {
    let files = changes.files.unwrap_or_default();
    let whole = changes.shell_seen == Some(true);
    let method = match (files.is_empty(), whole) {
        (true, _) => "handoff-only",
        (false, true) => "observed",
        (false, false) => "intent-only",
    };
    let mut lines = vec![format!(
        r#"<flow-changes method="{method}" session="{}" count="{}">"#,
        session.unwrap_or_default(),
        files.len()
    )];
    // A file's name must not be able to add a line.
    lines.extend(files.iter().map(|file| format!("- {}", file.replace(['\n', '\r'], " "))));
    let notes = [
        (changes.failure.is_some(), "The changed files could not be listed."),
        (!whole, "Files that the agents' shell commands wrote could not be seen."),
        (ran_commands, "Files that `exec` steps or called flows wrote could not be seen."),
    ];
    lines.extend(notes.iter().filter(|(applies, _)| *applies).map(|(_, note)| (*note).to_owned()));
    lines.push("</flow-changes>".into());
    lines.join("\n")
}
