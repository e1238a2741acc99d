//! The lines in which the runs of flows with a `queue` limit wait, whichever engine has them.

use rusqlite::params;
use turnwise_machine::{
    RunId,
    record::{Booking, BookingChange},
};

use crate::{Store, StoreError, integer};

impl Store {
    pub(crate) fn change_booking(&self, change: &BookingChange, owner: &str) -> Result<(), StoreError> {
        match change {
            BookingChange::Take(Booking { run, line, limit }) => {
                self.execute("DELETE FROM bookings WHERE run = ? AND line != ?", [run, line])?;
                self.execute(
                    "INSERT INTO bookings (run, line, run_limit, owner) VALUES (?1, ?2, ?3, ?4)
                     ON CONFLICT (run) DO UPDATE SET owner = ?4",
                    params![run, line, integer(*limit), owner],
                )?;
            }
            BookingChange::Return(run) => {
                self.execute("DELETE FROM bookings WHERE run = ?", [run])?;
            }
        }
        Ok(())
    }

    /// The runs at the front of a line, which may work together. Where the flows of a group have different limits, the
    /// lowest among these runs holds. New bookings join at the end, so a run stays at the front until it leaves.
    pub fn front_of_line(&self, line: &str) -> Result<Vec<RunId>, StoreError> {
        let mut query = self.db.prepare_cached("SELECT run, run_limit FROM bookings WHERE line = ? ORDER BY seq")?;
        let mut rows = query.query([line])?;
        let mut front = Vec::new();
        let mut limit = i64::MAX;
        while let Some(row) = rows.next()? {
            limit = limit.min(row.get(1)?);
            if front.len() as i64 >= limit {
                break;
            }
            front.push(row.get(0)?);
        }
        Ok(front)
    }

    /// Gives back this engine's bookings for runs that it no longer has. A run that waits at a checkpoint is in the
    /// middle of its work, and keeps its place.
    pub fn return_idle_bookings(&self, owner: &str) -> Result<(), StoreError> {
        self.atomically(|_| {
            self.execute(
                "DELETE FROM bookings WHERE owner = ?1
                 AND NOT EXISTS (SELECT 1 FROM runs WHERE id = bookings.run AND (runs.owner = ?1 OR state = 'waiting'))",
                [owner],
            )?;
            self.execute(
                "UPDATE bookings SET owner = NULL WHERE owner = ?1
                 AND NOT EXISTS (SELECT 1 FROM runs WHERE id = bookings.run AND runs.owner = ?1)",
                [owner],
            )?;
            Ok(())
        })
    }
}
