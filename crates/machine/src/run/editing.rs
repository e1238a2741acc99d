//! A run takes an edited flow, while it works or when it is resumed.

use std::sync::Arc;

use turnwise_flow::{Action, Budget, Call, Fault, Step, StepId, Value, file, renamed, words};

use super::active::Active;
use crate::{
    RunId, VisitId,
    context::Context,
    history::{
        Path, Surroundings,
        rewind::{ends, kept_start, on_path, retarget},
    },
    record::{EarlierStep, Plan, Unit, Visit, VisitRef, VisitState},
    steps::step_of,
};

impl Active {
    pub fn has_plan(&self, plan: &Arc<Plan>) -> bool {
        Arc::ptr_eq(plan, &self.ledger.record.plan)
    }

    /// `None` if the run has that plan already, or the plan no longer has the run's flow.
    fn edited_unit(&self, plan: &Arc<Plan>) -> Option<Arc<Unit>> {
        plan.find(&self.run().unit).filter(|_| !self.has_plan(plan)).cloned()
    }

    /// For the run of a block, the visit that it is the work of.
    pub fn block_visit(&self) -> Option<&VisitRef> {
        self.run().parent.as_ref().filter(|_| self.run().block.is_some())
    }

    /// The id of the visit's step in an edited plan, which has the run's flow under `key`.
    pub fn step_id_in(&self, id: VisitId, plan: &Arc<Plan>, key: &str) -> StepId {
        let step = &self.visit(id).step;
        if self.has_plan(plan) {
            return step.clone();
        }
        let (names, _) = renamed::follow_ids(&self.unit().flow, &plan.unit(key).flow);
        names.get(step).unwrap_or(step).clone()
    }

    /// Refuses an edit that the run cannot take. With `at_work`, its steps under way are to go on.
    pub fn check_edit(&self, plan: &Arc<Plan>, key: &str, at_work: bool) -> Result<(), Fault> {
        let Some(edited) = plan.find(key).filter(|_| !self.has_plan(plan)) else { return Ok(()) };
        let old = &self.unit().flow;
        let edited = &edited.flow;
        let visits = || on_path(self.ledger.records());
        let stands = |visit: &&Visit| at_work || visit.port.is_some();
        file::check_ids_kept(old, edited, &visits().filter(stands).map(|visit| &visit.step).collect())?;
        if !at_work {
            return Ok(());
        }
        let (names, _) = renamed::follow_ids(old, edited);
        let is_lost = |visit: &&Visit| {
            let step = edited.own_step(names.get(&visit.step).unwrap_or(&visit.step));
            step.is_none_or(|step| step.action.kind() != visit.kind)
        };
        match visits().chain(self.ending_visits()).filter(|visit| visit.state.is_open()).find(is_lost) {
            Some(visit) => Err(Fault::new("run-active", words!(edits.step_at_work, step = visit.step))),
            None => Ok(()),
        }
    }

    /// Whether the edit links a further step to one at which the run has ended.
    pub fn is_extended_by(&self, plan: &Arc<Plan>) -> bool {
        let Some(edited) = self.edited_unit(plan).filter(|_| self.run().only.is_none()) else { return false };
        let (names, _) = renamed::follow_ids(&self.unit().flow, &edited.flow);
        ends(self.ledger.records()).any(|visit| {
            let step = edited.flow.steps.get(names.get(&visit.step).unwrap_or(&visit.step));
            step.zip(visit.port).is_some_and(|(step, port)| !step.ports.get(port).is_empty())
        })
    }

    /// Steps and items that start from now on are the edited flow's, and every visit leaves by its links.
    pub fn edit(&mut self, plan: &Arc<Plan>, cx: &mut Context) {
        let Some(old) = self.adopt(plan) else { return };
        self.relink(&old);
        for id in self.ledger.open_visits() {
            let visit = self.visit(id);
            if self.ledger.is_going() && visit.lanes.is_some() && visit.state != VisitState::Interrupted {
                self.catch_up(id, cx);
                self.agenda.add(id);
            }
        }
        self.replace_stranded_jobs(cx);
    }

    /// For the run of a block, before it takes a plan. `key` is that of the block there, if it still has one.
    pub fn set_surroundings(&mut self, surroundings: Surroundings, key: Option<String>) {
        if let Some(key) = key {
            self.ledger.record.run.unit = key;
        }
        self.ledger.surroundings = Some(Box::new(surroundings));
    }

    /// Makes the plan the run's. Gives the flow that the run had, under the ids that its steps have now.
    pub(super) fn adopt(&mut self, plan: &Arc<Plan>) -> Option<Arc<Unit>> {
        let edited = self.edited_unit(plan)?;
        let before = self.ledger.record.plan.before_edit(plan, &self.run().unit);
        let (names, old) = before.as_deref().unwrap_or(self.unit()).under_ids_of(&edited);
        self.ledger.rename_steps(&names);
        let unfinished = on_path(self.ledger.records()).chain(self.ending_visits()).filter(|visit| visit.may_go_on());
        for id in unfinished.map(|visit| visit.id).collect::<Vec<_>>() {
            self.keep_step(id, &old, &edited);
        }
        let budget = &mut self.ledger.record.run.budget;
        *budget = edited_budget(budget, &old.flow.budget, &edited.flow.budget);
        self.ledger.revise(plan.clone());
        self.path = Path::derive(&mut self.ledger);
        Some(Arc::new(old))
    }

    /// If the edit changes the visit's step, the visit keeps the step as it was, for itself and its lanes.
    fn keep_step(&mut self, id: VisitId, old: &Unit, edited: &Unit) {
        let visit = self.visit(id);
        let Some(before) = old.flow.own_step(&visit.step) else { return };
        let is_same = |after: &Step| *after == Step { ports: after.ports.clone(), at: after.at, ..before.clone() };
        if visit.earlier_step(visit.revision).is_none() && !edited.flow.own_step(&visit.step).is_some_and(is_same) {
            let earlier = EarlierStep { until: self.run().revision, step: Some(before.clone()) };
            self.ledger.work(id).earlier.push(earlier);
        }
    }

    /// Points the arrivals that are pending along the links that the flow has now, and derives the path anew.
    pub(super) fn relink(&mut self, old: &Unit) {
        let unit = self.ledger.unit.clone();
        self.ledger.record.run.start = kept_start(self.run(), self.ledger.records(), old, &unit);
        for (id, to) in retarget(self.ledger.records(), &unit) {
            if self.visit(id).to != to && self.run().only.is_none() {
                self.ledger.edit(id).to = to;
            }
        }
        self.path = Path::derive(&mut self.ledger);
    }

    /// Adds to the run's inputs. Gives the sub-runs that it has handed its inputs on to.
    pub fn add_inputs(&mut self, inputs: &Value) -> Result<Vec<RunId>, Fault> {
        self.ledger.add_inputs(inputs)?;
        self.path = Path::derive(&mut self.ledger);
        let hands_on = |id: &VisitId| {
            let step = step_of(&self.ledger.unit, &self.ledger, *id);
            step.is_some_and(|step| matches!(step.action, Action::Call(Call { inputs: None, .. }) | Action::Block(_)))
        };
        let calls = self.ledger.open_visits().into_iter().filter(hands_on);
        Ok(calls.filter_map(|id| self.visit(id).sub_run.clone()).collect())
    }
}

/// A limit that the edit has changed replaces the run's. Any other stays as it was given or raised.
fn edited_budget(run: &Budget, old: &Budget, edited: &Budget) -> Budget {
    Budget {
        tokens: if old.tokens == edited.tokens { run.tokens } else { edited.tokens },
        cost: if old.cost == edited.cost { run.cost } else { edited.cost },
        time: if old.time == edited.time { run.time } else { edited.time },
    }
}
