//! Assembling the parts, and handing them the requests that arrive.

use std::{
    path::Path,
    sync::{Arc, OnceLock},
    time::Duration,
};

use futures_util::future::BoxFuture;
use tokio::{
    io::{AsyncBufRead, BufReader},
    sync::mpsc,
};
use turnwise_flow::{Fault, Json, Map};
use turnwise_machine::Event;
use turnwise_store::{Store, StoreError};

use crate::{
    api::{CallTool, Hello, ImportedItem, Tool},
    cache::Cache,
    commit_loop::CommitLoop,
    coordination::{Coordination, trail},
    dsh::Dsh,
    executors::Executors,
    fleets::Fleets,
    history::History,
    jobs::Jobs,
    lending::Lending,
    letters::Letters,
    library::Library,
    log::OrLog,
    machine_handle::MachineHandle,
    notes::Notes,
    notices::Notices,
    pacing::Pacer,
    peers::{PeerEvent, Peers},
    preferences::Preferences,
    protocol::{Answer, Answers, Link, Method, Raw, Registry, Server},
    quotas::Quotas,
    store_handle::StoreHandle,
    tool_calls::ToolCalls,
    topics::{Topic, Topics},
    work_tree::WorkTree,
};

/// A dying process may close its socket a moment before it lets go of its lock.
const DYING: Duration = Duration::from_millis(100);
/// How long the last answers to DSH may take to be written.
const LAST_ANSWERS: Duration = Duration::from_millis(200);

/// The parts of one engine. A clone has the same parts.
#[derive(Clone)]
pub struct Engine {
    /// The folder of the store.
    pub home: Arc<Path>,
    pub(crate) store: Arc<StoreHandle>,
    pub topics: Arc<Topics>,
    pub library: Arc<Library>,
    pub history: Arc<History>,
    pub notes: Arc<Notes>,
    pub dsh: Arc<Dsh>,
    pub peers: Arc<Peers>,
    pub preferences: Arc<Preferences>,
    pub fleets: Arc<Fleets>,
    pub letters: Arc<Letters>,
    pub quotas: Arc<Quotas>,
    pub notices: Arc<Notices>,
    pub coordination: Arc<Coordination>,
    pub(crate) lending: Arc<Lending>,
    pub(crate) tool_calls: Arc<ToolCalls>,
    pub(crate) machine: Arc<MachineHandle>,
    pub(crate) cache: Arc<Cache>,
    pub(crate) pacer: Arc<Pacer>,
    pub(crate) work_tree: Arc<WorkTree>,
    pub(crate) executors: Arc<Executors>,
    pub(crate) commits: Arc<CommitLoop>,
    registry: Arc<Registry<Engine>>,
    translator: Arc<OnceLock<&'static dyn Translator>>,
}

/// A request that the engine serves.
pub trait Handler: Method {
    /// For one that only reads: what its answer depends on. Such a request can be watched.
    const TOPICS: &[Topic] = &[];
    /// The host half does not pass it on from the page.
    const HOST_ONLY: bool = false;

    fn handle(self, engine: &Engine) -> impl Future<Output = Result<Self::Reply, Fault>> + Send;

    /// Readies a watched request for its next answer, and says whether there is one already.
    fn advance(&mut self, _reply: &Self::Reply) -> bool {
        false
    }
}

/// Speaks for the plugins that Turnwise replaces, in the requests that they share with the engine.
pub trait Translator: Sync {
    /// The tools to offer beside the engine's own.
    fn tools(&self, engine: &Engine) -> Vec<Tool>;

    /// Calls one of those tools. The names of its arguments have been checked.
    fn call_tool<'a>(&self, engine: &'a Engine, call: CallTool) -> BoxFuture<'a, Result<Json, Fault>>;

    /// Brings in a file of another plugin. `None` if it is not one.
    fn import(&self, engine: &Engine, name: &str, text: &str) -> Option<Result<Vec<ImportedItem>, Fault>>;

    /// A schema for each input that a flow described before it was translated from `original`. They are asked for,
    /// and never enforced.
    fn described_inputs(&self, original: &Json) -> Map;

    /// Brings in the files that were put into another plugin's folder since the last look.
    fn bring_in_dropped_files(&self, engine: &Engine) -> Result<(), Fault>;
}

impl Engine {
    /// Opens the store in `home`, and pauses the runs whose engine is gone.
    pub fn open(home: &Path, registry: Registry<Self>) -> Result<Self, Fault> {
        Self::start(home, registry).map_err(|fault| fault.within(home.join(Store::FILE)))
    }

    fn start(home: &Path, registry: Registry<Self>) -> Result<Self, Fault> {
        let mut store = Store::open(home)?;
        let home = dunce::canonicalize(home).unwrap_or_else(|_| home.to_owned());
        let (peers, peer_events) = Peers::join(&home).map_err(StoreError::from)?;
        // On a full disk there is no trail, and the history can still be read.
        let witness = trail::begin(&peers.folder, &peers.id);
        witness.as_ref().or_log("keep a trail of the work");
        if let Ok(witness) = witness {
            store.witness = witness;
        }
        let engine = Self::assemble(&home, store, peers, registry);
        engine.preferences.restore()?;
        engine.work_tree.recover(&engine.store).or_log("recover a merge that was cut short");
        // In this order, each other engine is either gone by now or watched until it goes.
        engine.peers.meet();
        engine.coordination.reap()?;
        tokio::spawn(engine.clone().serve_peers(peer_events));
        tokio::spawn(engine.peers.clone().spread_news(engine.topics.clone()));
        tokio::spawn(engine.commits.clone().run());
        Ok(engine)
    }

    /// Each part is given the ones that it uses, so none can depend on a later one.
    fn assemble(home: &Path, store: Store, peers: Arc<Peers>, registry: Registry<Self>) -> Self {
        let machine = Arc::new(MachineHandle::new(store.witness.clone()));
        let store = Arc::new(StoreHandle::new(store));
        let topics = Arc::new(Topics::default());
        let dsh = Arc::new(Dsh::default());
        let library = Library::new(&store, &topics);
        let history = History::new(home, &store, &topics);
        let notes = Notes::new(&store);
        let preferences = Preferences::new(&store, &machine, &dsh);
        let fleets = Fleets::new(&store, &topics, &history, &dsh);
        let letters = Letters::new(&store, &machine, &dsh, &peers);
        let quotas = Quotas::new(&store, &machine);
        let notices = Notices::new(&store, &machine, &topics, &dsh, &peers, &preferences);
        let work_tree = WorkTree::new(home);
        let cache = Cache::new(home, &store, &dsh);
        let jobs = Jobs::new(home, &machine, &topics);
        let executors = Executors::new(&machine, &topics, &dsh, &fleets, &cache, &work_tree, &jobs);
        let commits =
            CommitLoop::new(&peers.id, &machine, &store, &topics, &history, &dsh, &executors, &quotas, &notices);
        let coordination = Coordination::new(&store, &machine, &history, &dsh, &peers, &commits, &quotas, &notices);
        Self {
            home: home.into(),
            lending: Lending::new(&dsh),
            tool_calls: Arc::default(),
            store,
            topics,
            library,
            history,
            notes,
            dsh,
            peers,
            preferences,
            fleets,
            letters,
            quotas,
            notices,
            coordination,
            machine,
            cache,
            pacer: Arc::default(),
            work_tree,
            executors,
            commits,
            registry: Arc::new(registry),
            translator: Arc::default(),
        }
    }

    /// An engine has at most one translator, and keeps the first that it is given.
    pub fn with_translator(self, translator: &'static dyn Translator) -> Self {
        self.translator.get_or_init(|| translator);
        self
    }

    pub(crate) fn translator(&self) -> Option<&'static dyn Translator> {
        self.translator.get().copied()
    }

    pub async fn call<M: Handler>(&self, request: M) -> Result<M::Reply, Fault> {
        self.machine.check()?;
        tokio::select! {
            biased;
            reply = request.handle(self) => reply,
            fault = self.machine.failed() => Err(fault),
        }
    }

    /// Serves the host half on stdio until it closes, or until the store fails.
    pub async fn serve_stdio(&self) -> Result<(), Fault> {
        self.dsh.begin_serving();
        self.library.seed()?;
        self.notices.keep_sending();
        tokio::spawn(self.coordination.clone().keep_unowned_deadlines());
        let (link, writing) = Link::new(tokio::io::stdout());
        let result = tokio::select! {
            () = self.serve(&link, BufReader::with_capacity(1 << 16, tokio::io::stdin())) => self.machine.committed().await,
            fault = self.machine.failed() => Err(fault),
        };
        self.dsh.set_link(None, false);
        drop(link);
        tokio::time::timeout(LAST_ANSWERS, writing).await.or_log("send DSH the last answers");
        result
    }

    async fn serve_peers(self, mut events: mpsc::UnboundedReceiver<PeerEvent>) {
        while let Some(event) = events.recv().await {
            match event {
                PeerEvent::Linked { link, reader } => {
                    tokio::spawn(self.clone().serve_peer(link, reader));
                }
                PeerEvent::Gone => self.take_over(),
            }
        }
    }

    async fn serve_peer(self, link: Link, reader: impl AsyncBufRead + Unpin) {
        self.serve(&link, reader).await;
        self.lending.end(&link);
        self.peers.forget(&link);
        self.hear_news();
        tokio::time::sleep(DYING).await;
        self.take_over();
    }

    /// Takes up what the engines that are gone have left.
    fn take_over(&self) {
        self.coordination.take_over();
        self.notices.take_over();
    }

    /// Serves a link until it closes. If it led to this engine's own DSH, the runs here cannot go on. In place of a
    /// borrowed one, whoever borrowed it finds another.
    async fn serve(&self, link: &Link, reader: impl AsyncBufRead + Unpin) {
        link.serve(self, reader).await;
        if self.dsh.is_on(link) {
            self.dsh.set_hello(None);
            if !self.dsh.is_borrowed() {
                self.pause_runs_without_dsh();
            }
        }
    }

    pub(crate) fn pause_runs_without_dsh(&self) {
        self.coordination.abandon_all();
        self.commits.flush().or_log("let go of the runs of a DSH that has gone");
    }

    /// Makes this link the way to DSH. It takes over what a borrowed DSH has left unanswered.
    pub(crate) fn link_to_dsh(&self, link: Link, is_borrowed: bool) {
        let replaces_borrowed = self.dsh.is_borrowed();
        let unanswered = self.executors.take_unanswered();
        self.dsh.set_link(Some(link), is_borrowed);
        if replaces_borrowed {
            self.machine.tell(Event::HostReplaced { unanswered });
        }
    }

    /// Interrupts what this engine still runs, ends its commands, and leaves the runs for another.
    pub async fn close(&self) {
        self.coordination.abandon_all();
        self.commits.flush().or_log("let go of the runs here");
        self.executors.cancel_all();
        self.executors.ended().await;
        for run in self.machine.take_unrecorded() {
            self.work_tree.end_abandoned(&self.store, &run).await.or_log("record what an interrupted step has changed");
        }
        self.coordination.vacate().or_log("give up this engine's places in the queues");
        self.notices.close().await;
        self.peers.leave().await;
        trail::sweep(&self.peers.folder, |engine| engine == self.peers.id);
        self.history.cleaned_up().await;
        if self.machine.check().is_ok() {
            // The log is as durable as the store's own file, so nothing depends on this.
            self.store.with(Store::tidy_up).or_log("shorten the write-ahead log");
        }
    }

    /// For a process that ends before the history is due to be trimmed. Call it once all runs have been reported.
    pub fn trim_history(&self) {
        if self.machine.check().is_ok() {
            if !self.dsh.is_serving() {
                self.coordination.vacate().or_log("let go of the runs that were reported");
            }
            self.commits.trim_history();
        }
    }
}

impl Server for Engine {
    fn call(&self, from: &Link, method: &str, params: Raw) -> Result<Answer, Fault> {
        let route = match self.registry.route(method) {
            Ok(route) => route,
            Err(unknown) => return self.lending.serve(from, method, &params)?.ok_or(unknown),
        };
        if method == Hello::NAME {
            self.peers.forget(from);
            self.link_to_dsh(from.clone(), false);
        }
        Ok((route.call)(self.clone(), params))
    }

    fn watch(&self, method: &str, params: Raw) -> Result<Answers, Fault> {
        (self.registry.route(method)?.watch)(self.clone(), params)
    }

    fn hear_news(&self) {
        self.notices.hear_news();
        self.quotas.catch_up();
        self.topics.announce_here(Topic::STORED);
    }
}
