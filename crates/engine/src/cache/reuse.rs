//! Finding a stored result, and replaying its changes.

use std::{path::Path, slice};

use turnwise_flow::{Fault, Json, Value, value::Replacement};
use turnwise_machine::{
    cache::{CacheQuery, Found, Hit, LookUpTerms},
    record::CacheKey,
};
use turnwise_snapshots::{Change, Snapshot};
use turnwise_store::CacheRow;

use super::{
    entry::Entry,
    files::{FileState, fingerprint_of, hash_of},
    key::{self, Setting},
    shelf::Shelf,
};
use crate::{
    clock::now,
    work_tree::{self, policy::writable_folder},
};

/// What a hit does about its changes.
enum Use {
    /// They are there, or have been written now.
    InPlace,
    /// They were made in a copy, and are handed on as they are.
    HandOn(Change),
}

struct LookUp<'a> {
    shelf: &'a Shelf,
    query: &'a CacheQuery,
    setting: &'a Setting,
    terms: LookUpTerms,
    key: CacheKey,
}

pub(super) fn look_up(
    shelf: &Shelf,
    query: &CacheQuery,
    setting: &Setting,
    terms: LookUpTerms,
) -> Result<Found, Fault> {
    let request = key::of_request(query, setting)?;
    let snapshot: Option<Snapshot> = query.snapshot.as_deref().map(str::parse).transpose().map_err(work_tree::fault)?;
    let files = FileState::read(shelf, query, snapshot.as_ref(), &setting.stop)?.hash;
    let look_up = LookUp { shelf, query, setting, terms, key: CacheKey { request, files, repository: None } };
    let is_fresh = |row: &CacheRow| terms.ttl.is_none_or(|ttl| now().abs_diff(row.made_at) < ttl);
    let row = if terms.reuses { shelf.find(&key::whole(&look_up.key))?.filter(is_fresh) } else { None };
    if let Some(hit) = row.as_ref().map(|row| look_up.hit(row)).transpose()?.flatten() {
        return Ok(Found::Hit(Box::new(hit)));
    }
    Ok(match row {
        // This is the last look before the step's own work.
        _ if terms.replays => Found::Miss(CacheKey { repository: key::repository(query)?, ..look_up.key }),
        Some(_) => Found::NeedsReplay(look_up.key),
        None => Found::Miss(look_up.key),
    })
}

impl LookUp<'_> {
    fn hit(&self, row: &CacheRow) -> Result<Option<Hit>, Fault> {
        // A result that cannot be read, or whose snapshots are gone, is made again.
        let Ok(entry) = serde_json::from_str::<Entry>(&row.body) else { return Ok(None) };
        if !self.has_products_of(&entry)? || self.shelf.keep(&self.query.owner, &entry.inner_snapshots()).is_err() {
            return Ok(None);
        }
        let Some(used) = self.use_changes(row, &entry)? else { return Ok(None) };
        let (changes, files) = match used {
            Use::InPlace => (None, Vec::new()),
            Use::HandOn(change) => {
                (Some(work_tree::pair_of(&change)), entry.files.iter().map(|(path, _)| path.clone()).collect())
            }
        };
        let output = entry.output.iter().map(|output| self.moved_here(output, &entry)).collect::<Result<_, _>>()?;
        let Entry { run, model, judgement, cost, has_changes, .. } = entry;
        Ok(Some(Hit { run, made_at: row.made_at, model, judgement, saved: cost, output, has_changes, changes, files }))
    }

    /// `None` if the result cannot be used here and now.
    fn use_changes(&self, row: &CacheRow, entry: &Entry) -> Result<Option<Use>, Fault> {
        let Self { shelf, query, terms, .. } = self;
        let is_before = row.before_key == Some(key::whole(&self.key));
        let Some(change) = entry.change.as_ref().filter(|_| is_before) else {
            // The key need not cover the files that it made. Later work may have edited them, but they must be there.
            let mut made = entry.files.iter().filter(|(_, hash)| hash.is_some());
            return Ok(made.all(|(path, _)| Path::new(&query.place.cwd).join(path).exists()).then_some(Use::InPlace));
        };
        if row.after_key == row.before_key && self.has_files_of(entry)? {
            return Ok(Some(Use::InPlace));
        }
        if !terms.replays {
            let needs_no_copy = query.is_isolated && entry.is_self_contained;
            let is_kept = needs_no_copy && shelf.keep(&query.owner, &entry.all_snapshots()).is_ok();
            return Ok(is_kept.then(|| Use::HandOn(change.clone())));
        }
        Ok((writable_folder(&query.place).is_ok() && self.replay(change, row)?).then_some(Use::InPlace))
    }

    fn has_files_of(&self, entry: &Entry) -> Result<bool, Fault> {
        for (path, hash) in &entry.files {
            if hash_of(&Path::new(&self.query.place.cwd).join(path), &self.setting.stop)? != *hash {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn has_products_of(&self, entry: &Entry) -> Result<bool, Fault> {
        for (path, fingerprint) in &entry.products {
            let found = fingerprint_of(&Path::new(&self.query.place.cwd).join(path), &self.setting.stop)?;
            if found.as_ref() != Some(fingerprint) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Says whether the files are now as the step left them. If not, they are as they were.
    fn replay(&self, change: &Change, row: &CacheRow) -> Result<bool, Fault> {
        let Self { shelf, query, setting, .. } = self;
        let merge = |change: &Change| {
            shelf.snapshots.merge(Path::new(&query.place.cwd), slice::from_ref(change), &query.owner, None)
        };
        setting.stop.check()?;
        let Ok(merged) = merge(change) else { return Ok(false) };
        // A file that Git ignores is in no snapshot, so only the step itself can make it again.
        let state = FileState::read(shelf, query, Some(&merged.change.after), &Default::default());
        let key = state.map(|state| key::whole(&CacheKey { files: state.hash, ..self.key.clone() }));
        let is_whole = key.ok() == row.after_key;
        if !is_whole {
            merge(&merged.change.reversed()).map_err(work_tree::fault)?;
        }
        Ok(is_whole)
    }

    /// The output with this run's folders in place of those that it was made in.
    fn moved_here(&self, output: &Json, entry: &Entry) -> Result<Json, Fault> {
        let mut output = Value::from(output.clone());
        let flow_dirs = [&entry.run_dir, &self.query.run_dir].map(|run_dir| key::flow_dirs(run_dir));
        let folders = [entry.folder.clone(), self.query.place.cwd.clone()];
        for [from, to] in [flow_dirs, folders].into_iter().filter(|[from, to]| from != to && !from.is_empty()) {
            output = Replacement::new(from, to).apply(&output)?.unwrap_or(output);
        }
        output.into_json()
    }
}
