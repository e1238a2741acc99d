//! How steps lead to one another.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::{Flow, Port, Ports, Step, StepId};
use crate::{Action, Block};

impl Ports {
    /// The steps that any port names, whether or not its step has that port.
    pub(crate) fn all(&self) -> impl Iterator<Item = &StepId> {
        Port::ALL.iter().flat_map(|port| self.get(*port).iter())
    }
}

impl Step {
    /// Its kind's ports. A `fail` has none, unless it may be skipped.
    pub fn exits(&self) -> &'static [Port] {
        match self.action.ports() {
            [] if !self.when.is_empty() => &[Port::Next],
            ports => ports,
        }
    }

    /// The port that it leaves by when its `when` is false.
    pub fn port_when_skipped(&self) -> Port {
        match self.action {
            Action::Branch(_) => Port::Else,
            Action::Loop(_) => Port::Exit,
            _ => Port::Next,
        }
    }

    /// The steps that its exits lead to.
    pub(crate) fn followers(&self) -> impl Iterator<Item = &StepId> {
        self.exits().iter().flat_map(|port| self.ports.get(*port).iter())
    }
}

impl Flow {
    pub(crate) fn start_ids(&self) -> impl Iterator<Item = &StepId> {
        start_ids(&self.start, &self.steps)
    }

    /// Whether the step is on a straight way to a `fail`, as `undo` is in `undo → alert → fail`. A `fail` that has a
    /// `when` counts only for a step that has one too.
    pub fn leads_to_fail(&self, id: &str) -> bool {
        // This is asked for each step of a chain, so the look ahead is bounded.
        const FARTHEST: usize = 16;
        let Some(first) = self.steps.get(id) else { return false };
        let way = std::iter::successors(Some(first), |step| match &step.ports.next[..] {
            [only] => self.steps.get(only),
            _ => None,
        });
        let fail = way.skip(1).take(FARTHEST).find(|step| matches!(step.action, Action::Fail(_)));
        fail.is_some_and(|fail| fail.when.is_empty() || !first.when.is_empty())
    }
}

impl Block {
    pub(crate) fn start_ids(&self) -> impl Iterator<Item = &StepId> {
        start_ids(&self.start, &self.steps)
    }
}

/// The ids in `start`, or else the first step's.
fn start_ids<'a>(start: &'a [StepId], steps: &'a IndexMap<StepId, Step>) -> impl Iterator<Item = &'a StepId> {
    start.iter().chain(steps.keys().next().filter(|_| start.is_empty()))
}

/// Whether the steps start at the first, and the `next` of each is the one after it and no other.
pub(crate) fn follow_in_order(start: &[StepId], steps: &IndexMap<StepId, Step>) -> bool {
    let leads_on = |(index, step): (usize, &Step)| {
        let following = steps.get_index(index + 1).map(|(id, _)| id);
        step.ports.next.iter().eq(following)
    };
    start.is_empty() && steps.values().enumerate().all(leads_on)
}

/// The places of the steps that an `error` port leads to, at once or later.
pub(crate) fn after_errors(steps: &IndexMap<StepId, Step>) -> HashSet<usize> {
    let mut left: Vec<&StepId> = steps.values().flat_map(|step| step.ports.error.iter()).collect();
    let mut found = HashSet::new();
    while let Some(id) = left.pop() {
        if let Some((index, _, step)) = steps.get_full(id)
            && found.insert(index)
        {
            left.extend(step.followers());
        }
    }
    found
}
