//! The engine's way to DSH: the host half that started it, or one that it invited.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use tokio::{io::BufReader, sync::watch};
use turnwise_flow::Fault;
use turnwise_machine::{
    Event,
    host::{Allowance, Notice},
};

use crate::{
    Engine, Handler, Topic,
    api::{CheckBudget, Configure, GetStatus, Hello, Status, Tell, Welcome},
    library,
    link::Link,
    protocol::Method,
};

#[derive(Default)]
pub(crate) struct Host {
    link: watch::Sender<Option<Link>>,
    pub hello: watch::Sender<Option<Hello>>,
    /// DSH started this engine. Otherwise a person at a terminal did.
    serving: AtomicBool,
    /// Held while a message is addressed, so that messages keep the order in which they were sent.
    pub addressing: tokio::sync::Mutex<()>,
    /// This profile's runs have been taken up, so any that still have no owner are not DSH's to carry on.
    pub adopted: tokio::sync::Notify,
}

impl Engine {
    /// Serves the host half on stdio until it closes, or until the store fails.
    pub async fn serve_stdio(&self) -> Result<(), Fault> {
        self.0.host.serving.store(true, Ordering::Relaxed);
        library::seed(self)?;
        tokio::spawn(self.clone().keep_unowned_deadlines());
        let (link, writing) = Link::new(tokio::io::stdout());
        let result = tokio::select! {
            () = link.serve(self, BufReader::with_capacity(1 << 16, tokio::io::stdin())) => self.committed().await,
            fault = self.failed() => Err(fault),
        };
        // Lets the last answers out.
        self.0.host.link.send_replace(None);
        drop(link);
        let _ = tokio::time::timeout(Duration::from_millis(200), writing).await;
        result
    }

    pub(crate) fn is_serving(&self) -> bool {
        self.0.host.serving.load(Ordering::Relaxed)
    }

    pub fn hello(&self) -> Option<Hello> {
        self.0.host.hello.borrow().clone()
    }

    pub(crate) fn has_host(&self) -> bool {
        self.0.host.hello.borrow().is_some()
    }

    /// The DSH profile whose runs and letters are this engine's.
    pub(crate) fn profile(&self) -> Option<String> {
        self.0.host.hello.borrow().as_ref().filter(|_| self.is_serving()).map(|hello| hello.profile.clone())
    }

    pub async fn host_attached(&self) {
        let _ = self.0.host.hello.subscribe().wait_for(Option::is_some).await;
    }

    pub(crate) fn attach_host(&self, link: Link) {
        self.0.host.link.send_replace(Some(link));
    }

    pub(crate) fn is_host(&self, link: &Link) -> bool {
        self.0.host.link.borrow().as_ref().is_some_and(|host| host.is(link))
    }

    pub(crate) fn link_closed(&self, link: &Link) {
        if self.is_host(link) {
            self.0.host.hello.send_replace(None);
            self.abandon_all();
            let _ = self.flush();
        }
    }

    /// Asks the host half. It is sent at once, whenever the answer is awaited.
    pub fn ask<M: Method>(&self, question: M) -> impl Future<Output = Result<M::Reply, Fault>> + use<M> {
        let answer = self.0.host.link.borrow().as_ref().map(|link| link.ask(&question));
        async { answer.ok_or_else(needs_dsh)?.await }
    }

    pub(crate) fn notify_host<M: Method>(&self, news: &M) {
        self.0.host.link.borrow().iter().for_each(|link| link.notify(M::NAME, news));
    }
}

pub(crate) fn needs_dsh() -> Fault {
    Fault::new("needs-dsh", "This needs DSH, and none is attached.")
}

impl Handler for Hello {
    const HOST_ONLY: bool = true;

    async fn handle(self, engine: &Engine) -> Result<Welcome, Fault> {
        let configuration = self.configuration.clone();
        engine.0.host.hello.send_replace(Some(self));
        configuration.handle(engine).await?;
        engine.profile().iter().for_each(|profile| engine.0.peers.serve_profile(profile));
        engine.adopt()?;
        engine.trim_history();
        Ok(Welcome { version: env!("CARGO_PKG_VERSION").into() })
    }
}

impl Handler for Tell {
    const HOST_ONLY: bool = true;

    async fn handle(self, engine: &Engine) -> Result<(), Fault> {
        if matches!(self.notice, Some(Notice::TurnStarted { .. } | Notice::TurnEnded { .. } | Notice::Idle { .. })) {
            engine.announce(Topic::Activity);
        }
        self.notice.map_or(Ok(()), |notice| engine.apply(Event::Notice(notice)))
    }
}

impl Handler for CheckBudget {
    const HOST_ONLY: bool = true;

    async fn handle(self, engine: &Engine) -> Result<Allowance, Fault> {
        let Self { op, model, under_way } = self;
        if engine.apply(Event::Spend { op: op.clone(), model: model.clone() }).is_err() {
            return Ok(Allowance::Stop);
        }
        let has_room = engine.machine(|machine| machine.has_room(&op, &model, &under_way));
        Ok(if has_room { Allowance::Go } else { Allowance::Wait })
    }
}

impl Handler for GetStatus {
    const TOPICS: &[Topic] = &[Topic::Status];

    async fn handle(self, engine: &Engine) -> Result<Status, Fault> {
        let Configure { rivals, unavailable, .. } = engine.hello().map(|hello| hello.configuration).unwrap_or_default();
        Ok(Status {
            version: env!("CARGO_PKG_VERSION").into(),
            home: engine.home().display().to_string(),
            rivals,
            unavailable,
        })
    }
}
