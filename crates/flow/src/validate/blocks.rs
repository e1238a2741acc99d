//! Steps inside a block or an ending. They are checked as a flow of their own, which may read the steps around it.

use std::collections::HashMap;

use super::{Check, Location};
use crate::{Block, Ending, Flow, Problem, StepId, expr::Presence, problem::suggestion, template::Reading, words};

/// What lies around the steps that are being checked.
#[derive(Clone, Default)]
pub(super) struct Surroundings<'a> {
    /// The ids of the steps around them, and the flows that those belong to, from the outside in.
    pub within: Vec<StepId>,
    flows: Vec<&'a Flow>,
    pub in_each: bool,
    pub has_error: bool,
    /// They are in `finally`, which runs after a success too, and no `error` port leads to them.
    pub may_have_succeeded: bool,
    /// One of those steps has a `when`.
    pub is_guarded: bool,
    /// The one step is an ending.
    pub is_ending: bool,
}

/// A reading of an outer step's output, which is checked where that step is.
pub(super) struct OuterRead {
    location: Location,
    written: String,
    path: Vec<String>,
    presence: Presence,
    is_guarded: bool,
}

impl Check<'_> {
    pub fn block_fields(&mut self, block: &Block) {
        if block.steps.is_empty() {
            self.required("steps", "");
        }
        for id in block.start.iter().filter(|id| !block.steps.contains_key(*id)) {
            let hint = suggestion(id, block.steps.keys().map(String::as_str));
            self.report("start", Problem::error("unknown-step", words!(checks.no_step, id, hint)));
        }
    }

    /// `inner` is the block of the step that has just been checked.
    pub(super) fn block(&mut self, id: &StepId, inner: &Flow) {
        let mut around = Surroundings {
            in_each: self.in_each(),
            has_error: self.has_error(),
            may_have_succeeded: self.may_have_succeeded(),
            is_guarded: self.is_guarded,
            is_ending: false,
            ..self.around.clone()
        };
        around.within.push(id.clone());
        around.flows.push(self.flow);
        self.inside(inner, around);
    }

    pub(super) fn endings(&mut self) {
        let flow = self.flow;
        self.step = None;
        for (id, step) in flow.endings() {
            if flow.steps.contains_key(id) {
                self.report(id, Problem::error("id-taken", words!(control.ending_id_taken, id)));
            }
            let alone = Flow { steps: [(id.clone(), step.clone())].into(), ..flow.settings_for_inner_steps() };
            let around = Surroundings {
                flows: vec![flow],
                has_error: true,
                may_have_succeeded: id == Ending::Finally.id(),
                is_ending: true,
                ..Surroundings::default()
            };
            self.inside(&alone, around);
        }
    }

    fn inside(&mut self, flow: &Flow, around: Surroundings) {
        let mut inner = Check::new(flow, around);
        inner.steps();
        if !inner.around.is_ending {
            inner.order();
        }
        self.problems.append(&mut inner.problems);
        self.reads_undeclared |= inner.reads_undeclared;
        for read in inner.outer_reads {
            self.read_from_inside(read);
        }
    }

    /// The step around the reader counts as the one that reads, but a problem is the reader's.
    fn read_from_inside(&mut self, read: OuterRead) {
        let id = &read.path[1];
        if !self.flow.steps.contains_key(id) {
            return self.outer_reads.push(read);
        }
        let was_guarded = std::mem::replace(&mut self.is_guarded, read.is_guarded);
        self.reports_at = Some(read.location.clone());
        let reading = Reading { written: &read.written, path: read.path.clone(), presence: read.presence };
        self.output(&read.location.field, &reading, id);
        self.reports_at = None;
        self.is_guarded = was_guarded;
    }

    pub(super) fn read_outer_step(&mut self, field: &str, reading: &Reading) {
        self.outer_reads.push(OuterRead {
            location: self.location(field),
            written: reading.written.to_owned(),
            path: reading.path.clone(),
            presence: reading.presence,
            is_guarded: self.is_guarded,
        });
    }

    /// Whether the id is that of a step around these, and of none of their own.
    pub(super) fn is_outer(&self, id: &str) -> bool {
        self.around.flows.iter().any(|flow| flow.steps.contains_key(id)) && !self.flow.steps.contains_key(id)
    }

    /// Checks the ids of steps whose outputs are read, which may be outer ones.
    pub fn readable(&mut self, field: &str, ids: &[StepId]) {
        let own: Vec<StepId> = ids.iter().filter(|id| !self.is_outer(id)).cloned().collect();
        self.targets(field, &own);
    }

    /// Why none of these steps has this id.
    pub(super) fn unknown_step(&self, id: &str) -> Problem {
        let owners = self.owners.get_or_init(|| owners(self.flow));
        let message = if self.is_outer(id) {
            words!(control.step_is_outside, id)
        } else if let Some(owner) = owners.get(id) {
            words!(control.step_is_inside, id, owner)
        } else {
            let flows = [self.flow].into_iter().chain(self.around.flows.iter().rev().copied());
            let hint = suggestion(id, flows.flat_map(|flow| flow.steps.keys()).map(String::as_str));
            words!(checks.no_step, id, hint)
        };
        Problem::error("unknown-step", message)
    }
}

/// For the id of each step in a block, that of the step around it.
fn owners(flow: &Flow) -> HashMap<StepId, StepId> {
    let blocks = flow.own_steps().filter_map(|(owner, step)| Some((owner, step.block()?)));
    blocks.flat_map(|(owner, block)| block.steps.keys().map(move |id| (id.clone(), owner.clone()))).collect()
}
