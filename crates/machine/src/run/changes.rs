//! A finished stretch of tracked work, and the `changes` of an output.

use serde_json::json;
use turnwise_flow::{Fault, Value};

use crate::{
    Millis,
    record::{Recorded, Tracking},
    work_tree::WorkTreeJob,
};

/// Notes the time, and asks for the snapshot that ends the open stretch and for the files of all stretches.
pub(super) fn end_stretch(tracking: &mut Tracking, folder: String, owner: String, now: Millis) -> WorkTreeJob {
    let open = tracking.stretches.last_mut().filter(|stretch| stretch.after.is_none());
    let before = open.map(|stretch| {
        stretch.ended = Some(now);
        stretch.before.clone()
    });
    WorkTreeJob::SnapshotAfter { folder, owner, before, earlier: tracking.pairs() }
}

/// Takes in the answer, and gives the `changes` of all the work.
pub(super) fn note_recorded(tracking: &mut Tracking, recorded: Recorded, now: Millis) -> Value {
    tracking.end(&recorded, now);
    let mut snapshots = tracking.pairs();
    snapshots.retain(|pair| pair.before != pair.after);
    let mut changes = json!({ "files": recorded.files, "snapshots": snapshots });
    if tracking.together.is_some() && tracking.files > 0 {
        changes["together"] = true.into();
    }
    changes.into()
}

/// The output of a tracked step in a dry run. Its pin may have `changes` of its own.
pub(super) fn with_made_up_changes(output: Option<&Value>) -> Result<Value, Fault> {
    let pinned = output.map_or(Ok(None), |output| output.field("changes"))?;
    with_changes(output, pinned.unwrap_or_else(no_changes))
}

pub(super) fn no_changes() -> Value {
    json!({ "files": [], "snapshots": [] }).into()
}

/// An output that has no keys goes under `output`. `changes` always comes last, so that a hit of the cache, which is
/// stored without it, reads the same as the work that it stands for.
pub(super) fn with_changes(output: Option<&Value>, changes: Value) -> Result<Value, Fault> {
    let Some(output) = output else { return Ok(Value::object([("changes", changes)])) };
    let Some(fields) = output.fields()? else {
        return Ok(Value::object([("output", output.clone()), ("changes", changes)]));
    };
    let own = fields.iter().filter(|(key, _)| *key != "changes").map(|(key, value)| (key.clone(), value.clone()));
    Ok(Value::object(own.chain([("changes".into(), changes)])))
}
