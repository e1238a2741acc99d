use std::collections::{BTreeMap, HashSet};

use super::{Graph, graph::indexes};
use crate::Flow;

/// Answers validation's questions about order. All answers share a bound on work; past it they raise no complaint.
pub(crate) struct Survey<'a> {
    flow: &'a Flow,
    pub graph: Graph,
    work_left: usize,
}

impl<'a> Survey<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        Self { flow, graph: Graph::new(flow, &[]), work_left: 2_000_000 }
    }

    fn spend(&mut self, work: usize) -> bool {
        self.work_left = self.work_left.saturating_sub(work + 1);
        self.work_left > 0
    }

    /// As [`Graph::cycles`], within the bound on work.
    fn cycles(&mut self, step: usize) -> Vec<usize> {
        let heads: Vec<usize> = self.graph.cycles(step).take(64).collect();
        self.spend(heads.len());
        heads
    }

    /// Whether `later` waits for `earlier`.
    pub fn precedes(&mut self, earlier: usize, later: usize) -> bool {
        let mut seen = HashSet::from([earlier]);
        let mut pending = vec![earlier];
        while let Some(node) = pending.pop() {
            let is_step = node < self.flow.steps.len();
            if (is_step && self.graph.is_ancestor(node, later)) || !self.spend(self.graph.waiters[node].len()) {
                return true;
            }
            pending.extend(self.graph.waiters[node].iter().filter(|waiter| seen.insert(**waiter)));
        }
        false
    }

    pub fn share_a_cycle(&mut self, one: usize, other: usize) -> bool {
        self.cycles(one).last().is_some_and(|outer| self.cycles(other).last() == Some(outer))
    }

    /// Each list of steps that go ahead together, with the step that fires it.
    pub fn forks(&self) -> Vec<(Option<usize>, Vec<usize>)> {
        let ports = self
            .flow
            .steps
            .values()
            .enumerate()
            .flat_map(|(index, step)| step.exits().iter().map(move |port| (Some(index), &**step.ports.get(*port))));
        (ports.chain([(None, &*self.flow.start)]))
            .filter(|(_, targets)| targets.len() > 1)
            .map(|(from, targets)| (from, indexes(self.flow, targets).collect()))
            .collect()
    }

    /// The arms of a fork that leave a cycle in which another arm stays.
    pub fn leaving_arms(&mut self, from: usize, arms: &[usize]) -> Vec<usize> {
        let cycles = self.cycles(from);
        let mut left = |arm: usize| {
            let own = self.cycles(arm);
            cycles.iter().filter(|head| !own.contains(head)).count()
        };
        let counts: Vec<usize> = arms.iter().map(|&arm| left(arm)).collect();
        let fewest = counts.iter().min().copied();
        arms.iter().zip(counts).filter(|(_, count)| Some(*count) > fewest).map(|(arm, _)| *arm).collect()
    }

    /// The steps at which two arms of one fork can arrive together.
    pub fn joins(&mut self) -> Vec<usize> {
        let ranks = self.ranks();
        let mut joins = Vec::new();
        for (from, arms) in self.forks() {
            // Follow all arms in order. Each node is labelled with its arm, or with the last join before it.
            let nodes = arms.iter().map(|&arm| self.graph.entry(from, arm));
            let mut front: BTreeMap<usize, (usize, usize)> = nodes.map(|node| (ranks[node], (node, node))).collect();
            let mut direct: HashSet<usize> = front.values().map(|(node, _)| *node).collect();
            while front.len() > 1
                && let Some((_, (node, label))) = front.pop_first()
            {
                if !self.spend(self.graph.waiters[node].len()) {
                    return joins;
                }
                for &waiter in &self.graph.waiters[node] {
                    let (_, known) = front.entry(ranks[waiter]).or_insert((waiter, label));
                    if *known != label && (*known != waiter || direct.remove(&waiter)) {
                        *known = waiter;
                        joins.push(self.graph.step_of(waiter));
                    }
                }
            }
        }
        joins
    }

    /// A number for each node, greater than that of any node it waits on.
    fn ranks(&self) -> Vec<usize> {
        let waiters = &self.graph.waiters;
        let mut blockers = vec![0; waiters.len()];
        for &waiter in waiters.iter().flatten() {
            blockers[waiter] += 1;
        }
        let mut free: Vec<usize> = (0..waiters.len()).filter(|&node| blockers[node] == 0).collect();
        let mut ranks = vec![0; waiters.len()];
        for rank in 0.. {
            let Some(node) = free.pop() else { break };
            ranks[node] = rank;
            for &waiter in &waiters[node] {
                blockers[waiter] -= 1;
                if blockers[waiter] == 0 {
                    free.push(waiter);
                }
            }
        }
        ranks
    }
}
