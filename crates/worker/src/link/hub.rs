//! What all the jobs of a link share: its connection, and the limits that keep it from flooding the servers.

use std::{collections::HashMap, convert::Infallible, path::Path, time::Duration};

use temporalio_sdk::{Runtime, Worker, WorkerOptions};
use tokio::{
    sync::{Mutex, Semaphore, watch},
    time::{Instant, Interval, MissedTickBehavior, interval, sleep},
};
use turnwise_flow::{Fault, Span};

use super::workflow::JobWorkflow;
use crate::{
    files::Files,
    own_name, settings,
    temporal::{self, LINKS_QUEUE, Server, Temporal},
};

const RECONNECT_AFTER: Duration = Duration::from_secs(1);
const MOST_SENT_AT_ONCE: usize = 16;
/// The live output of all jobs together is fetched at most this often.
const TAIL_EVERY: Duration = Duration::from_millis(50);
/// How long it is believed that a queue has workers, or has none.
const PRESENCE_LASTS: Duration = Duration::from_secs(2);

pub struct Hub {
    pub files: Files,
    pub heartbeat: Span,
    pub sending: Semaphore,
    server: Server,
    /// How the latest try to connect has ended. A connection mends itself.
    connection: watch::Sender<Option<Result<Temporal, Fault>>>,
    tails: Mutex<Interval>,
    presence: Mutex<HashMap<String, (Instant, bool)>>,
}

impl Hub {
    pub fn new(home: &Path) -> Result<Self, Fault> {
        let mut tails = interval(TAIL_EVERY);
        tails.set_missed_tick_behavior(MissedTickBehavior::Delay);
        Ok(Self {
            server: Server::from_environment(&own_name())?,
            files: settings::files(home)?,
            heartbeat: settings::heartbeat()?,
            sending: Semaphore::new(MOST_SENT_AT_ONCE),
            connection: watch::Sender::default(),
            tails: Mutex::new(tails),
            presence: Mutex::default(),
        })
    }

    /// Connects, and moves on the workflows of all jobs in the namespace.
    pub async fn host_workflows(&self) -> Infallible {
        let runtime = temporal::runtime();
        loop {
            let Err(fault) = self.host_until_failure(&runtime).await;
            self.connection.send_replace(Some(Err(fault)));
            sleep(RECONNECT_AFTER).await;
        }
    }

    async fn host_until_failure(&self, runtime: &Runtime) -> Result<Infallible, Fault> {
        loop {
            let temporal = self.server.connect().await?;
            // A cached workflow would be tied to this link, and wait for it after it has ended.
            let options = WorkerOptions::new(LINKS_QUEUE)
                .deployment_options(temporal::build_id())
                .max_cached_workflows(0)
                .register_workflow::<JobWorkflow>()
                .expect("it is the only workflow")
                .build();
            let mut worker =
                Worker::new(runtime, temporal.client.clone(), options).map_err(|error| temporal.failure(&error))?;
            self.connection.send_replace(Some(Ok(temporal.clone())));
            worker.run().await.map_err(|error| temporal.failure(&error))?;
        }
    }

    pub async fn temporal(&self) -> Result<Temporal, Fault> {
        let mut connection = self.connection.subscribe();
        let tried = connection.wait_for(Option::is_some).await.ok().and_then(|tried| tried.clone());
        tried.expect("the hub holds the sender")
    }

    pub async fn turn_to_fetch_tail(&self) {
        self.tails.lock().await.tick().await;
    }

    /// If Temporal does not say, the queue is taken to have some.
    pub async fn has_workers(&self, temporal: &Temporal, queue: &str) -> bool {
        let mut presence = self.presence.lock().await;
        if let Some((_, known)) = presence.get(queue).filter(|(asked, _)| asked.elapsed() < PRESENCE_LASTS) {
            return *known;
        }
        let has_workers = temporal.has_workers(queue).await.unwrap_or(true);
        presence.insert(queue.to_owned(), (Instant::now(), has_workers));
        has_workers
    }
}
