//! Storing a success, unless a hit on it could be wrong.

use std::{
    collections::HashSet,
    fs,
    path::Path,
    time::{Duration, UNIX_EPOCH},
};

use serde_json::json;
use turnwise_flow::{Fault, Json, Value, limits, words};
use turnwise_machine::{
    Millis,
    cache::{CacheQuery, Made, Writes},
    record::{CacheKey, SnapshotPair},
};
use turnwise_snapshots::{Change, Snapshot};
use turnwise_store::CacheRow;

use super::{
    entry::{Entry, not_cached, unreadable},
    files::{FileState, fingerprint_of, hash_of},
    key::{self, Setting},
    shelf::Shelf,
};
use crate::{
    clock::now,
    effects::Secrets,
    work_tree::{self, policy::writable_folder},
};

/// What each result counts for at least, which bounds their number too.
const LEAST_BYTES: u64 = 4096;

pub(super) fn store(
    shelf: &Shelf,
    query: &CacheQuery,
    setting: &Setting,
    before: &CacheKey,
    made: Made,
) -> Result<(), Fault> {
    let is_tracked = !made.changes.is_empty();
    if key::of_request(query, setting)? != before.request
        || (is_tracked && key::repository(query)? != before.repository)
    {
        return Err(not_cached(words!(cache.request_changed)));
    }
    let tracked = as_one_change(&made.changes)?;
    let state = FileState::read(shelf, query, tracked.as_ref().map(|change| &change.after), &setting.stop)?;
    let after = CacheKey { files: state.hash.clone(), ..before.clone() };
    if state.matches_nothing && after == *before {
        return Err(not_cached(words!(cache.matches_nothing)));
    }
    let listed = tracked.as_ref().map(|change| shelf.snapshots.files(change)).transpose().map_err(work_tree::fault)?;
    let mut paths: Vec<String> = listed.into_iter().flatten().map(|file| file.path).collect();
    let has_own_changes = tracked.is_some() && (!made.was_together || paths.is_empty());
    match query.writes {
        Writes::Nothing if after != *before => return Err(not_cached(words!(cache.files_changed))),
        Writes::AnyFile if tracked.is_none() => return Err(not_cached(words!(cache.untracked))),
        Writes::AnyFile if !has_own_changes => return Err(not_cached(words!(cache.side_by_side))),
        Writes::AnyFile if !paths.is_empty() && writable_folder(&query.place).is_err() => {
            return Err(not_cached(words!(cache.files_changed)));
        }
        // Its changes would hold what the first try did as well as the second's.
        Writes::AnyFile if !paths.is_empty() && query.has_commands && made.was_repeated => {
            return Err(not_cached(words!(cache.ran_twice)));
        }
        Writes::AnyFile => {}
        // Whatever else has changed is not this step's doing.
        Writes::Nothing => paths.clear(),
        Writes::NamedFiles if has_own_changes && paths.iter().all(|path| state.covers(path)) => {}
        Writes::NamedFiles => paths.clear(),
    }

    let mut secrets = Secrets::from_environment();
    for name in &query.secrets {
        secrets.named(name);
    }
    let folder = Path::new(&query.place.cwd);
    let file_bytes = check_files(folder, &paths, &secrets)?;
    let hashed = |path: &String| Ok((path.clone(), hash_of(&folder.join(path), &setting.stop)?));
    let may_write_any_file = query.writes == Writes::AnyFile && writable_folder(&query.place).is_ok();
    let products = match tracked.as_ref().zip(made.began).filter(|_| may_write_any_file) {
        Some((change, began)) => products(shelf, query, setting, &change.after, began, &paths)?,
        None => Vec::new(),
    };
    let entry = Entry {
        run: made.run,
        model: made.model,
        judgement: made.judgement,
        cost: made.cost,
        output: own_output(made.output, is_tracked, query, &secrets)?,
        has_changes: is_tracked,
        folder: query.place.copy.as_ref().map(|_| query.place.cwd.clone()).unwrap_or_default(),
        run_dir: query.run_dir.clone(),
        change: tracked.filter(|_| !paths.is_empty()),
        files: paths.iter().map(hashed).collect::<Result<_, Fault>>()?,
        products,
        is_self_contained: paths.iter().all(|path| state.covers(path)),
    };
    // With no change to replay, the files from before lead to this result only if they are those from after.
    let before_key = (entry.change.is_some() || after == *before).then(|| key::whole(before));
    let after_key = key::whole(&after);
    let id = blake3::hash(format!("{before_key:?} {after_key}").as_bytes()).to_string();
    let body = json!(entry).to_string();
    let bytes = (body.len() as u64 + file_bytes).max(LEAST_BYTES);
    if bytes > limits::CACHED_RESULT_BYTES {
        return Err(too_large());
    }
    let row = CacheRow { id, before_key, after_key: Some(after_key), made_at: now(), bytes, body };
    shelf.put(&row, &entry.all_snapshots())
}

/// The files that were written since the step began, but for those that have `changed`: ignored ones, and those that
/// were given the content that they had.
fn products(
    shelf: &Shelf,
    query: &CacheQuery,
    setting: &Setting,
    after: &Snapshot,
    began: Millis,
    changed: &[String],
) -> Result<Vec<(String, String)>, Fault> {
    let folder = Path::new(&query.place.cwd);
    // The ignored files of a step's own copy are deleted with it.
    let among = query.is_isolated.then_some(after);
    let began = UNIX_EPOCH + Duration::from_millis(began + 1);
    let written = shelf.snapshots.written_since(folder, began, among).map_err(work_tree::fault)?;
    let changed: HashSet<&Path> = changed.iter().map(Path::new).collect();
    let mut products = Vec::new();
    for path in written.iter().filter(|path| !changed.contains(path.as_path())) {
        if let Some(fingerprint) = fingerprint_of(&folder.join(path), &setting.stop)? {
            products.push((path.to_string_lossy().into_owned(), fingerprint));
        }
    }
    Ok(products)
}

/// All of a visit's stretches of work. Refused if anything else changed the files between two of them.
fn as_one_change(stretches: &[SnapshotPair]) -> Result<Option<Change>, Fault> {
    let mut whole: Option<Change> = None;
    for Change { before, after } in work_tree::changes_of(stretches).map_err(work_tree::fault)? {
        whole = Some(match whole {
            None => Change { before, after },
            Some(earlier) if earlier.after.content() == before.content() => Change { after, ..earlier },
            Some(_) => return Err(not_cached(words!(cache.files_changed))),
        });
    }
    Ok(whole)
}

/// Gives their size.
fn check_files(folder: &Path, paths: &[String], secrets: &Secrets) -> Result<u64, Fault> {
    let mut bytes = 0;
    for path in paths.iter().map(|path| folder.join(path)) {
        let Some(found) = fs::symlink_metadata(&path).ok().filter(fs::Metadata::is_file) else { continue };
        bytes += found.len();
        if bytes > limits::CACHED_RESULT_BYTES {
            return Err(too_large());
        }
        if secrets.any_hidden() && secrets.occur_in(&fs::read(&path).map_err(|error| unreadable(&path, error))?) {
            return Err(not_cached(words!(cache.holds_secret)));
        }
    }
    Ok(bytes)
}

fn own_output(
    output: Option<Value>,
    is_tracked: bool,
    query: &CacheQuery,
    secrets: &Secrets,
) -> Result<Vec<Json>, Fault> {
    let Some(mut output) = output.map(Value::into_json).transpose()? else { return Ok(Vec::new()) };
    if let Some(fields) = output.as_object_mut().filter(|_| is_tracked) {
        fields.shift_remove("changes");
    }
    let text = output.to_string();
    key::portable(&text, query)?;
    if secrets.occur_in(text.as_bytes()) {
        return Err(not_cached(words!(cache.holds_secret)));
    }
    Ok(vec![output])
}

fn too_large() -> Fault {
    not_cached(words!(cache.too_large, megabytes = limits::CACHED_RESULT_BYTES >> 20))
}
