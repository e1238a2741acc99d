//! `send` and `wait`.

use serde_json::json;
use turnwise_flow::{Fault, Json, SendLetter, Wait, marker, template};

use crate::{
    Address, Effect, Millis, SessionId, VisitId,
    context::Context,
    host::{End, Operation, Outcome, PastTurn},
    record::{Hold, Letter, VisitState},
    recovery::is_continue,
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
        let run = &self.record.run;
        let letter = Letter {
            id: format!("turnwise-{}-{id}", run.id),
            from: self.parent_session(),
            to,
            text,
            scope: run.place.cwd.clone(),
            run: Some(run.id.clone()),
            ..Letter::default()
        };
        self.set_input(id, json!({ "text": letter.text, "to": letter.to, "letter": letter.id }));
        // The letter and the end of the step are one commit, so it is sent exactly once.
        match around.mail.post(letter, cx) {
            Ok(()) => self.succeed(id, None, cx),
            Err(fault) => self.fail_attempt(id, fault, None, Class::Passing, cx),
        }
        Ok(())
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

    pub(super) fn wait(&mut self, id: VisitId, wait: &Wait, around: &Around, cx: &mut Context) -> Result<(), Fault> {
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
        let (turns, idle) = (history.turns.unwrap_or_default(), history.idle == Some(true));
        let continuing = around.recovery.is_continuing(&session);
        if let Some(reply) = awaited_reply(&turns, letter.is_some(), marker.as_deref(), idle, continuing)? {
            let mut output = json!({ "text": reply });
            if let Some(state) = marker::report_state(reply) {
                output["state"] = Json::String(state);
            }
            self.succeed(id, Some(output), cx);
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
        let letter =
            send.and_then(|send| self.visits[*send as usize].input.as_ref()?["letter"].as_str().map(str::to_owned));
        (letter, used.and_then(|used| used.ended_at).unwrap_or(visit.started_at))
    }
}

/// The reply that ends a wait, if it has come.
fn awaited_reply<'a>(
    turns: &'a [PastTurn],
    after_letter: bool,
    marker: Option<&str>,
    idle: bool,
    continuing: bool,
) -> Result<Option<&'a str>, Fault> {
    if let Some(marked) =
        marker.and_then(|marker| turns.iter().flat_map(|turn| &turn.texts).find(|text| marker::is_in(text, marker)))
    {
        return Ok(Some(marked));
    }
    // A failed turn lives on in the turns that continue it.
    let is_continued =
        |pair: &[PastTurn]| pair[0].end == End::Error && pair[1].messages.iter().any(|id| is_continue(id));
    let place = if after_letter {
        turns.windows(2).take_while(|pair| is_continued(pair)).count()
    } else {
        turns.len().saturating_sub(1)
    };
    let Some(turn) = turns.get(place) else {
        let lost = Fault::new("letter-dropped", "The letter that it follows was dropped before it arrived.");
        return if after_letter && idle { Err(lost) } else { Ok(None) };
    };
    match turn.end {
        End::Completed | End::MaxTokens => {
            Ok((idle && marker.is_none()).then(|| turn.texts.last().map_or("", String::as_str)))
        }
        _ if !after_letter && (marker.is_some() || !idle) => Ok(None),
        End::Error if continuing && place + 1 == turns.len() => Ok(None),
        End::Error => {
            let cause = turn
                .failure
                .as_ref()
                .map_or(String::new(), |failure| format!(" {}: {}", failure.code, failure.message));
            Err(Fault::new("target-failed", format!("The turn that it waited for ended in an error.{cause}")))
        }
        _ => Err(Fault::new("target-stopped", "The turn that it waited for was stopped.")),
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
