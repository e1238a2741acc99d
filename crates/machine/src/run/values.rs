//! What a visit sees, what a run gives, and which values may be kept.

use std::{
    collections::{BTreeSet, HashSet},
    sync::Arc,
};

use turnwise_flow::{
    Action, Condition, Effort, Fault, Scope, Step, StepId, Test, Value,
    condition::has_tool_errors,
    template::{self, Clash},
};

use super::Active;
use crate::{VisitId, record::VisitState};

/// `last`, and the visits whose outputs it is made of. With none, it is the run's input.
pub(super) struct Last {
    pub value: Value,
    pub sources: Vec<VisitId>,
    /// How those outputs differ, if they are several.
    pub clash: Option<Arc<Clash>>,
}

/// Every output of a visit or a run passes here before it is kept, so no later step and no store meets a value that is
/// beyond the limits.
pub(super) fn admit(what: &str, value: Value) -> Result<Value, Fault> {
    value.check(what)?;
    Ok(value)
}

impl Active {
    /// A field of what a visit was given.
    pub(super) fn given(&self, id: VisitId, key: &str) -> Result<Option<Value>, Fault> {
        self.visits[id as usize].input.as_ref().map_or(Ok(None), |input| input.field(key))
    }

    /// `None` unless the visit is an `each`.
    pub(super) fn item_of(&self, id: VisitId, index: usize) -> Option<Value> {
        let item = self.given(id, "items").and_then(|items| items.map_or(Ok(None), |items| items.item(index)));
        item.unwrap_or_else(|fault| Some(Value::unreadable(fault)))
    }

    pub(super) fn scope(&self, id: VisitId) -> Scope {
        let (run, visit) = (&self.record.run, self.visit(id));
        let item =
            visit.parent.zip(visit.index).and_then(|(parent, index)| Some((index, self.item_of(parent, index)?)));
        // A lane of a `fanout` has no item of its own, but the `fanout` may.
        if let (None, Some(parent)) = (&item, visit.parent) {
            let outer = self.scope(parent);
            return Scope { worked_out: self.worked_out(id).or(outer.worked_out), ..outer };
        }
        Scope {
            input: self.record.input.clone(),
            unset: template::unset_inputs(&self.unit.flow.inputs, &self.record.input),
            up: self.up.clone(),
            last: self.seen[id as usize].value.clone(),
            clash: self.seen[id as usize].clash.clone(),
            run_id: run.id.as_str().into(),
            run_dir: run.place.dir.as_str().into(),
            item,
            effort: Effort::Quick,
            worked_out: self.worked_out(id),
            // The inputs of a sub-run may have been made up by its caller.
            made_up: self.stubbed || (run.dry && run.parent.is_some()),
        }
    }

    /// As [`Self::subject`]. A tool that failed in one arm of a join is not hidden by another arm.
    pub(super) fn subject_of(&self, id: VisitId, condition: &Condition) -> (Value, bool) {
        let (subject, failed) = self.subject(id, condition.of.as_ref());
        if !matches!(condition, Condition { test: Test::ToolFailed(_), of: None, .. }) {
            return (subject, failed);
        }
        // If one cannot be read, the condition is given that one and fails on it.
        let has_errors = |output: &&Value| has_tool_errors(output).unwrap_or(true);
        let mut outputs = self.outputs_of(&self.seen[id as usize].sources).into_iter().map(|(_, output)| output);
        (outputs.find(has_errors).cloned().unwrap_or(subject), failed)
    }

    /// The output that a condition reads, and whether its step failed.
    pub(super) fn subject(&self, id: VisitId, of: Option<&String>) -> (Value, bool) {
        let named = of.map(|step| self.tallies[self.unit.flow.steps.get_index_of(step)?].latest);
        let last = match named {
            None => self.seen[id as usize].clone(),
            Some(Some(latest)) => self.passed_on(latest),
            Some(None) => return (Value::default(), false),
        };
        let failed = |id: &VisitId| self.judge_said_no(*id).unwrap_or(self.visit(*id).state == VisitState::Failed);
        let named_judge = named.flatten().and_then(|id| self.judge_said_no(id));
        (last.value.clone(), named_judge.unwrap_or_else(|| last.sources.iter().any(failed)))
    }

    /// `None` unless the visit is a judge's that has answered.
    fn judge_said_no(&self, id: VisitId) -> Option<bool> {
        let visit = self.visit(id);
        let condition = self.unit.flow.steps.get(&visit.step)?.action.condition()?;
        matches!(condition.test, Test::Judge(_)).then_some(visit.decision? == condition.negate)
    }

    fn passed_on(&self, id: VisitId) -> Arc<Last> {
        match &self.visits[id as usize].output {
            Some(output) => Arc::new(Last { value: output.clone(), sources: vec![id], clash: None }),
            None => self.seen[id as usize].clone(),
        }
    }

    /// The `last` of a step that these visits reached: the new outputs of its arms, merged in file order.
    pub(super) fn join(&self, after: &[VisitId]) -> Arc<Last> {
        if let [only] = after {
            return self.passed_on(*only);
        }
        let mut sources: BTreeSet<VisitId> = after.iter().flat_map(|id| self.passed_on(*id).sources.clone()).collect();
        // An arm that made nothing passes on an output from before the fork, which the other arms have built on.
        let oldest = sources.first().copied().unwrap_or_default();
        let (mut left, mut walked): (Vec<VisitId>, _) = (sources.iter().copied().collect(), HashSet::new());
        while let Some(id) = left.pop() {
            for earlier in self.seen[id as usize].sources.iter().filter(|earlier| **earlier >= oldest) {
                if walked.insert(*earlier) {
                    sources.remove(earlier);
                    left.push(*earlier);
                }
            }
        }
        let mut sources: Vec<VisitId> = sources.into_iter().collect();
        sources.sort_by_key(|id| self.unit.flow.steps.get_index_of(&self.visit(*id).step));
        let arms = self.outputs_of(&sources);
        let outputs: Vec<&Value> = arms.iter().map(|(_, output)| *output).collect();
        let (value, clash) = match Clash::among(&arms).and_then(|clash| Ok((Value::merge(&outputs)?, clash))) {
            _ if outputs.is_empty() => (self.record.input.clone(), None),
            Ok((merged, clash)) => (merged, clash.map(Arc::new)),
            Err(fault) => (Value::unreadable(fault), None),
        };
        Arc::new(Last { value, sources, clash })
    }

    fn outputs_of(&self, visits: &[VisitId]) -> Vec<(&StepId, &Value)> {
        let records = visits.iter().map(|id| &self.visits[*id as usize]);
        records.filter_map(|record| Some((&record.visit.step, record.output.as_ref()?))).collect()
    }

    /// All of `last` as a result. Where merging would lose something, each arm's output is under its step's id.
    pub(super) fn whole(&self, last: &Last) -> Value {
        let arms = self.outputs_of(&last.sources);
        // Two commands are kept apart even when they happen to say the same, so that a result has one shape.
        let blanks = arms.iter().filter_map(|(step, _)| Some(self.unit.flow.steps.get(*step)?.action.blank_output()));
        let mut keys = HashSet::new();
        let mut fixed_keys = blanks.filter_map(|blank| blank.as_object().cloned()).flatten();
        if last.clash.is_none() && fixed_keys.all(|(key, _)| keys.insert(key)) {
            return last.value.clone();
        }
        Value::object(arms.into_iter().map(|(step, output)| (step, output.clone())))
    }

    pub(super) fn run_output(&self) -> Value {
        let steps = &self.unit.flow.steps;
        let latest =
            || steps.iter().zip(&self.tallies).filter_map(|((name, step), tally)| Some((name, step, tally.latest?)));
        let chosen = |(name, step, id): (&String, &Step, VisitId)| match &self.record.run.only {
            Some(only) => (name == only).then_some(id),
            None => matches!(step.action, Action::Output(_)).then_some(id),
        };
        let mut ends: Vec<VisitId> = latest().filter_map(chosen).collect();
        if ends.is_empty() {
            ends = latest().map(|(_, _, id)| id).filter(|id| self.visit(*id).to.is_empty()).collect();
        }
        self.whole(&self.join(&ends))
    }
}
