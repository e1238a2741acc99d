//! What a kind of step sees of its run.

use std::{collections::HashMap, sync::Arc};

use turnwise_flow::{
    Calculated, Effort, Fault, Operands, Scope, Step, Value,
    effect::Destination,
    template::{self, Mapped},
    value::Fields,
};

use crate::{
    Millis, SessionId, VisitId,
    context::Context,
    history::{Ledger, Path, Surroundings},
    mail::Mail,
    record::{Policy, Run, SandboxMode, Unit, Visit, VisitRecord},
    recovery::Recovery,
};

/// What was worked out for each visit away from the engine's thread, because it would have taken too long there.
pub(crate) type Calculations = HashMap<VisitId, Result<Calculated, Fault>>;

/// One visit, in its run.
pub(crate) struct Site<'a> {
    pub id: VisitId,
    pub step: &'a Step,
    pub ledger: &'a mut Ledger,
    pub path: &'a Path,
    pub calculations: &'a Calculations,
    pub cx: &'a Context,
    /// It is the visit's turn in its session.
    pub has_session: bool,
}

/// What a step may consult beyond its own run.
pub(crate) struct Outside<'a> {
    pub mail: &'a mut Mail,
    pub recovery: &'a Recovery,
    /// This run or one above it has a budget.
    pub metered: bool,
    /// Why it may make no further model request.
    pub budget_refusal: Option<Fault>,
}

impl Site<'_> {
    pub fn run(&self) -> &Run {
        self.ledger.run()
    }

    pub fn visit(&self) -> &Visit {
        self.ledger.visit(self.id)
    }

    /// For noting on the visit what people are to see of it.
    pub fn notes(&mut self) -> &mut Visit {
        self.ledger.edit(self.id)
    }

    /// The session whose subagents this run's are, and whose model they inherit.
    pub fn parent_session(&self) -> Option<SessionId> {
        self.run().place.parent_session()
    }

    /// The lanes of this visit that have started, in order.
    pub fn lanes(&self) -> impl Iterator<Item = &VisitRecord> {
        self.ledger.group(self.id).lanes.iter().map(|lane| &*self.ledger.records()[*lane as usize])
    }

    /// `None` unless that visit is an `each`.
    pub fn item_of(&self, group: VisitId, index: usize) -> Option<Value> {
        let items = self.ledger.given(group, "items");
        let item = items.and_then(|items| items.map_or(Ok(None), |items| items.item(index)));
        item.unwrap_or_else(|fault| Some(Value::unreadable(fault)))
    }

    pub fn scope(&self) -> Scope {
        self.scope_of(self.id)
    }

    fn scope_of(&self, id: VisitId) -> Scope {
        let visit = self.ledger.visit(id);
        let lane = visit.parent.zip(visit.index);
        let item = lane.and_then(|(parent, index)| Some((index, self.item_of(parent, index)?)));
        let worked_out = self.calculations.get(&id).and_then(|result| Some(result.as_ref().ok()?.value.clone()));
        // A lane of a `fanout` has no item of its own, but the `fanout` may.
        if let (None, Some(parent)) = (&item, visit.parent) {
            let outer = self.scope_of(parent);
            return Scope { worked_out: worked_out.or(outer.worked_out), ..outer };
        }
        let run = self.run();
        let last = self.path.last(id);
        let outer = self.ledger.surroundings.as_ref().map(|surroundings| &surroundings.scope);
        Scope {
            input: self.ledger.record.input.clone(),
            unset: template::unset_inputs(&self.ledger.unit.flow.inputs, &self.ledger.record.input),
            up: self.path.up(self.ledger),
            last: last.value.clone(),
            clash: last.clash.clone(),
            run_id: outer.map_or_else(|| run.id.as_str().into(), |outer| outer.run_id.clone()),
            run_dir: run.place.dir.as_str().into(),
            flow_dir: self.folder_of(&self.ledger.unit),
            run_started: outer.map_or(run.created_at, |outer| outer.run_started),
            variables: Vec::new(),
            item: item.or_else(|| outer?.item.clone()),
            error: self.path.error(self.ledger, id),
            usage: self.ledger.meter.by_step.clone(),
            trigger: self.ledger.record.trigger.clone(),
            effort: Effort::Quick,
            worked_out,
            // The inputs of a sub-run may have been made up by its caller.
            made_up: self.ledger.has_made_up_values
                || self.ledger.record.lacks_event(&self.ledger.unit.flow)
                || outer.map_or(run.dry && run.parent.is_some(), |outer| outer.made_up),
        }
    }

    /// The `flow.dir` of one of the run's flows.
    pub fn folder_of(&self, unit: &Unit) -> Option<Arc<str>> {
        unit.folder.as_ref().map(|folder| [&self.run().place.dir, "/", folder].concat().into())
    }

    /// Adds the folders in which this visit may write a file.
    pub fn allow(&mut self, destination: &mut Destination) {
        let place = self.ledger.workplace(self.id);
        let policy = place.policy.filter(Policy::confines);
        destination.scratch.clone_from(&self.run().place.dir);
        destination.is_confined = policy.is_some();
        destination.workspace = match policy {
            Some(policy) => (policy.mode == SandboxMode::WorkspaceWrite).then_some(policy.workspace_root),
            None => Some(place.cwd.clone()),
        };
        destination.cwd = place.cwd;
    }

    /// For the visit of a block: what its steps see.
    pub fn surroundings(&self) -> Surroundings {
        // In a loop, the letters from before the block's last round have had their replies.
        let own = self.ledger.outermost(self.id).id;
        let last_round = self.path.tally(self.ledger, self.id).latest.filter(|latest| *latest < own);
        Surroundings {
            scope: self.scope(),
            last_failed: self.path.last_failed(self.ledger, self.id),
            letters: self.path.letters_to_follow(self.ledger, last_round),
            resumed_at: self.resumed_at(),
        }
    }

    /// When the run was last resumed. For a block, that may have been before it began.
    pub fn resumed_at(&self) -> Option<Millis> {
        self.run().resumed_at.max(self.ledger.surroundings.as_ref().and_then(|around| around.resumed_at))
    }

    /// Fills text that people or models read. What a dry run has no value for stays as written and is flagged.
    pub fn prose(&mut self, text: &str) -> Result<String, Fault> {
        let filled = template::prose(text, &self.scope())?;
        self.ledger.flag_missing(self.id, filled.missing);
        Ok(filled.text)
    }

    /// Fills a name, a path or a command, which is of no use with a placeholder left in it.
    pub fn strict(&self, text: &str) -> Result<String, Fault> {
        template::strict(text, &self.scope())
    }

    /// The values of a mapping. What a dry run had no value for is flagged.
    pub fn mapped(&mut self, Mapped { values, missing }: Mapped) -> Fields {
        self.ledger.flag_missing(self.id, missing);
        values
    }

    pub fn operands(&self) -> Operands {
        let condition = self.step.action.condition();
        let subject = condition.map(|condition| self.path.subject(self.ledger, self.id, condition));
        let (subject, failed) = subject.unwrap_or_default();
        Operands { scope: self.scope(), subject, failed }
    }

    /// What the step works out from values alone. If that takes more than a moment, this fails for lack of effort, and
    /// the run has it worked out elsewhere and resolves the step again.
    pub fn calculate(&mut self) -> Result<Value, Fault> {
        let Calculated { value, missing } = match self.calculations.get(&self.id) {
            Some(result) => result.clone()?,
            None => self.step.action.calculate(&self.operands(), Effort::Quick)?,
        };
        self.ledger.flag_missing(self.id, missing);
        Ok(value)
    }
}
