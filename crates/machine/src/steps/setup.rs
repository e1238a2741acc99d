//! Which visits are isolated, and the commands that prepare their copies.

use std::sync::Arc;

use turnwise_flow::{Action, Exec, Fault, Flow, Isolation, Process, Scope, Shell, Step, StepKind, template};

use super::{call::inputs_for, site::Site};
use crate::{history::Ledger, record::Unit};

/// The flow that the step calls, if that flow says `isolate`. The call then has the copy for it.
pub(crate) fn isolated_callee(step: &Step, ledger: &Ledger) -> Option<Arc<Unit>> {
    let Action::Call(call) = &step.action else { return None };
    ledger.record.plan.units.get(&call.flow).filter(|unit| unit.flow.isolate.is_on()).cloned()
}

/// The `setup` of an `isolate` in the visit's own flow, as the visit sees its values.
pub(crate) fn setup_at(site: &Site, isolation: Option<&Isolation>, shell: Shell) -> Result<Option<Process>, Fault> {
    isolation.map_or(Ok(None), |isolation| resolve(isolation, &site.ledger.unit.flow, &site.scope(), shell))
}

/// The `setup` of the flow that the visit calls, which reads that flow's inputs and files.
pub(crate) fn setup_of_callee(site: &mut Site, shell: Shell) -> Result<Option<Process>, Fault> {
    let (Action::Call(call), Some(callee)) = (&site.step.action, isolated_callee(site.step, site.ledger)) else {
        return Ok(None);
    };
    let input = inputs_for(call, &callee, site)?;
    let unset = template::unset_inputs(&callee.flow.inputs, &input);
    let scope = Scope { input, unset, flow_dir: site.folder_of(&callee), ..site.scope() };
    resolve(&callee.flow.isolate, &callee.flow, &scope, shell)
}

/// Whether a copy for these actions needs no `setup` on this machine, since only workers use its files.
pub(crate) fn is_only_for_workers(reaches: impl Fn(fn(&Action) -> bool) -> bool) -> bool {
    let uses_files_here = |action: &Action| {
        use StepKind::{Block, Branch, Call, Checkpoint, Each, Fail, Input, Loop, Output, Sleep, Transform};
        let uses_none = matches!(
            action.kind(),
            Block | Branch | Call | Checkpoint | Each | Fail | Input | Loop | Output | Sleep | Transform
        );
        !uses_none && !action.runs_on_worker()
    };
    reaches(Action::runs_on_worker) && !reaches(uses_files_here)
}

fn resolve(isolation: &Isolation, flow: &Flow, scope: &Scope, shell: Shell) -> Result<Option<Process>, Fault> {
    let Some(command) = isolation.setup() else { return Ok(None) };
    let exec = Exec { command: Some(command.clone()), env: flow.defaults.env.clone(), ..Exec::default() };
    exec.resolve(scope, shell).map(Some).map_err(|fault| fault.within("isolate.setup"))
}
