//! `wait`: another session's reply.

use serde::{Deserialize, Serialize};
use serde_json::json;
use turnwise_flow::{Fault, Json, Value, Wait, marker, words};

use super::{
    conversation::{GO_ON, with_lost, with_task},
    kind::Kind,
    send::{letter, part_of, target_name},
    site::{Outside, Site},
    task::{Conclusion, Event, Task},
};
use crate::{
    Millis, SessionId,
    answer::Answer,
    effect::Address,
    host::{End, History, Operation, PastTurn, Unfinished, still_at_work},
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
    /// The letter's work has broken off, and the target is to be sent this text, which asks it to go on.
    BrokenOff { text: String, reminder: Reminder },
}

/// Which request to go on it is. Each is sent once.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Reminder {
    /// How many turns the letter had had.
    turns: usize,
    /// When the run had last been resumed.
    resumed_at: Option<Millis>,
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
    /// The latest that was sent.
    reminder: Option<Reminder>,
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
        let (send, since) = counts_from(&session, site);
        let sent = part_of(send, "letter")?;
        let (text, reminder) = match std::mem::take(state) {
            State::Addressing => (None, None),
            State::Listening(awaited) => (None, awaited.reminder),
            State::BrokenOff { text, reminder } => (Some(text), Some(reminder)),
        };
        let continuing = outside.recovery.is_continuing(&session);
        let after_letter = sent.is_some();
        *state = State::Listening(Awaited { marker, anywhere: self.anywhere, after_letter, continuing, reminder });

        let reminder_id =
            sent.as_ref().zip(reminder).map(|(sent, reminder)| format!("{CONTINUE_PREFIX}{sent}-{}", reminder.turns));
        // A letter that is still in the mail has been taken by no turn. Its delivery wakes this step.
        if sent.iter().chain(&reminder_id).any(|id| outside.mail.holds(&session, id)) {
            return Ok(Task::Listen { session, letter: None, lookup: None });
        }
        let letter = reminder_id.zip(text).map(|(id, text)| Box::new(letter(id, session.clone(), text, site)));
        let lookup = letter.is_none().then(|| Operation::History { session: session.clone(), letter: sent, since });
        Ok(Task::Listen { session, letter, lookup })
    }

    fn on(&self, event: Event, state: &mut State, site: &mut Site) -> Result<Conclusion, Fault> {
        let Event::Found(outcome) = event else { return Ok(Conclusion::Unchanged) };
        let awaited = match &*state {
            State::Addressing => {
                site.notes().session = Some(outcome.into_session()?);
                return Ok(Conclusion::Again);
            }
            State::Listening(awaited) => awaited,
            State::BrokenOff { .. } => return Ok(Conclusion::Unchanged),
        };
        let history = outcome.into_history()?;
        let (end, conclusion) = match read(&history, awaited)? {
            Reply::NotYet => return Ok(Conclusion::Unchanged),
            Reply::Whole(text) => return Ok(Conclusion::success(output(text))),
            Reply::BrokenOff(end, conclusion) => (end, conclusion),
        };
        // Whoever has resumed the run since wants its work to go on.
        let resumed_at = site.resumed_at();
        let is_old_news = resumed_at.is_some_and(|at| history.ended_at < at);
        // Only the work of the run's own letter is the run's to continue.
        if !awaited.after_letter {
            return Ok(if is_old_news { Conclusion::Unchanged } else { conclusion });
        }
        if !is_old_news && !goes_on_unasked(end, &history, site) {
            return Ok(if end == End::Interrupted { Conclusion::cut_off(end) } else { conclusion });
        }
        let reminder = Reminder { turns: history.own_turns().count(), resumed_at };
        if awaited.reminder == Some(reminder) {
            return Err(letter_dropped());
        }
        *state = State::BrokenOff { text: request_to_go_on(&history, site)?, reminder };
        Ok(Conclusion::Again)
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

/// The request of the `send` whose letter a wait follows; and for a wait with none, the time after which turns count.
fn counts_from(session: &str, site: &Site) -> (Option<Value>, Millis) {
    let visit = site.visit();
    let earlier = site.path.tally(site.ledger, site.id).latest.filter(|_| visit.parent.is_none());
    // In a loop with no new letter, the reply that ended the last round is an old one.
    let used = earlier
        .map(|earlier| site.ledger.visit(earlier))
        .filter(|earlier| earlier.state == VisitState::Done && earlier.session.as_deref() == Some(session));
    let send = site.path.letters_to_follow(site.ledger, used.map(|used| used.id)).swap_remove(session);
    (send, used.and_then(|used| used.ended_at).unwrap_or(visit.started_at))
}

/// Whether work that broke off in this way is continued although nobody has resumed the run.
fn goes_on_unasked(end: End, history: &History, site: &Site) -> bool {
    let times_cut = history.own_turns().filter(|turn| turn.end == End::MaxTokens).count();
    match end {
        End::MaxTokens => times_cut <= site.cx.settings.max_continues as usize,
        // The run has come through that restart at a checkpoint.
        End::Interrupted => history.ended_at < site.visit().started_at,
        _ => false,
    }
}

/// What the target is told when the letter's work has broken off.
fn request_to_go_on(history: &History, site: &Site) -> Result<String, Fault> {
    let request = if Answer::of_turns(history.own_turns()).cut { GO_ON } else { site.cx.continue_text() };
    let goal = history.unfinished.iter().any(|left| matches!(left, Unfinished::Goal { .. }));
    let lost: Vec<String> = history
        .unfinished
        .iter()
        .filter_map(Unfinished::name)
        .map(|name| name.to_string())
        .chain(goal.then(|| "your goal".into()))
        .collect();
    let request = with_lost(request, &lost);
    if history.turns.last().is_some_and(|last| !last.foreign) {
        return Ok(request);
    }
    // The target has turned to something else since.
    let send = site.visit().session.as_ref().and_then(|session| counts_from(session, site).0);
    Ok(with_task(&request, &part_of(send, "text")?.unwrap_or_default()))
}

enum Reply {
    NotYet,
    Whole(String),
    /// How its last turn ended, and what follows unless it is continued.
    BrokenOff(End, Conclusion),
}

impl History {
    fn own_turns(&self) -> impl DoubleEndedIterator<Item = &PastTurn> {
        self.turns.iter().filter(|turn| !turn.foreign)
    }
}

fn letter_dropped() -> Fault {
    Fault::new("letter-dropped", words!(steps.letter_dropped))
}

/// What has come of the work that a wait follows. It has ended by the same rule as a step's own.
fn read(history: &History, awaited: &Awaited) -> Result<Reply, Fault> {
    let History { turns, unfinished, idle, .. } = history;
    let marker = awaited.marker.as_deref();
    let has =
        |text: &str, marker: &str| if awaited.anywhere { text.contains(marker) } else { marker::is_in(text, marker) };
    let counted = || turns.iter().filter(|turn| !turn.of_other_letter);
    if let Some(marked) = marker.and_then(|marker| Answer::find(counted(), |text| has(text, marker))) {
        return Ok(Reply::Whole(marked));
    }
    let Some(turn) = history.own_turns().next_back() else {
        return if awaited.after_letter && *idle { Err(letter_dropped()) } else { Ok(Reply::NotYet) };
    };
    // With no letter, only the marker tells which turn is meant.
    if !idle || (!awaited.after_letter && marker.is_some()) {
        return Ok(Reply::NotYet);
    }
    let answer = Answer::of_turns(history.own_turns());
    let is_whole = turn.end == End::MaxTokens && turn.recovered_from_cut() && !answer.cut;
    let end = if is_whole { End::Completed } else { turn.end };
    let fault = match end {
        End::Completed if unfinished.is_empty() && marker.is_some() => return Ok(Reply::NotYet),
        End::Completed if unfinished.is_empty() => return Ok(Reply::Whole(answer.text())),
        End::Error if awaited.continuing && turns.last().is_some_and(|last| !last.foreign) => return Ok(Reply::NotYet),
        End::Error => {
            let cause = turn
                .failure
                .as_ref()
                .map(|failure| words!(steps.awaited_turn_cause, cause = failure.message.within(&failure.code)));
            let message = words!(steps.awaited_turn_failed, cause = cause.unwrap_or_default());
            Fault::new("target-failed", message)
        }
        End::MaxTokens => Fault::new("reply-cut", words!(steps.awaited_reply_cut)),
        _ => unfinished.iter().find_map(Unfinished::fault).unwrap_or_else(|| {
            let message = words!(steps.awaited_work_stopped, left = still_at_work(unfinished));
            Fault::new("target-stopped", message)
        }),
    };
    let output = (end == End::MaxTokens).then(|| json!({ "text": answer.text() }).into());
    Ok(Reply::BrokenOff(end, Conclusion::Fail { fault, output }))
}
