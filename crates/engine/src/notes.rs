//! Small records that code outside the engine keeps between runs, such as which old files were brought in.

use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};
use turnwise_flow::Fault;

use crate::store_handle::StoreHandle;

pub struct Notes {
    store: Arc<StoreHandle>,
}

impl Notes {
    pub(crate) fn new(store: &Arc<StoreHandle>) -> Arc<Self> {
        Arc::new(Self { store: store.clone() })
    }

    pub fn get<T: DeserializeOwned>(&self, kind: &str, key: &str) -> Result<Option<T>, Fault> {
        Ok(self.store.with(|store| store.document(kind, key))?)
    }

    pub fn put<T: Serialize + ?Sized>(&self, kind: &str, key: &str, note: &T) -> Result<(), Fault> {
        Ok(self.store.with(|store| store.put_document(kind, key, note))?)
    }
}
