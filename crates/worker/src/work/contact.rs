//! Staying in touch while a job works: heartbeats, live output, and the reasons to end its command.

use std::{
    convert::Infallible,
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use tokio::{
    select,
    sync::watch,
    time::{Instant, sleep, sleep_until, timeout},
};
use turnwise_flow::{Fault, Span, words};

use crate::{
    notes::{Notes, Pulse},
    temporal::Temporal,
    ticket::cancelled,
};

/// A job that is over sooner costs no heartbeat.
const FIRST_BEAT_AFTER: Duration = Duration::from_millis(200);
const SECOND: Duration = Duration::from_secs(1);
/// A link that cannot reach Temporal asks for a stop in the job's notes.
const READ_NOTES_EVERY: Duration = Duration::from_secs(4);

pub struct Contact<'a> {
    pub notes: Notes<'a>,
    temporal: &'a Temporal,
    token: &'a [u8],
    /// How long the worker may be out of touch.
    heartbeat: Span,
    has_claim: AtomicBool,
    /// When the latest sign of life was sent that is known to have arrived.
    in_touch_at: watch::Sender<Instant>,
    tail: watch::Sender<String>,
    /// Why the command is to end.
    stop: watch::Sender<Option<Fault>>,
}

impl<'a> Contact<'a> {
    pub fn new(temporal: &'a Temporal, token: &'a [u8], notes: Notes<'a>, heartbeat: Span) -> Self {
        Self {
            notes,
            temporal,
            token,
            heartbeat,
            has_claim: AtomicBool::new(false),
            in_touch_at: watch::Sender::new(Instant::now()),
            tail: watch::Sender::default(),
            stop: watch::Sender::default(),
        }
    }

    pub fn show(&self, tail: String) {
        self.tail.send_replace(tail);
    }

    /// From now on, others rely on this worker to end the command when it is out of touch.
    pub fn claimed_at(&self, moment: Instant) {
        self.in_touch_at.send_replace(moment);
        self.has_claim.store(true, Ordering::Relaxed);
    }

    /// The first reason counts.
    pub fn stop(&self, reason: Fault) {
        self.stop.send_modify(|first| {
            first.get_or_insert(reason);
        });
    }

    /// Resolves with the reason when the command is to end.
    pub async fn stopped(&self) -> Fault {
        let mut stop = self.stop.subscribe();
        stop.wait_for(Option::is_some).await.ok().and_then(|reason| reason.clone()).unwrap_or_default()
    }

    pub async fn keep(&self, worker: &str) -> Infallible {
        select! {
            never = self.beat() => never,
            never = self.stop_when_cut_off(worker) => never,
        }
    }

    fn patience(&self) -> Duration {
        Duration::from_millis(self.heartbeat.millis)
    }

    /// Each second by default. A longer patience spares the server, and makes Stop and live output slower.
    fn beat_every(&self) -> Duration {
        (self.patience() / 30).clamp(SECOND, READ_NOTES_EVERY).min(self.patience() / 4)
    }

    /// Heartbeats go to Temporal. While it does not take them, and while the job is being stopped, they go to the job's
    /// notes as well. So an outage of either server ends no command.
    async fn beat(&self) -> Infallible {
        let mut is_announced = false;
        let mut notes_read_at = Instant::now();
        let mut count = 0;
        sleep(FIRST_BEAT_AFTER).await;
        loop {
            let began = Instant::now();
            let tail = self.tail.borrow().clone();
            let to_temporal = async {
                let is_cancelled = self.temporal.heartbeat(self.token, &tail).await.ok()?;
                is_announced = is_announced || self.temporal.say_taken(self.notes.job).await.is_ok();
                Some(is_cancelled)
            };
            let answer = timeout(self.patience() / 4, to_temporal).await.ok().flatten();
            if answer == Some(true) {
                self.stop(cancelled());
            }
            let mut is_in_touch = answer.is_some();
            if self.has_claim.load(Ordering::Relaxed) {
                if !is_in_touch || notes_read_at.elapsed() >= READ_NOTES_EVERY {
                    notes_read_at = began;
                    if self.is_asked_to_stop().await {
                        self.stop(cancelled());
                    }
                }
                let is_stopping = self.stop.borrow().is_some();
                if !is_in_touch || is_stopping {
                    count += 1;
                    is_in_touch |= self.put_pulse(&Pulse { count, tail }).await;
                }
            }
            if is_in_touch {
                self.in_touch_at.send_modify(|latest| *latest = began.max(*latest));
            }
            sleep_until(began + self.beat_every()).await;
        }
    }

    // A store that hangs must not hold up the heartbeats to Temporal, so these two give up early.

    async fn is_asked_to_stop(&self) -> bool {
        matches!(timeout(self.patience() / 4, self.notes.is_to_stop()).await, Ok(Ok(true)))
    }

    async fn put_pulse(&self, pulse: &Pulse) -> bool {
        matches!(timeout(self.patience() / 4, self.notes.put_pulse(pulse)).await, Ok(Ok(())))
    }

    /// A worker that reaches neither server is about to be given up, and its job may be tried again elsewhere.
    async fn stop_when_cut_off(&self, worker: &str) -> Infallible {
        loop {
            let is_overdue = self.in_touch_at.borrow().elapsed() > self.patience();
            if is_overdue && self.has_claim.load(Ordering::Relaxed) {
                self.stop(Fault::new(
                    "worker-lost",
                    words!(workers.cut_off, worker, span = self.heartbeat.to_string()),
                ));
            }
            sleep(SECOND / 2).await;
        }
    }
}
