//! Saying which run is being worked on, so that the run can be named if the process dies of it.

use std::sync::Arc;

/// A point in the work on a run. Work that kills the process does so at the same point each time.
#[derive(Debug, Clone, Copy)]
pub struct Point<'a> {
    pub run: &'a str,
    /// How many visits the run has.
    pub visits: usize,
}

/// Hears of the point before each piece of work, and `None` after it. By default nobody listens.
#[derive(Clone, Default)]
pub struct Witness(Option<Arc<Listener>>);

type Listener = dyn Fn(Option<Point>) + Send + Sync;

impl Witness {
    pub fn new(listener: impl Fn(Option<Point>) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    pub fn watch<T>(&self, point: Point, work: impl FnOnce() -> T) -> T {
        let Some(listener) = &self.0 else { return work() };
        listener(Some(point));
        let result = work();
        listener(None);
        result
    }
}
