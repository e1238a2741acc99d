//! The flow of a trial: it calls the user's flow, and grades the answer.

use std::sync::Arc;

use serde_json::json;
use turnwise_flow::{Action, Fault, Flow, Isolation, Json, template, validate, words};
use turnwise_machine::record::{Plan, Unit};

use crate::api::Grading;

/// The ids of its steps. The first is what an expression calls the answer.
pub(super) const OUTPUT: &str = "output";
pub(super) const EXPECT: &str = "expect";
/// Any text or number would meet a condition, so a slip such as a missing `==` would pass every case.
pub(super) const IS_BOOLEAN: &str = "is_boolean";
pub(super) const JUDGE: &str = "judge";
/// The key of the user's flow in the plan. It is no reference, so no flow that is called can have it.
const TESTED: &str = "(flow)";

pub(crate) struct Harness(Flow);

impl Harness {
    /// `columns` are the inputs that the cases and the variants give. Whatever can be found wrong now costs nothing.
    pub fn new<'a>(
        grading: &Grading,
        tested: &Flow,
        columns: impl IntoIterator<Item = &'a String>,
    ) -> Result<Self, Fault> {
        let mut flow = Flow { inputs: tested.inputs.clone(), ..steps(grading)? };
        for column in columns {
            flow.inputs.entry(column.clone()).or_insert_with(|| json!({}));
        }
        if let Some(read) = template::undeclared_inputs(&flow, &[]).into_iter().find(|read| read.is_needed) {
            let known = flow.inputs.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            let why = words!(evals.no_column, name = read.name, known);
            return Err(Fault::new("invalid-eval", why.within(format!("--{}", read.step))));
        }
        let mut problems = validate(&flow).into_iter().filter(|problem| problem.is_error());
        if let Some((step, why)) = problems.find_map(|problem| Some((problem.step?, problem.message))) {
            return Err(Fault::new("invalid-eval", why.within(format!("--{step}"))));
        }
        if let Action::Call(call) = &mut flow.steps[OUTPUT].action {
            TESTED.clone_into(&mut call.flow);
        }
        Ok(Self(Flow { inputs: tested.inputs.clone(), ..flow }))
    }

    /// The plan of a trial of this one.
    pub fn around(&self, mut plan: Plan) -> Plan {
        let tested = plan.unit(Plan::ROOT);
        // These hold only on the flow that a run starts with.
        let mut flow = Flow { name: tested.flow.name.clone(), queue: tested.flow.queue.clone(), ..self.0.clone() };
        if plan.actions().any(|action| action.may_change_files() || action.uses_any_file()) {
            flow.isolate = Isolation::on();
        }
        plan.units.insert(Plan::ROOT.to_owned(), Arc::new(Unit::new(tested.label.clone(), flow, tested.secrets)));
        plan.units.insert(TESTED.to_owned(), tested);
        plan
    }
}

/// The judge is asked only about an answer that meets the expression.
fn steps(Grading { expect, judge, judge_model }: &Grading) -> Result<Flow, Fault> {
    if expect.is_none() && judge.is_none() {
        return Err(Fault::new("invalid-eval", words!(evals.no_grading)));
    }
    let first_check = if expect.is_some() { EXPECT } else { JUDGE };
    let mut steps = json!({ OUTPUT: { "kind": "call", "flow": "flow", "next": first_check } });
    if let Some(expect) = expect {
        let then: Json = judge.iter().map(|_| JUDGE).collect();
        let expression = template::reading_step(expect, OUTPUT);
        steps[EXPECT] = json!({ "kind": "branch", "if": { "expr": expression }, "then": IS_BOOLEAN });
        steps[IS_BOOLEAN] =
            json!({ "kind": "branch", "if": { "expr": format!("({expression}) is boolean") }, "then": then });
    }
    if let Some(judge) = judge {
        let condition = json!({ "judge": judge, "aside": true, "of": OUTPUT, "model": judge_model });
        steps[JUDGE] = json!({ "kind": "branch", "if": condition });
    }
    Ok(serde_json::from_value(json!({ "steps": steps })).expect("any texts make such a flow"))
}
