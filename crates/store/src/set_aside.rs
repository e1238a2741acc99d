//! Runs that no engine takes up by itself: those that cannot be read, and those that have killed an engine.
//!
//! Nothing here reads a run's records, and nothing changes them but for the run's state and its reason.

use rusqlite::params;
use serde::{Deserialize, Serialize};
use turnwise_flow::Fault;
use turnwise_machine::{
    Millis,
    record::{Run, RunState},
};

use crate::{
    Store, StoreError,
    journal::{WITH_FAMILY, state_name},
    unreadable::{NEEDS_NEWER, UNREADABLE},
};

pub const KILLED_ENGINE: &str = "killed-engine";
/// The codes of the reasons for which a run is set aside.
const SET_ASIDE: [&str; 3] = [KILLED_ENGINE, UNREADABLE, NEEDS_NEWER];

/// The kind of the documents that hold [`Deaths`], by the id of a run.
const SUSPECTS: &str = "suspect";

/// The engines that have died in a row at one point of a run.
#[derive(Serialize, Deserialize)]
struct Deaths {
    point: String,
    count: u32,
}

pub fn is_set_aside(run: &Run) -> bool {
    run.reason.as_ref().is_some_and(|reason| SET_ASIDE.contains(&reason.code.as_str()))
}

impl Store {
    /// Pauses a run that is not over, with its sub-runs, and takes it from its owner.
    pub fn set_aside(&self, id: &str, reason: &Fault) -> Result<(), StoreError> {
        self.atomically(|_| {
            self.force_state(id, RunState::Paused, reason, None)?;
            self.execute("UPDATE runs SET owner = NULL WHERE id = ?", [id])?;
            self.execute("DELETE FROM bookings WHERE run = ?", [id])?;
            self.clear_suspicion(id)
        })
    }

    /// Stops a run that is set aside, unless an engine has taken it up. Says whether it did.
    pub fn stop_set_aside(&self, id: &str, now: Millis) -> Result<bool, StoreError> {
        self.atomically(|_| match self.run(id)?.filter(is_set_aside).and_then(|run| run.reason) {
            Some(reason) if self.owner(id)?.is_none() => {
                self.force_state(id, RunState::Stopped, &reason, Some(now)).map(|()| true)
            }
            _ => Ok(false),
        })
    }

    /// Gives a run that is not over, and its sub-runs, a state without loading them.
    pub fn force_state(
        &self,
        id: &str,
        state: RunState,
        reason: &Fault,
        end: Option<Millis>,
    ) -> Result<(), StoreError> {
        let mut patch = serde_json::json!({
            "state": state, "reason": reason, "culprit": null, "workingSince": null, "questions": [], "endedAt": end,
            "windowOpens": null,
        });
        if state.is_over() {
            patch["checkpoints"] = serde_json::json!([]);
        }
        let sql = format!(
            "{WITH_FAMILY} UPDATE runs SET state = ?2, body = iif(json_valid(body), json_patch(body, ?3), body)
             WHERE seq IN (SELECT seq FROM family) AND state NOT IN ('done', 'error', 'stopped')"
        );
        self.execute(&sql, params![id, state_name(state), patch]).map(drop)
    }

    /// Notes that an engine has died at this point of a run. Answers how many have died just there, in a row.
    pub fn count_death(&self, id: &str, point: String) -> Result<u32, StoreError> {
        let earlier = self.document::<Deaths>(SUSPECTS, id).ok().flatten().filter(|deaths| deaths.point == point);
        let count = earlier.map_or(0, |deaths| deaths.count) + 1;
        let sql = "DELETE FROM documents WHERE kind = ? AND NOT EXISTS (SELECT 1 FROM runs WHERE id = key)";
        self.execute(sql, [SUSPECTS])?;
        self.put_document(SUSPECTS, id, &Deaths { point, count })?;
        Ok(count)
    }

    pub fn clear_suspicion(&self, id: &str) -> Result<(), StoreError> {
        self.delete_document(SUSPECTS, id).map(drop)
    }
}
