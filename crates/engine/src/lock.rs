//! Taking a lock.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A thread that panicked while it held the lock does not keep the others out.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
