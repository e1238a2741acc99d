//! What a flow from one of the replaced plugins must say to mean here what it meant there.

use crate::{Flow, Graph};

/// Those plugins let a node lie unconnected.
pub fn mark_detached(flow: &mut Flow) {
    let graph = Graph::new(flow, &[]);
    for (index, step) in flow.steps.values_mut().enumerate() {
        step.detached = !graph.reaches(index);
    }
}
