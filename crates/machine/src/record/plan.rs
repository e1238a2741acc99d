use std::{
    collections::HashSet,
    sync::{Arc, OnceLock},
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use turnwise_flow::{Action, Flow, Graph};

use crate::wire;

/// A flow and every flow that it calls, as they were when a run started.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Plan {
    /// By the reference as written in a `call`; the flow that was started is under [`Plan::ROOT`].
    pub units: IndexMap<String, Arc<Unit>>,
}

impl Plan {
    pub const ROOT: &str = "";

    /// An empty flow if it has none under that key.
    pub fn unit(&self, key: &str) -> Arc<Unit> {
        self.units.get(key).cloned().unwrap_or_default()
    }

    /// Whether the test holds for this action, for one inside it, or for one in any flow that it calls.
    pub fn reaches(&self, action: &Action, test: impl Fn(&Action) -> bool) -> bool {
        let mut called = HashSet::new();
        let mut left = vec![action];
        while let Some(action) = left.pop() {
            match action {
                _ if test(action) => return true,
                Action::Each(each) => left.extend(each.body.as_deref().map(|body| &body.action)),
                Action::Call(call) if called.insert(&call.flow) => {
                    let steps = self.units.get(&call.flow).into_iter().flat_map(|unit| unit.flow.steps.values());
                    left.extend(steps.map(|step| &step.action));
                }
                _ => {}
            }
        }
        false
    }

    /// The actions of all its flows, those inside an `each` included.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.units.values().flat_map(|unit| unit.flow.all_steps()).map(|(_, step)| &step.action)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Unit {
    pub label: FlowLabel,
    pub flow: Flow,
    /// False for a version that an agent wrote, until a person allows it.
    pub secrets: bool,
    /// It was put in the place of a called flow for this run, so an edit of its caller leaves it there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stands_in: bool,
    #[serde(skip)]
    graph: OnceLock<Arc<Graph>>,
}

impl Unit {
    pub fn new(label: FlowLabel, flow: Flow, secrets: bool) -> Self {
        Self { label, flow, secrets, stands_in: false, graph: OnceLock::new() }
    }

    /// The unit with a change made in its flow.
    pub fn changed(&self, change: impl FnOnce(&mut Flow)) -> Self {
        let mut flow = self.flow.clone();
        change(&mut flow);
        Self { stands_in: self.stands_in, ..Self::new(self.label.clone(), flow, self.secrets) }
    }

    /// Whether the flows differ in no more than where their steps lie on the canvas.
    pub(crate) fn has_same_flow(&self, other: &Self) -> bool {
        let unplaced = |unit: &Self| {
            let mut flow = unit.flow.clone();
            for step in flow.steps.values_mut() {
                step.at = None;
            }
            flow
        };
        // The order of steps says where a flow starts, and maps are equal whatever their order.
        self.flow.steps.keys().eq(other.flow.steps.keys()) && unplaced(self) == unplaced(other)
    }

    pub(crate) fn graph(&self, start: &[String]) -> Arc<Graph> {
        let build = || Arc::new(Graph::new(&self.flow, start));
        if start.is_empty() { self.graph.get_or_init(build).clone() } else { build() }
    }
}

wire! {
    pub struct FlowLabel {
        /// Absent for a file or a session's own flow.
        pub id: Option<String>,
        pub version: Option<String>,
        pub name: String,
    }
}
