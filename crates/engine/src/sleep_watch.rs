//! Noticing when the engine could not run: the computer slept, or the process was suspended.
//!
//! No clock of the system leaves out both. So while runs are at work the engine looks at the time a few times a second,
//! and takes a long gap between two looks for sleep.

use turnwise_machine::Millis;

/// The longest time between two looks while runs are at work.
const BEAT: Millis = 250;
/// A longer gap is sleep.
const LONGEST_GAP: Millis = 1000;
/// If the engine is this late for a timer, answers may have come that it has not read yet.
const LATE: Millis = 50;
/// How long such answers then have to be read, before any timer rings.
const GRACE: Millis = 100;
/// The system's timers stand still while the computer sleeps, so a long wait for a time of day is cut into parts.
pub(crate) const LONGEST_WAIT: Millis = 60_000;

#[derive(Default)]
pub(crate) struct SleepWatch {
    /// Absent while nothing is at work.
    last_look: Option<Millis>,
    grace_ends: Option<Millis>,
    /// Another process holds the store. No step can start, so that time counts as sleep too.
    pub store_is_held: bool,
}

impl SleepWatch {
    /// How long the engine has slept since its last look, if it has.
    pub fn look(&mut self, now: Millis) -> Option<Millis> {
        let gap = now.saturating_sub(self.last_look.replace(now)?);
        if gap > LONGEST_GAP {
            tracing::info!("the engine could not run for {gap} ms, which do not count as working time");
            self.grace_ends = Some(now + GRACE);
            return Some(gap);
        }
        (self.store_is_held && gap > 0).then_some(gap)
    }

    /// Whether timers may ring now. An answer that has come beats its time-out.
    pub fn lets_timers_ring(&mut self, now: Millis, next_timer: Option<Millis>) -> bool {
        if self.grace_ends.is_none() && next_timer.is_some_and(|due| now.saturating_sub(due) > LATE) {
            self.grace_ends = Some(now + GRACE);
        }
        if self.grace_ends.is_some_and(|end| end <= now) {
            self.grace_ends = None;
        }
        self.grace_ends.is_none()
    }

    /// How long the engine may wait for an event. With nothing at work and no timer, for ever.
    pub fn patience(&mut self, now: Millis, next_timer: Option<Millis>, is_at_work: bool) -> Option<Millis> {
        let until_timer = next_timer.map(|due| due.max(self.grace_ends.unwrap_or(0)).saturating_sub(now));
        if is_at_work {
            return Some(until_timer.unwrap_or(BEAT).min(BEAT));
        }
        self.last_look = None;
        until_timer.map(|wait| wait.min(LONGEST_WAIT))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_gap_is_sleep_only_while_runs_are_at_work() {
        let mut watch = SleepWatch::default();
        assert_eq!(watch.look(5000), None);
        assert_eq!(watch.patience(5000, None, true), Some(BEAT));
        assert_eq!(watch.look(5300), None);
        assert_eq!(watch.look(13_300), Some(8000));
        assert_eq!(watch.patience(13_300, None, false), None);
        assert_eq!(watch.look(99_000), None);
    }

    #[test]
    fn a_timer_that_is_found_late_waits_once_for_answers() {
        let mut watch = SleepWatch::default();
        assert!(watch.lets_timers_ring(1001, Some(1000)));
        assert!(!watch.lets_timers_ring(2600, Some(2000)));
        assert_eq!(watch.patience(2600, Some(2000), true), Some(GRACE));
        assert!(watch.lets_timers_ring(2600 + GRACE, Some(2000)));
    }
}
