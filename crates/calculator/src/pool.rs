//! Giving each job a calculator: one that is idle, or else a new one.

use std::{
    cell::RefCell,
    sync::{Arc, Mutex},
    thread,
    time::{Duration, Instant},
};

use turnwise_flow::{
    Value,
    guard::{Job, Limits, Stopped},
    words,
};

use crate::{
    lock,
    process::{Handle, Process, Reply},
};

/// A calculator that has had no job for this long is ended, which gives its memory back.
const LONGEST_IDLE: Duration = Duration::from_secs(5);

static IDLE: Mutex<Idle> = Mutex::new(Idle { processes: Vec::new(), is_watched: false });

struct Idle {
    /// Each with the end of its last job, the latest last.
    processes: Vec<(Process, Instant)>,
    /// Whether a thread is waiting to end them.
    is_watched: bool,
}

thread_local!(static CANCELLATION: RefCell<Cancellation> = RefCell::default());

/// Ends the jobs of a piece of work that runs on another thread.
#[derive(Clone, Default)]
pub struct Cancellation(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    is_cancelled: bool,
    at_work: Option<Handle>,
}

impl Cancellation {
    /// Runs the work on this thread. Its jobs can be cancelled through a clone.
    pub fn covering<T>(self, work: impl FnOnce() -> T) -> T {
        let outer = CANCELLATION.replace(self);
        let result = work();
        CANCELLATION.set(outer);
        result
    }

    /// Kills the calculator that is at work, and refuses further jobs.
    pub fn cancel(&self) {
        let mut state = lock(&self.0);
        state.is_cancelled = true;
        if let Some(process) = &state.at_work {
            process.kill();
        }
    }

    /// An error means that the process is gone.
    fn ask(&self, mut process: Process, job: &Job, operand: &Value, limits: Limits) -> Result<Reply, Stopped> {
        {
            let mut state = lock(&self.0);
            if state.is_cancelled {
                return Ok(Err(Stopped::Broken(words!(expressions.cancelled))));
            }
            state.at_work = Some(process.handle());
        }
        let reply = process.ask(job, operand, limits);
        lock(&self.0).at_work = None;
        if reply.is_ok() {
            keep_warm(process);
        }
        reply
    }
}

pub fn run(job: &Job, operand: &Value, limits: Limits) -> Reply {
    let cancellation = CANCELLATION.with_borrow(Cancellation::clone);
    let idle = lock(&IDLE).processes.pop();
    match idle.map(|(process, _)| cancellation.ask(process, job, operand, limits)) {
        // One that has been idle may have ended meanwhile, which is no fault of this job.
        None | Some(Err(Stopped::Broken(_))) => {}
        Some(reply) => return reply?,
    }
    let process = Process::start().map_err(|error| Stopped::Broken(words!(expressions.no_process, error)))?;
    cancellation.ask(process, job, operand, limits)?
}

fn keep_warm(process: Process) {
    let mut idle = lock(&IDLE);
    idle.processes.push((process, Instant::now()));
    if !idle.is_watched {
        idle.is_watched = true;
        thread::spawn(end_when_idle);
    }
}

/// It returns once none is left, so that an idle engine is never woken.
fn end_when_idle() {
    loop {
        let mut idle = lock(&IDLE);
        idle.processes.retain(|(_, since)| since.elapsed() < LONGEST_IDLE);
        let Some(&(_, oldest)) = idle.processes.first() else {
            idle.is_watched = false;
            return;
        };
        drop(idle);
        thread::sleep(LONGEST_IDLE.saturating_sub(oldest.elapsed()));
    }
}
