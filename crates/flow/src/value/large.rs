//! A large value, whose content is in memory, in a store, or in both.

use std::{
    fmt,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
};

use super::{Cache, Fields, Handle, Kind, Outline, SMALL_BYTES, Value};
use crate::Fault;

/// The name of a large value in a store.
pub type Hash = [u8; 32];

/// The outermost level of a value.
#[derive(Debug, Clone)]
pub enum Content {
    Text(Arc<str>),
    List(Arc<[Value]>),
    Object(Arc<Fields>),
}

/// Where stored values are read from.
pub trait Source: Send + Sync {
    fn read(self: Arc<Self>, hash: &Hash, kind: Kind) -> Result<Content, Fault>;

    /// Decides how long what has been read stays in memory.
    fn cache(&self) -> &Cache;
}

pub(super) struct Large {
    pub outline: Outline,
    hash: OnceLock<Hash>,
    state: Mutex<State>,
    /// It has been read since the cache last looked at it.
    pub is_used: AtomicBool,
}

#[derive(Clone)]
enum State {
    /// It is only in memory.
    New(Content),
    Stored {
        hash: Hash,
        source: Arc<dyn Source>,
        cached: Option<Content>,
    },
    Unreadable(Fault),
}

impl Large {
    fn new(outline: Outline, hash: OnceLock<Hash>, state: State) -> Arc<Self> {
        Arc::new(Self { outline, hash, state: Mutex::new(state), is_used: false.into() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn read(self: &Arc<Self>) -> Result<Content, Fault> {
        let state = self.state().clone();
        match state {
            State::New(content) => Ok(content),
            State::Unreadable(fault) => Err(fault),
            State::Stored { cached: Some(content), .. } => {
                self.is_used.store(true, Ordering::Relaxed);
                Ok(content)
            }
            State::Stored { hash, source, cached: None } => {
                let content = source.clone().read(&hash, self.outline.kind)?;
                self.set_cached(Some(content.clone()));
                source.cache().add(self, &content);
                Ok(content)
            }
        }
    }

    pub fn set_cached(&self, content: Option<Content>) {
        if let State::Stored { cached, .. } = &mut *self.state() {
            *cached = content;
        }
    }
}

impl fmt::Debug for Large {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.outline.fmt(formatter)
    }
}

impl Value {
    pub(super) fn large(outline: Outline, content: Content) -> Self {
        Self(Handle::Large(Large::new(outline, OnceLock::new(), State::New(content))))
    }

    /// A large value that is read from the source when it is needed.
    pub fn stored(outline: Outline, hash: Hash, source: Arc<dyn Source>) -> Self {
        Self(Handle::Large(Large::new(outline, hash.into(), State::Stored { hash, source, cached: None })))
    }

    /// The handle that the cache knows under the same hash, or else this one. Only for hashes of content.
    pub fn shared_through(self, cache: &Cache) -> Self {
        match (self.hash(), self.0) {
            (Some(hash), Handle::Large(large)) => Self(Handle::Large(cache.shared(hash, large))),
            (_, handle) => Self(handle),
        }
    }

    /// Stands for a value that could not be made. Whoever reads it or tries to keep it gets the fault.
    pub fn unreadable(fault: Fault) -> Self {
        let outline = Outline { kind: Kind::Object, size: SMALL_BYTES + 1, depth: 0 };
        Self(Handle::Large(Large::new(outline, OnceLock::new(), State::Unreadable(fault))))
    }

    fn as_large(&self) -> Option<&Arc<Large>> {
        match &self.0 {
            Handle::Small(_) => None,
            Handle::Large(large) => Some(large),
        }
    }

    /// Why it cannot be read, if it is [`Self::unreadable`].
    pub fn fault(&self) -> Option<Fault> {
        match &*self.as_large()?.state() {
            State::Unreadable(fault) => Some(fault.clone()),
            _ => None,
        }
    }

    /// Its name, if it is large and a store has given it one.
    pub fn hash(&self) -> Option<Hash> {
        self.as_large()?.hash.get().copied()
    }

    /// A store names a large value as it writes it, so that it is written once however often it appears.
    pub fn set_hash(&self, hash: Hash) {
        if let Some(large) = self.as_large() {
            large.hash.get_or_init(|| hash);
        }
    }

    /// The value is safely in this source under its hash, so it and its parts need not stay in memory.
    pub fn unload(&self, source: &Arc<dyn Source>) {
        let (Some(large), Some(hash)) = (self.as_large(), self.hash()) else { return };
        let mut state = large.state();
        let State::New(content) = state.clone() else { return };
        *state = State::Stored { hash, source: source.clone(), cached: None };
        drop(state);
        source.cache().shared(hash, large.clone());
        for part in content.parts() {
            part.unload(source);
        }
    }
}

impl Content {
    /// Its items or fields.
    pub fn parts(&self) -> Box<dyn Iterator<Item = &Value> + '_> {
        match self {
            Self::Text(_) => Box::new(std::iter::empty()),
            Self::List(items) => Box::new(items.iter()),
            Self::Object(fields) => Box::new(fields.values()),
        }
    }
}
