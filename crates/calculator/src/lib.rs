//! Child processes that work out expressions, patterns and schemas within limits of time and memory.
//!
//! A calculator is this same program, started with one special argument. It does one [`Job`] at a time, and ends itself
//! when the job passes its limits. Whatever else befalls it, such as a stack overflow, fails only that job.
//!
//! A program that uses calculators has [`Metered`] as its allocator, and calls [`set_up`] before anything else.
//! [`Cancellation`] ends the jobs of a piece of work from another thread.
//!
//! [`Job`]: turnwise_flow::guard::Job

mod child;
mod loans;
mod memory;
mod pool;
mod process;
mod wire;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use memory::Metered;
pub use pool::Cancellation;
use turnwise_flow::guard;

/// If this process was started as a calculator, it serves as one and never returns. Otherwise, jobs go to calculators
/// from now on.
pub fn set_up() {
    if std::env::args_os().nth(1).is_some_and(|argument| argument == wire::ARGUMENT) {
        child::serve();
    }
    guard::install(pool::run);
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
