//! The other engines on this store. Each holds a lock file for as long as it lives, and listens on a local socket.
//!
//! Whoever connects must first show a pass, which is made by writing a file beside the store. A sandboxed command may
//! reach the socket but cannot write there, so it cannot answer a checkpoint or start a run.

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    io,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use interprocess::local_socket::{
    GenericFilePath, ListenerOptions, ToFsName,
    tokio::{Listener, Stream, prelude::*},
};
use tempfile::TempDir;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader, ReadHalf},
    sync::{mpsc, oneshot},
    task::JoinHandle,
};
use turnwise_flow::{Fault, words};
use turnwise_store::{private_folder, sha256};

use crate::{
    ids::random_id,
    lock::lock,
    log::{OrLog, unless_absent},
    protocol::Link,
    topics::Topics,
};

/// The file with this ending says what an engine was working on. It stays until an heir has read it.
pub(crate) const TRAIL_ENDING: &str = ".work";
/// The file with this ending names the DSH profile that an engine serves.
pub(crate) const PROFILE: &str = "profile";
const NEWS_GAP: Duration = Duration::from_millis(20);
/// The wait after a failed `accept`, whose usual cause is a lack of files or memory that takes a while to pass.
const ACCEPT_PAUSE: Duration = Duration::from_millis(200);
/// How long an engine that is leaving waits to have been linked to the others.
const LAST_GREETING: Duration = Duration::from_secs(1);

pub struct Peers {
    pub(crate) id: String,
    pub(crate) folder: PathBuf,
    events: mpsc::UnboundedSender<PeerEvent>,
    /// Each with the id of the engine at its other end, if it was this one that connected.
    links: Mutex<Vec<(Option<String>, Link)>>,
    /// The lock, and the folder of the socket.
    held: Mutex<Option<(File, Option<TempDir>)>>,
    greeting: Mutex<Option<JoinHandle<()>>>,
}

/// What the engine must see to.
pub(crate) enum PeerEvent {
    /// There is a new link, whose requests are to be served.
    Linked { link: Link, reader: BufReader<ReadHalf<Stream>> },
    /// An engine that could not be reached has ended.
    Gone,
}

/// How a process that this engine starts can connect to it, once.
pub struct Invitation {
    pub address: String,
    pub pass: String,
}

impl Peers {
    pub(crate) fn join(home: &Path) -> io::Result<(Arc<Self>, mpsc::UnboundedReceiver<PeerEvent>)> {
        let id = random_id();
        let folder = home.join("engines");
        private_folder(&folder)?;
        // It gets its name only once it is locked, so that nobody takes it for a dead engine's.
        let draft = tempfile::NamedTempFile::new_in(&folder)?;
        draft.as_file().lock()?;
        let held = Mutex::new(Some((draft.persist(folder.join(format!("{id}.lock")))?, None)));
        let (events, receiver) = mpsc::unbounded_channel();
        let peers = Self { id, folder, events, links: Mutex::default(), held, greeting: Mutex::default() };
        Ok((Arc::new(peers), receiver))
    }

    fn file(&self, id: &str, ending: &str) -> PathBuf {
        self.folder.join(format!("{id}.{ending}"))
    }

    pub(crate) fn is_alive(&self, id: &str) -> bool {
        match File::open(self.file(id, "lock")) {
            Ok(file) => matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock | TryLockError::Error(_))),
            Err(error) => error.kind() != io::ErrorKind::NotFound,
        }
    }

    /// The names in the folder, each of which begins with an engine's id. Drafts are left out.
    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| !name.starts_with('.')).collect()
    }

    /// The other living engines. Clears away what dead ones left.
    fn others(&self) -> Vec<String> {
        let names = self.names();
        let ids: BTreeSet<&str> = names.iter().map(|name| engine_of(name)).filter(|id| *id != self.id).collect();
        let (alive, dead): (Vec<_>, Vec<_>) = ids.into_iter().partition(|id| self.is_alive(id));
        for id in dead {
            self.clear(id);
        }
        alive.into_iter().map(str::to_owned).collect()
    }

    /// Lets the others know which DSH profile this engine serves.
    pub(crate) fn serve_profile(&self, profile: &str) {
        // Without the file, others take this profile's runs up themselves.
        self.post(PROFILE, profile);
    }

    /// Says something of this engine, in the file with this ending, for as long as it lives.
    pub(crate) fn post(&self, ending: &str, text: &str) {
        self.write(&self.file(&self.id, ending), text).or_log("tell other engines of this one");
    }

    /// What the living engines, this one included, have posted under this ending.
    pub(crate) fn posted(&self, ending: &str) -> Vec<String> {
        let engines = self.others().into_iter().chain([self.id.clone()]);
        engines.filter_map(|id| fs::read_to_string(self.file(&id, ending)).ok()).collect()
    }

    /// Another living engine that serves this profile.
    pub(crate) fn serving(&self, profile: &str) -> Option<String> {
        self.others()
            .into_iter()
            .find(|id| fs::read_to_string(self.file(id, PROFILE)).is_ok_and(|served| served == profile))
    }

    /// Removes an engine's files, with the passes to it that it never took. The socket goes first, so whoever makes a
    /// pass after this cannot connect, and removes that pass again.
    fn clear(&self, id: &str) {
        if cfg!(unix)
            && let Ok(socket) = fs::read_to_string(self.file(id, "address")).map(PathBuf::from)
        {
            let removed = fs::remove_file(&socket).and_then(|()| socket.parent().map_or(Ok(()), fs::remove_dir));
            unless_absent(removed).or_log("remove an engine's socket");
        }
        for name in self.names().iter().filter(|name| engine_of(name) == id && !name.ends_with(TRAIL_ENDING)) {
            unless_absent(fs::remove_file(self.folder.join(name))).or_log("remove an engine's file");
        }
    }

    /// A socket's path must be short, which the store's need not be.
    fn listen(&self) -> io::Result<Listener> {
        let (address, folder) = if cfg!(windows) {
            (PathBuf::from(format!(r"\\.\pipe\turnwise-{}", self.id)), None)
        } else {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let folder = builder.prefix("turnwise-").tempdir()?;
            (folder.path().join("socket"), Some(folder))
        };
        let listener =
            ListenerOptions::new().name(address.as_path().to_fs_name::<GenericFilePath>()?).create_tokio()?;
        self.write(&self.file(&self.id, "address"), &address.to_string_lossy())?;
        if let Some((_, kept)) = lock(&self.held).as_mut() {
            *kept = folder;
        }
        Ok(listener)
    }

    fn write(&self, path: &Path, text: &str) -> io::Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        io::Write::write_all(&mut draft, text.as_bytes())?;
        Ok(draft.persist(path).map(drop)?)
    }

    fn invitation(&self, to: &str) -> io::Result<Invitation> {
        let address = fs::read_to_string(self.file(to, "address"))?;
        let pass = uuid::Uuid::new_v4().to_string();
        File::create_new(self.pass_file(to, &pass))?;
        Ok(Invitation { address, pass })
    }

    /// Named by a hash, so that reading the folder does not give the pass away.
    fn pass_file(&self, to: &str, pass: &str) -> PathBuf {
        self.file(to, &format!("{}.pass", sha256(pass.as_bytes())))
    }

    pub(crate) async fn leave(&self) {
        // The others hear of this engine's changes at the latest when its links to them close.
        let greeting = lock(&self.greeting).take();
        if let Some(greeting) = greeting {
            tokio::time::timeout(LAST_GREETING, greeting).await.or_log("tell the other engines of the changes");
        }
        self.clear(&self.id);
        lock(&self.held).take();
    }

    /// Listens, and links to the engines that are there. Without a socket this engine still works, but others cannot
    /// steer its runs, and say so.
    pub(crate) fn meet(self: &Arc<Self>) {
        self.listen().map(|listener| tokio::spawn(self.clone().accept(listener))).or_log("listen for other engines");
        let peers = self.clone();
        let others = self.others();
        *lock(&self.greeting) = Some(tokio::spawn(async move {
            for id in others {
                if peers.link_to(&id).await.is_err() {
                    tokio::spawn(peers.clone().await_end_of(id));
                }
            }
        }));
    }

    /// An engine that does not answer may be dying: a command that it was starting holds its lock a moment longer.
    async fn await_end_of(self: Arc<Self>, id: String) {
        let file = self.file(&id, "lock");
        let (tell, gone) = oneshot::channel();
        thread::spawn(move || tell.send(File::open(file).and_then(|file| file.lock_shared())));
        if let Ok(waited) = gone.await {
            unless_absent(waited).or_log("wait for another engine's end");
        }
        self.report(PeerEvent::Gone);
    }

    async fn accept(self: Arc<Self>, listener: Listener) {
        let mut failure = None;
        loop {
            match listener.accept().await {
                Ok(stream) => {
                    // Only now, since without a free file the log could not be written either.
                    if let Some(error) = failure.take() {
                        tracing::warn!("for a while no connection could be accepted: {error}");
                    }
                    tokio::spawn(self.clone().admit(stream));
                }
                Err(error) => {
                    failure = Some(error);
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    }

    async fn admit(self: Arc<Self>, stream: Stream) {
        let (reader, writer) = tokio::io::split(stream);
        let mut reader = BufReader::new(reader);
        let mut pass = String::new();
        let shown = (&mut reader).take(100).read_line(&mut pass).await.is_ok();
        if shown && fs::remove_file(self.pass_file(&self.id, pass.trim())).is_ok() {
            self.keep(None, Link::new(writer).0, reader);
        } else if lock(&self.held).is_some() {
            tracing::warn!("a connection without a valid pass was refused");
        }
    }

    /// A link to another engine.
    pub(crate) async fn link_to(&self, id: &str) -> Result<Link, Fault> {
        let known =
            lock(&self.links).iter().find(|(peer, _)| peer.as_deref() == Some(id)).map(|(_, link)| link.clone());
        if let Some(link) = known {
            return Ok(link);
        }
        let connect = async {
            let Invitation { address, pass } = self.invitation(id)?;
            let shown = async {
                let stream = Stream::connect(address.to_fs_name::<GenericFilePath>()?).await?;
                (&stream).write_all(format!("{pass}\n").as_bytes()).await?;
                io::Result::Ok(tokio::io::split(stream))
            };
            let unused = self.pass_file(id, &pass);
            shown.await.inspect_err(|_| unless_absent(fs::remove_file(unused)).or_log("remove a pass"))
        };
        let unreachable = |error: std::io::Error| Fault::new("owner-unreachable", words!(engine.unreachable, error));
        let (reader, writer) = connect.await.map_err(unreachable)?;
        let (link, _) = Link::new(writer);
        self.keep(Some(id.to_owned()), link.clone(), BufReader::new(reader));
        Ok(link)
    }

    fn keep(&self, id: Option<String>, link: Link, reader: BufReader<ReadHalf<Stream>>) {
        lock(&self.links).push((id, link.clone()));
        self.report(PeerEvent::Linked { link, reader });
    }

    fn report(&self, event: PeerEvent) {
        self.events.send(event).or_log("tell this engine of another");
    }

    /// The link has closed, or leads to DSH and not to an engine.
    pub(crate) fn forget(&self, link: &Link) {
        lock(&self.links).retain(|(_, other)| !other.is(link));
    }

    /// Tells the other engines whenever this one has written to the store.
    pub(crate) async fn spread_news(self: Arc<Self>, topics: Arc<Topics>) {
        loop {
            topics.news_for_peers().await;
            for (_, link) in lock(&self.links).iter() {
                link.send_news();
            }
            tokio::time::sleep(NEWS_GAP).await;
        }
    }

    pub fn invite(&self) -> Result<Invitation, Fault> {
        self.invitation(&self.id).map_err(|error| Fault::new("owner-unreachable", words!(engine.no_socket, error)))
    }
}

/// The id of the engine that a file in the folder belongs to.
fn engine_of(name: &str) -> &str {
    name.split_once('.').map_or(name, |(id, _)| id)
}
