use std::{
    collections::{HashMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
    sync::{Arc, OnceLock},
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use turnwise_flow::{Action, Block, Fault, Files, Flow, Graph, Words, renamed, template::NewNames, words};

use super::Policy;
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
        self.find(key).cloned().unwrap_or_default()
    }

    /// One of its flows, or a block in one of them.
    pub fn find(&self, key: &str) -> Option<&Arc<Unit>> {
        self.units.get(key).or_else(|| {
            let (outer, step) = key.rsplit_once('#')?;
            self.find(outer)?.blocks().get(step)
        })
    }

    /// What this plan has for the unit that is under `key` in the edited one, reading the steps around it by the ids
    /// that they have there.
    pub(crate) fn before_edit(&self, edited: &Self, key: &str) -> Option<Arc<Unit>> {
        self.units.get(key).cloned().or_else(|| {
            let (outer, step) = key.rsplit_once('#')?;
            let (_, outer_unit) = self.before_edit(edited, outer)?.under_ids_of(edited.find(outer)?);
            outer_unit.blocks().get(step).cloned()
        })
    }

    /// The key of the block that a step of the unit `outer` is, or runs for each item.
    pub(crate) fn block_key(outer: &str, step: &str) -> String {
        format!("{outer}#{}", key_part(step))
    }

    /// Whether any of its flows has an `on_failure` or a `finally`.
    pub fn has_endings(&self) -> bool {
        self.units.values().any(|unit| unit.flow.has_endings())
    }

    /// Whether any of its flows or steps says `isolate`.
    pub fn isolates(&self) -> bool {
        self.units.values().any(|unit| unit.isolates())
    }

    /// Whether the test holds for this action, for one inside it, or for one in any flow that it calls.
    pub fn reaches(&self, action: &Action, test: impl Fn(&Action) -> bool) -> bool {
        let mut called = HashSet::new();
        let mut left = vec![action];
        while let Some(action) = left.pop() {
            match action {
                _ if test(action) => return true,
                Action::Each(each) => left.extend(each.body.as_deref().map(|body| &body.action)),
                Action::Block(block) => left.extend(block.steps.values().map(|step| &step.action)),
                Action::Call(call) if called.insert(&call.flow) => {
                    let steps = self.units.get(&call.flow).into_iter().flat_map(|unit| unit.flow.own_steps());
                    left.extend(steps.map(|(_, step)| &step.action));
                }
                _ => {}
            }
        }
        false
    }

    /// Whether any of its commands goes to a worker.
    pub fn uses_workers(&self) -> bool {
        self.actions().any(Action::runs_on_worker)
    }

    /// Whether its flows may use only the queues that a person has allowed them. A worker has no sandbox, and a flow
    /// that an agent wrote may pass a command on to one that a person wrote.
    pub fn needs_allowed_queues(&self, policy: Option<&Policy>) -> bool {
        policy.is_some_and(Policy::confines) || self.units.values().any(|unit| !unit.secrets)
    }

    /// Whether its commands run on this machine, whatever queues they name.
    pub fn is_local(&self) -> bool {
        self.units.values().any(|unit| unit.is_local)
    }

    pub fn make_local(&mut self) {
        for unit in self.units.values_mut().filter(|unit| !unit.is_local) {
            Arc::make_mut(unit).make_local();
        }
    }

    /// The actions of all its flows, inner ones included.
    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.units.values().flat_map(|unit| unit.flow.all_steps()).map(|(_, step)| &step.action)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Unit {
    pub label: FlowLabel,
    /// As it runs: its defaults and the texts of its `text_file`s are in its steps.
    pub flow: Arc<Flow>,
    /// As it was written, if that differs, and without its files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    written: Option<Box<Flow>>,
    /// `flow.dir`, inside `run.dir`. Its name changes with the files.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub folder: Option<String>,
    /// False for a version that an agent wrote, until a person allows it.
    pub secrets: bool,
    /// It was put in the place of a called flow for this run, so an edit of its caller leaves it there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stands_in: bool,
    /// The queues that a person has allowed it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub allowed_queues: Vec<String>,
    /// As it runs, its steps have no `runs_on`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_local: bool,
    #[serde(skip)]
    graph: OnceLock<Arc<Graph>>,
    #[serde(skip)]
    blocks: OnceLock<HashMap<String, Arc<Unit>>>,
    #[serde(skip)]
    isolates: OnceLock<bool>,
}

impl Unit {
    pub fn new(label: FlowLabel, flow: impl Into<Arc<Flow>>, secrets: bool) -> Self {
        let flow: Arc<Flow> = flow.into();
        let folder = flow.needs_folder().then(|| folder_name(&flow.files));
        let (flow, written) = match flow.spelt_out() {
            Some(spelt_out) => {
                (spelt_out.into(), Some(Box::new(Flow { files: Files::default(), ..Arc::unwrap_or_clone(flow) })))
            }
            None => (flow, None),
        };
        Self { label, flow, written, folder, secrets, ..Self::default() }
    }

    /// The flow for a person to read or edit.
    pub fn written(&self) -> Flow {
        Flow { files: self.flow.files.clone(), ..self.written.as_deref().unwrap_or(&self.flow).clone() }
    }

    /// The unit with a change made in its flow.
    pub fn changed(&self, change: impl FnOnce(&mut Flow)) -> Self {
        let mut flow = self.written();
        change(&mut flow);
        let mut changed = Self::new(self.label.clone(), flow, self.secrets);
        changed.stands_in = self.stands_in;
        changed.allowed_queues.clone_from(&self.allowed_queues);
        if self.is_local {
            changed.make_local();
        }
        changed
    }

    fn make_local(&mut self) {
        self.is_local = true;
        if self.flow.queues().next().is_some() {
            self.written.get_or_insert_with(|| Box::new(Flow { files: Files::default(), ..Flow::clone(&self.flow) }));
            Arc::make_mut(&mut self.flow).keep_commands_here();
            self.blocks = OnceLock::new();
        }
    }

    pub fn require_allowed(&self, queue: &str) -> Result<(), Fault> {
        if self.allowed_queues.iter().any(|allowed| allowed == queue) {
            return Ok(());
        }
        Err(Fault::new("queue-not-allowed", words!(queues.not_allowed, flow = self.label.shown(), queue)))
    }

    /// The new ids of the steps that an edit has renamed, and this unit with those ids in it.
    pub(crate) fn under_ids_of(&self, edited: &Self) -> (NewNames, Self) {
        let (names, flow) = renamed::follow_ids(&self.flow, &edited.flow);
        (
            names,
            Self {
                label: self.label.clone(),
                flow: flow.into(),
                secrets: self.secrets,
                allowed_queues: self.allowed_queues.clone(),
                folder: self.folder.clone(),
                ..Self::default()
            },
        )
    }

    /// Whether the flows differ in no more than where their steps lie on the canvas.
    pub(crate) fn has_same_flow(&self, other: &Self) -> bool {
        let unplaced = |unit: &Self| {
            let mut flow = Flow::clone(&unit.flow);
            flow.for_each_step_mut(|step, _| step.at = None);
            flow
        };
        // The order of steps says where a flow starts, and maps are equal whatever their order.
        self.flow.steps.keys().eq(other.flow.steps.keys()) && unplaced(self) == unplaced(other)
    }

    fn isolates(&self) -> bool {
        *self.isolates.get_or_init(|| self.flow.isolations().next().is_some())
    }

    /// They are made when the first is needed, and are not stored.
    fn blocks(&self) -> &HashMap<String, Arc<Unit>> {
        self.blocks.get_or_init(|| self.flow.blocks().map(|(id, flow)| (key_part(id), self.inner(id, flow))).collect())
    }

    /// The unit for a block that this flow's step had before an edit.
    pub(crate) fn earlier_block(&self, step: &str, block: &Block) -> Arc<Unit> {
        let Block { start, steps } = block.clone();
        self.inner(step, Flow { start, steps, ..self.flow.settings_for_inner_steps() })
    }

    /// Its label has no id, so that its runs are not counted among those of a library flow.
    fn inner(&self, step: &str, flow: Flow) -> Arc<Unit> {
        let label = FlowLabel { name: format!("{} › {step}", self.label.name), ..FlowLabel::default() };
        Arc::new(Self {
            label,
            flow: flow.into(),
            secrets: self.secrets,
            allowed_queues: self.allowed_queues.clone(),
            folder: self.folder.clone(),
            ..Self::default()
        })
    }

    pub(crate) fn graph(&self, start: &[String]) -> Arc<Graph> {
        let build = || Arc::new(Graph::new(&self.flow, start));
        if start.is_empty() { self.graph.get_or_init(build).clone() } else { build() }
    }
}

/// A step's id, with no `#` in it.
fn key_part(step: &str) -> String {
    step.replace('%', "%25").replace('#', "%23")
}

fn folder_name(files: &Files) -> String {
    let mut hasher = DefaultHasher::new();
    serde_json::json!(files).hash(&mut hasher);
    format!(".flow-{:016x}", hasher.finish())
}

wire! {
    pub struct FlowLabel {
        /// Absent for a file or a session's own flow.
        pub id: Option<String>,
        pub version: Option<String>,
        pub name: String,
    }
}

impl FlowLabel {
    pub fn id_or_name(&self) -> &str {
        self.id.as_ref().unwrap_or(&self.name)
    }

    /// For a message. A session's own flow may have neither.
    pub fn shown(&self) -> Words {
        match self.id_or_name() {
            "" => words!(runs.untitled),
            name => Words::verbatim(name),
        }
    }
}
