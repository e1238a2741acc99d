//! Which inputs a run takes, and which it cannot do without.

use std::{collections::HashMap, rc::Rc};

use serde_json::json;
use turnwise_flow::{
    Action, Call, Fault, Flow, Graph, Json, Map, StepId, Value, Words, schema,
    template::{self, Undeclared},
    words,
};
use turnwise_machine::record::{FlowLabel, Plan, Run};

use crate::{
    Engine, Handler, Topic,
    api::{ListInputs, Values},
};

/// The inputs of one flow, by name.
#[derive(Default)]
pub(super) struct Inputs {
    schemas: Map,
    /// Why each is required that the flow itself does not declare.
    reasons: HashMap<String, Reason>,
}

#[derive(Clone)]
enum Reason {
    Read(Undeclared),
    HandedOn { step: StepId, flow: String },
}

impl Reason {
    fn words(&self) -> Words {
        match self {
            Self::Read(input) => words!(
                requests.input_is_read,
                step = input.step,
                written = format!("{:.200}", input.written),
                remedy = input.remedy()
            ),
            Self::HandedOn { step, flow } => words!(requests.input_is_handed_on, step, flow),
        }
    }
}

impl Inputs {
    /// Those of a plan's own flow. Refuses a plan in which a `call` does not give an input that its flow needs.
    pub fn of(plan: &Plan, start: &[StepId]) -> Result<Self, Fault> {
        Survey { plan, called: HashMap::new() }.inputs(&plan.unit(Plan::ROOT).flow, start)
    }

    /// Those of a run's flow in this plan.
    pub fn of_run(run: &Run, plan: &Plan) -> Result<Self, Fault> {
        Survey { plan, called: HashMap::new() }.inputs(&plan.unit(&run.unit).flow, &run.start)
    }

    pub fn schema(&self, name: &str) -> Option<&Json> {
        self.schemas.get(name)
    }

    /// The schemas of those that a run has no value for, but for the optional ones that it was asked for `earlier`.
    pub fn new_since(mut self, earlier: &Self, past: &Value) -> Map {
        let was_declined =
            |name: &str, schema: &Json| earlier.schemas.contains_key(name) && !schema::is_required(schema);
        self.schemas.retain(|name, schema| !past.may_have(name) && !was_declined(name, schema));
        self.schemas
    }

    /// The given values that a run does not have yet. Refused if one is still lacking, or would replace another.
    pub fn check_added(&self, flow: &Flow, past: &Value, given: Map) -> Result<Map, Fault> {
        let past = if let Json::Object(past) = past.clone().into_json()? { past } else { Map::new() };
        if let Some(name) = given.keys().find(|name| past.get(*name).is_some_and(|had| *had != given[*name])) {
            return Err(Fault::new("invalid-input", words!(edits.input_taken, name)));
        }
        let open = self.schemas.clone().into_iter().filter(|(name, _)| !past.contains_key(name)).collect();
        let added: Map = given.into_iter().filter(|(name, _)| !past.contains_key(name)).collect();
        template::check_input_spelling(&open, &added)?;
        let mut all = self
            .check(flow, past.into_iter().chain(added.clone()).collect())
            .map_err(|fault| Fault::new(&fault.code, words!(edits.input_lacking, why = fault)))?;
        all.retain(|name, _| added.contains_key(name));
        Ok(all)
    }

    /// Like [`Self::check`], for values that someone has just written. A slip in a name is refused too.
    pub fn check_new(&self, flow: &Flow, given: Map) -> Result<Map, Fault> {
        template::check_input_spelling(&self.schemas, &given)?;
        self.check(flow, given)
    }

    /// The given values with defaults added, unless one that is required is missing or a declared one does not fit.
    fn check(&self, flow: &Flow, given: Map) -> Result<Map, Fault> {
        let lacking = self.schemas.keys().filter(|name| !given.contains_key(*name));
        let mut wrong: Vec<Words> = lacking
            .filter_map(|name| Some(words!(requests.input_required, name, why = self.reasons.get(name)?.words())))
            .collect();
        match schema::check_inputs(&flow.inputs, given) {
            Ok(values) if wrong.is_empty() => return Ok(values),
            Ok(_) => {}
            Err(fault) if wrong.is_empty() => return Err(fault),
            Err(fault) => wrong.insert(0, fault.message),
        }
        Err(Fault::new("invalid-input", Words::clauses(wrong)))
    }

    fn add_undeclared(&mut self, input: Undeclared) {
        let mut schema = if input.is_text { json!({ "type": "string" }) } else { json!({}) };
        if input.is_needed {
            self.reasons.insert(input.name.clone(), Reason::Read(input.clone()));
        } else {
            schema["required"] = false.into();
        }
        self.schemas.insert(input.name, schema);
    }
}

struct Survey<'a> {
    plan: &'a Plan,
    called: HashMap<String, Rc<Inputs>>,
}

impl Survey<'_> {
    fn inputs(&mut self, flow: &Flow, start: &[StepId]) -> Result<Inputs, Fault> {
        let mut inputs = Inputs { schemas: flow.inputs.clone().into_iter().collect(), ..Inputs::default() };
        for input in template::undeclared_inputs(flow, start) {
            inputs.add_undeclared(input);
        }
        for (step, call) in calls(flow, start) {
            let called = self.called(&call.flow)?;
            for (name, schema) in called.schemas.iter().filter(|(_, schema)| schema::is_required(schema)) {
                match &call.inputs {
                    Some(given) if given.contains_key(name) => {}
                    Some(_) => {
                        let message = words!(requests.input_not_passed, name, flow = call.flow, step);
                        return Err(Fault::new("invalid-input", message));
                    }
                    // What the caller declares about it stands: it may not reach the call without it.
                    None if flow.inputs.contains_key(name) => {}
                    None => {
                        let reason = Reason::HandedOn { step: step.clone(), flow: call.flow.clone() };
                        inputs.reasons.insert(name.clone(), reason);
                        inputs.schemas.insert(name.clone(), schema.clone());
                    }
                }
            }
        }
        Ok(inputs)
    }

    /// A plan has no circle of calls, and they nest only so deep.
    fn called(&mut self, reference: &str) -> Result<Rc<Inputs>, Fault> {
        if let Some(known) = self.called.get(reference) {
            return Ok(known.clone());
        }
        let inputs = Rc::new(self.inputs(&self.plan.unit(reference).flow, &[])?);
        self.called.insert(reference.to_owned(), inputs.clone());
        Ok(inputs)
    }
}

/// The `call` steps that `start` leads to.
fn calls<'a>(flow: &'a Flow, start: &[StepId]) -> Vec<(&'a StepId, &'a Call)> {
    let graph = std::cell::LazyCell::new(|| Graph::new(flow, start));
    // An ending is always reached.
    let is_reached = |id: &StepId| flow.steps.get_index_of(id).is_none_or(|index| graph.reaches(index));
    let calls = flow.all_steps().filter_map(|(id, step)| match &step.action {
        Action::Call(call) if is_reached(id) => Some((id, call)),
        _ => None,
    });
    calls.collect()
}

impl Handler for ListInputs {
    const TOPICS: &[Topic] = &[Topic::Library];

    async fn handle(self, engine: &Engine) -> Result<Values, Fault> {
        let plan = engine.library.plan(&self.target, self.cwd.as_deref())?;
        let mut schemas = Inputs::of(&plan, self.from.as_slice())?.schemas;
        let root = plan.unit(Plan::ROOT);
        for (name, mut described) in described_inputs(engine, &root.label)? {
            if root.flow.inputs.contains_key(&name) {
                continue;
            }
            // The flow cannot run without it, whatever its description says.
            if schemas.get(&name).is_some_and(schema::is_required) {
                described["required"] = true.into();
            }
            schemas.insert(name, described);
        }
        Ok(schemas)
    }
}

/// What an imported flow said of its inputs in its own format.
fn described_inputs(engine: &Engine, FlowLabel { id, version, .. }: &FlowLabel) -> Result<Map, Fault> {
    let (Some(id), Some(version), Some(translator)) = (id, version, engine.translator()) else {
        return Ok(Map::new());
    };
    let original = engine.library.original(id, version)?;
    Ok(original.map(|original| translator.described_inputs(&original)).unwrap_or_default())
}
