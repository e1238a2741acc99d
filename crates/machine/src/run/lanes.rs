//! Running the lanes of a `fanout` or the items of an `each`, and ending them.

use turnwise_flow::{Fault, Step, limits};

use super::active::Active;
use crate::{
    VisitId,
    context::Context,
    record::{Visit, VisitState},
    steps::{Event, Group, behaviour},
};

impl Active {
    /// Starts one more lane if there is a slot, and ends the step once `collect` is decided. In a run that is paused or
    /// has failed, the lanes under way finish and no other starts.
    pub(super) fn tend_lanes(&mut self, id: VisitId, step: &Step, cx: &mut Context) {
        let Some(group) = behaviour(&step.action).group() else { return };
        let rule = group.rule();
        let count = self.ledger.count_lanes(id);
        if count.done + count.failed == count.total
            || (rule.ends_early() && rule.succeeded(&self.ledger, id) >= rule.needed(count.total))
        {
            return self.end_lanes(id, None, cx);
        }
        let is_going = self.ledger.is_going();
        let width = self.visit(id).amount(group.concurrency()).unwrap_or(limits::DEFAULT_CONCURRENCY).max(1);
        if is_going && self.ledger.group(id).slots < width {
            self.start_lane(id, step, group, count.total, cx);
        }
        let lanes = self.ledger.group(id);
        let is_held = is_going && lanes.held > 0 && lanes.held == lanes.slots;
        if let Some(opens) = self.run().window_opens.filter(|_| is_held) {
            return self.hold_for_window(id, opens, cx);
        }
        self.leave_window(id, cx);
        match (is_going, self.ledger.group(id).slots) {
            (true, 0) => self.set_state(id, VisitState::Waiting, None),
            (true, _) => self.set_running(id),
            (false, 0) => self.park(id, cx),
            (false, _) => {}
        }
    }

    /// Lanes that were set aside come first.
    fn start_lane(&mut self, id: VisitId, step: &Step, group: &dyn Group, total: usize, cx: &Context) {
        let started = self.ledger.group(id);
        let index = started.lanes.len();
        if let Some(lane) = started.interrupted.first().copied() {
            self.let_stages_precede_sub_run(lane);
            self.set_running(lane);
            self.agenda.add(lane);
        } else if index < total {
            let name = self.visit(id).step.clone();
            let kind = group.lane(&name, step, index).map(|lane| lane.action.kind()).unwrap_or_default();
            let lane = Visit { step: name, kind, parent: Some(id), index: Some(index), ..Visit::default() };
            let lane = self.add_visit(lane, cx);
            self.agenda.add(lane);
            self.agenda.add(id);
        }
    }

    /// Cancels the open lanes, with the step's `timeout` if that struck, and has the step judge the rest.
    pub(super) fn end_lanes(&mut self, id: VisitId, timeout: Option<Fault>, cx: &mut Context) {
        for lane in self.open_lanes(id) {
            self.ledger.edit(lane).error.clone_from(&timeout);
            self.cancel(lane, cx);
        }
        self.ledger.count_lanes(id);
        // What a cancelled job has changed comes back only later. With stages, the step ends after that.
        if self.jobs.visits().any(|other| self.is_within(other, id)) {
            self.ledger.edit(id).stages.get_or_insert_default();
        }
        let conclusion = self.conclusion_after(id, Event::LanesEnded { timeout }, cx);
        self.conclude(id, conclusion, cx);
    }
}
