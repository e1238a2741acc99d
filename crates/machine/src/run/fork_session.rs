//! A fork's own session, which is the past run's as it was at the step that the fork starts from.

use std::collections::HashSet;

use turnwise_flow::{Action, Fault, StepKind, condition::read_text};

use crate::{
    history::rewind::on_path,
    host::{EditedAnswer, ForkSession, OpenSession},
    record::{Run, StoredRun, Visit, VisitRef},
};

/// The visit that did this one's work: itself, unless its run is a fork that kept it.
pub(super) fn origin(run: &Run, visit: &Visit) -> VisitRef {
    visit.kept_from.clone().unwrap_or_else(|| VisitRef { run: run.id.clone(), visit: visit.id })
}

/// How DSH is to make the session of `fork`. `None` if it needs no copy.
pub fn fork_session(past: &StoredRun, fork: &StoredRun) -> Result<Option<ForkSession>, Fault> {
    let run = &fork.record.run;
    let has_turns = !run.dry && fork.record.plan.actions().any(Action::takes_session);
    let Some(of) = past.record.run.place.session.clone().filter(|_| has_turns) else { return Ok(None) };

    let kept: HashSet<&VisitRef> = on_path(&fork.visits).filter_map(|visit| visit.kept_from.as_ref()).collect();
    let dropped: Vec<(VisitRef, &Visit)> = on_path(&past.visits)
        .map(|visit| (origin(&past.record.run, visit), visit))
        .filter(|(origin, _)| !kept.contains(origin))
        .collect();
    let first_dropped = dropped.iter().map(|(_, visit)| visit.started_at).min();
    // A visit whose output was given may never have ended.
    let ends_of_kept = on_path(&fork.visits).map(|visit| visit.ended_at.unwrap_or(run.created_at));
    let with_turns = dropped.iter().filter(|(_, visit)| visit.session.is_some() || visit.sub_run.is_some());
    Ok(Some(ForkSession {
        open: OpenSession {
            cwd: run.place.cwd.clone(),
            title: run.flow.name.clone(),
            policy: run.place.policy.clone(),
        },
        of,
        until: ends_of_kept.chain(first_dropped).max().unwrap_or(run.created_at),
        dropped: with_turns.map(|(origin, _)| origin.id_prefix()).collect(),
        edit: edited_answer(past, fork)?,
    }))
}

/// The `prompt` whose output the fork has changed. One that an earlier fork changed is in the past session already.
fn edited_answer(past: &StoredRun, fork: &StoredRun) -> Result<Option<EditedAnswer>, Fault> {
    for record in &fork.visits {
        let Visit { kind: StepKind::Prompt, pinned: Some(true), kept_from: Some(kept_from), .. } = &record.visit else {
            continue;
        };
        let before = past.visits.iter().find(|before| origin(&past.record.run, &before.visit) == *kept_from);
        let text_before = before.and_then(|before| before.output.as_ref()).map(read_text).transpose()?;
        let text = record.output.as_ref().map(read_text).transpose()?;
        if let Some(text) = text.filter(|text| Some(text) != text_before.as_ref()) {
            return Ok(Some(EditedAnswer { id_prefix: kept_from.id_prefix(), text }));
        }
    }
    Ok(None)
}
