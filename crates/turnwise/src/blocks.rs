//! The visits inside a run's blocks. They belong to sub-runs, and are shown as the run's own.

use turnwise_engine::{Engine, api::VisitView};
use turnwise_flow::{Fault, StepKind};
use turnwise_machine::{RunId, record::Visit};

use crate::trace;

/// The visits of one step in one run or block.
pub struct StepVisits {
    pub run: RunId,
    /// The blocks around them, such as `label[2]`.
    pub within: Vec<String>,
    pub visits: Vec<VisitView>,
}

/// For the visit of a block: its sub-run, with that one's visits.
pub fn inside(engine: &Engine, visit: &Visit) -> Result<Option<(RunId, Vec<VisitView>)>, Fault> {
    let Some(run) = visit.sub_run.as_ref().filter(|_| visit.kind == StepKind::Block) else { return Ok(None) };
    match engine.history.visits_since(run, 0) {
        Ok(changes) => Ok(Some((run.clone(), changes.visits))),
        // A fork names the sub-runs of a past run, which may have been deleted.
        Err(fault) if fault.is(turnwise_flow::Code::NotFound) => Ok(None),
        Err(fault) => Err(fault),
    }
}

/// The visits of the step with this id, or with a name such as `label/verify`. `visits` are those of `run`.
pub async fn find(engine: &Engine, run: &RunId, visits: &[VisitView], name: &str) -> Result<Vec<StepVisits>, Fault> {
    let own: Vec<VisitView> = visits.iter().filter(|view| view.visit.step == name).cloned().collect();
    if !own.is_empty() {
        return Ok(vec![StepVisits { run: run.clone(), within: Vec::new(), visits: own }]);
    }
    let mut found = Vec::new();
    let mut left: Vec<Visit> = visits.iter().rev().map(|view| view.visit.clone()).collect();
    while let Some(visit) = left.pop() {
        if visit.lanes.is_some() {
            left.extend(trace::lanes(engine, run, visit.id, None).await?.into_iter().rev().map(|lane| lane.visit));
        } else if let Some((sub_run, inner)) = inside(engine, &visit)? {
            let name = name.strip_prefix(&format!("{}/", visit.step)).unwrap_or(name);
            for mut more in Box::pin(find(engine, &sub_run, &inner, name)).await? {
                more.within.insert(0, trace::name(&visit));
                found.push(more);
            }
        }
    }
    Ok(found)
}
