//! Waiting for a time of day.
//!
//! The system's timers stand still while the computer sleeps, so the clock is read once a minute. A thread does that,
//! since each of Tokio's long timers wakes the engine several times on its way.

use std::{
    sync::{
        Arc,
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::Duration,
};

use tokio::sync::Notify;
use turnwise_machine::Millis;

use crate::{clock::now, sleep_watch::LONGEST_WAIT};

/// It has a thread only while it is set.
#[derive(Default)]
pub(super) struct Alarm {
    set: Option<Setting>,
    rung: Arc<Notify>,
}

struct Setting {
    time: Millis,
    /// Gives the thread another time. Dropping it ends the thread.
    thread: mpsc::Sender<Millis>,
}

impl Alarm {
    pub fn set(&mut self, time: Option<Millis>) {
        let Some(time) = time else {
            self.set = None;
            return;
        };
        // A thread that has rung takes no further time.
        if let Some(set) = &mut self.set
            && (set.time == time || set.thread.send(time).is_ok())
        {
            set.time = time;
            return;
        }
        let (thread, times) = mpsc::channel();
        let rung = self.rung.clone();
        thread::spawn(move || ring_at(time, &times, &rung));
        self.set = Some(Setting { time, thread });
    }

    /// It is no longer set then.
    pub async fn rings(&mut self) {
        self.rung.notified().await;
        self.set = None;
    }
}

fn ring_at(mut due: Millis, times: &mpsc::Receiver<Millis>, rung: &Notify) {
    while let Some(left) = due.checked_sub(now()).filter(|left| *left > 0) {
        match times.recv_timeout(Duration::from_millis(left.min(LONGEST_WAIT))) {
            Ok(time) => due = time,
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
    rung.notify_one();
}
