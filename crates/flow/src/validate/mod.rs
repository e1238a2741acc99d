//! What keeps a flow from running, and what is likely a slip.

mod blocks;
mod keys;
mod keywords;
mod notify_and_window;
mod order;
mod readings;
mod settings;
mod sources;
mod step;
mod tracking;
mod triggers;
mod values;

use std::{
    cell::OnceCell,
    collections::{HashMap, HashSet},
};

use blocks::{OuterRead, Surroundings};
use indexmap::IndexMap;

use crate::{Action, Flow, Json, Problem, StepId, Words, after_errors, limits, schema, template::Names, words};

/// All problems of a flow, errors first.
pub fn validate(flow: &Flow) -> Vec<Problem> {
    let inner_steps = flow.all_steps().map(|(_, step)| match &step.action {
        Action::Block(block) => block.steps.len(),
        _ => 0,
    });
    if flow.steps.len() + inner_steps.sum::<usize>() > limits::STEPS {
        return vec![
            Problem::error("too-large", words!(checks.too_many_steps, limit = limits::STEPS)).in_field("steps"),
        ];
    }
    let mut check = Check::new(flow, Surroundings::default());
    check.settings();
    check.steps();
    check.endings();
    if check.reads_undeclared {
        check.undeclared_inputs();
    }
    check.order();
    check.problems.sort_by_key(|problem| problem.severity);
    check.problems
}

pub(crate) struct Check<'a> {
    flow: &'a Flow,
    around: Surroundings<'a>,
    /// The step being checked, and how many `do`s deep in it.
    step: Option<usize>,
    depth: usize,
    /// The field being checked is filled for each item of its step.
    is_per_item: bool,
    /// That step, or one around it, has a `when`.
    is_guarded: bool,
    /// Where problems are reported, while that is a step inside the one being checked.
    reports_at: Option<Location>,
    problems: Vec<Problem>,
    reads: Vec<Read>,
    outer_reads: Vec<OuterRead>,
    after_errors: HashSet<usize>,
    owners: OnceCell<HashMap<StepId, StepId>>,
    sources: sources::Sources<'a>,
    /// Whether any step may read an input that is not declared. Finding out which takes another pass.
    reads_undeclared: bool,
}

/// One step reading the output of another.
struct Read {
    reader: usize,
    field: String,
    source: usize,
    /// Where it is written, if that is inside the reader.
    location: Option<Location>,
}

/// Where a problem is.
#[derive(Clone)]
struct Location {
    within: Vec<StepId>,
    step: Option<StepId>,
    field: String,
}

impl<'a> Check<'a> {
    fn new(flow: &'a Flow, around: Surroundings<'a>) -> Self {
        Self {
            flow,
            around,
            step: None,
            depth: 0,
            is_per_item: false,
            is_guarded: false,
            reports_at: None,
            problems: Vec::new(),
            reads: Vec::new(),
            outer_reads: Vec::new(),
            after_errors: after_errors(&flow.steps),
            owners: OnceCell::new(),
            sources: sources::Sources::new(flow),
            reads_undeclared: false,
        }
    }

    fn steps(&mut self) {
        let flow = self.flow;
        let mut blocks = flow.blocks();
        for (index, outer) in flow.steps.values().enumerate() {
            self.step = Some(index);
            self.is_guarded = self.around.is_guarded;
            for (depth, step) in std::iter::successors(Some(outer), |step| step.body()).enumerate() {
                self.depth = depth;
                self.is_guarded |= !step.when.is_empty();
                self.step(step);
                self.values(step);
            }
            if let Some((id, inner)) = outer.block().and_then(|_| blocks.next()) {
                self.block(id, &inner);
            }
        }
        self.depth = 0;
    }

    fn in_each(&self) -> bool {
        self.depth > 0 || self.around.in_each || self.is_per_item
    }

    fn has_error(&self) -> bool {
        self.around.has_error || self.is_after_error_port()
    }

    /// Whether `error` can be read here, and yet is `none` in a run that has not failed.
    fn may_have_succeeded(&self) -> bool {
        self.around.may_have_succeeded && !self.is_after_error_port()
    }

    fn is_after_error_port(&self) -> bool {
        self.step.is_some_and(|step| self.after_errors.contains(&step))
    }

    pub fn names(&self) -> Names<'a> {
        Names::File { inputs: &self.flow.inputs, in_each: self.in_each(), has_error: self.has_error() }
    }

    fn id(&self, step: usize) -> &StepId {
        self.flow.steps.as_slice().get_index(step).expect("a step of this flow").0
    }

    fn field(&self, name: &str) -> String {
        "do.".repeat(self.depth) + name
    }

    fn location(&self, field: &str) -> Location {
        self.reports_at.clone().unwrap_or_else(|| Location {
            within: self.around.within.clone(),
            step: self.step.map(|step| self.id(step).clone()),
            field: self.field(field),
        })
    }

    pub fn report(&mut self, field: &str, problem: impl Into<Problem>) {
        let Location { within, step, field } = self.location(field);
        let field = Some(field).filter(|field| !field.is_empty());
        let problem = Problem { step, field, ..problem.into() }.inside(&within);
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
        self.flow.steps.get_index_of(id).ok_or_else(|| self.unknown_step(id))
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
        self.input_names();
        self.defaults();
        self.isolation(&flow.isolate);
        self.files();
        self.notify();
        self.window();
        self.triggers();
        self.positive_amount("concurrency", &flow.concurrency);
        self.positive("max_steps", flow.max_steps);
        self.positive("max_turns", flow.max_turns);
        self.positive("queue.limit", flow.queue.limit);
        self.positive("budget.tokens", flow.budget.tokens);
        self.positive("budget.cost", flow.budget.cost.map(|cost| cost.max(0.0)));
        self.positive("budget.time", flow.budget.time.map(|time| time.millis));
    }
}
