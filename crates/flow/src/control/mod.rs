//! The control rule: a step that control has reached starts once nothing else in the run could still reach it.

mod graph;
mod survey;
mod walk;

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
};

pub use graph::Graph;
pub(crate) use survey::Survey;

#[derive(Debug, Clone, Copy, Default)]
struct Node {
    running: bool,
    /// Live, or within reach of something live.
    active: bool,
    /// How many of the edges that it waits on come from an active node.
    blockers: u32,
}

/// Where control is in one run. Each arrival carries a token.
#[derive(Debug, Clone)]
pub struct Control<T> {
    graph: Arc<Graph>,
    nodes: Vec<Node>,
    arrivals: HashMap<usize, Vec<(Option<usize>, T)>>,
    /// Each step that may start, with the node that holds its arrivals.
    ready: BTreeSet<(usize, usize)>,
    running: usize,
}

impl<T> Control<T> {
    pub fn new(graph: Arc<Graph>) -> Self {
        let nodes = vec![Node::default(); graph.waiters.len()];
        Self { graph, nodes, arrivals: HashMap::new(), ready: BTreeSet::new(), running: 0 }
    }

    /// Control comes to `to`, from a step or from the start of the run.
    pub fn arrive(&mut self, from: Option<usize>, to: usize, token: T) {
        let node = self.graph.entry(from, to);
        self.arrivals.entry(node).or_default().push((from, token));
        self.settle(node);
    }

    /// Starts the first step in file order that may start. Its tokens come in the file order of their senders.
    pub fn next_ready(&mut self) -> Option<(usize, Vec<T>)> {
        let (step, node) = self.ready.pop_first()?;
        let mut arrivals = self.arrivals.remove(&node)?;
        // A head is marked as running before its cycle's end node is settled, so the steps after the cycle stay blocked.
        self.occupy(step);
        self.settle(node);
        arrivals.sort_by_key(|(from, _)| *from);
        Some((step, arrivals.into_iter().map(|(_, token)| token).collect()))
    }

    /// Marks a step as started.
    pub fn occupy(&mut self, step: usize) {
        self.set_running(step, true);
    }

    /// Ends a step. Call it after `arrive` for each step on the port that it fired.
    pub fn finish(&mut self, step: usize) {
        self.set_running(step, false);
    }

    /// Whether nothing is live.
    pub fn is_idle(&self) -> bool {
        self.running == 0 && self.arrivals.is_empty()
    }

    fn set_running(&mut self, step: usize, running: bool) {
        let was = std::mem::replace(&mut self.nodes[step].running, running);
        self.running = self.running + usize::from(running) - usize::from(was);
        self.settle(step);
    }

    /// Passes a change in one node on to the nodes that wait on it.
    fn settle(&mut self, changed: usize) {
        let mut pending = vec![changed];
        while let Some(index) = pending.pop() {
            let node = self.nodes[index];
            let free = !node.running && node.blockers == 0;
            let reached = self.arrivals.contains_key(&index);
            let entry = (self.graph.step_of(index), index);
            if reached && free {
                self.ready.insert(entry);
            } else if reached {
                self.ready.remove(&entry);
            }
            let active = reached || !free;
            if active == node.active {
                continue;
            }
            self.nodes[index].active = active;
            for &waiter in &self.graph.waiters[index] {
                let blockers = &mut self.nodes[waiter].blockers;
                *blockers = if active { *blockers + 1 } else { *blockers - 1 };
                // Only its first blocker, or the loss of its last, changes a node.
                if *blockers == u32::from(active) {
                    pending.push(waiter);
                }
            }
        }
    }
}
