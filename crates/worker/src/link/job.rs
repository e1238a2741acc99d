//! One job, from its sending to the merge of what it has changed.

use std::{
    future::pending,
    sync::atomic::{AtomicBool, Ordering},
};

use tokio::{select, sync::watch};
use turnwise_engine::jobs::{Ended, Job, PROTOCOL, Wish, unreached};
use turnwise_flow::{Code, Fault, words};
use turnwise_machine::record::JobStatus;

use super::tracker::Tracker;
use crate::{
    files::{MISSING, Origin},
    notes::{Claim, is_passing},
    temporal::Event,
    ticket::{INLINE_BYTES, Order, Receipt, Report, Ticket, cancelled, from_json, to_json},
};

/// A job that no worker has begun is sent again if its delivery comes to nothing, up to this many times in all.
const MOST_DELIVERIES: usize = 5;

struct Following<'a> {
    job: &'a Job,
    origin: Origin,
    tracker: &'a Tracker<'a>,
    /// Temporal may have the job.
    is_out: AtomicBool,
}

/// `None` if the job was left. It fails only if this has not sent the job.
pub async fn follow(job: &Job, tracker: &Tracker<'_>, wishes: &watch::Receiver<Wish>) -> Result<Option<Ended>, Fault> {
    let origin = Origin {
        folder: job.folder.clone(),
        run_dir: job.run_dir.clone(),
        sends_run_dir: job.sends_run_dir,
        is_read_only: job.is_read_only,
    };
    let following = Following { job, origin, tracker, is_out: AtomicBool::new(false) };
    let report = select! {
        biased;
        () = wished(wishes, Wish::Leave) => return Ok(None),
        report = following.halted(wishes) => report.unwrap_or_else(|fault| unreached(fault).into()),
        report = following.report() => match report {
            Ok(report) => report,
            Err(fault) if following.is_out.load(Ordering::Relaxed) => unreached(fault).into(),
            Err(fault) => return Err(fault),
        },
    };
    Ok(following.take(report, wishes).await)
}

/// Resolves when the engine wishes this, or something that goes further.
async fn wished(wishes: &watch::Receiver<Wish>, wish: Wish) {
    let _ = wishes.clone().wait_for(|latest| *latest >= wish).await;
}

impl Following<'_> {
    /// Resolves only if a wish of the engine's ends the job.
    async fn halted(&self, wishes: &watch::Receiver<Wish>) -> Result<Report, Fault> {
        let tracker = self.tracker;
        let wind_down = async {
            wished(wishes, Wish::WindDown).await;
            if !matches!(tracker.patiently(|| tracker.withdraw()).await, Ok(None)) {
                pending::<()>().await;
            }
            tracker.cancel_in_temporal().await;
        };
        select! {
            biased;
            () = wished(wishes, Wish::Cancel) => tracker.stop().await,
            () = wind_down => Ok(cancelled().into()),
        }
    }

    /// Sends the job unless it is out already, and waits for its end.
    async fn report(&self) -> Result<Report, Fault> {
        let tracker = self.tracker;
        let claim = || tracker.patiently(|| tracker.notes.claim());
        let mut is_to_send = !self.job.only_find;
        match claim().await? {
            Some(Claim::Withdrawn) => return Ok(cancelled().into()),
            Some(Claim::Taken(_)) => {
                self.is_out.store(true, Ordering::Relaxed);
                is_to_send = false;
                if let Some(report) = tracker.patiently(|| tracker.notes.report()).await? {
                    return Ok(report);
                }
            }
            None => {}
        }
        let mut lacks_files = false;
        for delivery in 0..MOST_DELIVERIES {
            if is_to_send {
                tracker.patiently(|| self.send(delivery > 0, lacks_files)).await?;
            }
            let end = tracker.patiently(|| tracker.watch(&self.job.queue)).await?;
            match &end {
                Event::Cancelled => return tracker.stop().await,
                Event::Answered(receipt) => match report_in(from_json(receipt)?)? {
                    Some(report) if report.worker.is_none() && report.has_fault(MISSING) && !lacks_files => {
                        lacks_files = true;
                    }
                    Some(report) => return Ok(report),
                    None => {}
                },
                _ => {}
            }
            match claim().await? {
                Some(Claim::Withdrawn) => return Ok(cancelled().into()),
                Some(Claim::Taken(taker)) => return tracker.follow_notes(&taker).await,
                // Its claim may have been swept from the store by now, so it cannot be said not to have run.
                None if !is_to_send && matches!(end, Event::Unknown) => {
                    return self.give_up(Fault::new(Code::JobLost, words!(workers.job_lost))).await;
                }
                None => is_to_send = true,
            }
        }
        self.give_up(Fault::new(Code::JobLost, words!(workers.never_begun, times = MOST_DELIVERIES))).await
    }

    /// Ends the job with this fault, unless a worker has begun it at the last moment.
    async fn give_up(&self, fault: Fault) -> Result<Report, Fault> {
        match self.tracker.patiently(|| self.tracker.withdraw()).await? {
            Some(taker) => self.tracker.follow_notes(&taker).await,
            None => Ok(fault.into()),
        }
    }

    async fn send(&self, is_repeat: bool, lacks_files: bool) -> Result<(), Fault> {
        let Tracker { hub, notes, .. } = self.tracker;
        let temporal = hub.temporal().await?;
        let _turn = hub.sending.acquire().await;
        let files = hub.files.send(&self.origin).await?;
        if lacks_files {
            hub.files.send_again(&files).await?;
        }
        let order = to_json(&Order { task: self.job.task.clone(), files });
        let order = if order.len() <= INLINE_BYTES {
            Some(order)
        } else {
            notes.put_order(order).await?;
            None
        };
        if is_repeat {
            temporal.make_room(&self.job.id).await?;
        }
        let Job { id, queue, .. } = self.job;
        let ticket =
            Ticket { protocol: PROTOCOL, id: id.clone(), queue: queue.clone(), heartbeat: hub.heartbeat, order };
        let was_out = self.is_out.swap(true, Ordering::Relaxed);
        let started = temporal.start(&ticket).await;
        if started.as_ref().is_err_and(|fault| fault.code == "temporal-refused") {
            self.is_out.store(was_out, Ordering::Relaxed);
        }
        started
    }

    /// Merges what the job has changed. A merge that has begun is not cut short.
    async fn take(&self, report: Report, wishes: &watch::Receiver<Wish>) -> Option<Ended> {
        let Report { worker, mut ended, files } = report;
        let merge = || async {
            let Some(returned) = &files else { return Ok(()) };
            match self.tracker.hub.files.merge(&self.origin, &self.job.id, returned).await {
                Err(fault) if is_passing(&fault) && *wishes.borrow() >= Wish::Cancel => Err(unreached(fault)),
                merged => merged,
            }
        };
        let merged = self.tracker.patiently(merge).await;
        if let Some(worker) = worker {
            self.tracker.teller.status(JobStatus::Working { worker });
        }
        if let Err(fault) = merged {
            // The command has run. Another try would write over whatever stood in the way of the merge.
            ended.is_hopeless = !fault.is(Code::JobUnreached);
            ended.fault = Some(fault);
        }
        Some(ended).filter(|_| *wishes.borrow() != Wish::Leave)
    }
}

/// `None` if the report is in the job's notes.
fn report_in(receipt: Receipt) -> Result<Option<Report>, Fault> {
    let Receipt { protocol, version, worker, report } = receipt;
    if protocol != PROTOCOL {
        let message = words!(workers.other_version, worker, version, protocol, own = PROTOCOL);
        return Ok(Some(Fault::new("worker-version", message).into()));
    }
    report.map(|json| from_json(json.as_bytes())).transpose()
}
