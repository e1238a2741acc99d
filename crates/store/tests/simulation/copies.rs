//! The copies of the workspace that isolated work is done in, and who may use which.

use serde_json::{Value, json};
use turnwise_machine::{
    Effect, WorkTreeJob,
    copy_jobs::{CopyJob, NewlyTaken, TakeCopy, TakenCopy},
    record::VisitRef,
};

use crate::{
    host::{Job, SNAPSHOT},
    world::World,
};

/// A command that begins so prepares a copy.
pub const SETUP: &str = "setup";

#[derive(Default, Debug)]
struct Slot {
    path: String,
    owner: String,
    setup: String,
    holder: Option<String>,
    is_set_up: bool,
}

/// A path that is given back serves the next holder, as on a real disk.
#[derive(Default)]
pub struct Copies(Vec<Slot>);

impl Copies {
    pub fn carry_out(&mut self, job: &CopyJob) -> Value {
        match job {
            CopyJob::Take(request) => json!(self.take(request)),
            CopyJob::FinishSetup { holder, .. } => {
                let slot = self.held_by(holder).unwrap_or_else(|| panic!("{holder} sets up a copy that it lacks"));
                slot.is_set_up = true;
                json!(TakenCopy { path: slot.path.clone(), start: SNAPSHOT.into(), needs_setup: false, first: None })
            }
            CopyJob::GiveBack { owners, holder, remove_free, .. } => {
                self.give_back(holder.as_deref());
                let is_removed = |slot: &&mut Slot| *remove_free && slot.owner == owners.run && slot.holder.is_none();
                for slot in self.0.iter_mut().filter(is_removed) {
                    slot.is_set_up = false;
                }
                Value::Null
            }
            CopyJob::TidyBatch { .. } => Value::Null,
        }
    }

    fn take(&mut self, request: &TakeCopy) -> TakenCopy {
        let TakeCopy { owners, holder, setup, .. } = request;
        self.give_back(request.former_holder.as_deref());
        let at = self.slot_for(request).unwrap_or_else(|| {
            let path = format!("{}copy{}/", owners.run, self.0.len());
            self.0.push(Slot { path, owner: owners.run.clone(), setup: setup.clone(), ..Slot::default() });
            self.0.len() - 1
        });
        let slot = &mut self.0[at];
        slot.holder = Some(holder.clone());
        slot.is_set_up |= setup.is_empty();
        let first = Some(NewlyTaken { carried: request.earlier.clone(), borrowed: Vec::new() });
        TakenCopy { path: slot.path.clone(), start: SNAPSHOT.into(), needs_setup: !slot.is_set_up, first }
    }

    /// The one that the holder has, or else the one that it had, or else any that fits.
    fn slot_for(&self, TakeCopy { owners, holder, setup, prefer, .. }: &TakeCopy) -> Option<usize> {
        let fits = |slot: &Slot| slot.holder.is_none() && slot.owner == owners.run && slot.setup == *setup;
        let slots = || self.0.iter();
        (slots().position(|slot| slot.holder.as_ref() == Some(holder)))
            .or_else(|| slots().position(|slot| fits(slot) && Some(&slot.path) == prefer.as_ref()))
            .or_else(|| slots().position(fits))
    }

    fn held_by(&mut self, holder: &str) -> Option<&mut Slot> {
        self.0.iter_mut().find(|slot| slot.holder.as_deref() == Some(holder))
    }

    fn give_back(&mut self, holder: Option<&str>) {
        if let Some(slot) = holder.and_then(|holder| self.held_by(holder)) {
            slot.holder = None;
        }
    }

    pub fn check_all_are_free(&self) {
        let held: Vec<&Slot> = self.0.iter().filter(|slot| slot.holder.is_some()).collect();
        assert!(held.is_empty(), "copies are never given back: {held:?}");
    }
}

impl World<'_> {
    /// For as long as it goes on, work in a copy has that copy, and finds it set up.
    pub fn check_copies(&self) {
        for job in self.engines.iter().flat_map(|engine| &engine.jobs).filter(|job| job.does_work()) {
            let Some(path) = self.copy_used_by(job) else { continue };
            let slot = self.host.copies.0.iter().find(|slot| slot.path == path).unwrap();
            let holder = slot.holder.as_ref().and_then(|name| Some(name.rsplit_once('/')?.0.to_owned()));
            let is_its_own = holder.is_some_and(|holder| self.holders_around(job.visit()).contains(&holder));
            assert!(is_its_own, "{} works in a copy that is not its own: {slot:?}", job.id);
            let sets_up = matches!(&job.effect, Effect::Exec { process, .. } if process.shown.starts_with(SETUP));
            assert!(slot.is_set_up || sets_up, "{} works in a copy that is not set up", job.id);
        }
    }

    /// Work in a step or a run that has a copy is never done outside one.
    pub fn check_isolation(&self, job: &Job) {
        if let Effect::WorkTree { job, .. } = &job.effect
            && let WorkTreeJob::Copy(CopyJob::Take(TakeCopy { source, holder, .. })) = &**job
            && let Some(slot) = self.host.copies.0.iter().find(|slot| slot.path == *source)
        {
            assert!(slot.holder.is_some(), "{holder} copies a copy that was given back");
        }
        if job.does_work() && self.copy_used_by(job).is_none() {
            let is_isolated = |at: &VisitRef| {
                self.committed.visit(at).isolated.is_some() || self.committed.run(&at.run).isolated.is_some()
            };
            assert!(!self.visits_around(job.visit()).any(|at| is_isolated(&at)), "{} works in the workspace", job.id);
        }
    }

    pub fn copy_used_by(&self, job: &Job) -> Option<&str> {
        let path = match &job.effect {
            Effect::Exec { place, .. } => &place.copy.as_ref()?.root,
            Effect::Job { job, .. } => &job.place.copy.as_ref()?.root,
            _ => &self.committed.visit(&job.visit()).place.as_ref()?.copy.as_ref()?.root,
        };
        self.host.copies.0.iter().map(|slot| slot.path.as_str()).find(|known| known == path)
    }

    /// The visit, the groups that it is a lane of, and the calls that lead to its run.
    fn visits_around(&self, visit: VisitRef) -> impl Iterator<Item = VisitRef> {
        std::iter::successors(Some(visit), |at| match self.committed.visit(at).parent {
            Some(group) => Some(VisitRef { run: at.run.clone(), visit: group }),
            None => self.committed.run(&at.run).parent.clone(),
        })
    }

    /// As in the names under which copies are held, but for the count at their end.
    fn holders_around(&self, visit: VisitRef) -> Vec<String> {
        self.visits_around(visit).flat_map(|VisitRef { run, visit }| [format!("{run}/{visit}"), run]).collect()
    }
}
