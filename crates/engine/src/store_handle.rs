//! The one connection to the store, which the parts take turns to use.

use std::sync::Mutex;

use turnwise_store::Store;

use crate::lock::lock;

pub(crate) struct StoreHandle(Mutex<Store>);

impl StoreHandle {
    pub(crate) fn new(store: Store) -> Self {
        Self(Mutex::new(store))
    }

    /// What the work writes is on disk when this returns.
    pub fn with<T>(&self, work: impl FnOnce(&Store) -> T) -> T {
        work(&lock(&self.0))
    }
}
