use std::{collections::HashSet, mem::take, ops::Range};

use super::walk::Walk;
use crate::{Flow, Port, StepId, after_errors};

/// A flow without its cycles: who waits on whom.
///
/// Its nodes are the steps, and after them one end node for each cycle. A return leads to its cycle's end node, and an
/// edge that leaves cycles starts at the end node of the outermost one that it leaves.
#[derive(Debug, Clone)]
pub struct Graph {
    start: Vec<usize>,
    /// For each node, the nodes that wait on it.
    pub(super) waiters: Vec<Vec<usize>>,
    /// The head of each end node.
    heads: Vec<usize>,
    /// For each step, the end node of the cycle that it heads.
    ends: Vec<Option<usize>>,
    /// For each step, the head of the nearest cycle around it, other than its own.
    around: Vec<Option<usize>>,
    spans: Vec<Range<usize>>,
    reachable: usize,
    after_errors: HashSet<usize>,
}

pub(super) fn indexes<'a>(flow: &'a Flow, ids: &'a [StepId]) -> impl Iterator<Item = usize> + 'a {
    ids.iter().filter_map(|id| flow.steps.get_index_of(id))
}

impl Graph {
    /// With no `start`, the flow's own is used, or else its first step. Unknown ids are ignored.
    pub fn new(flow: &Flow, start: &[StepId]) -> Self {
        Self::through(flow, start, |_| true)
    }

    /// As [`Self::new`], with only the links of the ports that `follows` accepts.
    pub fn through(flow: &Flow, start: &[StepId], follows: impl Fn(Port) -> bool) -> Self {
        let named: &[StepId] = if start.is_empty() { &flow.start } else { start };
        let start: Vec<usize> = match named {
            [] => (0..flow.steps.len().min(1)).collect(),
            ids => indexes(flow, ids).collect::<indexmap::IndexSet<_>>().into_iter().collect(),
        };
        let targets: Vec<Vec<usize>> = (flow.steps.values())
            .map(|step| {
                let ports = step.exits().iter().filter(|port| follows(**port));
                ports.flat_map(|port| indexes(flow, step.ports.get(*port))).collect()
            })
            .collect();
        let mut walk = Walk::new(&targets, &start);
        let mut graph = Self {
            start,
            waiters: vec![Vec::new(); targets.len()],
            heads: Vec::new(),
            ends: vec![None; targets.len()],
            around: vec![None; targets.len()],
            spans: take(&mut walk.spans),
            reachable: walk.reachable,
            after_errors: after_errors(&flow.steps),
        };
        graph.fold_cycles(walk);
        graph
    }

    /// Finds the cycles from the inside out, folding each into its head, and links every edge on the way.
    fn fold_cycles(&mut self, mut walk: Walk) {
        let count = walk.order.len();
        let mut folded: Vec<usize> = (0..count).collect();
        let mut entering: Vec<Vec<(usize, usize)>> = vec![Vec::new(); count];
        for &head in walk.order.iter().rev() {
            for (from, to) in take(&mut walk.edges_under[head]) {
                entering[outermost(&mut folded, to)].push((from, to));
            }
            if walk.returns[head].is_empty() {
                continue;
            }
            let end = self.waiters.len();
            self.waiters.push(Vec::new());
            self.heads.push(head);
            let mut inside: Vec<(usize, usize)> = walk.returns[head].iter().map(|&from| (from, end)).collect();
            let mut members = Vec::new();
            while let Some((from, to)) = inside.pop() {
                let member = outermost(&mut folded, from);
                self.link(member, to);
                if member != head && self.around[member].replace(head).is_none() {
                    members.push(member);
                    inside.append(&mut entering[member]);
                }
            }
            for member in members {
                folded[member] = head;
            }
            self.ends[head] = Some(end);
        }
        for (from, to) in entering.into_iter().flatten().chain(take(&mut walk.edges_under[count])) {
            self.link(outermost(&mut folded, from), to);
        }
    }

    fn link(&mut self, folded_step: usize, to: usize) {
        let from = self.ends[folded_step].unwrap_or(folded_step);
        self.waiters[from].push(to);
    }

    pub fn start(&self) -> &[usize] {
        &self.start
    }

    /// Whether the start leads to this step.
    pub fn reaches(&self, step: usize) -> bool {
        self.spans[step].start < self.reachable
    }

    /// The steps that an `error` port leads to, at once or later.
    pub fn after_errors(&self) -> &HashSet<usize> {
        &self.after_errors
    }

    /// The steps that head a cycle.
    pub(crate) fn heads(&self) -> &[usize] {
        &self.heads
    }

    pub fn is_head(&self, step: usize) -> bool {
        self.ends[step].is_some()
    }

    /// Whether an edge goes back to the head of a cycle from inside it.
    pub fn is_return(&self, from: usize, to: usize) -> bool {
        self.is_head(to) && self.is_ancestor(to, from)
    }

    /// The head of the smallest cycle that has both steps.
    pub fn innermost_cycle(&self, one: usize, other: usize) -> Option<usize> {
        self.cycles(one).find(|head| self.cycles(other).any(|shared| shared == *head))
    }

    /// The heads of the cycles that contain a step, from the inside out.
    pub(super) fn cycles(&self, step: usize) -> impl Iterator<Item = usize> {
        let nearest = if self.is_head(step) { Some(step) } else { self.around[step] };
        std::iter::successors(nearest, |&head| self.around[head])
    }

    pub(super) fn is_ancestor(&self, ancestor: usize, step: usize) -> bool {
        self.spans[ancestor].contains(&self.spans[step].start)
    }

    /// The node at which an arrival waits.
    pub(super) fn entry(&self, from: Option<usize>, to: usize) -> usize {
        match (self.ends[to], from) {
            (Some(end), Some(from)) if self.is_ancestor(to, from) => end,
            _ => to,
        }
    }

    /// The step that a node's arrivals start.
    pub(super) fn step_of(&self, node: usize) -> usize {
        node.checked_sub(self.ends.len()).map_or(node, |cycle| self.heads[cycle])
    }
}

fn outermost(folded: &mut [usize], mut step: usize) -> usize {
    while folded[step] != step {
        folded[step] = folded[folded[step]];
        step = folded[step];
    }
    step
}
