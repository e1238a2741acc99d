//! From a reference to a flow that can run, and from a flow to everything that it calls.

use std::{collections::HashMap, sync::Arc};

use turnwise_flow::{Action, Fault, Flow, Problem, Reference};
use turnwise_machine::record::{FlowLabel, Plan, Unit};

use super::{records::Library, versions};
use crate::api::{EntryView, Target};

/// How deep calls may nest.
const CALL_DEPTH: usize = 32;

impl Library {
    /// The flow that `id`, `id@1.2.0` or `id@latest` names: in the library, or else in the workspace's `.turnwise/` folder.
    pub fn resolve(&self, reference: &str, cwd: Option<&str>) -> Result<Unit, Fault> {
        let Reference { id, version } = reference.parse()?;
        let number = version.map_or("latest".to_owned(), |version| version.to_string());
        let view = self.load(&id, Some(&number), cwd)?;
        let label = label(&view);
        let flow = versions::runnable(&view.document, &spell(&label))?;
        Ok(Unit::new(label, flow, !view.untrusted))
    }

    /// The flow with every flow that it calls, directly or not, as they are now.
    fn with_calls(&self, root: Unit, cwd: Option<&str>, beside: Option<&HashMap<String, Flow>>) -> Result<Plan, Fault> {
        let root = Arc::new(root);
        let mut walk = Walk { beside, ..Walk::new(self, root.label.clone(), cwd) };
        walk.plan.units.insert(Plan::ROOT.to_owned(), root.clone());
        for reference in root.flow.calls() {
            walk.visit(reference)?;
        }
        Ok(walk.plan)
    }

    /// The flow to run, with every flow that it calls.
    pub fn plan(&self, target: &Target, cwd: Option<&str>) -> Result<Plan, Fault> {
        let unlisted =
            |flow: Flow| Unit::new(FlowLabel { name: flow.name.clone(), ..FlowLabel::default() }, flow, true);
        let root = match target {
            Target::Reference(reference) => self.resolve(reference, cwd)?,
            Target::Source(source) => unlisted(source.runnable()?),
            Target::Validated(flow, beside) => {
                return self.with_calls(unlisted(Flow::clone(flow)), cwd, Some(beside));
            }
        };
        self.with_calls(root, cwd, None)
    }

    /// Whether running it takes DSH.
    pub fn needs_host(&self, target: &Target, cwd: &str) -> Result<bool, Fault> {
        Ok(self.plan(target, Some(cwd))?.actions().any(Action::needs_host))
    }

    /// As [`Self::load`], with the secrets that it reads and the problems of its calls.
    pub fn view(&self, id: &str, number: Option<&str>, cwd: Option<&str>) -> Result<EntryView, Fault> {
        let mut view = self.load(id, number, cwd)?;
        view.secrets = view.document.flow.iter().flat_map(Flow::secrets).collect();
        let problems = self.call_problems(&view, cwd);
        view.document.problems.extend(problems);
        view.document.problems.sort_by_key(|problem| problem.severity);
        Ok(view)
    }

    /// What would keep each `call` step of this flow from running.
    fn call_problems(&self, view: &EntryView, cwd: Option<&str>) -> Vec<Problem> {
        let mut walk = Walk::new(self, label(view), cwd);
        let mut verdicts = HashMap::new();
        let steps = view.document.flow.iter().flat_map(|flow| flow.all_steps());
        let problems = steps.filter_map(|(id, step)| match &step.action {
            // Validation reports a reference that cannot be read.
            Action::Call(call) if call.flow.parse::<Reference>().is_ok() => {
                let fault = verdicts.entry(&call.flow).or_insert_with(|| walk.visit(&call.flow).err()).clone()?;
                Some(Problem::from(fault).in_step(id).in_field("flow"))
            }
            _ => None,
        });
        problems.collect()
    }
}

fn label(view: &EntryView) -> FlowLabel {
    let version = Some(view.version.clone()).filter(|number| !number.is_empty());
    FlowLabel { id: Some(view.entry.id.clone()), version, name: view.entry.name.clone() }
}

fn spell(label: &FlowLabel) -> String {
    let id = label.id.as_ref().unwrap_or(&label.name);
    label.version.as_ref().map_or_else(|| id.clone(), |version| format!("{id}@{version}"))
}

struct Walk<'a> {
    library: &'a Library,
    cwd: Option<&'a str>,
    /// Flows from the same file or folder as the root.
    beside: Option<&'a HashMap<String, Flow>>,
    plan: Plan,
    /// The callers of the flow being visited, outermost first.
    path: Vec<FlowLabel>,
    /// How many levels each finished reference takes, itself included.
    heights: HashMap<String, usize>,
}

impl<'a> Walk<'a> {
    fn new(library: &'a Library, root: FlowLabel, cwd: Option<&'a str>) -> Self {
        Self { library, cwd, beside: None, plan: Plan::default(), path: vec![root], heights: HashMap::new() }
    }

    fn visit(&mut self, reference: &str) -> Result<usize, Fault> {
        let known = self.heights.get(reference).copied();
        if self.path.len() + known.unwrap_or(1) > CALL_DEPTH + 1 {
            let message = format!("calls nest more than {CALL_DEPTH} deep: {}", self.trail(0, reference));
            return Err(Fault::new("too-deep", message));
        }
        if let Some(height) = known {
            return Ok(height);
        }
        let unit = Arc::new(self.resolve(reference).map_err(|fault| {
            Fault::new(fault.code, format!("{} (called as {})", fault.message, self.trail(0, reference)))
        })?);
        let same = |caller: &FlowLabel| (&caller.id, &caller.version) == (&unit.label.id, &unit.label.version);
        if let Some(start) = self.path.iter().position(same) {
            let trail = self.trail(start, &spell(&unit.label));
            return Err(Fault::new("reference-cycle", format!("these flows call each other in a circle: {trail}")));
        }
        self.path.push(unit.label.clone());
        let below = unit.flow.calls().into_iter().try_fold(0, |most, call| self.visit(call).map(|h| h.max(most)));
        self.path.pop();
        let height = below? + 1;
        self.heights.insert(reference.to_owned(), height);
        self.plan.units.insert(reference.to_owned(), unit);
        Ok(height)
    }

    fn resolve(&self, reference: &str) -> Result<Unit, Fault> {
        let Reference { id, version } = reference.parse()?;
        let Some(flow) = self.beside.and_then(|flows| flows.get(&id)) else {
            return self.library.resolve(reference, self.cwd);
        };
        if version.is_some() {
            let remedy = "a call to a version needs the library, so `turnwise import` the file or folder first";
            return self
                .library
                .resolve(reference, self.cwd)
                .map_err(|fault| Fault::new(&fault.code, format!("{fault}; {remedy}")));
        }
        Ok(Unit::new(FlowLabel { id: Some(id), version: None, name: flow.name.clone() }, flow.clone(), true))
    }

    fn trail(&self, start: usize, end: &str) -> String {
        let callers = self.path[start..].iter().map(spell).filter(|name| !name.is_empty());
        callers.chain([end.to_owned()]).collect::<Vec<_>>().join(" → ")
    }
}
