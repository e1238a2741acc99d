//! How steps follow each other.

use std::collections::HashSet;

use super::{Check, Read};
use crate::{Graph, Port, Problem, Words, control::Survey, words};

impl Check<'_> {
    pub(super) fn order(&mut self) {
        let flow = self.flow;
        let mut survey = Survey::new(flow);
        if survey.graph.start().is_empty() {
            return;
        }
        self.reach(&survey.graph);
        if !survey.graph.heads().is_empty() {
            for &head in Graph::through(flow, &[], |port| port != Port::Again).heads().iter().rev() {
                self.warn(head, "", "unbounded-cycle", words!(checks.unbounded_cycle));
            }
        }
        let forks = survey.forks();
        for (from, arms) in forks.iter().filter_map(|(from, arms)| Some(((*from)?, arms))) {
            for arm in survey.leaving_arms(from, arms) {
                let message = words!(checks.arm_leaves_loop, step = self.id(arm));
                self.warn(from, "", "arm-leaves-loop", message);
            }
        }
        for read in std::mem::take(&mut self.reads) {
            self.reports_at.clone_from(&read.location);
            self.read_in_order(&mut survey, &read, !forks.is_empty());
        }
        self.reports_at = None;
        if flow.steps.values().any(|step| step.action.condition().is_some()) {
            self.conditions_after(survey.joins());
        }
    }

    /// A run that leaves out a step because a link was forgotten would end as `done`.
    fn reach(&mut self, graph: &Graph) {
        let steps = &self.flow.steps;
        let has_links = steps.values().any(|step| step.ports.all().next().is_some());
        let is_unlinked = !has_links && steps.values().all(|step| !step.exits().is_empty());
        for (index, step) in steps.values().enumerate() {
            self.step = Some(index);
            match (graph.reaches(index), step.detached) {
                (false, false) if is_unlinked => {
                    return self.report("", Problem::error("unlinked-steps", words!(checks.unlinked_steps)));
                }
                (false, false) => self.report("", Problem::error("unreachable-step", words!(checks.unreachable_step))),
                (true, true) => self.warn(index, "detached", "invalid-field", words!(checks.detached_but_reached)),
                _ => {}
            }
        }
    }

    fn warn(&mut self, step: usize, field: &str, code: &str, message: Words) {
        self.step = Some(step);
        self.report(field, Problem::warning(code, message));
    }

    fn read_in_order(&mut self, survey: &mut Survey, read: &Read, has_forks: bool) {
        let Read { reader, source, .. } = *read;
        if !survey.graph.reaches(reader) || (source != reader && survey.precedes(source, reader)) {
            return;
        }
        // In a cycle, a later step's output is that of the round before.
        if survey.share_a_cycle(source, reader) && (!has_forks || survey.precedes(reader, source)) {
            return;
        }
        let message = words!(checks.unordered_read, step = self.id(source));
        self.warn(reader, &read.field, "unordered-read", message);
    }

    /// After a join, `last` is a merge in which one arm's text hides the others.
    fn conditions_after(&mut self, mut merged: Vec<usize>) {
        let flow = self.flow;
        let mut seen = HashSet::new();
        while let Some(index) = merged.pop() {
            let step = &flow.steps[index];
            if !seen.insert(index) {
                continue;
            }
            if step.action.condition().is_some_and(|condition| condition.reads_text() && condition.of.is_none()) {
                self.step = Some(index);
                let message = words!(checks.ambiguous_condition);
                self.report(step.action.condition_field(), Problem::error("ambiguous-condition", message));
            }
            if step.action.has_output() && step.when.is_empty() {
                continue;
            }
            merged.extend(step.followers().filter_map(|id| flow.steps.get_index_of(id)));
        }
    }
}
