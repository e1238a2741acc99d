//! Telling, from a flow and its edited form, which steps have only been given another id.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use crate::{
    Action, Flow, Port, Step, StepId,
    template::{NewNames, rename},
};

/// A step that reads a renamed one is recognised a round after that one.
const ROUNDS: usize = 4;

/// The new ids of the steps that an edit has renamed, and the old flow with those ids in it.
pub fn follow_ids(old: &Flow, edited: &Flow) -> (NewNames, Flow) {
    let mut names = NewNames::new();
    let mut flow = old.clone();
    for _ in 0..ROUNDS {
        let mut found = doing_the_same(&flow, edited);
        add_those_in_the_same_place(&flow, edited, &mut found);
        // A new id that no placeholder can read is taken for another step's.
        if found.is_empty() || rename(&mut flow, &found, &NewNames::new()).is_err() {
            break;
        }
        names.extend(found);
    }
    (names, flow)
}

/// A step by itself, reading the renamed steps by their new ids.
pub fn with_ids(step: &Step, names: &NewNames) -> Step {
    let mut flow = Flow { steps: [(StepId::new(), step.clone())].into(), ..Flow::default() };
    match rename(&mut flow, names, &NewNames::new()) {
        Ok(()) => flow.steps.swap_remove("").unwrap_or_else(|| step.clone()),
        Err(_) => step.clone(),
    }
}

/// Pairs a step that has gone with a new one that has a link in common with it, where no other such step does the same.
fn doing_the_same(old: &Flow, edited: &Flow) -> NewNames {
    let mut by_task: HashMap<String, [Vec<&StepId>; 2]> = HashMap::new();
    for (side, (flow, other)) in [(old, edited), (edited, old)].into_iter().enumerate() {
        for (id, step) in flow.steps.iter().filter(|(id, _)| !other.steps.contains_key(*id)) {
            by_task.entry(json!(step.action).to_string()).or_default()[side].push(id);
        }
    }
    by_task.retain(|_, [gone, added]| gone.len() == 1 && added.len() == 1);
    if by_task.is_empty() {
        return NewNames::new();
    }
    let (before, after) = (neighbours(old), neighbours(edited));
    let share_a_link = |gone: &StepId, added: &StepId| {
        before.get(gone).zip(after.get(added)).is_some_and(|(before, after)| !before.is_disjoint(after))
    };
    let pairs = by_task.into_values().map(|[gone, added]| (gone[0].clone(), added[0].clone()));
    pairs.filter(|(gone, added)| share_a_link(gone, added)).collect()
}

#[derive(PartialEq, Eq, Hash)]
enum Neighbour<'a> {
    Start,
    From(&'a StepId),
    To(&'a StepId),
}

fn neighbours(flow: &Flow) -> HashMap<StepId, HashSet<Neighbour<'_>>> {
    let mut found: HashMap<_, _> =
        start_of(flow).into_iter().map(|id| (id, HashSet::from([Neighbour::Start]))).collect();
    for (id, step) in &flow.steps {
        for target in step.ports.all() {
            found.entry(id.clone()).or_default().insert(Neighbour::To(target));
            found.entry(target.clone()).or_default().insert(Neighbour::From(id));
        }
    }
    found
}

/// Pairs a step that has gone with a new one that the same link leads to.
fn add_those_in_the_same_place(old: &Flow, edited: &Flow, names: &mut NewNames) {
    let links = |before: &Step, after: &Step| {
        let targets = |port: &Port| (before.ports.get(*port).to_vec(), after.ports.get(*port).to_vec());
        Port::ALL.iter().map(targets).filter(|(before, after)| before != after).collect::<Vec<_>>()
    };
    let mut left = vec![(start_of(old), start_of(edited))];
    for (id, step) in &old.steps {
        if let Some(counterpart) = edited.steps.get(names.get(id).unwrap_or(id)) {
            left.extend(links(step, counterpart));
        }
    }
    let mut taken: HashSet<StepId> = names.values().cloned().collect();
    while let Some((mut gone, mut added)) = left.pop() {
        gone.retain(|id| !edited.steps.contains_key(id) && !names.contains_key(id));
        added.retain(|id| !old.steps.contains_key(id) && !taken.contains(id));
        if let ([gone], [added]) = (&gone[..], &added[..])
            && let Some((before, after)) = old.steps.get(gone).zip(edited.steps.get(added))
            && may_be_one_step(before, after)
        {
            names.insert(gone.clone(), added.clone());
            taken.insert(added.clone());
            left.extend(links(before, after));
        }
    }
}

/// At the end of a path, a step that does something else has more likely taken the other's place.
fn may_be_one_step(before: &Step, after: &Step) -> bool {
    let leads_on = before.ports.all().next().is_some();
    match (&before.action, &after.action) {
        (Action::Each(before), Action::Each(after)) if before.items == after.items => true,
        (one, other) => one.kind() == other.kind() && (leads_on || one == other),
    }
}

fn start_of(flow: &Flow) -> Vec<StepId> {
    flow.start_ids().cloned().collect()
}
