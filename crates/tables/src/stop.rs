use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use turnwise_flow::{Fault, words};

/// Lets another thread end the reading or writing of a table, which looks at it for every row.
#[derive(Debug, Clone, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    pub fn ask(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Fails once it has been asked for.
    pub fn check(&self) -> Result<(), Fault> {
        if self.0.load(Ordering::Relaxed) { Err(Fault::new("cancelled", words!(tables.cancelled))) } else { Ok(()) }
    }
}
