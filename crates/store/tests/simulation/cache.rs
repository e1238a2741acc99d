//! The results that cached steps reuse. If a key leaves out something that a result depends on, a run that reuses
//! results ends otherwise than one that does not.

use std::{
    collections::BTreeMap,
    hash::{DefaultHasher, Hash, Hasher},
};

use serde_json::{Value, json};
use turnwise_flow::Fault;
use turnwise_machine::{
    cache::{CacheJob, CacheQuery, Found, Hit, LookUpTerms, Made, Writes},
    record::{CacheKey, Saved, SnapshotPair},
};

use crate::host::{SNAPSHOT, fault};

struct Entry {
    output: Option<Value>,
    model: Option<String>,
    has_changes: bool,
    cost: Saved,
}

#[derive(Default)]
pub struct Cache {
    entries: BTreeMap<u64, Entry>,
    pub reuses: bool,
    /// Whether a hit may bring changes that were made in a copy. Its output then names their snapshots.
    pub hands_on_changes: bool,
}

impl Cache {
    /// Some keys always meet with trouble, and some results have changes to replay.
    pub fn carry_out(&mut self, job: &CacheJob, prefix: &str) -> Result<Value, Fault> {
        let (CacheJob::LookUp { query, .. } | CacheJob::Store { query, .. }) = job;
        let hash = hash_of(query, prefix);
        let refusal = || fault("not-cached");
        match job {
            CacheJob::LookUp { .. } if hash.is_multiple_of(17) => Err(refusal()),
            CacheJob::LookUp { terms, .. } => Ok(json!(self.look_up(hash, query, *terms))),
            CacheJob::Store { key, .. } if *key != key_of(hash) || hash.is_multiple_of(13) => Err(refusal()),
            CacheJob::Store { made, .. } if query.writes == Writes::AnyFile && made.changes.is_empty() => {
                Err(refusal())
            }
            CacheJob::Store { made, .. } => {
                self.entries.insert(hash, entry_of(made));
                Ok(Value::Null)
            }
        }
    }

    fn look_up(&self, hash: u64, query: &CacheQuery, terms: LookUpTerms) -> Found {
        let Some(entry) = self.entries.get(&hash).filter(|_| self.reuses) else { return Found::Miss(key_of(hash)) };
        let needs_replay = query.writes != Writes::Nothing && hash.is_multiple_of(2);
        let hands_on = needs_replay && !terms.replays && query.is_isolated && self.hands_on_changes;
        if needs_replay && !terms.replays && !hands_on {
            return Found::NeedsReplay(key_of(hash));
        }
        let has_conflict = needs_replay && terms.replays && hash.is_multiple_of(5);
        if has_conflict {
            return Found::Miss(key_of(hash));
        }
        Found::Hit(Box::new(Hit {
            run: "earlier".into(),
            made_at: 0,
            model: entry.model.clone(),
            judgement: None,
            saved: entry.cost.clone(),
            output: Vec::from_iter(entry.output.clone()),
            has_changes: entry.has_changes,
            changes: hands_on.then(|| SnapshotPair { before: SNAPSHOT.into(), after: SNAPSHOT.into() }),
            files: Vec::new(),
        }))
    }

    /// What a later world begins with, so that it has both hits and misses.
    pub fn most_of_it(&mut self) -> Self {
        let kept = std::mem::take(&mut self.entries).into_iter().filter(|(hash, _)| hash % 3 != 0);
        Self { entries: kept.collect(), ..Self::default() }
    }
}

fn hash_of(query: &CacheQuery, prefix: &str) -> u64 {
    let mut written = format!("{} {}", query.request, json!(query.values));
    let mut workspace = &query.place.cwd;
    if let Some(copy) = query.place.copy.as_ref() {
        written = written.replace(&copy.root, &copy.of);
        workspace = &copy.of;
    }
    let mut hasher = DefaultHasher::new();
    (written.replace(prefix, ""), workspace, query.is_isolated).hash(&mut hasher);
    hasher.finish()
}

fn key_of(hash: u64) -> CacheKey {
    CacheKey { request: hash.to_string(), ..CacheKey::default() }
}

fn entry_of(made: &Made) -> Entry {
    let has_changes = !made.changes.is_empty();
    let mut output = made.output.as_ref().map(|output| json!(output));
    if let Some(fields) = output.as_mut().and_then(Value::as_object_mut).filter(|_| has_changes) {
        fields.shift_remove("changes");
    }
    Entry { output, model: made.model.clone(), has_changes, cost: made.cost.clone() }
}
