//! A new run that keeps a past run's results.

use std::collections::{HashMap, HashSet};

use turnwise_flow::{Fault, Json, Port, StepId, Words, file, template, words};

use super::fork_session::origin;
use crate::{
    VisitId,
    history::{
        admit,
        rewind::{downstream, kept_start, on_path, rename_steps, retarget},
    },
    record::{CopyState, RunRecord, StoredRun, Visit, VisitRecord, VisitState},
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
    let at = chosen_visit(past, &fork)?;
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
        let kept_from = Some(origin(&past.record.run, visit));
        // An item that is tried again must not go on in the past run's session.
        let session = visit.session.clone().filter(|_| parent.is_none() || visit.state == VisitState::Done);
        // What was paid for stays on the past run's meter.
        let mut kept = Visit {
            id,
            kept_from,
            session,
            after,
            parent,
            usage: None,
            saved: None,
            work: None,
            revision: None,
            ..visit.clone()
        };
        // A job that is still open is the past run's.
        kept.job.take_if(|job| job.is_open());
        // The fork has neither the past run's sub-runs nor its agents to go on with.
        if let Some(isolated) = &mut kept.isolated {
            isolated.state = CopyState::Absent;
            isolated.starts_over = visit.sub_run.is_some() || visit.state != VisitState::Done;
        }
        visits.push(VisitRecord { visit: kept, input: input.clone(), output: output.clone() });
    }
    file::check_ids_kept(&old.flow, &unit.flow, &on_path(&visits).map(|visit| &visit.step).collect())?;
    let (names, old) = old.under_ids_of(&unit);
    rename_steps(&mut record, &mut visits, &names);
    if let Some(output) = fork.output {
        let step = unit.flow.steps.get(names.get(&fork.step).unwrap_or(&fork.step));
        let step = step.filter(|step| step.action.ports().contains(&Port::Next));
        let step =
            step.ok_or_else(|| Fault::new("invalid-request", words!(runs.no_output_to_replace, step = fork.step)))?;
        let edited = &mut visits[numbers[&at] as usize];
        edited.output = Some(admit(|| words!(values.output), output.into())?);
        let visit = &mut edited.visit;
        visit.state = VisitState::Done;
        visit.port = Some(Port::Next);
        visit.to = step.ports.next.to_vec();
        visit.pinned = Some(true);
        visit.skipped = None;
        visit.error = None;
        visit.hold = None;
        visit.lanes = None;
        visit.stages = None;
        visit.failed_items = None;
    }
    record.input = template::with_new_defaults(&unit.flow.inputs, &record.input);
    record.run.start = kept_start(&record.run, &visits, &old, &unit);
    for (id, to) in retarget(&visits, &unit) {
        visits[id as usize].visit.to = to;
    }
    Ok(StoredRun { record, visits })
}

/// The visits of `past`, without their lanes, whose work the fork does again or leaves out.
pub fn redone_by(past: &StoredRun, fork: &Fork) -> Result<HashSet<VisitId>, Fault> {
    let at = &past.visits[chosen_visit(past, fork)? as usize].visit;
    let later = downstream(&past.visits, &HashSet::from([at.id]));
    let is_redone = |visit: &&Visit| match visit.superseded {
        // This is the chosen visit, or one that it has replaced.
        _ if visit.step == at.step && visit.after == at.after => fork.output.is_none(),
        Some(_) => visit.id > at.id,
        None => later.contains(&visit.id) || visit.port.is_none(),
    };
    let visits = past.visits.iter().map(|record| &record.visit).filter(|visit| visit.parent.is_none());
    Ok(visits.filter(is_redone).map(|visit| visit.id).collect())
}

fn chosen_visit(past: &StoredRun, Fork { step, visit, .. }: &Fork) -> Result<VisitId, Fault> {
    const LISTED: usize = 20;
    let visits: Vec<VisitId> =
        on_path(&past.visits).filter(|visit| visit.step == *step).map(|visit| visit.id).collect();
    let Some(last) = visits.last() else {
        return Err(Fault::new("not-found", words!(edits.never_reached, run = past.record.run.id, step)));
    };
    match *visit {
        None => Ok(*last),
        Some(visit) if visits.contains(&visit) => Ok(visit),
        Some(visit) => {
            let visits = Words::list(visits[visits.len().saturating_sub(LISTED)..].iter().map(ToString::to_string));
            Err(Fault::new("not-found", words!(edits.no_such_visit, visit, step, visits)))
        }
    }
}
