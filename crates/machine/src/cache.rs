//! What the machine asks of the cache, and the answers.

use serde::{Deserialize, Serialize};
use turnwise_flow::{Files, Json, Sealed, Value};

use crate::{
    Millis, RunId, SessionId,
    record::{CacheKey, Saved, SnapshotPair, Workplace},
};

/// Each is safe to repeat.
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "a job is boxed as a whole")]
pub enum CacheJob {
    /// Answered with [`Found`].
    LookUp { query: CacheQuery, terms: LookUpTerms },
    /// `key` is what the last look-up gave. It fails if the result is not stored, and says why.
    Store { query: CacheQuery, key: CacheKey, made: Made },
}

/// All that a step's result depends on.
#[derive(Debug, Default)]
pub struct CacheQuery {
    /// Its resolved request or its steps, and its rights. Equal texts ask for the same.
    pub request: String,
    /// What those steps read from around them.
    pub values: Value,
    /// The secrets and credentials that it names.
    pub secrets: Vec<String>,
    pub has_commands: bool,
    /// It runs a command here, which sees the engine's environment.
    pub sees_environment: bool,
    /// The files that travel with its flow and with those that it calls.
    pub carried: Vec<Files>,
    /// A model works with DSH's tools and system prompt.
    pub has_tools: bool,
    /// A model reads the workspace's instructions.
    pub has_instructions: bool,
    /// It may use the model of `session`, or DSH's default.
    pub inherits_model: bool,
    pub session: Option<SessionId>,
    /// Its `files`.
    pub globs: Option<Vec<Sealed>>,
    /// The files that it names itself, and the folders that it works in.
    pub named_files: Vec<Sealed>,
    pub named_folders: Vec<Sealed>,
    /// It may read files that it does not name.
    pub reads_any_file: bool,
    pub writes: Writes,
    /// Where its files are now.
    pub place: Workplace,
    /// A snapshot of that place, if the machine has one that holds for now.
    pub snapshot: Option<String>,
    /// It works in a copy of its own.
    pub is_isolated: bool,
    pub run_dir: String,
    /// The name under which its run's snapshots are kept.
    pub owner: String,
}

impl CacheQuery {
    pub fn depends_on_all_files(&self) -> bool {
        self.reads_any_file && self.globs.is_none()
    }
}

/// Which files a step may change.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Writes {
    #[default]
    Nothing,
    NamedFiles,
    AnyFile,
}

#[derive(Debug, Clone, Copy)]
pub struct LookUpTerms {
    /// If not, only the key is worked out.
    pub reuses: bool,
    pub ttl: Option<Millis>,
    /// The visit is in its place and is being tracked, so a result's changes may be written there.
    pub replays: bool,
}

/// What a judge has decided.
#[derive(Debug, Serialize, Deserialize)]
pub struct Judgement {
    pub holds: bool,
    pub reason: Option<String>,
}

/// A success, to be stored.
#[derive(Debug)]
pub struct Made {
    pub run: RunId,
    pub output: Option<Value>,
    pub model: Option<String>,
    pub judgement: Option<Judgement>,
    pub cost: Saved,
    /// Its stretches of work, oldest first. Empty if it was not tracked.
    pub changes: Vec<SnapshotPair>,
    /// When the first of those began.
    pub began: Option<Millis>,
    /// Other work went on in its folder meanwhile.
    pub was_together: bool,
    /// It went on after a failure, a pause or a crash, so a command of it may have run twice.
    pub was_repeated: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Found {
    Miss(CacheKey),
    /// There is a result, but it takes a look-up that may replay its changes.
    NeedsReplay(CacheKey),
    Hit(Box<Hit>),
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Hit {
    pub run: RunId,
    pub made_at: Millis,
    pub model: Option<String>,
    pub judgement: Option<Judgement>,
    pub saved: Saved,
    /// One value, or none for a step that passes `last` on. It is without its `changes`.
    pub output: Vec<Json>,
    /// Whether the output is to have `changes`.
    pub has_changes: bool,
    /// For an isolated visit that needs no copy: the changes that it made in one.
    pub changes: Option<SnapshotPair>,
    pub files: Vec<String>,
}
