//! In dsh-flow-queue, a loop that has used up its rounds takes its exit.

use crate::{Action, Branch, Flow, Step, StepId, Targets, Test};

/// Where such a loop leads if its exit leads nowhere. No node can have this id.
pub const END: &str = "(end)";

pub(super) fn link_exhausted(flow: &mut Flow) {
    for step in flow.steps.values_mut() {
        if matches!(&step.action, Action::Loop(repeat) if repeat.until.is_some()) && step.ports.exhausted.is_empty() {
            step.ports.exhausted = implied_targets(step);
        }
    }
    if is_end_used(flow) && !flow.steps.contains_key(END) {
        // It does nothing, and has no output that would take the place of the run's.
        let end = Action::Branch(Branch { condition: Some(Test::Always(true).into()) });
        flow.steps.insert(END.to_owned(), end.into());
    }
}

pub(super) fn unlink_exhausted(flow: &mut Flow) {
    for step in flow.steps.values_mut().filter(|step| step.ports.exhausted == implied_targets(step)) {
        step.ports.exhausted = Targets::default();
    }
    drop_unused_end(flow);
}

pub(super) fn drop_unused_end(flow: &mut Flow) {
    if !is_end_used(flow) {
        flow.steps.shift_remove(END);
    }
}

fn is_end_used(flow: &Flow) -> bool {
    flow.steps.values().flat_map(|step| step.ports.all()).any(|id| id == END)
}

fn implied_targets(step: &Step) -> Targets {
    if step.ports.exit.is_empty() { Targets(vec![StepId::from(END)]) } else { step.ports.exit.clone() }
}
