//! What each kind of step does, one file a kind.
//!
//! A kind implements [`kind::Kind`]. It first resolves its step to a complete request, then names the [`Task`] that
//! carries the request out, and then says what [`Conclusion`] follows from each [`Event`]. It starts nothing itself, and
//! knows nothing of time-outs, retries, pauses or late answers: those are the run's, and the same for every kind.

mod agent;
mod apply;
mod block;
pub(crate) mod cached;
mod call;
mod changes;
mod checkpoint;
mod command;
mod conversation;
mod decide;
mod each;
mod exec;
mod fail;
mod fanout;
mod fetch;
mod input;
mod kind;
mod model;
mod output;
mod prompt;
mod read;
mod rows;
mod send;
mod setup;
mod site;
mod sleep;
mod task;
mod transform;
mod wait;
mod write;

use std::borrow::Cow;

pub(crate) use kind::{Behaviour, Group};
pub(crate) use setup::{is_only_for_workers, isolated_callee, setup_at, setup_of_callee};
pub(crate) use site::{Calculations, Outside, Site};
pub(crate) use task::{Conclusion, Event, Setback, Task};
use turnwise_flow::{Action, Span, Step};

use crate::{
    VisitId,
    history::Ledger,
    record::{Unit, Visit},
};

pub(crate) fn behaviour(action: &Action) -> &dyn Behaviour {
    match action {
        Action::Agent(kind) => kind,
        Action::Apply(kind) => kind,
        Action::Block(kind) => kind,
        Action::Branch(kind) => kind,
        Action::Call(kind) => kind,
        Action::Checkpoint(kind) => kind,
        Action::Command(kind) => kind,
        Action::Each(kind) => kind,
        Action::Exec(kind) => kind,
        Action::Fail(kind) => kind,
        Action::Fanout(kind) => kind,
        Action::Fetch(kind) => kind,
        Action::Input(kind) => kind,
        Action::Loop(kind) => kind,
        Action::Model(kind) => kind,
        Action::Output(kind) => kind,
        Action::Prompt(kind) => kind,
        Action::Read(kind) => kind,
        Action::Send(kind) => kind,
        Action::Sleep(kind) => kind,
        Action::Transform(kind) => kind,
        Action::Wait(kind) => kind,
        Action::Write(kind) => kind,
    }
}

/// The step's `timeout`, or else its kind's.
pub(crate) fn time_limit(step: &Step, visit: &Visit) -> Option<Span> {
    visit.amount(&step.timeout).or_else(|| behaviour(&step.action).time_limit())
}

/// The step that a visit runs. For a lane or an item, that is the one inside its group.
pub(crate) fn step_of<'a>(unit: &'a Unit, ledger: &Ledger, id: VisitId) -> Option<Cow<'a, Step>> {
    step_as_of(ledger.visit(id).revision, unit, ledger, id)
}

/// A visit's step as it was in a revision of the run's flow, with the ways on that it has now.
pub(crate) fn step_as_of<'a>(
    revision: Option<u32>,
    unit: &'a Unit,
    ledger: &Ledger,
    id: VisitId,
) -> Option<Cow<'a, Step>> {
    let visit = ledger.visit(id);
    let Some((parent, index)) = visit.parent.zip(visit.index) else {
        let latest = unit.flow.own_step(&visit.step)?;
        return Some(match visit.earlier_step(revision) {
            Some(earlier) => {
                Cow::Owned(Step { ports: latest.ports.clone(), on_error: latest.on_error, ..earlier.clone() })
            }
            None => Cow::Borrowed(latest),
        });
    };
    match step_as_of(revision, unit, ledger, parent)? {
        Cow::Borrowed(group) => behaviour(&group.action).group()?.lane(&visit.step, group, index),
        Cow::Owned(group) => {
            let lane = behaviour(&group.action).group()?.lane(&visit.step, &group, index)?;
            Some(Cow::Owned(lane.into_owned()))
        }
    }
}
