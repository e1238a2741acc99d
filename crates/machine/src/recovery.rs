//! Continuing people's own turns after they fail. A step's turn is its run's business.

use indexmap::{IndexMap, IndexSet};
use turnwise_flow::{Fault, route::Route, words};

use crate::{
    Commit, OpId, SessionId,
    context::{Awaiter, Context},
    host::{End, Failure, ModelChoice, Notice, Operation, Outcome, RunTurn},
    record::{Countdown, FailedTurn, Halt},
    retry::{self, Class, FIRST_BACKOFF, NextTry, Tries},
    timers::Timer,
};

pub(crate) const CONTINUE_PREFIX: &str = "turnwise-continue-";
pub(crate) const COMPACT: &str = "/compact";

pub(crate) fn is_continue(message: &str) -> bool {
    message.starts_with(CONTINUE_PREFIX)
}

fn is_refusal(failure: &Option<Failure>) -> bool {
    failure.as_ref().is_some_and(Failure::is_refusal)
}

#[derive(Default)]
pub(crate) struct Recovery {
    streaks: IndexMap<SessionId, Streak>,
    pub changed: Changes,
}

/// What has changed since the last commit.
#[derive(Default)]
pub(crate) struct Changes {
    pub sessions: IndexSet<SessionId>,
    settings: bool,
}

/// A session's failed turns in a row.
#[derive(Default)]
struct Streak {
    turn: FailedTurn,
    next: NextTry,
    fallbacks: usize,
    compacted: bool,
    dismissed: bool,
    sent: u32,
    /// Our compaction or continue, while it is under way.
    op: Option<OpId>,
}

impl Recovery {
    pub fn failed_turns(&self, cx: &Context) -> Vec<FailedTurn> {
        let shown =
            |streak: &&Streak| !streak.dismissed && streak.op.is_none() && !cx.busy.contains(&streak.turn.session);
        let turn = |streak: &Streak| FailedTurn { fallback: streak.fallback(cx).cloned(), ..streak.turn.clone() };
        self.streaks.values().filter(shown).map(turn).collect()
    }

    pub fn take_changes(&mut self, commit: &mut Commit) {
        let Changes { sessions, settings } = std::mem::take(&mut self.changed);
        commit.failed_turns_changed = settings || !sessions.is_empty();
        for session in sessions {
            let countdown = self.streaks.get(&session).and_then(Streak::countdown);
            commit.countdowns.push((session, countdown));
        }
    }

    /// Goes on with a countdown that an earlier engine began, unless the session has failed anew.
    pub fn inherit(&mut self, countdown: Countdown, cx: &mut Context) {
        let Countdown { turn, fallbacks, compact, compacted, sent } = countdown;
        let session = turn.session.clone();
        if let Some(at) = turn.continue_at.filter(|_| !self.streaks.contains_key(&session)) {
            cx.timers.set(Timer::Continue(session.clone()), at);
            let next = NextTry { compact, ..NextTry::default() };
            let streak = Streak { turn, next, fallbacks, compacted, sent, ..Streak::default() };
            self.streaks.insert(session.clone(), streak);
            self.changed.sessions.insert(session);
            self.reconfigure(cx);
        }
    }

    /// Whether the session's last failure is not final yet.
    pub fn is_continuing(&self, session: &str) -> bool {
        self.streaks.get(session).is_some_and(|streak| streak.op.is_some() || streak.turn.continue_at.is_some())
    }

    pub fn continued(&self) -> impl Iterator<Item = &SessionId> {
        self.streaks.keys().filter(|session| self.is_continuing(session))
    }

    pub fn notice(&mut self, notice: &Notice, cx: &mut Context) {
        match notice {
            Notice::TurnEnded { session, op, subagent: false, title, seq, end: End::Error, failure, model }
                if op.as_deref().is_none_or(is_continue) && !cx.rival_continues && !is_refusal(failure) =>
            {
                let streak = self.streaks.entry(session.clone()).or_default();
                streak.turn =
                    FailedTurn { session: session.clone(), title: title.clone(), seq: *seq, ..streak.turn.clone() };
                streak.failed(&failure.clone().unwrap_or_default(), model.as_deref(), cx);
                self.changed.sessions.insert(session.clone());
            }
            Notice::TurnStarted { op: Some(op), .. } if is_continue(op) => {}
            Notice::TurnStarted { session, .. } | Notice::Stopped { session } => self.forget(session, true, cx),
            Notice::TurnEnded { session, .. } => self.forget(session, false, cx),
            // A continue that has begun is the running turn, which a person's message must not abort.
            Notice::PersonSpoke { session } => self.forget(session, !cx.busy.contains(session), cx),
            Notice::Idle { session } => self.send_if_due(session, cx),
            _ => {}
        }
    }

    fn forget(&mut self, session: &SessionId, withdraw: bool, cx: &mut Context) {
        let Some(streak) = self.streaks.shift_remove(session) else { return };
        if let Some(op) = streak.op.filter(|_| withdraw) {
            cx.cancel(&op);
        }
        cx.timers.clear(&Timer::Continue(session.clone()));
        cx.wake_followers(session);
        self.changed.sessions.insert(session.clone());
    }

    pub fn send_if_due(&mut self, session: &SessionId, cx: &mut Context) {
        let Some(streak) = self.streaks.get_mut(session) else { return };
        self.changed.sessions.insert(session.clone());
        if streak.turn.continue_at.is_some_and(|at| at <= cx.now) && !cx.busy.contains(session) {
            streak.turn.tries += 1;
            streak.send(cx);
        }
    }

    pub fn answered(&mut self, session: &SessionId, id: &OpId, outcome: Outcome, cx: &mut Context) {
        // The end of a turn that did begin has been handled as a notice.
        let Some(streak) = self.streaks.get_mut(session).filter(|streak| streak.op.as_ref() == Some(id)) else {
            return;
        };
        self.changed.sessions.insert(session.clone());
        streak.op = None;
        let report = outcome.into_report();
        match (std::mem::take(&mut streak.next.compact), report.end) {
            (true, End::Completed) => streak.send(cx),
            (true, End::Error) => streak.halt(Halt::ContextFull, cx),
            (false, End::Error) if !is_refusal(&report.failure) => {
                streak.failed(&report.failure.unwrap_or_default(), report.model.as_deref(), cx)
            }
            _ => self.forget(session, false, cx),
        }
    }

    pub fn confirm(&mut self, session: &SessionId, seq: u64, cx: &mut Context) -> Result<(), Fault> {
        let streak = self.current(session, seq).filter(|_| !cx.busy.contains(session));
        let streak = streak.ok_or_else(|| Fault::new("not-current", words!(steps.failure_not_current)))?;
        streak.turn.tries = 0;
        streak.send(cx);
        Ok(())
    }

    pub fn dismiss(&mut self, session: &SessionId, seq: u64, cx: &mut Context) {
        if let Some(streak) = self.current(session, seq) {
            streak.dismissed = true;
            streak.halt(streak.turn.halted.unwrap_or(Halt::Off), cx);
        }
    }

    fn current(&mut self, session: &SessionId, seq: u64) -> Option<&mut Streak> {
        self.changed.sessions.insert(session.clone());
        self.streaks.get_mut(session).filter(|streak| streak.turn.seq == seq && streak.op.is_none())
    }

    /// Switching automatic continuing off also calls off the countdowns.
    pub fn reconfigure(&mut self, cx: &mut Context) {
        self.changed.settings = true;
        if !cx.settings.auto_continue || cx.rival_continues {
            for streak in self.streaks.values_mut().filter(|streak| streak.turn.continue_at.is_some()) {
                streak.halt(Halt::Off, cx);
                self.changed.sessions.insert(streak.turn.session.clone());
            }
        }
    }
}

impl Streak {
    /// How many fallback models are taken once the next continue is sent.
    fn fallbacks_by_then(&self) -> usize {
        self.next.fallback.unwrap_or(self.fallbacks)
    }

    /// The model of the next continue, if that is not the session's own.
    fn fallback<'a>(&self, cx: &'a Context) -> Option<&'a String> {
        cx.settings.fallback_models.get(self.fallbacks_by_then().checked_sub(1)?)
    }

    fn countdown(&self) -> Option<Countdown> {
        self.turn.continue_at.map(|_| Countdown {
            turn: self.turn.clone(),
            fallbacks: self.fallbacks_by_then(),
            compact: self.next.compact,
            compacted: self.compacted,
            sent: self.sent,
        })
    }

    fn failed(&mut self, failure: &Failure, model: Option<&str>, cx: &mut Context) {
        self.op = None;
        self.dismissed = false;
        self.turn.error = failure.fault();
        self.turn.at = cx.now;
        let class = Class::of(failure, &cx.settings);
        let tries = Tries {
            made: self.turn.tries,
            cap: cx.settings.max_continues,
            backoff: FIRST_BACKOFF,
            fallback: retry::next_fallback(&cx.settings.fallback_models, self.fallbacks, model),
            can_compact: !self.compacted,
        };
        let decision = retry::decide(class, &tries);
        self.next = decision.unwrap_or_default();
        match decision {
            Ok(_) if !cx.settings.auto_continue => self.halt(Halt::Off, cx),
            Ok(next) => {
                let at = cx.after(next.delay);
                self.turn.continue_at = Some(at);
                self.turn.halted = None;
                cx.timers.set(Timer::Continue(self.turn.session.clone()), at);
            }
            // With `maxContinues` at 0, automatic continuing is off.
            Err(Halt::UsedUp) if self.turn.tries == 0 => self.halt(Halt::Off, cx),
            Err(halt) => self.halt(halt, cx),
        }
    }

    fn halt(&mut self, why: Halt, cx: &mut Context) {
        self.turn.continue_at = None;
        self.turn.halted = Some(why);
        cx.timers.clear(&Timer::Continue(self.turn.session.clone()));
        cx.wake_followers(&self.turn.session);
    }

    fn send(&mut self, cx: &mut Context) {
        let session = self.turn.session.clone();
        self.turn.continue_at = None;
        self.turn.halted = None;
        cx.timers.clear(&Timer::Continue(session.clone()));
        self.fallbacks = self.next.fallback.take().unwrap_or(self.fallbacks);
        let operation = if self.next.compact {
            self.compacted = true;
            Operation::Command { session: session.clone(), line: COMPACT.into(), terms: None }
        } else {
            let route = self.fallback(cx).and_then(|model| Route::parse(model, None).ok());
            Operation::Turn(RunTurn {
                session: session.clone(),
                text: cx.continue_text().into(),
                choice: ModelChoice { route, effort: None },
                first: true,
                continues: Some(self.turn.seq),
                ..RunTurn::default()
            })
        };
        self.sent += 1;
        let id = format!("{CONTINUE_PREFIX}{session}-{}-{}", self.turn.seq, self.sent);
        self.op = Some(id.clone());
        cx.operate(id, Awaiter::Recovery(session), operation);
    }
}
