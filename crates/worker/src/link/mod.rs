//! `turnwise-worker link`: the engine's child, which sends jobs out and follows them.

mod hub;
mod job;
mod tracker;
mod workflow;

use std::{path::Path, sync::Arc, time::Duration};

use hub::Hub;
use tokio::{select, sync::watch, time::sleep};
use tracker::Tracker;
use turnwise_engine::jobs::{Ended, Follower, Job, Teller, Wish, serve_engine};
use turnwise_flow::Fault;
use turnwise_machine::record::JobStatus;

/// Once the engine has gone, the workflows of its last jobs get this long to move on. Any later link does the rest.
const LINGER: Duration = Duration::from_millis(300);

/// With a wrong setting, it answers each request with the fault.
struct Link(Result<Hub, Fault>);

/// `home` is the folder of the engine's store.
pub async fn run(home: &Path) {
    let link = Arc::new(Link(Hub::new(home)));
    let serve = async {
        serve_engine(link.clone()).await;
        sleep(LINGER).await;
    };
    match &link.0 {
        Ok(hub) => select! {
            () = serve => {}
            never = hub.host_workflows() => match never {},
        },
        Err(_) => serve.await,
    }
}

impl Link {
    fn tracker<'a>(&'a self, id: &'a str, teller: &'a Teller) -> Result<Tracker<'a>, Fault> {
        Ok(Tracker::new(self.0.as_ref().map_err(Fault::clone)?, id, teller))
    }
}

impl Follower for Link {
    async fn follow(&self, job: Job, wishes: watch::Receiver<Wish>, teller: Teller) -> Result<Option<Ended>, Fault> {
        job::follow(&job, &self.tracker(&job.id, &teller)?, &wishes).await
    }

    async fn cancel(&self, id: String, teller: Teller) -> Result<Option<JobStatus>, Fault> {
        let report = self.tracker(&id, &teller)?.stop().await?;
        let finished = !report.has_fault("cancelled") && !report.has_fault("worker-lost");
        Ok(report.worker.map(|worker| JobStatus::Unmerged { worker, finished }))
    }
}
