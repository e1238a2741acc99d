//! `wait`: another session's reply.

use serde::{Deserialize, Serialize};
use serde_json::json;
use turnwise_flow::{Fault, Json, Value, Wait, marker};

use super::{
    conversation::GO_ON,
    kind::Kind,
    send::{letter, letter_of, target_name},
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};
use crate::{
    Millis, SessionId,
    answer::Answer,
    effect::Address,
    host::{End, History, Operation, Unfinished, still_at_work},
    record::VisitState,
    recovery::CONTINUE_PREFIX,
};

#[derive(PartialEq)]
pub(super) struct Request {
    /// An alias or a session id.
    name: String,
    /// Once it is known, the session that the name means.
    session: Option<SessionId>,
    marker: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(tag = "at", rename_all = "camelCase")]
pub(super) enum State {
    /// The target's session is not known yet.
    #[default]
    Addressing,
    /// The target's history has been asked for, or will be when there is news of it.
    Listening(Awaited),
    /// The reply to the letter has broken off this many times, and the target is to be asked for the rest.
    Cut { times: usize },
}

/// Which reply counts.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Awaited {
    marker: Option<String>,
    /// The marker counts in the middle of a line too.
    anywhere: bool,
    after_letter: bool,
    /// The target's last turn has failed, and is going to be continued.
    continuing: bool,
}

impl Kind for Wait {
    type Request = Request;
    type State = State;

    fn resolve(&self, _: &State, site: &mut Site) -> Result<Request, Fault> {
        let marker = match self.marker.as_deref().map(str::trim) {
            None => None,
            Some("") => Some(marker::REPORT.to_owned()),
            Some(marker) => Some(site.prose(marker)?),
        };
        Ok(Request { name: target_name(&self.target, site)?, session: site.visit().session.clone(), marker })
    }

    fn show(Request { name, session, marker }: &Request) -> Option<Value> {
        Some(json!({ "for": session.as_ref().unwrap_or(name), "marker": marker }).into())
    }

    fn carry_out(
        &self,
        request: Request,
        state: &mut State,
        site: &mut Site,
        outside: &Outside,
    ) -> Result<Task, Fault> {
        let Request { name, session, marker } = request;
        let Some(session) = session else {
            *state = State::Addressing;
            return Ok(Task::Address(Address { name, create: false, sends: false, run: site.run().id.clone() }));
        };
        let (sent, since) = counts_from(&session, site)?;
        let continuing = outside.recovery.is_continuing(&session);
        let awaited = Awaited { marker, anywhere: self.anywhere, after_letter: sent.is_some(), continuing };
        if let (State::Cut { times }, Some(sent)) = (std::mem::replace(state, State::Listening(awaited)), &sent) {
            let rest = letter(format!("{CONTINUE_PREFIX}{sent}-{times}"), session.clone(), GO_ON.into(), site);
            let letter = (!outside.mail.holds(&session, &rest.id)).then(|| Box::new(rest));
            return Ok(Task::Listen { session, letter, lookup: None });
        }
        // A letter that is still in the mail has been taken by no turn. Its delivery wakes this step.
        let in_mail = sent.as_ref().is_some_and(|sent| outside.mail.holds(&session, sent));
        let lookup = (!in_mail).then(|| Operation::History { session: session.clone(), letter: sent, since });
        Ok(Task::Listen { session, letter: None, lookup })
    }

    fn on(&self, event: Event, state: &mut State, site: &mut Site) -> Result<Conclusion, Fault> {
        match (event, &*state) {
            (Event::Found(outcome), State::Addressing) => {
                site.notes().session = Some(outcome.into_session()?);
                Ok(Conclusion::Again)
            }
            (Event::Found(outcome), State::Listening(awaited)) => match read(&outcome.into_history()?, awaited)? {
                Reply::NotYet => Ok(Conclusion::Unchanged),
                Reply::Whole(text) => Ok(Conclusion::success(output(text))),
                // Only the turn of the run's own letter is the run's to continue.
                Reply::Cut { times, .. }
                    if awaited.after_letter && times <= site.cx.settings.max_continues as usize =>
                {
                    *state = State::Cut { times };
                    Ok(Conclusion::Again)
                }
                Reply::Cut { start, .. } => Ok(Conclusion::Fail {
                    fault: Fault::new("reply-cut", "The reply that it waited for was cut off at the length limit."),
                    output: Some(json!({ "text": start }).into()),
                }),
            },
            _ => Ok(Conclusion::Unchanged),
        }
    }

    fn serves(before: &Request, edited: &Request) -> bool {
        before == edited
    }
}

fn output(text: String) -> Json {
    match marker::report_state(&text) {
        Some(state) => json!({ "text": text, "state": state }),
        None => json!({ "text": text }),
    }
}

/// The letter whose turn a wait follows; and for a wait with none, the time after which turns count.
fn counts_from(session: &str, site: &Site) -> Result<(Option<String>, Millis), Fault> {
    let visit = site.visit();
    let earlier = site.path.tally(site.ledger, site.id).latest.filter(|_| visit.parent.is_none());
    // In a loop with no new letter, the reply that ended the last round is an old one.
    let used = earlier
        .map(|earlier| site.ledger.visit(earlier))
        .filter(|earlier| earlier.state == VisitState::Done && earlier.session.as_deref() == Some(session));
    let send = site.path.latest_send(session).filter(|send| used.is_none_or(|used| used.id < *send));
    let letter = send.map_or(Ok(None), |send| letter_of(send, site))?;
    Ok((letter, used.and_then(|used| used.ended_at).unwrap_or(visit.started_at)))
}

enum Reply {
    NotYet,
    Whole(String),
    /// It has broken off this many times.
    Cut {
        start: String,
        times: usize,
    },
}

/// What has come of the work that a wait follows. It has ended by the same rule as a step's own.
fn read(History { turns, unfinished, idle }: &History, awaited: &Awaited) -> Result<Reply, Fault> {
    let marker = awaited.marker.as_deref();
    let has =
        |text: &str, marker: &str| if awaited.anywhere { text.contains(marker) } else { marker::is_in(text, marker) };
    if let Some(marked) = marker.and_then(|marker| Answer::find(turns, |text| has(text, marker))) {
        return Ok(Reply::Whole(marked));
    }
    let own = || turns.iter().filter(|turn| !turn.foreign);
    let Some(turn) = own().next_back() else {
        let lost = Fault::new("letter-dropped", "The letter that it follows was dropped before it arrived.");
        return if awaited.after_letter && *idle { Err(lost) } else { Ok(Reply::NotYet) };
    };
    // With no letter, only the marker tells which turn is meant.
    if !idle || (!awaited.after_letter && marker.is_some()) {
        return Ok(Reply::NotYet);
    }
    let answer = Answer::of_turns(own());
    let text = answer.text();
    let is_whole = turn.end == End::MaxTokens && turn.has_made_good() && !answer.cut;
    match if is_whole { End::Completed } else { turn.end } {
        End::Error if awaited.continuing && turns.last().is_some_and(|last| !last.foreign) => Ok(Reply::NotYet),
        End::Error => {
            let cause = turn.failure.as_ref().map(|failure| format!(" {}: {}", failure.code, failure.message));
            let message = format!("The turn that it waited for ended in an error.{}", cause.unwrap_or_default());
            Err(Fault::new("target-failed", message))
        }
        End::MaxTokens => {
            Ok(Reply::Cut { start: text, times: own().filter(|turn| turn.end == End::MaxTokens).count() })
        }
        End::Completed if unfinished.is_empty() && marker.is_some() => Ok(Reply::NotYet),
        End::Completed if unfinished.is_empty() => Ok(Reply::Whole(text)),
        _ => Err(unfinished.iter().find_map(Unfinished::fault).unwrap_or_else(|| {
            let message = format!("The work that it waited for was stopped.{}", still_at_work(unfinished));
            Fault::new("target-stopped", message)
        })),
    }
}
