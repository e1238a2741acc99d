//! The cache across runs. `key.rs` and `files.rs` work out what a result depends on, `reuse.rs` finds and replays
//! results, and `keep.rs` stores them.

mod dsh_facts;
mod entry;
mod environment;
mod files;
mod keep;
mod key;
mod reuse;
mod shelf;

use std::{
    path::{Path, PathBuf},
    pin::pin,
    sync::Arc,
};

use serde_json::json;
use tokio::{select, sync::Semaphore};
use turnwise_flow::{Fault, Value};
use turnwise_machine::{
    Finished,
    cache::{CacheJob, CacheQuery},
};
use turnwise_tables::Stop;

use self::{dsh_facts::DshFacts, key::Setting, shelf::Shelf};
use crate::{
    dsh::Dsh,
    store_handle::StoreHandle,
    threads::{cancelled, on_other_thread, until_stopped},
};

/// Each job has a thread, which reads files.
static PERMITS: Semaphore = Semaphore::const_new(16);

pub(crate) struct Cache {
    shelf: Arc<Shelf>,
    dsh: Arc<Dsh>,
    dsh_facts: DshFacts,
}

impl Cache {
    pub fn new(home: &Path, store: &Arc<StoreHandle>, dsh: &Arc<Dsh>) -> Arc<Self> {
        let shelf = Arc::new(Shelf::new(home, store));
        Arc::new(Self { shelf, dsh: dsh.clone(), dsh_facts: DshFacts::new(store, dsh) })
    }

    pub async fn carry_out(&self, job: CacheJob, cancel: impl Future<Output = ()>) -> Finished {
        match self.answer(job, cancel).await {
            Ok(output) => Finished { output: Some(output), ..Finished::default() },
            Err(fault) => fault.into(),
        }
    }

    async fn answer(&self, job: CacheJob, cancel: impl Future<Output = ()>) -> Result<Value, Fault> {
        let mut cancel = pin!(cancel);
        let (CacheJob::LookUp { query, .. } | CacheJob::Store { query, .. }) = &job;
        let (setting, permit) = select! {
            ready = async { (self.setting(query).await, PERMITS.acquire().await) } => ready,
            () = &mut cancel => return Err(cancelled()),
        };
        let setting = setting?;
        let shelf = self.shelf.clone();
        let stop = setting.stop.clone();
        let work = move || {
            let _permit = permit;
            match job {
                CacheJob::LookUp { query, terms } => {
                    reuse::look_up(&shelf, &query, &setting, terms).map(|found| json!(found).into())
                }
                CacheJob::Store { query, key, made } => {
                    keep::store(&shelf, &query, &setting, &key, made).map(|()| Value::default())
                }
            }
        };
        until_stopped(&stop, cancel, work).await
    }

    async fn setting(&self, query: &CacheQuery) -> Result<Setting, Fault> {
        let session = || query.session.clone();
        let model = if query.inherits_model { self.dsh_facts.models(session()).await? } else { String::new() };
        let tools = if query.has_tools { self.dsh_facts.tools(session()).await? } else { String::new() };
        let attached_home = self.dsh.hello().map(|hello| PathBuf::from(hello.dsh_home));
        let dsh_home = self.dsh.on_call().map(|dsh| dsh.home.clone()).or(attached_home);
        Ok(Setting { model, tools, dsh_home, stop: Stop::default() })
    }

    /// Answers how many results there were.
    pub async fn clear(&self) -> Result<usize, Fault> {
        let shelf = self.shelf.clone();
        on_other_thread(move || shelf.trim(0)).await
    }
}
