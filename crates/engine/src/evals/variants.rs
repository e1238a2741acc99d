//! The variants of an eval: other values for inputs, or another model in every step.

use std::sync::Arc;

use turnwise_flow::{Action, Branch, Fault, Flow, Json, Lanes, Loop, Map, Route, Test, Words, words};
use turnwise_machine::record::Plan;

use crate::{
    api::{Variant, Vary},
    reading::typed_input,
};

const MODEL: &str = "model";
const MOST_VARIANTS: usize = 64;

/// What a variant changes.
#[derive(Clone, Default)]
pub(crate) struct Variation {
    pub shown: Variant,
    pub inputs: Map,
    pub model: Option<String>,
}

fn refusal(why: Words) -> Fault {
    Fault::new("invalid-eval", why.within("--vary"))
}

/// Every combination, with the last key changing fastest. `taken` has a schema for each input of the plan's flow.
pub(crate) fn combine(vary: &[Vary], plan: &Plan, taken: &Map) -> Result<Vec<Variation>, Fault> {
    let mut variations = vec![Variation::default()];
    for (at, Vary { key, values }) in vary.iter().enumerate() {
        if vary[..at].iter().any(|earlier| earlier.key == *key) {
            return Err(refusal(words!(evals.key_twice, key)));
        }
        if values.is_empty() || variations.len() * values.len() > MOST_VARIANTS {
            return Err(refusal(words!(evals.variant_count, limit = MOST_VARIANTS)));
        }
        let is_model = key == MODEL && !taken.contains_key(MODEL);
        check_key(key, is_model, plan, taken)?;
        let mut read: Vec<(&String, Json)> = Vec::new();
        for text in values {
            let value = if is_model { Route::parse(text, None)?.name().into() } else { typed(key, text, taken)? };
            if read.iter().any(|(_, earlier)| *earlier == value) {
                return Err(refusal(words!(evals.value_twice, key, value = text)));
            }
            read.push((text, value));
        }
        let with_each_value = |variation: &Variation| {
            read.iter().map(|(text, value)| variation.with(key, text, value, is_model)).collect::<Vec<_>>()
        };
        variations = variations.iter().flat_map(with_each_value).collect();
    }
    Ok(variations)
}

/// Variants that differ in nothing that the flow reads would be told apart by chance alone.
fn check_key(key: &str, is_model: bool, plan: &Plan, taken: &Map) -> Result<(), Fault> {
    if is_model {
        let is_judge = |action: &Action| action.condition().is_some_and(|asked| matches!(asked.test, Test::Judge(_)));
        let asks_model = plan.actions().any(|action| action.kind().asks_model() || is_judge(action));
        return if asks_model { Ok(()) } else { Err(refusal(words!(evals.no_model_step))) };
    }
    // A flow that names no input may still read them all, as `input` or `last`.
    if taken.is_empty() || taken.contains_key(key) || plan.units.values().any(|unit| unit.flow.inputs.contains_key(key))
    {
        return Ok(());
    }
    let known = taken.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
    Err(refusal(words!(evals.no_input, key, known)))
}

fn typed(key: &str, text: &str, taken: &Map) -> Result<Json, Fault> {
    typed_input(key, text, taken.get(key)).map_err(|fault| refusal(fault.message))
}

impl Variation {
    fn with(&self, key: &str, text: &str, value: &Json, is_model: bool) -> Self {
        let mut variation = self.clone();
        let separator = if variation.shown.name.is_empty() { "" } else { ", " };
        variation.shown.name += &format!("{separator}{key}={text}");
        variation.shown.values.insert(key.to_owned(), value.clone());
        if is_model {
            variation.model = value.as_str().map(str::to_owned);
        } else {
            variation.inputs.insert(key.to_owned(), value.clone());
        }
        variation
    }

    /// The plan with this variant's model, if it has one, in all its flows.
    pub fn applied_to(&self, plan: &Plan) -> Plan {
        let mut plan = plan.clone();
        if let Some(model) = &self.model {
            for unit in plan.units.values_mut() {
                *unit = Arc::new(unit.changed(|flow| use_model(flow, model)));
            }
        }
        plan
    }
}

/// Makes it the flow's default, and takes away every other choice. An effort that was written for another model goes
/// with that model, and a fallback would have another model answer in this one's name.
fn use_model(flow: &mut Flow, model: &str) {
    let old_default = flow.defaults.model.replace(model.to_owned());
    let is_other = |own: Option<&String>| own.or(old_default.as_ref()).is_some_and(|written| written != model);
    if is_other(None) {
        flow.defaults.effort = None;
    }
    let leave_to_default = |own: &mut Option<String>, effort: &mut Option<String>| {
        if is_other(own.take().as_ref()) {
            *effort = None;
        }
    };
    flow.for_each_step_mut(|step, _| {
        step.fallback.clear();
        match &mut step.action {
            Action::Prompt(prompt) => leave_to_default(&mut prompt.model, &mut prompt.effort),
            Action::Agent(agent) => leave_to_default(&mut agent.model, &mut agent.effort),
            Action::Fanout(fanout) => {
                if let Lanes::List(lanes) = &mut fanout.lanes {
                    for lane in lanes {
                        leave_to_default(&mut lane.model, &mut lane.effort);
                    }
                }
            }
            Action::Model(switch) if switch.model != model => {
                model.clone_into(&mut switch.model);
                switch.effort = None;
            }
            Action::Branch(Branch { condition: Some(condition) })
            | Action::Loop(Loop { until: Some(condition), .. }) => condition.model = None,
            _ => {}
        }
    });
}
