//! What keeps a flow from running, and what is likely a slip.

mod keys;
mod keywords;
mod order;
mod readings;
mod sources;
mod step;
mod values;

use indexmap::IndexMap;

use crate::{Flow, Json, Problem, StepId, Words, limits, problem::suggestion, schema, template::Names, words};

/// All problems of a flow, errors first.
pub fn validate(flow: &Flow) -> Vec<Problem> {
    if flow.steps.len() > limits::STEPS {
        return vec![
            Problem::error("too-large", words!(checks.too_many_steps, limit = limits::STEPS)).in_field("steps"),
        ];
    }
    let mut check = Check {
        flow,
        step: None,
        depth: 0,
        problems: Vec::new(),
        reads: Vec::new(),
        sources: sources::Sources::new(flow),
        reads_undeclared: false,
    };
    check.settings();
    for (index, step) in flow.steps.values().enumerate() {
        for (depth, step) in std::iter::successors(Some(step), |step| step.body()).enumerate() {
            (check.step, check.depth) = (Some(index), depth);
            check.step(step);
            check.values(step);
        }
    }
    check.depth = 0;
    if check.reads_undeclared {
        check.undeclared_inputs();
    }
    check.order();
    check.problems.sort_by_key(|problem| problem.severity);
    check.problems
}

pub(crate) struct Check<'a> {
    flow: &'a Flow,
    /// The step being checked, and how many `do`s deep in it.
    step: Option<usize>,
    depth: usize,
    problems: Vec<Problem>,
    reads: Vec<Read>,
    sources: sources::Sources<'a>,
    /// Whether any step may read an input that is not declared. Finding out which takes another pass.
    reads_undeclared: bool,
}

/// One step reading the output of another.
struct Read {
    reader: usize,
    field: String,
    source: usize,
}

impl<'a> Check<'a> {
    pub fn names(&self) -> Names<'a> {
        Names::File { inputs: &self.flow.inputs, in_each: self.depth > 0 }
    }

    fn id(&self, step: usize) -> &StepId {
        self.flow.steps.as_slice().get_index(step).expect("a step of this flow").0
    }

    fn field(&self, name: &str) -> String {
        "do.".repeat(self.depth) + name
    }

    pub fn report(&mut self, field: &str, problem: impl Into<Problem>) {
        let field = Some(self.field(field)).filter(|field| !field.is_empty());
        let problem = Problem { step: self.step.map(|step| self.id(step).clone()), field, ..problem.into() };
        if self.problems.last() != Some(&problem) {
            self.problems.push(problem);
        }
    }

    pub fn invalid(&mut self, field: &str, message: Words) {
        self.report(field, Problem::error("invalid-field", message));
    }

    pub fn positive<N: Default + PartialEq>(&mut self, field: &str, number: Option<N>) {
        if number == Some(N::default()) {
            self.invalid(field, words!(checks.not_positive));
        }
    }

    /// The step with this id, or the error that there is none.
    fn find(&self, id: &str) -> Result<usize, Problem> {
        self.flow.steps.get_index_of(id).ok_or_else(|| {
            let hint = suggestion(id, self.flow.steps.keys().map(String::as_str));
            Problem::error("unknown-step", words!(checks.no_step, id, hint))
        })
    }

    pub fn targets(&mut self, field: &str, ids: &[StepId]) {
        for id in ids {
            if let Err(problem) = self.find(id) {
                self.report(field, problem);
            }
        }
    }

    pub fn schemas(&mut self, field: &str, schemas: &IndexMap<String, Json>) {
        for (name, written) in schemas {
            let field = format!("{field}.{name}");
            if !written.is_object() && !written.is_boolean() {
                self.report(&field, Problem::error("invalid-schema", words!(checks.not_a_schema)));
                continue;
            }
            self.keywords(&field, written);
            let default = written.get("default").filter(|default| !default.is_null());
            match default.map_or_else(
                || schema::require_valid(written).map(|()| None),
                |value| schema::complaints(written, value),
            ) {
                Ok(Some(why)) => {
                    self.report(&field, Problem::error("invalid-schema", words!(checks.wrong_default, why)))
                }
                Ok(None) => {}
                Err(fault) => self.report(&field, fault),
            }
        }
    }

    fn settings(&mut self) {
        let flow = self.flow;
        if flow.steps.is_empty() {
            self.report("steps", Problem::error("empty-flow", words!(checks.empty_flow)));
        }
        self.targets("start", &flow.start);
        self.schemas("inputs", &flow.inputs);
        self.positive("concurrency", flow.concurrency);
        self.positive("max_steps", flow.max_steps);
        self.positive("max_turns", flow.max_turns);
        self.positive("queue.limit", flow.queue.limit);
        self.positive("budget.tokens", flow.budget.tokens);
        self.positive("budget.cost", flow.budget.cost.map(|cost| cost.max(0.0)));
        self.positive("budget.time", flow.budget.time.map(|time| time.millis));
    }
}
