//! Reading, hiding and deleting runs.

use turnwise_flow::{Fault, Flow};
use turnwise_machine::{
    RunId,
    record::{Run, StoredRun, Visit, VisitRef},
};
use turnwise_store::{RunFilter, Store, StoreError, StoredVisit};

use super::documents::with_sure_start;
use crate::{
    Engine, Handler, Topic,
    api::{
        DeleteRuns, GetRun, GetRunData, GetRunFlow, GetTail, GetVisit, HideRuns, ListLanes, ListRuns, RunChanges,
        RunData, StopRun, VisitData, VisitView, WaitForRun,
    },
    engine::lock,
};

const VISITS_AN_ANSWER: usize = 2_000;

impl Engine {
    /// Adds finished runs that were made elsewhere. Known ids are skipped. Answers how many were new.
    pub fn import_runs(&self, mut runs: Vec<StoredRun>) -> Result<usize, Fault> {
        for run in runs.iter_mut().map(|stored| &mut stored.record.run) {
            run.place.dir = self.scratch_folder(&run.id).display().to_string();
        }
        let added = self.store(|store| store.import_runs(runs))?;
        self.announce(Topic::Runs);
        Ok(added)
    }

    pub(crate) fn trim_history(&self) {
        let keep = self.machine(|machine| machine.settings().history);
        // If it fails, the next trim does its work.
        if let Ok(ids) = self.store(|store| store.trim(keep.max(1))) {
            self.forget_runs(&ids);
        }
    }

    fn forget_runs(&self, deleted: &[RunId]) {
        if !deleted.is_empty() {
            self.remove_scratch_folders(deleted);
            self.announce(Topic::Runs);
        }
    }

    /// A run, and all of its own visits that were written after the revision `since`.
    pub fn visits_since(&self, id: &str, since: u64) -> Result<RunChanges, Fault> {
        self.run_changes(id, since, usize::MAX)
    }

    fn run_changes(&self, id: &str, since: u64, limit: usize) -> Result<RunChanges, Fault> {
        let (run, visits) = self.stored(id, |store, id| store.changes(id, since, limit))?;
        let (revision, more) = (visits.last().map_or(since, |last| last.revision), visits.len() == limit);
        let mut visits: Vec<VisitView> = visits.into_iter().map(view).collect();
        visits.sort_by_key(|view| view.visit.id);
        Ok(RunChanges { run, visits, revision, more })
    }
}

fn view(stored: StoredVisit) -> VisitView {
    VisitView { visit: Visit { work: None, ..stored.visit }, preview: stored.preview }
}

impl Handler for ListRuns {
    const TOPICS: &[Topic] = &[Topic::Runs];

    async fn handle(self, engine: &Engine) -> Result<Vec<Run>, Fault> {
        let Self { flow, states, dock, sub_runs, library, before, limit } = self;
        let filter = RunFilter {
            flow,
            states,
            dock,
            sub_runs: sub_runs == Some(true),
            library,
            before,
            limit: limit.unwrap_or(50),
        };
        Ok(engine.store(|store| store.runs(&filter))?)
    }
}

impl Handler for GetRun {
    const TOPICS: &[Topic] = &[Topic::Runs];

    async fn handle(self, engine: &Engine) -> Result<RunChanges, Fault> {
        engine.run_changes(&self.id, self.since.unwrap_or(0), VISITS_AN_ANSWER)
    }

    fn advance(&mut self, reply: &RunChanges) -> bool {
        self.since = Some(reply.revision);
        reply.more
    }
}

impl Handler for GetRunData {
    const TOPICS: &[Topic] = &[Topic::Runs];

    async fn handle(self, engine: &Engine) -> Result<RunData, Fault> {
        engine.stored(&self.id, Store::run_data).map(|(run, input, output)| RunData { run, input, output })
    }
}

impl Handler for GetRunFlow {
    const TOPICS: &[Topic] = &[Topic::Runs];

    async fn handle(self, engine: &Engine) -> Result<Flow, Fault> {
        Ok(with_sure_start(engine.unit_of(&self.id)?.flow.clone()))
    }
}

impl Handler for WaitForRun {
    async fn handle(self, engine: &Engine) -> Result<RunData, Fault> {
        let mut changes = engine.changes(&[Topic::Runs]);
        let mut id = self.id;
        loop {
            if let Some(released) = engine.released(&id) {
                let _ = released.await;
            }
            let data = GetRunData { id }.handle(engine).await?;
            id = data.run.id.clone();
            if !data.run.state.is_active() && engine.store(|store| store.owner(&id))?.is_none() {
                return Ok(data);
            }
            // A link to the owner brings its news, and tells when it is gone.
            engine.link_to_owner(&id).await?;
            changes.next().await;
        }
    }
}

impl Handler for GetVisit {
    const TOPICS: &[Topic] = &[Topic::Runs];

    async fn handle(self, engine: &Engine) -> Result<VisitData, Fault> {
        let id = engine.find_run(&self.id)?.id;
        let missing = || Fault::new("not-found", format!("Run {id} has no visit {}.", self.visit));
        let record = engine.store(|store| store.visit(&id, self.visit))?.ok_or_else(missing)?;
        Ok(VisitData { visit: Visit { work: None, ..record.visit }, input: record.input, output: record.output })
    }
}

impl Handler for ListLanes {
    const TOPICS: &[Topic] = &[Topic::Runs];

    async fn handle(self, engine: &Engine) -> Result<Vec<VisitView>, Fault> {
        let id = engine.find_run(&self.id)?.id;
        let lanes = engine.store(|store| {
            store.lanes(&id, self.visit, self.state, self.offset.unwrap_or(0), self.limit.unwrap_or(200))
        })?;
        Ok(lanes.into_iter().map(view).collect())
    }
}

impl Handler for GetTail {
    const TOPICS: &[Topic] = &[Topic::Tails];

    async fn handle(self, engine: &Engine) -> Result<String, Fault> {
        let visit = VisitRef { run: engine.find_run(&self.id)?.id, visit: self.visit };
        Ok(lock(&engine.0.acting.tails).get(&visit).cloned().unwrap_or_default())
    }
}

impl Handler for HideRuns {
    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        engine.store(|store| store.atomically(|store| self.ids.iter().try_for_each(|id| store.hide(id))))?;
        engine.announce(Topic::Runs);
        Ok(())
    }
}

impl Handler for DeleteRuns {
    async fn handle(self, engine: &Engine) -> Result<usize, Fault> {
        let mut named = Vec::new();
        for id in self.ids.unwrap_or_default() {
            if engine.store(|store| store.run(&id))?.is_some() {
                StopRun { id: id.clone() }.handle(engine).await?;
                named.push(WaitForRun { id }.handle(engine).await?.run.id);
            }
        }
        let deleted: Vec<RunId> = engine.store(|store| {
            store.atomically(|store| {
                let mut deleted = Vec::new();
                for id in named {
                    deleted.extend(store.delete_run(&id)?.then_some(id));
                }
                for state in self.states.unwrap_or_default() {
                    deleted.extend(store.delete_runs(state)?);
                }
                Ok::<_, StoreError>(deleted)
            })
        })?;
        engine.forget_runs(&deleted);
        Ok(deleted.len())
    }
}
