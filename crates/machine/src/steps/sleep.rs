//! `sleep`: lets time pass.

use jiff::{SignedDuration, Timestamp, tz::TimeZone};
use serde_json::json;
use turnwise_flow::{Fault, Sleep, Value, words};

use super::{
    kind::{Kind, Stateless},
    site::{Outside, Site},
    task::{Conclusion, Task},
};
use crate::Millis;

impl Kind for Sleep {
    /// When it ends. That follows from when its visit began, so a pause or a restart does not move it.
    type Request = Timestamp;
    type State = Stateless;

    fn resolve(&self, _: &Stateless, site: &mut Site) -> Result<Timestamp, Fault> {
        let after = |millis: Millis| {
            let since_epoch = i64::try_from(site.visit().started_at.saturating_add(millis)).unwrap_or(i64::MAX);
            Timestamp::from_duration(SignedDuration::from_millis(since_epoch))
                .map_err(|_| Fault::new("invalid-value", words!(sessions.sleep_too_long)))
        };
        let Some(until) = &self.until else {
            return after(site.visit().amount(&self.duration).map_or(0, |span| span.millis));
        };
        match Self::moment(&site.strict(until)?, after(0)?) {
            // What a rehearsal makes up is seldom a time.
            Err(_) if site.scope().made_up => after(0),
            moment => moment,
        }
    }

    fn show(end: &Timestamp) -> Option<Value> {
        let local = end.display_with_offset(TimeZone::system().to_offset(*end));
        Some(json!({ "until": format!("{local:.0}") }).into())
    }

    fn carry_out(&self, end: Timestamp, _: &mut Stateless, site: &mut Site, _: &Outside) -> Result<Task, Fault> {
        let until = Millis::try_from(end.as_millisecond()).unwrap_or(0);
        Ok(if until > site.cx.now { Task::Sleep { until } } else { Conclusion::passed().into() })
    }
}
