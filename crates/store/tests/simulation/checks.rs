//! What must hold at each commit, at each request to the model, and when all runs have come to rest.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};
use turnwise_flow::Ending;
use turnwise_machine::{
    Commit, RunId,
    record::{LetterState, Run, RunState, StoredRun, Visit, VisitRecord, VisitRef, VisitState},
};

use crate::{
    engine::TRACE,
    host::{Job, root_of},
    world::World,
};

/// What the machines had when they last committed, whole, whichever parts they said had changed.
#[derive(Default)]
pub struct Committed {
    runs: BTreeMap<RunId, StoredRun>,
    /// The ids of the letters, in the order of their posting.
    letters: Vec<String>,
}

impl Committed {
    pub fn add(&mut self, commit: &Commit) {
        for change in &commit.runs {
            let Run { id, state, reason, .. } = &change.record.run;
            if *TRACE {
                println!("  {id} is {state:?} {reason:?}");
            }
            let stored = self.runs.entry(id.clone()).or_insert_with(|| change.record.clone().into());
            stored.record = change.record.clone();
            for record in change.visits.iter().map(|change| &*change.record) {
                if *TRACE {
                    println!("    {} gives {}", json!(record.visit), json!(record.output));
                }
                let Some(before) = stored.visits.get_mut(record.visit.id as usize) else {
                    stored.visits.push(record.clone());
                    continue;
                };
                // A step is opened again when the failed items in it are retried.
                if !before.visit.may_go_on() {
                    let is_kept = record.visit.state == VisitState::Done && record.output == before.output;
                    assert!(is_kept, "{id} changes its finished visit {}", record.visit.id);
                }
                *before = record.clone();
            }
        }
        for letter in &commit.letters {
            if !self.letters.contains(&letter.id) {
                self.letters.push(letter.id.clone());
            }
        }
    }

    pub fn run(&self, id: &str) -> &Run {
        &self.runs[id].record.run
    }

    pub fn visit(&self, at: &VisitRef) -> &Visit {
        &self.runs[&at.run].visits[at.visit as usize].visit
    }

    pub fn has_endless_cycle(&self) -> bool {
        let visits = self.runs.values().flat_map(|run| &run.visits);
        visits.filter_map(|record| record.visit.error.as_ref()).any(|error| error.code == "step-budget")
    }

    pub fn describe_open(&self) -> String {
        let describe = |run: &StoredRun| {
            let visits = run.visits.iter().map(|record| &record.visit).filter(|visit| visit.state.is_open());
            let visits: String = visits.map(|visit| format!("\n  {}", json!(visit))).collect();
            format!("\n{} is {:?}{visits}", run.record.run.id, run.record.run.state)
        };
        self.runs.values().map(describe).collect()
    }
}

fn contents(run: &StoredRun) -> Value {
    let visit = |record: &VisitRecord| json!([record.visit, record.input, record.output]);
    let visits: Value = run.visits.iter().map(visit).collect();
    json!([run.record.run, run.record.input, run.record.output, *run.record.plan, visits])
}

/// A run that is done or has failed has run its endings once each, after all else. A second Stop may have cut them.
fn check_endings(StoredRun { record, visits }: &StoredRun) {
    let Run { id, state, closing, culprit, unit, revision, .. } = &record.run;
    assert_eq!(*closing, None, "{id} is still closing");
    if *state == RunState::Stopped || revision.is_some() {
        return;
    }
    let standing: Vec<&Visit> = visits
        .iter()
        .map(|record| &record.visit)
        .filter(|visit| visit.parent.is_none() && visit.superseded.is_none())
        .collect();
    let path_failed = *state == RunState::Error && culprit.is_none_or(|id| visits[id as usize].visit.ending.is_none());
    let flow = &record.plan.unit(unit).flow;
    let is_due = |ending: &Ending| flow.ending(*ending).is_some() && (path_failed || *ending == Ending::Finally);
    let due: Vec<Option<Ending>> = Ending::ALL.into_iter().filter(is_due).map(Some).collect();
    let from_first: Vec<Option<Ending>> =
        standing.iter().map(|visit| visit.ending).skip_while(Option::is_none).collect();
    assert_eq!(from_first, due, "the endings of {id}");
}

impl World<'_> {
    /// The engine's jobs from `earlier_jobs` on came with this commit.
    pub fn check_commit(&self, index: usize, commit: &Commit, earlier_jobs: usize) {
        let (engine, other) = (&self.engines[index], &self.engines[1 - index]);
        for job in engine.jobs[earlier_jobs..].iter().filter(|job| job.does_work() && !job.is_cancelled) {
            let visit = self.committed.visit(&job.visit());
            assert!(visit.state.is_open() && visit.port.is_none(), "{} runs a finished step again", job.id);
            assert!(!visit.was_skipped(), "{} runs a step that was skipped", job.id);
        }
        for run in engine.machine.roots() {
            assert_eq!(run, self.committed.run(&run.id), "a change was left out of the commit");
            assert_eq!(other.store.owner(&run.id).unwrap().as_ref(), Some(&engine.name), "the owner of {}", run.id);
            assert!(other.machine.run(&run.id).is_none(), "both engines have {}", run.id);
        }
        for id in &commit.released {
            assert_eq!(other.store.owner(id).unwrap(), None, "{id} was let go of");
            let loaded = other.store.load(id).unwrap().unwrap();
            assert_eq!(contents(&loaded), contents(&self.committed.runs[id]), "{id} loads back otherwise");
        }
        for job in &engine.jobs[earlier_jobs..] {
            self.check_isolation(job);
        }
        self.check_copies();
        self.check_queue();
    }

    /// A run that is paused or stopped keeps its place until its commands and turns have ended.
    fn check_queue(&self) {
        let Some(limit) = self.runs.iter().find_map(|run| run.flows.queue_limit()) else { return };
        let jobs = self.engines.iter().flat_map(|engine| &engine.jobs);
        let at_work: BTreeSet<&str> = jobs.filter(|job| job.does_work()).map(|job| root_of(&job.id)).collect();
        let is_let_in = |id: &&RunId| {
            let run = self.committed.run(id);
            let is_going = matches!(run.state, RunState::Running | RunState::Waiting) && run.reason.is_none();
            is_going || at_work.contains(id.as_str())
        };
        let in_group = self.runs.iter().filter(|run| run.flows.queue_limit().is_some()).map(|run| &run.id);
        let let_in: Vec<&RunId> = in_group.filter(is_let_in).collect();
        assert!(let_in.len() <= limit, "{let_in:?} work together");
    }

    pub fn check_request(&self, index: usize, job: &Job) {
        let root = root_of(&job.id);
        for id in [root, &job.visit().run] {
            assert!(!self.committed.run(id).state.is_over(), "{} makes a request after {id} has ended", job.id);
        }
        assert!(!self.refused.contains(root), "{} makes a request after a refusal", job.id);
        let run = self.engines[index].machine.run(root).unwrap();
        assert!(run.budget.tokens.is_none_or(|limit| run.usage.tokens < limit), "{} is over the budget", job.id);
    }

    pub fn check_rest(&self) {
        for engine in &self.engines {
            assert_eq!(engine.machine.roots().count(), 0, "{} keeps a run that has ended", engine.name);
        }
        for run in self.committed.runs.values() {
            let is_closed =
                run.record.run.state.is_over() && run.visits.iter().all(|record| !record.visit.state.is_open());
            assert!(is_closed, "a run is left open:{}", self.committed.describe_open());
            check_endings(run);
            self.check_lanes(run);
        }
        for run in &self.runs {
            self.check_tokens(&run.id);
        }
        self.check_letters();
        self.check_remote_jobs();
        self.host.copies.check_all_are_free();
    }

    /// The store lists no lane that has been replaced.
    fn check_lanes(&self, StoredRun { record, visits }: &StoredRun) {
        let visits = || visits.iter().map(|record| &record.visit);
        let groups: BTreeSet<_> =
            visits().filter(|lane| lane.superseded.is_some()).filter_map(|lane| lane.parent).collect();
        for group in groups {
            let listed = self.engines[0].store.lanes(&record.run.id, group, None, 0, usize::MAX).unwrap();
            let standing = visits().filter(|lane| lane.parent == Some(group) && lane.superseded.is_none());
            assert_eq!(listed.len(), standing.count(), "the lanes of {} {group}", record.run.id);
        }
    }

    fn check_tokens(&self, root: &str) {
        let billed: u64 = self.host.billed.iter().filter(|(op, _)| root_of(op) == root).map(|(_, tokens)| tokens).sum();
        // What a crash kept from being counted is found when the step goes on. Nothing asks for it if the step never does.
        let family = self.committed.runs.values().filter(|run| root_of(&run.record.run.id) == root);
        let work = family.flat_map(|run| &run.visits).filter_map(|record| record.visit.work.as_ref());
        let never_asked_for: u64 =
            work.filter_map(|work| Some(self.host.billed.get(work.open.as_ref()?)? - work.counted.tokens)).sum();
        assert_eq!(self.committed.run(root).usage.tokens + never_asked_for, billed, "the tokens of {root}");
    }

    /// Each has arrived once, and those of one run to one recipient in their order.
    fn check_letters(&self) {
        let by_route = |ids: &[String]| {
            let mut routes: BTreeMap<_, Vec<String>> = BTreeMap::new();
            for id in ids {
                let (letter, _) = self.engines[0].store.letter(id).unwrap().unwrap();
                assert_eq!(letter.state, LetterState::Delivered, "{id}");
                routes.entry((letter.run, letter.to)).or_default().push(letter.id);
            }
            routes
        };
        assert_eq!(by_route(&self.host.received), by_route(&self.committed.letters));
    }

    /// What must not depend on crashes or on the order of answers. How far a failed run's other arms came does.
    pub fn endings(&self) -> Vec<(RunState, Vec<String>)> {
        let ending = |run: &StoredRun| {
            let state = run.record.run.state;
            let on_path = run.visits.iter().filter(|record| record.visit.is_on_path());
            let mut results: Vec<_> = on_path
                .map(|record| json!([record.visit.step, record.visit.port, record.output]).to_string())
                .collect();
            results.sort();
            // Where two arms end at one step, the output is that of the later visit, and a fork changes their order.
            let visits = run.visits.iter().map(|record| &record.visit);
            let mut ends = visits.filter(|visit| visit.is_on_path() && visit.to.is_empty());
            let mut steps = BTreeSet::new();
            if ends.all(|visit| steps.insert(&visit.step)) {
                results.push(json!(run.record.output).to_string());
            }
            (state, if state == RunState::Done { results } else { Vec::new() })
        };
        self.runs.iter().map(|run| ending(&self.committed.runs[&run.id])).collect()
    }
}
