//! One delivery of a job to this worker, from its ticket to its receipt.

use std::time::Duration;

use tokio::{
    select,
    time::{Instant, sleep},
};
use turnwise_engine::jobs::{Ended, PROTOCOL};
use turnwise_flow::{Fault, limits, words};
use uuid::Uuid;

use super::{Commands, contact::Contact, task};
use crate::{
    files::{Checkout, MISSING},
    notes::{Claim, Notes, Taker, is_passing},
    say,
    ticket::{INLINE_BYTES, Order, Receipt, Report, Ticket, from_json, to_json},
};

const TRY_AGAIN_AFTER: Duration = Duration::from_secs(1);
/// No output that the engine would take makes a longer report.
const MOST_REPORT_BYTES: usize = 3 * limits::OUTPUT_BYTES;

struct Delivery<'a> {
    worker: &'a Commands,
    ticket: &'a Ticket,
    contact: Contact<'a>,
}

pub async fn carry_out(worker: &Commands, ticket: &Ticket, token: &[u8]) {
    let notes = Notes { files: &worker.files, job: &ticket.id };
    let delivery = Delivery { worker, ticket, contact: Contact::new(&worker.temporal, token, notes, ticket.heartbeat) };
    let report = if ticket.protocol == PROTOCOL {
        delivery.attend().await
    } else {
        say(words!(workers.other_engine, job = ticket.id, protocol = ticket.protocol, own = PROTOCOL));
        None
    };
    let version = env!("CARGO_PKG_VERSION").to_owned();
    let receipt = Receipt { protocol: PROTOCOL, version, worker: worker.name.clone(), report };
    // Without a receipt, the link finds the report in the notes once Temporal has given the activity up.
    if let Err(fault) = worker.temporal.complete(token, &receipt).await {
        say(fault.message.within(&ticket.id));
    }
}

/// Tries for as long as the files' store is away.
async fn patiently<T, Attempt: Future<Output = Result<T, Fault>>>(attempt: impl Fn() -> Attempt) -> Result<T, Fault> {
    loop {
        match attempt().await {
            Err(fault) if is_passing(&fault) => sleep(TRY_AGAIN_AFTER).await,
            answer => return answer,
        }
    }
}

impl Delivery<'_> {
    /// Gives the report for the receipt, unless the link is to read it in the notes.
    async fn attend(&self) -> Option<String> {
        let name = &self.worker.name;
        let stop_with_worker = async {
            let _ = self.worker.is_ending.subscribe().wait_for(|is_ending| *is_ending).await;
            self.contact.stop(Fault::new("worker-lost", words!(workers.was_ended, worker = name)));
        };
        select! {
            report = self.work() => report,
            (never, ()) = async { tokio::join!(self.contact.keep(name), stop_with_worker) } => match never {},
        }
    }

    async fn work(&self) -> Option<String> {
        let (order, checkout) = match self.prepare().await {
            Ok(prepared) => prepared?,
            Err(fault) => return Some(to_json(&Report::from(fault.within(&self.worker.name)))),
        };
        let job = &self.ticket.id;
        say(words!(workers.job_begun, job));
        let report = self.run(&order, checkout).await;
        say(match &report.ended.fault {
            None => words!(workers.job_done, job),
            Some(fault) => words!(workers.job_failed, job, code = fault.code),
        });
        self.keep(report).await
    }

    /// Gets all ready, and then claims the job. `None` if it has been claimed before.
    async fn prepare(&self) -> Result<Option<(Order, Checkout)>, Fault> {
        let prepare = async {
            let order = patiently(|| self.order()).await?;
            let setup = task::setup_key(&order.task);
            let checkout = patiently(|| self.worker.files.check_out(&order.files, &setup)).await?;
            Ok::<_, Fault>((order, checkout))
        };
        let prepared = select! {
            prepared = prepare => prepared,
            reason = self.contact.stopped() => Err(reason),
        };
        let notes = &self.contact.notes;
        // An earlier delivery may be at work, and then this one's fault must not be taken for the job's.
        if prepared.is_err() && matches!(notes.claim().await, Ok(Some(_))) {
            return Ok(None);
        }
        let prepared = prepared?;
        let own = Claim::Taken(Taker {
            worker: self.worker.name.clone(),
            delivery: Uuid::new_v4().to_string(),
            heartbeat: self.ticket.heartbeat,
        });
        let claim = || async { Ok((Instant::now(), notes.make_claim(&own).await?)) };
        let (moment, holder) = patiently(claim).await?;
        if holder != own {
            return Ok(None);
        }
        self.contact.claimed_at(moment);
        Ok(Some(prepared))
    }

    async fn order(&self) -> Result<Order, Fault> {
        match &self.ticket.order {
            Some(json) => from_json(json.as_bytes()),
            None => self.contact.notes.order().await?.ok_or_else(|| Fault::new(MISSING, words!(workers.no_order))),
        }
    }

    async fn run(&self, order: &Order, mut checkout: Checkout) -> Report {
        let files = &self.worker.files;
        let worker = Some(self.worker.name.clone());
        if let Err(ended) = task::set_up(&order.task, files, &mut checkout, &self.contact).await {
            return Report { worker, ended, files: None };
        }
        let mut ended = task::run(&order.task.process, order.task.timeout, &checkout, &self.contact).await;
        match patiently(|| files.collect(&checkout)).await {
            Ok(returned) => {
                if let Some(output) = ended.output.as_mut().filter(|_| !returned.left_behind.is_empty()) {
                    output["left_behind"] = returned.left_behind.clone().into();
                }
                Report { worker, ended, files: Some(returned) }
            }
            Err(fault) => Report { worker, ended: Ended { fault: Some(fault), ..ended }, files: None },
        }
    }

    /// Writes the report to the job's notes, where it waits for as long as the engine is away.
    async fn keep(&self, mut report: Report) -> Option<String> {
        let mut json = to_json(&report);
        if json.len() > MOST_REPORT_BYTES {
            let message = words!(commands.output_too_large, limit = limits::OUTPUT_BYTES >> 20);
            report.ended = Fault::new("output-too-large", message).into();
            json = to_json(&report);
        }
        let kept = patiently(|| self.contact.notes.put_report(json.clone())).await;
        if json.len() <= INLINE_BYTES {
            return Some(json);
        }
        report.ended = kept.err()?.into();
        Some(to_json(&report))
    }
}
