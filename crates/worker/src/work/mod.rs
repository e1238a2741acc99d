//! `turnwise-worker --queue QUEUE`: takes jobs from Temporal and runs them.

mod contact;
mod delivery;
mod task;

use std::{convert::Infallible, path::Path, sync::Arc, time::Duration};

use futures_util::future::{select_all, try_join_all};
use temporalio_macros::activities;
use temporalio_sdk::{
    Runtime, Worker, WorkerOptions,
    activities::{ActivityContext, ActivityError},
    runtime::worker_tuner::{FixedSizeSlotSupplier, TunerHolder},
};
use tokio::{join, select, sync::watch, time::sleep};
use turnwise_flow::{Fault, Words, words};
use turnwise_terminal::Signals;

use crate::{
    files::Files,
    notes, say, settings,
    temporal::{self, Server, Temporal},
    ticket::Ticket,
};

/// How long the jobs that a second signal has ended get to report it.
const LAST_REPORTS: Duration = Duration::from_secs(10);

pub struct Options<'a> {
    pub queues: &'a [String],
    /// For each queue.
    pub jobs: usize,
    pub name: &'a str,
    pub folder: &'a Path,
}

/// The activity of every job.
#[derive(Clone)]
pub struct Commands {
    name: String,
    temporal: Temporal,
    files: Files,
    /// The worker is to end at once.
    is_ending: watch::Sender<bool>,
}

#[activities]
impl Commands {
    /// It sends its result itself. The SDK would drop it, since it has seen no heartbeat.
    #[activity(name = "turnwise-command")]
    pub async fn run(self: Arc<Self>, context: ActivityContext, ticket: Ticket) -> Result<(), ActivityError> {
        delivery::carry_out(&self, &ticket, &context.info().task_token).await;
        Err(ActivityError::WillCompleteAsync)
    }
}

/// Works until it is asked to end, and gives the exit status.
pub async fn run(options: Options<'_>) -> Result<i32, Fault> {
    let Options { queues, jobs, name, folder } = options;
    let server = Server::from_environment(name)?;
    let files = settings::files(folder)?;
    files.check().await?;
    notes::check_claims(&files).await?;
    let temporal = server.connect().await?;
    let mut signals = Signals::listen()?;
    let commands = Commands { name: name.to_owned(), temporal, files, is_ending: watch::Sender::default() };

    let runtime = temporal::runtime();
    let workers = queues.iter().map(|queue| worker_of(&runtime, &commands, queue, jobs));
    let mut workers = workers.collect::<Result<Vec<_>, _>>()?;
    let shutdowns: Vec<_> = workers.iter().map(Worker::shutdown_handle).collect();
    say(words!(workers.listening, name, queues = Words::list(queues)));

    let end = async {
        let presence = select_all(queues.iter().map(|queue| Box::pin(stay_present(&commands.temporal, queue))));
        select! {
            _ = signals.next() => {}
            (never, ..) = presence => match never {},
        }
        for shut_down in &shutdowns {
            shut_down();
        }
        say(words!(workers.finishing));
        signals.next().await;
        commands.is_ending.send_replace(true);
        sleep(LAST_REPORTS).await;
    };
    let end_and_tidy = async {
        select! {
            () = end => {}
            () = commands.files.keep_tidy() => {}
        }
    };
    select! {
        worked = try_join_all(workers.iter_mut().map(Worker::run)) => {
            worked.map_err(|error| commands.temporal.failure(&error))?;
        }
        () = end_and_tidy => {}
    }
    Ok(i32::from(*commands.is_ending.borrow()))
}

/// It asks for a job only while it has a free slot, so no job waits at a busy worker.
fn worker_of(runtime: &Runtime, commands: &Commands, queue: &str, jobs: usize) -> Result<Worker, Fault> {
    let unused = || FixedSizeSlotSupplier::new(2);
    let slots = TunerHolder::builder()
        .activity_task_slot_supplier(FixedSizeSlotSupplier::new(jobs))
        .workflow_task_slot_supplier(unused())
        .local_activity_task_slot_supplier(unused())
        .nexus_task_slot_supplier(unused())
        .build();
    let options = WorkerOptions::new(temporal::task_queue(queue))
        .deployment_options(temporal::build_id())
        .tuner(slots)
        .register_activities(commands.clone())
        .build();
    Worker::new(runtime, commands.temporal.client.clone(), options).map_err(|error| commands.temporal.failure(&error))
}

/// Also says when Temporal goes away.
async fn stay_present(temporal: &Temporal, queue: &str) -> Infallible {
    let mut was_reached = true;
    loop {
        let (answer, ()) = join!(temporal.be_present(queue), sleep(Duration::from_secs(1)));
        if let Some(fault) = answer.as_ref().err().filter(|_| was_reached) {
            say(words!(workers.keeps_trying, fault));
        }
        was_reached = answer.is_ok();
    }
}
