//! Some of a flow's steps as a flow of their own.

use std::collections::HashSet;

use indexmap::IndexSet;

use super::inputs::inputs_read;
use crate::{Flow, Port, StepId};

/// The chosen steps with the links between them, and the inputs and files that they read. It starts where control
/// enters them.
pub fn excerpt(flow: &Flow, chosen: &[StepId]) -> Flow {
    let chosen: HashSet<&StepId> = chosen.iter().collect();
    let mut part = Flow { files: flow.files.clone(), ..Flow::default() };
    for (id, step) in flow.steps.iter().filter(|(id, _)| chosen.contains(id)) {
        let mut step = step.clone();
        for &port in Port::ALL {
            step.ports.get_mut(port).0.retain(|target| chosen.contains(target));
        }
        part.steps.insert(id.clone(), step);
    }

    // A copy gets its own prompts, so that new ids can be written into them without changing the original's file.
    let mut part = part.spelt_out().unwrap_or(part);
    if !part.needs_folder() {
        part.files = Default::default();
    }

    let start = entries(flow, &chosen);
    if !start.iter().eq(part.steps.keys().take(1)) {
        part.start.0 = start;
    }

    let reads = part.placed_steps().flat_map(|placed| inputs_read(&placed, flow));
    let names: HashSet<String> = reads.map(|(input, _)| input.name).collect();
    part.inputs = flow.inputs.clone();
    part.inputs.retain(|name, _| names.contains(name));
    part.files = flow.files.clone();
    part.drop_unnamed_files();
    part
}

/// The chosen steps that a run starts at, or else the one nearest to its start.
fn entries(flow: &Flow, chosen: &HashSet<&StepId>) -> Vec<StepId> {
    let mut reached: IndexSet<&StepId> = flow.start_ids().collect();
    let starts: Vec<StepId> = reached.iter().copied().filter(|id| chosen.contains(id)).cloned().collect();
    if !starts.is_empty() {
        return starts;
    }
    let mut walked = 0;
    while let Some(&id) = reached.get_index(walked) {
        if chosen.contains(id) {
            return vec![id.clone()];
        }
        if let Some(step) = flow.steps.get(id) {
            reached.extend(step.ports.all());
        }
        walked += 1;
    }
    Vec::new()
}
