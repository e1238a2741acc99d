//! Keeping track of one job that has been sent: through Temporal, and through its notes when Temporal has lost sight
//! of it.

use std::{convert::Infallible, time::Duration};

use tokio::{
    join, select,
    time::{Instant, sleep, timeout},
};
use turnwise_engine::jobs::Teller;
use turnwise_flow::{Code, Fault, words};
use turnwise_machine::record::JobStatus;

use super::hub::Hub;
use crate::{
    notes::{Claim, Notes, Taker, is_passing},
    temporal::{Event, History, Temporal},
    ticket::{Report, cancelled},
};

/// A server that is away is asked again after the first of these, and then ever more seldom.
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// What a worker that is cut off may need to end its command.
const TIME_TO_END: Duration = Duration::from_secs(3);
/// A worker that is asked to stop, and gives no sign for this long, cannot be said to have stopped.
const SILENT_AFTER_STOP: Duration = Duration::from_secs(8);
const CANCEL_WITHIN: Duration = Duration::from_secs(2);

pub struct Tracker<'a> {
    pub hub: &'a Hub,
    pub notes: Notes<'a>,
    pub teller: &'a Teller,
}

impl<'a> Tracker<'a> {
    pub fn new(hub: &'a Hub, job: &'a str, teller: &'a Teller) -> Self {
        Self { hub, notes: Notes { files: &hub.files, job }, teller }
    }

    /// Tries for as long as a server is away, and shows that on the step.
    pub async fn patiently<T, Attempt: Future<Output = Result<T, Fault>>>(
        &self,
        attempt: impl Fn() -> Attempt,
    ) -> Result<T, Fault> {
        let mut pause = FIRST_PAUSE;
        loop {
            match attempt().await {
                Err(fault) if is_passing(&fault) => self.teller.status(JobStatus::Unreachable { fault }),
                answer => return answer,
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(2 * pause);
        }
    }

    /// Follows the job's history to the event that ends its delivery.
    pub async fn watch(&self, queue: &str) -> Result<Event, Fault> {
        let temporal = self.hub.temporal().await?;
        let mut history = History::default();
        let mut events = temporal.next_events(self.notes.job, &mut history).await?;
        let mut taker = None;
        loop {
            for event in events {
                match event {
                    Event::Taken { worker } => taker = Some(worker),
                    end => return Ok(end),
                }
            }
            events = select! {
                events = temporal.next_events(self.notes.job, &mut history) => events?,
                never = self.show(&temporal, queue, taker.as_deref()) => match never {},
            };
        }
    }

    /// Keeps the step's status and its live output up to date.
    async fn show(&self, temporal: &Temporal, queue: &str, taker: Option<&str>) -> Infallible {
        loop {
            if let Some(worker) = taker {
                self.teller.status(JobStatus::Working { worker: worker.to_owned() });
                self.hub.turn_to_fetch_tail().await;
                if let Some(tail) = temporal.tail(self.notes.job).await {
                    self.teller.tail(tail);
                }
            } else if self.hub.has_workers(temporal, queue).await {
                self.teller.status(JobStatus::Queued);
            } else {
                self.teller.status(JobStatus::NoWorker);
            }
            sleep(LOOK_EVERY).await;
        }
    }

    /// For a job that Temporal no longer follows. The worker is given up only after a silence in which it must have
    /// ended the command, so that the command does not go on beside a retry.
    pub async fn follow_notes(&self, taker: &Taker) -> Result<Report, Fault> {
        let silence = Duration::from_millis(taker.heartbeat.millis) + TIME_TO_END;
        if let Some(report) = self.patiently(|| self.await_report(taker, silence)).await? {
            return Ok(report);
        }
        // A worker that was only suspended finds this when it wakes.
        self.patiently(|| self.notes.ask_to_stop()).await?;
        Ok(Fault::new("worker-lost", words!(workers.lost, worker = taker.worker)).into())
    }

    /// `None` if the worker gives no sign for this long.
    async fn await_report(&self, taker: &Taker, silence: Duration) -> Result<Option<Report>, Fault> {
        let mut latest = self.notes.pulse().await?;
        let mut heard = Instant::now();
        let mut pause = Duration::from_millis(50);
        loop {
            let is_overdue = heard.elapsed() > silence;
            let pulse = self.notes.pulse().await?;
            if let Some(report) = self.notes.report().await? {
                return Ok(Some(report));
            }
            self.teller.status(JobStatus::Working { worker: taker.worker.clone() });
            if pulse != latest {
                self.teller.tail(pulse.as_ref().map(|pulse| pulse.tail.clone()).unwrap_or_default());
                latest = pulse;
                heard = Instant::now();
            } else if is_overdue {
                return Ok(None);
            }
            sleep(pause).await;
            pause = LOOK_EVERY.min(2 * pause);
        }
    }

    /// Sees to it that no worker begins the job. If one has already, it gives that one.
    pub async fn withdraw(&self) -> Result<Option<Taker>, Fault> {
        match self.notes.make_claim(&Claim::Withdrawn).await? {
            Claim::Withdrawn => Ok(None),
            Claim::Taken(taker) => Ok(Some(taker)),
        }
    }

    /// Temporal tells the worker within a heartbeat, and drops a job that waits. The notes settle the matter without it.
    pub async fn cancel_in_temporal(&self) {
        let cancel = async { self.hub.temporal().await?.cancel(self.notes.job).await };
        let _ = timeout(CANCEL_WITHIN, cancel).await;
    }

    /// Ends the job, and gives its report. It fails if the job may still be working.
    pub async fn stop(&self) -> Result<Report, Fault> {
        let stop = async {
            let Some(taker) = self.withdraw().await? else { return Ok(cancelled().into()) };
            self.notes.ask_to_stop().await?;
            let report = self.await_report(&taker, SILENT_AFTER_STOP).await?;
            report.ok_or_else(|| Fault::new(Code::JobUnreached, words!(workers.stop_unanswered, worker = taker.worker)))
        };
        join!(self.cancel_in_temporal(), stop).1
    }
}
