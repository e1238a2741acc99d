//! The jobs of a run that may be at work. Their sum is kept in its record.

use std::collections::BTreeMap;

use crate::{VisitId, history::Ledger, record::OpenJobs};

/// Each visit's own job, or the jobs of its sub-run.
#[derive(Default)]
pub(super) struct JobTally(BTreeMap<VisitId, OpenJobs>);

impl JobTally {
    /// Those of its sub-runs are added as these are loaded.
    pub fn derive(ledger: &mut Ledger) -> Self {
        let open = |id| Some((id, ledger.visit(id).job.as_ref()?.as_open_jobs()?));
        let tally = Self(ledger.ids().filter_map(open).collect());
        ledger.record.run.jobs = tally.sum();
        tally
    }

    pub fn set(&mut self, ledger: &mut Ledger, id: VisitId, jobs: Option<OpenJobs>) {
        match jobs {
            Some(jobs) => self.0.insert(id, jobs),
            None if self.0.is_empty() => return,
            None => self.0.remove(&id),
        };
        ledger.record.run.jobs = self.sum();
    }

    pub fn visits(&self) -> impl Iterator<Item = VisitId> {
        self.0.keys().copied()
    }

    fn sum(&self) -> Option<OpenJobs> {
        (!self.0.is_empty()).then(|| OpenJobs {
            count: self.0.values().map(|jobs| jobs.count).sum(),
            trouble: self.0.values().find_map(|jobs| jobs.trouble.clone()),
        })
    }
}
