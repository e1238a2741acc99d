//! A new run that keeps a past run's results.

use std::collections::{HashMap, HashSet};

use turnwise_flow::{Fault, Json, Port, StepId, file, template};

use crate::{
    VisitId,
    history::{
        admit,
        rewind::{downstream, kept_start, on_path, retarget},
    },
    record::{RunRecord, StoredRun, Visit, VisitRecord, VisitState},
};

pub struct Fork {
    pub step: StepId,
    /// By default, the step's last visit.
    pub visit: Option<VisitId>,
    /// Stands in for the step's output, so that only what follows it runs.
    pub output: Option<Json>,
}

/// Makes `record` a run that keeps the finished visits of `past` that do not depend on the fork's step. Their values
/// are shared with the past run and not read.
pub fn fork(past: &StoredRun, mut record: RunRecord, fork: Fork) -> Result<StoredRun, Fault> {
    let [old, unit] = [&past.record, &record].map(|record| record.plan.unit(&record.run.unit));
    let chosen = |visit: &&Visit| visit.step == fork.step && fork.visit.is_none_or(|id| id == visit.id);
    let never_reached =
        || Fault::new("not-found", format!("Run {} never reached a step `{}`.", past.record.run.id, fork.step));
    let at = on_path(&past.visits).rfind(chosen).ok_or_else(never_reached)?.id;
    let later = downstream(&past.visits, &HashSet::from([at]));

    let mut visits = Vec::new();
    // The new id of each visit that is kept.
    let mut numbers = HashMap::new();
    for VisitRecord { visit, input, output } in &past.visits {
        let keep = match visit.parent {
            Some(parent) => parent != at && numbers.contains_key(&parent),
            None if visit.id == at => fork.output.is_some(),
            None => visit.is_on_path() && visit.port.is_some() && !later.contains(&visit.id),
        };
        if !keep {
            continue;
        }
        let id = visits.len() as VisitId;
        numbers.insert(visit.id, id);
        let after = visit.after.iter().filter_map(|earlier| numbers.get(earlier).copied()).collect();
        let parent = visit.parent.map(|parent| numbers[&parent]);
        // What was paid for stays on the past run's meter.
        let kept = Visit { id, after, parent, usage: None, work: None, revision: None, ..visit.clone() };
        visits.push(VisitRecord { visit: kept, input: input.clone(), output: output.clone() });
    }
    file::check_ids_kept(&old.flow, &unit.flow, &on_path(&visits).map(|visit| &visit.step).collect())?;
    if let Some(output) = fork.output {
        let step = unit.flow.steps.get(&fork.step).filter(|step| step.action.ports().contains(&Port::Next));
        let step = step
            .ok_or_else(|| Fault::new("invalid-request", format!("Step `{}` has no output to replace.", fork.step)))?;
        let edited = &mut visits[numbers[&at] as usize];
        edited.output = Some(admit("the output", output.into())?);
        let visit = &mut edited.visit;
        visit.state = VisitState::Done;
        visit.port = Some(Port::Next);
        visit.to = step.ports.next.to_vec();
        visit.pinned = Some(true);
        visit.error = None;
        visit.hold = None;
        visit.lanes = None;
        visit.failed_items = None;
    }
    record.input = template::with_new_defaults(&unit.flow.inputs, &record.input);
    record.run.start = kept_start(&past.record.run, &visits, &old, &unit);
    for (id, to) in retarget(&visits, &unit) {
        visits[id as usize].visit.to = to;
    }
    Ok(StoredRun { record, visits })
}
