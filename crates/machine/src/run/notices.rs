//! What the host tells of a visit's work while it is under way, and the watches that follow from that.

use turnwise_flow::{Fault, Span, words};

use super::active::Active;
use crate::{
    Millis, VisitId,
    context::Context,
    host::Notice,
    record::{Hold, VisitState},
    steps::Event,
    timers::Timer,
};

/// How long an idle session may take to begin the turn for a step's message.
const STALL: Millis = 30_000;
/// How long a step with no `timeout` waits for its agents' slow commands.
const SLOW_COMMANDS: Span = Span { millis: 30 * 60_000 };

impl Active {
    pub fn notice(&mut self, id: VisitId, notice: &Notice, cx: &mut Context) {
        let open = self.open_work(id);
        match notice {
            // The compaction before a further try is not the open work.
            Notice::Used { op, model, tokens, at } if open != Some(op) => {
                let cost = cx.settings.cost(model, *tokens, at.unwrap_or(cx.now));
                return self.spend(id, model, *tokens, cost, cx);
            }
            Notice::Blocked { op, .. } if open != Some(op) => return,
            _ => {}
        }
        let reference = self.ledger.reference(id);
        let state = self.visit(id).state;
        // An item of an `each` is also under the time-out of the whole.
        let has_deadline = self.enclosing(id).any(|visit| visit.deadline.is_some());
        let Some(under_way) = self.under_way.get_mut(&id) else { return };
        match notice {
            Notice::Queued { .. } => {
                under_way.is_queued = true;
                cx.timers.set(Timer::Stall(reference), cx.after(STALL));
            }
            Notice::Idle { .. } if under_way.is_queued => cx.timers.set(Timer::Stall(reference), cx.after(STALL)),
            Notice::Began { .. } => {
                under_way.is_queued = false;
                cx.timers.clear(&Timer::Stall(reference));
            }
            Notice::WaitsForCommands { waits: false, .. } => cx.timers.clear(&Timer::SlowCommands(reference)),
            Notice::WaitsForCommands { .. } if !has_deadline => {
                cx.timers.set(Timer::SlowCommands(reference), cx.after(SLOW_COMMANDS.millis));
            }
            Notice::GoalSet { goal, .. } => {
                let conclusion = self.conclusion_after(id, Event::GoalSet(goal.clone()), cx);
                self.conclude(id, conclusion, cx);
            }
            Notice::Used { model, tokens, at, .. } => {
                self.ledger.edit(id).model.get_or_insert_with(|| model.clone());
                self.count_use(id, model, *tokens, at.unwrap_or(cx.now), cx);
            }
            Notice::Blocked { session, blocked: true, asked, .. } if state == VisitState::Running => {
                self.hold(id, Hold::Person { session: session.clone(), asked: asked.clone() });
            }
            Notice::Blocked { blocked: false, .. } if state == VisitState::Waiting => self.set_running(id),
            _ => {}
        }
    }

    /// Waiting behind someone else's turn is no stall: the timer is set again when the session is idle.
    pub fn stalled(&mut self, id: VisitId, cx: &mut Context) {
        if !self.visit(id).session.as_ref().is_some_and(|session| cx.busy.contains(session)) {
            let message = words!(steps.no_turn, seconds = STALL / 1000);
            self.abort(id, Some(Fault::new("no-turn", message)), cx);
        }
    }

    pub fn commands_overdue(&mut self, id: VisitId, cx: &mut Context) {
        let message = words!(steps.commands_overdue, slow_commands = SLOW_COMMANDS.to_string());
        self.abort(id, Some(Fault::new("timeout", message)), cx);
    }
}
