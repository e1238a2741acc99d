use std::ops::Range;

/// A depth-first walk over every step: from the start, and then from whatever that left out.
pub(super) struct Walk {
    /// The steps in the order first met.
    pub order: Vec<usize>,
    /// For each step, the places in `order` of itself and its descendants.
    pub spans: Vec<Range<usize>>,
    /// How many steps the start leads to. They come first in `order`.
    pub reachable: usize,
    /// For each step, the steps that return to it.
    pub returns: Vec<Vec<usize>>,
    /// The other edges, each under the nearest common ancestor of its ends. The last entry has those with none.
    pub edges_under: Vec<Vec<(usize, usize)>>,
}

impl Walk {
    pub fn new(targets: &[Vec<usize>], start: &[usize]) -> Self {
        let count = targets.len();
        let mut walk = Self {
            order: Vec::with_capacity(count),
            spans: vec![0..0; count],
            reachable: 0,
            returns: vec![Vec::new(); count],
            edges_under: vec![Vec::new(); count + 1],
        };
        for &root in start {
            walk.descend(targets, root);
        }
        walk.reachable = walk.order.len();
        for root in 0..count {
            walk.descend(targets, root);
        }
        walk
    }

    /// Returns whether the step is new. Its span ends at `usize::MAX` for as long as it is on the path.
    fn meet(&mut self, step: usize) -> bool {
        let new = self.spans[step].is_empty();
        if new {
            self.spans[step] = self.order.len()..usize::MAX;
            self.order.push(step);
        }
        new
    }

    fn descend(&mut self, targets: &[Vec<usize>], root: usize) {
        if !self.meet(root) {
            return;
        }
        let mut path = vec![(root, targets[root].iter())];
        while let Some((from, rest)) = path.last_mut() {
            let from = *from;
            match rest.next() {
                None => {
                    self.spans[from].end = self.order.len();
                    path.pop();
                }
                Some(&to) if self.spans[to].end == usize::MAX => self.returns[to].push(from),
                Some(&to) => {
                    let new = self.meet(to);
                    let above = path.partition_point(|(step, _)| self.spans[*step].start < self.spans[to].start);
                    let ancestor = above.checked_sub(1).map_or(targets.len(), |at| path[at].0);
                    self.edges_under[ancestor].push((from, to));
                    if new {
                        path.push((to, targets[to].iter()));
                    }
                }
            }
        }
    }
}
