//! Refusing a plan whose commands cannot or may not go to the queues that they name.

use turnwise_flow::{Fault, is_computed_queue, words};
use turnwise_machine::record::{Plan, Policy, Unit};

use super::settings::refusal;

pub(crate) fn check_plan(plan: &Plan, policy: Option<&Policy>) -> Result<(), Fault> {
    require_workers(plan)?;
    if plan.needs_allowed_queues(policy) {
        plan.units.values().try_for_each(|unit| require_allowed(unit))?;
    }
    Ok(())
}

/// Refuses a plan that names a queue, unless this engine can hand jobs over.
pub(crate) fn require_workers(plan: &Plan) -> Result<(), Fault> {
    for unit in plan.units.values() {
        if let Some((step, queue)) = unit.flow.queues().next()
            && let Some(why) = refusal()
        {
            let flow = unit.label.shown();
            return Err(Fault::new(&why.code, words!(queues.unavailable, flow, step, queue, why)));
        }
    }
    Ok(())
}

/// A name that comes from a placeholder is checked by the machine, once it is known. Here the flow must have some.
pub(crate) fn require_allowed(unit: &Unit) -> Result<(), Fault> {
    for (step, queue) in unit.flow.queues() {
        if !is_computed_queue(queue) || unit.allowed_queues.is_empty() {
            unit.require_allowed(queue).map_err(|fault| fault.within(step))?;
        }
    }
    Ok(())
}
