use std::{collections::BTreeSet, sync::Arc};

use proptest::prelude::*;
use turnwise_flow::{Action, Control, Flow, Graph, Port, Step, Targets};

use crate::cases;

/// For each step, the targets of its `then` and `else`.
type Shape = Vec<[Vec<usize>; 2]>;

fn drawn(shape: &Shape) -> Flow {
    let ids = |targets: &[usize]| Targets(targets.iter().map(usize::to_string).collect());
    let steps = shape.iter().enumerate().map(|(index, [then, otherwise])| {
        let mut step = Step::from(Action::Branch(Default::default()));
        *step.ports.get_mut(Port::Then) = ids(then);
        *step.ports.get_mut(Port::Else) = ids(otherwise);
        (index.to_string(), step)
    });
    Flow { steps: steps.collect(), ..Flow::default() }
}

fn shapes() -> impl Strategy<Value = Shape> {
    (2..11_usize).prop_flat_map(|count| {
        let port = || prop_oneof![3 => proptest::collection::vec(0..count, 1..=1), 2 => proptest::collection::vec(0..count, 0..4)];
        proptest::collection::vec([port(), port()], count)
    })
}

/// The rule, word for word.
#[derive(Default)]
struct Rule {
    edges: Vec<(usize, usize)>,
    returns: BTreeSet<(usize, usize)>,
    descendants: Vec<BTreeSet<usize>>,
    arrivals: Vec<(Option<usize>, usize)>,
    running: Vec<usize>,
}

impl Rule {
    fn new(shape: &Shape, start: &[usize]) -> Self {
        let edges =
            shape.iter().enumerate().flat_map(|(from, ports)| ports.concat().into_iter().map(move |to| (from, to)));
        let mut rule =
            Self { edges: edges.collect(), descendants: vec![BTreeSet::new(); shape.len()], ..Self::default() };
        for &step in start {
            rule.walk(step, &mut Vec::new());
            rule.arrivals.push((None, step));
        }
        rule
    }

    fn walk(&mut self, step: usize, path: &mut Vec<usize>) {
        if !self.descendants[step].is_empty() {
            return;
        }
        path.push(step);
        path.iter().for_each(|&ancestor| _ = self.descendants[ancestor].insert(step));
        for (from, to) in self.edges.clone().into_iter().filter(|edge| edge.0 == step) {
            if path.contains(&to) { _ = self.returns.insert((from, to)) } else { self.walk(to, path) }
        }
        path.pop();
    }

    fn leads(&self, from: usize, to: usize, usable: impl Fn((usize, usize)) -> bool) -> bool {
        let mut seen = BTreeSet::new();
        let mut pending = vec![from];
        while let Some(step) = pending.pop() {
            pending.extend(
                self.edges
                    .iter()
                    .filter(|&&edge| edge.0 == step && usable(edge) && seen.insert(edge.1))
                    .map(|edge| edge.1),
            );
        }
        seen.contains(&to)
    }

    fn in_cycle(&self, head: usize, step: usize) -> bool {
        let inside = &self.descendants[head];
        inside.contains(&step) && self.leads(step, head, |(_, to)| inside.contains(&to))
    }

    fn is_held(&self, (from, to): (Option<usize>, usize)) -> bool {
        from.is_some_and(|from| self.returns.contains(&(from, to)))
    }

    /// Whether the step's plain arrivals, or its held ones, may go ahead.
    fn is_free(&self, step: usize, held: bool) -> bool {
        let ignored = |head: usize| self.in_cycle(head, step) && !(held && head == step);
        let reaches = |from: usize| self.leads(from, step, |edge| !(self.returns.contains(&edge) && ignored(edge.1)));
        let by_arrival = self.arrivals.iter().any(|&arrival| match (arrival.1 == step, self.is_held(arrival)) {
            (true, other_held) => held && !other_held,
            (false, true) => !ignored(arrival.1) && reaches(arrival.1),
            (false, false) => reaches(arrival.1),
        });
        !by_arrival && !self.running.iter().any(|&other| other == step || reaches(other))
    }

    fn next_ready(&mut self) -> Option<(usize, Vec<Option<usize>>)> {
        let waiting: BTreeSet<(usize, bool)> =
            self.arrivals.iter().map(|&arrival| (arrival.1, self.is_held(arrival))).collect();
        let (step, held) = waiting.into_iter().find(|&(step, held)| self.is_free(step, held))?;
        let (mut taken, rest): (Vec<_>, _) =
            self.arrivals.iter().partition(|&&arrival| arrival.1 == step && self.is_held(arrival) == held);
        self.arrivals = rest;
        self.running.push(step);
        taken.sort();
        Some((step, taken.into_iter().map(|(from, _)| from).collect()))
    }

    fn rebuilt(&self, graph: &Arc<Graph>, rng: &mut fastrand::Rng) -> Control<Option<usize>> {
        let mut control = Control::new(graph.clone());
        let mut frontier: Vec<_> =
            self.arrivals.iter().copied().map(Ok).chain(self.running.iter().copied().map(Err)).collect();
        rng.shuffle(&mut frontier);
        for entry in frontier {
            match entry {
                Ok((from, to)) => control.arrive(from, to, from),
                Err(step) => control.occupy(step),
            }
        }
        control
    }
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn follows_the_rule_also_when_rebuilt(shape in shapes(), two_starts: bool, seed: u64) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let start: &[usize] = if two_starts { &[1, 0] } else { &[0] };
        let graph = Arc::new(Graph::new(&drawn(&shape), &start.iter().map(usize::to_string).collect::<Vec<_>>()));
        let mut rule = Rule::new(&shape, start);
        let mut control = rule.rebuilt(&graph, &mut rng);
        for _ in 0..40 {
            let mut rebuilt = rule.rebuilt(&graph, &mut rng);
            // Sometimes a ready step is left waiting, as under a limit on concurrency.
            while rule.running.is_empty() || rng.u8(..) > 40 {
                let expected = rule.next_ready();
                prop_assert_eq!(&control.next_ready(), &expected);
                prop_assert_eq!(&rebuilt.next_ready(), &expected);
                if expected.is_none() {
                    break;
                }
            }
            prop_assert_eq!(control.is_idle(), rule.running.is_empty());
            if control.is_idle() {
                break;
            }
            let step = rule.running.swap_remove(rng.usize(..rule.running.len()));
            for &to in &shape[step][rng.usize(..2)] {
                rule.arrivals.push((Some(step), to));
                control.arrive(Some(step), to, Some(step));
            }
            control.finish(step);
        }
    }

    #[test]
    fn any_frontier_left_by_an_edit_runs_out(shape in shapes(), seed: u64) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut control = Control::new(Arc::new(Graph::new(&drawn(&shape), &[])));
        let open = rng.usize(..shape.len());
        control.occupy(open);
        for token in 0..5 {
            control.arrive(Some(rng.usize(..shape.len())), rng.usize(..shape.len()), token);
        }
        control.finish(open);
        let mut tokens = BTreeSet::new();
        while let Some((step, taken)) = control.next_ready() {
            tokens.extend(taken);
            control.finish(step);
        }
        prop_assert!(control.is_idle());
        prop_assert_eq!(tokens.len(), 5);
    }
}

/// Runs one step at a time. `then` says which port a step fires.
fn visits(shape: &Shape, mut then: impl FnMut(usize) -> bool) -> Vec<usize> {
    let mut control = Control::new(Arc::new(Graph::new(&drawn(shape), &[])));
    control.arrive(None, 0, ());
    let next = std::iter::from_fn(|| {
        let (step, _) = control.next_ready()?;
        shape[step][usize::from(!then(step))].iter().for_each(|&to| control.arrive(Some(step), to, ()));
        control.finish(step);
        Some(step)
    });
    next.collect()
}

#[test]
fn a_fork_in_a_loop_joins_each_round_and_a_leaving_arm_runs_once() {
    let shape =
        vec![[vec![1, 2, 3], vec![]], [vec![], vec![]], [vec![4], vec![]], [vec![4], vec![]], [vec![0], vec![]]];
    let mut rounds = 0;
    let again = |step| step != 4 || (rounds += 1, rounds < 2).1;
    assert_eq!(visits(&shape, again), [0, 2, 3, 4, 0, 2, 3, 4, 1]);
}

#[test]
fn a_small_loop_at_the_head_of_a_huge_chain() {
    let mut shape: Shape = (1..=100_000).map(|next| [vec![next], vec![]]).collect();
    shape[1][1] = vec![0];
    let mut rounds = 0;
    shape.push(Default::default());
    assert_eq!(visits(&shape, |step| step != 1 || (rounds += 1, rounds > 20_000).1).len(), 140_001);
}
