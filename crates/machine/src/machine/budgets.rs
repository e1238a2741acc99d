//! Holding runs to their own budgets, and to those of their callers and batches.

use turnwise_flow::{Budget, Fault};

use super::Machine;
use crate::{
    RunId, Spent,
    context::Owner,
    record::{Run, RunState, Tokens, Usage, VisitRef},
    timers::Timer,
};

impl Machine {
    /// The run and those that called it, each with what has been spent against its budget.
    fn budgets(&self, id: &str) -> impl Iterator<Item = (&Run, Spent)> {
        let chain = std::iter::successors(self.run(id), |run| self.run(&run.parent.as_ref()?.run));
        chain.filter(|run| run.budget != Budget::default()).map(|run| {
            let batch = run.batch.as_ref().and_then(|batch| self.batches.get(batch));
            (run, batch.map_or_else(|| Spent::by(run, self.cx.now), |batch| batch.at(self.cx.now)))
        })
    }

    /// Pauses a run whose time is up. Says whether it has a budget, and why it may make no further request.
    pub(super) fn check_budgets(&mut self, id: &RunId) -> (bool, Option<Fault>) {
        let Some((first, spent)) = self.budgets(id).next() else { return (false, None) };
        let timed = first.budget.time.filter(|_| first.id == *id && first.state == RunState::Running);
        let (left, overdue) =
            (timed.map(|limit| limit.millis.saturating_sub(spent.time)), spent.forbids_work(&first.budget));
        let spent_out = self.budgets(id).find_map(|(run, spent)| spent.forbids_request(&run.budget));
        match (left, overdue) {
            (Some(_), Some(reason)) => _ = self.touch(id, |run, cx| run.pause(reason, cx)),
            (Some(left), None) => self.cx.timers.set(Timer::TimeBudget(id.clone()), self.cx.after(left)),
            (None, _) => self.cx.timers.clear(&Timer::TimeBudget(id.clone())),
        }
        (true, spent_out)
    }

    pub(super) fn spend(&mut self, op: &str, model: &str) -> Result<(), Fault> {
        let Some(Owner::Visit(VisitRef { run: id, visit })) = self.cx.owners.get(op).cloned() else { return Ok(()) };
        let refusal = self.budgets(&id).find_map(|(run, spent)| {
            let unpriced = run.budget.cost.and_then(|_| self.cx.settings.require_price(model).err());
            unpriced.or_else(|| spent.forbids_request(&run.budget))
        });
        let Some(reason) = refusal else { return Ok(()) };
        self.touch(&id, |run, cx| run.refuse_request(visit, reason.clone(), cx));
        Err(reason)
    }

    /// Counts what a run used against the run that called it, or else against its batch.
    pub(super) fn pass_on_use(&mut self, id: &str, model: &str, tokens: Tokens) {
        let Some(Run { parent, batch, .. }) = self.run(id).cloned() else { return };
        if let Some(VisitRef { run, visit }) = parent {
            self.touch(&run, |run, cx| run.spend(visit, model, tokens, cx));
        } else if let Some(batch) = batch.and_then(|batch| self.batches.get_mut(&batch)) {
            let mut used = Usage::default();
            used.add(model, tokens, &self.cx.settings);
            batch.spent.tokens += used.tokens;
            batch.spent.cost += used.cost.unwrap_or(0.0);
        }
    }
}
