//! Holding runs to their own budgets, and to those of their callers and batches.

use turnwise_flow::{Budget, Fault, StepId};

use super::Machine;
use crate::{
    OpId, RunId, Spent,
    context::Owner,
    forecast::Forecast,
    record::{Run, RunState, Tokens, VisitRef},
    timers::Timer,
};

impl Machine {
    /// The run and those that called it.
    fn callers(&self, id: &str) -> impl Iterator<Item = &Run> {
        std::iter::successors(self.run(id), |run| self.run(&run.parent.as_ref()?.run))
    }

    /// The run and those that called it, each with what has been spent against its budget.
    fn budgets(&self, id: &str) -> impl Iterator<Item = (&Run, Spent)> {
        self.callers(id).filter(|run| run.budget != Budget::default()).map(|run| {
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
        let Some(VisitRef { run: id, visit }) = self.visit_of(op).cloned() else { return Ok(()) };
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
            batch.spent.add(Spent::on(model, tokens, &self.cx.settings));
        }
    }

    /// Whether each budget over the operation has room for what its next request and those under way are likely to
    /// use. One request at a time is always let through, so a run ends at its limit and not before it.
    pub fn has_room(&self, op: &str, model: &str, under_way: &[OpId]) -> bool {
        let Some(visit) = self.visit_of(op) else { return true };
        let likely = |visit: &VisitRef| {
            let Some((family, step)) = self.forecast_key(visit) else { return Spent::default() };
            Forecast::likely(self.forecasts.get(&family), &step, model, &self.cx.settings)
        };
        self.budgets(&visit.run).all(|(run, mut spent)| {
            let shares = |other: &&VisitRef| self.budgets(&other.run).any(|(other, _)| account(other) == account(run));
            let others: Vec<&VisitRef> = under_way.iter().filter_map(|op| self.visit_of(op)).filter(shares).collect();
            for visit in others.iter().chain([&visit]) {
                spent.add(likely(visit));
            }
            others.is_empty() || spent.fits(&run.budget)
        })
    }

    pub(super) fn note_request(&mut self, op: &str, model: &str, tokens: Tokens) {
        let budgeted = self.visit_of(op).filter(|visit| self.budgets(&visit.run).next().is_some());
        if let Some((family, step)) = budgeted.and_then(|visit| self.forecast_key(visit)) {
            self.forecasts.entry(family).or_default().note(step, Spent::on(model, tokens, &self.cx.settings));
        }
    }

    fn visit_of(&self, op: &str) -> Option<&VisitRef> {
        match self.cx.owners.get(op)? {
            Owner::Visit(visit) => Some(visit),
            _ => None,
        }
    }

    /// The outermost run or batch that the visit is part of, and its flow and step.
    fn forecast_key(&self, visit: &VisitRef) -> Option<(String, (String, StepId))> {
        let run = self.runs.get(&visit.run)?;
        let step = (run.run().unit.clone(), run.visit(visit.visit).step.clone());
        Some((account(self.callers(&visit.run).last()?).clone(), step))
    }
}

/// Whose budget a run's is: its own, or its batch's.
fn account(run: &Run) -> &String {
    run.batch.as_ref().unwrap_or(&run.id)
}
