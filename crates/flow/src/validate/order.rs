//! How steps follow each other.

use std::collections::HashSet;

use super::{Check, Read};
use crate::{Graph, Port, Problem, control::Survey};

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
                let message =
                    "a cycle leads back here with no `loop` step's `again` on it, so only the run's budget bounds it";
                self.warn(head, "", "unbounded-cycle", message.into());
            }
        }
        let forks = survey.forks();
        for (from, arms) in forks.iter().filter_map(|(from, arms)| Some(((*from)?, arms))) {
            for arm in survey.leaving_arms(from, arms) {
                let message = format!("`{}` is outside this loop, so it runs once, after the loop ends", self.id(arm));
                self.warn(from, "", "arm-leaves-loop", message);
            }
        }
        for read in std::mem::take(&mut self.reads) {
            self.read_in_order(&mut survey, &read, !forks.is_empty());
        }
        if flow.steps.values().any(|step| step.action.condition().is_some()) {
            self.conditions_after(survey.joins());
        }
    }

    /// A run that leaves out a step because a link was forgotten would end as `done`.
    fn reach(&mut self, graph: &Graph) {
        let steps = &self.flow.steps;
        let has_links = steps.values().any(|step| Port::ALL.iter().any(|port| !step.ports.get(*port).is_empty()));
        let is_unlinked = !has_links && steps.values().all(|step| !step.action.ports().is_empty());
        for (index, step) in steps.values().enumerate() {
            self.step = Some(index);
            match (graph.reaches(index), step.detached) {
                (false, false) if is_unlinked => {
                    let message = "no step leads to another, so this one would never run. Link them with `next`, or write `steps` as a list, which runs in order";
                    return self.report("", Problem::error("unlinked-steps", message));
                }
                (false, false) => {
                    let message = "nothing leads to this step, so it would never run. Link it, remove it, or keep it aside with `detached: true`";
                    self.report("", Problem::error("unreachable-step", message));
                }
                (true, true) => {
                    let message = "the flow leads to this step, so it runs, although it is marked `detached`";
                    self.report("detached", Problem::warning("invalid-field", message));
                }
                _ => {}
            }
        }
    }

    fn warn(&mut self, step: usize, field: &str, code: &str, message: String) {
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
        let message =
            format!("nothing makes `{}` finish before this step, so its output may not be there", self.id(source));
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
                let message = "parallel steps join before this condition; name the one that it should read in `of`";
                self.report(step.action.condition_field(), Problem::error("ambiguous-condition", message));
            }
            if step.action.has_output() {
                continue;
            }
            let targets = step.action.ports().iter().flat_map(|port| step.ports.get(*port).iter());
            merged.extend(targets.filter_map(|id| flow.steps.get_index_of(id)));
        }
    }
}
